"""What the LU, Cholesky and substitution kernels share: the host's half of elimination.wgsl."""

from collections.abc import Callable, Hashable
from math import prod

from xgpu._kernels.launch import ceil_div
from xgpu._kernels.map import full, reshape
from xgpu._kernels.view import View
from xgpu._runtime.dtypes import NAMES, UINT32, DType, Shape, real_dtype
from xgpu._runtime.gpu import Gpu

# Pages up to this order each fit the registers of one thread, and have shaders of their own.
TINY_ORDER = 4


def element_types(dtype: DType) -> dict[str, Hashable]:
    return {"T": NAMES[dtype], "R": NAMES[real_dtype(dtype)]}


def as_pages(view: View) -> View:
    """The same matrices with exactly one batch axis."""
    return reshape(view, (prod(view.shape[:-2]), *view.shape[-2:]))


def block(view: View, rows: tuple[int, int | None], columns: tuple[int, int | None]) -> View:
    return view.slice(-2, *rows).slice(-1, *columns)


def workspace(gpu: Gpu, shape: Shape, dtype: DType) -> View:
    """New pages whose rows are padded, so that each starts aligned for wide access."""
    pages, rows, columns = shape
    padded = View.empty(gpu, (pages, rows, 4 * ceil_div(columns, 4)), dtype)
    return padded.slice(-1, 0, columns)


def failure_flag(gpu: Gpu) -> View:
    """Where kernels report the pages that fail."""
    return full(gpu, (), 0, UINT32)


def checking(kernel: Callable[..., View], a: View, *others: View) -> tuple[View, int | None]:
    """`kernel(flag, a, *others)`, and after one small read, the first page that failed.

    A flag that stays clear is kept, which spares the next call a dispatch.
    """
    gpu = a.gpu
    failed = gpu.plans.pop(failure_flag, None) or failure_flag(gpu)
    result = kernel(failed, a, *others)
    flag = int.from_bytes(gpu.transfers.download(failed.storage, 0, 4).tobytes(), "little")
    if flag:
        return result, flag ^ 0xFFFFFFFF
    gpu.remember(failure_flag, failed)
    return result, None
