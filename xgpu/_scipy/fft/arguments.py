"""The arguments that all of SciPy's transforms share."""

import os
from typing import Any

from xgpu._api.array import Array
from xgpu._api.checks import integer
from xgpu._api.operands import as_array, widened
from xgpu._runtime.dtypes import Shape

_NORMS = (None, "backward", "ortho", "forward")


def signal_of(op: str, x: Any, norm: Any, workers: Any, plan: Any = None) -> Array:
    """The operand, in float32 if it is float16. `workers` is checked, and has no other effect."""
    if norm not in _NORMS:
        raise ValueError(
            f'{op}: Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"'
        )
    if workers is not None:
        if integer(op, "workers", workers) == 0:
            raise ValueError(f"{op}: workers must not be zero")
        if workers < -(os.cpu_count() or 1):
            raise ValueError(f"{op}: workers value out of range: {workers}")
    if plan is not None:
        raise NotImplementedError(f"{op}: a plan cannot be given; xgpu keeps its own")
    return widened(op, as_array(op, x))


def require_points(op: str, lengths: Shape) -> None:
    if min(lengths, default=1) < 1:
        shown = lengths[0] if len(lengths) == 1 else list(lengths)
        raise ValueError(f"{op}: invalid number of data points ({shown}) specified")


def axis_of(op: str, axis: Any, ndim: int) -> int:
    index = integer(op, "axis", axis)
    if not -ndim <= index < ndim:
        raise IndexError(f"{op}: axis {index} is out of range for {ndim} dimensions")
    return index % ndim


def _integers(op: str, name: str, value: Any) -> Shape:
    try:
        return tuple([n.__index__() for n in (value if _is_sequence(value) else [value])])
    except (AttributeError, TypeError):
        raise ValueError(f"{op}: {name} must be a scalar or iterable of integers") from None


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__iter__") and getattr(value, "ndim", 1) > 0


def lengths_and_axes(op: str, shape: Shape, s: Any, axes: Any) -> tuple[Shape, Shape]:
    """The distinct axes to transform, and the length on each. In `s`, -1 keeps a length."""
    ndim = len(shape)
    given = None if s is None else _integers(op, "shape", s)
    if axes is None:
        count = ndim if given is None else len(given)
        if count > ndim:
            raise ValueError(f"{op}: shape requires more axes than are present, {ndim}")
        chosen = tuple(range(ndim - count, ndim))
    else:
        chosen = _integers(op, "axes", axes)
        if any(not -ndim <= axis < ndim for axis in chosen):
            raise ValueError(f"{op}: axes exceeds dimensionality of input: {chosen} of {shape}")
        chosen = tuple([axis % ndim for axis in chosen])
        if len(set(chosen)) < len(chosen):
            raise ValueError(f"{op}: all axes must be unique, not {axes}")
    if given is None:
        given = (-1,) * len(chosen)
    elif len(given) != len(chosen):
        raise ValueError(
            f"{op}: when given, axes and shape arguments have to be of the same length"
        )
    lengths = tuple([shape[a] if n == -1 else n for n, a in zip(given, chosen, strict=True)])
    require_points(op, lengths)
    return lengths, chosen
