"""The generator of wgsl/random/philox.wgsl in NumPy. NumPy's own Philox is the 4x64."""

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from xgpu._compiler.view import ceil_div
from xgpu._runtime.dtypes import FLOAT32, DType, NDArray, Shape

Distribution: TypeAlias = Literal["uniform", "open", "normal"]


class Stream(NamedTuple):
    """The generator's 64-bit key, and the upper 64 bits of its counter."""

    key: int
    number: int


_WORD = 0xFFFFFFFF


def philox(counter: Sequence[NDArray | int], key: int) -> NDArray:
    """Philox4x32-10 of four counter words. The result's last axis holds its words, as uint64."""
    words: list[NDArray] = [np.asarray(word, np.uint64) for word in counter]
    a, b, c, d = words
    for round_number in range(10):
        low_key = (key + round_number * 0x9E3779B9) & _WORD
        high_key = ((key >> 32) + round_number * 0xBB67AE85) & _WORD
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, c = (second >> 32) ^ b ^ low_key, (first >> 32) ^ d ^ high_key
        b, d = second & _WORD, first & _WORD
    return np.stack([a, b, c, d], axis=-1)


def _words(stream: Stream, quads: NDArray, draw: int) -> NDArray:
    return philox((quads, draw, stream.number & _WORD, stream.number >> 32), stream.key)


def floats(stream: Stream, shape: Shape, dtype: DType, kind: Distribution) -> NDArray:
    quads = np.arange(ceil_div(prod(shape), 4))
    high = _words(stream, quads, 0)
    if dtype == FLOAT32:
        values = (high >> 8) * 2.0**-24
        positive = ((high + 0.5) * 2.0**-32).astype(dtype).astype(np.float64)
    else:
        low = _words(stream, quads, 1)
        values = high * 2.0**-32 + (low >> 11) * 2.0**-53
        positive = high * 2.0**-32 + (low + 0.5) * 2.0**-64
    if kind == "open":
        values = np.minimum(positive, 1 - float(np.finfo(dtype).epsneg))
    if kind == "normal":
        radius, angle = np.sqrt(np.abs(2 * np.log(positive[:, ::2]))), 2 * np.pi * values[:, 1::2]
        values = np.stack([radius * np.sin(angle), radius * np.cos(angle)], axis=-1)
    return values.ravel()[: prod(shape)].astype(dtype).reshape(shape)


def _candidates(first: NDArray, second: NDArray, largest: NDArray) -> tuple[NDArray, NDArray]:
    """Values from 0 to `largest`, and whether each is accepted."""
    narrow = largest < _WORD
    count = np.minimum(largest, _WORD - 1) + 1
    product = first * count
    high_bits = np.frexp(largest >> 32)[1].astype(np.uint64)
    masked = (second & ((np.uint64(1) << high_bits) - 1)) << 32 | first
    accepted = np.where(narrow, (product & _WORD) >= 2**32 % count, masked <= largest)
    return np.where(narrow, product >> 32, masked), accepted


def integers(stream: Stream, shape: Shape, dtype: DType, low: NDArray, largest: NDArray) -> NDArray:
    size = prod(shape)
    limits = np.zeros((ceil_div(size, 4), 4), np.uint64)
    limits.ravel()[:size] = np.broadcast_to(largest, shape).ravel()
    found, done = np.zeros_like(limits), np.zeros(limits.shape, bool)
    quads, draw = np.arange(len(limits)), 0
    while quads.size:
        words = _words(stream, quads, draw), _words(stream, quads, draw + 1)
        values, accepted = _candidates(*words, limits[quads])
        found[quads] = np.where(done[quads], found[quads], values)
        done[quads] |= accepted
        quads, draw = quads[~done[quads].all(axis=1)], draw + 2
    return (found.ravel()[:size].reshape(shape) + low).astype(dtype)
