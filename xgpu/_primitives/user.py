"""Users' own WGSL as work: a function over corresponding elements, and a whole shader."""

from math import prod
from typing import Any, NamedTuple

from xgpu._compiler.draft import OPERATIONS_PER_COST, Launch, Sweep, add
from xgpu._compiler.expression import Field, UserCall, cast
from xgpu._compiler.launch import reads, writes
from xgpu._compiler.sweeps import assign, copy, full
from xgpu._compiler.user.function import Function
from xgpu._compiler.user.shader import Shader
from xgpu._compiler.view import View
from xgpu._primitives.elementwise.maps import empty_like
from xgpu._runtime.dtypes import UINT32, DType


def map_function(*arguments: Any) -> View | tuple[View, ...]:
    """The operands, then the target, the function, and the dtypes in which its results are kept."""
    *operands, target, function, dtypes = arguments
    assert isinstance(function, Function)
    given = tuple(map(cast, operands, function.parameters.values()))
    widest = max([*function.parameters.values(), *function.results], key=lambda d: d.itemsize)
    returned = UserCall(function, widest, given)
    fields = [Field(index, dtype, (returned,)) for index, dtype in enumerate(function.results)]
    outs = [empty_like(target, dtype, operands) for dtype in dtypes]
    if outs[0].size:
        add(target, Sweep(outs[0].shape, list(zip(outs, map(cast, fields, dtypes), strict=True))))
    return tuple(outs) if function.is_tuple else outs[0]


class Placing(NamedTuple):
    """How an array reaches its binding."""

    binding: int
    """Among the shader's."""
    copied_as: DType | None
    """None if the array is bound as it is: in order, from the start of its one buffer."""


def run_shader(*arguments: Any) -> None:
    """The arrays, written ones first; the scalars; then the shader, the grid and the placings."""
    *operands, shader, grid, placings = arguments
    assert isinstance(shader, Shader)
    target, accesses, copies = operands[0].target, {}, []
    for view, (number, dtype) in zip(operands, placings, strict=False):
        binding, bound = shader.bindings[number], view
        if not view.size:
            bound = full(target, (binding.type.stride // 4,), 0, UINT32)
        elif dtype is not None:
            bound = copy(view, dtype)
            copies += [(view, bound)] * binding.is_written
        accesses[binding.position] = (writes if binding.is_written else reads)(bound)
    threads, groups = prod(shader.size), prod(grid)
    cost = sum([access.view.nbytes for access in accesses.values()])
    launch = Launch(
        "user/shader",
        {"modules": (shader.module,)},
        {f"binding{position}": accesses[position] for position in sorted(accesses)},
        {"grid": grid},
        groups,
        cost + groups * threads * (1 + shader.effort.operations // OPERATIONS_PER_COST),
        threads,
        {f"scalar{index}": scalar for index, scalar in enumerate(operands[len(placings) :])},
        binds_itself=True,
    )
    add(target, launch)
    for view, bound in copies:
        assign(view, cast(bound, view.dtype))
