"""What the engine knows of an array: its contents, its layout, and where it starts in them."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from math import prod
from typing import Any, Self, TypeVar
from weakref import ref

import numpy as np

from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import DType, NDArray, Shape
from xgpu._runtime.memory import Storage

new = object.__new__

# Up to this many elements, NumPy is about as quick as recording and dispatching a call.
SMALL_SIZE = 1 << 14
_MAX_RECENT_LAYOUTS = 1 << 14


class Layout:
    """All that a plan may know of an operand. Equal layouts are one object."""

    __slots__ = (
        "__weakref__", "device", "dtype", "is_recorded", "is_scalar", "kind", "nbytes", "shape",
        "size", "strides", "table", "writable",
    )  # fmt: skip
    device: Device
    dtype: DType
    shape: Shape
    strides: Shape
    writable: bool
    is_scalar: bool
    """Whether it is one value that behaves as NumPy's scalars do, and not as a 0-d array."""
    size: int
    nbytes: int
    table: LayoutTable
    kind: object
    """The same for layouts that differ only in extents and strides."""
    is_recorded: bool
    """Whether it has been an operand of a step."""


class _Layouts(dict[tuple[Any, ...], "ref[Layout]"]):
    """Dead entries are swept now and then. A weak dictionary's callback would swallow Ctrl-C."""

    sweep_at = 1024

    def sweep(self) -> None:
        for key, reference in list(self.items()):
            if reference() is None:
                self.pop(key, None)
        self.sweep_at = max(1024, 2 * len(self))


_layouts = _Layouts()


class LayoutTable(dict[tuple[Shape, Shape], Layout]):
    """Recent layouts of one device and dtype, by an ndarray's shape and strides."""

    __slots__ = ("device", "dtype", "kinds", "scalar", "writable")

    def __init__(self, device: Device, dtype: DType, writable: bool) -> None:
        self.device, self.dtype, self.writable = device, dtype, writable
        self.kinds = defaultdict[int, object](object)
        """By rank."""
        self.scalar = _new_layout(self, (), (), True)

    def __missing__(self, key: tuple[Shape, Shape]) -> Layout:
        if len(self) >= _MAX_RECENT_LAYOUTS:
            self.clear()
        size = self.dtype.itemsize
        view = View(None, self.dtype, key[0], tuple([stride // size for stride in key[1]]))
        layout = self[key] = layout_of(self.device, view, self.writable)
        return layout


_tables: dict[tuple[Device, DType, bool], LayoutTable] = {}


def table_of(device: Device, dtype: DType, writable: bool = True) -> LayoutTable:
    table = _tables.get(key := (device, dtype, writable))
    return _tables.setdefault(key, LayoutTable(*key)) if table is None else table


def _new_layout(table: LayoutTable, shape: Shape, strides: Shape, is_scalar: bool) -> Layout:
    layout = Layout()
    layout.device, layout.dtype, layout.writable = table.device, table.dtype, table.writable
    layout.shape, layout.strides, layout.is_scalar, layout.table = shape, strides, is_scalar, table
    layout.kind, layout.is_recorded = table.kinds[-1 if is_scalar else len(shape)], False
    layout.size = prod(shape)
    layout.nbytes = layout.size * table.dtype.itemsize
    return layout


def layout_of(device: Device, view: View, writable: bool = True) -> Layout:
    """A view that repeats an element is never writable."""
    dtype, shape, strides = view.dtype, view.shape, view.strides
    # NumPy gives an empty array strides of zero.
    writable = writable and not (view.is_broadcast and view.size)
    key = device, dtype, shape, strides, writable
    reference = _layouts.get(key)
    layout = reference() if reference else None
    if layout is None:
        layout = _new_layout(table_of(device, dtype, writable), shape, strides, False)
        _layouts[key] = ref(layout)
        if len(_layouts) > _layouts.sweep_at:
            _layouts.sweep()
    return layout


def result_layout(device: Device, view: View) -> Layout:
    """As in NumPy, a result of no dimensions is a scalar."""
    return layout_of(device, view) if view.shape else table_of(device, view.dtype).scalar


@lru_cache(maxsize=4096)
def _view_layout(layout: Layout, method: Callable[..., Any], *parameters: Any) -> Any:
    """The layout of a view, and how many bytes further on it starts."""
    view = method(View(None, layout.dtype, layout.shape, layout.strides), *parameters)
    if view is None:
        return None, 0
    shift = view.offset * view.dtype.itemsize
    if layout.is_scalar:
        return result_layout(layout.device, view), shift
    return layout_of(layout.device, view, layout.writable), shift


class Version:
    """Stands for the present values of some contents on a device. A write discards it."""

    __slots__ = (
        "__weakref__", "bounds", "count", "distinct", "extremes", "has_scattered", "of_views",
        "repeats",
    )  # fmt: skip

    def __init__(self) -> None:
        self.bounds: tuple[DType, int, int] | None = None
        """The least and the greatest that its elements can be, read as integers of a dtype."""
        self.extremes: tuple[DType, int, int] | None = None
        """The same, if some elements are known to reach them."""
        self.repeats: tuple[DType, bool] | None = None
        """Whether two of its elements are equal, read as integers of a dtype."""
        self.has_scattered = False
        """Whether they have been the indices of a write."""
        self.count: tuple[Any, View, int] | None = None
        """For a mask: the geometry of a view, the ends of its tiles, and how many are true."""
        self.distinct: tuple[Any, int] | None = None
        """The geometry of a view, and how many distinct values it has."""
        self.of_views: dict[Any, Any] | None = None
        """What has been read of a few views, by the question, the layout and the offset."""


class Contents:
    """The elements that an array shares with its views: on a device, on the host, or on both."""

    __slots__ = (
        "__weakref__", "anchor", "epoch", "memory", "nbytes", "on_host", "slot", "storage",
        "trace", "version",
    )  # fmt: skip
    nbytes: int
    trace: Any
    """That of its device, if the values are there or are to be computed there."""
    storage: Storage | None
    on_host: bool
    """Whether `memory` has the present values."""
    memory: Any
    """None, or a dense ndarray. That is never replaced, since views keep parts of it."""
    version: Version | None
    epoch: object
    """While this is the trace's, `slot` is its number there, and offsets count from `anchor`."""
    slot: int
    anchor: int

    @staticmethod
    def of(nbytes: int, storage: Storage | None, memory: Any, trace: Any) -> Contents:
        contents = Contents()
        contents.nbytes, contents.storage, contents.memory = nbytes, storage, memory
        contents.on_host, contents.trace = memory is not None, trace
        contents.version = contents.epoch = None
        return contents

    @property
    def is_shared(self) -> bool:
        """Whether other code may read and write its buffer without xgpu's knowledge."""
        return self.storage is not None and self.storage.shared is not None

    @property
    def host_bytes(self) -> NDArray:
        return self.memory.ravel("K").view(np.uint8)

    def current_version(self) -> Version:
        """Shared contents may change at any time, so theirs is always new."""
        version = Version()
        if self.is_shared:
            return version
        if self.version is None:
            self.version = version
        return self.version


IN_SCALAR = Contents.of(0, None, None, None)
"""The contents of every array whose value is a NumPy scalar, until it needs some of its own."""
IN_SCALAR.on_host = True


def _reference_counts(held: Mapping[int, object], count: int) -> Iterator[int]:
    return map(sys.getrefcount, map(held.__getitem__, range(count)))


_is_live = next(_reference_counts({0: object()}, 1)).__lt__


def liveness(held: Mapping[int, Contents], count: int) -> bytes:
    """For each of the first slots, whether anything but the mapping refers to its contents."""
    return bytes(map(_is_live, _reference_counts(held, count)))


def window(view: View | Layout, memory: NDArray, offset: int) -> NDArray:
    """The view's elements in some bytes, of which its first is at `offset`."""
    if 0 in view.shape:
        return np.empty(view.shape, view.dtype)
    size = view.dtype.itemsize
    strides = tuple([stride * size for stride in view.strides])
    return np.ndarray(view.shape, view.dtype, memory, offset, strides)


class Tensor:
    """The part of `Array` that the engine reads and makes."""

    __slots__ = ("__weakref__", "_contents", "_layout", "_start", "_values")
    _contents: Contents
    _layout: Layout
    _start: Any
    """`_offset`; or None, for a view that NumPy has made and no device has seen yet."""
    _values: Any
    """`_host_values()`, once that is known. A NumPy scalar here is always up to date."""

    @classmethod
    def _at(cls, contents: Contents, layout: Layout, offset: int) -> Self:
        tensor = new(cls)
        tensor._contents, tensor._layout = contents, layout
        tensor._start, tensor._values = offset, None
        return tensor

    @classmethod
    def _of(cls, view: View, device: Device, writable: bool = True) -> Self:
        layout = layout_of(device, view, writable)
        return cls._at(view.base, layout, view.offset * view.dtype.itemsize)

    @property
    def _offset(self) -> int:
        """The bytes before its first element."""
        if self._start is None:
            first, own = self._contents.memory.ctypes.data, self._values.ctypes.data
            self._start = own - first if self._layout.size else 0
        return self._start

    def _host_values(self) -> Any:
        """Its part of the contents' memory, as an ndarray or a NumPy scalar."""
        if self._values is None:
            memory = self._contents.memory
            memory = memory if memory.flags.forc else memory.ravel("K")
            values = window(self._layout, memory, self._start)
            if not self._layout.writable:
                values.flags.writeable = False
            self._values = values
        return self._values

    def _make_addressable(self) -> None:
        """A NumPy scalar cannot be viewed, written or uploaded, so a 0-d array takes its place."""
        if self._contents is IN_SCALAR:
            values = np.array(self._values)
            contents = Contents.of(values.nbytes, None, values, None)
            if self._contents is IN_SCALAR:
                self._contents, self._values = contents, values

    def _set_layout(self, layout: Layout) -> None:
        """Changes this very array, to a layout with the same first element."""
        self._make_addressable()
        self._start, self._layout, self._values = self._offset, layout, None

    @property
    def _view(self) -> View:
        layout = self._layout
        if layout.is_scalar:
            self._make_addressable()
        offset = self._offset // layout.dtype.itemsize
        return View(self._contents, layout.dtype, layout.shape, layout.strides, offset)

    def copy(self) -> Any:
        raise NotImplementedError

    def _viewed(self, method: Callable[..., View | None], *parameters: Any) -> Any:
        """The view that `method(view, *parameters)` describes, or None if that gives None.

        The parameters must be hashable. It is read-only if this array is. A scalar must keep its
        value, so a view of one that has axes is a copy, as in NumPy.
        """
        layout, shift = _view_layout(self._layout, method, *parameters)
        if layout is None:
            return None
        if self._layout.is_scalar:
            self = self.copy() if layout.shape else self
            self._make_addressable()
        tensor, start = new(type(self)), self._start
        tensor._contents, tensor._layout, tensor._values = self._contents, layout, None
        tensor._start = (self._offset if start is None else start) + shift
        return tensor


AnyTensor = TypeVar("AnyTensor", bound=Tensor)
