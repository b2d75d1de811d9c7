"""What only NumPy can hold stays NumPy's. Each program runs with `np` as NumPy and as xgpu."""

import copy
import datetime
import inspect
import io
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import DEVICE, assert_same, assert_same_program, put

import xgpu as xp
from xgpu import ext


def saved(write, *arrays, **named):
    file = io.BytesIO()
    write(file, *arrays, **named)
    file.seek(0)
    return file


def scope(np):
    x = np.array([3, 1, 2], np.int32)
    return {
        **{"pd": pd, "xr": xr, "io": io, "datetime": datetime, "Fraction": Fraction},
        **{"x": x, "saved": saved, "names": np.array(["b", "a", "b"])},
        "day": np.datetime64("2020-01-30"),
        "masked": np.ma.array(x, mask=x > 2, copy=True),
        "column": pd.Series([2, np.nan, 7], list("pqr"), dtype="float32"),
        "grid": xr.DataArray(np.array([[1, np.nan], [3, 4]], np.float32), dims=("a", "b")),
    }


TEXT_AND_OBJECTS = [
    "np.unique(names, return_counts=True), np.argsort(names), np.sort(['b', 'a'])",
    "x[names == 'b'], names[x > 1], names[np.argsort(x)], np.isin(names, ['a'])",
    "np.where(x > 1, 'high', 'low'), np.select([x > 2], ['a'], 'b'), np.full(2, 'a')",
    "np.concatenate([names, x]), np.column_stack([x, names]), np.asarray([x[0], 'a'])",
    "x.astype(str), np.astype(x, 'U3'), np.zeros(2, object), np.array(x, dtype=object)",
    "np.char.upper(names), np.strings.add(names, 'c'), np.add(names, names)",
    "np.array_equal(names, names), np.array_equal(names, x), np.shape(names)",
    "np.fromiter((letter for letter in 'ab'), 'U1'), np.vectorize(str.upper)(names)",
    "(x - 1).choose(['a', 'b', 'c']), np.result_type(x, 'U2'), np.can_cast(x.dtype, 'U1')",
    "x * Fraction(1, 2), np.sum([Fraction(1, 3)] * 2), np.array([2**70]) + 1",
    "(x + 2**30).prod(dtype=object), np.add.reduce(names.astype(object))",
    "x[x != None], x == 'a', 'a' != x",
    "item = {'a': [1]}; np.array([item, x[0]])[0] is item",
    "np.copyto(names, 'z'); mask = names == 'z'; np.putmask(mask, x > 2, False); names, mask",
    "table = np.zeros(3, 'i4,U1'); table['f0'] = x; np.sort(table, order='f0')",
    "np.rec.fromarrays([x, names]).f0, np.ones(2, np.longdouble) / 3",
]
DATES = [
    "day - np.datetime64('2020-01-01') == np.timedelta64(29, 'D')",
    "x + day, day - x, x * np.timedelta64(2, 'h'), x * datetime.timedelta(days=1)",
    "days = np.arange(day, day + 3); np.diff(days), np.max(days), np.searchsorted(days, day)",
    "np.arange('2020-01', '2020-03', dtype='M8[M]'), x.astype('m8[s]'), np.isnat(day)",
]
SUBCLASSES = [
    "masked.sum(), np.mean(masked), np.cumsum(masked), np.sort(masked), np.asarray(masked)",
    "x + masked, masked * x, x > masked, x**masked, np.add(x, masked), np.clip(x, masked, 2)",
    "np.add(x, 1, out=masked) is masked, masked, np.ma.masked_where(x > 1, x)",
    "m = np.matrix([[1, 2, 3]]); m * x[:, None], x[:, None] * m, np.vstack([m, m]), np.kron(x, m)",
    "x.view(np.ma.MaskedArray), x.view(type=np.matrix)",
]
BYTES = [
    "x.astype('>u2').tobytes(), np.array([513], '>u2').tobytes(), np.asarray(x, '>f4').tobytes()",
    "np.array([0, 0, 8, 3], np.uint8).view('>u4'), x.byteswap().view(x.dtype.newbyteorder())",
    "words = np.frombuffer(b'\\0\\1\\0\\2', '>u2'); words, np.flip(words), words + x[:2]",
    "np.zeros(1, '>i4'), np.arange(2, dtype='>i2'), np.ascontiguousarray(x.astype('>i4'))",
    "bytes(x), bytes(x[::-1]), bytes(x[::2].data), x.flags == x.copy().flags != x[::2].flags",
]
LABELS = [
    "np.mean(column), np.argmax(column), np.std(column), np.cumsum(column), np.mean(a=column)",
    "np.sqrt(column), np.maximum(x, column), np.power(column, 2), np.round(column), x + column",
    "np.clip(x, column, 9), np.where(column > 2, x, 0), np.matmul(x, column.fillna(0).to_frame())",
    "np.mean(grid), np.max(grid, axis=0), np.negative(grid), np.add(x[:2], grid)",
    "y = same = x.astype(np.float32); y += column; same",
    "x[pd.Series([2, 0])], x[column > 3], np.take(x, pd.Index([1])), np.asarray(column)",
]
FILES = [
    "np.loadtxt(['1700000000000000001 0.5', '3 1.5'], dtype='i8,f4', unpack=True)",
    "np.genfromtxt(['1700000000000000001 a', '3 b'], dtype=None, unpack=True)",
    "np.loadtxt(io.StringIO('a b'), str), np.genfromtxt(['n,m', '1,2'], delimiter=',', names=True)",
    "np.genfromtxt(['1,', '3,4'], int, delimiter=',', usemask=True)",
    "np.load(saved(np.save, names)), np.load(saved(np.save, x.astype('>i4')))",
    "list(np.load(saved(np.savez, x, names, {'rate': 1}), allow_pickle=True).values())",
]


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize("code", [*TEXT_AND_OBJECTS, *DATES, *SUBCLASSES, *BYTES, *LABELS, *FILES])
def test_a_program_gives_what_it_gives_with_numpy(code):
    assert_same_program(code, lambda namespace: {"np": namespace, **scope(namespace)})


def test_numbers_come_back_to_the_device():
    names = xp.array(["b", "a"])
    assert type(names) is np.ndarray
    assert_same(xp.argsort(names), np.array([1, 0]))
    assert_same(xp.asarray(np.array([513], ">u2")), np.array([513], np.uint16))
    assert_same(xp.loadtxt(["1 a"], "i4,U1", unpack=True, ndmin=1)[0], np.array([1], np.int32))


def test_a_download_shows_in_the_ledger():
    mask = xp.arange(100_000) > 1
    with ext.record() as ledger:
        xp.where(mask, "a", "b")
    assert ledger.bytes_downloaded >= mask.nbytes
    assert [placement.op for placement in ledger.fallbacks] == ["where"]


def test_xarray_keeps_its_data_on_the_device():
    x = xp.ones(100_000, xp.float32)
    with ext.record() as ledger:
        total = xp.sum(xp.add(xr.DataArray(x), x))
    assert ledger.bytes_downloaded == 0 and isinstance(total.data, xp.Array)


def test_a_view_that_only_numpy_can_hold_loses_no_write():
    with pytest.raises(ValueError, match="read-only"):
        xp.zeros(4, xp.uint8).view(">u2")[0] = 1


def test_an_iterator_is_not_read_twice():
    with pytest.raises(TypeError, match="not text"):
        xp.full(iter([2]), "a")


def test_signatures_and_docstrings_stay_visible():
    assert list(inspect.signature(xp.sum).parameters)[:2] == ["a", "axis"]
    assert list(inspect.signature(xp.add.reduce).parameters)[:2] == ["array", "axis"]
    assert xp.sum.__doc__.startswith("The sum") and xp.around is xp.round
    assert pickle.loads(pickle.dumps(xp.linalg.inv)) is xp.linalg.inv


def test_random_arrangements_take_text():
    rng, names = xp.random.default_rng(0), xp.array(list("abcd"))
    assert sorted(rng.permuted(names)) == sorted(rng.permutation(names)) == list("abcd")


@pytest.mark.parametrize("seed", [4, 2**40, [1, 2], np.random.SeedSequence(3)])
def test_a_seed_reaches_numpys_global_state(seed):
    def sample():
        xp.random.seed(seed)
        return pd.Series(range(1000)).sample(6).tolist()

    assert sample() == sample()


def test_numpys_global_state_is_as_its_own_seed_leaves_it():
    xp.random.seed(4)
    xp.random.RandomState(0).seed(5)
    assert np.random.random() == np.random.RandomState(4).random()


def test_a_dtype_is_a_class():
    assert inspect.isclass(xp.int32) and issubclass(xp.int32, xp.integer)
    assert not issubclass(xp.int32, xp.floating) and issubclass(np.float32, xp.float32)
    assert isinstance(np.float32(1), xp.float32 | None) and not isinstance(1.0, xp.float32)
    assert np.issubdtype(np.dtype("f4"), xp.float32) and np.issubdtype(xp.bool, np.bool)
    assert xp.zeros(2, dtype=xp.dtypes.Int16DType).dtype == np.int16


@pytest.mark.parametrize("name", ["bool", "uint8", "int64", "float16", "float32", "complex128"])
def test_a_dtype_stands_for_numpys(name):
    ours, theirs = getattr(xp, name), np.dtype(name)
    assert ours == theirs == ours and {theirs: 1}[ours] and np.zeros(1, ours).dtype == theirs
    assert (str(ours), repr(ours), ours.name) == (str(theirs), repr(theirs), name)
    assert (ours.itemsize, ours.kind, ours.type) == (theirs.itemsize, theirs.kind, theirs.type)
    assert type(ours(1)) is theirs.type and copy.deepcopy(ours) == theirs
    assert pickle.dumps(ours) == pickle.dumps(theirs)


def test_an_object_may_give_an_xgpu_array_as_its_array():
    class Trace:
        def __array__(self, dtype=None, copy=None):
            return put(np.array([2, 5], np.float32))

    assert float(xp.mean(Trace())) == 3.5
    assert xp.asarray([Trace(), Trace()], device=DEVICE).tolist() == [[2, 5]] * 2
