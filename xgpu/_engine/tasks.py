"""A primitive for given parameters and layouts: the record of a call, and its own plan."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler import library
from xgpu._compiler.draft import Draft, Launch, Region, Work
from xgpu._compiler.expression import Call, Variable, nodes_of
from xgpu._compiler.plan import Plan, bound_launches
from xgpu._compiler.sweeps import copy
from xgpu._compiler.view import View, checked_size
from xgpu._engine.cache import Cached
from xgpu._engine.devices import Device
from xgpu._engine.ledger import fallback_mode
from xgpu._engine.primitive import Primitive
from xgpu._engine.tensors import Layout, result_layout
from xgpu._runtime.dtypes import NAMES, DType
from xgpu._runtime.errors import Refused
from xgpu._runtime.gpu import Gpu

_FORMATS = {
    **{"bool": "?3x", "int8": "b3x", "uint8": "B3x", "int16": "h2x", "uint16": "H2x"},
    **{"int32": "i", "uint32": "I", "int64": "q", "uint64": "Q", "float32": "f", "float64": "d"},
    "float16": "e2x",
}
PACKING_ERRORS = (struct.error, OverflowError, TypeError)
# A call of more launches than this gains nothing from its neighbours, and is planned only once.
_MAX_SHARED_WORK = 40
_TASK_BYTES, _ARGUMENT_BYTES = 1000, 300
_serials = itertools.count()


class Operand(NamedTuple):
    """An array argument, as far as a plan may depend on it."""

    layout: Layout
    offset: int
    """In elements. Unless the storage is segmented, only its remainder by four."""
    segmented_bytes: int
    is_target: bool
    """Whether it is the first argument again, which the call writes."""
    is_shared: bool = False


class ScalarOperand(NamedTuple):
    kind: type


class Result(NamedTuple):
    layout: Layout
    offset: int
    nbytes: int


def scalar_of(op: str, value: Any, dtype: DType) -> np.generic:
    """A scalar in a dtype. An integer that does not fit is an error, as in NumPy."""
    try:
        with np.errstate(over="ignore"):
            return dtype.type(value)
    except (OverflowError, TypeError, ValueError) as error:
        raise type(error)(f"{op}: cannot hold {value!r} in {dtype}: {error}") from None


def _packer(dtype: DType) -> Callable[[Any], bytes]:
    """It raises one of `PACKING_ERRORS` for what takes `scalar_of` to convert or to refuse."""
    if dtype.kind != "c":
        return struct.Struct(f"<{_FORMATS[NAMES[dtype]]}").pack
    pack = struct.Struct("<2f" if dtype.itemsize == 8 else "<2d").pack
    return lambda z: pack(z.real, z.imag)


def _size_and_cost(work: Work) -> tuple[int, int]:
    if isinstance(work, Launch):
        return 0, work.cost
    size = prod(work.shape)
    # Count only the result, since a fused map reads little from memory.
    return size, size * max([node.dtype.itemsize for node in work.roots])


class Signature:
    """A primitive and the forms of its arguments, which is enough to run its implementation."""

    def __init__(
        self, primitive: Primitive[..., Any], device: Device, forms: Sequence[Any]
    ) -> None:
        self.primitive, self.device, self.forms = primitive, device, forms
        self.operands: list[Operand] = [form for form in forms if type(form) is Operand]
        self.kinds = [x[0] if type(x) in (Operand, ScalarOperand) else x for x in forms]
        """The arguments, with layouts in place of arrays and types in place of scalars."""
        self.parameters: Sequence[Any]
        resolve = primitive.resolve
        self.parameters, dtypes = resolve(device, *self.kinds) if resolve else ((), self.kinds)
        self.scalar_dtypes = [
            np.dtype(dtypes[index]) for index, x in enumerate(forms) if type(x) is ScalarOperand
        ]
        self.packers = list(map(_packer, self.scalar_dtypes))
        for operand in self.operands:
            checked_size(operand.layout.shape)

    @staticmethod
    def listed(views: Any) -> list[View]:
        return [] if views is None else list(views) if isinstance(views, tuple) else [views]

    def _draft(self, gpu: Gpu, floats: bool = True) -> tuple[Draft, Any]:
        draft, views = Draft(gpu), list[View]()
        for layout, offset, segmented_bytes, is_target, is_shared in self.operands:
            region = draft.give(segmented_bytes, floats)
            region.is_shared = is_shared
            base = views[0].base if is_target else region
            views.append(View(base, layout.dtype, layout.shape, layout.strides, offset))
        return draft, self._implement(draft, views, 0)

    def _implement(self, draft: Draft, views: Sequence[View], first_variable: int) -> Any:
        operands = iter(views)
        variables = map(Variable, itertools.count(first_variable), self.scalar_dtypes)
        kinds = {Operand: operands, ScalarOperand: variables, Device: itertools.repeat(draft)}
        arguments = [
            next(kinds[type(x)]) if type(x) in kinds else x for x in (*self.forms, *self.parameters)
        ]
        assert self.primitive.implementation is not None
        results = self.primitive.implementation(*arguments)
        # Each result is an array of its own.
        taken: set[Region] = {view.base for view in views}
        fresh = []
        for view in self.listed(results):
            fresh.append(copy(view) if view.base in taken else view)
            taken.add(view.base)
        return tuple(fresh) if isinstance(results, tuple) else fresh[0] if fresh else None

    def write(self, draft: Draft, views: Sequence[View], first_variable: int) -> list[Region]:
        """Add the call's work to a draft, and give the regions of its results."""
        return [view.base for view in self.listed(self._implement(draft, views, first_variable))]

    def planned(self, gpu: Gpu, has_symbols: bool = False) -> tuple[Plan, Any]:
        """A plan of the call alone, and the views that the implementation gave."""
        draft, views = self._draft(gpu, not has_symbols)
        regions = [view.base for view in self.listed(views)]
        work = [bound_launches(gpu, item, has_symbols) for item in draft.work]
        return Plan(gpu, work, draft.given, regions), views

    def pack(self, op: str, scalars: Sequence[Any]) -> list[bytes]:
        packed = []
        for pack, dtype, scalar in zip(self.packers, self.scalar_dtypes, scalars, strict=True):
            try:
                packed.append(pack(scalar))
            except PACKING_ERRORS:
                packed.append(pack(scalar_of(op, scalar, dtype)))
        return packed


class Task(Signature, Cached):
    """Making one checks all that can be known before it runs, and allocates nothing."""

    def __init__(
        self,
        gpu: Gpu,
        op: str,
        primitive: Primitive[..., Any],
        device: Device,
        forms: Sequence[Any],
        unchecked_size: float,
    ) -> None:
        super().__init__(primitive, device, forms)
        self.op, self.serial = op, next(_serials)
        self.policy: str | None = fallback_mode()
        """For a shader that is compiled after the call, and refused."""
        draft, views = self._draft(gpu)
        self.is_tuple = isinstance(views, tuple)
        views = self.listed(views)
        self.results = [
            Result(result_layout(device, x), x.offset * x.dtype.itemsize, x.base.nbytes)
            for x in views
        ]
        self.result_bytes = sum([result.nbytes for result in self.results])
        measures = [(work, *_size_and_cost(work)) for work in draft.work]
        self.size = max([size for _, size, _ in measures], default=0)
        self.cost = sum([cost for _, _, cost in measures])
        self.fixed_cost = sum([c for w, _, c in measures if isinstance(w, Launch) or w.rows])
        """Of its launches and reductions, which fusion cannot remove."""
        self.launches = any(isinstance(work, Launch) or work.scatter for work in draft.work)
        self.is_map = not self.launches and not self.fixed_cost
        self.work_count = len(draft.work)
        self.stands_alone = self.work_count > _MAX_SHARED_WORK
        self.nbytes = _TASK_BYTES + _ARGUMENT_BYTES * len(forms)

        self.plan: Plan | None = None
        self.is_provisional = False
        """Whether it is an inner call, whose composite goes to the host if a shader is refused."""
        segmented = any(operand.segmented_bytes for operand in self.operands)
        is_plain = not (self.launches or self.stands_alone or segmented or primitive.refused)
        # The host can stand in later for a call whose shader is refused, but not for an inner call.
        if self.size >= unchecked_size and is_plain and primitive.host is not None:
            # Its own kernels may never be needed, so they are only checked.
            for node in nodes_of([root for work in draft.work for root in work.roots]):  # type: ignore[union-attr]
                if isinstance(node, Call):
                    library.require(node.function, int64=gpu.info.int64)
        else:
            try:
                self.plan = Plan(gpu, draft.work, draft.given, [x.base for x in views])
                doubtful = [pipeline for pipeline in self.plan.pipelines if pipeline.is_doubtful]
                if primitive.refused:
                    for pipeline in doubtful:
                        pipeline.finish()
                elif primitive.host is None and doubtful:
                    self.is_provisional = True
                    gpu.pipelines.provisional += self.plan.pipelines
            except Refused as refused:
                if primitive.refused is None:
                    raise
                raise primitive.refused(refused) from None
        self.nbytes += self.plan.nbytes if self.plan else _TASK_BYTES * self.work_count

    def own_plan(self, gpu: Gpu) -> Plan:
        if self.plan is None:
            self.plan = self.planned(gpu)[0]
        return self.plan
