"""The labels, measurements and distances of `xgpu.scipy.ndimage`, against SciPy's."""

import numpy as np
import pytest
import scipy.ndimage

import xgpu as xp
from tests.support import assert_close, assert_same, narrowed, put, sample
from xgpu import ext
from xgpu.scipy import ndimage

LABELS = np.random.default_rng(0).integers(0, 6, (8, 9)).astype(np.int32)
INDEX = np.array([3, 1, 9, 3], np.int32)


def assert_alike(got, expected):
    if isinstance(expected, tuple | list) or getattr(expected, "dtype", None) == "O":
        for ours, theirs in zip(got, expected, strict=True):
            assert_alike(ours, theirs)
    elif not isinstance(got, xp.Array):
        assert got == pytest.approx(expected, nan_ok=True) if np.isscalar(got) else got == expected
    elif got.dtype.kind == "f":
        assert_close(got, np.asarray(expected, narrowed(expected.dtype)), 16, 1)
    else:
        assert_same(got, np.asarray(expected))


def check(name, values, *arguments, layout="contiguous", **options):
    with np.errstate(invalid="ignore"):
        expected = getattr(scipy.ndimage, name)(values, *arguments, **options)
    assert_alike(getattr(ndimage, name)(put(values, layout), *arguments, **options), expected)


def mask(shape, share):
    return np.random.default_rng(shape).random(shape) < share


@pytest.mark.parametrize("shape", [(1,), (37, 101), (64, 64), (300, 3), (9, 1, 10, 35)])
def test_label(shape):
    sparse = mask((3,) * len(shape), 0.3)
    for structure in (None, np.ones_like(sparse), sparse | np.flip(sparse)):
        for share in (0.2, 0.6, 0.95):
            check("label", mask(shape, share), structure, layout="reversed")


def test_label_of_a_long_winding_path():
    path = np.ones((70_001, 3), bool)
    path[1::4, 1:] = path[3::4, :2] = False
    labels, count = ndimage.label(put(path))
    assert count == 1
    assert_same(labels, path.astype(np.int32))


def test_label_writes_output_only_if_the_count_fits(place):
    dots, out = put(np.arange(600) % 2 == 0), xp.zeros(600, dtype=xp.uint8)
    with pytest.raises(RuntimeError, match="bit-depth"):
        ndimage.label(dots, output=out)
    assert not out.any()
    assert ndimage.label(dots[:10], output=out[:10]) == 5 == out[8]
    with pytest.raises(AssertionError, match="symmetric"):
        ndimage.label(dots, [1, 1, 0])


@pytest.mark.parametrize("name", ["sum_labels", "variance", "median", "extrema", "center_of_mass"])
def test_measurements(place, name):
    x = np.abs(sample(LABELS.shape, "float32"))
    for regions in [(), (LABELS,), (LABELS, 2), (LABELS, INDEX), (LABELS, [])]:
        check(name, x, *regions, layout="transposed")


@pytest.mark.parametrize("shape", [(50, 41), (400, 401)])
def test_sums_and_means_of_small_and_large_images(place, shape):
    labels = np.random.default_rng(0).integers(-2, 12, shape).astype(np.int16)
    x = np.where(labels == 0, np.nan, sample(shape, "float32", small=True))
    check("mean", x, labels, [[3, -1], [99, 3]], layout="offset")
    check("sum_labels", x > 0, labels, INDEX)


@pytest.mark.parametrize("dtype", ["int8", "int64", "float32"])
def test_extremes_by_label(place, dtype):
    x = np.random.default_rng(1).permutation(LABELS.size).reshape(LABELS.shape) - 30
    x = (x * (2**31 + 1 if dtype == "int64" else 1)).astype(dtype)
    if dtype == "float32":
        x.flat[np.argmax(LABELS == 3)] = np.nan
    check("extrema", x, LABELS, INDEX)


def test_histograms_and_places(place):
    check("histogram", (sample(LABELS.shape, "float32") * 2).round(), -1, 2, 3, LABELS, INDEX)
    check("find_objects", LABELS * (LABELS != 2) - (LABELS == 0))
    check("find_objects", LABELS.astype(np.int64) << 31, 3)
    got = ndimage.value_indices(put(LABELS), ignore_value=0)
    expected = scipy.ndimage.value_indices(LABELS, ignore_value=0)
    assert_alike(list(got.items()), list(expected.items()))


def test_measurements_by_index_read_nothing():
    x, labels, index = put(sample(LABELS.shape, "float32")), put(LABELS), put(INDEX)
    with ext.record() as ledger:
        for measure in (ndimage.mean, ndimage.maximum, ndimage.median):
            ext.evaluate(measure(x, labels, index))
    assert ledger.bytes_downloaded == 0


@pytest.mark.parametrize("shape", [(70,), (37, 101), (3, 600), (9, 1, 10, 35)])
@pytest.mark.parametrize("share", [1, 0.998, 0.7])
def test_distances(place, shape, share):
    x = mask(shape, share)
    check("distance_transform_edt", x, return_indices=True)
    check("distance_transform_edt", x, [0.5, 2, 1, 1.5][: x.ndim], return_indices=True)
    check("distance_transform_cdt", x, "chessboard")
    check("distance_transform_bf", x, "taxicab", return_indices=True)


def test_distances_along_a_long_axis():
    x = np.ones((2, 70_000), bool)
    x[0, 3] = x[1, -1] = False
    check("distance_transform_edt", x)


def test_equally_near_zeros_are_chosen_as_in_scipy(place):
    x, knight = mask((9, 11), 0.9), np.array([[1, 0, 0], [1, 1, 1], [0, 0, 1]], bool)
    for metric in ("chessboard", "taxicab", knight):
        check("distance_transform_cdt", x, metric, return_indices=True)
    for metric in ("chessboard", "euclidean"):
        check("distance_transform_bf", x, metric, return_indices=True)


def test_a_metric_may_have_any_dtype():
    x = mask((9, 11), 0.9)
    got = ndimage.distance_transform_cdt(put(x), np.ones((3, 3)))
    assert_same(got, scipy.ndimage.distance_transform_cdt(x, "chessboard"))


def test_distances_are_written_to_given_arrays(place):
    x, out = mask((9, 11), 0.9), xp.zeros((2, 9, 11), dtype=xp.int32)
    assert ndimage.distance_transform_edt(put(x), None, False, True, indices=out) is None
    assert_same(out, scipy.ndimage.distance_transform_edt(x, None, False, True))
    with pytest.raises(RuntimeError, match="return_indices must be True"):
        ndimage.distance_transform_edt(put(x), indices=out)
    with pytest.raises(RuntimeError, match="wrong shape"):
        ndimage.distance_transform_edt(put(x), distances=out)
