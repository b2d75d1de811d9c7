"""The functions that reshape, join, split and resize."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy_cases import Fixed, case, table
from support import LAYOUTS, assert_same, put, sample

import xgpu as xp
from xgpu import ext
from xgpu.polynomial import polyutils

VIEWS = [
    lambda ns, x: ns.broadcast_to(x, (5, 2, 6, 3, 4)),
    lambda ns, x: ns.broadcast_arrays(x, x[:, :, :1])[1],
    lambda ns, x: ns.expand_dims(x, axis=(0, -1)),
    lambda ns, x: ns.squeeze(x, axis=1),
    lambda ns, x: ns.flip(x, axis=(0, -1)),
    lambda ns, x: ns.permute_dims(x, (2, 0, 3, 1)),
    lambda ns, x: ns.moveaxis(x, (0, 1), (-1, 0)),
    lambda ns, x: ns.unstack(x, axis=2)[1],
    lambda ns, x: ns.matrix_transpose(x),
    lambda ns, x: ns.reshape(x, (2, 3, 2, 2)),
]
COPIES = [
    lambda ns, x: ns.concat([x, x[:, :, 1:], x[:, :, :0]], axis=2),
    lambda ns, x: ns.concat([x, ns.astype(x[0], ns.float32)], axis=None),
    lambda ns, x: ns.stack([x, x], axis=-1),
    lambda ns, x: ns.roll(x, 5),
    lambda ns, x: ns.roll(x, (1, -7), axis=(0, 3)),
    lambda ns, x: ns.roll(x, 0, axis=0),
    lambda ns, x: ns.tile(x, (2, 1, 3)),
    lambda ns, x: ns.tile(x, (2, 0, 1, 1, 1)),
    lambda ns, x: ns.reshape(x, (-1, 3), copy=True),
    lambda ns, x: ns.tril(x, k=1),
    lambda ns, x: ns.triu(x, k=-1),
]


@pytest.mark.parametrize("layout", ["contiguous", "strided"])
@pytest.mark.parametrize("function", VIEWS)
def test_views_take_no_dispatch(function, layout):
    a = sample((2, 1, 3, 4), "int16")
    x = put(a, layout)
    with ext.record() as ledger:
        view = function(xp, x)
    assert ledger.dispatches == 0
    assert_same(view, function(np, a))


@pytest.mark.parametrize("layout", ["contiguous", "transposed"])
@pytest.mark.parametrize("function", COPIES)
def test_copies_share_nothing(function, layout):
    a = sample((2, 1, 3, 4), "int8")
    x = put(a, layout)
    result = function(xp, x)
    x[...] = 0
    assert_same(result, function(np, a))


@settings(max_examples=100)
@given(data=st.data(), layout=st.sampled_from(LAYOUTS))
def test_reshape_keeps_c_order(data, layout):
    shape = data.draw(hnp.array_shapes(max_dims=4, max_side=4))
    target = data.draw(st.permutations([*shape, 1]))
    merged = data.draw(st.integers(0, len(target)))
    a = sample(shape, "int32")
    assert_same(xp.reshape(put(a, layout), (*target[:merged], -1)), a.reshape(*target[:merged], -1))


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


@pytest.mark.parametrize("name", ["mgrid", "ogrid", "r_", "c_", "broadcast"])
def test_pickles_name_the_namespace(name):
    stored = pickle.dumps(getattr(xp, name))
    assert pickle.loads(stored) is getattr(xp, name) and b"_api" not in stored


@pytest.mark.usefixtures("place")
def test_numbers_are_joined_as_they_would_be_copied():
    x = put(np.uint8([1]))
    assert_same(xp.concat([x, 3], axis=None, dtype="uint8", casting="safe"), np.uint8([1, 3]))
    assert_same(xp.concat([3, x], axis=None, out=xp.zeros(2, "uint8")), np.uint8([3, 1]))
    for options in [{}, {"dtype": "uint8"}, {"out": xp.zeros(2, "uint8")}]:
        with pytest.raises(OverflowError, match="concat: cannot write -1"):
            xp.concat([x, -1], axis=None, **options)


@pytest.mark.usefixtures("place")
def test_a_broadcast_among_the_arrays_of_another_stands_for_its_own():
    both = xp.broadcast(xp.broadcast(xp.ones((2, 1)), [1]), xp.ones(3))
    assert (both.shape, both.numiter) == ((2, 3), 3)


@pytest.mark.usefixtures("place")
def test_trimming_a_sequence_gives_a_sequence():
    assert xp.trim_zeros([0, 4, 6, 0]) == [4, 6]
    assert xp.trim_zeros((0, 4, 0), "b") == (0, 4)
    assert xp.trim_zeros([0, 0]) == []
    assert polyutils.trimseq([1, 2, 0]) == [1, 2]


@pytest.mark.usefixtures("place")
def test_fortran_order_is_kept():
    x = xp.ones((3, 4), order="F")
    padded = [xp.pad(x, 1, mode) for mode in ("constant", "edge", "linear_ramp", "maximum")]
    for result in (*padded, xp.delete(x, 1, 1), xp.insert(x, [0, 2], 5, 0)):
        assert result.flags.f_contiguous


def test_many_parts_of_one_array_are_joined_as_one_view():
    values = np.arange(40 * 6, dtype="float32").reshape(40, 2, 3)
    for join in (
        lambda np, x: np.vstack(list(x)),
        lambda np, x: np.stack(list(x[::-2]), 2),
        lambda np, x: np.concatenate(list(x[:, 1:]), -1),
        lambda np, x: np.stack([x[1]] * 20),
        lambda np, x: np.stack([x[n * n % 40] for n in range(20)]),
    ):
        assert_same(join(xp, put(values)), join(np, values))


def test_unpacked_bits_fuse_as_bytes(fusion):
    def worked(np, x):
        bits = np.unpackbits(x)
        bits[3:30] += 7
        return bits[1:] * 2 + bits[:-1]

    fusion("always")
    assert_same(worked(xp, put(BYTES)), worked(np, BYTES))
