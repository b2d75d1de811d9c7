"""Conversions whose right answer depends on which library asks for them.

These libraries offer no hook, and would go wrong without an error. Each is known by the frame from
which it converts an array or asks for its namespace.
"""

import sys
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from xgpu._api import conversion
from xgpu._api.array import Array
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
# How far above a request for the namespace the function that matters can be.
_DEPTH = 10
_own_namespace = Array.__array_namespace__


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _refuse_outputs(frame: FrameType) -> None:
    code = frame.f_code
    for name in set(_OUTPUTS).intersection(code.co_varnames[: code.co_argcount]):
        value = frame.f_locals.get(name)
        if isinstance(value, Array) and value.device.is_gpu:
            raise TypeError(
                f"scipy.ndimage would write to a downloaded copy of {name}; leave {name}= out and "
                "assign the result, as in y[...] = uniform_filter(x, 3)"
            )


def as_ndarray(x: Array, dtype: Any = None, copy: bool | None = None) -> NDArray:
    """`Array.__array__`."""
    caller = sys._getframe().f_back
    if caller is not None and x.device.is_gpu:
        if caller.f_code is _AS_STRIDED:
            return conversion.with_surroundings(x)
        if _module(caller).startswith("scipy.ndimage."):
            _refuse_outputs(caller)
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


def _check_nan_policy(x: Array, scope: dict[str, Any]) -> None:
    """SciPy's statistics apply the policy only to NumPy's arrays and to vectors."""
    options = scope.get("kwds", {})
    policy = options.get("nan_policy")
    if policy not in ("omit", "raise") or x.ndim < 2 or x.dtype.kind not in "fc":
        return
    if options.get("axis", scope.get("default_axis")) is None or not np.isnan(x).any():
        return
    if policy == "raise":
        raise ValueError("The input contains nan values")
    raise TypeError(
        "SciPy would ignore nan_policy='omit' along an axis of an xgpu array; pass it "
        "numpy.asarray(x) or one column at a time, or use xgpu's nanmean and its like"
    )


@lru_cache(maxsize=256)
def _is_numpy_only(estimator: type) -> bool:
    """Whether it is one of scikit-learn's own that claims the array API under no settings."""
    tags = [vars(kind).get("__sklearn_tags__") for kind in estimator.__mro__]
    claims = ("array_api_support" in tag.__code__.co_names for tag in tags if tag is not None)
    return estimator.__module__.startswith("sklearn.") and not any(claims)


def namespace(x: Array, /, *, api_version: str | None = None) -> ModuleType:
    """`Array.__array_namespace__`."""
    for frame in _frames_in_libraries(sys._getframe().f_back):
        name = frame.f_code.co_qualname
        if name.endswith(".axis_nan_policy_wrapper"):
            _check_nan_policy(x, frame.f_locals)
            break
        if name in _ESTIMATORS:
            estimator: type = type(frame.f_locals.get(_ESTIMATORS[name]))
            if _is_numpy_only(estimator):
                # It then downloads its data, as it does with dispatch off.
                return sys.modules["sklearn.utils._array_api"].np_compat
            break
    return _own_namespace(x, api_version=api_version)
