"""Lets a launch compute the map before it as it loads, and the map after it as it stores."""

from dataclasses import replace

from xgpu._compiler.draft import Launch, Sweep
from xgpu._compiler.expression import Node, Position, rebuilt
from xgpu._compiler.program import Program, Space
from xgpu._compiler.view import View
from xgpu._runtime.dtypes import NAMES, Shape


def _over_more_axes(sweep: Sweep, shape: Shape) -> tuple[View, Node]:
    """The one store of a map, which does not vary along the axes of `shape` after its own."""
    zeros = (0,) * len(shape)

    def widened(view: View) -> View:
        return view.restride(sweep.shape + shape, view.broadcast_to(sweep.shape).strides + zeros)

    def change(node: Node) -> Node:
        if isinstance(node, Position):
            return Position(node.strides + zeros, node.start)
        return widened(node) if isinstance(node, View) else node

    return widened(sweep.stores[0][0]), rebuilt(sweep.roots, change)[0]


def joined(launch: Launch, before: Sweep | None, after: Sweep | None) -> Launch:
    """The two are one program, whose slow axes are those of `before`. See elementwise/ends.wgsl."""
    slow, fast = (sweep.shape if sweep else () for sweep in (before, after))
    stores = [(out.broadcast_to(slow + fast), node) for out, node in after.stores] if after else []
    own = [_over_more_axes(before, fast)] if before else []
    program = Program(Sweep(slow + fast, stores + own))
    accesses, parameters = dict(launch.accesses), dict(launch.parameters)
    constants, parts, count = dict(launch.constants), [], len(stores)
    if before:
        program.outs.popitem()
        parts.append(program.part("before", program.roots[count:], lanes=1))
        x = accesses.pop("x").view
        constants["given_as"], parameters["x_start"] = (
            (NAMES[x.dtype], NAMES[own[0][0].dtype]),
            x.offset,
        )
    if after:
        parts.append(program.part("after", program.roots[:count], program.stores[:count], lanes=1))
        handed = next(step.dtype for step in program.steps if step.kind == "held")
        constants["handed_as"] = NAMES[accesses.pop("out").view.dtype], handed
    axes = range(len(slow + fast))
    narrow = [*program.leaves, *program.outs]
    space = Space(program, axes[: len(slow)], axes[len(slow) :], narrow=narrow)
    each = space.cost // (space.slow_count * space.fast_count)
    return replace(
        launch,
        constants={**constants, **space.constants, "parts": tuple(parts)},
        accesses=accesses | space.accesses,
        parameters=parameters | space.parameters,
        scalars={**launch.scalars, **program.scalars},
        cost=launch.cost + each * max(space.slow_count, space.fast_count),
        ends=None,
    )
