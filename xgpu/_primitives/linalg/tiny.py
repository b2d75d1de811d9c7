"""LU and Cholesky of matrices that fit one thread's registers, with a shader per order."""

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._primitives.linalg.batches import launch_linalg, stride_parameters
from xgpu._runtime.adapters import compiles_slowly

# 32 such matrices, with their padding, fit the 16 KiB of workgroup memory that is certain.
_MAX_MATRIX_BYTES = 288
# FXC takes 3 to 10 s on the kernels for larger ones.
_MAX_FXC_MATRIX_BYTES = 100
_MIN_GROUP_BYTES = 2048
_UNSTAGED_THREADS = 128


def is_tiny(a: View) -> bool:
    most = _MAX_FXC_MATRIX_BYTES if compiles_slowly(a.target.info, a.dtype) else _MAX_MATRIX_BYTES
    return a.shape[-1] ** 2 * a.dtype.itemsize <= most


def _staged_threads(a: View) -> int:
    """Each thread's matrix takes workgroup memory, so larger matrices get fewer threads."""
    batch = _MIN_GROUP_BYTES // (a.shape[-1] ** 2 * a.dtype.itemsize)
    return max(32, min(THREADS, next_power_of_two(batch)))


def _is_wide(a: View) -> bool:
    """Whether a matrix is moved four elements at a time. One complex128 fills an access."""
    return a.shape[-1] % 2 == 0 and a.dtype.itemsize < 16


def tiny_lu(
    task: str, a: View, out: View, failed: View | None = None, b: View | None = None
) -> None:
    """Run a task of wgsl/linalg/tiny_lu.wgsl. One matrix of `a` may serve all those of `b`."""
    if 0 in out.shape:
        return
    n, a, wide, staged = a.shape[-1], contiguous(a), _is_wide(a), task == "inverse"
    operands = {"a": reads(a, wide=wide), "out": writes(out, wide=wide and staged)}
    parameters = {"items": a.size // n**2, "a_batch": n**2 if a.size > n**2 else 0}
    if b is not None:
        operands["b"] = reads(b)
        parameters |= stride_parameters("b", b) | {"items": b.size // n, "count": b.shape[-1]}
    threads = _staged_threads(a) if staged else _UNSTAGED_THREADS
    launch_linalg(
        "tiny_lu",
        a.dtype,
        {"task": task, "n": n, "wide": wide},
        operands,
        parameters,
        failed,
        groups=ceil_div(parameters["items"], threads),
        threads=threads,
    )


def tiny_cholesky(a: View, out: View, failed: View, *, upper: bool) -> None:
    if 0 in out.shape:
        return
    n, a, wide, threads = a.shape[-1], contiguous(a), _is_wide(a), _staged_threads(a)
    batch = a.size // n**2
    launch_linalg(
        "tiny_cholesky",
        a.dtype,
        {"n": n, "lower": not upper, "wide": wide},
        {"a": reads(a, wide=wide), "out": writes(out, wide=wide)},
        {"batch": batch},
        failed,
        groups=ceil_div(batch, threads),
        threads=threads,
    )
