"""The functions that reshape, join, split, index and write, against NumPy's."""

import pickle

import numpy as np
import pytest
from numpy_cases import Fixed, case, table
from support import assert_same, put, sample

import xgpu as xp
from xgpu import ext

# Each dtype compiles kernels of its own, so most cases share one. These differ in storage.
WIDTHS = ["bool", "int16", "complex64"]
V, A, T = (np.arange(1, n + 1, dtype=np.int32) for n in (5, 12, 24))
A, T = A.reshape(3, 4), T.reshape(2, 3, 4)
S, E, F = np.array(7, np.int32), A[:0], sample((3, 4), "float32")
MASK = A % 3 == 0


def ints(*values):
    return Fixed(np.array(values, np.int32))


test_views = table(
    [case("ravel", x, order) for x in (A, A.T, A[:, ::2], A[::-1], S) for order in "CFAK"],
    case("ravel", T.transpose(1, 2, 0), order="K"),
    case("ravel", np.broadcast_to(V[:, None], (5, 2)), "K").only("device"),
    case("ravel", A, "X").raises(),
    [case("reshape", x, (2, -1), order) for x in (A, A.T, A[::-1]) for order in "CFA"],
    case("reshape", A, shape=[12], copy=True),
    case("reshape", A, -1, order="F", copy=False).raises(),
    case("reshape", A, -1, order="K").raises(),
    case("broadcast_to", array=V, shape=(2, 5), subok=True),
    case("broadcast_arrays", A, A[0], 1, subok=False),
    case("broadcast_shapes", (2, 1), 3),
    case("expand_dims", a=A, axis=[0, -1]),
    [case("squeeze", A[None, :1], axis) for axis in (None, 0, (0, 1))],
    case("squeeze", A, 0).raises(),
    [case("flip", A, axis) for axis in (None, 1, (0, -1))],
    [case(name, x) for name in ("fliplr", "flipud") for x in (A, T)],
    case("fliplr", V).raises(),
    case("flipud", S).raises(),
    [case("rot90", T, k, axes) for k in range(-1, 4) for axes in [(0, 1), (-1, 0)]],
    case("rot90", A, 180 / 90),
    [case("rot90", A, 1, axes).raises() for axes in [(0, 0), (0, 2), (0,)]],
    [case("rollaxis", T, axis, start) for axis in (0, -1) for start in (0, 1, 3, -1)],
    case("rollaxis", T, 0, 4).raises(),
    case("moveaxis", a=T, source=[0, 1], destination=[-1, 0]),
    case("swapaxes", a=T, axis1=0, axis2=-1),
    [case(name, T, axes) for name in ("transpose", "permute_dims") for axes in (None, [1, 0, 2])],
    case("transpose", T, (0, 1)).raises(),
    case("unstack", A, axis=1),
    [case(f"atleast_{n}d", *given) for n in (1, 2, 3) for given in [(V,), (S, V, A, T, 1.5), ()]],
    [case("diagonal", T, *given) for given in [(), (1,), (-1, 2, 0), (9, 1, 2)]],
    [case("diagonal", *given).raises() for given in [(V,), (A, 0, 1, 1), (A, 0, 0, 2)]],
    case("lib.stride_tricks.sliding_window_view", A, 2, axis=1, writeable=False),
    case("lib.stride_tricks.as_strided", V, (3, 3), (4, 4)),
    case("lib.stride_tricks.as_strided", A[1], (2, 2), (-16, 8)).only("device"),
    case("lib.stride_tricks.as_strided", A, shape=(2, 3)),
    [
        case(name, *pair).only("device", "numpy")
        for name in ("shares_memory", "may_share_memory")
        for pair in [(A, A.T), (A[:, 0], A[:, 1]), (A[0], A[1]), (A, V), (A, [1])]
    ],
)

test_splitting = table(
    [case("split", A, where, 1) for where in (2, [1, 3], [3, 1, 9], [-1], [], ints(1, 2))],
    [case("array_split", V, count) for count in (1, 3, 7, 2.0)],
    [case(name, T, [1]) for name in ("hsplit", "vsplit", "dsplit")],
    case("hsplit", V, 5),
    [case(name, x, 1).raises() for name, x in [("hsplit", S), ("vsplit", V), ("dsplit", A)]],
    case("split", V, 2).raises(),
    case("array_split", V, 0).raises(),
)

test_joining = table(
    case("concatenate", (A, A[::-1]), 1).over(WIDTHS),
    case("concatenate", [A, F[:1]]),
    case("concatenate", T, axis=-1),
    case("concatenate", [F, 1.5], None),
    case("concat", [A, V], axis=None, dtype="float32"),
    case("concatenate", [F, F], dtype="int32", casting="unsafe"),
    case("concatenate", [V, V], 0, out=np.zeros(10, np.float32)),
    case("concatenate", [V, V], out=np.zeros(9, np.int32)).raises(),
    case("concatenate", [F], out=A).raises(),
    case("concatenate", [A], out=A, dtype="int32").raises(),
    case("concatenate", [A, F], casting="no").raises(),
    [case("concatenate", parts).raises() for parts in ([], [A, V], [S, S], [A, A.T])],
    case("stack", arrays=[V, V], axis=1, dtype="float32"),
    case("stack", [T[0, 1], T[0, 0]], out=A[1:]),
    [
        case(name, parts)
        for name in ("vstack", "hstack", "dstack", "column_stack")
        for parts in ([S, S], (V, V[::-1]), [A, A], [T])
    ],
    case("vstack", [A, A[0]], dtype="float32"),
    case("hstack", [V, 1]),
    case("hstack", [F], dtype="int32").raises(),
    case("column_stack", [A, A[:, 0]]),
    case("vstack", [A, V]).raises(),
    [case("append", *given) for given in [(A, V), (V, 1), (A, A, 1), (F, 1.5), (V, [])]],
    case("append", A, V, 0).raises(),
    [case("block", x) for x in (A, [V, S], [[A, A], [A[0], A[1]]], [[[V]], [[V]]], [T, T], [1, 2])],
    [case("block", x).raises() for x in ([V, (V,)], [[V], V], [[V], []], [[A], [V]])],
    [case("roll", A, *given) for given in [(5,), (1, 0), ([1, -1], [0, 1])]],
    case("tile", A=V, reps=[2, 2]),
    case("tile", A, 1),
    [case("resize", x, shape) for x in (V, S, E) for shape in (3, (3, 4), 0)],
    case("resize", V, -1).raises(),
)

test_editing = table(
    [
        case("delete", A, obj, axis)
        for axis in (None, 1)
        for obj in (-1, slice(1, 3), slice(3, 1), slice(None, None, -2), [0, -1, 0], [], ints(2))
    ],
    case("delete", A, Fixed(MASK[:, 2]), 0),
    [case("delete", *given) for given in [(E, [], 0), (E, [1], 1), (S, 0), (V, np.array(1))]],
    case("insert", V, Fixed(V > 3), 0),
    [case("delete", V, obj).raises() for obj in (5, [5], ints(-6), [True], 1.5)],
    [
        case("insert", V, obj, 9)
        for obj in (0, 5, -1, [4, 0, 4, -5], slice(1, 4, 2), [], ints(5, 1))
    ],
    case("insert", V, [3, 1, 3], [7.5, 8.5, 9.5]),
    case("insert", V, 2, V),
    case("insert", A, [1, 7], 0),
    case("insert", A, 1, V[:3], axis=1),
    case("insert", A, [1], V[:3], axis=1),
    case("insert", A, 1, A[:2], axis=0),
    case("insert", T, -1, A[:2, :3], axis=2),
    case("insert", A, (0, 2), A[:, :2], axis=1),
    case("insert", E, [0, 0], A[:2], axis=0),
    [case("insert", V, obj, 0).raises() for obj in (6, -6, [0, 6], [[1, 2]])],
    case("insert", V, [0, 1], V).raises(),
    case("insert", A, 0, V, 0).raises(),
    [
        case("trim_zeros", x, trim).only("device", "numpy", "ndarrays")
        for x in (np.pad(V, (1, 2)), V, 0 * V, V[:0], np.pad(A, ((1, 0), (2, 1))))
        for trim in ("fb", "f", "B")
    ],
    case("trim_zeros", np.pad(A, 1), axis=1).only("device", "numpy"),
    case("trim_zeros", V, "x").raises(),
)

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

UNEVEN = ((1, 2), (5, 0))
test_padding = table(
    [
        case("pad", x, UNEVEN, mode, **options).close(8, 1)
        for x in (A * A % 11, F)
        for mode, options in [
            *[(mode, {}) for mode in ("maximum", "minimum", "mean", "median", "linear_ramp")],
            ("mean", {"stat_length": ((2, 9), (3, 1))}),
            ("linear_ramp", {"end_values": (5, -4)}),
            ("reflect", {"reflect_type": "odd"}),
            ("symmetric", {"reflect_type": "odd"}),
        ]
    ],
    [
        case("pad", x, (23, 9), mode, reflect_type="odd")
        for x in (V * V, V[:1], V[:2])
        for mode in ("reflect", "symmetric")
    ],
    [case("pad", A, 2, mode) for mode in ("constant", "edge", "wrap", "reflect", "symmetric")],
    case("pad", array=V, pad_width=1, constant_values=(8, 9)),
    case("pad", E, ((0, 0), (1, 1)), "mean"),
    case("pad", A, 1, lambda line, widths, axis, options: line[:1].fill(options["n"] + axis), n=5),
    case("pad", V, 1, "edge", constant_values=1).raises(),
    case("pad", V, 1, "maximum", stat_length=0).raises(),
    case("pad", E, 1, "mean").raises(),
    case("pad", V, 1, lambda line, *_: line[-1:].fill(-1)),
)

BYTES = sample((2, 3), "uint8")
test_bits = table(
    [case("packbits", T % 3, axis, order) for axis in (None, 1) for order in ("big", "little")],
    [case("packbits", x) for x in (MASK, S, E)],
    case("packbits", F).raises(),
    case("packbits", A, bitorder="middle").raises(),
    [case("unpackbits", BYTES, axis, count) for axis in (None, 0) for count in (None, 5, -3, 50)],
    case("unpackbits", BYTES, axis=-1, bitorder="little"),
    case("unpackbits", A).raises(),
    case("unpackbits", BYTES, count=-49).raises(),
)


def test_row_stack_is_vstack():
    assert_same(xp.row_stack([put(V), V], dtype="float32"), np.vstack([V, V], dtype="float32"))


@pytest.mark.parametrize(
    ("shape", "strides", "message"),
    [
        ((6,), (4,), "covers bytes 0 to 24 of an array of 20"),
        ((2,), (-4,), "covers bytes -4 to 4"),
        ((2,), (2,), "not whole elements of int32"),
        ((2, 2), (4,), r"1 strides do not match shape \(2, 2\)"),
    ],
)
def test_as_strided_stays_within_the_array(shape, strides, message):
    with pytest.raises(ValueError, match=f"as_strided: .*{message}"):
        xp.lib.stride_tricks.as_strided(put(V), shape, strides)


def test_only_strides_that_do_not_overlap_can_be_written_through():
    x, as_strided = put(V), xp.lib.stride_tricks.as_strided
    as_strided(x, (2, 2), (12, 4))[...] = 0
    assert_same(x, np.int32([0, 0, 3, 0, 0]))
    for view in as_strided(x, (2, 2), (4, 4)), as_strided(x, writeable=False):
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 1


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


@pytest.mark.parametrize("name", ["mgrid", "ogrid", "r_", "c_", "broadcast"])
def test_pickles_name_the_namespace(name):
    stored = pickle.dumps(getattr(xp, name))
    assert pickle.loads(stored) is getattr(xp, name) and b"_api" not in stored
