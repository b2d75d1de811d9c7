"""Between bytes and their bits."""

from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integer, one_of, require_kind
from xgpu._api.creation.ranges import arange
from xgpu._api.manipulation import padding, reshaping
from xgpu._api.manipulation.reshaping import lines, part, with_rank
from xgpu._api.operands import as_array, compute, converted
from xgpu._primitives.elementwise.bits import unpacked
from xgpu._runtime.dtypes import UINT8


def _require_order(op: str, bitorder: str) -> None:
    if not isinstance(bitorder, str):
        raise TypeError(f"{op}: bitorder must be a string, not {bitorder!r}")
    one_of(op, "bitorder", bitorder, ("big", "little"))


def _shifts(op: str, x: Array, axis: int, bitorder: str) -> Array:
    """The place of each of eight bits, along a new axis that follows `axis`."""
    _require_order(op, bitorder)
    places = arange(8, dtype=UINT8, device=x.device)
    return with_rank(places[:: -1 if bitorder == "big" else 1], x.ndim - axis, 0)


def _with_length(x: Array, axis: int, length: int) -> Array:
    """Cut short, or filled up with zeros."""
    if length <= x.shape[axis]:
        return part(x, axis, 0, length)
    return padding.pad(x, {axis: (0, length - x.shape[axis])})


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """A uint8 array with one bit for each element of `a` along `axis`, set if that is not zero.

    `a` holds integers or bools, and by default is flattened. Zeros fill up the last byte. The
    first element is the highest bit if `bitorder` is "big", and the lowest if it is "little".

    >>> xp.packbits([1, 0, 1], bitorder="little").tolist()
    [5]
    """
    op = "packbits"
    x, axis = lines(op, with_rank(as_array(op, a), 1), axis)
    require_kind(op, x.dtype, "biu")
    shifts, count = _shifts(op, x, axis, bitorder), -(-x.shape[axis] // 8)
    bits = _with_length(converted(op, x != 0, UINT8), axis, 8 * count)
    eights = reshaping.reshape(bits, (*x.shape[:axis], count, 8, *x.shape[axis + 1 :]))
    return (eights << shifts).sum(axis + 1, UINT8)


def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """A uint8 array of the bits, as 0 and 1, of each byte of the uint8 array `a` along `axis`.

    By default `a` is flattened. `count` is the length of the result, which zeros fill up; a
    negative one is how many bits to leave off the end. `bitorder` is as in `packbits`.
    """
    op = "unpackbits"
    x, axis = lines(op, with_rank(as_array(op, a), 1), axis)
    if x.dtype != UINT8:
        raise TypeError(f"{op}: expected uint8, not {x.dtype}")
    total = 8 * x.shape[axis]
    length = total if count is None else integer(op, "count", count)
    if length < -total:
        raise ValueError(f"{op}: cannot leave {-length} bits off {total}")
    if axis == x.ndim - 1:
        _require_order(op, bitorder)
        bits = compute(op, unpacked, x, bitorder)
    else:
        eights = (reshaping.expand_dims(x, axis + 1) >> _shifts(op, x, axis, bitorder)) & 1
        bits = reshaping.reshape(eights, (*x.shape[:axis], total, *x.shape[axis + 1 :]))
    return _with_length(bits, axis, length + total if length < 0 else length)
