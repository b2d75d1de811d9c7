"""The generator of wgsl/random/philox.wgsl in NumPy. NumPy's own Philox is the 4x64.

One pass of it costs as much for a few values as for a thousand. A generator takes its streams in
turn, so short draws come from tables that hold the beginnings of many.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from math import prod, tau
from typing import Any, Literal, TypeAlias

import numpy as np

from xgpu._compiler.view import ceil_div
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, UINT32, UINT64, DType, NDArray, Shape

Distribution: TypeAlias = Literal["uniform", "open", "normal"]

BLOCK = 256
"""The most streams in a table."""
_TABLE_QUADS, _MAX_TABLES = 4096, 32
# A generator that has made fewer draws than this may make no more, and gets no table.
_DRAWS_BEFORE_TABLES = 4
# Longer passes would leave the processor's cache.
_PASS_LANES = 1 << 13
# Each accepts more than half of the candidates.
_TRIES = 8
_WORD = 0xFFFFFFFF
_BELOW_ONE = {FLOAT32: 1 - 2.0**-24, FLOAT64: 1 - 2.0**-53}
_LOW, _HALF = np.array(_WORD, UINT64), np.array(32, UINT64)
_MULTIPLIERS = np.array(0xD2511F53, UINT64), np.array(0xCD9E8D57, UINT64)


@lru_cache(maxsize=_MAX_TABLES)
def _round_keys(key: int) -> list[list[NDArray]]:
    halves = (key, 0x9E3779B9), (key >> 32, 0xBB67AE85)
    return [
        [np.array((half + turn * step) & _WORD, UINT64) for half, step in halves]
        for turn in range(10)
    ]


def _encipher(rows: NDArray, key: int, out: NDArray) -> None:
    """From four rows of uint64, which it overwrites, to the four columns of `out`.

    Only the low half of an element counts. Seen as uint32 and one place on, a product has its high
    half there, which spares a shift.
    """
    halves = rows.view(UINT32)
    a, b, c, d = zip(rows, halves[:, :-1], halves[:, 1:], strict=True)
    multiply, xor, keep = np.multiply, np.bitwise_xor, np.bitwise_and
    for keys in _round_keys(key):
        for (product, _, high), factor, (word, low, _), round_key in (
            (c, _MULTIPLIERS[1], b, keys[0]),
            (a, _MULTIPLIERS[0], d, keys[1]),
        ):
            multiply(product, factor, product)
            xor(low, high, low)
            xor(word, round_key, word)
            keep(word, _LOW, word)
        a, b, c, d = b, c, d, a
    for index, word in enumerate((a, b, c, d)):
        out[:, index] = word[0]


def philox(counter: Sequence[NDArray | int], key: int) -> NDArray:
    """Philox4x32-10 of four counter words. The result's last axis holds its words."""
    words = np.empty((4, *np.broadcast(*counter).shape), UINT64)
    for index, word in enumerate(counter):
        words[index] = word
    rows = words.reshape(4, -1)
    result = np.empty((rows.shape[1], 4), UINT32)
    for start in range(0, len(result), _PASS_LANES):
        lanes = slice(start, start + _PASS_LANES)
        _encipher(rows[:, lanes], key, result[lanes])
    return result.reshape(*words.shape[1:], 4)


def _words(key: int, first: int, streams: int, quads: int, draws: int) -> NDArray:
    """The words by draw, stream and element, of some streams that share their upper half."""
    numbers = np.arange(first & _WORD, (first & _WORD) + streams)[:, None]
    counter = np.arange(quads), np.arange(draws)[:, None, None], numbers, first >> 32
    return philox(counter, key).reshape(draws, streams, 4 * quads)


@lru_cache(_MAX_TABLES)
def _draw_counter(key: int) -> Iterator[int]:
    return count()


def _table_shape(key: int, size: int) -> tuple[int, int]:
    """The streams and the quads of the table for a draw. With one stream, it is not kept."""
    quads = 1 << ((size - 1) >> 2).bit_length()
    if 4 * quads > _TABLE_QUADS or next(_draw_counter(key)) < _DRAWS_BEFORE_TABLES:
        return 1, ceil_div(size, 4)
    return min(BLOCK, _TABLE_QUADS // quads), quads


def _fractions(words: NDArray, dtype: DType, unit: float = 1.0) -> NDArray:
    """Exact ones in [0, 1), times `unit`. NumPy's own casts are quicker than those of a ufunc."""
    if dtype == FLOAT32:
        return (words[0] >> 8).astype(FLOAT64) * (unit * 2.0**-24)
    values = (words[1] >> 11).astype(FLOAT64)
    values += words[0].astype(FLOAT64) * 2.0**21
    values *= unit * 2.0**-53
    return values


def _positive_fractions(words: NDArray, dtype: DType) -> NDArray:
    values = words[-1].astype(FLOAT64)
    values += 0.5
    if dtype == FLOAT32:
        return values.astype(dtype).astype(FLOAT64) * 2.0**-32
    values += words[0].astype(FLOAT64) * 2.0**32
    values *= 2.0**-64
    return values


def _floats(words: NDArray, dtype: DType, kind: Distribution) -> NDArray:
    """From words whose first axis is the draw, and whose last has an even length."""
    if kind == "uniform":
        values = _fractions(words, dtype)
    elif kind == "open":
        values = np.minimum(_positive_fractions(words, dtype), _BELOW_ONE[dtype])
    else:
        radius = np.sqrt(np.abs(2.0 * np.log(_positive_fractions(words[..., ::2], dtype))))
        angle, values = _fractions(words[..., 1::2], dtype, tau), np.empty(words.shape[1:])
        np.multiply(radius, np.sin(angle), values[..., ::2])
        np.multiply(radius, np.cos(angle), values[..., 1::2])
    return values.astype(dtype, copy=False)


_kept_words = lru_cache(_MAX_TABLES)(_words)


@lru_cache(_MAX_TABLES)
def _kept_floats(
    key: int, first: int, streams: int, quads: int, dtype: DType, kind: Distribution
) -> NDArray:
    """Draws of other kinds take their turns among these streams, and share the words."""
    return _floats(_kept_words(key, first, streams, quads, dtype.itemsize // 4), dtype, kind)


@lru_cache(_MAX_TABLES)
def _kept_wide_words(*table: int) -> NDArray:
    return _kept_words(*table).astype(UINT64)


def floats(key: int, number: int, shape: Shape, dtype: DType, kind: Distribution) -> NDArray:
    size = prod(shape)
    streams, quads = _table_shape(key, size)
    row = number % streams
    if streams == 1:
        table = _floats(_words(key, number, 1, quads, dtype.itemsize // 4), dtype, kind)
    else:
        table = _kept_floats(key, number - row, streams, quads, dtype, kind)
    return table[row, :size].reshape(shape).copy()


@lru_cache(_MAX_TABLES)
def first_floats(key: int, block: int, kind: Distribution) -> list[float]:
    """The first float64 value of each stream in a block."""
    return _floats(_words(key, block * BLOCK, BLOCK, 1, 2)[..., :2], FLOAT64, kind)[:, 0].tolist()


@lru_cache(_MAX_TABLES)
def _first_words(key: int, block: int) -> list[int]:
    return _words(key, block * BLOCK, BLOCK, 1, 1)[0, :, 0].tolist()


def first_integer(key: int, number: int, largest: int) -> int:
    """The first value from 0 to `largest` of a stream."""
    if largest < _WORD:
        product = _first_words(key, number // BLOCK)[number % BLOCK] * (largest + 1)
        if product & _WORD >= 2**32 % (largest + 1):
            return product >> 32
    else:
        words = _kept_words(key, number - number % BLOCK, BLOCK, 1, 2 * _TRIES)
        tries, mask = words[:, number % BLOCK, 0].tolist(), (1 << largest.bit_length()) - 1
        for first, second in zip(tries[::2], tries[1::2], strict=True):
            if (value := (second << 32 | first) & mask) <= largest:
                return value
    return int(_by_rejection(key, number, 1, largest)[0])


def _products(words: NDArray, largest: Any) -> tuple[NDArray, NDArray]:
    """Values from 0 to a `largest` of under 32 bits, and whether each is accepted."""
    products = words * (largest + 1)
    return products >> _HALF, (products & _LOW) >= 2**32 % (largest + 1)


def _candidates(first: NDArray, second: NDArray, largest: Any) -> tuple[NDArray, NDArray]:
    """Values from 0 to `largest`, an integer or an array, and whether each is accepted."""
    if type(largest) is int:
        if largest < _WORD:
            return _products(first, largest)
        masked = (second << _HALF | first) & (1 << largest.bit_length()) - 1
        return masked, masked <= largest
    narrow = largest < _WORD
    scaled, is_fair = _products(first, np.minimum(largest, _WORD - 1))
    high_bits = np.frexp(largest >> 32)[1].astype(np.uint64)
    masked = (second & ((np.uint64(1) << high_bits) - 1)) << 32 | first
    return np.where(narrow, scaled, masked), np.where(narrow, is_fair, masked <= largest)


def _by_rejection(key: int, number: int, size: int, largest: Any) -> NDArray:
    """`largest` is an integer, or a vector of uint64 with an element for each value."""
    is_one = type(largest) is int
    streams, quads = _table_shape(key, size)
    row, draws = number % streams, 1 if is_one and largest < _WORD else 2
    table = key, number - row, streams, quads, draws
    words = _words(*table).astype(UINT64) if streams == 1 else _kept_wide_words(*table)
    words = words[:, row, :size]
    found, accepted = _candidates(words[0], words[-1], largest)
    if np.count_nonzero(accepted) == size:
        return found
    left, draw = (~accepted).nonzero()[0], 2
    while left.size:
        # A pass has a large fixed cost, so it makes several attempts for the quads that are left.
        starts = np.append(True, left[1:] >> 2 != left[:-1] >> 2)
        numbers, places = left[starts] >> 2, 4 * starts.cumsum() - 4 + (left & 3)
        tries = max(1, min(2 * _TRIES, _TABLE_QUADS // 4 // numbers.size))
        counter = numbers, np.arange(draw, draw + 2 * tries)[:, None], number & _WORD, number >> 32
        words = philox(counter, key).reshape(2 * tries, -1).take(places, 1).astype(UINT64)
        values, accepted = _candidates(
            words[::2], words[1::2], largest if is_one else largest[left]
        )
        first = accepted.argmax(0), np.arange(left.size)
        found[left] = values[first]
        left, draw = left[~accepted[first]], draw + 2 * tries
    return found


def integers(key: int, number: int, shape: Shape, dtype: DType, low: Any, largest: Any) -> NDArray:
    """The bounds are NumPy's scalars or arrays, of uint64."""
    if not shape:
        return np.array(
            (first_integer(key, number, int(largest)) + int(low)) % 2**64, UINT64
        ).astype(dtype)
    limits = np.broadcast_to(largest, shape).ravel() if largest.ndim else int(largest)
    found = _by_rejection(key, number, prod(shape), limits).reshape(shape)
    return (found + low if low.ndim or low else found).astype(dtype)
