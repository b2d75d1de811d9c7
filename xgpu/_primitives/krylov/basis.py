"""Extends an orthonormal basis by classical Gram-Schmidt, taken twice.

A store has a row for each vector. A row holds the vector, then its image if the inner product has a
matrix, and last a note of how it was made: its length before scaling, and the coefficients of each
pass. So a step writes one row, and one read gives the notes of many.
"""

from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, Position, call, cast, compare, lookup
from xgpu._compiler.sweeps import assign, copy, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.krylov.stages import host_norm
from xgpu._primitives.product.gemm import matmul, product
from xgpu._primitives.reduce.folds import reduce
from xgpu._primitives.reduce.norms import norm
from xgpu._runtime.dtypes import UINT32, NDArray, real_dtype

HOST_FACTOR = 8
"""A store may be so many times larger than a small array, and still be quicker on the host."""


def _size(store: Any, *_: Any) -> int:
    return store.size // HOST_FACTOR


def _dots(rows: View, w: View) -> View:
    terms = call("multiply", call("conj", rows), w)
    return reduce(w.target, "add", terms, rows.shape, (rows.ndim - 1,), rows.strides)


def _host_project(store: NDArray, w: NDArray, first: int, count: int, images: int) -> Any:
    found = []
    for start in (first, 0) if first < count else (0,):
        rows = store[start:count]
        found.append(np.vecdot(rows[:, images : images + len(w)], w))
        w = w - found[-1] @ rows[:, : len(w)]
    return w, *found


@primitive(_host_project, size=_size)
def project(store: View, w: View, first: int, count: int, images: int) -> tuple[View, ...]:
    """What is left of `w` by the first `count` vectors, and the coefficients of each pass.

    A pass over all of them follows one over those from `first`, if there are any. `images` is the
    column where the images begin, or 0.
    """
    found = []
    for start in (first, 0) if first < count else (0,):
        rows = store.slice(0, start, count)
        found.append(_dots(rows.slice(1, images, images + w.size), w))
        part = matmul(found[-1].expand(0), rows.slice(1, 0, w.size)).select(0, 0)
        w = stored(w.target, call("subtract", w, part), w.shape)
    return w, *found


def _host_append(
    store: NDArray, row: int, w: NDArray, image: Any, images: int, *passes: NDArray
) -> None:
    length = host_norm(w) if image is None else np.sqrt(abs(np.vdot(w, image)))
    scale, count = 1 / length if length else 0, len(store)
    store[row, : len(w)] = scale * w
    if image is not None:
        store[row, images : images + len(w)] = scale * image
    note = store[row, -2 * count :]
    note[:] = 0
    note[-1] = length
    for end, values in zip((row, count + row), passes, strict=False):
        note[end - len(values) : end] = values


@primitive(_host_append, writes=1, size=_size)
def append(store: View, row: int, w: View, image: View | None, images: int, *passes: View) -> None:
    """Writes `w` with length 1, or zeros if it has none, and the note of its `passes`."""
    real, count, own = real_dtype(w.dtype), store.shape[0], store.select(0, row)
    length: Node
    if image is None:
        length = norm(w, (0,), False, 2, w.dtype)
    else:
        length = call("sqrt", call("abs", _dots(w, image), dtype=real))
    inverse = call("divide", real.type(1), length)
    is_zero = compare("equal", length, real.type(0))
    scale = cast(call("where", is_zero, real.type(0), inverse), w.dtype)
    assign(own.slice(0, 0, w.size), call("multiply", scale, w))
    if image is not None:
        assign(own.slice(0, images, images + w.size), call("multiply", scale, image))

    is_last = compare("equal", Position((1,)), np.int32(2 * count - 1))
    note = call("where", is_last, cast(length, w.dtype), w.dtype.type(0))
    for end, values in zip((row, count + row), passes, strict=False):
        place = Position((1,), values.size - end)
        is_inside = compare("less", cast(place, UINT32), np.uint32(values.size))
        note = call("where", is_inside, lookup(values, place), note)
    assign(own.slice(0, -2 * count, None), note)


def _host_extend(store: NDArray, row: int, w: NDArray, first: int) -> None:
    w, *passes = _host_project(store, w, first, row, 0)
    _host_append(store, row, w, None, 0, *passes)


@primitive(_host_extend, writes=1, size=_size)
def extend(store: View, row: int, w: View, first: int) -> None:
    """`project` and `append` as one call, where the inner product has no matrix."""
    w, *passes = project(store, w, first, row, 0)
    append(store, row, w, None, 0, *passes)


@primitive(lambda store, weights, n: weights @ store[: weights.shape[-1], :n], size=_size)
def combine(store: View, weights: View, n: int) -> View:
    """Sums of the first vectors, which have `n` elements: one, or one for each row of weights."""
    return product(weights, store.slice(0, 0, weights.shape[-1]).slice(1, 0, n), store.dtype)


def _host_restart(store: NDArray, weights: NDArray, n: int, images: int) -> None:
    count, old = weights.shape
    for start in {0, images}:
        part = store[:, start : start + n]
        part[:count], part[count] = weights @ part[:old], part[old]


@primitive(_host_restart, writes=1, size=_size)
def restart(store: View, weights: View, n: int, images: int) -> None:
    """Replaces the first vectors by fewer sums of them. The next vector moves up to follow."""
    count, old = weights.shape
    for start in {0, images}:
        part = store.slice(1, start, start + n)
        assign(part.slice(0, 0, count), combine(part, weights, n))
        # By way of a copy, since one kernel would bind all the buffers between the two rows.
        assign(part.select(0, count), copy(part.select(0, old)))
