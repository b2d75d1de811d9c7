"""`reduceat` and `at` on segments that are long, empty or many."""

import numpy as np
import pytest
from size_cases import bindings
from support import assert_same, put, sample

import xgpu as xp
from xgpu import ext

_RNG = np.random.default_rng(0)
STARTS = {
    "one": [0],
    "late": [8000, 8001],
    "power law": np.cumsum(np.minimum(_RNG.zipf(1.5, 60), 2000)),
    "repeated": np.sort(_RNG.integers(0, 40, 5000)) * 200,
    "each": np.arange(9000),
    "overlapping": [0, 8000, 10, 8500],
}


@pytest.mark.parametrize("starts", STARTS)
@pytest.mark.parametrize(
    ("name", "dtype", "rest", "layout"),
    [
        ("add", "int32", (), "reversed"),
        ("maximum", "float32", (), "contiguous"),
        ("logical_xor", "bool", (), "contiguous"),
        ("add", "int32", (5,), "transposed"),
        ("minimum", "int8", (2, 4), "contiguous"),
    ],
)
def test_reduceat(name, dtype, rest, layout, starts):
    x, starts = sample((9000, *rest), dtype), np.asarray(STARTS[starts])
    if dtype == "float32":
        x[8700] = np.nan
    got = getattr(xp, name).reduceat(put(x, layout), put(starts), dtype=dtype)
    assert_same(got, getattr(np, name).reduceat(x, starts, dtype=dtype))


@pytest.mark.parametrize(("index", "dtype"), [(-1, "int8"), (4, "uint8"), (2**32 + 2, "int64")])
def test_an_index_out_of_range(place, index, dtype):
    starts = np.array([0, index], dtype)
    for given in starts, xp.asarray(starts):
        with pytest.raises(IndexError, match=f"index {index} "):
            xp.add.reduceat(xp.arange(4), given)


def test_a_lone_element_is_kept_as_it_is():
    assert xp.gcd.reduceat(put(np.int32([-4, -6, 9])), [0, 1]).tolist() == [-4, 3]
    assert xp.signbit(xp.add.reduceat(put(np.float32([-0.0, -0.0, -0.0])), [0, 1])).all()


def test_indices_from_the_host_take_no_wait():
    x = put(sample(9000, "float32"))
    with ext.record() as ledger:
        xp.add.reduceat(x, STARTS["power law"])
        xp.maximum.at(x, STARTS["repeated"], x[:5000] + 1)
    assert ledger.bytes_downloaded == 0


@pytest.mark.parametrize("size", [30, 9000])
def test_at(place, size):
    x, values = sample((size, 3), "int32"), sample((4000, 3), "int32", 1)
    indices = np.minimum(np.random.default_rng(0).zipf(1.3, 4000), size) - 1
    got = xp.asarray(x.copy())
    xp.minimum.at(got, xp.asarray(indices), xp.asarray(values))
    np.minimum.at(x, indices, values)
    assert_same(got, x)


@pytest.mark.parametrize("count", [3, 40_000])
def test_operands_that_span_many_buffers(count):
    x = -abs(sample(90_000, "float32"))
    starts = np.linspace(5, 60_000, count).astype(np.int32)
    with bindings(8, 1 << 16):
        assert_same(xp.maximum.reduceat(put(x), starts), np.maximum.reduceat(x, starts))
