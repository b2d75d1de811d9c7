"""Makes pandas, xarray, matplotlib, Dask and `numpy.testing` treat xgpu arrays as NumPy's.

They test for `ndarray` and for NumPy's scalars by class, with no way to register another. pandas
would read a mask as positions 0 and 1, and keep single values as objects. So the functions through
which such values enter are wrapped, to download xgpu arrays. Nothing else changes.
"""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

from xgpu._api.array import Array
from xgpu._api.conversion import downloaded
from xgpu._api.on_host import mapped
from xgpu._interop.callers import uploading_statistics

_NAN_POLICY = "scipy.stats._axis_nan_policy"
_SPARSE = "scipy.sparse._construct"
_INDEXING = "xarray.core.indexing"
_Wrapper = Callable[[Callable[..., Any]], Callable[..., Any]]


def _key(value: Any) -> Any:
    if type(value) is slice:
        return slice(*map(downloaded, (value.start, value.stop, value.step)))
    return downloaded(value)


def _shallow(function: Callable[..., Any]) -> Callable[..., Any]:
    """It downloads the arguments that are arrays, and the ends of slices."""
    kinds = {Array, slice}

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if not kinds.isdisjoint(map(type, arguments)):
            arguments = tuple(map(_key, arguments))
        if options and Array in map(type, options.values()):
            options = {name: downloaded(value) for name, value in options.items()}
        return function(*arguments, **options)

    return call


def _nested(value: Any) -> Any:
    if type(value) is not dict:
        return downloaded(value)
    items = [mapped(_nested, item) for item in value.values()]
    is_same = all(map(operator.is_, items, value.values()))
    return value if is_same else dict(zip(value, items, strict=True))


def _deep(function: Callable[..., Any]) -> Callable[..., Any]:
    """It downloads the arrays within lists, tuples and dictionaries too."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return function(*mapped(_nested, arguments), **_nested(options))

    return call


def _inferring(function: Callable[..., Any]) -> Callable[..., Any]:
    """For the function that finds the dtype of a vector of objects."""

    @functools.wraps(function)
    def call(objects: Any, *arguments: Any, **options: Any) -> Any:
        result = function(objects, *arguments, **options)
        if result.dtype != object or Array not in map(type, objects):
            return result
        plain = objects.copy()
        for place, value in enumerate(objects):
            if type(value) is Array and not value.ndim:
                plain[place] = downloaded(value)
        return function(plain, *arguments, **options)

    return call


def _knowing_scalars(function: Callable[..., Any]) -> Callable[..., Any]:
    """For the test by which SciPy's `diags` tells one diagonal from a list of them."""

    @functools.wraps(function)
    def call(value: Any) -> Any:
        return not value.ndim if type(value) is Array else function(value)

    return call


def _indexing(method: Callable[..., Any]) -> Callable[..., Any]:
    """xarray assumes that the standard's arrays lack advanced indexing, so use NumPy's adapter."""
    for_numpy: Any = getattr(sys.modules[_INDEXING], "NdArrayLikeIndexingAdapter", None)

    @functools.wraps(method)
    def call(adapter: Any, *arguments: Any) -> Any:
        if isinstance(adapter.array, Array):
            return getattr(for_numpy(adapter.array), method.__name__)(*arguments)
        return method(adapter, *arguments)

    return call if hasattr(for_numpy, method.__name__) else method


PATCHES: dict[str, list[tuple[str, str, _Wrapper]]] = {
    "dask.array.utils": [("dask.array.utils", "scipy_linalg_safe", _shallow)],
    "matplotlib.artist": [("matplotlib.artist:Artist", "set_alpha", _shallow)],
    "matplotlib.colors": [("matplotlib.colors", "to_rgba to_rgba_array", _shallow)],
    "numpy.testing": [("numpy.testing", "assert_almost_equal assert_equal", _deep)],
    # Not `__setitem__` itself: pandas counts references there, to warn of chained assignment.
    "pandas": [
        ("pandas._libs.lib", "item_from_zerodim", _shallow),
        ("pandas._libs.lib", "maybe_convert_objects", _inferring),
        ("pandas.core.algorithms", "factorize isin unique", _shallow),
        ("pandas.core.common", "apply_if_callable", _shallow),
        ("pandas.core.construction", "sanitize_array", _shallow),
        ("pandas.core.frame:DataFrame", "_get_value _sanitize_column _set_value", _shallow),
        ("pandas.core.frame:DataFrame", "groupby set_index", _deep),
        ("pandas.core.indexing:_iLocIndexer", "_setitem_with_indexer", _shallow),
        ("pandas.core.series:Series", "_get_value _set_value _set_with_engine", _shallow),
        ("pandas.core.series:Series", "groupby", _deep),
    ],
    "xarray": [
        (f"{_INDEXING}:ArrayApiIndexingAdapter", "_oindex_set _vindex_get _vindex_set", _indexing)
    ],
    _SPARSE: [(_SPARSE, "isscalarlike", _knowing_scalars)],
    _NAN_POLICY: [(_NAN_POLICY, "_add_reduced_axes", uploading_statistics)],
}
"""By the module whose import they wait for: a module or a class, its functions, and a wrapper."""


def patch(library: str) -> None:
    """Wraps a library's functions, and skips any that this version of it lacks."""
    wrapped: dict[str, tuple[Any, Any]] = {}
    for path, names, wrap in PATCHES[library]:
        module, _, kind = path.partition(":")
        owner = getattr(sys.modules.get(module), kind, None) if kind else sys.modules.get(module)
        for name in names.split():
            if function := getattr(owner, name, None):
                wrapped[name] = function, wrap(function)
                setattr(owner, name, wrapped[name][1])
    # Its other modules import some of these by name.
    for path, other in list(sys.modules.items()):
        if f"{path}.".startswith(f"{library}.") and other is not None:
            for name, (function, wrapper) in wrapped.items():
                if vars(other).get(name) is function:
                    setattr(other, name, wrapper)
