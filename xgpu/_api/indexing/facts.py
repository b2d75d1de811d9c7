"""What reads from the device tell of arrays. It is kept until they are written."""

from collections.abc import Sequence
from typing import Any

from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.layouts import is_contiguous
from xgpu._api.operands import bounds_of, compute
from xgpu._engine.tensors import Version
from xgpu._primitives.index import surveys
from xgpu._primitives.order import locality
from xgpu._runtime.dtypes import NDArray

# Fewer indices take little more to write in order than to write at once.
_MIN_TESTED_SIZE = 1 << 16
# The test takes a bit for each place, which should be little beside the indices.
_MAX_PLACES_PER_INDEX = 256
_MAX_VIEWS = 16


def _is_whole(x: Array) -> bool:
    return x.nbytes == x._contents.nbytes and is_contiguous(x)


def _recalled(question: str, x: Array) -> Any:
    known = x._contents.version and x._contents.version.of_views
    return known.get((question, x._layout, x._offset)) if known else None


def _remember(question: str, x: Array, version: Version, answer: Any) -> None:
    known = version.of_views or {}
    kept = known if len(known) < _MAX_VIEWS else {}
    version.of_views = kept | {(question, x._layout, x._offset): answer}


def turns_of(op: str, x: Array | NDArray) -> list[int]:
    """Whether a real vector ever falls, and whether it ever rises. NaN does both."""
    if x.size < 2 or not isinstance(x, Array):
        return surveys.host_turns(x).tolist() if x.size > 1 else [0, 0]  # type: ignore[arg-type]
    if x._contents.on_host:
        return to_numpy(compute(op, surveys.turns, x)).tolist()
    if (found := _recalled("turns", x)) is None:
        version = x._contents.current_version()
        _remember("turns", x, version, found := to_numpy(compute(op, surveys.turns, x)).tolist())
    return found


def known_extremes(x: Array) -> tuple[int, int] | None:
    if x._contents.trace is None:
        values = x._host_values()
        # On few elements, these take half as long as `min` and `max`.
        return int(values.item(values.argmin())), int(values.item(values.argmax()))
    known = x._contents.version and x._contents.version.extremes
    return known[1:] if known and known[0] == x.dtype and _is_whole(x) else _recalled("extremes", x)


def extremes_of(op: str, arrays: Sequence[Array]) -> list[tuple[int, int]]:
    """The least and the greatest element of some integer arrays, in one read at most."""
    found: list[Any] = [known_extremes(x) for x in arrays]
    unknown = [index for index, pair in enumerate(found) if pair is None]
    if unknown:
        # Taken first, so that what another thread writes meanwhile discards the answer.
        versions = [arrays[index]._contents.current_version() for index in unknown]
        pairs = to_numpy(compute(op, surveys.extremes, *[arrays[index] for index in unknown]))
        pairs[:, 0] = ~pairs[:, 0]
        for index, version, pair in zip(unknown, versions, pairs, strict=True):
            x = arrays[index]
            found[index] = least, greatest = tuple(map(int, pair.astype(x.dtype)))
            if _is_whole(x):
                version.bounds = version.extremes = x.dtype, least, greatest
            else:
                _remember("extremes", x, version, found[index])
    return found


def distinct(indices: Array) -> Array:
    """Note that no two of some new indices are equal, if they are a vector."""
    if indices._contents.version and indices.ndim == 1:
        indices._contents.version.repeats = indices.dtype, False
    return indices


def are_distinct(op: str, indices: Sequence[Array]) -> bool:
    """Whether checked indices are known to select no element twice.

    A large array is tested, with one read, when it is asked about for the second time.
    """
    x, version = indices[0], indices[0]._contents.version
    bounds = len(indices) == 1 and version and bounds_of(x)
    if not version or not bounds or bounds[0] < 0 or not _is_whole(x):
        return False
    if not version.repeats and x.size >= _MIN_TESTED_SIZE:
        places = bounds[1] + 1
        if version.has_scattered and x.size <= places <= _MAX_PLACES_PER_INDEX * x.size:
            words = 1 << (places // 32).bit_length()
            version.repeats = x.dtype, int(compute(op, surveys.distinct_count, x, words)) < x.size
        version.has_scattered = True
    return version.repeats == (x.dtype, False)


def are_scattered(op: str, indices: Array, extent: int) -> bool:
    """Whether most of a long vector of indices are far from the next. The first time, it reads."""
    if (found := _recalled("scattered", indices)) is None:
        version = indices._contents.current_version()
        found = 2 * int(compute(op, locality.jumps, indices, extent)) > locality.SAMPLES
        _remember("scattered", indices, version, found)
    return found
