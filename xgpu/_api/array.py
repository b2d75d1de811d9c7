"""The array object."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from xgpu._api.operations import OPERATIONS
from xgpu._engine.devices import Device, DeviceLike
from xgpu._kernels.view import View
from xgpu._runtime.dtypes import DType, NDArray, Shape

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_Unary = Callable[["Array"], "Array"]
_Binary = Callable[["Array", Any], "Array"]
_OPERANDS = (int, float, complex, np.generic, np.ndarray, list, tuple, range)


def _is_operand(value: object) -> bool:
    return isinstance(value, (Array, _OPERANDS))


def _unary(name: str) -> _Unary:
    op = OPERATIONS[name]

    def method(self: Array, /) -> Array:
        return dispatch.apply(op, self)

    return method


def _binary(name: str) -> tuple[_Binary, _Binary, _Binary]:
    """An operator, its reflection, and its in-place form."""
    op = OPERATIONS[name]

    def forward(self: Array, other: Any, /) -> Any:
        known = type(other) is Array or isinstance(other, _OPERANDS)
        return dispatch.apply(op, self, other) if known else NotImplemented

    def reflected(self: Array, other: Any, /) -> Any:
        return dispatch.apply(op, other, self) if _is_operand(other) else NotImplemented

    def in_place(self: Array, other: Any, /) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return dispatch.apply(op, self, other, in_place=True)

    return forward, reflected, in_place


class Array:
    """An n-dimensional array on a device. Make one with `asarray` or a creation function.

    Slices, transposes and most reshapes are views: writing to one changes the original.
    """

    __slots__ = ("__weakref__", "_device", "_view")
    # Makes `ndarray + Array` call the reflected operator here.
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, view: View, device: Device) -> None:
        self._view = view
        self._device = device

    def _viewing(self, view: View) -> Array:
        return Array(view, self._device)

    @property
    def dtype(self) -> DType:
        return self._view.dtype

    @property
    def device(self) -> Device:
        return self._device

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def ndim(self) -> int:
        return len(self._view.shape)

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return self._viewing(self._view.permute(range(self.ndim - 1, -1, -1)))

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return products.matrix_transpose(self)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"__array_namespace__: api_version {api_version!r} is not one of {API_VERSIONS}"
            )
        return sys.modules["xgpu"]

    def to_device(self, device: DeviceLike, /, *, stream: Any = None) -> Array:
        """This array on another device; itself if it is there already."""
        if stream is not None:
            raise ValueError(f"to_device: xgpu has no streams, but stream is {stream!r}")
        return creation.asarray(self, device=device)

    def __getitem__(self, key: Any, /) -> Array:
        return indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        indexing.set_item(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d array")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        return (self[index] for index in range(self.shape[0]))

    def __repr__(self) -> str:
        return conversion.represent(self)

    def __str__(self) -> str:
        return conversion.format_values(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return conversion.to_numpy(self, dtype, copy)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A capsule in host memory, which for an array on a GPU is a copy."""
        return conversion.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return conversion.dlpack_device(self)

    def __bool__(self, /) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(conversion.to_scalar("bool", self, "biufc"))

    def __int__(self, /) -> int:
        return int(conversion.to_scalar("int", self, "biuf"))

    def __float__(self, /) -> float:
        return float(conversion.to_scalar("float", self, "biuf"))

    def __complex__(self, /) -> complex:
        return complex(conversion.to_scalar("complex", self, "biufc"))

    def __index__(self, /) -> int:
        if self.shape:
            raise TypeError(f"index: only a 0-d array is an integer, not shape {self.shape}")
        return int(conversion.to_scalar("index", self, "iu"))

    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_invert")
    __neg__ = _unary("negative")
    __pos__ = _unary("positive")

    __add__, __radd__, __iadd__ = _binary("add")
    __sub__, __rsub__, __isub__ = _binary("subtract")
    __mul__, __rmul__, __imul__ = _binary("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _binary("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary("floor_divide")
    __mod__, __rmod__, __imod__ = _binary("remainder")
    __and__, __rand__, __iand__ = _binary("bitwise_and")
    __or__, __ror__, __ior__ = _binary("bitwise_or")
    __xor__, __rxor__, __ixor__ = _binary("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _binary("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _binary("bitwise_right_shift")

    __eq__ = _binary("equal")[0]  # type: ignore[assignment]
    __ne__ = _binary("not_equal")[0]  # type: ignore[assignment]
    __lt__ = _binary("less")[0]
    __le__ = _binary("less_equal")[0]
    __gt__ = _binary("greater")[0]
    __ge__ = _binary("greater_equal")[0]

    def __divmod__(self, other: Any, /) -> tuple[Array, Array]:
        return (self // other, self % other) if _is_operand(other) else NotImplemented

    def __rdivmod__(self, other: Any, /) -> tuple[Array, Array]:
        return (other // self, other % self) if _is_operand(other) else NotImplemented

    def __pow__(self, other: Any, /) -> Array:
        return dispatch.power(self, other) if _is_operand(other) else NotImplemented

    def __rpow__(self, other: Any, /) -> Array:
        return dispatch.power(other, self) if _is_operand(other) else NotImplemented

    def __ipow__(self, other: Any, /) -> Array:
        return dispatch.power(self, other, in_place=True) if _is_operand(other) else NotImplemented

    def __matmul__(self, other: Any, /) -> Array:
        return products.matmul(self, other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self, other: Any, /) -> Array:
        return products.matmul(other, self) if _is_operand(other) else NotImplemented

    def __imatmul__(self, other: Any, /) -> Array:
        return products.matmul_in_place(self, other) if _is_operand(other) else NotImplemented


Array.__module__ = "xgpu"

# These modules need Array, so they come after it.
from xgpu._api import conversion, creation, dispatch, indexing, products  # noqa: E402
