"""`__array_ufunc__` and `__array_function__`: from the table on the device, or else on the host."""

import inspect
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import require_broadcast_to
from xgpu._api.operands import common_device
from xgpu._api.ordering.searching import where
from xgpu._api.outputs import into
from xgpu._engine.devices import narrow
from xgpu._engine.recording import SCALARS
from xgpu._interop.lookup import counterpart
from xgpu._interop.metadata import METADATA
from xgpu._interop.on_host import has_dtype, leaves, run_on_host
from xgpu._interop.table import STANDARD_UFUNCS, TABLE

# What NumPy does anyway, or what only concerns its memory layout and subclasses.
_NO_EFFECT: dict[str, tuple[Any, ...]] = {
    "casting": ("same_kind",),
    "device": (None,),
    "dtype": (None,),
    "order": ("C",),
    "out": (None,),
    "subok": (False, True),
    "where": (True,),
}
_PLAIN = SCALARS | {Array}
_UNSET = inspect.signature(np.sum).parameters["keepdims"].default
_signature = cache(inspect.signature)


def _effective(options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in options.items()
        if value is not _UNSET
        and not any(
            type(value) is type(idle) and value == idle for idle in _NO_EFFECT.get(name, ())
        )
    }


def _fits_a_device(value: Any) -> bool:
    if isinstance(value, np.ma.MaskedArray):
        return False
    return has_dtype(value.dtype) if isinstance(value, np.ndarray | np.generic) else True


def _from_table(key: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return _on_device(key, TABLE.get(key), arguments, options)


def _on_device(key: Any, function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The result, or NotImplemented unless the function takes these arguments."""
    if function is None or not all(map(_fits_a_device, leaves((arguments, options)))):
        return NotImplemented
    if options.get("dtype") is not None and not has_dtype(options["dtype"]):
        # Dask asks for records of its chunks' type, and keeps their fields apart if refused.
        if key is np.empty_like and np.dtype(options["dtype"]).names:
            raise TypeError(f"empty_like: xgpu has no structured dtypes: {options['dtype']}")
        return NotImplemented
    try:
        _signature(function).bind(*arguments, **options)
    except TypeError:
        return NotImplemented
    return function(*arguments, **options)


def _store(op: str, out: Any, result: Array, mask: Any = None, casting: Any = "same_kind") -> Any:
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{op}: out must be an array, not a {type(out).__name__}")
    require_broadcast_to(op, result.shape, out.shape)
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"{op}: cannot write a {result.dtype} result into out of {out.dtype}")
    if isinstance(out, np.ndarray):
        chosen = True if mask is None else np.asarray(mask)
        np.copyto(out, np.asarray(result), "unsafe", chosen)
    else:
        out[...] = result if mask is None else where(mask, result.astype(out.dtype), out)
    return out


def _elementwise(ufunc: np.ufunc, inputs: tuple[Any, ...], given: dict[str, Any]) -> Any:
    options, op = dict(given), ufunc.__name__
    outs, mask = options.pop("out", (None,) * ufunc.nout), options.pop("where", None)
    dtype, casting = options.pop("dtype", None), options.pop("casting", "same_kind")
    if casting not in ("same_kind", "unsafe") or not all(map(_fits_a_device, outs)):
        return NotImplemented
    if not all(map(_is_numeric, inputs)):
        return NotImplemented
    if dtype is not None:
        if not has_dtype(dtype):
            return NotImplemented
        inputs = _cast_for(ufunc, inputs, np.dtype(dtype), casting)
    result = _from_table(ufunc, inputs, options)
    if result is NotImplemented:
        return result
    results = result if ufunc.nout > 1 else (result,)
    stored = tuple(
        value if out is None else _store(op, out, value, mask, casting)
        for out, value in zip(outs, results, strict=True)
    )
    return stored if ufunc.nout > 1 else stored[0]


def _is_numeric(value: Any) -> bool:
    if isinstance(value, Array | int | float | complex):
        return True
    return all(isinstance(x, Array) or has_dtype(np.asarray(x).dtype) for x in leaves(value))


def _cast_for(
    ufunc: np.ufunc, inputs: tuple[Any, ...], dtype: np.dtype[Any], casting: Any
) -> tuple[Any, ...]:
    """The inputs in the dtypes of the loop that NumPy picks for a result of `dtype`."""
    device = common_device(ufunc.__name__, *inputs)
    types = [
        type(x) if type(x) in (int, float, complex) else getattr(x, "dtype", None) for x in inputs
    ]
    known = [np.asarray(x).dtype if t is None else t for x, t in zip(inputs, types, strict=True)]
    loop = ufunc.resolve_dtypes(
        (*known, *[None] * ufunc.nout),
        signature=(*[None] * ufunc.nin, *[dtype] * ufunc.nout),
        casting=casting,
    )
    return tuple(
        x.astype(narrow(device, wanted), copy=False)
        if isinstance(x, Array) and has_dtype(wanted)
        else np.asarray(x).astype(wanted)
        for x, wanted in zip(inputs, loop, strict=False)
    )


def _defers_to(value: Any) -> bool:
    """Whether the value is another library's array, which wraps ours."""
    handler = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return handler is not np.ndarray.__array_ufunc__ and not isinstance(value, Array)


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **given: Any) -> Any:
    if not given and method == "__call__" and _PLAIN.issuperset(map(type, inputs)):
        function = STANDARD_UFUNCS.get(ufunc)
        if function is not None:
            return function(*inputs)
    if any(map(_defers_to, (*inputs, *given.get("out", ())))):
        return NotImplemented
    options = _effective(given)
    op = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    with self.device:
        if method == "__call__":
            result = _elementwise(ufunc, inputs, options)
        else:
            (out, *_) = options.pop("out", (None,))
            result = _from_table((ufunc, method), inputs, options)
            if result is not NotImplemented and out is not None:
                result = into(op, out, result)
        if result is not NotImplemented:
            return result
        written = [inputs[0]] if method == "at" else list(given.get("out", ()))
        return run_on_host(op, getattr(ufunc, method), inputs, given, written)


def _written_by(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    """The arguments that a NumPy function changes."""
    try:
        names = list(_signature(function).parameters)
    except ValueError:  # Before NumPy 2.4, its C functions have no signature.
        names = []
    named = dict(zip(names, arguments, strict=False)) | options
    writes_first = (
        function in (np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask)
        or named.get("overwrite_input")
        or (function is np.nan_to_num and not named.get("copy", True))
    )
    first = arguments[0] if arguments else next(iter(options.values()), None)
    return [named.get("out"), first if writes_first else None]


def array_function(
    self: Array,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    given: dict[str, Any],
) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    if function in METADATA:
        return METADATA[function](function, arguments, given)
    options = _effective(given)
    ours = TABLE.get(function)
    taken: Collection[str] = ()
    if ours is None and (ours := counterpart(function)) is not None:
        taken = _signature(ours).parameters
        options |= {n: x for n, x in given.items() if n in taken and x is not _UNSET}
    out = None if "out" in taken else options.pop("out", None)
    op = f"{function.__module__}.{function.__name__}"
    with self.device:
        result = _on_device(function, ours, arguments, options)
        if result is NotImplemented:
            written = _written_by(function, arguments, given)
            return run_on_host(op, function, arguments, given, written)
        return result if out is None else into(op, out, result)
