"""Reading and writing by keys."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, LAYOUTS, assert_same, put, sample

import xgpu as xp
from xgpu import ext

ROWS, COLUMNS = np.array([2, 0, -1, 2]), np.array([[1], [-2]], np.int8)
MASK = sample((3, 4), "bool", 3)
ADVANCED_KEYS = [
    (ROWS,),
    (..., ROWS),
    (ROWS, COLUMNS),
    (ROWS, slice(None, None, -1), COLUMNS),
    (slice(1, None), COLUMNS, None),
    (0, slice(None), ROWS),
    (slice(None), 1, ROWS),
    (slice(None), ROWS, None, 0),
    (np.array(1),),
    (np.array([], np.int64),),
    (MASK,),
    (slice(None), MASK[0]),
    (MASK[:, 0], slice(None), np.array([4])),
    (np.array(True),),
    (np.array(False), 1),
]


def on_device(key):
    return tuple(put(item) if isinstance(item, np.ndarray) else item for item in key)


@given(data=st.data(), dtype=st.sampled_from(DTYPES), layout=st.sampled_from(LAYOUTS))
def test_basic_indexing_reads_and_writes(data, dtype, layout):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=9))
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    a = sample(shape, dtype)
    x = put(a, layout)
    assert_same(x[key], a[key])
    a[key] = values = sample(np.shape(a[key]), dtype, 1)
    x[key] = put(values)
    assert_same(x, a)


@pytest.mark.parametrize("key", ADVANCED_KEYS, ids=str)
def test_advanced_indexing_reads_and_writes(key):
    a = sample((3, 4, 5), "float32")
    x = put(a)
    assert_same(x[key], a[key])
    assert_same(x[on_device(key)], a[key])
    a[key] = values = sample(a[key].shape, "float32", 1)
    x[on_device(key)] = put(values)
    assert_same(x, a)
    a[key] = x[key] = 7
    assert_same(x, a)


def test_lists_and_many_index_arrays():
    a = sample((2,) * 7, "uint8")
    key = ([0, 1, 1], [1, 0, 1], [0], [1], [0, 0, 1], [1], [-1, 0, 1])
    assert_same(put(a)[key], a[key])
    assert_same(put(a)[[]], a[[]])


@pytest.mark.parametrize("dtype", ["int8", "complex64"])
def test_the_last_of_repeated_indices_wins(dtype):
    indices = np.random.default_rng(0).integers(-50, 50, 20_000)
    a, values = sample(50, dtype), sample(20_000, dtype, 1)
    x = put(a)
    x[put(indices)] = put(values)
    a[indices] = values
    assert_same(x, a)


def test_filling_under_a_mask_reads_nothing_back():
    a = sample((40, 3), "float32")
    x = put(a)
    with ext.record() as ledger:
        x[x > 0] = 0
    assert ledger.bytes_downloaded == 0
    assert_same(x, np.minimum(a, 0))


def test_views_write_through_but_an_element_is_a_copy():
    x = put(np.arange(6).reshape(2, 3))
    x.T[1:][0] += 10
    xp.reshape(x, (-1,))[0] = -1
    x[1, 0], x[1, 2] = x[1, 2], x[1, 0]
    assert_same(x, [[-1, 11, 2], [5, 14, 3]])


def test_overlapping_writes_read_the_old_values():
    a = sample((211, 211), "int32")
    x = put(a)
    for array in (a, x):
        array += array.T
        array[1:] = array[:-1]
        array[:, ::-1] -= array
        array -= array[3]
        array[:100] += array[100:200]
        array[np.arange(211)[::-1]] = array
    assert_same(x, a)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16"])
def test_writing_packed_elements_spares_their_neighbours(dtype):
    a = sample(20_003, dtype)
    x = put(a)
    for part in (slice(1, None, 3), slice(5, 19_998), slice(4, 9), slice(7, 8)):
        x[part], a[part] = ~x[part], ~a[part]
    assert_same(x, a)


def test_a_mask_is_counted_once_until_it_changes():
    x = xp.arange(50)
    mask = x % 7 == 0
    first = x[mask]
    with ext.record() as ledger:
        doubled = (2 * x)[mask]
        x[mask] = doubled
    assert ledger.bytes_downloaded == 0
    assert_same(doubled, 2 * np.asarray(first))
    assert_same(x[:25][mask[:25]], [0, 14, 28, 42])
    mask[1:] = False
    assert_same(x[mask], [0])


def test_indices_that_wrap_round_need_no_check():
    table, a = xp.arange(7) * 10, sample(100, "int32")
    x = put(a) + 0
    with ext.record() as ledger:
        found = table[x % 7]
    assert ledger.bytes_downloaded == 0
    assert_same(found, a % 7 * np.int64(10))
    assert_same(table[x % -7], a % -7 % 7 * np.int64(10))
    with pytest.raises(IndexError, match="index 7 is out of bounds"):
        table[(xp.arange(8) + 0) % 8]


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("size", [1, 70_001])
def test_each_of_several_indices_is_checked(dtype, size):
    a, rows, limits = sample((5, 9), "float32"), np.arange(size) % 5, np.iinfo(dtype)
    x, columns = put(a), (np.arange(size) % 9).astype(dtype)
    assert_same(x[put(rows) - 5, (put(columns) + 0)[::-1]], a[rows, columns[::-1]])
    for wrong in {9, limits.max, limits.min or 9}:
        columns[size // 2] = wrong
        for key in [(put(rows) + 0, put(columns) + 0), (0, put(columns) + 0)]:
            with pytest.raises(IndexError, match=f"index {wrong} is out of bounds for axis 1"):
                x[key]


@pytest.mark.parametrize("repeated", [None, 5, -70_000 + 5])
def test_repeated_writes_through_the_same_indices(repeated):
    order = np.random.default_rng(0).permutation(70_000)
    if repeated is not None:
        order[order == 6] = repeated
    a, values = sample((70_000, 2), "float32", small=True), sample((70_000, 2), "float32", 1)
    x, indices = put(a), put(order)
    for turn in range(4):
        if turn == 3:
            indices[-1], order[-1] = indices[0], order[0]
        x[indices], a[order] = put(values + turn), values + turn
        assert_same(x, a)
        xp.maximum.at(x, indices, put(values[::-1] + turn))
        np.maximum.at(a, order, values[::-1] + turn)
        assert_same(x, a)


def test_a_write_through_a_sorting_order_is_one_dispatch():
    a = sample(1000, "float32")
    order, ranks, places = xp.argsort(put(a)), xp.zeros(1000, xp.int64), xp.arange(1000)
    ext.synchronize()
    with ext.record() as ledger:
        ranks[order] = places
    assert (ledger.dispatches, ledger.bytes_downloaded) == (1, 0)
    xp.add.at(ranks, order[::-1].copy(), places)
    xp.multiply.at(ranks, order, places)
    xp.negative.at(ranks, order)
    assert_same(ranks, -999 * a.argsort(stable=True).argsort())
    # As halves, the same contents have repeats.
    ranks[order.view(xp.int32)] = xp.arange(2000)
    assert int(ranks[0]) == 1999


def test_only_the_true_places_of_a_vector_are_distinct():
    x, mask = xp.zeros(2, dtype=xp.int64), put([[True, True], [False, True]])
    x[xp.nonzero(mask)[0]] = put([1, 2, 3])
    assert_same(x, [2, 3])
    x[xp.nonzero(mask[0])[0]] = put([4, 5])
    assert_same(x, [4, 5])


def test_a_few_writes_into_a_long_array():
    x = xp.zeros((5000, 2), dtype=xp.int32)
    for indices, values in [([7, 9, 9, 9, 7], [1, 2, 3, 4, 5]), ([9, 7], [8, 6]), ([7, 7], [2, 3])]:
        x[put(indices)] = put(values)[:, None]
    assert_same(x[6:10, 1], np.int32([0, 3, 0, 8]))


def test_indices_are_checked_once_until_they_change():
    table, indices = xp.arange(9) * 10, xp.arange(4) * 2
    table[indices]
    with ext.record() as ledger:
        again, by_grid = table[indices], table[xp.mgrid[1:9, 8:0:-3][0]]
    assert ledger.bytes_downloaded == 0
    assert_same(again, [0, 20, 40, 60])
    assert by_grid[-1].tolist() == [80] * 3
    with pytest.raises(IndexError, match="6"):
        table[:6][indices]
    indices += 3
    with pytest.raises(IndexError, match="9"):
        table[indices]


VIEWS = [slice(0, 4), slice(1, 5), slice(0, 8, 2), slice(0, 12, 3), slice(3, None, -1)]
WRITES = {
    "setitem": lambda m, out, x: out.__setitem__(..., x),
    "values at indices": lambda m, out, x: out.__setitem__([3, 0, 1, 2], x),
    "own indices": lambda m, out, x: out.__setitem__(x, m.arange(4)),
    "masked values": lambda m, out, x: out.__setitem__(m.ones(4, bool), x),
    "flat": lambda m, out, x: out.flat.__setitem__(slice(None), x),
    "copyto": lambda m, out, x: m.copyto(out, x),
    "copyto where": lambda m, out, x: m.copyto(out, x, where=[True, True, False, True]),
    "put": lambda m, out, x: m.put(out, x, x + 1),
    "putmask": lambda m, out, x: m.putmask(out, m.ones(4, bool), x),
    "in place": lambda m, out, x: out.__iadd__(x),
    "conj": lambda m, out, x: m.conj(x, out=out),
    "round": lambda m, out, x: m.round(x, out=out),
    "einsum": lambda m, out, x: m.einsum("i->i", x, out=out),
    "divmod": lambda m, out, x: m.divmod(x, 2, out=(out, m.asarray(x).copy())),
    "at": lambda m, out, x: m.add.at(out, x, x),
}


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("name", WRITES)
def test_a_write_reads_the_old_values_of_a_view_of_its_destination(name):
    for target, source in itertools.permutations(VIEWS, 2):
        expected = np.int32([1, 2, 3, 0, 2, 1, 0, 3, 1, 3, 2, 0])
        x = put(expected)
        WRITES[name](xp, x[target], x[source])
        WRITES[name](np, expected[target], expected[source].copy())
        assert_same(x, expected)


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize(
    "write",
    [
        lambda out, mask: xp.putmask(out, mask, True),
        lambda out, mask: xp.place(out, mask, True),
        lambda out, mask: xp.copyto(out, True, where=mask),
        lambda out, mask: out.__setitem__(mask, True),
        lambda out, mask: xp.logical_or(mask, True, out=out, where=mask),
    ],
)
def test_a_mask_that_views_the_destination_is_read_before_the_write(write):
    marks = put([True, False, False, False, False])
    write(marks[1:], marks[:-1])
    assert marks.tolist() == [True, True, False, False, False]


@pytest.mark.usefixtures("place")
def test_indices_that_broadcast_to_nothing_are_not_checked():
    x, none = xp.zeros((4, 0), "int32"), xp.zeros(0, dtype=xp.int64)
    assert x[none, [0]].shape == x[put([9]), none].shape == (0,)
    x[none, [0]] = 1
    xp.add.at(x, (none, [0]), 1)
    assert xp.ravel_multi_index((none, [-1]), (4, 0)).shape == (0,)
    assert xp.take(x.T, [7], 1).shape == (0, 1)
    assert xp.take_along_axis(x.T, put([[7]]), 1).shape == (0, 1)
    for key in [(none, 0), (none, np.array(0)), ([4], slice(None)), (True,) * 64]:
        with pytest.raises(IndexError):
            x[key]


@pytest.mark.usefixtures("place")
def test_flat_takes_one_index_and_adds_no_axis():
    x = xp.arange(4).reshape(2, 2)
    for key in [None, (None,), (..., None), (0, 1), [True, False, True, True]]:
        with pytest.raises(IndexError, match="flat: "):
            x.flat[key]
        with pytest.raises(IndexError, match="flat: "):
            x.flat[key] = 9
    with pytest.raises(IndexError, match="empty index"):
        x.flat[()] = 9
    with pytest.warns(DeprecationWarning, match="single bool"):
        x.flat[True], x.flat[False] = 7, 8
    assert x.flat[()].tolist() == [7, 1, 2, 3]
