"""Makes xarray index xgpu arrays as it does NumPy's.

It picks an adapter by an array's protocols, with no way to register one. That for arrays of the
standard assumes no advanced indexing, so its methods are wrapped here.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from xarray.core.indexing import ArrayApiIndexingAdapter, NdArrayLikeIndexingAdapter

from xgpu._api.array import Array


def _mended(method: Callable[..., Any]) -> Callable[..., Any]:
    like_numpy = getattr(NdArrayLikeIndexingAdapter, method.__name__)

    @wraps(method)
    def choose(adapter: Any, *arguments: Any) -> Any:
        if isinstance(adapter.array, Array):
            return like_numpy(NdArrayLikeIndexingAdapter(adapter.array), *arguments)
        return method(adapter, *arguments)

    return choose


def mend_indexing() -> None:
    for name in ("_oindex_set", "_vindex_get", "_vindex_set"):
        setattr(ArrayApiIndexingAdapter, name, _mended(getattr(ArrayApiIndexingAdapter, name)))
