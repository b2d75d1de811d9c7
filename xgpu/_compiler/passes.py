"""Runs a kernel whose outputs span too many buffers several times, keeping a part of each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from xgpu._compiler.view import View
from xgpu._runtime.errors import Refused
from xgpu._runtime.memory import Storage

if TYPE_CHECKING:
    from xgpu._compiler.launch import Operand


def _segments(view: View) -> range:
    if len(view.storage.buffers) == 1:
        return range(1)
    (start, stop), size = view.byte_span(), view.gpu.pool.segment_bytes
    return range(start // size, (stop - 1) // size + 1)


def _through(view: View, segments: range) -> View:
    """The view, with its stores outside these segments sent to one more, which is thrown away.

    An accessor takes the last segment of a binding for every position that the others lack.
    """
    size = view.gpu.pool.segment_bytes
    storage = Storage(view.gpu, size)
    storage.buffers = view.storage.buffers[segments.start : segments.stop] + storage.buffers
    length = size // view.dtype.itemsize
    offset = view.offset - segments.start * length
    # The shape only has to reach both ends of the storage from the offset.
    shape = max(1, len(storage.buffers) * length - offset), max(1, offset + 1)
    return View(storage, view.dtype, shape, (1, -1), offset)


def in_passes(
    refused: Refused, source: str, operands: Mapping[str, Operand]
) -> Iterator[dict[str, Operand]]:
    """The operands of each pass. Raises `refused` if the kernel reads what it writes."""
    storages = [operand.view.storage for operand in operands.values()]
    spans = {name: _segments(operand.view) for name, operand in operands.items()}
    written = {name: operand for name, operand in operands.items() if operand.access != "read"}
    wide = [name for name in written if len(spans[name]) > 2]
    taken = sum(len(span) for name, span in spans.items() if name not in wide)
    room = storages[0].gpu.info.max_storage_buffers - taken
    if (
        not 0 < 2 * len(wide) <= room < sum(len(spans[name]) for name in wide)
        or any(storages.count(operand.view.storage) > 1 for operand in written.values())
        or re.search(rf"\b({'|'.join(written)})_(load|atomic)", source)
    ):
        raise refused
    width = room // len(wide) - 1
    for start in range(0, max(len(spans[name]) for name in wide), width):
        parts = dict(operands)
        for name in wide:
            segments = spans[name][start : start + width] or spans[name][-1:]
            parts[name] = parts[name]._replace(view=_through(parts[name].view, segments))
        yield parts
