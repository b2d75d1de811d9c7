"""Convolution with 3 x 3 filters by Winograd's F(2x2, 3x3): 16 products for 36.

The filters and the 4 x 4 patches of the images are each transformed to 16 matrices. Those are
multiplied in pairs, which sums over the channels, and transformed to 2 x 2 patches of results.
"""

from math import prod

from xgpu._compiler.draft import THREADS, Launch, Parameter
from xgpu._compiler.launch import add_launch, reads, writes
from xgpu._compiler.view import View, ceil_div
from xgpu._primitives.linalg.batches import workspace
from xgpu._primitives.product.activations import Output
from xgpu._primitives.product.endings import ended
from xgpu._primitives.product.gemm import gemm
from xgpu._primitives.product.windows import Windows
from xgpu._runtime.adapters import emulates
from xgpu._runtime.dtypes import NAMES, Shape

# With fewer channels or filters, moving the matrices costs more than the products save.
MIN_CHANNELS = 128
# With fewer results to a filter, so does transforming the filters.
MIN_RESULTS = 1024
# A smaller result leaves too much of its patches unused.
MIN_SIDE = 4
_MAX_WORKSPACE_BYTES = 1 << 29


def _patches(windows: Windows) -> Shape:
    return tuple(ceil_div(places, 2) for places in windows.places)


def _images_at_once(w: View, windows: Windows) -> int:
    """As many as keep each set of matrices in one buffer; none if the filters' do not fit one."""
    room = min(_MAX_WORKSPACE_BYTES, w.target.segment_bytes) // (16 * w.dtype.itemsize)
    columns = room // max(w.shape[:2]) & -4
    return columns // prod(_patches(windows)) if min(w.shape[:2]) + 3 <= columns else 0


def repays(x: View, w: View, windows: Windows) -> bool:
    return (
        (windows.taps, windows.stride) == ((3, 3), (1, 1))
        and min(w.shape[:2]) >= MIN_CHANNELS
        and min(windows.places) >= MIN_SIDE
        and x.shape[0] * prod(windows.places) >= MIN_RESULTS
        # In software, the sums of a transform take too long to compile.
        and not emulates(x.target.info, x.dtype)
        and _images_at_once(w, windows) > 0
        and _is_bound_at_once(x, w, windows)
    )


def _is_bound_at_once(x: View, w: View, windows: Windows) -> bool:
    """Whether the filters, and each part of the batch, lie within a few buffers."""
    spans = [view.byte_span() for view in (w, x.slice(0, 0, _images_at_once(w, windows)))]
    return all(stop - start <= 4 * x.target.segment_bytes for start, stop in spans)


def _transform(side: str, matrices: View, x: View | None, sizes: dict[str, Parameter]) -> Launch:
    """From `x` to the matrices; or with no `x`, from the matrices to a sweep."""
    _, rows, columns = matrices.shape
    sizes = sizes | {"rows": rows, "columns": columns}
    sizes |= {"matrix_step": matrices.strides[0], "row_step": matrices.strides[1]}
    return Launch(
        "product/winograd",
        {"T": NAMES[matrices.dtype], "side": side},
        {"matrices": reads(matrices)}
        if x is None
        else {"matrices": writes(matrices), "x": reads(x)},
        sizes if x is None else sizes | {"x_stride": x.strides},
        groups=ceil_div(rows * columns, THREADS),
        cost=2 * matrices.nbytes,
        trusted=True,
    )


def convolve(x: View, w: View, windows: Windows, output: Output) -> None:
    (filters, channels), patches = w.shape[:2], _patches(windows)
    weights = workspace(w.target, (16, channels, filters), w.dtype)
    add_launch(_transform("filters", weights, w, {}))
    step = _images_at_once(w, windows)
    for start in range(0, x.shape[0], step):
        images = x.slice(0, start, start + step)
        count = images.shape[0]
        sizes: dict[str, Parameter] = {"patches": patches, "images": count}
        sizes |= {"image": windows.image, "pad": windows.pad, "places": windows.places}
        shapes = [(16, rows, count * prod(patches)) for rows in (channels, filters)]
        pixels, sums = (workspace(x.target, shape, x.dtype) for shape in shapes)
        add_launch(_transform("images", pixels, images, sizes))
        gemm(weights.mT, pixels, sums)
        sweep = output.images(start, start + step).sweep(x.dtype)
        add_launch(ended(_transform("results", sums, None, sizes), sweep, 2, lanes=1))
