"""Vector and matrix norms against NumPy, and at the ends of the range, where NumPy overflows."""

import numpy as np
import pytest
from support import COMPLEXES, DEVICE, FLOATS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext, linalg

ORDERS = [2, 1, 0, np.inf, -np.inf, 3, -1, 0.5, -2.5]
devices = pytest.mark.parametrize("device", [DEVICE, "cpu"], ids=["gpu", "cpu"])


def exact(a):
    return a.astype(np.complex128)


@devices
@pytest.mark.parametrize(
    ("dtype", "order"),
    [("float32", order) for order in ORDERS] + [(d, 2) for d in FLOATS[1:] + COMPLEXES],
)
def test_vector_norm(device, dtype, order):
    a = sample((5, 40), dtype)
    a[0, 3] = a[1] = 0
    result = linalg.vector_norm(xp.asarray(a, device=device), axis=1, ord=order)
    with np.errstate(divide="ignore"):
        assert_close(
            result, np.linalg.vector_norm(exact(a), axis=1, ord=order), 8, dtype=a.real.dtype
        )


@pytest.mark.parametrize("axis", [None, 0, (2, 0), ()])
@pytest.mark.parametrize("order", [2, 3])
def test_axes(axis, order):
    a = sample((3, 4, 8), "float32")
    expected = np.linalg.vector_norm(exact(a), axis=axis, ord=order, keepdims=True)
    assert_close(
        linalg.vector_norm(put(a), axis=axis, ord=order, keepdims=True),
        expected,
        8,
        dtype="float32",
    )


@devices
@pytest.mark.parametrize(
    ("dtype", "order"), [("float32", 3), ("float32", -2), *[(d, 2) for d in FLOATS + COMPLEXES]]
)
def test_badly_scaled(device, dtype, order):
    a, real = sample((40,), dtype), np.finfo(dtype)
    scales = np.array([real.max / 64, real.tiny * 1024, 1], real.dtype)
    result = linalg.vector_norm(xp.asarray(scales[:, None] * a, device=device), axis=1, ord=order)
    assert_close(result, scales * np.linalg.vector_norm(exact(a), ord=order), 8, dtype=real.dtype)


@pytest.mark.parametrize("order", [2, 3])
def test_special_values(order):
    a = np.ones((4, 40), "float32")
    a[:, 5] = [np.inf, np.nan, -3e38, 3e38]
    a[:, 9] = [1e-30, 3e38, 1e-30, 3e38]
    expected = np.float32([np.inf, np.nan, 3e38, np.inf])
    assert_close(linalg.vector_norm(put(a), axis=1, ord=order), expected)


def test_the_2_norm_of_an_expression_is_one_pass():
    a, b = (sample((2**20,), "float32", seed) for seed in range(2))
    x, y = put(a), put(b)
    with ext.record() as summing:
        xp.sum(x)
    with ext.record() as ledger:
        result = linalg.vector_norm(x - y)
    assert ledger.dispatches == summing.dispatches > 0
    assert_close(result, np.linalg.norm(exact(a - b)), dtype="float32")


@devices
def test_empty_and_integer_input(device):
    empty = xp.ones((2, 0), dtype=xp.float32, device=device)
    for order in (2, 1, 0, np.inf, 3):
        assert_same(linalg.vector_norm(empty, axis=1, ord=order), np.zeros(2, "float32"))
    result = linalg.vector_norm(xp.asarray([-128, 96], dtype=xp.int8, device=device))
    assert (
        float(result) == 160
        and result.dtype
        == xp.__array_namespace_info__().default_dtypes(device=result.device)["real floating"]
    )


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norm(order):
    a = sample((2, 4, 8), "float32")
    expected = np.linalg.matrix_norm(exact(a), ord=order, keepdims=True)
    assert_close(
        linalg.matrix_norm(put(a), ord=order, keepdims=True), expected, 16, dtype="float32"
    )


@pytest.mark.parametrize(
    ("shape", "order", "axis"),
    [((3, 4, 8), None, None), ((8,), 1, None), ((4, 8), 1, None), ((3, 4, 8), np.inf, (2, 0))],
)
@pytest.mark.parametrize("keepdims", [False, True])
def test_norm(shape, order, axis, keepdims):
    a = sample(shape, "float32")
    expected = np.linalg.norm(exact(a), order, axis, keepdims)
    assert_close(linalg.norm(put(a), order, axis, keepdims), expected, dtype="float32")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: linalg.vector_norm(x, ord="fro"), "vector_norm: ord .* 'fro'"),
        (lambda x: linalg.vector_norm(x[:0], ord=-np.inf), r"vector_norm: shape \(0, 2, 2\)"),
        (lambda x: linalg.matrix_norm(x, ord=3), "matrix_norm: ord .* not 3"),
        (lambda x: linalg.matrix_norm(x[0, 0]), r"matrix_norm: .*\(2,\)"),
        (lambda x: linalg.norm(x, 2), r"norm: expected one axis or two"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.ones((2, 2, 2)))
