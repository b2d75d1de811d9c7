import array_api_strict
import numpy as np
import pytest
import xarray as xr
from support import assert_same, put

VALUES = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
POINTS = xr.DataArray([2, 0], dims="point")


@pytest.mark.parametrize(
    "key",
    [
        {"x": [0, 2], "y": [1, 3]},
        {"x": [0, 2], "z": [4, 0, 1]},
        {"x": 1, "y": slice(1, 3), "z": [3, 2]},
        {"x": POINTS, "z": POINTS},
        {"y": POINTS, "z": POINTS + 1},
    ],
)
def test_xarray_reads_and_writes_what_it_does_in_numpy(key):
    ours, theirs = (xr.DataArray(x, dims=("x", "y", "z")) for x in (put(VALUES), VALUES.copy()))
    assert ours[key].dims == theirs[key].dims
    assert_same(ours[key].data, theirs[key].data)
    for array in (ours, theirs):
        array[key] = -array[key]
    assert_same(ours.data, theirs.data)


def test_other_libraries_are_left_alone():
    other = xr.DataArray(array_api_strict.asarray(VALUES), dims=("x", "y", "z"))
    with pytest.raises(TypeError, match="Vectorized indexing is not supported"):
        other.isel(x=POINTS, y=POINTS)
