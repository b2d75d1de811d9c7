"""Connected components, numbered in the order of their first elements."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import atomics, launch, reads, writes
from xgpu._compiler.sweeps import contiguous, copy
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.order.scan import scan
from xgpu._runtime.dtypes import INT32, UINT32, NDArray, Shape


def _unpacked(structure: bytes, rank: int) -> NDArray:
    return np.frombuffer(structure, bool).reshape((3,) * rank)


def _host_components(mask: NDArray, structure: bytes) -> tuple[Any, Any]:
    from scipy import ndimage

    labels, count = ndimage.label(mask, _unpacked(structure, mask.ndim), np.int32)
    return labels, np.asarray(count, np.int32)


def _links(structure: NDArray) -> Shape:
    """The steps to the earlier neighbours, coded as wgsl/regions/components.wgsl reads them."""
    earlier = np.flatnonzero(structure.ravel()[: structure.size // 2])
    steps = np.unravel_index(earlier, structure.shape)
    return tuple(np.ravel_multi_index(steps, (4,) * structure.ndim).tolist())


@primitive(_host_components)
def components(mask: View, structure: bytes) -> tuple[View, View]:
    """The int32 labels of a bool mask that has axes and elements, and their count.

    `structure` is the bytes of a symmetric bool array with an extent of 3 on each axis.
    """
    target = mask.target
    kept = [axis for axis, extent in enumerate(mask.shape) if extent > 1] or [0]
    middle = tuple([slice(None) if axis in kept else 1 for axis in range(mask.ndim)])
    joined = _unpacked(structure, mask.ndim)[middle]
    *extents, width = [mask.shape[axis] for axis in kept]
    pitch = ceil_div(width, 32)
    words, links = mask.size // width * pitch, _links(joined)
    runs = bool(joined.flat[joined.size // 2 - 1])
    bits, roots, counts = [View.empty(target, (words,), UINT32) for _ in range(3)]
    parents, out = [View.empty(target, mask.shape, dtype) for dtype in (UINT32, INT32)]

    def run(phase: str, groups: int, more: dict[str, Hashable], **accesses: Access) -> None:
        launch(
            "regions/components",
            {"phase": phase, "runs": runs, **more},
            {"bits": reads(bits), **accesses},
            {"size": mask.size, "width": width, "pitch": pitch, "words": words}
            | ({"extent": extents} if more else {}),
            groups=groups,
        )

    groups = ceil_div(words, THREADS)
    packed = reads(contiguous(mask), wide=True)
    run("pack", groups, {}, mask=packed, bits=writes(bits), parents=writes(parents))
    run("join", groups * len(links), {"links": links, "rank": len(kept)}, parents=atomics(parents))
    run("roots", groups, {}, parents=atomics(parents), roots=writes(roots), counts=writes(counts))
    ends = scan("add", counts, 0)
    found = {"parents": reads(parents), "roots": reads(roots), "ends": reads(ends)}
    run("number", ceil_div(mask.size, THREADS), {}, **found, out=writes(out))
    return out, copy(ends.select(0, words - 1), INT32)
