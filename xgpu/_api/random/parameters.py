"""Checks of the arguments that every distribution takes: its parameters, size and device."""

from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from xgpu._api import checks
from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.operands import as_array, common_device, converted
from xgpu._engine.devices import Device, DeviceLike, narrow, resolve_device
from xgpu._engine.host_calls import quiet
from xgpu._runtime.dtypes import FLOAT64, INT64, DType, Shape

Size: TypeAlias = int | Sequence[int] | None
_Method = TypeVar("_Method", bound=Callable[..., Any])


class Domain(NamedTuple):
    """The values that a parameter may have. NaN is in none."""

    description: str
    holds: Callable[[Any], Any]
    dtype: DType = FLOAT64


FINITE = Domain("finite", lambda x: abs(x) < np.inf)
POSITIVE = Domain("positive and finite", lambda x: (x > 0) & (x < np.inf))
NOT_NEGATIVE = Domain("finite and not negative", lambda x: (x >= 0) & (x < np.inf))
PROBABILITY = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
COUNT = Domain("from 0 to 2^62", lambda x: (x >= 0) & (x * 1.0 <= 2.0**62), INT64)

_SIZE_AND_DEVICE = """\
Parameters are numbers or arrays, which broadcast. `size` is the shape of the result, by default
that of the parameters. `device` defaults to that of the parameters. A parameter that is NaN or
infinite raises `ValueError`, and a seed does not give NumPy's values."""


def distribution(method: _Method) -> _Method:
    """Adds what all distributions have in common to a docstring, after its first paragraph."""
    first, _, rest = cleandoc(method.__doc__ or "").partition("\n\n")
    method.__doc__ = f"{first}\n\n{_SIZE_AND_DEVICE}\n\n{rest}".rstrip()
    return method


def device_of(op: str, device: DeviceLike, *arguments: Any) -> Device:
    """The device asked for, else that of the arrays among the arguments, else the default."""
    if Array not in map(type, arguments):
        return resolve_device(device)
    found = common_device(op, *arguments)
    if resolve_device(device, found) is not found:
        raise ValueError(f"{op}: device is {device!r}, but the arrays are on {found!r}")
    return found


def shape_of(op: str, size: Size, *shapes: Shape) -> Shape:
    """The result's shape, which those of the parameters must broadcast to."""
    if not any(shapes):
        return () if size is None else checks.normalize_shape(op, size)
    common = checks.broadcast(op, *shapes)
    if size is None:
        return common
    shape = checks.normalize_shape(op, size)
    checks.require_broadcast_to(op, common, shape)
    return shape


def everywhere(condition: Any) -> bool:
    """On a device, this reads back one bool."""
    return bool(condition.all() if getattr(condition, "ndim", 0) else condition)


def require(op: str, condition: Any, message: str) -> None:
    if not everywhere(condition):
        raise ValueError(f"{op}: {message}")


def checked(op: str, name: str, value: Any, domain: Domain, dtype: DType) -> Any:
    """A parameter that is in its domain, in `dtype` too.

    Host data is checked on the host, and stays there in 64 bits.
    """
    if isinstance(value, Array):
        checks.require_kind(op, value.dtype, "biuf")
        result = converted(op, value, dtype)
        good = domain.holds(value if dtype.kind == "i" else result)
    else:
        try:
            given = np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{op}: {name}: {error}") from None
        # NumPy holds an integer of more than 64 bits as an object.
        given = np.asarray(float(value)) if given.dtype == object and type(value) is int else given
        checks.require_kind(op, given.dtype, "biuf")
        with np.errstate(all="ignore"):
            good = domain.holds(given.astype(FLOAT64, copy=False))
            good = good if dtype is FLOAT64 else good & domain.holds(given.astype(dtype))
            result = given.astype(domain.dtype)  # type: ignore[assignment]
    if not everywhere(good):
        held = f" in {dtype}" if dtype != domain.dtype else ""
        raise ValueError(f"{op}: {name} must be {domain.description}{held}, not {value!r}")
    return result


def parameter(
    op: str, name: str, value: Any, domain: Domain, device: Device, dtype: DType | None = None
) -> Any:
    """A checked parameter: a Python number, or an array on the device."""
    dtype = narrow(device, domain.dtype if dtype is None else dtype)
    is_plain = type(value) is float or (type(value) is int and abs(value) < 2**53)
    if is_plain and dtype is domain.dtype and domain.holds(value):
        return float(value) if dtype is FLOAT64 else int(value)
    result = checked(op, name, value, domain, dtype)
    if isinstance(result, Array):
        return result
    return as_array(op, result.astype(dtype), device) if result.ndim else result.item()


def of_parameters(name: str, *values: Any) -> Any:
    """An elementwise function, which of Python numbers alone gives one with no device work."""
    if Array in map(type, values):
        return getattr(elementwise, name)(*values)
    return quiet.copy().run(getattr(np, name), *values).item()
