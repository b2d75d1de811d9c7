"""Hands a call to NumPy when it involves data that only NumPy can hold.

That is text, dates, objects, records, long doubles and other byte orders, and any array whose class
has a meaning of its own: a mask, labels, units. Code that meets such data raises `NumPyOnly`, and
the public function that was called catches it, so a call on numbers pays almost nothing.
"""

import datetime
import functools
import importlib
import numbers
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from xgpu._api.array import Array
from xgpu._api.on_host import has_dtype, leaves, mapped, run_on_host, written_by
from xgpu._api.operands import constant, require_plain, uploaded
from xgpu._engine.devices import default_device, narrow
from xgpu._engine.ledger import fallback
from xgpu._runtime.dtypes import NumPyOnly, native

_Function = TypeVar("_Function", bound=Callable[..., Any])
Answer = Callable[[tuple[Any, ...], dict[str, Any]], Any]
EVERY = slice(None)
_OPERANDS = (int, float, complex, np.generic, np.ndarray, list, tuple, range)

NEVER_FOREIGN: set[type] = {Array, bool, int, float, complex, list, tuple}
"""`is_foreign` adds each other such type as it meets it."""

_OPERATORS = {
    "add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "matmul": "matmul",
    "floor_divide": "floordiv", "remainder": "mod", "pow": "pow", "bitwise_and": "and",
    "bitwise_or": "or", "bitwise_xor": "xor", "bitwise_left_shift": "lshift",
    "bitwise_right_shift": "rshift", "equal": "eq", "not_equal": "ne", "less": "lt",
    "less_equal": "le", "greater": "gt", "greater_equal": "ge",
}  # fmt: skip


def _has_own_ufuncs(value: Any) -> bool:
    """Whether it is another library's array that answers NumPy's calls, or refuses them."""
    handler = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return handler is not np.ndarray.__array_ufunc__ and type(value) is not Array


def is_pandas(value: Any) -> bool:
    return hasattr(type(value), "__pandas_priority__")


def wraps_arrays(value: Any) -> bool:
    """Whether it is another library's array that can work on xgpu arrays as they are."""
    return _has_own_ufuncs(value) and not is_pandas(value)


def is_foreign(value: Any) -> bool:
    """Whether an upload would fail, or would lose something of the value."""
    kind = type(value)
    if kind in NEVER_FOREIGN:
        return False
    if isinstance(value, np.ndarray):
        return kind not in (np.ndarray, np.memmap) or not has_dtype(value.dtype)
    if isinstance(value, np.generic):
        # A NumPy string may be an option, such as a mode, and not data.
        found = not (isinstance(value, str) or has_dtype(value.dtype))
    elif isinstance(value, numbers.Number):
        found = not isinstance(value, int | float | complex)
    else:
        answers = getattr(kind, "__array_ufunc__", None) is not None
        found = answers or isinstance(value, datetime.date | datetime.timedelta)
    if not found:
        NEVER_FOREIGN.add(kind)
    return found


def adopted(value: Any) -> Any:
    """An ndarray of numbers on the default device, and anything else as it is."""
    if not isinstance(value, np.ndarray) or is_foreign(value):
        return value
    device = default_device()
    with np.errstate(over="ignore"):
        values = np.array(value, narrow(device, value.dtype), copy=None if device.is_gpu else True)
    return uploaded(values, device)


def hand_over(
    op: str,
    theirs: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    written: list[Any] | None = None,
) -> Any:
    """The result of NumPy's function `theirs`, with its plain arrays of numbers on the device."""
    given = list(leaves((arguments, tuple(options.values()))))
    written = written_by(theirs, arguments, options) if written is None else written
    is_ufunc = isinstance(getattr(theirs, "__self__", theirs), np.ufunc)
    if Array in map(type, given) and not (is_ufunc and any(map(wraps_arrays, arguments))):
        # No device could do this work, so the policy has nothing to warn of or to refuse.
        with fallback("allow"):
            return run_on_host(op, theirs, arguments, options, written)
    kept = {id(x) for x in leaves(written)}
    return mapped(lambda x: x if id(x) in kept else adopted(x), theirs(*arguments, **options))


def _names_foreign_dtype(options: dict[str, Any]) -> bool:
    try:
        return options.get("dtype") is not None and not has_dtype(options["dtype"])
    except (TypeError, ValueError):
        return False


def is_for_numpy(error: Exception, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """Whether a call that failed should be made again, by NumPy."""
    given = (*arguments, *options.values())
    # A named device cannot hold the result, and an iterator or a file may have been used up.
    if options.get("device") is not None or any(isinstance(x, Iterator) for x in given):
        return False
    if isinstance(error, NumPyOnly):
        return True
    return isinstance(error, TypeError | AttributeError) and (
        any(map(is_foreign, leaves(given))) or _names_foreign_dtype(options)
    )


def handing_over(function: _Function, answer: Answer, watched: slice = EVERY) -> _Function:
    """Wraps a function so that calls with data that only NumPy can hold go to `answer`.

    The `watched` arguments are those whose labels, class or byte order NumPy's result would keep,
    though an upload of their numbers would succeed.
    """
    plain = NEVER_FOREIGN

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        for argument in arguments or options.values():
            if type(argument) not in plain:
                given = arguments or tuple(options.values())
                stays = any(map(is_foreign, given[watched])) and options.get("device") is None
                if stays and (result := answer(arguments, options)) is not NotImplemented:
                    return result
                break
        try:
            return function(*arguments, **options) if options else function(*arguments)
        except Exception as error:
            if not is_for_numpy(error, arguments, options):
                raise
            if (result := answer(arguments, options)) is NotImplemented:
                raise
            return result

    return call  # type: ignore[return-value]


def by_name(module: str, name: str) -> Answer:
    """Hands calls to a library's function of this name, if any. It is imported when needed."""

    def answer(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        theirs = getattr(importlib.import_module(module), name, None)
        return hand_over(name, theirs, arguments, options) if theirs else NotImplemented

    return answer


def array_method(function: _Function, name: str) -> _Function:
    """Wraps a method of `Array` so that it hands over to the ndarray's method of this name."""
    return handing_over(function, functools.partial(hand_over, name, getattr(np.ndarray, name)))


def ufunc_method(name: str) -> Callable[[_Function], _Function]:
    """Decorates a method of `ufunc` so that it hands over to NumPy's method of this name."""

    def answer(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        theirs, operands = arguments[0]._numpy, arguments[1:]
        method, written = getattr(theirs, name), [options.get("out")]
        written += operands[:1] if name == "at" else written_by(method, operands, options)
        if name == "__call__" and not any(x is not None for x in options.get("out", ())):
            options = {key: value for key, value in options.items() if key != "out"}
        return hand_over(theirs.__name__, method, operands, options, written)

    return lambda method: handing_over(method, answer)


def operate(name: str, *operands: Any) -> Any:
    """An operator between an array and something that is not one of xgpu's operands."""
    other = operands[type(operands[0]) is Array]
    if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
        x = operands[0]
        return constant(x.device, np.bool_(name == "not_equal"), x.shape, name)
    if _has_own_ufuncs(other) or not is_foreign(other):
        return NotImplemented
    function = divmod if name == "divmod" else getattr(operator, f"__{_OPERATORS[name]}__")
    return hand_over(name, function, operands, {}, [])


def operate_in_place(name: str, target: Array, other: Any) -> Any:
    """`operate` for `+=` and its like, which must write to `target` and not rebind its name."""
    if not is_foreign(other):
        return NotImplemented
    if isinstance(other, np.ndarray):
        require_plain(name, other)
    function, values = getattr(operator, f"__i{_OPERATORS[name]}__"), np.asarray(other)
    if has_dtype(native(values.dtype)):
        return function(target, values.astype(native(values.dtype), copy=False))
    return hand_over(name, function, (target, values), {}, [target])


def is_operand(value: object) -> bool:
    """Whether xgpu computes an operator with this value. If not, NumPy or the value itself does."""
    if type(value) is Array or type(value) is float or type(value) is int:
        return True
    return isinstance(value, _OPERANDS) and not is_foreign(value)
