"""Products and traces."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy_cases import case, table
from support import (
    DTYPES,
    FLOATS,
    LAYOUTS,
    assert_close,
    assert_same,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext
from xgpu._api.operands import compute
from xgpu._engine.primitive import primitive
from xgpu._primitives.product import gram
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


def test_a_product_with_its_own_transpose_computes_one_triangle(monkeypatch):
    monkeypatch.setattr(gram, "_MIN_TERMS", 0)
    x = put(sample((521, 257), "float32"))
    assert gram.is_gram(x, x.T) and not gram.is_gram(x[1:], x[:-1].T)
    assert_same(x @ x.T, ext.gather(x @ x.copy().T))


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
        (3001, 16, 30, ("contiguous", "transposed")),
        (3, 9001, 100, ("transposed", "contiguous")),
        (8, 4096, 128, ("contiguous", "contiguous")),
        (3, 4108, 131, ("contiguous", "offset")),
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


@pytest.mark.parametrize(
    ("m", "k", "n", "dtypes", "layout"),
    [
        (8, 4100, 128, ("float16", "float16"), "contiguous"),
        (3, 4097, 41, ("float32", "int8"), "offset"),
        (1001, 70, 12, ("float16", "float16"), "contiguous"),
        (12, 70, 1004, ("float32", "uint16"), "contiguous"),
        (9, 7, 5, ("int16", "float32"), "transposed"),
        (300, 70, 9, ("float32", FLOATS[-1]), "transposed"),
    ],
)
def test_a_thin_product_reads_a_narrower_factor_as_it_is(m, k, n, dtypes, layout):
    a, b = sample((m, k), dtypes[0], small=True), sample((k, n), dtypes[1], 1, small=True)
    expected = (a.astype("f8") @ b.astype("f8")).astype(np.result_type(a, b))
    assert_same(put(a, layout) @ put(b, layout), expected)


@pytest.mark.parametrize(
    ("left", "n", "dtype"), [((8200, 32), 32, "float32"), ((2, 40_000, 7), 5, "float16")]
)
def test_many_short_rows_meet_a_transposed_matrix(left, n, dtype):
    a, b = sample(left, "float32", small=True), sample((n, left[-1]), dtype, 1, small=True)
    assert_same(put(a) @ put(b).T + 1, a @ b.T + 1)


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


A, B, V, CUBE = (
    sample(shape, "float32", seed, small=True)
    for seed, shape in enumerate([(3, 4), (4, 3), 4, (2, 4, 3)])
)
Z = sample(4, "complex64", small=True)
N = A.astype("int32")
SQUARE = A @ B


test_products = table(
    [case("dot", *pair) for pair in [(A, B), (A, V), (V, V), (A, CUBE), (CUBE, A), (2, A), (Z, Z)]],
    case("dot", A, B, np.zeros((3, 3), "float32")),
    case("dot", A, A).raises(),
    case("vdot", Z, Z),
    case("vdot", A, B),
    case("inner", A, V),
    case("inner", CUBE, B),
    case("outer", A, V),
    case("outer", V, V, np.zeros((4, 4), "float32")),
    case("linalg.outer", A, V).raises(),
    case("kron", a=A, b=V),
    case("matmul", SQUARE, SQUARE, out=SQUARE),
    case("matmul", N, B, dtype="float32"),
    case("matmul", A, B, dtype="int32").raises(),
    case("matmul", A, B, out=np.zeros((3, 3), "int32")).raises(),
    case("vecdot", A, V, np.zeros(3, "float32")),
    case("vecdot", N, N, axis=0, keepdims=True, dtype="float32"),
    case("tensordot", CUBE, A, 1),
    case("tensordot", CUBE, A, (1, 1)),
    case("tensordot", CUBE, A, np.array([[1], [1]])),
    case("linalg.norm", V, np.array(1)).only("device", "numpy"),
    case("linalg.tensordot", CUBE, B, axes=2),
    case("linalg.multi_dot", [A, B, A, B]),
    case("linalg.multi_dot", [V, B, A, V]),
    case("linalg.multi_dot", [A, B, A], out=np.zeros((3, 4), "float32")),
    case("linalg.multi_dot", [A, B]),
    case("linalg.multi_dot", [A]).raises(),
    case("linalg.multi_dot", [A, V, A]).raises(),
)


test_traces_and_crosses = table(
    case("trace", CUBE),
    case("trace", CUBE, 1, 2, 1),
    case("trace", N, out=np.zeros((), "float32")),
    case("linalg.trace", CUBE),
    case("trace", V).raises(),
    case("cross", B, B[0]),
    case("cross", A, B, 0, 1, 0),
    case("cross", A, A[::-1], axis=0),
    case("linalg.cross", B, B[::-1]),
    case("cross", A, A).raises(),
)


def test_cross_of_vectors_in_the_plane():
    """NumPy refuses them from 2.5, so it gets their third components."""
    for a, b in [(B[:, :2], B[::-1, 1:]), (B[:, :2], B), (B, B[0, :2])]:
        spatial = [np.insert(x, 2, 0, axis=-1) if x.shape[-1] == 2 else x for x in (a, b)]
        part = 2 if a.shape[-1] == b.shape[-1] else slice(None)
        assert_same(xp.cross(put(a), put(b)), np.cross(*spatial)[..., part])


def test_matvec_and_vecmat():
    assert_same(xp.matvec(put(CUBE.mT), put(Z)), CUBE.mT @ Z)
    assert_same(xp.vecmat(put(Z), put(CUBE)), Z.conj() @ CUBE)
    assert_same(xp.matvec(A, put(A), out=xp.zeros((3, 3), dtype="float32")), A @ A.T)
    with pytest.raises(ValueError, match=r"vecmat: matrices \(3, 4\) do not match"):
        xp.vecmat(V, A)


@pytest.mark.usefixtures("place")
def test_products_take_their_core_axes_anywhere():
    a, b = sample((2, 3, 4), "int32", small=True), sample((3, 4, 2), "int32", 1, small=True)
    x, y, axes = put(a), put(b), [(0, 1), (0, 2), (2, 0)]
    assert_same(xp.matmul(x, y, axes=axes), np.matmul(a, b, axes=axes))
    axes = [(1, 0), 0, (0,)]
    assert_same(xp.matmul(x, y[0, 0], axes=axes), np.matmul(a, b[0, 0], axes=axes))
    for options in [{"axes": [0, 2]}, *[{"axes": [0, 2, *n], "keepdims": True} for n in ([], [1])]]:
        assert_same(xp.vecdot(x, y, **options), np.vecdot(a, b, **options))
    assert_same(xp.matvec(x, y[..., 0], axes=[(0, 1), 0, 0]), np.einsum("ijk,jk->ik", a, b[..., 0]))
    assert_same(xp.vecmat(y[..., 0], x, axes=[0, (1, 0), 1]), np.einsum("jk,ijk->ki", b[..., 0], a))
    result = xp.matmul(x[0], y[0], signature="ff->f", casting="same_kind", order="F")
    assert_same(result, np.float32(a[0] @ b[0]))
    assert result.flags.f_contiguous
    for axes, error in [([(0, 1)] * 2, ValueError), ([0, 0, 0], np.exceptions.AxisError)]:
        with pytest.raises(error, match=r"matmul: .*axes"):
            xp.matmul(x, y, axes=axes)
