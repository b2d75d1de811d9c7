"""`x[key]` and `x[key] = value`, quickly for the common keys. `advanced.py` takes every key."""

import operator
import sys
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.indexing import advanced, swaps
from xgpu._api.operands import bounded_like, compute, with_host_values
from xgpu._compiler.view import MAX_RANK
from xgpu._engine.forms import NUMPY_SCALARS
from xgpu._engine.host_calls import adopted, quiet
from xgpu._engine.ledger import allows_host, chosen_mode
from xgpu._engine.primitive import c_order_copy
from xgpu._engine.residence import host_writes
from xgpu._engine.tensors import IN_SCALAR, SMALL_SIZE, Layout, new
from xgpu._primitives.elementwise.maps import apart
from xgpu._runtime.counters import totals
from xgpu._runtime.dtypes import ALL_DTYPES, FLOAT64

_INTEGERS = frozenset({int, *[kind for kind in NUMPY_SCALARS if issubclass(kind, np.integer)]})
_BASIC = _INTEGERS | {slice, type(None), type(...)}
_INDICES = frozenset({int, np.int64})
_SAFE_CASTS = frozenset((a, b) for a in ALL_DTYPES for b in ALL_DTYPES if np.can_cast(a, b))
# Borders and channels are picked by such integers, again and again. A loop's index is not kept.
_NEAR_ENDS = frozenset(range(-4, 10))
_NOTHING: tuple[object, ...] = ()
_REALS = frozenset({bool, int, float})
_DOUBLES = _REALS | {np.float64}
# The general path raises these with a clear message, and is safe if another thread is in `quiet`.
_ERRORS = (ArithmeticError, IndexError, RuntimeError, TypeError, ValueError)
_ndarray, _run_quietly = np.ndarray, quiet.run


@lru_cache(maxsize=4096)
def _outcome(layout: Layout, *form: Any) -> tuple[Layout, int, list[tuple[int, int]]]:
    """A view's layout and offset, and the extent and the stride that each `int` picks from."""
    extents, size, offset, axis = layout.shape, layout.dtype.itemsize, 0, 0
    steps = [stride * size for stride in layout.strides]
    shape: list[int] = []
    strides: list[int] = []
    picks = []
    for item in form:
        if type(item) is tuple:
            chosen = range(*slice(*item).indices(extents[axis]))
            offset += chosen.start * steps[axis] if chosen else 0
            shape.append(len(chosen))
            strides.append(steps[axis] * (chosen.step if len(chosen) > 1 else 1))
            axis += 1
        elif item is None:
            shape.append(1)
            strides.append(0)
        elif item is ...:
            stop = axis + len(extents) - len(form) + form.count(None) + 1
            if stop < axis or form.count(...) > 1:
                raise IndexError
            shape += extents[axis:stop]
            strides += steps[axis:stop]
            axis = stop
        elif item is int:
            picks.append((extents[axis], steps[axis]))
            axis += 1
        else:
            offset += range(extents[axis])[item] * steps[axis]
            axis += 1
    if not extents or len(shape) + len(extents) - axis > MAX_RANK:
        raise IndexError
    return layout.table[(*shape, *extents[axis:]), (*strides, *steps[axis:])], offset, picks


@lru_cache(maxsize=4096)
def _sliced(layout: Layout, *ranges: tuple[int, int, int]) -> tuple[Layout, int]:
    """`_outcome` for what `slice.indices` gives, in which -1 is before the first element."""
    chosen = [(a, None if b < 0 else b, step) if a >= 0 else (0, 0, 1) for a, b, step in ranges]
    return _outcome.__wrapped__(layout, *chosen)[:2]


def _view(x: Array, key: Any) -> Array | None:
    """The view that integers, slices, None and an ellipsis give; None for all else, errors too."""
    form: list[Any] = [x._layout]
    indices: tuple[Any, ...] = ()
    try:
        for item in key if type(key) is tuple else (key,):
            if type(item) is slice:
                _NOTHING[item]  # Refuses a float, which would equal an integer in the form.
                form.append((item.start, item.stop, item.step))
            elif (type(item) is int and item in _NEAR_ENDS) or item is None or item is ...:
                form.append(item)
            elif type(item) in _INTEGERS:
                form.append(int)
                indices += (int(item),)
            else:
                return None
        layout, offset, picks = _outcome(*form)
    except (IndexError, TypeError, ValueError):
        return None
    for extent, stride in picks:
        index, indices = indices[0], indices[1:]
        if not -extent <= index < extent:
            return None
        offset += index % extent * stride
    view = new(Array)
    view._contents, view._layout, view._values = x._contents, layout, None
    view._start = (x._offset if x._start is None else x._start) + offset
    return view


def _is_count(item: Any) -> bool:
    return type(item) is Array and item._layout.is_scalar and item._layout.dtype.kind in "iu"


def _with_integers(x: Array, key: Any, wants_view: bool) -> Any:
    """The key with integers in place of its scalars; None unless that makes it a basic one.

    A scalar on the device is read only for the sake of a view: a gather needs no wait.
    """
    items, waits = [], False
    for item in key if type(key) is tuple else (key,):
        if type(item) is Array:
            if type(item._values) in _INTEGERS:
                item = item._values
            elif _is_count(item):
                waits |= not item._contents.on_host
            else:
                return None
        elif type(item) not in _BASIC:
            return None
        items.append(item)
    if waits:
        picks = [item for item in items if type(item) in _INTEGERS or type(item) is Array]
        if not wants_view or len(picks) == len(items) == x.ndim:
            return None
    return tuple([int(item) if type(item) is Array else item for item in items])


def _host_key(x: Array, key: Any) -> Any:
    """The key as NumPy takes it, if its arrays are on the host and it selects little; else None."""
    layout, items, shapes, count = x._layout, [], set(), 1
    if type(key) is Array and key._contents.on_host and key._layout.device is layout.device:
        # The commonest case, without the loop.
        shape, is_mask = layout.shape, key._layout.dtype.kind == "b"
        size = layout.size if is_mask or not shape else key._layout.size * prod(shape[1:])
        return (key._host_values(),) if size <= SMALL_SIZE and shape and allows_host() else None
    rest, axis = layout.size, 0
    for item in key if type(key) is tuple else (key,):
        if type(item) is Array:
            if not item._contents.on_host or item._layout.device is not layout.device:
                return None
            item = item._host_values()
        elif (
            type(item) is range and abs(item.start) + abs(item.stop) + abs(item.step) <= SMALL_SIZE
        ):
            item = np.arange(item.start, item.stop, item.step)
        elif type(item) is list:
            item = with_host_values(item)
            if not item or not _INDICES.issuperset(map(type, item)):
                return None
            item = np.array(item)
        if type(item) is _ndarray:
            if item.dtype.kind == "b":
                axis = -1
            elif item.shape not in shapes:
                shapes.add(item.shape)
                count *= item.size
        elif type(item) not in _BASIC:
            return None
        elif type(item) is slice and axis >= 0:
            items.append(item)
            axis += 1
            continue
        elif type(item) not in _INTEGERS:
            axis = -1
        if 0 <= axis < len(layout.shape):
            rest //= layout.shape[axis] or 1
            axis += 1
        items.append(item)
    return tuple(items) if count * rest <= SMALL_SIZE and layout.shape and allows_host() else None


def getitem(x: Array, key: Any, /) -> Array:
    contents = x._contents
    kind, layout = type(key), x._layout
    if contents.on_host and layout.shape:
        if kind is tuple:
            for item in key:
                if type(item) not in _BASIC:
                    return _get_by_arrays(x, key)
        elif kind not in _BASIC:
            return _get_by_arrays(x, key)
        values = x._values
        try:
            values = (x._host_values() if values is None else values)[key]
        except _ERRORS:
            return advanced.get_item(x, key)
        result = new(Array)
        result._values = values
        if type(values) is not _ndarray:
            result._contents, result._layout, result._start = IN_SCALAR, layout.table.scalar, 0
            return result
        result._layout = layout.table[values.shape, values.strides]
        if result._layout.size <= SMALL_SIZE:
            result._contents, result._start = contents, None
            return result
    elif (kind is tuple and len(key) == 2 and type(key[0]) is slice is type(key[1])) or (
        kind is slice
    ):
        # Stencils take many of these, so no loop reads them.
        result, shape = new(Array), layout.shape
        try:
            if kind is slice:
                result._layout, offset = _sliced(layout, key.indices(shape[0]))
            else:
                rows, columns = key
                result._layout, offset = _sliced(
                    layout, rows.indices(shape[0]), columns.indices(shape[1])
                )
        except (IndexError, TypeError, ValueError):
            return advanced.get_item(x, key)
        result._contents, result._values = contents, None
        result._start = (x._offset if x._start is None else x._start) + offset
        return result
    view = _view(x, key)
    if view is None:
        is_basic = _BASIC.issuperset(map(type, key if kind is tuple else (key,)))
        return advanced.get_item(x, key) if is_basic else _get_by_arrays(x, key)
    if view._layout.shape or key is ... or (kind is tuple and ... in key):
        return view
    return bounded_like(compute("getitem", c_order_copy, view, layout.dtype), x)


def _get_by_arrays(x: Array, key: Any) -> Array:
    if type(key) is Array and type(key._values) in _INTEGERS:
        return getitem(x, key._values)
    may_be_basic = type(key) is not Array or not key._layout.shape
    if may_be_basic and (basic := _with_integers(x, key, True)) is not None:
        return getitem(x, basic)
    if x._contents.on_host and (plain := _host_key(x, key)) is not None:
        values = x._host_values()
        try:
            selected = values[plain]
        except _ERRORS:
            return advanced.get_item(x, key)
        totals.host_calls += 1
        return adopted(Array, "getitem", x._layout.device, selected, (values,))
    return advanced.get_item(x, key)


def _set_on_host(x: Array, key: Any, value: Any, is_basic: bool) -> bool:
    """Says whether it did. `x` is only on the host, and `key` is as NumPy takes it."""
    layout, kind, may_overlap = x._layout, type(value), False
    if kind is Array:
        own = value._layout
        # NumPy casts a scalar by other rules than an array, unless no value can change.
        if not value._contents.on_host or (
            own.table is not layout.table
            and (own.device is not layout.device or (own.dtype, layout.dtype) not in _SAFE_CASTS)
        ):
            return False
        # On the cpu, different contents may wrap the same memory.
        may_overlap = value._contents is x._contents or own.device._index is None
        value = value._host_values() if value._values is None else value._values
    elif kind is list or kind is tuple:
        value = with_host_values(value) if layout.dtype == FLOAT64 and len(value) <= 16 else None
        if not value or not _DOUBLES.issuperset(map(type, value)):
            return False
    elif kind not in _REALS and kind is not layout.dtype.type:
        return False
    values = x._host_values() if x._values is None else x._values
    try:
        if not is_basic:
            key = tuple([apart(values, item) if type(item) is _ndarray else item for item in key])
        elif may_overlap or layout.size > SMALL_SIZE:
            target = values[key]
            if target.size > SMALL_SIZE:
                return False
            # `x[key] += y` ends so, and NumPy minds an overlap at equal strides.
            may_overlap = may_overlap and target.strides != value.strides
        if may_overlap:
            value = apart(values, value)
        if not layout.shape or not allows_host():
            return False
        with host_writes:
            if x._contents.trace is not None:
                return False
            if kind is Array and own.table is layout.table:
                values[key] = value
            else:
                _run_quietly(operator.setitem, values, key, value)
    except _ERRORS:
        return False
    totals.host_calls += 1
    return True


def setitem(x: Array, key: Any, value: Any, /) -> None:
    contents = x._contents
    if contents.trace is not None:
        if type(key) is not int and (view := _view(x, key)) is not None:
            return advanced.write(view, value)
    elif type(value) is Array and value._contents is IN_SCALAR:
        layout = x._layout
        items = key if type(key) is tuple else (key,)
        for item in items:
            if type(item) is not int:
                break
        else:
            # One element needs no cast and no lock, since NumPy keeps the interpreter's meanwhile.
            try:
                if (
                    len(items) == len(layout.shape)
                    and value._layout is layout.table.scalar
                    and chosen_mode() != "error"
                    and contents.trace is None
                ):
                    x._values[key] = value._values
                    totals.host_calls += 1
                    return None
            except _ERRORS:
                pass
    if not (_BASIC.issuperset(map(type, key)) if type(key) is tuple else type(key) in _BASIC):
        if (plain := _with_integers(x, key, False)) is not None:
            return setitem(x, plain, value)
        plain = _host_key(x, key) if contents.trace is None else None
        if plain is None or not _set_on_host(x, plain, value, False):
            advanced.set_item(x, key, value)
        return None
    if type(value) is Array and value._contents is contents and type(key) is int:
        value = swaps.source_for(x, key, value, sys._getframe().f_back)
    if contents.trace is None and _set_on_host(x, key, value, True):
        return None
    if (target := _view(x, key)) is None:
        return advanced.set_item(x, key, value)
    return advanced.write(target, value)
