"""Every kind of operation on arrays of a given size, checked without a host copy of them.

An array is a few distinct rows, repeated in a random order. NumPy computes on the distinct rows.
"""

import contextlib
import math

import numpy as np
import pytest
from support import DEVICE, assert_close, assert_same, gpu_with_bindings, narrowed, sample

import xgpu as xp
from xgpu import ext

KINDS = 13
CASES = {}


@contextlib.contextmanager
def bindings(count, nbytes):
    """The default device with smaller limits, under which small arrays span several buffers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DEVICE, "_gpu", gpu_with_bindings(count, nbytes))
        yield


def case(function):
    CASES[function.__name__] = function
    return function


class Rows:
    """`x` is `table[order]`, with at least `nbytes`. By default it holds whole numbers, -3 to 3."""

    def __init__(self, nbytes, table=None):
        if table is None:
            table = sample((KINDS, 4001 if nbytes > 1 << 24 else 101), "float32", small=True)
        self.table = table
        self.count = -(-nbytes // table[0].nbytes)
        self.order = np.random.default_rng(1).integers(0, KINDS, self.count)
        self.repeats = np.bincount(self.order, minlength=KINDS)
        self.x = self.spread(table)
        ext.evaluate(self.x)
        assert len(self.x._contents.storage.buffers) > 1

    def spread(self, table):
        return xp.take(xp.asarray(table), xp.asarray(self.order), axis=0)

    def landmarks(self, result):
        """The first and last rows, and those that cross from one segment to the next."""
        step = result._contents.trace.gpu.pool.segment_bytes * self.count / result._view.nbytes
        seams = [int(step * n) for n in range(1, math.ceil(self.count / step))]
        return [0, *seams, self.count - 1]

    def check(self, result, table, tolerance=0):
        """Some rows on the host, and all of them on the device."""
        assert result.shape == (self.count, *table.shape[1:])
        assert result.dtype == narrowed(table.dtype)
        for row in self.landmarks(result):
            got = ext.gather(result[row, ...])
            np.testing.assert_allclose(got, table[self.order[row]], rtol=0, atol=tolerance)
        expected = self.spread(table.astype(result.dtype))
        assert xp.all(xp.abs(result - expected) <= tolerance if tolerance else result == expected)

    def at(self, positions):
        """Elements of the flattened array."""
        rows, columns = np.divmod(positions, self.table.shape[1])
        return self.table[self.order[rows], columns]

    def positions(self, count=50):
        return np.unique(np.linspace(0, self.x.size - 1, count).astype(np.int64))

    def histogram(self):
        """The distinct values, and how often each occurs."""
        values = np.unique(self.table)
        return values, np.array([(self.table == v).sum(axis=1) @ self.repeats for v in values])


@case
def transfers(nbytes):
    rows = Rows(nbytes)
    values = ext.gather(rows.x)
    for row in rows.landmarks(rows.x):
        np.testing.assert_array_equal(values[row], rows.table[rows.order[row]])
    assert xp.all(xp.asarray(values) == rows.x)
    assert_same(rows.x[:, 5], rows.table[rows.order, 5])


@case
def creation(nbytes):
    count = nbytes // 4 + 3
    assert_same(xp.arange(count, dtype=xp.int32)[-5:], np.arange(count - 5, count, dtype="i4"))
    assert int(xp.count_nonzero(xp.full(count, 2.0, dtype=xp.float32))) == count
    side = math.isqrt(count) + 1
    assert int(xp.count_nonzero(xp.eye(side, k=1, dtype=xp.float32))) == side - 1


@case
def elementwise(nbytes):
    rows = Rows(nbytes)
    x, table = rows.x, rows.table
    y = x * x - 1
    ext.evaluate(y)
    rows.check(
        xp.where(x > 0, y, x[0] + x),
        np.where(table > 0, table**2 - 1, table[rows.order[0]] + table),
    )
    y += x
    y[:, 1::3] = 7
    expected = table**2 - 1 + table
    expected[:, 1::3] = 7
    rows.check(y, expected)


@case
def casts(nbytes):
    rows = Rows(nbytes)
    for dtype in ("int8", "int64", "complex64"):
        rows.check(xp.astype(rows.x, dtype), rows.table.astype(dtype))


@case
def reductions(nbytes):
    rows = Rows(nbytes)
    x, table = rows.x, rows.table
    rows.check(xp.sum(x, axis=1), table.sum(axis=1))
    rows.check(xp.var(x, axis=1), table.var(axis=1), 1e-4)
    assert_same(xp.sum(x, axis=0), (rows.repeats @ table).astype("f4"))
    assert int(xp.sum(x, dtype=xp.int64)) == rows.repeats @ table.sum(axis=1)


@case
def arg_reductions(nbytes):
    rows = Rows(nbytes)
    x = rows.x
    rows.check(xp.argmin(x, axis=1), rows.table.argmin(axis=1))
    x[-2, 3] = x[-1, 0] = 9
    assert int(xp.argmax(x)) == x.size - 2 * x.shape[1] + 3
    x[-1, -1] = math.nan
    assert int(xp.argmax(x)) == x.size - 1


@case
def gathers(nbytes):
    rows = Rows(nbytes)
    x, table, positions = rows.x, rows.table, rows.positions()
    assert_same(xp.reshape(x, (-1,))[positions], rows.at(positions))
    backwards = xp.arange(rows.count - 1, -1, -1)
    rows.check(xp.take(xp.flip(x, axis=0), backwards, axis=0), table)
    picks = np.argsort(table, axis=1).astype("i4")
    rows.check(xp.take_along_axis(x, rows.spread(picks), axis=1), np.sort(table, axis=1))


@case
def scatters(nbytes):
    rows = Rows(nbytes)
    x, table, positions = rows.x, rows.table, rows.positions()
    y = xp.zeros_like(x)
    y[xp.arange(rows.count - 1, -1, -1)] = xp.flip(x, axis=0)
    y[y < 0] = 5
    rows.check(y, np.where(table < 0, 5, table))
    flat, values = xp.reshape(x, (-1,)), np.arange(10, 10 + 2 * len(positions), dtype="f4")
    flat[np.tile(positions, 2)] = values
    assert_same(flat[positions], values[len(positions) :])
    assert int(xp.count_nonzero(x > 3)) == len(positions)


@case
def manipulation(nbytes):
    rows = Rows(nbytes)
    x, table = rows.x, rows.table
    rows.check(xp.reshape(x.T, x.T.shape, copy=True).T, table)
    rows.check(xp.roll(x, 5, axis=1), np.roll(table, 5, axis=1))
    rows.check(xp.concat([x[:7], x[7:]]), table)
    rows.check(xp.tile(x[:, :50], (1, 3)), np.tile(table[:, :50], (1, 3)))


@case
def products(nbytes):
    rows = Rows(nbytes)
    x, table = rows.x, rows.table
    right = sample((table.shape[1], 20), "float32", 1, small=True)
    rows.check(x @ xp.asarray(right), table @ right)
    rows.check(x @ xp.asarray(right[:, 0]), table @ right[:, 0])
    rows.check(x[:, :20] @ xp.asarray(right.T), table[:, :20] @ right.T)
    assert_same(x.T @ x[:, :20], ((table.T * rows.repeats) @ table[:, :20]).astype("f4"))


@case
def products_of_pages(nbytes):
    rows = Rows(nbytes, sample((KINDS, 7, 7), "float32", small=True))
    rows.check(rows.x @ rows.x, rows.table @ rows.table)


@case
def scans(nbytes):
    rows = Rows(nbytes)
    x, table = rows.x, rows.table
    rows.check(xp.cumulative_sum(x, axis=1), table.cumsum(axis=1))
    assert_same(xp.cumulative_sum(x, axis=0)[-1], (rows.repeats @ table).astype("f4"))
    running = xp.cumulative_sum(xp.reshape(x, (-1,)), dtype=xp.int32)
    ends = table.astype("i4").sum(axis=1)[rows.order].cumsum().astype("i4")
    assert_same(xp.reshape(running, x.shape)[:, -1], ends)


@case
def sorted_rows(nbytes):
    rows = Rows(nbytes)
    rows.check(xp.sort(rows.x, axis=1), np.sort(rows.table, axis=1))
    rows.check(xp.argsort(rows.x, axis=1), np.argsort(rows.table, axis=1, stable=True))


@case
def sorted_whole(nbytes):
    rows = Rows(nbytes)
    flat = xp.reshape(rows.x, (-1,))
    values, counts = rows.histogram()
    order = xp.argsort(flat)
    ordered = xp.take(flat, order)
    rises = ordered[1:] > ordered[:-1]
    assert xp.all(rises | ((ordered[1:] == ordered[:-1]) & (order[1:] > order[:-1])))
    found = xp.searchsorted(ordered, xp.asarray(values), side="right")
    assert_same(found, counts.cumsum())


@case
def selections(nbytes):
    rows = Rows(nbytes)
    x, (_, counts) = rows.x, rows.histogram()
    flat = xp.reshape(x, (-1,))
    (positions,) = xp.nonzero(flat > -3)
    assert positions.size == counts[1:].sum()
    assert xp.all(positions[1:] > positions[:-1])
    kept = x[x > -3]
    assert xp.all(kept == xp.take(flat, positions))
    assert float(xp.min(kept)) == -2


@case
def sets(nbytes):
    rows = Rows(nbytes)
    values, counts = rows.histogram()
    found = xp.unique_counts(rows.x)
    assert_same(found.values, values)
    assert_same(found.counts, counts)
    rows.check(xp.isin(rows.x, xp.asarray(values[:2])), np.isin(rows.table, values[:2]))


@case
def counts(nbytes):
    rows = Rows(nbytes)
    bins = xp.reshape(xp.astype(rows.x + 3, xp.int32), (-1,))
    assert_same(xp.bincount(bins), rows.histogram()[1])
    rows.check(xp.repeat(rows.x[:, :60], 2, axis=1), np.repeat(rows.table[:, :60], 2, axis=1))


@case
def transforms(nbytes):
    length = 1024 if nbytes > 1 << 24 else 64
    rows = Rows(nbytes, sample((KINDS, length), "complex64"))
    rows.check(xp.fft.fft(rows.x), np.fft.fft(rows.table), 1e-3)
    rows.check(xp.fft.rfft(xp.real(rows.x), n=60), np.fft.rfft(rows.table.real, 60), 1e-3)


@case
def long_transform(nbytes):
    count = 3 << (nbytes // 8 // 3 - 1).bit_length() if nbytes % 3 == 0 else nbytes // 8
    impulse = xp.zeros(count, dtype=xp.complex64)
    impulse[count - 3] = 1
    positions = np.linspace(0, count - 1, 50).astype(np.int64)
    expected = np.exp(6j * np.pi * positions / count)
    assert_close(xp.fft.fft(impulse)[positions], expected, eps=64, scale=1, dtype="complex64")


@case
def random_numbers(nbytes):
    count = nbytes // 4
    x = xp.random.default_rng(0).standard_normal(count, dtype=xp.float32)
    thirds = xp.reshape(x[: count // 3 * 3], (3, -1))
    bound = 6 / math.sqrt(count // 3)
    assert xp.all(xp.abs(xp.mean(thirds, axis=1)) < bound)
    assert xp.all(xp.abs(xp.std(thirds, axis=1) - 1) < bound)
    assert abs(float(xp.mean(thirds[0] * thirds[2]))) < bound


@case
def convolution(nbytes):
    rows = Rows(nbytes, sample((KINDS, 2, 9, 9), "float32", small=True))
    filters = sample((2, 2, 3, 3), "float32", 1, small=True)
    windows = np.lib.stride_tricks.sliding_window_view(rows.table, (3, 3), (2, 3))
    expected = np.einsum("bchwij,fcij->bfhw", windows, filters)
    rows.check(ext.conv.conv2d(rows.x, xp.asarray(filters)), expected)


def _positive_definite_pages(nbytes, side):
    factors = sample((KINDS, side, side), "float32")
    return Rows(nbytes, factors @ factors.mT / side + np.eye(side, dtype="f4"))


@case
def eliminated_pages(nbytes):
    rows = _positive_definite_pages(nbytes, 5)
    rows.check(xp.linalg.inv(rows.x), np.linalg.inv(rows.table), 1e-5)
    rows.check(xp.linalg.cholesky(rows.x), np.linalg.cholesky(rows.table), 1e-5)


@case
def rotated_pages(nbytes):
    rows = _positive_definite_pages(nbytes, 3)
    rows.check(xp.abs(xp.linalg.qr(rows.x).R), np.abs(np.linalg.qr(rows.table).R), 1e-4)
    rows.check(xp.linalg.eigvalsh(rows.x), np.linalg.eigvalsh(rows.table), 1e-4)


@case
def tall_matrix(nbytes):
    rows = Rows(nbytes, sample((KINDS, 7), "float32", small=True))
    weighted = rows.table * np.sqrt(rows.repeats)[:, None]
    expected = np.linalg.svdvals(weighted)
    assert_close(xp.linalg.svdvals(rows.x), expected, eps=256, scale=expected[0], dtype="float32")


def square_matrix(nbytes):
    """Not among `CASES`: at full size, a software adapter would take hours."""
    side = math.isqrt(nbytes // 4) + 1
    ramp = xp.linspace(-1, 1, side, dtype=xp.float32)
    a = xp.eye(side, dtype=xp.float32)
    a += ramp[:, None] * ramp / side
    assert_close(xp.linalg.solve(xp.flip(a, axis=0), xp.flip(a @ ramp)), ext.gather(ramp), 256, 1)
    lower = xp.linalg.cholesky(a)
    assert_close(lower @ (lower.T @ ramp), ext.gather(a @ ramp), 256, 1)
