"""`xgpu.scipy.sparse.csgraph`, against SciPy's."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse import csgraph as theirs

import xgpu as xp
from tests.support import assert_close, assert_same, narrowed, sample
from xgpu import ext
from xgpu._primitives.sparse import components
from xgpu.scipy import sparse
from xgpu.scipy.sparse import csgraph


def graph(nodes, edges, dtype="float32", seed=0):
    """With loops, duplicates, explicit zeros and isolated nodes."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(0, nodes, (2, edges))
    weights = rng.integers(0, 4, edges) + (1j * rng.integers(0, 3, edges) if "x" in dtype else 0)
    return scipy.sparse.coo_array((weights.astype(dtype), tuple(ends)), (nodes, nodes))


def ours(matrix):
    if isinstance(matrix, np.ndarray):
        return xp.asarray(matrix.copy())
    return getattr(sparse, type(matrix).__name__)(matrix)


def assert_components(given, **options):
    count, labels = csgraph.connected_components(ours(given), **options)
    expected = theirs.connected_components(given, **options)
    assert type(count) is int and count == expected[0]
    assert_same(labels, expected[1])


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "dia", "array"])
@pytest.mark.parametrize("edges", [0, 20, 45])
def test_weak_components(place, format, edges):
    given = graph(50, edges, seed=edges).asformat(format)
    assert_components(given)
    assert_components(given, directed=False, connection="strong")


def test_which_elements_of_a_dense_graph_are_edges(place):
    given = np.diag(np.float32([np.nan, 1, np.inf, -2, -np.inf, 1e-9]), 1)
    assert_components(given)
    assert csgraph.connected_components(given, return_labels=False) == 5


@pytest.mark.parametrize("budget", [8, components._BUDGET])
@pytest.mark.parametrize("shape", ["path", "shuffled path", "star", "random"])
def test_large_components(monkeypatch, shape, budget):
    monkeypatch.setattr(components, "_BUDGET", budget)
    n = 3000 if budget == 8 else 200_000
    nodes = np.random.default_rng(0).permutation(n) if "shuffled" in shape else np.arange(n)[::-1]
    ends = nodes[1:], np.full(n - 1, n - 1) if shape == "star" else nodes[:-1]
    given = scipy.sparse.coo_array((np.ones(n - 1, np.float32), ends), (n, n))
    assert_components(graph(n, n * 2 // 3) if shape == "random" else given)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "array"])
def test_strong_components_are_a_fallback(format):
    given = graph(40, 70).asformat(format)
    with pytest.raises(ext.FallbackError, match="connected_components"):
        csgraph.connected_components(ours(given), connection="strong")
    with ext.fallback("allow"):
        assert_components(given, connection="strong")


def test_strong_components_with_an_edge_stored_twice():
    given = sparse.csr_array(([1, 1, 1, 1], [1, 1, 2, 1], [0, 2, 3, 4]), (3, 3))
    with ext.fallback("allow"):
        count, labels = csgraph.connected_components(given, connection="strong")
    assert (count, labels.tolist()) == (2, [1, 0, 0])


@pytest.mark.parametrize("format", ["csr", "coo", "dia", "array"])
@pytest.mark.parametrize("dtype", ["int32", "float32", "complex64"])
@pytest.mark.parametrize("place", ["cpu"], indirect=True)
def test_laplacian(place, format, dtype):
    assert_laplacians(format, dtype)


@pytest.mark.parametrize(("format", "dtype"), [("csr", "float32"), ("array", "float32")])
def test_laplacian_in_kernels(format, dtype):
    assert_laplacians(format, dtype)


def assert_laplacians(format, dtype):
    given, x = graph(9, 14, dtype).asformat(format), sample((9, 2), "float32")
    names = "normed", "use_out_degree", "symmetrized"
    for flags in itertools.product([False, True], repeat=3):
        options = dict(zip(names, flags, strict=True), return_diag=True)
        matrix = ours(given)
        got, degrees = csgraph.laplacian(matrix, **options)
        expected, expected_degrees = theirs.laplacian(given.copy(), **options)
        if format != "array":
            assert got.format == expected.format
            got, expected, matrix = got.toarray(), expected.toarray(), matrix.toarray()
        assert_same(matrix, given if format == "array" else given.toarray())
        assert got.dtype == narrowed(expected.dtype)
        assert degrees.dtype == narrowed(expected_degrees.dtype)
        assert_close(got.astype("complex64"), expected.astype("complex64"), 8)
        assert_close(degrees.astype("complex64"), expected_degrees.astype("complex64"), 8)
        for form in "function", "lo":
            times, _ = csgraph.laplacian(ours(given), form=form, **options)
            expected = theirs.laplacian(given, form=form, **options)[0](x).astype("complex64")
            assert_close(times(xp.asarray(x)).astype("complex64"), expected, 8, 10)
            assert_close(times(xp.asarray(x[:, 0])).astype("complex64"), expected[:, 0], 8, 10)


@pytest.mark.parametrize("format", ["coo", "array"])
def test_laplacian_in_place_and_in_another_dtype(format):
    given = graph(9, 14).asformat(format)
    matrix, expected = ours(given), theirs.laplacian(graph(9, 14).toarray(), dtype="int16")
    converted = csgraph.laplacian(matrix, dtype="int16")
    assert csgraph.laplacian(matrix, copy=False) is matrix
    for got, dtype in (converted, "int16"), (matrix, "float32"):
        assert_same(got.toarray() if format == "coo" else got, expected.astype(dtype))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: csgraph.connected_components(xp.ones((2, 3))), ValueError, "square"),
        (lambda: csgraph.connected_components(xp.eye(2), connection="x"), ValueError, "'weak'"),
        (lambda: csgraph.laplacian(sparse.csr_array((2, 3))), ValueError, "square"),
        (lambda: csgraph.laplacian(xp.eye(2), form="x"), ValueError, "form"),
        (lambda: csgraph.laplacian(xp.eye(2, dtype=bool)), TypeError, "bool"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()
