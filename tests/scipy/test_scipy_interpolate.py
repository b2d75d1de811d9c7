"""Interpolation on grids and by splines, against SciPy."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import interpolate as theirs
from support import LAYOUTS, assert_close, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu.scipy import interpolate as ours

REAL = narrowed("float64")
MODES = st.sampled_from([True, False, "periodic"])


def knots(count, seed=0, repeats=False):
    """Uneven, and exact in float32."""
    return np.cumsum(np.random.default_rng(seed).integers(0 if repeats else 1, 4, count)) / 4


def around(axis):
    """Each knot, each eighth between and beyond them, and NaN."""
    return np.append(np.arange(axis.min() - 0.5, axis.max() + 0.6, 0.125), np.nan)


def check(got, expected, eps=32):
    assert_close(got, expected, eps, np.abs(np.nan_to_num(expected)).max(initial=1))


@settings(max_examples=25)
@given(
    st.sampled_from([(7,), (1, 5), (6, 4), (3, 9, 2)]),
    st.sampled_from([(), (2, 3)]),
    st.sampled_from([("linear", None), ("linear", -7), ("nearest", np.nan)]),
    st.sampled_from(LAYOUTS),
    st.integers(0, 7),
)
def test_grids(extents, others, options, layout, seed):
    axes = [knots(n, seed + i)[:: -1 if seed >> i & 1 else 1] for i, n in enumerate(extents)]
    values, rng = sample(extents + others, "float32", seed), np.random.default_rng(seed)
    values.flat[seed // 2] *= 1 if seed % 2 else np.nan
    xi = np.stack([rng.choice(around(axis), (5, 20)) for axis in axes], axis=-1)
    arguments = options[0], False, options[1]
    got = ours.interpn([put(x) for x in axes], put(values, layout), put(xi, layout), *arguments)
    check(got, theirs.interpn(axes, values, xi, *arguments))


@pytest.mark.parametrize("dtype", ["complex64", "int8"])
def test_forms_of_points_and_values(dtype, place):
    axes, values = (knots(4), knots(5, 1)), sample((4, 5, 2), dtype)
    f, g = [
        m.RegularGridInterpolator(axes, values, "linear", False, [1, 2]) for m in (ours, theirs)
    ]
    for xi in ((np.c_[1:4], np.r_[1:3]), [1, 1.5], (1, 1.5), np.zeros((0, 2))):
        check(f(xi), g(xi))
    check(pickle.loads(pickle.dumps(f))([1, 1.5], "nearest"), g([1, 1.5], "nearest"))
    assert_same(f.grid[1], g.grid[1])


@pytest.mark.parametrize("bad", [9, np.nan])
def test_bounds_error_names_the_first_axis(bad, place):
    f = ours.RegularGridInterpolator(([0, 1], [2, 0], [0, 1]), xp.ones((2, 2, 2)))
    assert f([[0, 2, 1]]).tolist() == [1]
    with pytest.raises(ValueError, match="out of bounds in dimension 1"):
        f([[0, 0, -1], [0, bad, 0]])


def test_splines_on_a_grid_are_fallbacks():
    axes, values, xi = (knots(5), knots(6)), sample((5, 6), "float32"), np.array([[1.0, 1.5]])
    with pytest.raises(ext.FallbackError, match="RegularGridInterpolator"):
        ours.RegularGridInterpolator(axes, put(values), "cubic")
    with ext.fallback("allow"):
        expected = theirs.interpn(axes, values, xi, "pchip")
        check(ours.interpn(axes, put(values), xi, "pchip"), expected)
        check(ours.RegularGridInterpolator(axes, values)(put(xi), "pchip"), expected)
        f = pickle.loads(pickle.dumps(ours.RegularGridInterpolator(axes, values, "pchip")))
        check(f(xi), expected)


@given(
    st.integers(1, 5),
    st.integers(0, 3),
    MODES,
    st.sampled_from([1, -1]),
    st.sampled_from(LAYOUTS),
    st.integers(0, 9),
)
def test_ppoly(order, nu, mode, step, layout, seed):
    x, c = knots(9, seed, repeats=True)[::step], sample((3, order, 8), "float32", seed)
    at = around(x)[:, None]
    got = ours.PPoly(put(c, layout), put(x, layout), mode, axis=1)(put(at, layout), nu)
    check(got, theirs.PPoly(c, x, mode, axis=1)(at, nu))


@pytest.mark.parametrize(("mode", "step"), [(True, 1), (True, -1), (False, 1), ("periodic", 1)])
def test_integrals_of_ppoly(mode, step):
    x, c = knots(9, 3, repeats=True)[::step], sample((4, 8, 2), "float32")
    f, g = ours.PPoly(put(c), put(x), mode), theirs.PPoly(c, x, mode)
    check(f.antiderivative()(around(x)), g.antiderivative()(around(x)))
    for ends in ((x[2] + 0.125, x[6]), (9, -1), (x[0], x[-1]), (1, 1)):
        check(f.integrate(*ends), g.integrate(*ends))


@given(
    st.sampled_from([0, 3, 7]),
    st.integers(0, 3),
    MODES,
    st.sampled_from(LAYOUTS),
    st.integers(0, 9),
)
def test_bspline(k, nu, mode, layout, seed):
    t, c, nu = (
        knots(2 * k + 9, seed, repeats=True),
        sample((2, k + 9), "float32", seed),
        min(nu, k + 1),
    )
    at = around(t[k : len(t) - k])
    got = ours.BSpline(put(t, layout), put(c, layout), k, mode, axis=-1)(put(at, layout), nu)
    check(got, theirs.BSpline(t, c, k, mode, axis=-1)(at, nu))


@pytest.mark.parametrize(
    "name", ["CubicSpline", "PchipInterpolator", "Akima1DInterpolator", "make_interp_spline"]
)
def test_fitted_splines_and_their_methods(name, place):
    x, y = knots(12), sample((12,), "float32").astype(float)
    f, g, at = getattr(ours, name)(xp.asarray(x), y), getattr(theirs, name)(x, y), around(x)
    assert isinstance(f, type(g)) and isinstance(f.c, xp.Array)
    check(f(at), g(at))
    check(f(1.0), g(1.0))
    check(f([]), g([]))
    check(f.derivative()(at), g.derivative()(at))
    check(f.antiderivative(2)(at, 1), g.antiderivative(2)(at, 1))
    check(f.integrate(1, 3), g.integrate(1, 3))
    stored = pickle.dumps(f)
    assert b"xgpu._" not in stored and b"scipy.interpolate._" not in stored
    f.c[...] = 0
    assert f(2) == 0
    check(pickle.loads(stored)(at), g(at))


def test_conversions_and_scipys_own_functions():
    x, y = knots(9), sample((9,), "float32").astype(float)
    f, b, g = ours.CubicSpline(x, y), ours.make_interp_spline(x, y), theirs.CubicSpline(x, y)
    at = around(x)[4:-5]
    for same in (ours.PPoly.from_spline(b), ours.BSpline.from_power_basis(f), b.insert_knot(2.1)):
        check(same(at), g(at))
    assert_allclose(theirs.splder(b)(at), g(at, 1), atol=1e-4)
    assert_allclose(theirs.splint(1, 2, b), g.integrate(1, 2), atol=1e-4)
    assert_allclose(theirs.splev(at, b), g(at), atol=1e-4)
    check(f.roots(), g.roots(), 256)
    for each in (f, g):
        each.extend(np.ones((2, 1)), [9])
    check(f([8, 9]), g([8, 9]))


@pytest.mark.parametrize("ends", ["not-a-knot", ("natural", "clamped")])
def test_many_points_are_fitted_on_the_device(ends):
    x, y = knots(300), sample((60, 300), "float32").astype(float)
    at = np.r_[around(x)[4:30], around(x)[-30:-5]]
    with ext.record() as ledger:
        f = ours.CubicSpline(put(x), put(y), -1, ends)
        h = ours.CubicHermiteSpline(x, put(y * 1j), put(y), 1)
    assert ledger.bytes_downloaded < 100
    check(f(at), theirs.CubicSpline(x, y, -1, ends)(at), 64)
    check(h(at), theirs.CubicHermiteSpline(x, y * 1j, y, 1)(at))
    with pytest.raises(ext.FallbackError, match="make_interp_spline"):
        ours.make_interp_spline(x, put(y), bc_type="natural", axis=1)


@pytest.mark.parametrize(
    ("k", "count", "dtype"),
    [(1, 300, "f4"), (2, 260, "f4"), (3, 300, "f4"), (3, 4, "c8"), (4, 12, "f4"), (5, 12, "f4")],
)
def test_b_splines_through_many_points_are_fitted_on_the_device(k, count, dtype):
    x, y = knots(count), sample((2, count, 9000 // count), dtype)
    values = put(y)
    with ext.record() as ledger:
        f = ours.make_interp_spline(put(x), values, k, axis=-2)
    g = theirs.make_interp_spline(x, y, k, axis=-2)
    values[...] = 0
    assert ledger.bytes_downloaded < 100 and (f.k, f.axis) == (k, 1)
    assert_same(f.t, g.t.astype(REAL))
    check(f.c, g.c, 64)
    check(f(x), y.astype(g.c.dtype), 64)


def test_a_b_spline_on_the_device_checks_its_points():
    x, y = knots(12), sample((12, 1500), "float32")
    with pytest.raises(ValueError, match="strictly increasing"):
        ours.make_interp_spline(x[::-1], put(y))
    y[5, 0] = np.nan
    with pytest.raises(ValueError, match="finite"):
        ours.make_interp_spline(x, put(y))
    c = ours.make_interp_spline(x, put(y), check_finite=False).c
    assert xp.isnan(c[1:-1, 0]).all()
    check(c[:, 1:], theirs.make_interp_spline(x, y[:, 1:]).c, 64)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("PchipInterpolator", {}),
        ("Akima1DInterpolator", {}),
        ("Akima1DInterpolator", {"method": "makima", "extrapolate": True}),
    ],
)
def test_local_slopes_are_found_on_the_device(name, options):
    """Small whole values have level and straight stretches, where the rules have special cases."""
    rng = np.random.default_rng(0)
    x, y = np.cumsum(2.0 ** rng.integers(0, 3, 30)), rng.integers(-2, 3, (600, 30)).astype(float)
    f, g = [getattr(m, name)(x, v, 1, **options) for m, v in ((ours, put(y)), (theirs, y))]
    assert (f.extrapolate, f.axis) == (g.extrapolate, g.axis)
    check(f.c, g.c)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ours.PPoly(x[None], x), "does not suit"),
        (lambda x: ours.PPoly(x[None, 1:], x % 2), "increasing or decreasing"),
        (lambda x: ours.PPoly(x[None, 1:], x)(x, -1), "negative"),
        (lambda x: ours.BSpline(x, x, 2), "at least 6 knots"),
        (lambda x: ours.BSpline(-x, x, 1), "non-decreasing"),
        (lambda x: ours.BSpline(x, x[:1], 1), "inconsistent"),
        (lambda x: ours.CubicSpline(-x, xp.ones((4, 5000))), "strictly increasing"),
        (lambda x: ours.interpn([x % 2], x, x), "strictly ascending or descending"),
        (lambda x: ours.interpn([x], x[1:], x), "4 points and 3 values"),
        (lambda x: ours.interpn([x], x, x[None]), "have dimension 4"),
        (lambda x: ours.interpn([x], x, x, fill_value=1j), "fill_value"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.arange(4.0))
