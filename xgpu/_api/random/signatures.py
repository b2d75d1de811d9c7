"""Tells a type checker when a method of `RandomState` gives a Python number, and not an array."""

from collections.abc import Callable
from inspect import signature
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

from xgpu._api.array import Array

_Arguments = ParamSpec("_Arguments")
_Number = TypeVar("_Number", covariant=True)
_First = TypeVar("_First", contravariant=True)
_Second = TypeVar("_Second", contravariant=True)
_Third = TypeVar("_Third", contravariant=True)
_Method: TypeAlias = Callable[Concatenate[Any, _Arguments], Any]


class _Numbers(TypedDict, total=False):
    a: float
    b: float
    df: float
    dfden: float
    dfnum: float
    high: float
    kappa: float
    lam: float
    left: float
    loc: float
    low: float
    mean: float
    mode: float
    mu: float
    n: float
    nbad: float
    ngood: float
    nonc: float
    nsample: float
    p: float
    right: float
    scale: float
    shape: float
    sigma: float
    size: None
    dtype: Any
    device: Any  # fmt: skip


class Draw(Protocol[_Arguments, _Number, _First, _Second, _Third]):
    """Each of the first three arguments is a number, or else the `size` and so None."""

    @overload
    def __call__(
        self, _1: _First = ..., _2: _Second = ..., _3: _Third = ..., /, **named: Unpack[_Numbers]
    ) -> _Number: ...
    @overload
    def __call__(self, *given: _Arguments.args, **named: _Arguments.kwargs) -> Array: ...


@overload
def single(
    number: type[_Number], count: Literal[0]
) -> Callable[[_Method[_Arguments]], Draw[_Arguments, _Number, None, None, None]]: ...
@overload
def single(
    number: type[_Number], count: Literal[1]
) -> Callable[[_Method[_Arguments]], Draw[_Arguments, _Number, float, None, None]]: ...
@overload
def single(
    number: type[_Number], count: Literal[2]
) -> Callable[[_Method[_Arguments]], Draw[_Arguments, _Number, float, float, None]]: ...
@overload
def single(
    number: type[_Number], count: Literal[3]
) -> Callable[[_Method[_Arguments]], Draw[_Arguments, _Number, float, float, float]]: ...
def single(number: type, count: int) -> Any:
    """Marks a method that gives a `number` for `count` parameters that are numbers, and no size."""

    def mark(method: Any) -> Any:
        method.__signature__ = signature(method).replace(return_annotation=Array | number)
        return method

    return mark
