"""Conversions whose right result depends on which library asks for them.

These libraries offer no hook, and would go wrong without an error. Each is known by the frame from
which it converts an array or asks for its namespace.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from xgpu._api import conversion
from xgpu._api.array import Array
from xgpu._api.creation.from_data import asarray
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._interop.scipy_trips import report_trip
from xgpu._runtime.dtypes import NDArray

_AS_STRIDED = np.lib.stride_tricks.as_strided.__code__
_OUTPUTS = ("output", "distances", "indices")
# The functions through which data enters an estimator, and their name for it.
_ESTIMATORS = {
    "validate_data": "_estimator",
    "check_same_namespace": "estimator",
    "_BaseKMeans.fit_transform": "self",
    "KMeans.fit": "self",
}
_WATCHED = {"axis_nan_policy_wrapper", *[name.rpartition(".")[2] for name in _ESTIMATORS]}
_FITTING = ("__sklearn_tags__", "_prepare_data", "fit", "partial_fit")
_SIGNS_OF_A_PORT = ("array_api_support", "get_namespace", "get_namespace_and_device")
# How far above a request for the namespace the function that matters can be.
_DEPTH = 10
_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _refuse_outputs(frame: FrameType) -> None:
    code = frame.f_code
    for name in set(_OUTPUTS).intersection(code.co_varnames[: code.co_argcount]):
        value = frame.f_locals.get(name)
        if isinstance(value, Array) and value.device.is_gpu:
            raise TypeError(
                f"scipy.ndimage would write to a downloaded copy of {name}; use "
                "xgpu.scipy.ndimage, which writes it on the device"
            )


def as_ndarray(x: Array, dtype: Any = None, copy: bool | None = None) -> NDArray:
    """`Array.__array__`."""
    caller = sys._getframe().f_back
    if caller is not None and x.device.is_gpu:
        if caller.f_code is _AS_STRIDED:
            return conversion.with_surroundings(x)
        if _module(caller).startswith("scipy.ndimage."):
            _refuse_outputs(caller)
        if x._layout.size > SMALL_SIZE:
            report_trip(caller)
    return conversion.as_laid_out(x, dtype, copy)


def array_interface(x: Array) -> dict[str, Any]:
    """What Pillow reads before it calls `tobytes`. Others would take it for host memory."""
    if _module(sys._getframe(1)) != "PIL.Image":
        raise AttributeError("an xgpu array has no __array_interface__; use numpy.asarray(x)")
    return {"version": 3, "shape": x.shape, "typestr": x.dtype.str, "strides": x.strides}


def _frames_in_libraries(frame: FrameType | None) -> Iterator[FrameType]:
    for _ in range(_DEPTH):
        if frame is None or not _module(frame).startswith(("scipy.", "sklearn.")):
            return
        yield frame
        frame = frame.f_back


def _needs_nan_policy(scope: dict[str, Any]) -> bool:
    """SciPy's statistics apply a `nan_policy` along an axis only to NumPy's arrays."""
    options = scope.get("kwds", {})
    if options.get("nan_policy") not in ("omit", "raise"):
        return False
    arrays = [x for x in scope.get("samples", ()) if isinstance(x, Array)]
    has_axis = options.get("axis", scope.get("default_axis")) is not None
    return has_axis and any(x.ndim > 1 for x in arrays) and any(np.isnan(x).any() for x in arrays)


def uploading_statistics(function: Callable[..., Any]) -> Callable[..., Any]:
    """For the last step of such a statistic, so that the result is where its first sample was."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        results = function(*arguments, **options)
        if isinstance(arguments[0], np.ndarray):
            first = sys._getframe(1).f_locals.get("temp")
            if isinstance(first, Array):
                return [asarray(result, device=first.device) for result in results]
        return results

    return call


@lru_cache(maxsize=256)
def _is_numpy_only(estimator: type) -> bool:
    """Whether it is one of scikit-learn's own that is not ported, under any settings.

    Its tags do not tell: they follow the settings, and some that are ported leave them unset.
    """
    methods = [vars(kind).get(name) for kind in estimator.__mro__ for name in _FITTING]
    codes = [getattr(inspect.unwrap(method), "__code__", None) for method in methods if method]
    names = {name for code in codes if code for name in code.co_names}
    return estimator.__module__.startswith("sklearn.") and names.isdisjoint(_SIGNS_OF_A_PORT)


def _may_matter(frame: FrameType | None) -> bool:
    """By names alone, which is quick. A fit asks for the namespace hundreds of times."""
    for _ in range(_DEPTH):
        if frame is None:
            break
        if frame.f_code.co_name in _WATCHED:
            return True
        frame = frame.f_back
    return False


def namespace(x: Array, /, *, api_version: str | None = None) -> ModuleType:
    """`Array.__array_namespace__`."""
    caller = sys._getframe().f_back
    for frame in _frames_in_libraries(caller) if _may_matter(caller) else ():
        name = frame.f_code.co_qualname
        if name.endswith(".axis_nan_policy_wrapper"):
            if _needs_nan_policy(frame.f_locals):
                return frame.f_globals["array_namespace"](np.empty(0))
            break
        if name in _ESTIMATORS:
            estimator: type = type(frame.f_locals.get(_ESTIMATORS[name]))
            if _is_numpy_only(estimator):
                # It then downloads its data, as it does with dispatch off.
                return sys.modules["sklearn.utils._array_api"].np_compat
            break
    if api_version not in _API_VERSIONS:
        raise ValueError(
            f"__array_namespace__: api_version {api_version!r} is not one of {_API_VERSIONS[1:]}"
        )
    return sys.modules["xgpu"]
