"""NumPy's own function for an elementwise call on the host, where it needs no cast of ours."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from xgpu._engine.tensors import Layout
from xgpu._primitives.elementwise.maps import COMPARISONS, Formula
from xgpu._runtime.dtypes import FLOAT64, DType

Function = Callable[..., Any]
_WEAK = (int, float, complex)

# These differ from NumPy's ufunc only in dtypes of other kinds.
_PLAIN_FOR = {
    "conj": (np.conjugate, "iufc"),
    "expm1": (np.expm1, "f"),
    "floor_divide": (np.floor_divide, "iu"),
    "pow": (np.power, "ufc"),
    "round": (np.rint, "fc"),
    "tanh": (np.tanh, "f"),
}
# On NumPy's scalars an operator takes a tenth of the time of its ufunc.
_NAMES = {
    **{"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv"},
    **{"floor_divide": "floordiv", "remainder": "mod", "left_shift": "lshift"},
    **{"right_shift": "rshift", "bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor"},
}
_OPERATORS: dict[np.ufunc, Function] = {
    **{getattr(np, name): getattr(operator, f"__{own}__") for name, own in _NAMES.items()},
    **{getattr(np, name): function for name, function in COMPARISONS.items()},
    np.negative: operator.neg,
    np.invert: operator.invert,
    np.absolute: operator.abs,
}
_IN_PLACE = {getattr(np, name): getattr(operator, f"__i{own}__") for name, own in _NAMES.items()}


@lru_cache(maxsize=4096, typed=True)
def _ufunc_for(formula: Formula, *types: Any) -> np.ufunc | None:
    function, kinds = _PLAIN_FOR.get(formula.name, (formula.ufunc, "biufc"))
    if not isinstance(function, np.ufunc) or formula.inputs[0].kind not in kinds:
        return None
    given = [kind if type(kind) is type and kind in _WEAK else np.dtype(kind) for kind in types]
    try:
        loop = function.resolve_dtypes((*given, None))
    except TypeError:
        return None
    return function if loop == (*formula.inputs, formula.dtype) else None


def _ufunc(kinds: tuple[Any, ...]) -> np.ufunc | None:
    """NumPy's function for operands of these kinds, if it gives what the formula gives."""
    return _ufunc_for(kinds[-1], *[x.dtype if type(x) is Layout else x for x in kinds[:-2]])


def _needs_no_cast(kind: Any, dtype: DType) -> bool:
    return kind.dtype == dtype if type(kind) is Layout else kind is float and dtype == FLOAT64


def shortcut(*kinds: Any) -> Function | None:
    if kinds[-1].ufunc is np.where:
        return np.where if all(map(_needs_no_cast, kinds, kinds[-1].inputs)) else None
    function = _ufunc(kinds)
    # Python's rules would apply between its own numbers, and between its complex and np.float64.
    if function is None or kinds[0] is complex or Layout not in map(type, kinds):
        return function
    return _OPERATORS.get(function, function)


def _in_place(function: np.ufunc, target: Any, *others: Any) -> None:
    function(target, *others, out=target)


def shortcut_in_place(*kinds: Any) -> Function | None:
    function = _ufunc(kinds)
    if function is None or kinds[-1].dtype != kinds[0].dtype:
        return None
    return _IN_PLACE.get(function) or partial(_in_place, function)


def _into(function: np.ufunc, out: Any, _: None, __: str, *operands: Any) -> None:
    function(*operands, out=out)


def shortcut_into(out: Layout, mask: Any, _: str, *kinds: Any) -> Function | None:
    function = _ufunc(kinds)
    if function is None or mask is not None or kinds[-1].dtype != out.dtype:
        return None
    return partial(_into, function)
