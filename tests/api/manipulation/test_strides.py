"""Views with strides of the caller's choice."""

import numpy as np
import pytest
from support import assert_same, put, sample

import xgpu as xp
from xgpu.lib.stride_tricks import as_strided

V, A, T = (np.arange(1, n + 1, dtype=np.int32) for n in (5, 12, 24))
A, T = A.reshape(3, 4), T.reshape(2, 3, 4)


@pytest.mark.parametrize(
    ("shape", "strides", "message"),
    [
        ((6,), (4,), "covers bytes 0 to 24 of an array of 20"),
        ((2,), (-4,), "covers bytes -4 to 4"),
        ((2,), (2,), "not whole elements of int32"),
        ((2, 2), (4,), r"1 strides do not match shape \(2, 2\)"),
    ],
)
def test_as_strided_stays_within_the_array(shape, strides, message):
    with pytest.raises(ValueError, match=f"as_strided: .*{message}"):
        xp.lib.stride_tricks.as_strided(put(V), shape, strides)


def test_only_strides_that_do_not_overlap_can_be_written_through():
    x, as_strided = put(V), xp.lib.stride_tricks.as_strided
    as_strided(x, (2, 2), (12, 4))[...] = 0
    assert_same(x, np.int32([0, 0, 3, 0, 0]))
    for view in as_strided(x, (2, 2), (4, 4)), as_strided(x, writeable=False):
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 1


def test_sliding_window_view():
    values = sample((4, 5), "int32")
    for window, axis in [((2, 3), None), (5, -1), ((2, 2), (0, 0))]:
        expected = np.lib.stride_tricks.sliding_window_view(values, window, axis)
        assert_same(xp.lib.stride_tricks.sliding_window_view(put(values), window, axis), expected)


@pytest.mark.usefixtures("place")
def test_as_strided_takes_check_bounds():
    x = xp.arange(6, dtype=xp.int32)
    assert_same(as_strided(x, (3,), (8,), check_bounds=True), np.int32([0, 2, 4]))
