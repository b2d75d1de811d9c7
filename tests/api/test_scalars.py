"""Elements and full reductions behave as NumPy's scalars, on the device and on the host."""

import collections
import copy
import operator
import pickle

import numpy as np
import pytest
from support import DEVICE, assert_same

import xgpu as xp
from xgpu import ext

# `x` is a vector, `s` a scalar, `z` a 0-d array and `m` the namespace.
SOURCES = """
x[1] | x[1, ...] | x.sum() | x.sum(keepdims=True) | x @ x | m.dot(x, x) | m.std(x) | -z | z + 1
| m.sqrt(z) | m.sqrt(4.0) | z | z.copy() | z.astype('f4') | z[()] | z[...] | z.T | s.copy() |
s.astype('f4') | s[()] | s[...] | s[None] | s.T | s.real | s.imag | s.reshape(()) | m.asarray(s)
| m.array(s) | m.zeros(()) | m.full((), 2) | m.ones_like(s) | m.empty(()) | x[:1].reshape(()) |
x[:1].squeeze() | m.where(s > 0, s, 1) | m.take(x, 1) | x.flat[1] | x[m.asarray(1)] |
m.median(x) | m.linalg.norm(x) | m.linalg.det(m.eye(2)) | m.trace(m.eye(2)) |
m.searchsorted(x, 1) | m.clip(s, 0, 1) | m.round(s, 1) | m.vdot(x, x) | m.einsum('i->', x) |
m.tensordot(x, x, 1) | m.add.reduce(x) | copy.deepcopy(s) | copy.copy(z) | s.conj() |
pickle.loads(pickle.dumps(s)) | pickle.loads(pickle.dumps(z)) | next(iter(x)) |
m.astype(x, 'i1')[0] < 300 | m.broadcast_to(s, ()) | m.copy(s)
| m.unstack(x)[0] | m.flip(z) | m.flip(s) |
m.broadcast_arrays(s, z)[0] | m.real_if_close(s) | m.real_if_close(s + 0j) | m.expand_dims(s, ()) |
m.apply_over_axes(m.sum, s, ()) | m.apply_over_axes(m.sum, z, ())
"""


@pytest.fixture(autouse=True, params=["error", "warn", "cpu"])
def placement(request):
    is_cpu = request.param == "cpu"
    with ext.Device("cpu", DEVICE.precision) if is_cpu else ext.fallback(request.param):
        yield


def test_a_total_that_grows_leaves_its_earlier_values():
    x, t, times = xp.arange(6.0), 0.0, []
    for _ in range(3):
        t += xp.max(x)
        times.append(t)
    assert [float(time) for time in times] == [5, 10, 15]


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    ],
)
def test_each_in_place_operator_gives_a_new_value(name):
    change = getattr(operator, f"__i{name}__")
    for _ in range(3):
        best = element = xp.asarray([6, 1])[0]
        element = change(element, 2)
        assert int(best) == 6 and xp.isscalar(element)
        assert float(element) == change(np.int64(6), 2)


def test_in_place_operators_promote_and_broadcast():
    count = xp.ones(3, dtype=xp.int8).max()
    count += xp.ones(2, dtype=xp.int32).max()
    assert count.dtype == np.int32
    count += xp.asarray([0.5, 1.5], dtype=xp.float32)
    assert count.tolist() == [2.5, 3.5]


def test_an_element_is_cast_when_it_is_written_back():
    counts = xp.asarray([1, 2])
    counts[0] += 1.75
    assert counts.tolist() == [2, 2]


def test_a_count_repeats_a_sequence():
    count, grown = xp.count_nonzero(xp.arange(6) > 2), [1]
    grown *= count
    assert [1] * count == count * [1] == grown == [1, 1, 1]
    assert (1,) * count == (1, 1, 1) and "a" * count == count * "a" == "aaa"
    assert ([1] * xp.asarray(3)).tolist() == [3]


def test_an_index_that_is_a_scalar_gives_a_view():
    table, row = xp.ones((6, 2)), xp.argmax(xp.arange(6))
    table[row][0] = 0
    table[:, row - 4][:2] = 7
    table[xp.asarray(4)][0] = 9
    assert table.tolist() == [[1, 7], [1, 7], [1, 1], [1, 1], [1, 1], [0, 1]]
    with pytest.raises(IndexError, match="out of bounds"):
        table[row + 1]


def test_picking_or_writing_by_a_scalar_needs_no_read():
    with ext.fallback("error"), ext.record() as ledger:
        x, table = xp.arange(6.0), xp.ones((6, 2))
        best = x[xp.argmax(x)]
        table[xp.argmax(x)] = best
    assert ledger.bytes_downloaded == 0
    assert xp.isscalar(best) and table[5].tolist() == [5, 5]


def test_scalars_are_keys_and_arrays_are_not():
    labels = xp.asarray([2, 7, 2])
    assert set(labels) == {2, 7} and {2: "a", 7: "b"}[labels[1]] == "b"
    assert collections.Counter(labels)[2] == 2
    for array in labels, xp.asarray(2):
        with pytest.raises(TypeError, match="unhashable"):
            hash(array)


@pytest.mark.parametrize(
    "source",
    [source.strip() for source in SOURCES.split("|")],
)
def test_a_result_is_a_scalar_where_numpy_gives_one(source):
    def result(m):
        x = m.arange(3.0)
        names = {"x": x, "s": x[2], "z": m.asarray(2.0), "copy": copy, "pickle": pickle}
        return eval(source, {"m": m, **names})

    got, expected = result(xp), result(np)
    assert xp.isscalar(got) == np.isscalar(expected)
    assert got.shape == expected.shape


@pytest.mark.parametrize(
    "view", [xp.asarray, xp.atleast_1d, xp.ravel, lambda s: s[None], lambda s: s[...]]
)
def test_a_write_to_an_array_of_a_scalar_leaves_the_scalar(view):
    total = xp.arange(4.0).sum()
    array = view(total)
    array += 1
    assert (float(total), array.item()) == (6, 7)


def test_a_0d_array_changes_in_place():
    cell = other = xp.zeros(())
    cell += 2
    assert float(other) == 2


def test_explicit_writes_reach_a_scalar():
    for total in xp.arange(4.0).sum(), xp.arange(7.0)[6]:
        assert float(total) == 6
        total[...] = 1
        total[total > 0] += 1
        xp.multiply(total, 4, out=total)
        assert float(total) == 8 and xp.isscalar(total)
        assert_same(total + xp.zeros(2), [8.0, 8.0])


def test_the_parts_of_a_complex_scalar_can_be_written():
    value = xp.interp(0.5, xp.arange(2.0), xp.asarray([2j, 4]))
    assert complex(value) == 2 + 1j
    value.real[...], value.imag = 3, 4
    assert complex(value) == 3 + 4j and complex(xp.round(value / 8, 1)) == pytest.approx(0.4 + 0.5j)
