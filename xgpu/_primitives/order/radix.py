"""The radix sort of long rows. A pass counts digits, scans the counts, and moves the elements."""

from collections.abc import Hashable
from typing import TypeAlias

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.view import View, ceil_div
from xgpu._primitives.order.scan import scan
from xgpu._runtime.adapters import unrolls_well
from xgpu._runtime.dtypes import FLOAT64, NAMES, UINT32, DType
from xgpu._runtime.errors import Refused

WORKGROUP_WORDS = 4096
"""The workgroup memory that every adapter has."""
DIGITS = 256
# A tile and its digits' destinations fill the workgroup's memory.
_ITEMS = (WORKGROUP_WORDS - DIGITS) // THREADS
# A workgroup takes several tiles once there are this many, which leaves fewer counts to scan.
_TARGET_GROUPS = 4096
_MAX_TURNS = 2
# The first and the last pass always run, and the others are skipped in pairs.
_MIN_PLANNED_PASSES = 4

Outputs: TypeAlias = dict[str, View]
"""The sorted values as "out", their indices as "order", or both."""


def key_constants(dtype: DType) -> dict[str, Hashable]:
    """What wgsl/order/key.wgsl needs."""
    return {"T": NAMES[dtype], "words": ceil_div(dtype.itemsize, 4)}


def stores(outs: Outputs) -> dict[str, Access]:
    return {name: writes(view) for name, view in outs.items()}


class _Passes:
    """Passes over (rows, length, 1) views, by the digits of wgsl/order/digit.wgsl."""

    def __init__(self, x: View, flip: int) -> None:
        (self.rows, length, _), tile = x.shape, _ITEMS * THREADS
        turns = min(_MAX_TURNS, ceil_div(self.rows * ceil_div(length, tile), _TARGET_GROUPS))
        self.block = turns * tile
        self.blocks = ceil_div(length, self.block)
        self.groups = self.rows * self.blocks
        self.constants = key_constants(x.dtype) | {
            "items": _ITEMS,
            "unrolled": unrolls_well(x.target.info, UINT32),
            "rule": "fixed",
        }
        self.parameters = {
            "flip": flip,
            "length": length,
            "blocks": self.blocks,
            "block_size": self.block,
            "groups": self.groups,
        }
        self.tables: dict[str, Access] = {}
        """What the rule reads."""

    def count(self, x: View, turn: int, **survey: Access) -> View:
        """The counts of each digit, summed along the blocks."""
        counts = View.empty(x.target, (self.rows, self.blocks, DIGITS), UINT32)
        launch(
            "order/radix_count",
            self.constants | {"surveys": bool(survey)},
            {"x": reads(x), "counts": writes(counts), **self.tables, **survey},
            self.parameters | {"turn": turn},
            groups=self.groups,
            trusted=True,
            walk=Walk({"x": self.block, "counts": DIGITS}) if self.rows == 1 else None,
        )
        return scan("add", counts, 1) if self.blocks > 1 else counts

    def count_and_plan(self, x: View, passes: int) -> View:
        """`count` for the first pass. What it sees of the keys decides the digits of the others."""
        found = View.empty(x.target, (self.groups, 6), UINT32)
        ends = self.count(x, 0, found=writes(found))
        plan = View.empty(x.target, (2 + passes,), UINT32)
        launch(
            "order/radix_plan",
            {},
            {"found": reads(found), "plan": writes(plan)},
            {"blocks": self.groups, "passes": passes},
            groups=1,
        )
        self.constants["rule"], self.tables = "planned", {"plan": reads(plan)}
        return ends

    def move(self, x: View, indices: View | None, ends: View, turn: int, outs: Outputs) -> None:
        """`indices` travel with the elements; None means their positions."""
        constants = self.constants | {"stores_values": "out" in outs, "index_from": None}
        operands = {"x": reads(x), "ends": reads(ends), **self.tables, **stores(outs)}
        if "order" in outs:
            constants |= {"I": NAMES[outs["order"].dtype], "index_from": "position"}
            if indices is not None:
                constants["index_from"], operands["indices"] = "indices", reads(indices)
        walk = Walk({"x": self.block, "indices": self.block}, backwards=True)
        try:
            launch(
                "order/radix_move",
                constants,
                operands,
                self.parameters | {"turn": turn},
                groups=self.groups,
                cost=x.size * (32 + 4 * x.dtype.itemsize),
                trusted=True,
                walk=walk if self.rows == 1 else None,
            )
        except Refused:
            if self.rows > 1 or len(outs) == 1:
                raise
            # Moved in separate launches, the values and the indices can each use more bindings.
            for name, view in outs.items():
                self.move(x, indices, ends, turn, {name: view})


def radix_sort(x: View, flip: int, bits: int, outs: Outputs) -> None:
    """Sort contiguous (rows, length, 1) by the lowest `bits` of their keys."""
    passes, count = _Passes(x, flip), ceil_div(bits, 8)
    # The keys of float32 seldom agree in enough bits.
    may_agree = x.dtype.kind in "iu" or x.dtype == FLOAT64
    # Work that spans several buffers has no binding to spare.
    is_whole = all(view.base.segments == 1 for view in (x, *outs.values()))
    plans = may_agree and is_whole and count >= _MIN_PLANNED_PASSES

    def temporaries() -> Outputs:
        moved = {"out": View.empty(x.target, x.shape, x.dtype)}
        if "order" in outs:
            moved["order"] = View.empty(x.target, x.shape, UINT32)
        return moved

    indices, written = None, list[Outputs]()
    for turn in range(count):
        ends = passes.count_and_plan(x, count) if plans and not turn else passes.count(x, turn)
        # A pair of skipped passes leaves the elements in the buffers that it would have filled.
        moved = outs if turn == count - 1 else written[-2] if plans and turn > 1 else temporaries()
        passes.move(x, indices, ends, turn, moved)
        written.append(moved)
        x, indices = moved.get("out", x), moved.get("order")


def split(x: View, pivots: View, flip: int, outs: Outputs) -> None:
    """Order contiguous (rows, length, 1) only relative to a row of ascending pivots for each."""
    passes = _Passes(x, flip)
    passes.constants |= {"rule": "pivots", "pivot_count": pivots.shape[1]}
    passes.tables = {"pivots": reads(pivots)}
    passes.move(x, None, passes.count(x, 0), 0, outs)
