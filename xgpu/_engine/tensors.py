"""What the engine knows of an array: its contents, its layout, and where it starts in them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any, Self, TypeVar
from weakref import ref

from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import DType, NDArray, Shape
from xgpu._runtime.memory import Storage

new = object.__new__


class Layout:
    """All that a plan may know of an operand. Equal layouts are one object."""

    __slots__ = ("__weakref__", "device", "dtype", "nbytes", "shape", "size", "strides", "writable")
    device: Device
    dtype: DType
    shape: Shape
    strides: Shape
    writable: bool
    size: int
    nbytes: int


class _Layouts(dict[tuple[Any, ...], "ref[Layout]"]):
    """Dead entries are swept now and then. A weak dictionary's callback would swallow Ctrl-C."""

    sweep_at = 1024

    def sweep(self) -> None:
        for key, reference in list(self.items()):
            if reference() is None:
                self.pop(key, None)
        self.sweep_at = max(1024, 2 * len(self))


_layouts = _Layouts()


def layout_of(device: Device, view: View, writable: bool = True) -> Layout:
    """A view that repeats an element is never writable."""
    dtype, shape, strides = view.dtype, view.shape, view.strides
    writable = writable and not view.is_broadcast
    key = device, dtype, shape, strides, writable
    reference = _layouts.get(key)
    layout = reference() if reference else None
    if layout is None:
        layout = Layout()
        layout.device, layout.dtype, layout.shape, layout.strides, layout.writable = key
        layout.size = prod(shape)
        layout.nbytes = layout.size * dtype.itemsize
        _layouts[key] = ref(layout)
        if len(_layouts) > _layouts.sweep_at:
            _layouts.sweep()
    return layout


@lru_cache(maxsize=1024)
def _rearranged(layout: Layout, method: Callable[..., Any], *parameters: Any) -> Layout | None:
    view = method(View(None, layout.dtype, layout.shape, layout.strides), *parameters)
    return view and layout_of(layout.device, view, layout.writable)


class Contents:
    """The elements that an array shares with its views: on a device, on the host, or to come."""

    __slots__ = (
        "__weakref__", "anchor", "epoch", "facts", "memory", "nbytes", "slot", "storage", "trace",
    )  # fmt: skip
    nbytes: int
    storage: Storage | None
    memory: NDArray | None
    """The bytes, if they are on the host."""
    trace: Any
    """That of its device, unless it is on the host."""
    facts: dict[str, Any] | None
    """What is known of the present values. A write forgets it."""
    epoch: object
    """While this is the trace's, `slot` is its number there, and offsets count from `anchor`."""
    slot: int
    anchor: int

    @staticmethod
    def of(nbytes: int, storage: Storage | None, memory: NDArray | None, trace: Any) -> Contents:
        contents = Contents()
        contents.nbytes, contents.storage, contents.memory = nbytes, storage, memory
        contents.trace, contents.facts, contents.epoch = trace, None, None
        return contents

    @property
    def is_shared(self) -> bool:
        """Whether other code may read and write its buffer, unseen."""
        return self.storage is not None and self.storage.shared is not None

    def note(self, name: str, fact: Any) -> None:
        if not self.is_shared:
            self.facts = {**(self.facts or {}), name: fact}

    def recall(self, name: str) -> Any:
        return None if self.facts is None else self.facts.get(name)


class Tensor:
    """The part of `Array` that the engine reads and makes. The offset counts bytes."""

    __slots__ = ("__weakref__", "_contents", "_layout", "_offset")
    _contents: Contents
    _layout: Layout
    _offset: int

    @classmethod
    def _of(cls, view: View, device: Device, writable: bool = True) -> Self:
        tensor = new(cls)
        tensor._contents, tensor._offset = view.base, view.offset * view.dtype.itemsize
        tensor._layout = layout_of(device, view, writable)
        return tensor

    @property
    def _view(self) -> View:
        layout = self._layout
        offset = self._offset // layout.dtype.itemsize
        return View(self._contents, layout.dtype, layout.shape, layout.strides, offset)

    def _viewing(self, view: View) -> Self:
        """Another window on the same contents, which is read-only if this one is."""
        return self._of(view, self._layout.device, self._layout.writable)

    def _rearranging(self, method: Callable[..., View | None], *parameters: Any) -> Any:
        """`_viewing`, quickly, for a method of `View` that keeps the first element. May be None."""
        layout = _rearranged(self._layout, method, *parameters)
        if layout is None:
            return None
        tensor = new(type(self))
        tensor._contents, tensor._layout, tensor._offset = self._contents, layout, self._offset
        return tensor


AnyTensor = TypeVar("AnyTensor", bound=Tensor)
