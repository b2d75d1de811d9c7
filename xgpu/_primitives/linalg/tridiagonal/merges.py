"""Diagonalises real tridiagonal matrices by divide and conquer, from single indices upwards.

Each level merges all pairs of neighbouring blocks, with four kernels and a product. Sizes never
depend on the data, so nothing is read back. Close poles are not deflated, which would take
rotations one after another and save no work here: they are only held apart.
"""

from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import full
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.batches import block, launch_linalg
from xgpu._primitives.linalg.reflectors import HEADROOM
from xgpu._primitives.product.gemm import gemm
from xgpu._runtime.dtypes import UINT32, real_dtype

ORDER_STEP = 32
"""Orders are multiples of this, so that the indices fill whole workgroups."""

_THREADS = 2 * ORDER_STEP
_REALS = "values", "forwards", "backwards", "bases", "offsets", "couplings", "shifts"
_INDICES = "places", "ends", "origins"


@primitive()
def diagonalize_bands(bands: View) -> tuple[View, View]:
    """The (batch, order) eigenvalues, in no order, and their vectors as columns.

    An index that is joined to no other keeps its place.
    """
    target, (batch, _, order), real = bands.target, bands.shape, real_dtype(bands.dtype)
    # The arrays of a kind share a binding.
    tables: dict[str, View] = {}
    for names, dtype in (_REALS, real), (_INDICES, UINT32):
        storage = View.empty(target, (len(names), batch, order), dtype)
        tables |= {name: storage.select(0, row) for row, name in enumerate(names)}
    launch_linalg(
        "tridiagonal/tear",
        bands.dtype,
        {"headroom": HEADROOM[real.itemsize]},
        {"bands": reads(bands), **{name: writes(tables[name]) for name in _REALS[:3]}},
        {"order": order},
        groups=batch * order // ORDER_STEP,
        threads=ORDER_STEP,
    )
    # Each row holds only the columns of its own block on the diagonal.
    blocks = full(target, (batch, order, 1), 1, real)
    while blocks.shape[-1] < order:
        blocks = _turned(blocks, _merge(tables, blocks))
    return tables["values"], blocks


def _merge(tables: dict[str, View], halves: View) -> View:
    """Update the values, and give as rows the vectors of each block in terms of its halves'."""
    (batch, order, half), real = halves.shape, halves.dtype
    size, steps = 2 * half, 8 * real.itemsize - 1
    lanes = min(_THREADS, 1 << size.bit_length() // 2)
    turns = View.empty(halves.target, (batch, order, min(size, order)), real)
    shared = {name: writes(view) for name, view in tables.items()}
    for name, operands, passes in [
        ("poles", {"halves": reads(halves)}, 1),
        ("roots", {}, steps),
        ("couplings", {}, 2),
        ("vectors", {"turns": writes(turns)}, 2),
    ]:
        launch_linalg(
            f"tridiagonal/{name}",
            real,
            {"headroom": HEADROOM[real.itemsize]},
            shared | operands,
            {"order": order, "size": size, "lanes": lanes, "steps": steps},
            groups=batch * order * lanes // _THREADS,
            threads=_THREADS,
            cost=turns.nbytes * passes,
        )
    return turns


def _turned(halves: View, turns: View) -> View:
    """Each half's vectors times its part of the turns. The last block may be short."""
    (batch, order, half), width = halves.shape, turns.shape[-1]
    out = View.empty(halves.target, turns.shape, turns.dtype)
    whole = order // (2 * half)
    pairs = batch, whole, 2
    gemm(
        halves.restride(
            (*pairs, half, half), (order * half, 2 * half * half, half * half, half, 1)
        ),
        turns.restride((*pairs, half, width), (order * width, width * width, half, 1, width)),
        out.restride((*pairs, half, width), (order * width, width * width, half * width, width, 1)),
    )
    start = whole * 2 * half
    for first in range(start, order, half):
        rows = first, min(order, first + half)
        gemm(
            block(halves, rows, (0, rows[1] - first)),
            block(turns, (start, order), (first - start, rows[1] - start)).mT,
            block(out, rows, (0, order - start)),
        )
    return out
