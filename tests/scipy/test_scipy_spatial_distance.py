"""`cdist`, `pdist` and their relatives, against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance as theirs
from support import LAYOUTS, assert_close, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu.scipy import spatial
from xgpu.scipy.spatial import distance

REAL = narrowed("float64")
WEIGHTED = "euclidean sqeuclidean cityblock chebyshev cosine correlation canberra braycurtis"
WEIGHTED = [*WEIGHTED.split(), "hamming", "jaccard", "minkowski"]
METRICS = [*WEIGHTED, "seuclidean", "mahalanobis", "jensenshannon"]


def check(a, b, metric, eps=32, **options):
    wide = [x.astype(np.float64) for x in (a, b)]
    with np.errstate(all="ignore"):
        expected = theirs.cdist(*wide, metric, **options)
    assert_close(distance.cdist(put(a), put(b, "strided"), metric, **options), expected, eps, 1)


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric(metric, place):
    a, b = (np.abs(sample((n, 5), "float32", n)).round(1) for n in (70, 18))
    options = {"p": 3.5} if metric == "minkowski" else {}
    check(a, b, metric, **options)
    if metric in ("euclidean", "chebyshev", "correlation", "hamming", "minkowski"):
        check(a, b, metric, w=np.array([1, 0, 2, 0.5, 3]), **options)


@pytest.mark.parametrize("metric", METRICS)
def test_nan_infinity_and_zeros(metric):
    a = np.array([[np.nan, 1, 2], [1, 2, np.nan], [0, 0, 0], [np.inf, 1, 1], [-1, 2, 2]], REAL)
    options = {"seuclidean": {"V": np.array([1, 2, 3])}, "mahalanobis": {"VI": np.eye(3) + 1}}
    options = options.get(metric, {"p": 3} if metric == "minkowski" else {})
    check(a, np.array([[1, 5, 3], [0, 0, 0]], REAL), metric, **options)


@given(
    st.sampled_from([0, 1, 17, 130]),
    st.sampled_from([0, 3, 65]),
    st.sampled_from([0, 1, 3, 21, 300]),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["float32", "int16"]),
)
def test_shapes_and_views(m, n, k, layout, dtype):
    a, b = sample((m, k), dtype, 1), sample((n, k), dtype, 2)
    assert_close(distance.cdist(put(a, layout), put(b)), theirs.cdist(a, b), 16)
    assert_close(distance.pdist(put(a, layout)), theirs.pdist(a), 16)


def test_points_longer_than_a_thread_may_loop():
    a = sample((3, 200_000), "float32")
    assert_close(distance.pdist(put(a), "braycurtis"), theirs.pdist(a, "braycurtis"), 256)


@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "mahalanobis"])
def test_close_points_far_from_the_origin(metric):
    x = sample((40, 3), REAL) + np.repeat([[1], [-1]], 20, 0) * 2.0**-10 / np.finfo(REAL).eps
    x = x.astype(REAL)
    options = {"V": np.arange(1.0, 4)} if metric == "seuclidean" else {}
    options = {"VI": np.eye(3) + 0.25} if metric == "mahalanobis" else options
    expected = theirs.cdist(x, x, metric, **options)
    assert_close(distance.cdist(put(x), put(x), metric, **options), expected, 8)


def test_high_powers_stay_in_range():
    x = sample((9, 4), "float32") / 1000
    expected = theirs.cdist(x, x, "minkowski", p=40)
    assert_close(spatial.distance_matrix(put(x), put(x), 40), expected, 16)
    assert_close(spatial.minkowski_distance(put(x)[:, None], put(x), 40), expected, 16)


@pytest.mark.parametrize("order", [1, 2, 37])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_squareform(order, dtype, place):
    condensed = sample((order * (order - 1) // 2,), dtype)
    square = theirs.squareform(condensed)
    assert_same(distance.squareform(put(condensed, "strided")), square)
    assert_same(distance.squareform(put(square)), condensed)


def test_out():
    x = sample((4, 3), "float32")
    for out in (xp.zeros((4, 4)), np.zeros((4, 4))):
        assert distance.cdist(put(x), x, "CB", out=out) is out
        np.testing.assert_allclose(out, theirs.cdist(x, x, "cityblock"), rtol=1e-6)


def test_other_metrics_are_fallbacks():
    x = sample((4, 9), "bool")
    with pytest.raises(ext.FallbackError, match="cdist"):
        distance.cdist(put(x), put(x), "dice")
    with ext.fallback("allow"):
        assert_close(
            distance.pdist(put(x), lambda u, v: (u & v).sum()),
            theirs.pdist(x, lambda u, v: (u & v).sum()),
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: distance.cdist(x, x[0]), "XB must be a 2-dimensional"),
        (lambda x: distance.cdist(x, x.T), "same number of columns"),
        (lambda x: distance.cdist(x, x * 1j), "complex"),
        (lambda x: distance.cdist(x, x, w=[1, 1]), "same size"),
        (lambda x: distance.cdist(x, x, w=[1, -1, 1]), "non-negative"),
        (lambda x: distance.pdist(x, out=xp.zeros(2)), "incorrect shape"),
        (lambda x: distance.pdist(x, out=xp.zeros(1, dtype=int)), "dtype"),
        (lambda x: distance.pdist(x, "mahalanobis"), "singular"),
        (lambda x: distance.squareform(x[0, :2]), "vector size"),
        (lambda x: distance.squareform(x[:, :2]), "diagonal must be zero"),
        (lambda x: distance.squareform(xp.triu(x[:, :2], k=1)), "symmetric"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.ones((2, 3)))
