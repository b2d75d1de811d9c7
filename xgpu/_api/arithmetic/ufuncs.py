"""The class of the elementwise functions."""

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic import calls, reduction, segments
from xgpu._api.arithmetic.operations import OPERATIONS, WHOLE_RECIPROCAL, Operation
from xgpu._api.arithmetic.operators import apply, place_operation, power_call
from xgpu._api.array import Array
from xgpu._api.checks import Axes, Casting
from xgpu._api.foreign import ufunc_method
from xgpu._api.operands import PLAIN, as_array, as_arrays, common_device, host_double
from xgpu._engine.devices import default_device
from xgpu._engine.forms import EXACT, SCALARS
from xgpu._engine.pairs import ALONE
from xgpu._engine.replay import replaying
from xgpu._runtime.dtypes import DType

_Method = TypeVar("_Method", bound=Callable[..., Any])
_DOUBLES = frozenset({float, np.float64})
_OPTIONS = {"where": True, "casting": "same_kind", "order": "K", "dtype": None, "subok": True}
_OPTIONS["signature"] = None
_TYPE_CODES = frozenset("?bBhHiIlLqQefdFD->")
_USAGE = """

Operands are arrays, sequences or scalars, and broadcast. {result}
`where` limits the writes to a mask, `dtype` is the dtype to compute in, `casting` the rule for
operands and `out`, and `order` the layout of a new array. In place of `dtype`, `signature` names
the dtypes of the operands and results, as in `types`. Unlike NumPy's, it warns of nothing.
"""
_ONE = "The result is a new array, or `out`."
_TWO = "The result is two new arrays, or `out`."


def _replayed(method: _Method) -> _Method:
    return replaying(method, Array)


class Options(TypedDict, total=False):
    where: ArrayLike
    casting: Casting
    order: str | None
    dtype: DTypeLike | None
    subok: bool
    signature: calls.Signature


class _WithOut(Options, total=False):
    out: Any


class ufunc:
    """An elementwise function, such as `add` or `sqrt`, with NumPy's options and methods.

    >>> xp.maximum.accumulate(xp.asarray([1, 3, 2])).tolist()
    [1, 3, 3]
    """

    __module__ = "xgpu"
    signature = None

    def __init__(self, name: str, summary: str) -> None:
        self._describe((OPERATIONS[name],), summary)
        self._again, self._again_reflected = OPERATIONS[name].recorders

    def _describe(self, rows: tuple[Operation, ...], summary: str) -> None:
        self._rows, self.__module__ = rows, "xgpu"
        self.__name__ = self.__qualname__ = rows[0].name
        self._numpy: Any = getattr(np, self.__name__)
        self.nin: int = self._numpy.nin
        self._operands: tuple[str, ...] = ("x",) if self.nin == 1 else ("x1", "x2")
        self.nout, self.nargs = len(rows), self.nin + len(rows)
        self.identity: Any = self._numpy.identity
        self.__doc__ = summary + _USAGE.format(result=_ONE if self.nout == 1 else _TWO)

    def _missing(self, name: str) -> Any:
        # If this were a property, `inspect.signature` of the class would find it too.
        if name != "__signature__":
            raise AttributeError(f"a ufunc has no attribute {name!r}")
        make = inspect.Parameter
        return inspect.Signature(
            [
                *[make(operand, make.POSITIONAL_ONLY) for operand in self._operands],
                make("out", make.POSITIONAL_OR_KEYWORD, default=None),
                *[make(key, make.KEYWORD_ONLY, default=value) for key, value in _OPTIONS.items()],
            ]
        )

    if not TYPE_CHECKING:
        __getattr__ = _missing

    @property
    def types(self) -> list[str]:
        """The values of `signature` that are for xgpu's dtypes, such as "dd->d"."""
        return [loop for loop in self._numpy.types if _TYPE_CODES.issuperset(loop)]

    @property
    def ntypes(self) -> int:
        return len(self.types)

    def resolve_dtypes(
        self,
        dtypes: tuple[DType | type | None, ...],
        *,
        signature: calls.Signature = None,
        casting: Casting | None = None,
        reduction: bool = False,
    ) -> tuple[DType, ...]:
        """The dtypes in which operands and results of these `dtypes` would be computed.

        None stands for a result that is not given, and `int`, `float` or `complex` for a number.
        """
        given = {"signature": signature, "casting": casting}
        options = {name: value for name, value in given.items() if value is not None}
        found = self._numpy.resolve_dtypes(dtypes, reduction=reduction, **options)
        named = found if signature else dtypes
        return tuple([calls.held_as(default_device(), dtype, *named) for dtype in found])

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(
        self, x: Any, other: Any = ALONE, /, *outs: Any, **options: Unpack[_WithOut]
    ) -> Array:
        if not (outs or options):
            if other is ALONE and type(x) in _DOUBLES:
                x = host_double(x)
            if type(x) is Array:
                result = self._again(x, other)
            else:
                result = self._again_reflected(other, x) if type(other) is Array else None
            if result is not None:
                return result
            if (other is ALONE) == (self.nin == 1):
                operands = (x,) if other is ALONE else (x, other)
                if type(x) in PLAIN and (other is ALONE or type(other) in PLAIN):
                    return place_operation(self._rows[0], *operands)
                return self._plain(*operands)
        return self._in_full((x,) if other is ALONE else (x, other, *outs), options)

    @ufunc_method("__call__")
    def _plain(self, *given: Any) -> Array:
        (row,), operands = self._chosen(given)
        return apply(row, *operands)

    def _chosen(self, operands: Sequence[Any]) -> tuple[Sequence[Operation], Sequence[Any]]:
        """The operation of each result, and their operands."""
        return self._rows, operands

    def _in_full(self, arguments: tuple[Any, ...], options: Any) -> Any:
        op, nin, nout = self.__name__, self.nin, self.nout
        if not nin <= len(arguments) <= self.nargs:
            raise TypeError(f"{op}: takes {nin} to {self.nargs} arguments, not {len(arguments)}")
        outs, named = arguments[nin:], options.pop("out", None)
        if named is not None and named is not ...:
            if outs:
                raise TypeError(f"{op}: out is given both by position and by name")
            outs = named if type(named) is tuple else (named,)
            if len(outs) != nout:
                raise ValueError(f"{op}: out must hold {nout} arrays, not {len(outs)}")
        if not (outs or options) and named is None and nout == 1:
            return self(*arguments)
        if unknown := options.keys() - _OPTIONS.keys():
            raise TypeError(f"{op}: unexpected keyword argument {min(unknown)!r}")
        if not options and len(outs) == nout == 1 and type(outs[0]) is Array:
            given = arguments[:nin]
            if PLAIN.issuperset(map(type, given)):
                (row,), operands = self._chosen(given)
                device = common_device(op, *outs, *operands)
                return calls.write(row, device, operands, outs[0], None, "same_kind")
        outs += (None,) * (nout - len(outs))
        return self._with_options(*arguments[:nin], out=outs, **options)

    @ufunc_method("__call__")
    def _with_options(self, *given: Any, out: tuple[Any, ...], **options: Any) -> Any:
        results = calls.call(self.__name__, self._numpy, self._chosen, given, out, **options)
        return results[0] if self.nout == 1 else results

    @_replayed
    @ufunc_method("outer")
    def outer(self, A: ArrayLike, B: ArrayLike, /, **options: Unpack[_WithOut]) -> Array:
        """The function of each element of `A` with each of `B`, in the shape of both together."""
        op = f"{self.__name__}.outer"
        if self.nin != 2:
            raise ValueError(f"{op}: needs a function of two operands")
        if type(A) in SCALARS or type(B) in SCALARS:
            return self(A, B, **options)
        a, b = as_arrays(op, A, B)
        return self(a[(..., *[None] * b.ndim)], b, **options)

    @_replayed
    @ufunc_method("reduce")
    def reduce(
        self,
        array: Any,
        /,
        axis: Axes = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ALONE,
        where: Any = True,
    ) -> Array:
        """The elements along `axis` (all axes, if None) combined into one, in `dtype`.

        It starts from `initial`, and takes only elements where the mask `where` holds. A function
        whose operands can be regrouped works as a tree; any other takes a step for each element.
        """
        return reduction.reduce(self, array, axis, dtype, out, keepdims, initial, where)

    @_replayed
    @ufunc_method("accumulate")
    def accumulate(self, array: Any, /, axis: int = 0, dtype: Any = None, out: Any = None) -> Array:
        """Each partial result of `reduce` along `axis`, in the shape of `array`."""
        return reduction.accumulate(self, array, axis, dtype, out)

    @ufunc_method("reduceat")
    def reduceat(
        self, array: Any, /, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None
    ) -> Array:
        """`reduce` from each of `indices` up to the next, or to the end, along `axis`.

        Where the next index is not greater, the result is the element itself.
        """
        return segments.reduceat(self, array, indices, axis, dtype, out)

    @ufunc_method("at")
    def at(self, a: Any, indices: Any, b: Any = None, /) -> None:
        """Apply the function to `a[indices]` and `b` in place, once for each time an index occurs.

        The result has the same bits on every run.

        >>> counts = xp.zeros(3, int)
        >>> xp.add.at(counts, [0, 2, 2], 1)
        >>> counts.tolist()
        [1, 0, 2]
        """
        segments.at(self, a, indices, b)


EXACT.add(ufunc)


class _ChosenByOperands(ufunc):
    """A ufunc whose operation depends on its operands, so that it cannot repeat an earlier call."""

    def __call__(self, *arguments: Any, **options: Unpack[_WithOut]) -> Array:
        if options or len(arguments) != self.nin or self.nout > 1:
            return self._in_full(arguments, options)
        if type(arguments[0]) not in PLAIN or type(arguments[-1]) not in PLAIN:
            return self._plain(*arguments)
        (row,), operands = self._chosen(arguments)
        return apply(row, *operands)


class Paired(_ChosenByOperands):
    """An elementwise function of two results."""

    def __init__(self, rows: tuple[Operation, Operation], summary: str) -> None:
        self._describe(rows, summary)

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any, **options: Unpack[_WithOut]) -> tuple[Array, Array]: ...  # type: ignore[override]


class Power(_ChosenByOperands):
    def _chosen(self, operands: Sequence[Any]) -> tuple[Sequence[Operation], Sequence[Any]]:
        call = power_call(*operands)
        return call[:1], call[1:]


class WholeReciprocal(_ChosenByOperands):
    def _chosen(self, operands: Sequence[Any]) -> tuple[Sequence[Operation], Sequence[Any]]:
        x = as_array(self.__name__, operands[0])
        return (WHOLE_RECIPROCAL,) if x.dtype.kind in "biu" else self._rows, (x,)
