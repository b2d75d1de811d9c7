"""The comparisons that the other tests rest on must be able to fail."""

import numpy as np
import pytest
from support import assert_close, narrowed, put

THIRD = np.float64([1 / 3])


@pytest.mark.f64
def test_a_float32_answer_does_not_pass_for_a_float64_one():
    with pytest.raises(AssertionError, match="expected float64, got float32"):
        assert_close(put(THIRD.astype("float32")), THIRD)


def test_a_stated_dtype_is_checked_too():
    x = put(THIRD.astype("float32"))
    assert_close(x, THIRD, dtype="float32")
    with pytest.raises(AssertionError, match="expected complex64, got float32"):
        assert_close(x, THIRD, dtype="complex64")
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_close(x, THIRD + 1e-6, dtype="float32")


def test_a_dtype_that_no_device_has_is_not_taken_for_float32():
    with pytest.raises(KeyError, match="datetime64"):
        narrowed("datetime64")
