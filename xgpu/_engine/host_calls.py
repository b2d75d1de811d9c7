"""The one host path: a primitive's NumPy equivalent, for small calls, the cpu and fallbacks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import partial
from operator import call
from typing import Any

import numpy as np

from xgpu._engine.devices import Device, narrow
from xgpu._engine.forms import NUMPY_SCALARS, SCALARS
from xgpu._engine.ledger import allows_host, chosen_mode
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import require_one_device
from xgpu._engine.residence import cost_of
from xgpu._engine.tasks import scalar_of
from xgpu._engine.tensors import IN_SCALAR, AnyTensor, Contents, Layout, Tensor, new, table_of
from xgpu._runtime.dtypes import ALL_DTYPES, DType, canonical_dtype

_MAX_HOST_CALLS = 1 << 14
_DTYPES = {dtype: dtype for dtype in ALL_DTYPES}

quiet = Context()
"""Within it NumPy is as silent as a kernel is. Entering it costs far less than `errstate`."""
quiet.run(np.seterr, all="ignore")


def _same(x: Any) -> Any:
    return x


def _converting(
    host: Callable[..., Any], converters: Sequence[Any], parameters: Sequence[Any], *values: Any
) -> Any:
    return host(*map(call, converters, values), *parameters)


class HostCall:
    """How NumPy computes a primitive, for arguments of given kinds. Making one checks them."""

    __slots__ = ("function", "is_shortcut", "is_small", "layout", "scalars")

    def __init__(self, primitive: Primitive[..., Any], device: Device, kinds: list[Any]) -> None:
        parameters: Sequence[Any] = ()
        dtypes: Sequence[Any] = kinds
        if primitive.resolve is not None:
            parameters, dtypes = primitive.resolve(device, *kinds)
        self.is_small = cost_of(primitive, kinds) > 0 and (device._index is None or allows_host())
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
            converters: list[Any] = [np.asarray if type(x) is Layout else _same for x in kinds]
            for index, dtype in self.scalars.items():
                converters[index] = dtype.type
            function = partial(_converting, primitive.host, converters, parameters)  # type: ignore[arg-type]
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
    whole = (*key, chosen_mode()) if has_array else (*key, chosen_mode(), device)
    known = primitive.host_calls
    found = known.get(whole)
    if found is None:
        require_one_device(op, device, arguments)
        if len(known) >= _MAX_HOST_CALLS:
            known.clear()
        found = known[whole] = HostCall(primitive, device, key)
    return found


def _is_new(array: Any, given: Sequence[Any]) -> bool:
    """Whether a result shares no memory with the arguments, and so may be kept as it is."""
    if array.base is None:
        return array.flags.writeable and id(array) not in map(id, given)
    return array.flags.writeable and not any(
        isinstance(x, np.ndarray) and np.may_share_memory(array, x) for x in given
    )


def on_host(kind: type[AnyTensor], device: Device, values: Any) -> AnyTensor:
    """An array whose contents are a NumPy scalar or a dense ndarray, which nothing else uses."""
    table, result = table_of(device, values.dtype), new(kind)
    is_scalar = isinstance(values, np.generic)
    result._layout = table.scalar if is_scalar else table[values.shape, values.strides]
    result._contents = IN_SCALAR if is_scalar else Contents.of(values.nbytes, None, values, None)
    result._start, result._values = 0, values
    return result


def adopted(
    kind: type[AnyTensor], op: str, device: Device, values: Any, given: Sequence[Any]
) -> AnyTensor:
    """A result of NumPy's, as an array whose contents are on the host."""
    if type(values) is not np.ndarray and type(values) not in NUMPY_SCALARS:
        values = np.asarray(values)
    dtype = narrow(device, _DTYPES.get(values.dtype) or canonical_dtype(op, values.dtype))
    if dtype is not values.dtype:
        values = quiet.copy().run(values.astype, dtype)
    if not values.ndim:
        return on_host(kind, device, values[()] if type(values) is np.ndarray else values)
    is_dense = values.base is None or values.flags.forc
    return on_host(
        kind, device, values if is_dense and _is_new(values, given) else values.copy("K")
    )
