"""Real functions: results that are exact, special cases, and values that builtins get wrong."""

import numpy as np
import pytest
import scipy.special
from support import FLOATS

import xgpu as xp
from tools.accuracy import REAL, SPECIAL, evaluate
from tools.math_samples import BINARY

each_precision = pytest.mark.parametrize("dtype", FLOATS)

INF, NAN = np.inf, np.nan
IDENTITY_NEAR_ZERO = ["log1p", "expm1", "sin", "tan", "asin", "atan"]
IDENTITY_NEAR_ZERO += ["sinh", "tanh", "asinh", "atanh"]


@pytest.fixture(autouse=True)
def quiet_reference():
    with np.errstate(all="ignore"):
        yield


def grid(count, values, dtype):
    """Every combination of `count` of the values and their negatives."""
    values = np.array(values, dtype)
    return [x.ravel() for x in np.meshgrid(*[np.concatenate([values, -values])] * count)]


def any_floats(count, dtype, subnormals=True):
    """Arguments from random bits, at everyday sizes, whole, and at the edges of the range."""
    info, rng = np.finfo(dtype), np.random.default_rng(7)
    edges = [0, 0.1, 0.5, 1, 1.5, 2.5, 3, 6, 1e10, info.max, info.tiny, INF, NAN]
    edges += [info.tiny / 3, info.smallest_subnormal, 2.0**info.nmant - 0.5, 0.5 - info.epsneg / 2]
    arguments = []
    for edge in grid(count, edges, dtype):
        noise = np.frombuffer(rng.bytes(20_000 * info.dtype.itemsize), dtype)
        everyday = rng.normal(size=20_000) * 10 ** rng.uniform(0, 9, 20_000)
        x = np.concatenate([edge, noise, everyday, rng.integers(-50, 50, 2000)], dtype=dtype)
        arguments.append(x if subnormals else np.where(abs(x) < info.tiny, x * 0, x))
    return arguments


def check(got, want, arguments, ulps=0):
    """Equal within `ulps`, with the same infinities, NaNs and signs of zero."""
    allowed = np.where(np.isfinite(want) & (want != 0), ulps * np.finfo(want.dtype).eps, 0)
    close = (got == want) | (abs(got - want) <= allowed * abs(want))
    good = np.where(np.isnan(want), np.isnan(got), close & (np.signbit(got) == np.signbit(want)))
    assert got.dtype == want.dtype
    assert good.all(), np.transpose([*arguments, got, want])[~good][:8]


@each_precision
@pytest.mark.parametrize(
    "name", ["divide", "reciprocal", "sqrt", "floor", "ceil", "trunc", "round", "nextafter"]
)
def test_bits_equal_numpys(name, dtype):
    arguments = any_floats(2 if name in ("divide", "nextafter") else 1, dtype)
    check(evaluate(name, *arguments), getattr(np, name)(*arguments), arguments)


@each_precision
def test_ties_round_to_even(dtype):
    last = 2.0 ** np.finfo(dtype).nmant
    ties = np.array([0.5, 1.5, 2.5, 3.5, last - 1.5, last - 0.5, last + 1], dtype)
    ties = np.concat([ties, -ties, np.nextafter(ties, 0), np.nextafter(ties, last)])
    check(evaluate("round", ties), np.round(ties), [ties])
    between_subnormals = (ties.astype("f8") * 2.0**-149).astype(dtype)
    narrowed = xp.ext.gather(xp.asarray(between_subnormals).astype(xp.float32))
    assert narrowed.tobytes() == between_subnormals.astype("f4").tobytes()


@each_precision
def test_division_by_a_scalar_and_by_itself_is_not_simplified(dtype):
    (a,) = any_floats(1, dtype)
    x = xp.asarray(a)
    check(xp.ext.gather(x / 49.0), a / 49.0, [a])
    check(xp.ext.gather(x / x), a / a, [a])


@each_precision
def test_remainder_is_exact(dtype):
    arguments = any_floats(2, dtype, subnormals=False)
    check(evaluate("remainder", *arguments), np.remainder(*arguments), arguments)


@each_precision
def test_floor_divide_equals_numpys_except_that_infinities_divide(dtype):
    a, b = any_floats(2, dtype)
    want = np.where(np.isinf(a) | np.isinf(b), a / b, a // b)
    check(evaluate("floor_divide", a, b), want, [a, b])


@each_precision
@pytest.mark.parametrize("name", REAL)
def test_special_cases(name, dtype):
    function = getattr(scipy.special if name in SPECIAL else np, name)
    arguments = grid(2 if name in BINARY else 1, [0, 0.5, 1, 2, 3, 1000, 1e30, INF, NAN], dtype)
    want = function(*(x.astype(np.float64) for x in arguments)).astype(dtype)
    check(evaluate(name, *arguments), want, arguments, ulps=8)


@each_precision
@pytest.mark.parametrize("name", ["log", "log2", "log10", *IDENTITY_NEAR_ZERO])
def test_subnormal_arguments_count(name, dtype):
    info = np.finfo(dtype)
    arguments = grid(1, [info.smallest_subnormal, info.tiny / 3], dtype)
    check(evaluate(name, *arguments), getattr(np, name)(*arguments), arguments, ulps=2)


@each_precision
def test_whole_results_are_exact(dtype):
    base, exponent = grid(2, np.arange(1, 9), dtype)
    powers = [base, abs(exponent)]
    want = (base.astype(np.int64) ** abs(exponent).astype(np.int64)).astype(dtype)
    check(evaluate("pow", *powers), want, powers)
    counts = np.arange(11, dtype=dtype)
    check(evaluate("log10", (10 ** np.arange(11)).astype(dtype)), counts, [counts])
    check(evaluate("log2", (2 ** np.arange(11)).astype(dtype)), counts, [counts])
    check(evaluate("hypot", 5 * counts, 12 * counts), 13 * counts, [counts])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("tanh", [[1e-6, 9.5, 44, -47, 91, 3e4, -2e38]]),
        ("pow", [[-3, -3, -0.5, -7, -1, 0, -4, 2], [2, 5, -3, 0, 1001, 0, 0.5, NAN]]),
        ("sin", [[355, -8191.5, 123456.7, 2.5e7, -6e11, 1e22, 3e38]]),
        ("cos", [[355, -8191.5, 123456.7, 2.5e7, -6e11, 1e22, 3e38]]),
        ("log1p", [[3e-25, -2e-12, 4e-8, -6e-7, 7e-5, -2e-3]]),
        ("expm1", [[3e-25, -2e-12, 4e-8, -6e-7, 7e-5, -2e-3]]),
        ("hypot", [[5e30, 5e-30, 2e38, -INF, NAN], [12e30, 12e-30, 7, NAN, INF]]),
        ("logaddexp", [np.log([0.3, 0.5, 0.999]), np.log([0.7001, 0.4999, 0.00101])]),
    ],
)
def test_values_that_defeat_the_builtins(name, arguments):
    arguments = [np.array(x, np.float32) for x in arguments]
    want = getattr(np, name)(*(x.astype(np.float64) for x in arguments)).astype(np.float32)
    check(evaluate(name, *arguments), want, arguments, ulps=2)
