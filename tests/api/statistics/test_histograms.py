"""Histograms in one dimension and in several."""

import numpy as np
import pytest
from numpy_cases import Host, case, table
from support import assert_same, put, sample

import xgpu as xp
from xgpu import ext

V, W = sample(200, "float32"), sample(200, "float32", 1, small=True)
N = sample(200, "int32", small=True)
ODD = np.where(W == 3, np.float32([np.nan, np.inf, -np.inf, 1e30] * 50), W)
EDGES = np.float32([-2, -1, -1, 0.5, 2, 2])
POINTS = np.stack([V, W, V[::-1]], axis=1)
RULES = ["auto", "doane", "fd", "rice", "scott", "sqrt", "sturges"]


def of_arrays(*cases):
    """NumPy takes a list for float64, so its edges are not those of a device that narrows it."""
    return [one.only("device", "numpy", "ndarrays") for one in cases]


test_histogram = table(
    case("histogram", [1.0, 2.0, 2.0, 5.0], 4, weights=[1, 2, 3, 4]),
    of_arrays(
        case("histogram", V),
        case("histogram", V.reshape(10, 20), 300, (-1, 1)),
        case("histogram", ODD, 4, (-2, 2)),
        case("histogram", ODD, EDGES),
        case("histogram", N, [-3, 0, 1, 3]),
        case("histogram", N, 6),
        case("histogram", V, 5, weights=W),
        case("histogram", V, EDGES, weights=N),
        case("histogram", V, 5, density=True).close(),
        case("histogram", np.ones(200, "float32"), 3),
        case("histogram", V[:0], 3),
        case("histogram", 1e6 + W / 8, 6),
        *[case("histogram_bin_edges", V, rule) for rule in RULES],
    ),
    case("histogram_bin_edges", N, "sqrt", (-2, 2)),
    case("histogram", ODD).raises(),
    case("histogram", V, 0).raises(),
    case("histogram", V, 2.5).raises(),
    case("histogram", V, "best").raises(),
    case("histogram", V, 3, (1, 0)).raises(),
    case("histogram", V, EDGES[::-1]).raises(),
    case("histogram", V, weights=W[1:]).raises(),
    case("histogram", V, "auto", weights=W).raises(),
)

test_several_dimensions = table(
    case("histogram2d", [1.0, 2.0, 5.0], [0, 4, 4], 2),
    of_arrays(
        case("histogram2d", V, W),
        case("histogram2d", V, ODD, [3, 4], [None, (-2, 2)], weights=W),
        case("histogram2d", V, W, Host([-1, 0, 0.5, 2]), density=True).close(),
        case("histogram2d", V, W, [EDGES, 2]),
        case("histogramdd", POINTS, (2, 3, 4)),
        case("histogramdd", [V, W], 3),
        case("histogramdd", V, 3),
    ),
    case("histogramdd", POINTS, (2, 3)).raises(),
    case("histogram2d", V, W[1:]).raises(),
)


def test_values_on_and_beside_each_edge_fall_in_numpys_bins():
    edges = np.linspace(0.1, 0.7, 67, dtype="float32")
    values = np.concatenate([edges, np.nextafter(edges[1:], 0), np.nextafter(edges, 1)])
    assert_same(xp.histogram(put(values), 66, (0.1, 0.7))[0], np.histogram(values, edges)[0])


def test_stones_rule():
    assert_same(xp.histogram_bin_edges(put(V), "stone"), np.histogram_bin_edges(V, "stone"))


@pytest.mark.parametrize("bins", [8, [-1.0, 0.0, 2.0]])
def test_known_edges_need_no_read(bins):
    x = put(V)
    with ext.record() as ledger:
        xp.histogram(x, bins, (-1, 1))
    assert ledger.bytes_downloaded == 0
