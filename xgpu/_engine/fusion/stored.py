"""Fused work in the cache on disk, so that a later process need not plan it again."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from types import EllipsisType, FunctionType, NoneType
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler.binding import Bound
from xgpu._compiler.draft import Draft, Region
from xgpu._engine.devices import Device
from xgpu._engine.fusion.background import InSteps
from xgpu._engine.primitive import Primitive
from xgpu._engine.steps import Step
from xgpu._engine.stretches import Stretch, sizes_of, task_of
from xgpu._engine.tasks import Task
from xgpu._engine.tensors import Layout
from xgpu._runtime import disk
from xgpu._runtime.gpu import Gpu
from xgpu._runtime.workers import Job

_LITERALS = frozenset({NoneType, EllipsisType, bool, int, float, complex, str, bytes, range})


class Request(NamedTuple):
    """All that a fused plan depends on."""

    stretch: Stretch
    anchors: Mapping[int, int]
    """Those of the pinned slots."""
    recipes: Mapping[int, Sequence[Step]]
    """A slot with a recipe is left to it, unless the plan stores that slot in any case."""
    carries_all: bool
    """Whether it is left to it even then."""
    thorough: bool


class Outline(NamedTuple):
    """A fused stretch, with its calls known by their positions."""

    launches: list[list[Bound]]
    """Those of each kernel."""
    given: list[Region]
    results: list[Region]
    inputs: list[int]
    """The stretch's slot for each region that is given."""
    outputs: list[int]
    origins: list[tuple[list[int], str, int | None]]
    """For each kernel, the last three fields of its `Origin`."""
    carried: list[int]
    is_thorough: bool


class _UnknownError(Exception):
    """Another process could not tell this value from a different one."""


def _described(x: Any) -> object:
    """A value whose `repr` shows all that an implementation can see of `x`."""
    kind = type(x)
    if kind in _LITERALS or isinstance(x, np.dtype | enum.Enum):
        return x
    if isinstance(x, tuple):
        return kind.__name__, *map(_described, x)
    if kind is Layout:
        return x.dtype.char, x.shape, x.strides
    if kind is Device:
        return "device"
    if kind is Primitive:
        return _described(x.implementation)
    if kind is partial:
        return _described((x.func, x.args, tuple(x.keywords.items())))
    if isinstance(x, np.generic):
        return x.dtype, x.tobytes()
    if isinstance(x, type) and (x in _LITERALS or issubclass(x, np.generic)):
        return x
    name = getattr(x, "__name__", "")
    if kind is np.ufunc or (name in vars(np) and vars(np)[name] is x):
        return name  # The host's form of an operation, which the implementation does not call.
    # Only xgpu's own code is part of the key.
    if kind is FunctionType and (module := x.__globals__["__name__"]).startswith("xgpu."):
        captured = [cell.cell_contents for cell in x.__closure__ or ()]
        values = *captured, x.__defaults__, *(x.__kwdefaults__ or {}).values()
        return (
            module,
            x.__qualname__,
            list(islice(x.__code__.co_positions(), 4)),
            _described(values),
        )
    if dataclasses.is_dataclass(kind) and kind.__module__.startswith("xgpu."):
        return kind, *[_described(getattr(x, field.name)) for field in dataclasses.fields(kind)]
    raise _UnknownError


def description_of(task: Task) -> object:
    return _described((task.primitive, *task.forms, *task.parameters, *task.scalar_dtypes))


def key_of(gpu: Gpu, request: Request) -> str:
    """Empty if the plan cannot be kept."""
    if disk.location() is None:
        return ""
    stretch, anchors, recipes, *options = request
    tasks = {task: n for n, task in enumerate(dict.fromkeys(map(task_of, stretch.calls)))}
    positions = {step: n for n, step in enumerate(stretch.calls)}
    try:
        kinds = list(map(description_of, tasks))
    except (_UnknownError, RecursionError):
        return ""
    calls = [(tasks[task_of(x)], x.operands, x.slot, x.variable) for x in stretch.calls]
    slots = sizes_of(stretch.last), stretch.last.shared, sorted(stretch.live), anchors
    deferred = {slot: [positions[step] for step in recipe] for slot, recipe in recipes.items()}
    return gpu.pipelines.disk_key("plan", kinds, calls, slots, deferred, options)


def store(key: str, outline: Outline) -> None:
    numbers: dict[Region, int] = {}

    def number(region: Region) -> int:
        return numbers.setdefault(region, len(numbers))

    def plain(launch: Bound) -> object:
        return launch._asdict() | {
            "pipeline": launch.pipeline.key,
            "buffers": [(number(region), segment) for region, segment in launch.buffers],
            "words": launch.words.hex(),
            "scalars": [x.hex() if isinstance(x, bytes) else x for x in launch.scalars],
        }

    if key and all(launch.pipeline.key for own in outline.launches for launch in own):
        launches = [list(map(plain, own)) for own in outline.launches]
        given, results = list(map(number, outline.given)), list(map(number, outline.results))
        entry = [region.nbytes for region in numbers], launches, given, results, *outline[3:]
        Job(partial(disk.store, key, entry))


def load(gpu: Gpu, key: str) -> InSteps[Outline | None]:
    """None unless its shaders are in the cache too. Loading them starts their compilation."""
    if (entry := disk.load(key)) is None:
        return None
    sizes, kernels, given, results, *numbers = entry
    regions, launches = list(map(Draft(gpu).allocate, sizes)), list[list[Bound]]()
    for kernel in kernels:
        launches.append([])
        for launch in kernel:
            if (pipeline := gpu.pipelines.stored(launch["pipeline"])) is None:
                return None
            fields = {
                "pipeline": pipeline,
                "buffers": [(regions[n], segment) for n, segment in launch["buffers"]],
                "words": bytes.fromhex(launch["words"]),
                "scalars": [bytes.fromhex(x) if type(x) is str else x for x in launch["scalars"]],
            }
            launches[-1].append(Bound(**launch | fields))
        yield
    return Outline(launches, [regions[n] for n in given], [regions[n] for n in results], *numbers)
