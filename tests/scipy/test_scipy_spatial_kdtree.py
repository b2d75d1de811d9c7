"""Searches for neighbours, against SciPy's tree."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import spatial as theirs
from support import LAYOUTS, assert_close, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._primitives.spatial import search, tree
from xgpu._runtime.counters import totals
from xgpu.scipy.spatial import KDTree, cKDTree

REAL = narrowed("float64")


def cloud(kind, count, dimensions, seed=0):
    x = sample((count, dimensions), "float32", seed)
    if kind == "clusters":
        return x / 1000 + np.round(sample((count, 1), "float32", seed + 9))
    if kind == "outliers":
        return x * np.where(np.arange(count) % 97 == 5, 1e12, 1).astype(x.dtype)[:, None]
    return {"normal": x, "grid": np.round(2 * x), "equal": x * 0 + seed}[kind]


def check_nearest(data, queries, k, p=2, boxsize=None, layout="contiguous", **options):
    """Ties may go either way, so the indices need only have the right distances."""
    got, indices = KDTree(put(data, layout), boxsize=boxsize).query(put(queries), k, p=p, **options)
    expected = theirs.KDTree(data, boxsize=boxsize).query(queries, k, p=p, **options)[0]
    assert_close(got, expected, 8, 0 if boxsize is None else 8)
    assert indices.dtype == np.int64 and indices.shape == expected.shape
    shape = (len(queries), np.prod(expected.shape[1:], dtype=int))
    indices, expected = np.asarray(indices).reshape(shape), expected.reshape(shape)
    rows, ranks = np.nonzero(np.isfinite(expected))
    assert_array_equal(indices == len(data), np.isinf(expected))
    assert len({*zip(rows, indices[rows, ranks], strict=True)}) == len(rows)
    gaps = np.abs(data[indices[rows, ranks]].astype(float) - queries[rows])
    if boxsize is not None:
        periods = np.where(np.greater(boxsize, 0), boxsize, 1e9)
        gaps = np.minimum(gaps % periods, periods - gaps % periods)
    assert_allclose(np.linalg.norm(gaps, p, axis=1), expected[rows, ranks], 1e-5, 1e-6)


def check_within(data, queries, r, p=2, boxsize=None):
    ours = KDTree(put(data), boxsize=boxsize)
    expected = theirs.KDTree(data, boxsize=boxsize).query_ball_point(queries, r, p)
    assert ours.query_ball_point(put(queries), r, p).tolist() == expected.tolist()
    lengths = np.array([len(each) for each in expected], np.int64)
    assert_same(ours.query_ball_point(put(queries), r, p, return_length=True), lengths)


KINDS = st.sampled_from(["normal", "clusters", "outliers", "grid", "equal"])
COUNTS = st.sampled_from([0, 1, 16, 17, 33, 700, 1025])


@settings(max_examples=30)
@given(
    KINDS,
    COUNTS,
    st.sampled_from([0, 50]),
    st.sampled_from([1, 7, 40, [3, 8]]),
    st.sampled_from([3, 20]),
    st.sampled_from(LAYOUTS),
)
def test_nearest(kind, count, queries, k, dimensions, layout):
    check_nearest(
        cloud(kind, count, dimensions), cloud(kind, queries, dimensions, 1), k, layout=layout
    )


@settings(max_examples=20)
@given(st.sampled_from(["grid", "equal"]), COUNTS, st.sampled_from([3, 20]))
def test_within_includes_the_boundary(kind, count, dimensions):
    radii = np.append(np.arange(29.0) // 2, np.nan)
    check_within(cloud(kind, count, dimensions), cloud("grid", 30, dimensions, 1), radii)


@pytest.mark.parametrize("p", [1, 3, np.inf])
def test_norms(p):
    data, queries = cloud("normal", 300, 2), cloud("normal", 40, 2, 1)
    check_nearest(data, queries, 2, p, distance_upper_bound=0.25)
    check_within(data, queries, 0.5, p)
    check_within(np.round(4 * data), np.round(4 * queries), 3, p)


@pytest.mark.parametrize("dimensions", [2, 17])
def test_a_periodic_box(dimensions, place):
    sides = np.array([0, *[4.0] * (dimensions - 1)])
    data, queries = (
        np.abs(cloud("normal", 200, dimensions)) % 4,
        4 * cloud("normal", 20, dimensions, 1),
    )
    check_nearest(data, queries, 7, boxsize=sides)
    check_within(data, queries, dimensions / 3, boxsize=sides)


def test_many_queries_are_sorted_and_come_back_in_order(place):
    check_nearest(cloud("normal", 9000, 3), cloud("normal", 1500, 3, 1), 7)


def test_eps_bounds_the_error():
    data, queries = cloud("normal", 700, 3), cloud("normal", 200, 3, 1)
    exact = theirs.KDTree(data).query(queries, 7)[0]
    ratios = np.asarray(KDTree(put(data)).query(put(queries), 7, eps=1)[0]) / exact
    assert ratios.min() > 1 - 1e-6 and 1.01 < ratios.max() <= 2


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_squares_beyond_float32(scale):
    data = cloud("normal", 50, 2) * np.float32(scale)
    check_nearest(data, data[:9] / 2, 2)


def test_a_search_longer_than_a_thread_may_loop():
    """From the centre of a sphere, no box can be passed over."""
    data = cloud("normal", 90_000, 3)
    data /= np.linalg.norm(data, axis=1, keepdims=True)
    data[data.argmax(0)] /= 1.001
    data[data.argmin(0)] /= 1.002
    check_nearest(data, np.zeros((1, 3), "float32"), 7)
    check_within(data, np.zeros((2, 3), "float32"), [0.9995, 2])


@pytest.mark.parametrize("dimensions", [3, 20])
def test_searches_resume(dimensions, monkeypatch):
    monkeypatch.setattr(search, "_MAX_TURNS", 14)
    data, queries = cloud("normal", 400, dimensions), cloud("normal", 9, dimensions, 1)
    check_nearest(data, queries, 7)
    check_nearest(data, queries, 40)


def test_equal_points_end_a_search_at_once():
    ours = KDTree(xp.ones((40_000, 3), dtype=xp.float32))
    counts = []
    for point in (1, 2, 1):
        before = totals.dispatches
        ours.query(xp.full((1, 3), point), 7)[0].tolist()
        counts.append(totals.dispatches - before)
    assert counts[1] == counts[2] < 16


def test_the_host_builds_the_same_tree():
    data = cloud("normal", 100, 3).astype(REAL)
    _, order, nodes = KDTree(put(data))._tree()
    _, their_order, their_nodes = tree.kd_tree.host(data, REAL)
    assert_array_equal(np.sort(order[:96].reshape(6, 16)), np.sort(their_order[:96].reshape(6, 16)))
    assert_array_equal(nodes[1:8], their_nodes[1:8])


def test_pairs_of_trees(place):
    a, b = cloud("grid", 60, 3), cloud("grid", 45, 3, 1)
    ours, other, first, second = KDTree(put(a)), cKDTree(put(b)), theirs.KDTree(a), theirs.KDTree(b)
    assert ours.query_ball_tree(second, 2) == first.query_ball_tree(second, 2)
    assert ours.query_pairs(2) == first.query_pairs(2) and ours.query_pairs(np.nan) == set()
    assert_same(ours.query_pairs(2, output_type="ndarray"), np.array(sorted(first.query_pairs(2))))
    assert ours.count_neighbors(other, 3) == first.count_neighbors(second, 3)
    counts = first.count_neighbors(second, [0, 1, 3], cumulative=False)
    assert_same(ours.count_neighbors(other, [0, 1, 3], cumulative=False), counts)
    expected = first.sparse_distance_matrix(second, 2)
    for kind in ("dok_matrix", "coo_matrix"):
        matrix = ours.sparse_distance_matrix(other, 2, output_type=kind)
        assert (type(matrix).__name__, matrix.nnz) == (kind, expected.nnz)
        assert_allclose(matrix.toarray(), expected.toarray(), 1e-6)
    entries = ours.sparse_distance_matrix(other, 2, output_type="dict")
    assert entries == pytest.approx(dict(expected.items()))
    records = ours.sparse_distance_matrix(other, 2, output_type="ndarray")
    assert {(i, j): v for i, j, v in records} == entries
    with ext.fallback("allow"):
        weights = np.arange(60.0)
        weighted = ours.count_neighbors(ours, 2, weights=put(weights))
        assert weighted == first.count_neighbors(first, 2, weights=weights)
        assert (ours.size, ours.tree.split) == (first.size, first.tree.split)


def test_one_point_and_stacks(place):
    data = cloud("grid", 40, 3)
    ours, first = KDTree(data), theirs.KDTree(data)
    distance, index = ours.query(data[5])
    assert xp.isscalar(distance) and distance == 0 and data[index].tolist() == data[5].tolist()
    assert ours.query_ball_point(data[5], 2) == sorted(first.query_ball_point(data[5], 2))
    stack = data[:6].reshape(2, 3, 3)
    assert ours.query(stack, [2])[1].shape == (2, 3, 1)
    assert (
        ours.query_ball_point(stack, [1, 2, 3]).tolist()
        == first.query_ball_point(stack, [1, 2, 3]).tolist()
    )


def test_attributes_and_pickles():
    data = np.abs(cloud("normal", 40, 2))
    given = put(data)
    ours = KDTree(given, boxsize=9)
    given[...] = 0
    stored = pickle.dumps(ours)
    assert b"xgpu._" not in stored
    loaded, first = pickle.loads(stored), theirs.KDTree(data, boxsize=9)
    assert (type(loaded), loaded.n, loaded.m, loaded.leafsize) == (KDTree, 40, 2, 10)
    for name in ("data", "mins", "maxes", "boxsize"):
        assert_same(getattr(loaded, name), getattr(first, name))
    assert_same(loaded.query(data, 7)[1], first.query(data, 7)[1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: KDTree(x[0]), r"shape \(n, m\)"),
        (lambda x: KDTree(x * np.nan), "data must be finite"),
        (lambda x: KDTree(x, boxsize=1), "greater than the size"),
        (lambda x: KDTree(-x, boxsize=2), "negative"),
        (lambda x: KDTree(x).query(x.T), "vectors of length 3"),
        (lambda x: KDTree(x).query(x * np.nan), "must be finite"),
        (lambda x: KDTree(x).query_ball_point(x * np.inf, 1), "must be finite"),
        (lambda x: KDTree(x).query(x, [0]), "k must be"),
        (lambda x: KDTree(x).query(x, p=0.5), "p-norms"),
        (lambda x: KDTree(x).query_ball_tree(KDTree(x.T), 1), "dimensionality"),
        (lambda x: KDTree(x.repeat(20_000, 0)).query_pairs(1), "limit on a GPU"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.ones((2, 3), dtype=xp.float32))
