"""What Direct3D 12's compilers get wrong. `make test-drivers` runs these there."""

import numpy as np
import pytest
from support import assert_close, assert_same, put, sample

import xgpu as xp


def test_both_halves_of_a_wide_cell_are_read():
    a = 4 * np.eye(34, dtype=np.complex64)
    a[32, 0], a[33, 0] = 1, 1j
    expected = np.linalg.cholesky(a.astype(complex)).astype(a.dtype)
    assert_close(xp.linalg.cholesky(put(a)), expected, scale=1)


@pytest.mark.parametrize("dtype", ["int64", "complex64"])
@pytest.mark.parametrize("size", [2, 3, 7])
def test_both_halves_of_a_wide_cell_are_written(dtype, size):
    a = sample(size, dtype)
    assert_same(-put(a), -a)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16"])
def test_a_shift_brings_in_no_bit_of_a_neighbour(dtype):
    a = sample(64, dtype)
    assert_same(put(a) >> 1, a >> 1)


@pytest.mark.parametrize("wider", ["uint16", "int32", "uint32", "int64", "uint64"])
def test_nor_does_a_shift_of_a_promoted_byte(wider):
    a, counts = sample(64, "uint8"), np.arange(64, dtype="uint8") % 9
    assert_same(put(a) >> put(counts.astype(wider)), a >> counts.astype(wider))
    # So many are fused, and the compiler then sees that the counts are small.
    a = sample(2**20, "uint8")
    x, wide = xp.astype(put(a), getattr(xp, wider)), a.astype(wider)
    assert_same(x >> (x >> 5), wide >> (wide >> 5))


def test_types_that_share_a_representation_meet_in_one_kernel():
    i, z = np.arange(70_000), np.full(5, 1 + 1j, np.complex64)
    assert_same(put(i) // 7, i // 7)
    assert_same(xp.cumulative_sum(put(i)), np.cumsum(i))
    assert_same(xp.astype(put(i), xp.uint64), i.astype(np.uint64))
    assert_same(put(i.astype("int8")) // put(np.int32([7])), i.astype("int8") // np.int32([7]))
    assert_close(put(z) ** put(z), (z.astype(complex) ** z).astype(z.dtype))


def test_a_negated_value_is_taken_apart():
    a, b = np.float32([1, 2]), np.float32([1, 0])
    assert_close(xp.logaddexp(put(a), put(b)), np.logaddexp(a.astype(float), b).astype("f4"))


@pytest.mark.parametrize("name", ["tan", "tanh"])
def test_the_signs_of_complex_zeros_are_kept(name):
    parts = [0.0, -0.0, 0.5, -0.5]
    z = np.array([complex(x, y) for x in parts for y in parts], np.complex64)
    got, expected = np.asarray(getattr(xp, name)(put(z))), getattr(np, name)(z)
    np.testing.assert_array_equal(np.signbit(got.view("f4")), np.signbit(expected.view("f4")))


@pytest.mark.parametrize("shape", [(9000,), (3000, 2)])
def test_a_carry_is_picked_out_and_not_summed_with_the_others(shape):
    sums = xp.cumulative_sum(put(np.full(shape, -0.0, np.float32)), axis=0)
    assert np.signbit(np.asarray(sums)).all()


def test_a_subnormal_is_not_taken_for_zero():
    a = np.float32([0, 3e-42, -5e-43, -0.0, 1e-44])
    assert_same(xp.astype(put(a), xp.bool), a != 0)
    assert_same(xp.count_nonzero(put(a)), np.count_nonzero(a))
    assert_same(xp.sign(put(a)), np.sign(a))


def test_a_page_of_four_complex_numbers_is_a_quad():
    a = np.complex64([[4, 2j], [-2j, 5]])
    assert_same(xp.linalg.cholesky(put(a)), np.complex64([[2, 0], [-1j, 2]]))
    assert_same(xp.linalg.inv(put(a)), np.complex64([[5, -2j], [2j, 4]]) / 16)
