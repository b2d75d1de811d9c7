"""The radix sort of long rows. A pass counts digits, and moves the elements."""

from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.expression import Scalar
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.splitting import Walk
from xgpu._compiler.sweeps import assign
from xgpu._compiler.view import View, ceil_div
from xgpu._runtime.adapters import unrolls_well
from xgpu._runtime.dtypes import FLOAT64, INT64, NAMES, UINT32, UINT64, DType
from xgpu._runtime.errors import Refused

WORKGROUP_WORDS = 4096
"""The workgroup memory that every adapter has."""
DIGITS = 256
# A tile and its digits' destinations fill the workgroup's memory.
_ITEMS = (WORKGROUP_WORDS - DIGITS) // THREADS
# A workgroup takes several tiles once there are this many, which leaves fewer counts to add up.
_TARGET_GROUPS = 4096
_MAX_TURNS = 2
# The first and the last pass always run, and the others are skipped in pairs.
_MIN_PLANNED_PASSES = 4
# The children of a node in the tree of the blocks' counts.
_FAN = 8
# With fewer keys, the passes that find no work take about as long as those that they spare.
_MIN_LED_SIZE = 1 << 20
# The leading bits that are sorted beyond those of the length. A float's exponent wastes several.
_SPARE_BITS = 7
# The longest run of ties that is settled, and the elements that a workgroup settles.
_REACH, _TIES_TILE = 64, 6 * THREADS - 2 * 64
# The words of wgsl/order/radix_plan.wgsl that open each kind of pass, and its first shift.
_ALL_DIGITS, _LEADING_DIGITS, _SHIFTS = 2, 3, 4

Outputs: TypeAlias = dict[str, View]
"""The sorted values as "out", their indices as "order", or both."""


def key_constants(dtype: DType) -> dict[str, Hashable]:
    """What wgsl/order/key.wgsl needs."""
    return {"T": NAMES[dtype], "words": ceil_div(dtype.itemsize, 4)}


def as_bits(view: View) -> View:
    """Elements of 4 or 8 bytes as unsigned integers."""
    return View(view.base, UINT64 if view.dtype.itemsize == 8 else UINT32, *view.geometry[1:])


def stores(outs: Outputs) -> dict[str, Access]:
    return {name: writes(view) for name, view in outs.items()}


def _pitch(x: View) -> int:
    """Two for the values of `temporaries` that lie beside their indices, and otherwise one."""
    return 1 if x.is_contiguous else 2


class _Passes:
    """So many passes over (rows, length, 1) views, by the digits of wgsl/order/digit.wgsl."""

    def __init__(self, x: View, flip: int, count: int) -> None:
        (self.rows, length, _), tile = x.shape, _ITEMS * THREADS
        turns = min(_MAX_TURNS, ceil_div(self.rows * ceil_div(length, tile), _TARGET_GROUPS))
        self.block = turns * tile
        blocks = width = ceil_div(length, self.block)
        self.groups, nodes = self.rows * blocks, 0
        while width > _FAN:
            width = ceil_div(width, _FAN)
            nodes += width
        self.constants = key_constants(x.dtype) | {
            "items": _ITEMS,
            "fan": _FAN,
            "unrolled": unrolls_well(x.target.info, UINT32),
            "rule": "fixed",
        }
        self.parameters = {
            "flip": flip,
            "length": length,
            "blocks": blocks,
            "block_size": self.block,
            "groups": self.groups,
            "nodes": nodes,
            "trees": self.groups - self.rows * nodes,
            "turn": 0,
            "shift": 0,
            "gate": 0,
        }
        self.tables: dict[str, Access] = {}
        """What the rule reads."""
        self.counts = View.empty(
            x.target, (self.groups + count * self.rows * nodes, DIGITS), UINT32
        )
        """Those of the blocks, and then the trees of each pass."""
        assign(self.counts.slice(0, self.groups, None), np.uint32(0))

    def follow(self, plan: View, gate: int) -> None:
        self.constants["rule"], self.tables = "planned", {"plan": reads(plan)}
        self.parameters["gate"] = gate

    def count(self, x: View, turn: int, shift: int = 0, **survey: Access) -> None:
        """Start the next pass."""
        trees = self.parameters["trees"] + self.rows * self.parameters["nodes"]
        self.parameters = self.parameters | {"trees": trees, "turn": turn, "shift": shift}
        launch(
            "order/radix_count",
            self.constants | {"surveys": bool(survey), "pitch": _pitch(x)},
            {"x": reads(x), "counts": atomics(self.counts), **self.tables, **survey},
            dict(self.parameters),
            groups=self.groups,
            trusted=True,
            walk=Walk({"x": self.block}) if self.rows == 1 else None,
        )

    def count_and_plan(self, x: View, passes: int, leading: int) -> View:
        """`count` for the first pass. What it sees of the keys decides the digits of the others."""
        found = View.empty(x.target, (self.groups, 6), UINT32)
        self.count(x, 0, found=writes(found))
        plan = View.empty(x.target, (_SHIFTS + passes + leading,), UINT32)
        launch(
            "order/radix_plan",
            {},
            {"found": reads(found), "plan": writes(plan)},
            {"blocks": self.groups, "passes": passes, "leading": leading},
            groups=1,
        )
        self.follow(plan, _ALL_DIGITS)
        return plan

    def move(self, x: View, indices: View | None, outs: Outputs) -> None:
        """The unsigned `indices` travel with the elements; None means their positions."""
        pairs = "out" in outs and _pitch(outs["out"]) > 1
        constants = self.constants | {
            "pitch": _pitch(x),
            "pairs": pairs,
            "stores_values": "out" in outs and not pairs,
            "index_from": None,
        }
        results = {"pairs": View(outs["out"].base, UINT64, (x.size,), (1,), 0)} if pairs else outs
        operands = {"x": reads(x), "counts": reads(self.counts), **self.tables, **stores(results)}
        if "order" in outs:
            constants |= {"I": NAMES[outs["order"].dtype], "index_from": "position", "carried": 1}
            if indices is not None:
                constants |= {"index_from": "indices", "carried": indices.dtype.itemsize // 4}
                operands["indices"] = reads(indices)
        walk = Walk({"x": self.block, "indices": self.block}, backwards=True)
        try:
            launch(
                "order/radix_move",
                constants,
                operands,
                dict(self.parameters),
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
                self.move(x, indices, {name: view})


def temporaries(x: View, outs: Outputs) -> Outputs:
    """For the values between two passes, and for their indices if those are wanted."""
    is_whole = 8 * x.size <= x.target.segment_bytes and x.base.segments == 1
    if "order" in outs and x.dtype.itemsize == 4 and is_whole:
        pairs = View.empty(x.target, x.shape, UINT64)
        return {"out": pairs.component(x.dtype, 0), "order": pairs.component(UINT32, 1)}
    moved = {"out": View.empty(x.target, x.shape, x.dtype)}
    if "order" in outs:
        moved["order"] = View.empty(x.target, x.shape, UINT32)
    return moved


def settle_ties(
    moved: Outputs,
    outs: Outputs,
    parameters: dict[str, int],
    plan: View | None = None,
    streams: dict[str, Scalar] | None = None,
) -> None:
    """Finish a sort by leading bits: those of a `plan`, or of the random keys of `streams`."""
    x, order = moved["out"], outs.get("order")
    operands = {"x": reads(x), **stores(outs)}
    if order is not None:
        operands["indices"] = reads(moved["order"])
    if plan is not None:
        operands["plan"] = writes(plan)
    constants = {
        "source": "random" if plan is None else "planned",
        "tile": _TIES_TILE,
        "pitch": _pitch(x),
        "reach": _REACH,
        "stores_values": "out" in outs,
        "I": None if order is None else NAMES[order.dtype],
    }
    launch(
        "order/ties",
        key_constants(x.dtype) | constants,
        operands,
        parameters | {"size": x.size, "length": x.shape[1]},
        scalars=streams,
        groups=ceil_div(x.size, _TIES_TILE),
        cost=x.size * (32 + 4 * x.dtype.itemsize),
        trusted=True,
    )


def radix_sort(
    x: View, flip: int, bits: int, outs: Outputs, indices: View | None = None, start: int = 0
) -> None:
    """Sort contiguous (rows, length, 1) by the bits of their keys from `start` up to `bits`.

    With no `bits`, nothing is known of their range. The uint32 `indices` take the place of the
    elements' positions.
    """
    count = ceil_div((bits or 8 * x.dtype.itemsize) - start, 8)
    passes = _Passes(x, flip, count)
    # The keys of float32 seldom agree in enough bits.
    may_agree = x.dtype.kind in "iu" or x.dtype == FLOAT64
    # Work that spans several buffers has no binding to spare.
    is_whole = all(view.base.segments == 1 for view in (x, *outs.values()))
    plans = may_agree and is_whole and count >= _MIN_PLANNED_PASSES and not start
    # A pair of skipped passes leaves the elements in the buffers that it would have filled.
    pair = [temporaries(x, outs) for _ in range(2 * plans)]
    if plans:
        leading = ceil_div((x.shape[1] - 1).bit_length() + _SPARE_BITS, 8)
        # Most int64 are small, and would only pay for more passes that find no work.
        is_wide = count > leading + 2 and (bits or x.dtype != INT64)
        leading = leading if is_wide and x.size >= _MIN_LED_SIZE else 0
        plan = passes.count_and_plan(x, count, leading)
        if leading:
            first, moved, order = _Passes(x, flip, leading), {"out": x}, indices
            first.follow(plan, _LEADING_DIGITS)
            for turn in range(leading):
                first.count(moved["out"], count + turn)
                first.move(moved["out"], order, pair[turn % 2])
                moved, order = pair[turn % 2], pair[turn % 2].get("order")
            settle_ties(moved, outs, {"flip": flip, "turn": count}, plan)
    for turn in range(count):
        if turn or not plans:
            passes.count(x, turn, start + 8 * turn)
        moved = outs if turn == count - 1 else pair[turn % 2] if plans else temporaries(x, outs)
        passes.move(x, indices, moved)
        x, indices = moved.get("out", x), moved.get("order")


def regroup(x: View, shift: int, values: View, outs: Outputs) -> None:
    """Order a contiguous vector by the eight bits from `shift`. Its unsigned `values` go along."""
    row = x.expand(0).expand(2)
    passes = _Passes(row, 0, 1)
    passes.count(row, 0, shift)
    passes.move(row, values, outs)


def split(x: View, pivots: View, flip: int, outs: Outputs) -> None:
    """Order contiguous (rows, length, 1) only relative to a row of ascending pivots for each."""
    passes = _Passes(x, flip, 1)
    passes.constants |= {"rule": "pivots", "pivot_count": pivots.shape[1]}
    passes.tables = {"pivots": reads(pivots)}
    passes.count(x, 0)
    passes.move(x, None, outs)
