"""What an implementation writes: work on storage that does not exist yet.

Running an implementation allocates nothing and compiles nothing. It adds sweeps, whose kernels
are generated from expressions, and launches of templates to the draft that its views belong to.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from xgpu._compiler.expression import Node, Scalar, Scatter
from xgpu._compiler.view import Target, View
from xgpu._runtime.dtypes import DType, Shape
from xgpu._runtime.gpu import Gpu

Parameter: TypeAlias = int | Sequence[int]

THREADS = 256
OPERATIONS_PER_COST = 10
"""The arithmetic that counts for as much as moving a byte."""


@dataclass(slots=True, eq=False)
class Region:
    """Storage that a plan is given, or allocates, each time that it runs."""

    target: Draft
    nbytes: int
    segments: int
    given: int | None = None
    """Its position among what the plan is given."""
    floats: bool = False
    """Whether offsets count from an anchor that is given at each run, and not from its start."""
    is_shared: bool = False
    """Whether its buffer is also other code's, and so may have no room after the last element."""


class Access(NamedTuple):
    """How a launch uses a view."""

    view: View
    mode: str
    wide: bool
    window: tuple[range, View] | None = None
    """The only segments that are bound, and a spare one that takes the stores to the others."""
    part: View | None = None
    """All that the launch's workgroups touch of the view, if that is not the whole."""


class Ends(NamedTuple):
    """The maps that a launch can run itself, in place of loading its "x" and storing its "out"."""

    join: Callable[[Launch, Sweep | None, Sweep | None], Launch]
    """Gives the launch with the map before it and the map after it."""
    given: DType | None
    """The dtype of a map that can stand for all the storage that "x" views."""
    handed: DType | None
    """The dtype in which the launch hands over each element of the storage of "out", once."""
    shape: Shape | None
    """The shape that the map after it must have, if any."""
    copies: int
    """How often the code of each map stands in the kernel."""
    is_light: bool = False
    """Whether the kernel compiles as quickly as a map, and has the registers for a long one."""


@dataclass(slots=True, eq=False)
class Launch:
    """A call of a template of wgsl/; `launch.launch` describes the fields."""

    template: str
    constants: Mapping[str, Hashable]
    accesses: Mapping[str, Access]
    parameters: Mapping[str, Parameter]
    groups: int
    cost: int
    threads: int = THREADS
    scalars: Mapping[str, Scalar] = field(default_factory=dict)
    trusted: bool = False
    ends: Ends | None = None
    first_group: int = 0
    binds_itself: bool = False
    """Whether a user's module declares the bindings. Each view then starts a buffer, in order."""

    def views(self) -> list[tuple[View, bool]]:
        """Each view, and whether it is written."""
        accesses = self.accesses.values()
        spares = [(access.window[1], True) for access in accesses if access.window]
        return [(access.view, access.mode != "read") for access in accesses] + spares


class Rows(NamedTuple):
    """The axes that the folds of a sweep reduce. With the shape, this fixes their order."""

    reduced: tuple[int, ...]
    along: bool
    """Whether the fastest axis in memory is among them."""


@dataclass(slots=True, eq=False)
class Sweep:
    """Computes expressions over a shape that is not empty, and stores each in a view of it.

    A view with no stride along the reduced axes gets one value for each row.
    """

    shape: Shape
    stores: Sequence[tuple[View, Node]]
    rows: Rows | None = None
    scatter: Scatter | None = None

    @property
    def roots(self) -> list[Node]:
        return [node for _, node in self.stores] + ([self.scatter] if self.scatter else [])


Work: TypeAlias = Sweep | Launch


class Draft:
    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.info = gpu.info
        self.segment_bytes = gpu.pool.segment_bytes
        self.work: list[Work] = []
        self.given: list[Region] = []

    def allocate(self, nbytes: int) -> Region:
        return Region(self, nbytes, self.gpu.pool.segments(nbytes))

    def give(self, nbytes: int, may_float: bool) -> Region:
        """The next region that the plan is given. A segmented one is always used from its start."""
        region = self.allocate(nbytes)
        region.given, region.floats = len(self.given), may_float and region.segments == 1
        self.given.append(region)
        return region


def add(target: Target, work: Work) -> None:
    assert isinstance(target, Draft), "only an implementation can add work"
    target.work.append(work)
