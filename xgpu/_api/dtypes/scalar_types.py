"""The dtypes of the namespace, which like NumPy's scalar types are classes and can be called."""

import copyreg
import sys
from operator import attrgetter
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.creation.from_data import asarray
from xgpu._runtime import dtypes


def _of_the_dtype(name: str) -> Any:
    return property(attrgetter(f"_dtype.{name}"))


class ScalarType(type):
    """The class of `float32` and its like, each of which derives from NumPy's of that name.

    Each also stands for its `np.dtype`, as the standard asks: it compares, hashes, prints and
    pickles as that dtype, and has its attributes.
    """

    _dtype: dtypes.DType

    def __call__(cls, value: Any = 0, /, *imag: Any) -> Any:
        if imag or type(value) in (int, float) or not (isinstance(value, Array) or np.ndim(value)):
            return cls._dtype.type(value, *imag)
        return asarray(value, cls._dtype, copy=True)

    # These run no Python code: NumPy uses them where it would lose a Ctrl-C that landed in any.
    # Libraries ask `isinstance(dtype, np.dtype)`, which `__class__` answers.
    __class__, __hash__, __eq__ = map(_of_the_dtype, ("__class__", "__hash__", "__eq__"))
    __lt__, __le__, __gt__, __ge__ = map(_of_the_dtype, ("__lt__", "__le__", "__gt__", "__ge__"))

    @property
    def __array_namespace__(cls) -> Any:
        """SciPy asks a dtype for it, where an argument may be a dtype or an array."""
        return lambda api_version=None: sys.modules["xgpu"]

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls._dtype.type)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, cls._dtype.type)

    def __repr__(cls) -> str:
        return repr(cls._dtype)

    def __str__(cls) -> str:
        return str(cls._dtype)


# Only a property of the metaclass comes before a scalar's own attribute, such as `itemsize`.
for _name in dir(np.dtype):
    if not _name.startswith("_"):
        setattr(ScalarType, _name, _of_the_dtype(_name))

copyreg.pickle(ScalarType, lambda cls: cls._dtype.__reduce__())


def _scalar_type(dtype: dtypes.DType) -> ScalarType:
    summary = (
        f"The dtype {dtype.name}. Called with a number, it gives a NumPy scalar; with an array "
        "or a sequence, an array on the device."
    )
    members = {"_dtype": dtype, "__doc__": summary, "__module__": "xgpu", "__slots__": ()}
    return ScalarType(dtype.name, (dtype.type,), members)


_BY_DTYPE = {dtype: _scalar_type(dtype) for dtype in dtypes.ALL_DTYPES}


def named(name: str) -> Any:
    return _BY_DTYPE[np.dtype(name)]
