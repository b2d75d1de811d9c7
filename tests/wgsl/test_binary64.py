"""Float64 has NumPy's bits. Under the baseline profile and on other drivers it is in software."""

import numpy as np
import pytest
from support import DEVICE

import xgpu as xp
from conformance.binary64 import BASIC, LIMITS, operands
from xgpu import ext

COUNT = 20_000


@pytest.fixture(autouse=True)
def wide_device():
    with DEVICE.with_precision("f64"), np.errstate(all="ignore"):
        yield


def assert_bits(x, expected):
    got = ext.gather(x)
    assert got.dtype == expected.dtype
    np.testing.assert_array_equal(got, expected)
    zeros = expected == 0
    np.testing.assert_array_equal(np.signbit(got[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize("name", [*BASIC, "remainder"])
def test_basic_operations(name):
    given = operands(0, COUNT)[: getattr(np, name).nin]
    assert_bits(getattr(xp, name)(*map(xp.asarray, given)), getattr(np, name)(*given))


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_casts_of_integers(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    whole = rng.integers(limits.min, limits.max, COUNT, dtype, True)
    whole >>= rng.integers(0, limits.bits, COUNT).astype(dtype)
    whole[:4] = 0, limits.min, limits.max, limits.max - 1023
    assert_bits(xp.asarray(whole).astype(xp.float64), whole.astype("float64"))
    real = whole * 0.99
    assert_bits(xp.asarray(real).astype(dtype), real.astype(dtype))


def test_casts_of_float32():
    narrow = np.frombuffer(np.random.default_rng(0).bytes(4 * COUNT), "float32")
    assert_bits(xp.asarray(narrow).astype(xp.float64), narrow.astype("float64"))
    ties = (narrow.astype("float64") + np.nextafter(narrow, np.float32(0))) / 2
    values = np.concat(
        [ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), operands(0, COUNT)[0]]
    )
    assert_bits(xp.asarray(values).astype(xp.float32), values.astype("float32"))


def test_a_fused_chain_with_masks_and_indices_stays_on_the_device():
    def chain(m, x):
        y = x * x / 3 - x
        inside = (y > 0) & ~(y > 2)
        y = m.where(inside, y, 0.0) + inside * 0.5
        y[y < 0.25] = 1
        return m.take(y, m.argsort(y, stable=True))[inside] - m.max(y)

    values = np.random.default_rng(0).normal(size=1000)
    x = xp.asarray(values)
    with ext.record() as ledger:
        got = chain(xp, x)
    assert ledger.bytes_downloaded <= 8 and not ledger.fallbacks
    assert_bits(got, chain(np, values))


@pytest.mark.parametrize(
    "formula",
    ["m.sum(x, axis=0)", "m.cumsum(x, axis=1)", "m.var(x)", "x @ x.T", "(x + 1j) / (x - 2j)"],
)
def test_sums_and_products_keep_every_digit(formula):
    values = np.random.default_rng(0).uniform(1, 2, (40, 50))
    got = eval(formula, {"m": xp, "x": xp.asarray(values)})
    expected = eval(formula, {"m": np, "x": values})
    np.testing.assert_allclose(ext.gather(got), expected, rtol=8 * LIMITS.eps, strict=True)


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_whole_numbers_are_not_spaced_in_float32(precision):
    device = DEVICE.with_precision(precision)
    spaced = xp.linspace(1_700_000_000, 1_700_000_060, 4, dtype=xp.int64, device=device)
    assert spaced.tolist() == list(range(1_700_000_000, 1_700_000_061, 20))


@pytest.mark.parametrize(
    ("name", "low", "high"), [("exp", -700, 700), ("log", 0.3, 3), ("sinh", -1, 1)]
)
def test_polynomials_hold_to_the_ends_of_their_ranges(name, low, high):
    values = np.concat([np.linspace(low, high, 2001), high * np.logspace(-320, 0, 99)])
    expected = getattr(np, name)(values)
    errors = ext.gather(getattr(xp, name)(xp.asarray(values))) - expected
    assert np.all(np.abs(errors) <= 2 * np.spacing(np.abs(expected)))


@pytest.mark.parametrize("least_tiled", [0, 2**31])
def test_a_transform_of_several_passes(least_tiled, monkeypatch):
    monkeypatch.setattr("xgpu._primitives.fft.transform.MIN_TILED_SIZE", least_tiled)
    values = np.random.default_rng(0).normal(size=(3, 512)).view("c16")
    expected = np.fft.fft(values)
    error = np.linalg.norm(ext.gather(xp.fft.fft(xp.asarray(values))) - expected)
    assert error < 4 * np.finfo("f8").eps * np.linalg.norm(expected)
