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


@pytest.mark.parametrize("axis", [0, -1, None])
def test_take(axis):
    a = sample((4, 5), "int16")
    assert_same(xp.take(put(a, "strided"), put(ROWS), axis=axis), np.take(a, ROWS, axis))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_take_along_axis(axis):
    a, indices = sample((4, 5, 4), "float32"), sample((4, 1, 4), "int32", small=True)
    taken = xp.take_along_axis(put(a, "reversed"), put(indices), axis=axis)
    assert_same(taken, np.take_along_axis(a, indices, axis))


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
