"""Corners that span the chapters, on the device, under the default policy, and on the host."""

import numpy as np
import pytest
from support import assert_same, put

import xgpu as xp


@pytest.mark.usefixtures("place")
def test_a_result_of_no_dimensions_is_a_scalar():
    x, one = put(np.float32([1, 2])), put(np.float32([3]))
    results = [xp.inner(x, x), xp.einsum("i->", one), xp.divide.reduce(one)]
    results.append(xp.linalg.cond(xp.diag(x), 1))
    assert all(map(xp.isscalar, results))
    one += 1
    assert [float(result) for result in results] == [5, 3, 3, 2]


@pytest.mark.usefixtures("place")
def test_a_named_dtype_is_that_of_the_result():
    x = put(np.int8([1, -1, 3]))
    assert_same(xp.reciprocal(x, dtype="int8"), np.int8([1, -1, 0]))
    assert_same(xp.less(x, 300, dtype=bool), [True] * 3)


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
def test_counts_may_be_python_floats():
    assert_same(xp.repeat(put([1, 2]), 4 / 2), [1, 1, 2, 2])
    assert_same(xp.repeat(put([1, 2]), [1.0, 2.0]), [1, 2, 2])
    with pytest.deprecated_call():
        assert_same(xp.rot90(put([[1, 2]]), 2.25), [[2, 1]])


@pytest.mark.usefixtures("place")
def test_an_empty_result_can_be_written():
    empty = put(np.zeros((0, 4), np.float32)) + 1
    empty[...] = xp.ones(4)
    assert empty.flags.writeable


def single_values(m):
    x, number = m.asarray([1.0, 2.0, 4.0]), m.asarray([2.0])[0]
    return [
        m.average(x, returned=True)[1],
        m.corrcoef(x),
        m.cov(x),
        m.quantile(x, 0.5),
        m.nanquantile(x, 0.5),
        m.median(number, keepdims=True),
        m.interp(number, [0], [1j]),
        m.digitize(number, x),
        m.isin(number, x),
        m.unique_inverse(number).inverse_indices,
        m.lexsort(x),
        m.minmax(x)[0] if m is xp else x.min(),
        m.pad(number, 1),
        m.i0(number),
        m.copy(number),
        m.tile(number, ()),
        m.imag(number),
        m.choose(x.argmin(), x),
        m.nan_to_num(m.asarray(1j)),
        m.poly([]),
        m.poly1d(x)[5],
        m.polyfit(x, x, 1, full=True)[4],
    ]


@pytest.mark.usefixtures("place")
def test_single_values_are_scalars_or_arrays_as_in_numpy():
    assert list(map(xp.isscalar, single_values(xp))) == list(map(np.isscalar, single_values(np)))


@pytest.mark.usefixtures("place")
def test_the_parts_of_one_complex_value_are_written():
    for z in (put(np.complex64(complex(NAN, 2))), put(np.complex64([complex(NAN, 2)]))[0]):
        assert_same(xp.nan_to_num(z), np.complex64(2j))
    assert_same(xp.interp(0.5, [0, 1], [0, 2 + 4j]), 1 + 2j)
