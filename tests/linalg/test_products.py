import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, FLOATS, LAYOUTS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._api.operands import compute
from xgpu._engine.primitive import primitive
from xgpu._primitives.product.gemm import gemm


def factors(left, right, dtype):
    """Small integers, whose products are exact in every dtype."""
    return sample(left, dtype, small=True), sample(right, dtype, 1, small=True)


@given(
    shapes=hnp.mutually_broadcastable_shapes(
        signature=np.matmul.signature, max_dims=2, min_side=0, max_side=21
    ),
    dtype=st.sampled_from(DTYPES),
    layouts=st.tuples(st.sampled_from(LAYOUTS), st.sampled_from(LAYOUTS)),
)
def test_matmul_over_shapes_and_layouts(shapes, dtype, layouts):
    a, b = factors(*shapes.input_shapes, dtype)
    assert_same(put(a, layouts[0]) @ put(b, layouts[1]), a @ b)


@pytest.mark.parametrize("dtype", DTYPES)
def test_tiled_matmul_in_every_dtype(dtype):
    a, b = factors((2, 37, 70), (70, 45), dtype)
    assert_same(put(a) @ put(b), a @ b)


@pytest.mark.parametrize(
    ("m", "k", "n", "layouts"),
    [
        (1536, 32, 1408, ("contiguous", "contiguous")),
        (1539, 19, 1411, ("transposed", "transposed")),
        (100, 40_001, 100, ("transposed", "contiguous")),
        (130, 1001, 67, ("strided", "reversed")),
        (3000, 100, 10, ("contiguous", "transposed")),
        (3000, 100, 3, ("contiguous", "transposed")),
        (3, 9001, 100, ("transposed", "contiguous")),
        (37, 8192, 5, ("transposed", "offset")),
        (7, 50, 1000, ("offset", "contiguous")),
        (3, 200_003, 2, ("contiguous", "contiguous")),
        (20_001, 100, 1, ("contiguous", "contiguous")),
        (1, 20_001, 100, ("contiguous", "contiguous")),
    ],
)
def test_each_variant_of_matmul(m, k, n, layouts):
    a, b = factors((m, k), (k, n), "float32")
    assert_same(put(a, layouts[0]) @ put(b, layouts[1]), a @ b)


def test_a_bool_product_is_not_true_throughout():
    a, b = sample((37, 70), "float32") > 1.2, sample((70, 45), "float32", 1) > 1.2
    assert_same(put(a) @ put(b), a @ b)


def test_many_small_pages_take_one_dispatch():
    a, b = factors((70_001, 4, 4), (4, 4), "float32")
    x, y = put(a), put(b)
    with ext.record() as ledger:
        product = x @ y
    assert ledger.dispatches == 1
    assert_same(product, a @ b)


def test_a_transposed_factor_is_not_copied():
    a = sample((200, 90), "float32")
    x = put(a)
    with ext.record() as ledger:
        gram = x.T @ x
    assert ledger.dispatches == 1
    assert_close(gram, a.T.astype("f8") @ a, scale=200, dtype="float32")


def test_nan_beyond_the_edge_of_a_view_stays_out():
    padded = np.full((72, 72), np.nan, np.float32)
    padded[:33, :35] = a = sample((33, 35), "float32", small=True)
    x = put(padded)[:33, :35]
    assert_same(x @ x.T, a @ a.T)
    assert_same(x.T @ x, a.T @ a)


@pytest.mark.parametrize("size", [9, 80])
def test_gemm_accumulates_into_part_of_its_own_storage(size):
    a = sample((size, size), "float32", small=True)
    x = put(a)

    @primitive(writes=1)
    def update(whole):
        top, bottom = whole.slice(0, 0, 4), whole.slice(0, 4, None)
        gemm(bottom.slice(1, 0, 4), top.slice(1, 4, None), bottom.slice(1, 4, None), alpha=-1)

    compute("gemm", update, x)
    a[4:, 4:] -= a[4:, :4] @ a[:4, 4:]
    assert_same(x, a)


def test_matmul_in_place_and_reflected():
    a, b = factors((3, 4), (4, 4), "int32")
    x = put(a)
    assert_same(b @ x.T, b @ a.T)
    x @= put(b)
    assert_same(x, a @ b)


@pytest.mark.parametrize("axes", [0, 1, ((0, 2), (1, 0)), ((-1,), (0,))])
def test_tensordot(axes):
    a, b = factors((3, 4, 5), (5, 3, 2), FLOATS[-1])
    assert_same(xp.tensordot(put(a), put(b), axes=axes), np.tensordot(a, b, axes))


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
def test_vector_products(dtype):
    a, b = factors((4, 3, 5), (3, 1), dtype)
    x, y = put(a), put(b)
    assert_same(xp.vecdot(x, y, axis=-2), np.vecdot(a, b, axis=-2))
    assert_same(xp.linalg.cross(x, y, axis=-2), np.cross(a, b, axis=-2))
    assert_same(xp.linalg.outer(x[0, 0], y[:, 0]), np.outer(a[0, 0], b))


@settings(max_examples=10)
@given(shapes=st.tuples(*[hnp.array_shapes(min_dims=0, max_dims=3, max_side=4)] * 2))
def test_kron(shapes):
    a, b = factors(*shapes, "float32")
    assert_same(xp.linalg.kron(put(a), put(b, "transposed")), np.kron(a, b))


@pytest.mark.parametrize("offset", [0, 2, -1, 9])
def test_diagonal_and_trace(offset):
    a = sample((2, 4, 6), "int16")
    assert_same(xp.linalg.diagonal(put(a), offset=offset), np.linalg.diagonal(a, offset=offset))
    assert_same(xp.linalg.trace(put(a), offset=offset), np.linalg.trace(a, offset=offset))
