"""An array as memory: its flags, and its bytes read as another dtype."""

import contextlib
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.layouts import is_contiguous, is_one_to_one
from xgpu._api.operands import constant, converted
from xgpu._compiler.view import View
from xgpu._engine.devices import narrow
from xgpu._engine.tensors import layout_of
from xgpu._runtime.dtypes import DType, NumPyOnly, canonical_dtype, real_dtype

_LETTERS = {"A": "aligned", "C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}
_NUMPY_FLAGS: Any = type(np.empty(0).flags)


class Flags:
    """What `Array.flags` gives. Each flag is an attribute, and also an item in capitals."""

    __slots__ = ("_array",)
    aligned = True

    def __init__(self, array: Array) -> None:
        self._array = array

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self._array, "flags")

    @property
    def c_contiguous(self) -> bool:
        return is_contiguous(self._array, "C")

    @property
    def f_contiguous(self) -> bool:
        return is_contiguous(self._array, "F")

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def writeable(self) -> bool:
        self._array._make_addressable()
        memory = self._array._contents.memory
        return self._array._layout.writable and (memory is None or memory.flags.writeable)

    @writeable.setter
    def writeable(self, value: bool) -> None:
        x = self._array
        memory = x._contents.memory
        can_be = is_one_to_one(x) and (memory is None or memory.flags.writeable)
        if value and not self.writeable and not can_be:
            raise ValueError("flags: a broadcast, a window or read-only memory cannot be written")
        x._set_layout(layout_of(x.device, x._view, bool(value)))

    def __getitem__(self, key: str) -> bool:
        try:
            return getattr(self, _LETTERS.get(key, key.lower()))
        except AttributeError:
            raise KeyError(f"flags: xgpu has no flag {key!r}") from None

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _LETTERS.get(key, key.lower()), value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Flags | _NUMPY_FLAGS):
            return NotImplemented
        return all(getattr(self, name) == getattr(other, name) for name in _LETTERS.values())

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {self[name]}\n" for name in _LETTERS.values())


def _rescaled(view: View, dtype: DType) -> View | None:
    """The same bytes in another dtype, unless the strides are not whole elements of that."""
    old, new = view.dtype.itemsize, dtype.itemsize
    shape, steps = list(view.shape), [stride * old for stride in view.strides]
    if old != new:
        shape[-1], steps[-1] = shape[-1] * old // new, new
    if any(step % new for step in steps):
        return None
    return View(None, dtype, tuple(shape), tuple([step // new for step in steps]))


def _unsigned(dtype: DType) -> DType:
    return np.dtype(f"u{real_dtype(dtype).itemsize}")


def _repacked(x: Array, dtype: DType) -> Array:
    """A copy, since a kernel's wide accesses assume one size of word in an array's memory."""
    words, unit = viewed_as(x, _unsigned(x.dtype)), _unsigned(dtype)
    old, new = words.itemsize, unit.itemsize
    if old > new:
        result = constant(x.device, unit.type(0), (*words.shape, old // new), "view")
        for part in range(old // new):
            result[..., part] = words >> 8 * new * part
        result = result.reshape(*words.shape[:-1], words.shape[-1] * old // new)
    else:
        result = converted("view", words[..., :: new // old], unit).copy()
        for part in range(1, new // old):
            result |= converted("view", words[..., part :: new // old], unit) << 8 * old * part
    result = viewed_as(result, dtype)
    result.flags.writeable = False
    return result


def viewed_as(x: Array, dtype: Any) -> Array:
    wanted = x.dtype if dtype is None else canonical_dtype("view", dtype)
    if wanted == x.dtype:
        return x._viewed(View.on, None)
    device = x.device
    if narrow(device, wanted) != wanted:
        raise TypeError(f"view: {device!r} has no {wanted}")
    if wanted.itemsize != x.itemsize:
        if not x.ndim or (x.shape[-1] > 1 and x.size and x._layout.strides[-1] != 1):
            raise ValueError(f"view: {x.dtype} becomes {wanted} only along a contiguous last axis")
        if x.shape[-1] * x.itemsize % wanted.itemsize:
            raise ValueError(f"view: {x.shape[-1]} of {x.dtype} are no whole number of {wanted}")
    fits = _unsigned(wanted) == _unsigned(x.dtype) and x._offset % wanted.itemsize == 0
    if fits and (window := x._viewed(_rescaled, wanted)) is not None:
        return window
    if not x.ndim or (x.shape[-1] > 1 and x._layout.strides[-1] != 1):
        return _repacked(x.copy()[..., None], wanted)[..., 0]
    return _repacked(x, wanted)


def view(x: Array, dtype: Any, kind: Any) -> Any:
    """`Array.view`, whose first argument may be the class."""
    if isinstance(dtype, type) and issubclass(dtype, Array | np.ndarray):
        dtype, kind = None, dtype
    if kind in (None, Array):
        with contextlib.suppress(NumPyOnly):
            return viewed_as(x, dtype)
    if isinstance(kind, type) and issubclass(kind, Array) and kind is not Array:
        raise TypeError(f"view: unsupported dtype {kind!r}; an xgpu array has no subclasses")
    values = to_numpy(x).view(x.dtype if dtype is None else dtype)
    if x.device.is_gpu:
        values.flags.writeable = False  # A write could not reach the device.
    return values if kind in (None, Array) else values.view(kind)


def byteswapped(x: Array, in_place: bool) -> Array:
    result = x if in_place else x.copy("K")
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        words, last = viewed_as(part, _unsigned(x.dtype)), 8 * (part.itemsize - 1)
        swapped = words << last
        for shift in range(8, last + 1, 8):
            swapped |= ((words >> shift) & 0xFF) << last - shift
        words[...] = swapped
    return result
