"""Lays a program out over slow and fast axes."""

from collections.abc import Callable, Hashable, Sequence
from math import prod

from xgpu._compiler.expression import Position, Program
from xgpu._compiler.launch import Launch, Operand, Parameter, pack_scalars, reads, writes
from xgpu._compiler.view import View, collapse, contiguous_strides
from xgpu._runtime.dtypes import NAMES, Shape

# Most GPUs are dozens of times slower at float64, and a step may be a whole elementary function.
_STEP_COSTS = {"complex64": 16, "float64": 64, "complex128": 256}


class Space:
    """The constants, operands and parameters with which a kernel evaluates a program."""

    def __init__(
        self,
        program: Program,
        slow: Sequence[int],
        fast: Sequence[int],
        out: View | None = None,
        pitch: int = 1,
    ) -> None:
        walked = dict(program.leaves) if out is None else {**program.leaves, "out": out}
        strides = [leaf.strides for leaf in walked.values()]
        slow_shape, slow_strides = _collapse_axes(program.shape, strides, slow)
        fast_shape, fast_strides = _collapse_axes(program.shape, strides, fast)
        if not fast_shape:
            fast_shape, fast_strides = (1,), [(1,)] * len(walked)
        ragged = len(fast_shape) > 1 and (pitch > 1 or fast_shape[-1] % 4 != 0)

        self.slow_count, self.fast_count = prod(slow_shape), prod(fast_shape)
        self.parameters: dict[str, Parameter] = {
            "slow_count": self.slow_count,
            "fast_count": self.fast_count,
            "slow_extent": slow_shape[1:],
            "fast_extent": fast_shape[1:],
        }
        self.operands: dict[str, Operand] = {}
        patterns = []
        for (name, leaf), outer, inner in zip(
            walked.items(), slow_strides, fast_strides, strict=True
        ):
            aligned = isinstance(leaf, View) and not any(n % 4 for n in (leaf.offset, *outer))
            pattern = _pattern(fast_shape, inner, aligned and pitch == 1, ragged)
            patterns.append((name, pattern))
            unstrided = pattern in ("flat", "run", "constant")
            self.parameters[f"{name}_stride"] = outer if unstrided else outer + inner
            if isinstance(leaf, Position):
                self.parameters[f"{name}_start"] = leaf.start
            elif name != "out":
                self.operands[name] = reads(leaf, wide=pattern in ("flat", "wide"))
        self.operands |= program.tables
        if out is not None:
            self.operands["out"] = writes(out, wide=patterns[-1][1] in ("flat", "wide"))

        self.constants: dict[str, Hashable] = {
            "T": NAMES[program.dtype],
            "steps": program.steps,
            "patterns": tuple(patterns),
            "slow_rank": len(slow_shape),
            "fast_rank": len(fast_shape),
            "ragged": ragged,
            "pitch": pitch,
            "indirect": bool(program.tables),
        }
        width = sum(operand.view.dtype.itemsize for operand in self.operands.values())
        work = sum(_STEP_COSTS.get(step.dtype, 4) for step in program.steps if step.arguments)
        self.cost = self.slow_count * self.fast_count * (width + work)


def _collapse_axes(
    shape: Shape, strides: list[Shape], axes: Sequence[int]
) -> tuple[Shape, list[Shape]]:
    return collapse([shape[a] for a in axes], [[steps[a] for a in axes] for steps in strides])


def _pattern(shape: Shape, strides: Shape, aligned: bool, ragged: bool) -> str:
    """How the four elements of a quad lie in an operand."""
    if strides == contiguous_strides(shape):
        return "flat" if aligned else "run"
    if not any(strides):
        return "constant"
    if not ragged and strides[-1] == 0:
        return "repeated"
    if not ragged and strides[-1] == 1 and aligned and not any(s % 4 for s in strides[:-1]):
        return "wide"
    return "strided"


def run_program(
    program: Program, outputs: Sequence[View], variant: Hashable, plan: Callable[[], Launch]
) -> Launch:
    """Queue a program, with the launch from `plan()` unless an equal one is remembered."""
    storages = [view.storage for view in (*program.views(), *outputs)]
    gpu = storages[-1].gpu
    sharing = [(storages.index(storage), len(storage.buffers)) for storage in storages]
    key = variant, program.signature(), *sharing, *[view.layout for view in outputs]
    launch: Launch | None = gpu.plans.get(key)
    if launch is None:
        launch = plan()
        gpu.remember(key, launch)
    scalars = list(program.scalars.values())
    launch.run(storages, pack_scalars(scalars), scalars)
    return launch
