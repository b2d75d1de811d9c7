"""Float64 products keep their bound, by whichever route an adapter without float64 takes them."""

from fractions import Fraction

import numpy as np
import pytest
from support import DEVICE

import xgpu as xp
from xgpu import ext
from xgpu._compiler.sweeps import full
from xgpu._primitives.product import gemm, ozaki

EPS, SMALLEST = np.finfo("float64").eps, np.finfo("float64").smallest_subnormal
M, K, N = 9, 37, 10
exact = np.vectorize(Fraction, otypes=[object])


@pytest.fixture(autouse=True)
def by_residues_at_any_size(monkeypatch):
    monkeypatch.setattr(ozaki, "_MIN_ORDER", 2)
    monkeypatch.setattr(ozaki, "_MIN_PRODUCTS", 1)
    with DEVICE.with_precision("f64"), np.errstate(all="ignore"):
        yield


def multiplied(a, b):
    return ext.gather(xp.asarray(a) @ xp.asarray(b))


def assert_within_bound(got, a, b):
    errors = abs(exact(got) - exact(a) @ exact(b))
    bounds = a.shape[-1] * (Fraction(EPS) * (abs(exact(a)) @ abs(exact(b))) + Fraction(SMALLEST))
    assert np.all(errors <= bounds)


def scales(kind, rng):
    """Powers of two for the elements of each factor."""
    inner = rng.integers(-200, 200, K)
    return {
        "alike": (0, 0),
        "by line": (rng.integers(-400, 400, (M, 1)), rng.integers(-400, 400, N)),
        "opposed": (inner, -inner[:, None]),
        "spread": (rng.integers(-12, 12, (M, K)), rng.integers(-12, 12, (K, N))),
        "wild": (rng.integers(-300, 300, (M, K)), rng.integers(-300, 300, (K, N))),
        "subnormal factor": (-1060, 1000),
        "subnormal result": (-530, -520),
        "nearly overflowing": (510, 505),
    }[kind]


@pytest.mark.parametrize("density", [1, 0.1])
@pytest.mark.parametrize(
    "kind",
    [
        *("alike", "by line", "opposed", "spread", "wild"),
        *("subnormal factor", "subnormal result", "nearly overflowing"),
    ],
)
def test_each_element_is_within_its_bound(kind, density):
    rng = np.random.default_rng(0)
    a, b = (
        np.ldexp(rng.normal(size=shape) * (rng.random(shape) < density), powers)
        for shape, powers in zip([(M, K), (K, N)], scales(kind, rng), strict=True)
    )
    assert_within_bound(multiplied(a, b), a, b)


def test_whole_numbers_and_cancellations_are_exact():
    rng = np.random.default_rng(0)
    a, b = rng.integers(-(2**23), 2**23, (M, K)), rng.integers(-(2**23), 2**23, (K, N))
    a[0], b[:, 1] = 0, 0
    a[1, 2:], b[:2, 0] = 0, (a[1, 1], -a[1, 0])
    np.testing.assert_array_equal(multiplied(a * 1.0, b * 1.0), a @ b)


def test_nan_and_infinity_reach_only_their_own_lines():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 9, (M, K)) * 1.0, rng.integers(0, 9, (K, N)) * 1.0
    a[1, 2], a[3, 4], b[5, 6], a[7], b[:, 8] = np.nan, np.inf, -np.inf, 1e300, 1e300
    np.testing.assert_allclose(multiplied(a, b), (a[..., None] * b).sum(1), rtol=K * EPS)


def test_splits_groups_and_blocks_of_a_broadcast_stack(monkeypatch):
    monkeypatch.setattr(ozaki, "_MAX_DEPTH", 16)
    monkeypatch.setattr(ozaki, "_GROUP_ELEMENTS", 8000)
    monkeypatch.setattr(ozaki, "MAX_RESULTS", 50)
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, K, 8)), rng.normal(size=(K, 8))
    assert_within_bound(ext.gather(xp.asarray(a).mT @ xp.asarray(b)), a.mT, b)


def test_the_greatest_residues_do_not_overflow_a_long_sum():
    # The scaled factors are 64 modulo 128.
    a = np.full((2, 5000), 2.0**-60 * 64)
    a[:, 0] = 0.75
    a = np.concat([a, a * 4, np.full_like(a, np.nextafter(1, 0))])[::2]
    assert_within_bound(multiplied(a, a.T), a, a.T)


def test_complex_factors():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(M, 2 * K)).view(complex), rng.normal(size=(K, 2 * N)).view(complex)
    got, left = multiplied(a, b), np.concat([a.real, a.imag], axis=1)
    assert_within_bound(got.real, left, np.concat([b.real, -b.imag]))
    assert_within_bound(got.imag, left, np.concat([b.imag, b.real]))


def test_factors_of_one_scale_need_no_sums_term_by_term(monkeypatch):
    def spoilt(a, b, known):
        return full(a.target, known.shape, np.nan, a.dtype)

    monkeypatch.setattr(gemm, "_dots", spoilt)
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(M, K)), rng.normal(size=(K, N))
    assert_within_bound(multiplied(a, b), a, b)
