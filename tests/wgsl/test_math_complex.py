"""Complex functions: the standard's special cases, branch cuts and exact results."""

from itertools import product

import numpy as np
import pytest
from support import COMPLEXES

from tools.accuracy import COMPLEX, evaluate

pytestmark = pytest.mark.parametrize("dtype", COMPLEXES)

ARGUMENTS = {
    "positive": [0.5, 1, 2, 1e30],
    "nonzero": [0.5, 1, 2, 1e30, -0.5, -1, -1e30],
    "finite": [0.0, -0.0, 0.5, 1, 1e30, -1, -2],
    "±0": [0.0, -0.0],
    "±inf": [np.inf, -np.inf],
}
ANGLES = {"pi": np.pi, "pi/2": np.pi / 2, "pi/4": np.pi / 4, "3pi/4": 3 * np.pi / 4}

# Each case is "real imaginary -> real imaginary". In a result, ± leaves the sign open.
LOGARITHM = """finite inf -> inf pi/2; finite nan -> nan nan; -inf positive -> inf pi;
    inf positive -> inf 0; -inf inf -> inf 3pi/4; inf inf -> inf pi/4; ±inf nan -> inf nan;
    nan finite -> nan nan; nan inf -> inf nan; nan nan -> nan nan"""
EXPONENTIAL = """finite inf -> nan nan; finite nan -> nan nan; inf 0 -> inf 0; inf 2 -> -inf inf;
    inf 1e-30 -> inf inf; inf inf -> ±inf nan; inf nan -> ±inf nan; nan 0 -> nan 0;
    nan nonzero -> nan nan; nan nan -> nan nan"""
SPECIAL_CASES = {
    "abs": """±inf nan -> inf 0; nan ±inf -> inf 0; ±inf finite -> inf 0; ±0 -2 -> 2 0;
        nan finite -> nan 0; finite nan -> nan 0""",
    "sign": "±0 ±0 -> 0 0; nan finite -> nan nan; finite nan -> nan nan; nan inf -> nan nan",
    "round": "2.5 -0.5 -> 2 -0; nan 1.5 -> nan 2; -inf nan -> -inf nan",
    "sqrt": """±0 0 -> 0 0; finite inf -> inf inf; ±inf inf -> inf inf; nan inf -> inf inf;
        finite nan -> nan nan; -inf positive -> 0 inf; inf positive -> inf 0;
        -inf nan -> nan ±inf; inf nan -> inf nan; nan finite -> nan nan; nan nan -> nan nan""",
    "exp": f"""{EXPONENTIAL}; ±0 0 -> 1 0; -inf 2 -> -0 0; -inf inf -> ±0 ±0;
        -inf nan -> ±0 ±0""",
    "expm1": f"""{EXPONENTIAL}; ±0 0 -> 0 0; -inf 2 -> -1 0; -inf inf -> -1 ±0;
        -inf nan -> -1 ±0""",
    "log": f"{LOGARITHM}; -0 0 -> -inf pi; 0 0 -> -inf 0",
    "log1p": f"{LOGARITHM}; -1 0 -> -inf 0",
    "log2": "0 0 -> -inf 0; inf positive -> inf 0; nan inf -> inf nan",
    "log10": "0 0 -> -inf 0; inf positive -> inf 0; nan inf -> inf nan",
    "sinh": """0 0 -> 0 0; 0 inf -> ±0 nan; 0 nan -> ±0 nan; positive inf -> nan nan;
        positive nan -> nan nan; inf 0 -> inf 0; inf 2 -> -inf inf; inf inf -> ±inf nan;
        inf nan -> ±inf nan; nan 0 -> nan 0; nan nonzero -> nan nan; nan nan -> nan nan""",
    "cosh": """0 0 -> 1 0; 0 inf -> nan ±0; 0 nan -> nan ±0; nonzero inf -> nan nan;
        nonzero nan -> nan nan; inf 0 -> inf 0; inf 2 -> -inf inf; inf inf -> ±inf nan;
        inf nan -> inf nan; nan ±0 -> nan ±0; nan nonzero -> nan nan; nan nan -> nan nan""",
    "tanh": """0 0 -> 0 0; nonzero inf -> nan nan; 0 inf -> 0 nan; nonzero nan -> nan nan;
        0 nan -> 0 nan; inf positive -> 1 0; inf inf -> 1 ±0; inf nan -> 1 ±0; nan 0 -> nan 0;
        nan nonzero -> nan nan; nan nan -> nan nan""",
    "acos": """±0 0 -> pi/2 -0; ±0 nan -> pi/2 nan; finite inf -> pi/2 -inf;
        nonzero nan -> nan nan; -inf positive -> pi -inf; inf positive -> 0 -inf;
        -inf inf -> 3pi/4 -inf; inf inf -> pi/4 -inf; ±inf nan -> nan ±inf;
        nan finite -> nan nan; nan inf -> nan -inf; nan nan -> nan nan""",
    "acosh": """±0 0 -> 0 pi/2; finite inf -> inf pi/2; nonzero nan -> nan nan;
        0 nan -> nan ±pi/2; -inf positive -> inf pi; inf positive -> inf 0;
        -inf inf -> inf 3pi/4; inf inf -> inf pi/4; ±inf nan -> inf nan; nan finite -> nan nan;
        nan inf -> inf nan; nan nan -> nan nan""",
    "asinh": """0 0 -> 0 0; positive inf -> inf pi/2; finite nan -> nan nan;
        inf positive -> inf 0; inf inf -> inf pi/4; nan 0 -> nan 0; nan nonzero -> nan nan;
        nan inf -> ±inf nan; nan nan -> nan nan""",
    "atanh": """0 0 -> 0 0; 0 nan -> 0 nan; 1 0 -> inf 0; positive inf -> 0 pi/2;
        nonzero nan -> nan nan; inf positive -> 0 pi/2; inf inf -> 0 pi/2; inf nan -> 0 nan;
        nan finite -> nan nan; nan inf -> ±0 pi/2; nan nan -> nan nan""",
}


def plane(reals, imaginaries, dtype):
    return np.array([complex(*parts) for parts in product(reals, imaginaries)], dtype)


def matches(got, want):
    """Close, with the same infinities, NaNs and signs of zero."""
    close = np.isclose(got, want, rtol=1e-6, atol=0, equal_nan=True)
    return close & ((np.signbit(got) == np.signbit(want)) | np.isnan(want))


def check(got, want, z):
    assert got.dtype in (z.dtype, z.real.dtype)
    good = matches(got.real, want.real) & matches(got.imag, want.imag)
    assert good.all(), np.transpose([z, got, want])[~good][:8]


@pytest.mark.parametrize("name", SPECIAL_CASES)
def test_special_cases(name, dtype):
    for case in SPECIAL_CASES[name].split(";"):
        *given, _, real, imaginary = case.split()
        z = plane(*(ARGUMENTS.get(word) or [float(word)] for word in given), dtype)
        got = evaluate(name, z)
        for part, word in ((got.real, real), (got.imag, imaginary)):
            want = ANGLES.get(word.lstrip("±")) or float(word.lstrip("±"))
            assert matches(abs(part) if "±" in word else part, want).all(), (case, got)


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "asin", "atan"])
def test_trigonometric_functions_are_the_hyperbolic_ones_turned(name, dtype):
    parts = [0.0, -0.0, 1, -2, np.inf, -np.inf, np.nan]
    z = plane(parts, parts, dtype)
    turned = np.array([complex(-w.imag, w.real) for w in z], dtype)
    want = evaluate(f"{name}h", turned)
    if name != "cos":
        want = np.array([complex(w.imag, -w.real) for w in want], dtype)
    check(evaluate(name, z), want, z)


@pytest.mark.parametrize("name", [n for n in COMPLEX if n not in ("divide", "reciprocal", "pow")])
def test_both_sides_of_each_axis(name, dtype):
    zeros, others = [0.0, -0.0], [0.5, -0.5, 3, -3]
    z = np.concatenate([plane(others, zeros, dtype), plane(zeros, others, dtype)])
    want = getattr(np, name)(z.astype(np.complex128))
    if name == "sign":
        want = np.array([complex(w.real / abs(w), w.imag / abs(w)) for w in z])
    check(evaluate(name, z), want, z)


def test_division(dtype):
    big = float(np.finfo(dtype).max)
    cases = [
        (6 + 9j, 3, 2 + 3j),
        (-5 + 10j, 1 + 2j, 3 + 4j),
        (complex(big, big), complex(big, big), 1),
        (1e20 + 1e-20j, 2, 5e19 + 5e-21j),
        (1 - 1j, 0, complex(np.inf, -np.inf)),
        (1 + 1j, np.inf, 0),
        (0, 0, complex(np.nan, np.nan)),
        (complex(np.nan, np.nan),) * 3,
    ]
    a, b, want = np.array(cases, dtype).T.copy()
    np.testing.assert_array_equal(
        evaluate("divide", a, b).view(a.real.dtype), want.view(a.real.dtype)
    )


def test_powers(dtype):
    cases = [
        (1 + 2j, 2, -3 + 4j),
        (1 + 2j, 3, -11 - 2j),
        (1 + 1j, 8, 16),
        (-4, 0.5, 2j),
        (1j, 1001, 1j),
        (0, 2.5, 0),
        (0, 0, 1),
        (np.nan, 0, 1),
        (np.inf, -1, 0),
        (2, np.nan, complex(np.nan, np.nan)),
    ]
    a, b, want = np.array(cases, dtype).T.copy()
    np.testing.assert_array_equal(evaluate("pow", a, b), want)
