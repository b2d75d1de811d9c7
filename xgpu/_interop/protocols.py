"""`__array_ufunc__` and `__array_function__`: xgpu's function of that name, or else the host."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.conversion import call_downloaded
from xgpu._api.foreign import hand_over, is_foreign, is_pandas, wraps_arrays
from xgpu._api.on_host import WRITERS, has_dtype, leaves, parameters, run_on_host, written_by
from xgpu._api.operands import PLAIN
from xgpu._api.outputs import into
from xgpu._interop.lookup import accepts, by_position, counterpart, options_for
from xgpu._runtime.dtypes import NumPyOnly, native

_MAY_WRITE = {*WRITERS, np.nan_to_num}


def _fits_a_device(value: Any) -> bool:
    if type(value) is np.ndarray:
        return has_dtype(native(value.dtype))
    return not (isinstance(value, np.ndarray | np.generic) and is_foreign(value))


def _on_device(op: str, ours: Any, arguments: tuple[Any, ...], given: dict[str, Any]) -> Any:
    """The result, or NotImplemented unless xgpu has the function and it takes these arguments."""
    if not all(map(_fits_a_device, leaves((*arguments, *given.values())))):
        raise NumPyOnly
    if ours is None:
        return NotImplemented
    options = options_for(ours, given)
    out = None if "out" in parameters(ours) else options.pop("out", None)
    if options.get("dtype") is not None and not has_dtype(options["dtype"]):
        # Dask asks for records of its chunks' type, and keeps their fields apart if refused.
        if op == "numpy.empty_like" and np.dtype(options["dtype"]).names:
            raise TypeError(f"empty_like: xgpu has no structured dtypes: {options['dtype']}")
        raise NumPyOnly
    if not accepts(ours, len(arguments), *options):
        return NotImplemented
    result = ours(*arguments, **options)
    return result if result is NotImplemented else into(op, out, result)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **given: Any) -> Any:
    ours: Any = counterpart(ufunc)
    is_plain = ours and method == "__call__" and PLAIN.issuperset(map(type, inputs))
    if is_plain and not given:
        return ours(*inputs)
    outs = given.get("out", ())
    if is_plain and len(given) == len(outs) == 1 and type(outs[0]) is Array and not ufunc.signature:
        return ours(*inputs, *outs)
    if any(map(wraps_arrays, (*inputs, *outs))):
        return NotImplemented
    op, theirs, written = ufunc.__name__, getattr(ufunc, method), list(outs)
    if method != "__call__":
        op, ours = f"{op}.{method}", getattr(ours, method, None)
    if method == "at":
        written = [inputs[0]]
        ours = ours if isinstance(inputs[0], Array) else None
    with self.device:
        if any(map(is_pandas, inputs)):
            return hand_over(op, theirs, inputs, given, written)
        options = given | {"out": outs[0]} if len(outs) == 1 else given
        try:
            result = _on_device(op, ours, inputs, options)
        except NumPyOnly:
            return hand_over(op, theirs, inputs, given, written)
        if result is not NotImplemented:
            return result
        return run_on_host(op, theirs, inputs, given, written)


def array_function(
    self: Array,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    given: dict[str, Any],
) -> Any:
    handlers = {kind.__array_function__ for kind in types if kind is not Array}  # type: ignore[attr-defined]
    if handlers - {np.ndarray.__array_function__}:
        return NotImplemented
    op = f"{function.__module__}.{function.__name__}"
    if function in _MAY_WRITE and isinstance(written_by(function, arguments, given)[0], np.ndarray):
        return call_downloaded(function, *arguments, **given)
    with self.device:
        ours = counterpart(function)
        try:
            result = _on_device(op, ours, *by_position(function, arguments, given))
        except NumPyOnly:
            return hand_over(op, function, arguments, given)
        if result is not NotImplemented:
            return result
        return run_on_host(op, function, arguments, given, written_by(function, arguments, given))
