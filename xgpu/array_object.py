"""The attributes, methods and operators of `Array`.

They are built on the functions, which in turn need the class. So `_api/array.py` makes the class
empty, and the body below is copied into it. Pickles name this module, so it never moves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial, update_wrapper
from types import FunctionType, GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, SupportsIndex, TypeVar

import numpy as np

from xgpu._api import array, conversion, foreign, layouts, memory, pickling
from xgpu._api.arithmetic import elementwise, formulas, operators
from xgpu._api.arithmetic.operators import binary_operators, operators_of, power, unary_operator
from xgpu._api.checks import integer, refusing
from xgpu._api.creation import from_shape
from xgpu._api.creation.from_data import asarray
from xgpu._api.dtypes import data_types
from xgpu._api.foreign import is_operand
from xgpu._api.indexing import advanced, choosing, diagonals, subscripts, writing
from xgpu._api.indexing.flat import flatiter
from xgpu._api.linalg import dot_products, products
from xgpu._api.manipulation import rearranging, reshaping
from xgpu._api.ordering import searching, sorting
from xgpu._api.replayed import quickened
from xgpu._api.statistics import counting, cumulative, reductions
from xgpu._compiler.view import View
from xgpu._engine.devices import Device, DeviceLike
from xgpu._engine.forms import NUMPY_SCALARS
from xgpu._engine.host import item_of
from xgpu._engine.tensors import Tensor, new
from xgpu._interop import callers, protocols, tokens
from xgpu._runtime.dtypes import DType, NDArray, NumPyOnly, Shape

_Class = TypeVar("_Class", bound=type)
# These take other values or a dtype, which may be for NumPy. The rest are spared the check.
_HANDED_OVER = {"choose", "clip", "cumprod", "cumsum", "dot", "prod", "searchsorted", "sum"}
_INTEGERS = frozenset(kind for kind in NUMPY_SCALARS if issubclass(kind, np.integer))
_REALS = frozenset(kind for kind in NUMPY_SCALARS if not issubclass(kind, np.complexfloating))
_square = unary_operator("square")


def _as_method(function: FunctionType, name: str) -> FunctionType:
    """A copy that pickles as the method. Unlike a wrapper, it costs no call."""
    method = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    method.__defaults__, method.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    update_wrapper(method, function)
    method.__module__, method.__name__, method.__qualname__ = __name__, name, f"Array.{name}"
    return method


def _copied_into_base(body: _Class) -> _Class:
    for name, member in vars(body).items():
        if name[0] != "_" and type(member) is FunctionType and member.__module__ != __name__:
            member = _as_method(member, name)
        if name in _HANDED_OVER:
            member = foreign.array_method(member, name)
        if isinstance(member, property):
            member = member.getter(quickened(member.fget, name))
        else:
            member = quickened(member, name)
        setattr(array.Array, name, member)
    return array.Array  # type: ignore[return-value]


@_copied_into_base
class Array(Tensor):
    """An n-dimensional array on a device. Make one with `asarray` or a creation function.

    Slices, transposes and most reshapes are views: writing to one changes the original.
    An element or a full reduction is like NumPy's scalars: `+=` gives a new one, and it has a hash.
    """

    __slots__ = ()
    # Makes `ndarray + Array` call the reflected operator here, and Dask prefer this type.
    __array_priority__ = 100

    __class_getitem__: Any = classmethod(GenericAlias)

    def __new__(cls, shape: Any, dtype: Any = None, *, order: str | None = None) -> Array:
        """NumPy's `ndarray(shape, dtype)`, which is `empty`."""
        return from_shape.empty(shape, dtype, order)

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def device(self) -> Device:
        return self._layout.device

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        reshaped = reshaping.reshape(self, shape)
        if reshaped._contents is not self._contents:
            raise AttributeError(f"shape: this view cannot become {shape} in place; use reshape")
        self._set_layout(reshaped._layout)

    @property
    def strides(self) -> Shape:
        """The bytes from one element to the next along each axis."""
        return tuple([stride * self.itemsize for stride in self._layout.strides])

    @property
    def flags(self) -> memory.Flags:
        """Whether the array is contiguous, and whether it can be written."""
        return memory.Flags(self)

    @property
    def base(self) -> NoReturn:
        raise AttributeError("an array does not keep the one that it views; use shares_memory")

    @property
    def flat(self) -> flatiter:
        """The elements in C order, to iterate over, to index and to assign to."""
        return flatiter(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[:] = values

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
        return formulas.real(self)

    @real.setter
    def real(self, values: Any) -> None:
        self.real[...] = values

    @property
    def imag(self) -> Array:
        """The imaginary part, as a view; zeros for a real array."""
        return formulas.imag(self)

    @imag.setter
    def imag(self, values: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"imag: an array of {self.dtype} has no imaginary part to set")
        self.imag[...] = values

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        if type(self._values) is np.ndarray and self._layout.shape:
            view, values = new(Array), self._values.T
            view._contents, view._start, view._values = self._contents, self._start, values
            view._layout = self._layout.table[values.shape, values.strides]
            return view
        return self._viewed(View.permute, range(len(self._layout.shape) - 1, -1, -1))

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return products.matrix_transpose(self)

    def to_device(self, device: DeviceLike, /, *, stream: Any = None) -> Array:
        """This array on another device; itself if it is there already."""
        if stream is not None:
            raise ValueError(f"to_device: xgpu has no streams, but stream is {stream!r}")
        return asarray(self, device=device)

    def astype(
        self,
        dtype: Any,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """The values in another dtype. Without `copy`, this array if nothing changes."""
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"astype: cannot cast {self.dtype} to {dtype} by the rule {casting!r}")
        try:
            result = data_types.astype(self, dtype, copy=copy)
        except NumPyOnly:
            return conversion.call_downloaded(np.ndarray.astype, self, dtype, order)
        if order == "K":
            return result
        return layouts.in_order("astype", result, layouts.checked_order("astype", order))

    def copy(self, order: str = "C") -> Array:
        """A new array of the same values, on the same device."""
        return layouts.copy_in_order("copy", self, layouts.checked_order("copy", order, "C"))

    def view(self, dtype: Any = None, type: Any = None) -> Array:
        """The same memory, read as another dtype if one is given.

        If the size of an element changes, other than between complex numbers and their parts, the
        result is a read-only copy. So it is for a dtype or a class that only NumPy has.
        """
        return memory.view(self, dtype, type)

    def byteswap(self, inplace: bool = False) -> Array:
        """The elements with their bytes reversed; each part on its own, for complex numbers."""
        return memory.byteswapped(self, inplace)

    def setflags(self, write: bool | None = None) -> None:
        """Make this array, and the views that are taken of it from now on, read-only or not."""
        if write is not None:
            self.flags.writeable = write

    def get(self) -> NDArray:
        """A NumPy copy."""
        return conversion.to_numpy(self, copy=True)

    def to_numpy(self) -> NDArray:
        """`get`, under the name by which matplotlib and xarray look for it."""
        return self.get()

    @property
    def data(self) -> memoryview:
        """The elements in C order, as a read-only buffer. From a GPU, it is a copy."""
        return conversion.to_buffer(self)

    # Some callers keep the address after they release a buffer, so a copy will not do.
    __buffer__ = staticmethod(
        refusing("an xgpu array is no buffer; pass numpy.asarray(x) or x.tobytes()")
    )

    def tobytes(self, order: Any = "C") -> bytes:
        """The bytes of the elements."""
        return conversion.to_numpy(self).tobytes(order)

    def __bytes__(self) -> bytes:
        return self.tobytes()

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file: their bytes, or text with `sep` between them."""
        conversion.to_numpy(self).tofile(fid, sep, format)

    def item(self, *index: Any) -> Any:
        """The only element as a Python scalar; or the one at an index, flat or for each axis."""
        key = index[0] if len(index) == 1 else index
        element = self if not index else self[key] if type(key) is tuple else self.flat[key]
        return conversion.to_scalar("item", element, "biufc")

    def is_integer(self) -> bool:
        """Whether the only element is a whole number, as NumPy's scalars say."""
        return float(conversion.to_scalar("is_integer", self, "biuf")).is_integer()

    def tolist(self) -> Any:
        """The values as nested lists of Python scalars."""
        return conversion.to_numpy(self).tolist()

    def fill(self, value: Any, /) -> None:
        """Set every element to one value."""
        self[...] = value

    def reshape(self, *shape: Any, order: Any = "C", copy: bool | None = None) -> Array:
        """The shape is a sequence, or one argument for each extent."""
        return reshaping.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def flatten(self, order: str = "C") -> Array:
        """A copy of the elements, as a vector."""
        line = self.ravel(order)
        return line.copy() if line._contents is self._contents else line

    def transpose(self, *axes: Any) -> Array:
        """The axes are a sequence, or one argument each; with none, they are reversed."""
        return rearranging.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def compress(self, condition: Any, axis: int | None = None, out: Any = None) -> Array:
        """The slices along an axis at which a vector of conditions holds."""
        return choosing.compress(condition, self, axis, out)

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        """Assign values at flat indices."""
        writing.put(self, indices, values, mode)

    def sort(
        self,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool | None = False,
    ) -> None:
        """Sort in place. Every sort is stable."""
        axis = integer("sort", "axis", axis)
        self[...] = sorting.sort(self, axis, kind, order, descending=descending)

    def partition(
        self,
        kth: Any,
        axis: int = -1,
        kind: str | None = "introselect",
        order: None = None,
        descending: bool | None = False,
    ) -> None:
        """Partition in place."""
        axis = integer("partition", "axis", axis)
        self[...] = sorting.partition(self, kth, axis, kind, order, descending)

    def conj(self) -> Array:
        """The complex conjugate, as a new array."""
        return elementwise.conj(self)

    conjugate = conj

    def choose(self, *choices: Any, out: Array | None = None, mode: str = "raise") -> Array:
        """The choices are one sequence, or one argument each."""
        return choosing.choose(self, choices[0] if len(choices) == 1 else choices, out, mode)

    # These are the functions themselves, with the array as their first argument.
    all = reductions.all
    any = reductions.any
    argmax = reductions.argmax
    argmin = reductions.argmin
    max = reductions.max
    mean = reductions.mean
    min = reductions.min
    prod = reductions.prod
    std = reductions.std
    sum = reductions.sum
    var = reductions.var
    cumprod = cumulative.cumprod
    cumsum = cumulative.cumsum
    repeat = counting.repeat
    clip = formulas.clip
    round = formulas.round
    argpartition = sorting.argpartition
    argsort = sorting.argsort
    nonzero = searching.nonzero
    take = advanced.take
    diagonal = diagonals.diagonal
    dot = dot_products.dot
    trace = dot_products.trace
    ravel = rearranging.ravel
    swapaxes = rearranging.swapaxes
    squeeze = reshaping.squeeze
    searchsorted = searching.numpy_searchsorted
    __getitem__ = subscripts.getitem
    __setitem__ = subscripts.setitem
    __matmul__: ClassVar[operators.Binary] = products.matmul_operator

    def __copy__(self) -> Array:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy("K")

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return pickling.reduce_array(self, int(protocol))

    def __hash__(self) -> int:
        if not self._layout.is_scalar:
            raise TypeError("unhashable type: 'Array'; only a single value has a hash")
        return hash(item_of(self))

    def __len__(self) -> int:
        if not (shape := self._layout.shape):
            raise TypeError("len() of a 0-d array")
        return shape[0]

    def __iter__(self) -> Iterator[Array]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        if self.ndim > 1 and not self._contents.on_host:
            return reshaping.slices_along(self, 0)
        return map(self.__getitem__, range(self.shape[0]))

    def __contains__(self, value: Any, /) -> bool:
        return is_operand(value) and bool((self == value).any())

    def __format__(self, spec: str, /) -> str:
        if spec and self.shape:
            raise TypeError(f"format: {spec!r} needs a 0-d array, not shape {self.shape}")
        return format(self.item(), spec) if spec else str(self)

    def __round__(self, ndigits: int | None = None, /) -> Any:
        """The only element rounded, as a Python number."""
        return round(conversion.to_scalar("round", self, "biuf"), ndigits)

    # Without these, `math` goes through `float`, which rounds a large integer.
    def __floor__(self) -> int:
        return math.floor(conversion.to_scalar("floor", self, "biuf"))

    def __ceil__(self) -> int:
        return math.ceil(conversion.to_scalar("ceil", self, "biuf"))

    def __trunc__(self) -> int:
        return int(conversion.to_scalar("trunc", self, "biuf"))

    def __repr__(self) -> str:
        return conversion.represent(self)

    def __str__(self) -> str:
        return conversion.format_values(self)

    __array__ = callers.as_ndarray
    __array_namespace__ = callers.namespace
    __array_function__ = protocols.array_function
    __array_ufunc__ = protocols.array_ufunc
    __dask_tokenize__ = tokens.content_token
    if not TYPE_CHECKING:
        __array_interface__ = property(callers.array_interface)

    def __array_wrap__(
        self, array: Any, context: object = None, return_scalar: bool = False, /
    ) -> Array:
        """Another library's result as an array like this one, on its device."""
        return asarray(array, device=self.device)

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
        if type(self._values) in NUMPY_SCALARS:
            return bool(self._values)
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(conversion.to_scalar("bool", self, "biufc"))

    def __int__(self, /) -> int:
        if type(self._values) in _REALS:
            return int(self._values)
        return int(conversion.to_scalar("int", self, "biuf"))

    def __float__(self, /) -> float:
        if type(self._values) in _REALS:
            return float(self._values)
        return float(conversion.to_scalar("float", self, "biuf"))

    def __complex__(self, /) -> complex:
        return complex(conversion.to_scalar("complex", self, "biufc"))

    def __index__(self, /) -> int:
        if type(self._values) in _INTEGERS:
            return int(self._values)
        if self.shape:
            raise TypeError(f"index: only a 0-d array is an integer, not shape {self.shape}")
        return int(conversion.to_scalar("index", self, "iu"))

    __abs__ = unary_operator("abs")
    __invert__ = unary_operator("bitwise_invert")
    __neg__ = unary_operator("negative")
    __pos__ = unary_operator("positive")

    __add__, __radd__, __iadd__ = binary_operators("add")
    __sub__, __rsub__, __isub__ = binary_operators("subtract")
    __mul__, __rmul__, __imul__ = binary_operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = binary_operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = binary_operators("floor_divide")
    __mod__, __rmod__, __imod__ = operators.remainder_operators()
    __and__, __rand__, __iand__ = binary_operators("bitwise_and")
    __or__, __ror__, __ior__ = binary_operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = binary_operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = binary_operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = binary_operators("bitwise_right_shift")

    if TYPE_CHECKING:

        def __eq__(self, other: Any, /) -> Array: ...  # type: ignore[override]
        def __ne__(self, other: Any, /) -> Array: ...  # type: ignore[override]
    else:
        __eq__, __ne__ = binary_operators("equal")[0], binary_operators("not_equal")[0]
    __lt__ = binary_operators("less")[0]
    __le__ = binary_operators("less_equal")[0]
    __gt__ = binary_operators("greater")[0]
    __ge__ = binary_operators("greater_equal")[0]

    __divmod__, __rdivmod__ = operators_of("divmod", operators.quotient_and_remainder)[:2]
    __rpow__, __ipow__ = operators_of("pow", power, partial(power, in_place=True))[1:]
    __rmatmul__, __imatmul__ = operators_of("matmul", products.matmul, products.matmul_in_place)[1:]

    def __pow__(self, other: Any, /) -> Array:
        if type(other) is int and other == 2 and self._layout.dtype.kind != "b":
            return _square(self)
        return power(self, other) if is_operand(other) else foreign.operate("pow", self, other)
