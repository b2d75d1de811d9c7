"""Random orders, and samples from a population."""

from collections.abc import MutableSequence
from math import prod
from typing import Any

import numpy as np

from xgpu._api import checks
from xgpu._api.arithmetic.elementwise import log
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.creation.from_shape import ones
from xgpu._api.indexing.advanced import selected, take_along_axis
from xgpu._api.operands import as_array, bounded, compute, converted, is_small_on_host
from xgpu._api.ordering.sorting import argsort
from xgpu._api.random.parameters import NOT_NEGATIVE, Size, checked, device_of, require, shape_of
from xgpu._api.random.source import Draws, Source
from xgpu._engine.devices import Device, DeviceLike
from xgpu._primitives.order.search import insertion_points
from xgpu._runtime.dtypes import BOOL, INT64

# Ordering a whole population costs little up to this size, or this multiple of the sample's.
_SMALL_POPULATION = 2**16
_SPARSE = 16


def _population(op: str, items: Any, device: Device) -> Any:
    """An array on the device, or an ndarray if the items are not numbers."""
    if isinstance(items, Array):
        return items
    values = np.asarray(items)
    return as_array(op, values, device) if values.dtype.kind in "biufc" else values


def _taken(op: str, population: Any, axis: int, indices: Array) -> Any:
    if isinstance(population, Array):
        return selected(op, population, axis, [indices])
    return population.take(to_numpy(indices), axis)


def _order(draw: Draws, count: int) -> Array:
    return Draws(draw.source, draw.op, draw.device, (count,), draw.dtype).order(0)


def _probabilities(draw: Draws, p: Any, count: int) -> Any:
    """Checked, and still on the host if they were given there."""
    op, given = draw.op, getattr(p, "dtype", None)
    if type(p) is Array and p.dtype == draw.dtype and is_small_on_host(p):
        p = p._host_values()
    p = checked(op, "p", p, NOT_NEGATIVE, draw.dtype)
    if p.shape != (count,):
        raise ValueError(f"{op}: p must have shape {(count,)}, as the population, not {p.shape}")
    # Under float32 precision, host data too may have come from the device.
    rounded = [draw.dtype, *([given] if isinstance(given, np.dtype) and given.kind == "f" else [])]
    tolerance = max([float(np.finfo(dtype).eps) for dtype in rounded]) ** 0.5
    total = float(p.sum())
    if abs(total - 1) > tolerance:
        raise ValueError(f"{op}: p must sum to 1, not {total}")
    return p


def _weighted(draw: Draws, p: Any) -> Array:
    # Running sums of integers are exact: those of floats would lose small probabilities.
    ends = (p * 2.0**62).astype(INT64).cumsum()
    points = draw.integers(INT64, 0, int(ends[-1]) - 1)
    table = as_array(draw.op, ends, draw.device)
    return compute(draw.op, insertion_points, table, points, "right")


def _weighted_distinct(draw: Draws, p: Any) -> Array:
    """A weighted sample without replacement: the smallest of exponential values over weights."""
    count = prod(draw.shape)
    require(draw.op, int((p > 0).sum()) >= count, f"fewer than {count} elements of p are positive")
    times = log(draw._replace(shape=p.shape).exponential()) - log(as_array(draw.op, p, draw.device))
    return argsort(times, stable=True)[:count].copy()


def _distinct(draw: Draws, population: int) -> Array:
    count = prod(draw.shape)
    if population > max(_SMALL_POPULATION, _SPARSE * count):
        # The first distinct values of a sample with replacement. The spare ones are over three
        # times as many as repeat on average, and are too few with a chance below 2^-64.
        size = count + min(count + 16, 48 + 2 * count * count // population)
        values = bounded(
            draw._replace(shape=(size,)).integers(INT64, 0, population - 1), 0, population - 1
        )
        order = argsort(values, stable=True)
        ascending, is_new = values[order], ones(values.shape, dtype=BOOL, device=draw.device)
        is_new[order[1:]] = ascending[1:] != ascending[:-1]
        if (values := values[is_new]).size >= count:
            return values[:count].copy()
    return _order(draw, population)[:count].copy()


class Permutations(Source):
    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """A sample of shape `size` from the slices of `a` along `axis`, or from `arange(a)`.

        With `replace` false, none is taken twice. `p` gives each one's probability; by default
        they are equal. The sample is always in a random order, which `shuffle=False` permits too.
        The result is on `device`, but a population of text or objects gives a NumPy array.

        >>> rng = xp.random.default_rng(0)
        >>> rng.choice([10, 20, 30], size=4, p=[0, 1, 0]).tolist()
        [20, 20, 20, 20]
        >>> sorted(rng.choice(3, size=3, replace=False).tolist())
        [0, 1, 2]
        """
        op = "choice"
        draw = self._draws(op, device_of(op, device, a, p), shape_of(op, size))
        population = None if isinstance(a, int | np.integer) else _population(op, a, draw.device)
        if population is None or not population.ndim:
            if population is not None and population.dtype.kind not in "iu":
                raise ValueError(f"{op}: a must be a sequence or an integer, not {a!r}")
            population, count = None, int(a)
        else:
            axis = checks.normalize_axis(op, axis, population.ndim)
            count = population.shape[axis]
        wanted = prod(draw.shape)
        require(op, count > 0 or not wanted, "the population is empty")
        if count > 2**63:
            raise ValueError(f"{op}: a population of {count} does not fit int64")
        if not replace and wanted > max(count, 0):
            raise ValueError(f"{op}: cannot take {wanted} of {count} without replacement")
        if p is not None:
            p = _probabilities(draw, p, count)
        if replace or not wanted:
            last = max(count - 1, 0)
            indices = draw.integers(INT64, 0, last) if p is None else _weighted(draw, p)
        else:
            flat = _distinct(draw, count) if p is None else _weighted_distinct(draw, p)
            indices = flat.reshape(draw.shape)
        indices = bounded(converted(op, indices, INT64), 0, count - 1)
        return indices if population is None else _taken(op, population, axis, indices)

    def permutation(self, x: Any, axis: int = 0, *, device: DeviceLike = None) -> Array:
        """`arange(x)` in a random order, or a copy of the array `x` shuffled along `axis`.

        The result is on `device`, but text or objects give a NumPy array. A negative integer
        raises `ValueError`, where NumPy gives an empty array.

        >>> sorted(xp.random.default_rng(0).permutation(4).tolist())
        [0, 1, 2, 3]
        """
        op = "permutation"
        draw = self._draws(op, device_of(op, device, x), ())
        if isinstance(x, Array) and not x.ndim and x.dtype.kind in "iu":
            x = int(x)
        array = None if isinstance(x, int | np.integer) else _population(op, x, draw.device)
        axis = checks.normalize_axis(op, axis, 1 if array is None else array.ndim)
        order = _order(draw, *checks.normalize_shape(op, x if array is None else array.shape[axis]))
        return order if array is None else _taken(op, array, axis, order)

    def permuted(
        self,
        x: Any,
        *,
        axis: int | None = None,
        out: Array | None = None,
        device: DeviceLike = None,
    ) -> Array:
        """A copy of `x` in which each line along `axis` is shuffled on its own.

        With no `axis`, all the elements are shuffled together. The result is on `device`; if `out`
        is given, which may be `x` itself, it is filled and returned.
        """
        op = "permuted"
        target = device_of(op, device, x, out)
        x = _population(op, x, target)
        if out is not None:
            if type(out) is not type(x) or not np.can_cast(x.dtype, out.dtype):
                raise TypeError(f"{op}: out must be an array like x that can hold {x.dtype}")
            require(op, out.shape == x.shape, f"out has shape {out.shape}, not {x.shape}")
        lines = x.reshape(-1) if axis is None else x
        along = 0 if axis is None else checks.normalize_axis(op, axis, x.ndim)
        order = self._draws(op, target, lines.shape).order(along)
        if isinstance(lines, Array):
            result = take_along_axis(lines, order, axis=along).reshape(x.shape)
        else:
            result = np.take_along_axis(lines, to_numpy(order), along).reshape(x.shape)  # type: ignore[assignment]
        if out is None:
            return result
        out[...] = result
        return out

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts the slices of `x` along `axis` in a random order, in place.

        `x` is an xgpu array, a NumPy array or a list. NumPy's own `shuffle` takes an xgpu array
        too, but moves one row at a time.

        >>> x = xp.reshape(xp.arange(6), (3, 2))
        >>> xp.random.default_rng(0).shuffle(x)
        >>> sorted(x.tolist())
        [[0, 1], [2, 3], [4, 5]]
        """
        op = "shuffle"
        draw = self._draws(op, device_of(op, None, x), ())
        if isinstance(x, Array | np.ndarray):
            checks.require_rank(op, x.shape, 1)
            axis = checks.normalize_axis(op, axis, x.ndim)
            x[...] = _taken(op, x, axis, _order(draw, x.shape[axis]))
        elif isinstance(x, MutableSequence):
            checks.normalize_axis(op, axis, 1)
            items = list(x)
            for position, index in enumerate(_order(draw, len(items)).tolist()):
                x[position] = items[index]
        else:
            raise TypeError(f"{op}: x must be an array or a list, not {type(x).__name__}")
