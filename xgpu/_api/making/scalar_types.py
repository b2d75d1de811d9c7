"""The dtypes of the namespace, which like NumPy's scalar types can be called."""

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.making.creation import asarray
from xgpu._runtime import dtypes


class CallableDType:
    """Stands for an `np.dtype`, which cannot be subclassed, and adds a call to it.

    It compares, hashes, prints and pickles as that dtype, and NumPy takes it wherever it takes one.
    """

    def __init__(self, dtype: dtypes.DType) -> None:
        # NumPy reads the first from version 2.4, and the second before.
        self.__numpy_dtype__ = self.dtype = dtype
        self.__name__ = dtype.name
        self.__doc__ = (
            f"The dtype {dtype.name}. Called with a number, it gives a NumPy scalar; with an array "
            "or a sequence, an array on the device."
        )

    def __call__(self, value: Any = 0, /, *imag: Any) -> Any:
        if imag or not (isinstance(value, Array) or np.ndim(value)):
            return self.dtype.type(value, *imag)
        return asarray(value, self.dtype, copy=True)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Libraries ask `isinstance(dtype, np.dtype)`."""
        return type(self.dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.dtype, name)

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, self.dtype.type)

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self.dtype.type)

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __eq__(self, other: Any) -> Any:
        return self.dtype.__eq__(other)

    def __lt__(self, other: Any) -> bool:
        return self.dtype < other

    def __le__(self, other: Any) -> bool:
        return self.dtype <= other

    def __gt__(self, other: Any) -> bool:
        return self.dtype > other

    def __ge__(self, other: Any) -> bool:
        return self.dtype >= other

    def __repr__(self) -> str:
        return repr(self.dtype)

    def __str__(self) -> str:
        return str(self.dtype)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.dtype.__reduce_ex__(protocol)


_BY_DTYPE = {dtype: CallableDType(dtype) for dtype in dtypes.ALL_DTYPES}


def named(name: str) -> Any:
    return _BY_DTYPE[np.dtype(name)]
