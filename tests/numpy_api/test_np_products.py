"""Products and traces, with NumPy's arguments."""

import numpy as np
import pytest
from numpy_cases import case, table
from support import assert_same, put, sample

import xgpu as xp

A, B, V, CUBE = (
    sample(shape, "float32", seed, small=True)
    for seed, shape in enumerate([(3, 4), (4, 3), 4, (2, 4, 3)])
)
Z = sample(4, "complex64", small=True)
N = A.astype("int32")
SQUARE = A @ B
PATH = ["einsum_path", (0, 2), (0, 1)]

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

test_einsum = table(
    case("einsum", "ij,jk", A, B, out=np.zeros((3, 3), "float32")),
    case("einsum", "ij->j", N.astype("int8") * 40, out=np.zeros(4, "int32")),
    case("einsum", "ij->ji", A),
    case("einsum", "ij,jk,kl->il", A, B, A, optimize=PATH),
    case("einsum", "ij->i", A, dtype="int32", casting="safe").raises(),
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


def test_einsum_path_is_numpys_and_is_checked():
    path = xp.einsum_path("ij,jk,k", put(A), put(B), put(V[:3]))
    assert path == np.einsum_path("ij,jk,k", A, B, V[:3])
    with pytest.raises(ValueError, match=r"einsum: the path's step \(0, 2\)"):
        xp.einsum("ij,jk", A, B, optimize=PATH)
