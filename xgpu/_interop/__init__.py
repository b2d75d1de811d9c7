"""The protocols of NumPy and Dask. They are attached here, since `Array` cannot import upwards."""

from xgpu._api.array import Array
from xgpu._interop.protocols import array_function, array_ufunc
from xgpu._interop.tokens import content_token

Array.__array_function__ = array_function  # type: ignore[attr-defined]
Array.__array_ufunc__ = array_ufunc  # type: ignore[attr-defined]
Array.__dask_tokenize__ = content_token  # type: ignore[attr-defined]
