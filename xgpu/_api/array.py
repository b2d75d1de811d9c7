"""The array object."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Literal, SupportsIndex

import numpy as np

from xgpu._api.arithmetic.operations import OPERATIONS
from xgpu._api.checks import Axes
from xgpu._api.shaping.basic import basic_view
from xgpu._compiler.view import View
from xgpu._engine.devices import Device, DeviceLike
from xgpu._engine.recording import pair_recorder
from xgpu._engine.tensors import Tensor
from xgpu._runtime.dtypes import DType, NDArray, Shape

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_Unary = Callable[["Array"], "Array"]
_Binary = Callable[["Array", Any], "Array"]
_OPERANDS = (int, float, complex, np.generic, np.ndarray, list, tuple, range)


def _is_operand(value: object) -> bool:
    return isinstance(value, (Array, _OPERANDS))


def _unary(name: str) -> _Unary:
    def method(self: Array, /) -> Array:
        return operators.apply(OPERATIONS[name], self)

    return method


def _binary(name: str) -> tuple[_Binary, _Binary, _Binary]:
    """An operator, its reflection, and its in-place form."""
    op = OPERATIONS[name]

    def forward(self: Array, other: Any, /) -> Any:
        return operators.place_operation(op, self, other) if _is_operand(other) else NotImplemented

    def reflected(self: Array, other: Any, /) -> Any:
        return operators.place_operation(op, other, self) if _is_operand(other) else NotImplemented

    def in_place(self: Array, other: Any, /) -> Any:
        return operators.apply_in_place(op, self, other) if _is_operand(other) else NotImplemented

    return (
        pair_recorder(op.new, forward),
        pair_recorder(op.new, reflected, reflected=True),
        pair_recorder(op.in_place, in_place),
    )


class Array(Tensor):
    """An n-dimensional array on a device. Make one with `asarray` or a creation function.

    Slices, transposes and most reshapes are views: writing to one changes the original.
    """

    __slots__ = ()
    # Makes `ndarray + Array` call the reflected operator here, and Dask prefer this type.
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def device(self) -> Device:
        return self._layout.device

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @property
    def ndim(self) -> int:
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        return self._layout.size

    @property
    def itemsize(self) -> int:
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self._layout.nbytes

    @property
    def real(self) -> Array:
        """The real part, as a view."""
        return elementwise.real(self)

    @property
    def imag(self) -> Array:
        """The imaginary part, as a view; zeros for a real array."""
        return elementwise.imag(self)

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return self._rearranging(View.permute, range(len(self._layout.shape) - 1, -1, -1))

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

    # NumPy's everyday methods. Each is the function of that name, with NumPy's arguments.

    def astype(self, dtype: Any, *, copy: bool = True, casting: Any = "unsafe") -> Array:
        if not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"astype: cannot cast {self.dtype} to {dtype} by the rule {casting!r}")
        return data_types.astype(self, dtype, copy=copy)

    def copy(self) -> Array:
        return creation.move("copy", self, None, None, True)

    def item(self) -> Any:
        """The only element, as a Python scalar."""
        return conversion.to_scalar("item", self, "biufc")

    def tolist(self) -> Any:
        """The values as nested lists of Python scalars."""
        return conversion.to_numpy(self).tolist()

    def fill(self, value: Any, /) -> None:
        self[...] = value

    def reshape(self, *shape: Any, copy: bool | None = None) -> Array:
        """The shape is a sequence, or one argument for each extent."""
        return manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    def ravel(self) -> Array:
        """The elements in C order, as a view where strides allow."""
        return manipulation.reshape(self, (-1,))

    def flatten(self) -> Array:
        """A copy of the elements in C order."""
        return manipulation.reshape(self, (-1,), copy=True)

    def squeeze(self, axis: int | tuple[int, ...] | None = None) -> Array:
        return manipulation.squeeze(self, axis)

    def transpose(self, *axes: Any) -> Array:
        """The axes are a sequence, or one argument each; with none, they are reversed."""
        return rearranging.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        return rearranging.swapaxes(self, axis1, axis2)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        last = manipulation.moveaxis(self, (axis1, axis2), (-2, -1))
        return products.diagonal(last, offset=offset)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
        return reductions.sum(self.diagonal(offset, axis1, axis2), axis=-1, dtype=dtype)

    def take(self, indices: Any, axis: int | None = None) -> Array:
        return indexing.take(self, indices, axis=axis)

    def repeat(self, repeats: Any, axis: int | None = None) -> Array:
        return counting.repeat(self, repeats, axis=axis)

    def nonzero(self) -> tuple[Array, ...]:
        return searching.nonzero(self)

    def searchsorted(self, v: Any, side: Literal["left", "right"] = "left") -> Array:
        return searching.searchsorted(self, v, side=side)

    def sort(self, axis: int = -1) -> None:
        """Sort in place."""
        self[...] = sorting.sort(self, axis=axis)

    def argsort(self, axis: int | None = -1) -> Array:
        return numpy_forms.argsort(self, axis)

    def sum(self, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        return reductions.sum(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def prod(self, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        return reductions.prod(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def mean(self, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
        return reductions.mean(self, axis, dtype, keepdims=keepdims)

    def var(
        self, axis: Axes = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Array:
        return reductions.var(self, axis, dtype, ddof=ddof, keepdims=keepdims)

    def std(
        self, axis: Axes = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
    ) -> Array:
        return reductions.std(self, axis, dtype, ddof=ddof, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        return reductions.min(self, axis=axis, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        return reductions.max(self, axis=axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        return reductions.argmin(self, axis=axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        return reductions.argmax(self, axis=axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        return reductions.all(self, axis=axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Array:
        return reductions.any(self, axis=axis, keepdims=keepdims)

    def cumsum(self, axis: int | None = None, dtype: Any = None) -> Array:
        return cumulative.cumsum(self, axis, dtype)

    def cumprod(self, axis: int | None = None, dtype: Any = None) -> Array:
        return cumulative.cumprod(self, axis, dtype)

    def clip(self, min: Any = None, max: Any = None) -> Array:
        return elementwise.clip(self, min, max)

    def round(self, decimals: int = 0) -> Array:
        return numpy_forms.round_to(self, decimals)

    def conj(self) -> Array:
        return elementwise.conj(self)

    conjugate = conj

    def dot(self, other: Any, /) -> Array:
        return numpy_products.dot(self, other)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return pickling.reduce_array(self, int(protocol))

    def __getitem__(self, key: Any, /) -> Array:
        view: Array | None = basic_view(self, key, False)
        return indexing.get_item(self, key) if view is None else view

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

    def __contains__(self, value: Any, /) -> bool:
        return _is_operand(value) and bool(reductions.any(self == value))

    def __format__(self, spec: str, /) -> str:
        if spec and self.shape:
            raise TypeError(f"format: {spec!r} needs a 0-d array, not shape {self.shape}")
        return format(self.item(), spec) if spec else str(self)

    def __round__(self, ndigits: int | None = None, /) -> Any:
        """Of one element, as a Python number, since reductions give 0-d arrays."""
        return round(conversion.to_scalar("round", self, "biuf"), ndigits)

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
        return operators.power(self, other) if _is_operand(other) else NotImplemented

    def __rpow__(self, other: Any, /) -> Array:
        return operators.power(other, self) if _is_operand(other) else NotImplemented

    def __ipow__(self, other: Any, /) -> Array:
        return operators.power(self, other, in_place=True) if _is_operand(other) else NotImplemented

    def __matmul__(self, other: Any, /) -> Array:
        return products.matmul(self, other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self, other: Any, /) -> Array:
        return products.matmul(other, self) if _is_operand(other) else NotImplemented

    def __imatmul__(self, other: Any, /) -> Array:
        return products.matmul_in_place(self, other) if _is_operand(other) else NotImplemented


Array.__module__ = "xgpu"

# These modules need Array, so they come after it.
# ruff: noqa: E402
from xgpu._api import conversion, numpy_forms, pickling
from xgpu._api.arithmetic import elementwise, operators
from xgpu._api.linalg import numpy_products, products
from xgpu._api.making import creation, data_types
from xgpu._api.ordering import searching, sorting
from xgpu._api.shaping import indexing, manipulation, rearranging
from xgpu._api.statistics import counting, cumulative, reductions
