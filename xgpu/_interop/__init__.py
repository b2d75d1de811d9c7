"""The protocols of other libraries. They are attached here, since `Array` cannot import upwards."""

from functools import partial

from xgpu._api.array import Array
from xgpu._interop import callers
from xgpu._interop.importing import after_import
from xgpu._interop.patches import ENTRANCES, mend
from xgpu._interop.protocols import array_function, array_ufunc
from xgpu._interop.tokens import content_token
from xgpu._interop.xarray import mend_xarray

Array.__array_function__ = array_function  # type: ignore[attr-defined]
Array.__array_ufunc__ = array_ufunc  # type: ignore[attr-defined]
Array.__dask_tokenize__ = content_token  # type: ignore[attr-defined]
Array.__array__ = callers.as_ndarray  # type: ignore[method-assign,assignment]
Array.__array_interface__ = property(callers.array_interface)  # type: ignore[attr-defined]
Array.__array_namespace__ = callers.namespace  # type: ignore[method-assign]

for _library in ENTRANCES:
    after_import(_library, partial(mend, _library))
after_import("xarray", mend_xarray)
