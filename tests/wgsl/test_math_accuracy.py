"""The elementary and special functions against higher-precision references."""

import numpy as np
import pytest
from support import COMPLEXES, FLOATS

from tools import accuracy, math_constants

CASES = [(name, dtype) for dtype in FLOATS + COMPLEXES for name in accuracy.FUNCTIONS[dtype]]


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_error_is_within_the_bound(name, dtype):
    worst = accuracy.measure(name, dtype, count=20_000)
    assert worst.ulps <= (8 if "complex" in dtype else 4), worst.arguments


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["log", "erf"])
def test_the_measurement_sees_errors(name, dtype):
    x = np.array([0.3], dtype)
    right = accuracy.evaluate(name, x)
    assert 8 < accuracy.judge(name, [x], right + 10 * np.spacing(right)).ulps < 12
    for wrong in (np.nan, np.inf, 0):
        assert accuracy.judge(name, [x], np.full(1, wrong, dtype)).ulps > 1e6


def test_the_measurement_sees_a_narrower_dtype():
    x = np.array([0.3])
    with pytest.raises(TypeError, match="log: expected float64, got float32"):
        accuracy.judge("log", [x], np.log(x).astype("float32"))


def test_the_constants_are_those_that_the_script_derives():
    assert math_constants.TARGET.read_text() == math_constants.generate()
