"""Piecewise polynomials and B-splines, whose arrays are xgpu's and which evaluate on the device.

They derive from SciPy's classes, so that its functions take them. Methods with no kernel are those
of a copy that SciPy holds for the length of the call.
"""

import operator
from collections.abc import Callable, Sequence
from math import perm
from typing import Any, Self

import numpy as np
from scipy import interpolate as theirs

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axis
from xgpu._api.on_host import mapped
from xgpu._api.operands import as_0d, common_device, compute
from xgpu._primitives.splines.piecewise import piecewise
from xgpu._runtime.dtypes import FLOAT64, NDArray
from xgpu._scipy.interpolate.knots import doubles, positions, readable
from xgpu._scipy.on_host import design
from xgpu._scipy.operands import constant_array, host_values

# What SciPy's own code reads of another's spline, in one release or another.
_SCIPYS_STATE = ("_asarray", "_c", "_delegate_to", "_t", "_x", "_xp", "_xp_internal")


def _mode(extrapolate: Any) -> bool | str:
    return "periodic" if extrapolate == "periodic" else bool(extrapolate)


def in_scipy(op: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """A design, or a fallback if it must download a large array. Splines become SciPy's too."""
    splines = [x for x in arguments if isinstance(x, Spline)]
    fields = [x._fields() for x in splines]

    def call(fields: list[Any], *others: Any) -> Any:
        twins = iter([x._twin(*each) for x, each in zip(splines, fields, strict=True)])
        return function(*[next(twins) if isinstance(x, Spline) else x for x in others])

    def unless_held(x: Any) -> Any:
        return host_values(x) if type(x) is Array and x._contents.on_host else x

    call.__name__ = op
    with common_device(op, *arguments, *[each[0] for each in fields]):
        return design(call)(*mapped(unless_held, (fields, *arguments)))


class Spline:
    """What the two kinds share. Plain attributes hide the properties of SciPy's classes."""

    c: Array = None  # type: ignore[assignment]
    extrapolate: bool | str = True
    axis: int = 0
    _FIELDS: tuple[str, ...]
    """The arguments of `construct_fast`, which start with the two arrays."""

    def _fields(self: Any) -> tuple[Any, ...]:
        return tuple([getattr(self, name) for name in self._FIELDS])

    @classmethod
    def _scipys(cls) -> Any:
        bases = [base for base in cls.__mro__ if not issubclass(base, Spline)]
        return next(base for base in bases if issubclass(base, theirs.PPoly | theirs.BSpline))

    @classmethod
    def _twin(cls, first: NDArray, second: NDArray, *others: Any) -> Any:
        arrays = [np.array(x, np.result_type(x, FLOAT64), order="C") for x in (first, second)]
        return cls._scipys().construct_fast(*arrays, *others)

    def _hold(self, *fields: Any) -> Self:
        op = type(self).__name__
        with common_device(op, *fields):
            arrays = [doubles(op, x) for x in fields[:2]]
        vars(self).update(zip(self._FIELDS, [*arrays, *fields[2:]], strict=True))
        return self

    def _fit(self, op: str, function: Callable[..., Any], *arguments: Any) -> Self:
        """Becomes the spline that a function of SciPy's makes."""

        def fields(*arguments: Any) -> list[Any]:
            return list(operator.attrgetter(*self._FIELDS)(function(*arguments)))

        return self._hold(*in_scipy(op, fields, *arguments))

    @classmethod
    def _made_by(cls, name: str, *arguments: Any) -> Self:
        """The result of SciPy's method of this name."""
        return object.__new__(cls)._fit(name, getattr(cls._scipys(), name), *arguments)

    def __getattr__(self, name: str) -> Any:
        if name not in _SCIPYS_STATE:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(in_scipy(type(self).__name__, lambda twin: twin, self), name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _at(
        self, x: Any, knots: Array, c: Array, degree: int | None, nu: int, extrapolate: Any
    ) -> Array:
        op, mode = (
            type(self).__name__,
            _mode(self.extrapolate if extrapolate is None else extrapolate),
        )
        x = positions(op, x, knots)
        found = as_0d(compute(op, piecewise, x, knots, c, degree, nu, mode))
        if not self.axis:
            return found
        return xp.moveaxis(found, range(x.ndim), range(self.axis, self.axis + x.ndim))


class PPoly(Spline, theirs.PPoly):  # type: ignore[misc]
    """The polynomial `sum(c[m, i] * (u - x[i]) ** (len(c) - 1 - m))` between `x[i]` and `x[i + 1]`.

    `c` may have further axes, and `axis` says where its first two are. Beyond `x`, the pieces at
    the ends go on, or by `extrapolate` the values are NaN (False) or repeat ("periodic").
    """

    x: Array = None  # type: ignore[assignment]
    _FIELDS = ("c", "x", "extrapolate", "axis")

    def __init__(
        self, c: Any, x: Any, extrapolate: bool | str | None = None, axis: int = 0
    ) -> None:
        op = "PPoly"
        self._hold(c, x, extrapolate is None or _mode(extrapolate), axis)
        if self.c.ndim < 2:
            raise ValueError(f"{op}: c must have at least 2 dimensions, not {self.c.ndim}")
        if not 0 <= axis < self.c.ndim - 1:
            raise ValueError(f"{op}: axis={axis} must be between 0 and {self.c.ndim - 1}")
        if axis:
            self.c = xp.moveaxis(self.c, (axis, axis + 1), (0, 1)).copy()
        known = readable(self._checked()[1])
        steps = known[1:] - known[:-1]
        if not (steps >= 0).all() | (steps <= 0).all():
            raise ValueError(f"{op}: `x` must be strictly increasing or decreasing")

    def _checked(self) -> tuple[Array, Array]:
        op = type(self).__name__
        c, x = doubles(op, self.c, self.x), doubles(op, self.x, self.c)
        if x.ndim != 1 or x.size < 2 or x.dtype.kind == "c":
            raise ValueError(f"{op}: x must be 1-dimensional, with at least 2 real breakpoints")
        if c.shape[1:2] != (x.size - 1,) or not len(c):
            raise ValueError(
                f"{op}: c has shape {c.shape}, which does not suit {x.size - 1} intervals"
            )
        return c, x

    @classmethod
    def construct_fast(
        cls, c: Any, x: Any, extrapolate: bool | str | None = None, axis: int = 0
    ) -> Self:
        """With no checks, and with the axes of `c` as the attribute has them."""
        return object.__new__(cls)._hold(c, x, extrapolate is None or extrapolate, axis)

    @classmethod
    def from_spline(cls, tck: Any, extrapolate: bool | str | None = None) -> Self:
        """From a `BSpline`, or its knots, coefficients and degree."""
        return cls._made_by("from_spline", tck, extrapolate)

    @classmethod
    def from_bernstein_basis(cls, bp: Any, extrapolate: bool | str | None = None) -> Self:
        """From SciPy's `BPoly`."""
        return cls._made_by("from_bernstein_basis", bp, extrapolate)

    def __call__(self, x: Any, nu: int = 0, extrapolate: bool | str | None = None) -> Array:
        """The values at `x`, or those of the derivative of order `nu`."""
        if nu < 0:
            raise ValueError(f"{type(self).__name__}: Order of derivative cannot be negative: {nu}")
        c, knots = self._checked()
        return self._at(x, knots, _differentiated(c, nu) if nu else c, None, 0, extrapolate)

    def derivative(self, nu: int = 1) -> Self:
        """The derivative of order `nu`."""
        if nu < 0:
            return self.antiderivative(-nu)
        c, x = self._checked()
        return self.construct_fast(_differentiated(c, nu), x, self.extrapolate, self.axis)

    def antiderivative(self, nu: int = 1) -> Self:
        """The continuous one of order `nu` that starts from zero."""
        if nu <= 0:
            return self.derivative(-nu)
        c, x = self._checked()
        for _ in range(nu):
            areas = _areas(c[:, :-1], xp.diff(x[:-1]))
            starts = xp.cumulative_sum(areas, axis=0, include_initial=True)
            c = xp.concat([c / _column(range(len(c), 0, -1), c), starts[None]])
        return self.construct_fast(c, x, _mode(self.extrapolate) is True, self.axis)

    def integrate(self, a: Any, b: Any, extrapolate: bool | str | None = None) -> Array:
        """The integral from `a` to `b`."""
        mode = _mode(self.extrapolate if extrapolate is None else extrapolate)
        c, x = self._checked()
        a, b = [doubles("integrate", end, x).reshape(()) for end in (a, b)]
        if mode != "periodic":
            is_inside = (xp.minimum(a, b) >= x.min()) & (xp.maximum(a, b) <= x.max())
            return as_0d(xp.where(is_inside | mode, _integral(c, x, a, b), xp.nan))
        (before, a), (after, b) = [divmod(end - x[0], x[-1] - x[0]) for end in (a, b)]
        periods = (after - before) * _integral(c, x, x[0], x[-1])
        return as_0d(periods + _integral(c, x, x[0] + a, x[0] + b))

    def solve(
        self, y: float = 0.0, discontinuity: bool = True, extrapolate: bool | str | None = None
    ) -> Array | NDArray:
        """Where the value is `y`. With further axes, that is an ndarray of ndarrays."""
        return in_scipy("solve", self._scipys().solve, self, y, discontinuity, extrapolate)

    def roots(
        self, discontinuity: bool = True, extrapolate: bool | str | None = None
    ) -> Array | NDArray:
        """Where the value is 0."""
        return self.solve(0, discontinuity, extrapolate)

    def extend(self, c: Any, x: Any) -> None:
        """Adds pieces, with their further breakpoints, at one end."""

        def extended(twin: Any, c: Any, x: Any) -> Any:
            twin.extend(c, x)
            return twin

        self._fit("extend", extended, self, c, x)


def _column(factors: Sequence[int], c: Array) -> Array:
    """A factor for each power."""
    column = np.array(factors, FLOAT64).reshape((-1,) + (1,) * (c.ndim - 1))
    return constant_array("PPoly", column, c.device)


def _differentiated(c: Array, nu: int) -> Array:
    factors = [perm(power, nu) for power in range(len(c) - 1, nu - 1, -1)]
    return c[: len(factors)] * _column(factors, c) if factors else xp.zeros_like(c[:1])


def _areas(c: Array, lengths: Array) -> Array:
    """The integral of each piece over a length from its breakpoint."""
    lengths, total = lengths.reshape(lengths.shape + (1,) * (c.ndim - 2)), xp.zeros_like(c[0])
    for row, power in enumerate(range(len(c), 0, -1)):
        total = (total + c[row] / power) * lengths
    return total


def _integral(c: Array, x: Array, a: Array, b: Array) -> Array:
    """A sum of parts of the pieces, with those at the ends continued."""
    edges = x.copy()
    edges[-1] = xp.copysign(xp.inf, x[-1] - x[0])
    edges[0] = -edges[-1]
    lows, highs = xp.minimum(edges[:-1], edges[1:]), xp.maximum(edges[:-1], edges[1:])
    start, stop = [xp.clip(end, lows, highs) - x[:-1] for end in (a, b)]
    is_reached = (start != stop).reshape(start.shape + (1,) * (c.ndim - 2))
    return xp.where(is_reached, _areas(c, stop) - _areas(c, start), 0).sum(axis=0)


class BSpline(Spline, theirs.BSpline):  # type: ignore[misc]
    """The sum of the B-splines of degree `k` on the knots `t`, with the coefficients `c`.

    These run along `axis`. `extrapolate` is as in `PPoly`, beyond `t[k]` and `t[-k - 1]`.
    """

    t: Array = None  # type: ignore[assignment]
    k: int = 0
    _FIELDS = ("t", "c", "k", "extrapolate", "axis")

    def __init__(
        self, t: Any, c: Any, k: int, extrapolate: bool | str = True, axis: int = 0
    ) -> None:
        op = "BSpline"
        self._hold(t, c, operator.index(k), _mode(extrapolate), axis)
        self.axis = normalize_axis(op, axis, self.c.ndim)
        if self.axis:
            self.c = xp.moveaxis(self.c, self.axis, 0).copy()
        known: Any = readable(self._checked()[0])
        if not np.isfinite(known).all() & (known[1:] >= known[:-1]).all():
            raise ValueError(f"{op}: Knots must be finite, and in a non-decreasing order")
        if known[k] == known[-k - 1]:
            raise ValueError(f"{op}: Need at least two internal knots")

    def _checked(self) -> tuple[Array, Array]:
        op, k = type(self).__name__, self.k
        t, c = doubles(op, self.t, self.c), doubles(op, self.c, self.t)
        if k < 0:
            raise ValueError(f"{op}: Spline order cannot be negative: {k}")
        if t.ndim != 1 or t.size < 2 * k + 2 or t.dtype.kind == "c":
            raise ValueError(
                f"{op}: Need at least {2 * k + 2} knots for degree {k}, as a real vector"
            )
        if c.shape[:1] < (t.size - k - 1,):
            raise ValueError(
                f"{op}: Knots, coefficients and degree are inconsistent: {t.size}, {c.shape}, {k}"
            )
        return t, c

    @classmethod
    def construct_fast(
        cls, t: Any, c: Any, k: int, extrapolate: bool | str = True, axis: int = 0
    ) -> Self:
        """With no checks, and with the axes of `c` as the attribute has them."""
        return object.__new__(cls)._hold(t, c, k, extrapolate, axis)

    @classmethod
    def basis_element(cls, t: Any, extrapolate: bool | str = True) -> Self:
        """The one B-spline on these knots."""
        return cls._made_by("basis_element", t, extrapolate)

    @classmethod
    def from_power_basis(cls, pp: Any, bc_type: Any = "not-a-knot") -> Self:
        """From a `CubicSpline` that has this `bc_type`."""
        return cls._made_by("from_power_basis", pp, bc_type)

    @classmethod
    def design_matrix(cls, x: Any, t: Any, k: int, extrapolate: bool | str = False) -> object:
        """The value of each B-spline at each of `x`, as SciPy's sparse array."""
        return in_scipy("design_matrix", theirs.BSpline.design_matrix, x, t, k, extrapolate)

    @property
    def tck(self) -> tuple[Array, Array, int]:
        """The knots, the coefficients and the degree."""
        return self.t, self.c, self.k

    def __call__(self, x: Any, nu: int = 0, extrapolate: bool | str | None = None) -> Array:
        """The values at `x`, or those of the derivative of order `nu`."""
        if nu < 0:
            raise NotImplementedError(f"BSpline: Cannot do derivative order nu={nu}")
        return self._at(x, *self._checked(), int(self.k), operator.index(nu), extrapolate)

    def derivative(self, nu: int = 1) -> Self:
        """The derivative of order `nu`."""
        return self._made_by("derivative", self, nu)

    def integrate(self, a: Any, b: Any, extrapolate: bool | str | None = None) -> Array:
        """The integral from `a` to `b`."""
        return in_scipy("integrate", self._scipys().integrate, self, a, b, extrapolate)

    def antiderivative(self, nu: int = 1) -> Self:
        """The spline whose derivative of order `nu` this is."""
        return self._made_by("antiderivative", self, nu)

    def insert_knot(self, x: float, m: int = 1) -> Self:
        """The same function, with `m` more knots at `x`."""
        return self._made_by("insert_knot", self, x, m)
