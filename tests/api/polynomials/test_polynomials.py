"""The polynomial routines, and `poly1d`."""

import pickle

import numpy as np
import pytest
from numpy_cases import case, table
from support import assert_close, assert_same, put, sample

import xgpu as xp
from xgpu.polynomial import polynomial

P, Q = np.array([2.0, -3, 0, 5]), np.array([1.0, 2])
X = np.linspace(-1, 2, 12)
Y, W = np.polyval(P, X) + sample(12, "float64") / 4, np.linspace(1, 2, 12)


test_routines = table(
    case("polyval", P, X.reshape(3, 4)).close(8, 4),
    case("polyval", [1, 0, 2], 3),
    case("polyval", P[:0], X),
    [case(name, *pair) for name in ("polyadd", "polysub", "polymul") for pair in [(P, Q), (2, P)]],
    case("polymul", P[2:], Q),
    [case("polydiv", *pair) for pair in [(P, Q), (Q, P), (P, Q[1:]), (np.polymul(P, Q), P)]],
    [case("polyder", P, m) for m in (0, 2, 5)],
    case("polyder", P, -1).raises(),
    case("polyint", P).close(),
    case("polyint", P, 2, [4, 7]).close(),
    case("polyint", P, 2, 3).close(),
    case("polyint", P, 3, [4, 7]).raises(),
    case("poly", P),
    case("poly", np.array([1 + 2j, 3, 1 - 2j])),
    case("poly", np.array([1 + 2j, 1 + 2j, 1 - 2j])),
    case("poly", P[:0]),
    case("poly", X.reshape(3, 4)).raises(),
    case("vander", P),
    case("vander", P, 3, True),
    [case("vander", np.int32([2, 3]), count) for count in (0, 1)],
    case("vander", X.reshape(3, 4)).raises(),
)


test_fits = table(
    case("polyfit", X, Y, 2).close(200, 1),
    case("polyfit", X, Y, 2, full=True, w=W).close(200, 1),
    case("polyfit", X, np.stack([Y, W * Y], axis=1), 2, cov=True).close(200, 1),
    case("polyfit", X, Y, 2, cov="unscaled").close(200, 1),
    case("polyfit", X, Y[1:], 2).raises(),
    case("polyfit", X, Y, -1).raises(),
)


def test_a_fit_that_the_points_do_not_fix_warns():
    with pytest.warns(np.exceptions.RankWarning, match="polyfit: .* only 2 of 3"):
        xp.polyfit(put(np.sign(X)), put(Y), 2)


test_roots_are_eigenvalues_and_real_where_they_can_be = table(
    case("roots", np.array([0.0, 1, -3, 2, 0])).close(16, 1),
    case("roots", P).close(16, 1),
    case("roots", np.array([1.0, 2, 5])).close(16, 1),
    case("roots", np.array([3.0, 0, 0])).close(16, 1),
    case("roots", P * 0).close(16, 1),
    case("roots", np.array([1.0, np.nan, 2])).raises(),
    case("poly", P.reshape(2, 2)).close(16, 1),
    case("poly", np.array([[1.0, -2, 0], [2, 1, 1], [1, 0, 3]])).close(64, 1),
)


def series(name, *arguments, **keywords):
    module = "polyutils" if name in np.polynomial.polyutils.__all__ else "polynomial"
    return case(f"polynomial.{module}.{name}", *arguments, **keywords)


TYPES = ["int32", "float16", "float32", "float64", "complex64"]
PADDED, COLUMNS = np.array([0.0, 3, 0, 1, 0, 0]), P.reshape(2, 2)


test_power_series = table(
    [
        [
            series(name, Q, P).over(TYPES),
            series(name, 2.0, P).over(TYPES),
            series(name, 1j, np.float32(P)),
            series(name, np.float64(2), np.float32(P)).only("device"),
            series(name, X.reshape(3, 4), COLUMNS).close(8, 4),
            series(name, Q, COLUMNS, tensor=False),
            series(name, Q, 3),
            series(name, Q[:0], P),
        ]
        for name in ("polyval", "polyvalfromroots")
    ],
    series("polyval", Q, P[:0]).raises(),
    series("polyvalfromroots", Q, P[:0]),
    series("polyvalfromroots", Q, Q, False).raises(),
    series("polyvander", COLUMNS, 3).over(TYPES),
    [series("polyvander", x, deg) for x in (P, P[:0], 3) for deg in (0, 2)],
    series("polyvander", P, -1).raises(),
    series("polyvander", P, 1.5).raises(),
    series("polycompanion", PADDED).over(TYPES),
    series("polycompanion", Q),
    [series("polycompanion", c).raises() for c in (PADDED[3:], COLUMNS, P[:0])],
    [series("as_series", [PADDED, np.int32([0, 0]), 2], trim) for trim in (True, False)],
    series("as_series", PADDED.reshape(2, 3)).over(TYPES),
    series("as_series", []),
    series("as_series", [P > 0]).raises(),
    [series("trimseq", c).only("device", "ndarrays") for c in (PADDED, P, P * 0, P[:0])],
    [series("trimcoef", PADDED, tol).over(TYPES) for tol in (0, 1, 3)],
    series("trimcoef", P, -1).raises(),
)


@pytest.mark.parametrize(
    "expression",
    [
        *["p + q", "3 + p", "p - [1, 1]", "[1, 1] - p", "-p", "p - p", "p * q", "2 * p", "p / 2"],
        *["(p / q)[0]", "(p / q)[1]", "q**3", "p(q)", "p.deriv(2)", "q.integ(1, 3)"],
        *["np.polyadd(p, [1])", "np.polyder(p)", "np.poly1d([1, 2], True)", "np.poly1d([0, 0, 1])"],
    ],
)
def test_poly1d_gives_numpys_polynomials(expression):
    got, expected = (
        eval(expression, {"np": module, "p": module.poly1d(P), "q": module.poly1d(Q)})
        for module in (xp, np)
    )
    assert type(got) is xp.poly1d
    assert_same(got.coeffs, expected.coeffs)


def test_poly1d_as_an_object():
    p, model = xp.poly1d(put(P), variable="t"), np.poly1d(P.copy(), variable="t")
    assert (str(p), p.order, len(p), float(p[3]), float(p[7])) == (str(model), 3, 3, 2, 0)
    assert_close(p(put(X)), model(X), 8, 4)
    assert p == model and p != p + 1 and type(put(Q)[0] * p) is xp.poly1d
    p[5] = model[5] = 4
    assert_same(p.c, model.c)
    assert b"xgpu._" not in pickle.dumps(p) and pickle.loads(pickle.dumps(p)) == p
    with pytest.raises(ValueError, match="poly1d: a power must be a whole number"):
        p**-1
    with pytest.raises(ZeroDivisionError, match="polydiv"):
        xp.polydiv(P, P[2:])


@pytest.mark.usefixtures("place")
def test_series_in_several_variables():
    c, x, y = np.arange(12.0).reshape(2, 3, 2), np.array([0.5, 2]), np.array([-1.0, 3])
    theirs = np.polynomial.polynomial
    assert_close(polynomial.polyvalnd((put(x), y), c), theirs.polyval2d(x, y, c))
    assert_close(polynomial.polyval2d(put(x), y, c), theirs.polyval2d(x, y, c))
    assert_close(polynomial.polyval3d(put(x), y, x, c), theirs.polyval3d(x, y, x, c))
    for roots in ([], [1, 2, -3], [1j, -1j]):
        assert_close(polynomial.polyfromroots(roots), theirs.polyfromroots(roots))


@pytest.mark.usefixtures("place")
def test_coefficients_change_only_in_place():
    p = xp.poly1d([1, 2])
    p.coeffs += 1
    p.c *= 2
    assert_same(pickle.loads(pickle.dumps(p)).coeffs, [4, 6])
    with pytest.raises(AttributeError, match="in place"):
        p.coeffs = xp.zeros(2)
