"""Makes xarray index xgpu arrays as it does NumPy's.

It picks an adapter by an array's protocols, with no way to register one. That for arrays of the
standard assumes no advanced indexing, so its methods are wrapped here.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from xgpu._api.array import Array


def _mended(method: Callable[..., Any], numpy_adapter: Any) -> Callable[..., Any]:
    like_numpy = getattr(numpy_adapter, method.__name__)

    @wraps(method)
    def choose(adapter: Any, *arguments: Any) -> Any:
        if isinstance(adapter.array, Array):
            return like_numpy(numpy_adapter(adapter.array), *arguments)
        return method(adapter, *arguments)

    return choose


def patch_xarray() -> None:
    """Wraps the adapter's methods, and skips any that this version of xarray lacks."""
    indexing = sys.modules.get("xarray.core.indexing")
    adapter: Any = getattr(indexing, "ArrayApiIndexingAdapter", None)
    numpy_adapter = getattr(indexing, "NdArrayLikeIndexingAdapter", None)
    for name in ("_oindex_set", "_vindex_get", "_vindex_set"):
        if hasattr(adapter, name) and hasattr(numpy_adapter, name):
            setattr(adapter, name, _mended(getattr(adapter, name), numpy_adapter))
