"""The functions that take, choose, write and make indices."""

import numpy as np
import pytest
from numpy_cases import Fixed, case, table
from support import (
    assert_same,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext

ROWS, COLUMNS = np.array([2, 0, -1, 2]), np.array([[1], [-2]], np.int8)


@pytest.mark.parametrize("axis", [0, -1, None])
def test_take(axis):
    a = sample((4, 5), "int16")
    assert_same(xp.take(put(a, "strided"), put(ROWS), axis=axis), np.take(a, ROWS, axis))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_take_along_axis(axis):
    a, indices = sample((4, 5, 4), "float32"), sample((4, 1, 4), "int32", small=True)
    taken = xp.take_along_axis(put(a, "reversed"), put(indices), axis=axis)
    assert_same(taken, np.take_along_axis(a, indices, axis))


V, A, T = (np.arange(1, n + 1, dtype=np.int32) for n in (5, 12, 24))
A, T = A.reshape(3, 4), T.reshape(2, 3, 4)
S, E, F = np.array(7, np.int32), A[:0], sample((3, 4), "float32")
MASK = A % 3 == 0


def ints(*values):
    return Fixed(np.array(values, np.int32))


test_taking = table(
    [case("take", A, ints(-5, 0, 13), 1, mode=mode) for mode in ("wrap", "clip")],
    case("take", np.arange(300, dtype=np.int32), np.int8([-1, 5]), mode="wrap"),
    case("take", a=A, indices=[[1], [-1]]),
    case("take", V, [True, False]),
    case("take", V, 2),
    case("take", S, [0], 0),
    case("take", V, [4, 3, 2, 1, 0], out=V),
    case("take", V, [5]).raises(),
    case("take", E, [0], 0, mode="wrap").raises(),
    case("take", V, [0], mode="mirror").raises(),
    case("take_along_axis", arr=A, indices=A % 4, axis=1),
    case("take_along_axis", A, V, None),
    case("choose", Fixed(A % 3), [A, A[0], A[:, :1]]).over(["int32", "bool"]),
    case("choose", MASK, [F, 1.5]),
    [case("choose", V - 2, [10, 20, 30], mode=mode) for mode in ("wrap", "clip")],
    case("choose", A[0] % 2, T),
    case("choose", T % 3, A),
    case("choose", 1, A),
    case("choose", V % 2, [V, -V], out=np.zeros(5, np.int32)),
    [case("choose", numbers, [1, 2]).raises() for numbers in (V, -V % 2 - 1, F)],
    case("choose", V, []).raises(),
    case("compress", [0, 1], A, 0),
    case("compress", MASK[0], A),
    [case("compress", MASK[0, :0], x, axis) for x in (A, E) for axis in (None, 0)],
    case("compress", [True, False, True, False, False], A, axis=1, out=np.zeros((3, 2), np.int32)),
    case("compress", [0, 0, 0, 1], A, 0).raises(),
    case("compress", MASK, A).raises(),
    case("extract", A % 3, A.T),
    case("select", [MASK, A[0] > 2], [A, -1], 99),
    case("select", [MASK], [F]),
    case("select", [MASK, True], [1, 2], default=0.5),
    [case("select", *given).raises() for given in [([], []), ([MASK], []), ([A], [1])]],
    case("piecewise", A, [MASK, A > 8], [lambda v: -v, 5]),
    case("piecewise", A, [MASK], [0, lambda v, a, b: v * a + b], 2, b=1),
    case("piecewise", V, V > 9, [lambda v: 1 // 0]),
    case("piecewise", V, [True, False, True, False, True], [1]),
    case("piecewise", S, [False, True], [1, lambda v: v + 1]),
    case("piecewise", A, [MASK], [1, 2, 3]).raises(),
    case("apply_along_axis", lambda v, by: v[0] * by, 0, A, 2),
    case("apply_along_axis", lambda v: v[:2, None] + v, 1, T),
    [case("apply_along_axis", len, -1, x) for x in (A, V)],
    case("apply_along_axis", len, 1, E).raises(),
    case("apply_over_axes", lambda x, axis: x.max(axis), T, [0, -1]),
    case("apply_over_axes", lambda x, axis: x[0, 0], T, 0).raises(),
)


test_writing = table(
    case("put", V, ints(0, -1, 0), V[:2]).over(["int32", "bool"]),
    case("put", A.T, [[1], [6]], -1),
    case("put", v=3.7, ind=[0], a=V),
    [case("put", V, [-7, 9], [0, -1, -2], mode) for mode in ("wrap", "clip")],
    case("put", V, [0], []),
    case("put", V, [0, 5], 0).raises(),
    case("put_along_axis", arr=A, indices=V, values=-V, axis=None),
    case("put_along_axis", A, A[:, :1] % 3, 0, 1),
    [case("putmask", x, MASK, values) for x in (A, A.T) for values in (0, -V, T)],
    case("putmask", A, A % 2, A[::-1]),
    case("putmask", A, MASK[0], 0).raises(),
    [case("place", x, MASK, values) for x in (A, A.T) for values in (0, -V[:3], T)],
    case("place", A, A < 0, []),
    case("place", A, MASK, []).raises(),
    case("copyto", A, A[::-1]),
    case("copyto", A, A[0], where=MASK),
    case("copyto", A[:, 1:], A[:, :-1], where=[True, False, True]),
    case("copyto", src=F[None] * 4, dst=A, casting="unsafe"),
    case("copyto", F, 2, where=False),
    [case("copyto", A, src).raises() for src in (F, 1.5, V, T)],
    case("copyto", A, 0, where=A).raises(),
    [case("fill_diagonal", x, val) for x in (A, A.T, T[:, :2, :2]) for val in (0, [-1, -2], V)],
    case("fill_diagonal", T.reshape(8, 3), [-1, -2], wrap=True),
    [case("fill_diagonal", x, 0).raises() for x in (V, T)],
)


test_indices = table(
    [case("diag", x, k) for x in (V, A) for k in (0, -1, 2)],
    case("diag", T).raises(),
    case("diagflat", A[:2, :2], -1),
    [case("diag_indices", *given) for given in [(3,), (2, 3)]],
    case("diag_indices_from", A[:, :3]),
    case("diag_indices_from", A).raises(),
    [
        case(name, *given)
        for name in ("tril_indices", "triu_indices")
        for given in [(4,), (3, 1, 5), (5, -2, 3), (3, 7), (3, -7), (0,)]
    ],
    [case(name, A, 1) for name in ("tril_indices_from", "triu_indices_from")],
    case("triu_indices_from", T).raises(),
    case("mask_indices", 3, lambda m, k: m * (k > 0), 1),
    [case("indices", *given) for given in [((2, 3),), ((2, 1, 2), "float32"), ((),), ((0, 2),)]],
    case("indices", (2, 3), sparse=True),
    case(lambda xp: xp.indices(len(x) for x in (A, V))),
    case(lambda xp: xp.fromfunction(xp.add, iter((2, 3)), dtype="int32")),
    case(lambda xp, v: (xp.tile(v, iter((2, 2))), xp.broadcast_to(v, iter((2, 5)))), V),
    case("ix_", V, MASK[0], [], [1, 2]),
    case("ix_", A).raises(),
    [case("unravel_index", A, (2, 7), order) for order in "CF"],
    case("unravel_index", indices=5, shape=(2, 3)),
    [case("unravel_index", x, (2, 6)).raises() for x in (A, -V, F)],
    [case("ravel_multi_index", (A % 3, A[0]), (3, 5), order=order) for order in "CF"],
    case("ravel_multi_index", A[:2] - 3, (2, 3), mode=("clip", "wrap")),
    case("ravel_multi_index", (1, 2), (2, 3)),
    [case("ravel_multi_index", x, (2, 9)).raises() for x in ((V, V), (V,), (0, -V), (F, F))],
    case(lambda xp: list(xp.ndindex(2, 2))),
    case(lambda xp, a: [(index, int(value)) for index, value in xp.ndenumerate(a)], A.T),
    case(lambda xp, a: (a[xp.s_[1:, ::2]], a[xp.index_exp[1]]), A),
    case(lambda xp, a: [int(u + v) for u, v in xp.broadcast(a[:, :1], a[0])], A),
    case(lambda xp, a: ((b := xp.broadcast(a, 1)).shape, b.size, b.ndim, b.numiter, b.index), A),
    case("broadcast", A, V).raises(),
)


def brackets(name, *key, alone=False):
    def index(xp, *key):
        return getattr(xp, name)[key[0] if alone else key]

    index.__name__ = name
    return case(index, *key)


SLICES = np.s_[:3, 5:1:-2, 0:1:0.25, -1:1:5j, 2:9:1j, np.float32(1) : 3, 3:1]
test_brackets = table(
    [brackets(name, one, alone=True).close() for name in ("mgrid", "r_", "c_") for one in SLICES],
    [brackets(name, SLICES[0], one).close() for name in ("mgrid", "ogrid") for one in SLICES[:6]],
    brackets("ogrid", SLICES[1], alone=True),
    case(lambda xp, n: xp.mgrid[:n, 1:n], S),
    brackets("r_", V, 0, S, SLICES[0]),
    brackets("r_", F[0], 1, 2.5),
    brackets("r_", 1, 2.5),
    [brackets("r_", text, V, V) for text in ("0,2", "1,2,0", "0,3,1", "-1,3,-2", "-1")],
    brackets("c_", A, V[:3], SLICES[0]),
    brackets("c_", 1, 2),
    brackets("r_", "x", V).raises("r_"),
    brackets("r_", A, V).raises("r_"),
)


def test_what_needs_no_count_reads_nothing():
    x, mask, computed = put(A), put(MASK), put(V) * 7
    with ext.record() as ledger:
        xp.place(x, mask, computed)
        xp.put(x, computed, 0, mode="wrap")
        xp.insert(x, [1, 3], 0)
        xp.pad(x, 2, "median")
        x[xp.triu_indices_from(x)]
        x[xp.unravel_index(xp.ravel_multi_index(xp.indices((2, 2)), (3, 4)), (3, 4))]
    assert ledger.bytes_downloaded == 0


def test_an_ndarray_is_written_by_numpy():
    host = V.copy()
    xp.put(host, [0], 7)
    assert host[0] == 7
    xp.put(host, [0], 1)
    with pytest.raises(TypeError, match="put: can only write to an xgpu array, not a list"):
        xp.put([1], [0], 0)
    with ext.fallback("allow"):
        np.put(host, put(V[:1]), 0)
    assert host.tolist() == [1, 0, 3, 4, 5]
    np.copyto(host, put(-V), where=put(V > 3))
    assert host.tolist() == [1, 0, 3, -4, -5]


def test_text_is_chosen_on_the_host():
    with ext.fallback("allow"):
        assert np.select([put(V) > 4], ["+"], "-").tolist() == list("----+")
        assert np.choose(put(V), ["a", "b"], mode="wrap").tolist() == list("babab")


@pytest.mark.parametrize("order", ["C", "F"])
def test_unravel_index(order):
    flat = np.array([[0, 23], [7, 13]])
    pairs = zip(
        xp.unravel_index(put(flat), (2, 3, 4), order),
        np.unravel_index(flat, (2, 3, 4), order),
        strict=True,
    )
    for got, expected in pairs:
        assert_same(got, expected)


@pytest.mark.parametrize(
    ("axis", "indices"), [(1, [[3, -1], [0, 1], [2, 2]]), (0, [[1]]), (None, [5, 0])], ids=str
)
def test_put_along_axis(axis, indices):
    expected, indices = sample((3, 4), "float32"), np.array(indices)
    x, values = put(expected, "transposed"), sample(indices.shape, "float32", 1)
    xp.put_along_axis(x, put(indices), put(values), axis)
    np.put_along_axis(expected, indices, values, axis)
    assert_same(x, expected)


@pytest.mark.usefixtures("place")
def test_choose_casts_to_out():
    assert_same(xp.choose([1, 0], [[1.5, 2.5], 3.5], xp.zeros(2, "int32")), np.int32([3, 2]))


@pytest.mark.usefixtures("place")
def test_the_method_choose_takes_each_choice_as_an_argument():
    first, second = put([1, 2]), put([3, 4])
    assert_same(put([1, 0]).choose(first, second), [3, 2])
    assert_same(second, [3, 4])
