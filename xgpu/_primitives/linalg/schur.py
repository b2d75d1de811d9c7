"""Eigenvalues and eigenvectors of general matrices, by way of their Schur form.

A matrix has a thread for each row and column, and small ones share a workgroup. Each phase is a
dispatch of its own, so that none is slow to compile or passes lavapipe's limit on loops.
"""

from xgpu._compiler.launch import atomics, reads, writes
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._primitives.linalg.batches import as_batch, launch_linalg, stride_parameters
from xgpu._runtime.adapters import emulates, uses_fxc
from xgpu._runtime.dtypes import INT32, NAMES, complex_dtype

MAX_ORDER = 64
"""The threads of a workgroup, and the bits that its kernels have for them."""
# Of the 65,535 that lavapipe gives a thread. A random matrix of order 64 takes up to 9,000.
MAX_TURNS = 60_000
# LAPACK's limit, of 30 sweeps for each eigenvalue and at least 300, is within this many turns.
_TURNS_PER_ENTRY = 600
# With more workgroup memory than this, FXC takes about 3 s.
_MAX_FXC_BYTES = 6 << 10


def _pitch(a: View) -> int:
    """The length of a row in workgroup memory, or 0 if the matrices stay in storage."""
    info, pitch = a.target.info, max(8, next_power_of_two(a.shape[-1])) + 1
    # Software float64 is bound by its arithmetic, and each variant would be slow to compile.
    if emulates(info, a.dtype):
        return 0
    most = _MAX_FXC_BYTES if uses_fxc(info) else info.max_workgroup_bytes
    return pitch if MAX_ORDER * (pitch + 2) * a.dtype.itemsize <= most else 0


def eigenpairs(failed: View, a: View, *, vectors: bool) -> tuple[View, ...]:
    """The complex values, and with `vectors` those too. A matrix that fails gives NaN."""
    target, n, dtype = a.target, a.shape[-1], complex_dtype(a.dtype)
    results = {"values": View.empty(target, a.shape[:-1], dtype)}
    if vectors:
        results["vectors"] = View.empty(target, a.shape, dtype)
    if not a.size:
        return tuple(results.values())

    a = as_batch(a)
    batch, layers = a.shape[0], 1 + vectors
    work = View.empty(target, (batch, layers, n, n), a.dtype)
    notes = View.empty(target, (batch, 2 * n + 1), INT32)
    types: dict[str, str | int] = {"C": NAMES[dtype]}
    held = types | {"vectors": vectors, "pitch": _pitch(a)}
    sizes = {"n": n, "batch": batch, "layers": layers}
    balancing = stride_parameters("a", a) | {"max_sweeps": (MAX_TURNS - 2 * n * n) // (n + 2)}
    iterating = {"max_turns": min(MAX_TURNS, _TURNS_PER_ENTRY * n * n)}
    phases = [
        ("balance", types, {"a": reads(a), "notes": writes(notes)}, balancing, 20),
        ("hessenberg", held, {}, {}, 2 * n),
        ("schur", held, {"notes": writes(notes)}, iterating, 20 * n),
    ]
    # A real block of order 2 is a Schur form already.
    needed = 3 if n > 2 - (a.dtype.kind == "c") else 2
    for name, constants, operands, parameters, passes in phases[:needed]:
        launch_linalg(
            f"eig/{name}",
            a.dtype,
            constants,
            {"work": writes(work), **operands},
            sizes | parameters,
            groups=ceil_div(batch, MAX_ORDER // n),
            threads=MAX_ORDER,
            cost=a.nbytes * passes,
        )

    operands = {"work": reads(work), "notes": reads(notes), "failed": atomics(failed)}
    if vectors:
        operands["solved"] = writes(View.empty(target, a.shape, dtype))
    launch_linalg(
        "eig/results",
        a.dtype,
        types | {"vectors": vectors},
        operands | {name: writes(view) for name, view in results.items()},
        sizes,
        groups=ceil_div(batch * n, MAX_ORDER),
        threads=MAX_ORDER,
        cost=a.nbytes * (2 * n if vectors else 1),
    )
    return tuple(results.values())
