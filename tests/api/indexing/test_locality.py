"""Writes to large tables, whose indices are first grouped, and what is kept of reads."""

import numpy as np
import pytest
from support import assert_same, forget_plans, put

import xgpu as xp
from xgpu import ext

SIZE = 70_001


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    monkeypatch.setattr("xgpu._primitives.order.locality.MIN_TABLE_BYTES", 1 << 16)
    monkeypatch.setattr("xgpu._primitives.order.tallies._MIN_MARKED_BINS", 1 << 10)
    forget_plans()
    yield
    forget_plans()


def indices_of(kind):
    rng = np.random.default_rng(0)
    return {
        "distinct": rng.permutation(SIZE),
        "repeated": rng.integers(0, SIZE, SIZE),
        "negative": rng.integers(-SIZE, SIZE, SIZE),
        "ascending": np.arange(SIZE) // 2 * 2,
    }[kind]


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("distinct", "int64"), *[(kind, "float32") for kind in ("repeated", "negative", "ascending")]],
)
def test_writes(kind, dtype):
    indices, values = indices_of(kind), (np.arange(SIZE) * -3).astype(dtype)
    places, expected, x = put(indices), np.ones(SIZE, dtype), xp.ones(SIZE, dtype)
    # The second write learns whether the indices are distinct.
    for _ in range(2):
        expected[indices], x[places] = values, put(values)
        assert_same(x, expected)
    if kind == "distinct":
        np.minimum.at(expected, indices, values[::-1])
        xp.minimum.at(x, places, put(values)[::-1])
        assert_same(x, expected)


@pytest.mark.parametrize("kind", ["repeated", "ascending"])
def test_sets(kind):
    indices = indices_of(kind)
    x = put(indices)
    assert_same(xp.unique(x - 99), np.unique(indices - 99))
    assert_same(xp.isin(x * 2 - 200, x - 99), np.isin(indices * 2 - 200, indices - 99))
    assert_same(xp.unique_inverse(x).inverse_indices, np.unique_inverse(indices).inverse_indices)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_a_vector_is_written_through_a_mask(dtype):
    expected = (np.arange(3 * 5001) % 100).astype(dtype).reshape(3, -1)
    mask = np.random.default_rng(0).random((2, 5001)) < np.linspace(-0.5, 1.5, 5001)
    x, values = put(expected), np.arange(2 * mask.sum(), dtype="int32")[::-2] % 200
    with pytest.raises(ValueError, match="setitem"):
        x[1:][put(mask)] = put(values[1:])
    expected[1:][mask], x[1:][put(mask)] = values, put(values, "reversed")
    assert_same(x, expected)


def test_a_view_is_read_once_until_it_is_written():
    x, edges = put(np.arange(40)) + 0, put(np.arange(60)) + 0

    def bytes_read():
        with ext.record() as ledger:
            x[edges[:30]], xp.digitize(x, edges[::2]), xp.histogram(x, edges[::2])
        return ledger.bytes_downloaded

    assert bytes_read() and not bytes_read()
    with pytest.raises(IndexError):
        x[edges[20:50]]
    edges[4] = 99
    with pytest.raises(IndexError):
        x[edges[:30]]
    with pytest.raises(ValueError, match="rise"):
        xp.digitize(x, edges[::2])
