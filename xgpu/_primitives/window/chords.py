"""The minimum or the maximum under a large footprint, at a cost that follows its outline.

A chord is a run of taps along the footprint's last axis. At most four pieces, whose length is a
power of four, cover it. One running extreme of the image then serves all pieces of that length.
"""

from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np

from xgpu._compiler.expression import Scalar
from xgpu._compiler.sweeps import reshape
from xgpu._compiler.view import View, contiguous_strides
from xgpu._engine.primitive import primitive
from xgpu._primitives.window.geometry import (
    MAX_ITERATIONS,
    Window,
    launch_windows,
    narrowed,
    word_dtype,
)
from xgpu._primitives.window.lines import folded
from xgpu._primitives.window.ranks import host_ranked
from xgpu._runtime.dtypes import NDArray, Shape

Lengths: TypeAlias = tuple[tuple[int, int], ...]
"""Each length of piece, and how many have it."""


@lru_cache(maxsize=64)
def pieces_of(footprint: bytes, taps: Shape) -> tuple[NDArray, Lengths]:
    """Where each piece starts, along the axes with several taps. Shorter pieces come first."""
    mask = np.frombuffer(footprint, bool).reshape(taps).squeeze()
    edges = np.argwhere(np.diff(mask, prepend=False, append=False)).tolist()
    starts: dict[int, list[list[int]]] = {}
    for (*row, first), (*_, end) in zip(edges[::2], edges[1::2], strict=True):
        length = 1 << ((end - first).bit_length() - 1 & -2)
        columns = [*range(first, end - length, length), end - length]
        starts.setdefault(length, []).extend([*row, column] for column in columns)
    lengths = tuple([(length, len(starts[length])) for length in sorted(starts)])
    return np.concatenate([starts[length] for length, _ in lengths], dtype=np.int32), lengths


def _host_extreme(
    x: NDArray,
    mask: NDArray,
    pieces: NDArray,
    cval: Any,
    mode: str,
    operation: str,
    leads: Shape,
    lengths: Lengths,
) -> NDArray:
    return host_ranked(x, mask, cval, mode, b"", leads, 0 if operation == "minimum" else -1)


@primitive(_host_extreme)
def extreme_by_chords(
    x: View,
    mask: View,
    pieces: View,
    cval: Scalar,
    mode: str,
    operation: str,
    leads: Shape,
    lengths: Lengths,
) -> View:
    """`pieces` and `lengths` are what `pieces_of` gives for the mask."""
    window, words = Window(x.shape, mask.shape, leads), word_dtype(x.dtype)
    counts, axis = window.extents, window.windowed[-1]
    lines = reshape(x, (prod(counts[:axis]), counts[axis], prod(counts[axis + 1 :])))
    tables, first = {"taps": pieces}, 0
    for length, count in lengths:
        source, extents, starts = lines, list(counts), list(window.leads)
        if length > 1:
            extents[axis], starts[axis] = counts[axis] + window.columns - length, 0
            source = folded(
                lines, cval, mode, operation, length, window.leads[axis], extents[axis], words
            )
        places = {"count": counts, "extent": extents, "stride": contiguous_strides(tuple(extents))}
        for start in range(first, first + count, MAX_ITERATIONS):
            end = min(start + MAX_ITERATIONS, first + count)
            out = View.empty(x.target, x.shape, words)
            constants = {**window.constants, "operation": operation, "resumes": start > 0}
            parameters = {**places, "lead": starts, "listed": (start, end)}
            launch_windows(
                "chords", source, cval, mode, out, constants, tables, parameters, taps=end - start
            )
            tables = {"taps": pieces, "earlier": out}
        first += count
    return narrowed(out, x.dtype)
