"""The one host path: a primitive's NumPy equivalent, for small calls, the cpu and fallbacks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from xgpu._engine.devices import Device, narrow
from xgpu._engine.forms import NUMPY_SCALARS, SCALARS
from xgpu._engine.ledger import allows_host, chosen_mode
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import require_one_device
from xgpu._engine.residence import cost_of
from xgpu._engine.tasks import scalar_of
from xgpu._engine.tensors import (
    IN_SCALAR,
    AnyTensor,
    Contents,
    Layout,
    LayoutTable,
    Tensor,
    new,
    table_of,
)
from xgpu._runtime.dtypes import DType, canonical_dtype

MAX_HOST_CALLS, _MAX_KEY = 1 << 14, 64
_ndarray = np.ndarray
_result_tables: dict[tuple[Device, DType], LayoutTable] = {}
"""By a dtype that NumPy has given, which the device may hold as another."""

quiet = Context()
"""NumPy gives no warnings in this context. Entering it costs far less than `errstate`."""
quiet.run(np.seterr, all="ignore")


def _same(x: Any) -> Any:
    return x


def _converting(
    host: Callable[..., Any], converters: Sequence[Any], parameters: Sequence[Any], *values: Any
) -> Any:
    return host(*map(call, converters, values), *parameters)


class Seen(NamedTuple):
    """A small call that was made under a `Watch`."""

    op: str
    call: HostCall
    arguments: Sequence[Any]
    layouts: list[Layout | None]
    values: Sequence[Any]
    result: Any
    layout: Layout | None
    is_as_given: bool
    """Whether the result holds just what NumPy gave."""


class Watch(str):
    """A policy that notes the small calls under it. No cache knows it, so none skips `place`."""

    __hash__ = object.__hash__

    def __init__(self, mode: str) -> None:
        self.calls: list[Seen] = []

    def note(
        self,
        op: str,
        call: HostCall,
        arguments: Sequence[Any],
        values: Sequence[Any],
        given: Any,
        result: Any,
    ) -> None:
        *layouts, layout = [
            x._layout if isinstance(x, Tensor) else None for x in (*arguments, result)
        ]
        is_as_given = layout is not None and result._values is given
        self.calls.append(Seen(op, call, arguments, layouts, values, result, layout, is_as_given))


class HostCall:
    """How NumPy computes a primitive, for arguments of given kinds. Making one checks them."""

    __slots__ = ("function", "is_shortcut", "is_small", "layout", "mode", "scalars")

    def __init__(self, primitive: Primitive[..., Any], device: Device, kinds: list[Any]) -> None:
        parameters: Sequence[Any] = ()
        dtypes: Sequence[Any] = kinds
        if primitive.resolve is not None:
            parameters, dtypes = primitive.resolve(device, *kinds)
        self.is_small = cost_of(primitive, kinds) > 0 and (device._index is None or allows_host())
        self.mode = chosen_mode()
        self.layout: Layout | None = None
        """Of the result, once a small call has shown what its shortcut gives."""
        types = NUMPY_SCALARS if primitive.resolve is None else SCALARS
        self.scalars: dict[int, DType] = {
            index: np.dtype(dtypes[index])
            for index, kind in enumerate(kinds)
            if type(kind) is type and kind in types
        }
        function: Any = primitive.shortcut and primitive.shortcut(*kinds, *parameters)
        self.is_shortcut = function is not None and self.is_small
        if function is None:
            converters: list[Any] = [
                np.asarray if type(x) is Layout and x.is_scalar else _same for x in kinds
            ]
            for index, dtype in self.scalars.items():
                if kinds[index] is not dtype.type:
                    converters[index] = dtype.type
            function = primitive.host
            if parameters or any(converter is not _same for converter in converters):
                function = partial(_converting, function, converters, parameters)
        self.function: Callable[..., Any] = function

    def run(self, op: str, values: Sequence[Any]) -> Any:
        """What NumPy gives for the values of the arguments."""
        try:
            return quiet.copy().run(self.function, *values)
        except (OverflowError, TypeError, ValueError):
            for index, dtype in self.scalars.items():
                scalar_of(op, values[index], dtype)  # Its error names the call.
            raise


def host_call(
    op: str, primitive: Primitive[..., Any], device: Device, arguments: Sequence[Any]
) -> HostCall:
    scalars = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    key: list[Any] = []
    has_array = False
    for x in arguments:
        if isinstance(x, Tensor):
            has_array = True
            key.append(x._layout)
        else:
            key.append(type(x) if type(x) in scalars else x)
    mode = chosen_mode()
    whole = (*key, mode) if has_array else (*key, mode, device)
    known = {} if type(mode) is Watch or len(key) > _MAX_KEY else primitive.host_calls
    found = known.get(whole)
    if found is None:
        require_one_device(op, device, arguments)
        if len(known) >= MAX_HOST_CALLS:
            known.clear()
        found = known[whole] = HostCall(primitive, device, key)
    return found


def _is_new(array: Any, given: Sequence[Any]) -> bool:
    """Whether a result is dense and shares no memory with the arguments, and so may be kept."""
    flags = array.flags
    if array.base is None:
        for x in given:
            if x is array:
                return False
        return flags.writeable
    for x in given:
        if type(x) is _ndarray and np.may_share_memory(array, x):
            return False
    # Asking a broadcast whether it is writeable warns.
    return flags.forc and 0 not in array.strides and flags.writeable


def _holding(kind: type[AnyTensor], table: LayoutTable, values: Any) -> AnyTensor:
    result = new(kind)
    result._start, result._values = 0, values
    if type(values) is not _ndarray:
        result._layout, result._contents = table.scalar, IN_SCALAR
        return result
    result._layout = table[values.shape, values.strides]
    result._contents = contents = Contents()
    contents.trace = contents.storage = contents.epoch = contents.version = None
    contents.memory, contents.nbytes, contents.on_host = values, values.nbytes, True
    return result


def on_host(kind: type[AnyTensor], device: Device, values: Any) -> AnyTensor:
    """An array whose contents are a NumPy scalar or a dense ndarray, which nothing else uses."""
    return _holding(kind, table_of(device, values.dtype), values)


def adopted(
    kind: type[AnyTensor], op: str, device: Device, values: Any, given: Sequence[Any]
) -> AnyTensor:
    """A result of NumPy's, as an array whose contents are on the host."""
    if type(values) is not _ndarray and type(values) not in NUMPY_SCALARS:
        values = np.asarray(values)
    dtype = values.dtype
    table = _result_tables.get((device, dtype))
    if table is None:
        table = table_of(device, narrow(device, canonical_dtype(op, dtype)))
        _result_tables[device, dtype] = table
    if table.dtype is not dtype:
        values = quiet.copy().run(values.astype, table.dtype)
    if type(values) is _ndarray:
        if not values.ndim:
            values = values[()]
        elif not _is_new(values, given):
            values = values.copy("K")
    return _holding(kind, table, values)
