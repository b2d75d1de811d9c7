"""The cost model, and the limits of one kernel.

A cost is in bytes: what the device could move in the time that the work takes. A weight is about
the size of the code, by which the time to compile grows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.effort import EMULATED_OPERATIONS, has_loop, operation_count
from xgpu._compiler.expression import Call, Fold, Lookup, Node, Pick, Position, UserCall, Variable
from xgpu._compiler.user.backends import is_interpretable
from xgpu._compiler.view import View
from xgpu._runtime.adapters import DeviceInfo, divides_int64, emulates, uses_fxc
from xgpu._runtime.dtypes import COMPLEX128, FLOAT64, DType

STEP = 0.25
"""One of an element type's own operations, for one element."""
LOAD = 0.75
"""Loading an element that is in the cache."""
PICK = 2.5
"""What a load takes beyond that, when its position comes from data."""
LAUNCH = 8 << 20
"""One more dispatch, on the host and on the device."""
BORDER = 3 * LAUNCH
"""A dispatch for a small write. Work in its place is partly hidden behind the reader's traffic."""
SECTOR = 32
"""The least that memory moves at once."""
GUARD = 5
"""The steps that choose between a partial write and what is around it."""

MAX_WEIGHT = 256
MAX_ENDING_WEIGHT = 64
"""The limit for a map that is fused into a launch, which has few registers to spare."""
MAX_END_CODE = 768
"""The limit for all the copies of a map at one end of a launch, with a step for each load."""
MAX_REPEATED_WEIGHT = 24
"""The most code that a kernel may repeat in order to save a dispatch."""
MAX_LEAVES = 48
MAX_STORES = 12
MAX_BINDINGS = 24
MAX_PARAMETER_WORDS = 480
MAX_CHAINED_WRITES = 12

_FOLD_WEIGHT = 10
# About how often a function of the library with a loop runs all its code.
_LIBRARY_TURNS = 8
_INSTRUCTIONS_PER_STEP = 4
_SLOWDOWNS = {FLOAT64: 2, COMPLEX128: 2}
# lavapipe ends a thread's loops after 65,535 turns in all, so these keep a kernel to themselves.
_LOOPING = ("logaddexp_", "pow_int", "pow_uint")
_DIVIDING = ("floor_divide_", "remainder_")
# For each byte of an integer, since no GPU has an instruction that divides them.
_DIVISION_STEPS = 2


@dataclass
class Demand:
    """What some nodes take of a kernel."""

    weight: int = 0
    work: float = 0.0
    leaves: int = 0
    scalar_words: int = 0
    workgroup_bytes: int = 0
    loops: bool = False
    """Whether it needs a kernel of its own, as a long loop does."""
    has_users_code: bool = False


def _divides_by_long_loop(dtype: DType, info: DeviceInfo) -> bool:
    """Floats loop only for huge quotients, but lavapipe counts those turns and FXC is slow."""
    if dtype.kind == "f":
        return info.kind == "software" or uses_fxc(info) or emulates(info, dtype)
    return dtype.itemsize == 8 and not divides_int64(info)


def demand_of(nodes: Sequence[Node], info: DeviceInfo) -> Demand:
    demand = Demand()
    for node in nodes:
        weight, rare = 0, 0
        if isinstance(node, Call):
            common, whole = (operation_count(node.function, info.int64, r) for r in (False, True))
            if emulates(info, node.dtype):
                # One loop serves the four elements, so the code is a quarter of the work.
                demand.work += common * STEP * EMULATED_OPERATIONS / _INSTRUCTIONS_PER_STEP
                common, whole = [n * EMULATED_OPERATIONS // 4 for n in (common, whole)]
            weight = 1 + common // _INSTRUCTIONS_PER_STEP
            rare = (whole - common) // (4 * _INSTRUCTIONS_PER_STEP)
            if node.function.startswith(_LOOPING):
                demand.loops = True
            elif node.function.startswith(_DIVIDING):
                weight += _DIVISION_STEPS * max(4, node.dtype.itemsize)
                demand.loops |= _divides_by_long_loop(node.dtype, info)
            elif has_loop(node.function):
                demand.loops |= info.kind == "software"
                demand.work += whole * STEP * _LIBRARY_TURNS / _INSTRUCTIONS_PER_STEP
        elif isinstance(node, UserCall):
            demand.has_users_code = True
            code, operations, loops = node.function.effort
            if node.function.module.has_float64 and not info.f64:
                code, operations = [n * EMULATED_OPERATIONS for n in (code // 4, operations)]
            weight = 1 + code // _INSTRUCTIONS_PER_STEP
            demand.work += (operations - code) * STEP / _INSTRUCTIONS_PER_STEP
            demand.loops |= loops and info.kind == "software"
            # Fused with it, software float64 could not be interpreted, and FXC would take minutes.
            demand.loops |= uses_fxc(info) and not is_interpretable(node.function.module, info)
        elif isinstance(node, View | Position):
            demand.leaves += 1
        elif isinstance(node, Pick | Lookup):
            weight = 1 + len(node.arguments)
            demand.leaves += 1
            demand.scalar_words += 2 + len(node.arguments)
        elif isinstance(node, Variable | np.generic):
            demand.scalar_words += -(-node.dtype.itemsize // 4)
        elif isinstance(node, Fold):
            weight = _FOLD_WEIGHT
            widest = max(4, *[field.dtype.itemsize for field in node.arguments])
            demand.workgroup_bytes += THREADS * widest * len(node.arguments)
        demand.weight += weight + rare
        demand.work += weight * STEP * _SLOWDOWNS.get(node.dtype, 1)
    return demand
