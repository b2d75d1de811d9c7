"""Lets a primitive that adds or multiplies many terms take float16, by working in float32."""

from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar

import numpy as np

from xgpu._compiler.view import View
from xgpu._engine.primitive import Primitive, cast_host
from xgpu._engine.tensors import Layout
from xgpu._primitives.elementwise.maps import convert
from xgpu._runtime.dtypes import FLOAT16, FLOAT32

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_HALF = type(FLOAT16)


def _as_half(x: Any) -> Any:
    if isinstance(x, View):
        return x if x.dtype == FLOAT16 else convert(x, FLOAT16)
    return cast_host(x, FLOAT16) if isinstance(x, np.ndarray) else x


def _widened(function: Callable[..., Any], *arguments: Any) -> Any:
    if _HALF not in map(type, arguments):
        return function(*arguments)
    result = function(*[FLOAT32 if type(x) is _HALF else _as_half(x) for x in arguments])
    return _as_half(result if isinstance(result, View) else np.asarray(result))


def _unless_half(host: Callable[..., Any], *kinds: Any) -> Callable[..., Any] | None:
    has_scalar = any(type(x) is Layout and x.is_scalar for x in kinds)
    return None if has_scalar or _HALF in map(type, kinds) else host


def in_float32(plain: Primitive[_Arguments, _Result]) -> Primitive[_Arguments, _Result]:
    """For a primitive that casts its arrays to a dtype parameter, and gives one array.

    Asked for float16, it is asked for float32 instead, and its result is rounded once.
    """
    assert plain.implementation is not None and plain.host is not None
    implementation: Any = partial(_widened, plain.implementation)
    return Primitive(
        implementation,
        partial(_widened, plain.host),
        resolve=plain.resolve,
        blas=plain.blas,
        size=plain.size,
        shortcut=plain.shortcut if plain.resolve else partial(_unless_half, plain.host),
        name=plain.name,
    )
