"""The discrete Fourier transform along one axis: Stockham passes, and Bluestein's algorithm."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias
from weakref import ref

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.splitting import over_lines, runs
from xgpu._compiler.sweeps import reshape
from xgpu._compiler.view import MAX_ELEMENTS, Target, View, ceil_div, checked_size, memory_order
from xgpu._engine.cache import Cached
from xgpu._engine.ledger import allows_host
from xgpu._engine.primitive import primitive
from xgpu._engine.recording import record
from xgpu._engine.tensors import SMALL_SIZE, AnyTensor, Tensor
from xgpu._primitives.elementwise.maps import fill
from xgpu._primitives.fft import tables
from xgpu._primitives.fft.passes import (
    Pass,
    convolution_lengths,
    direct_passes,
    limits_of,
    small_factors,
    tiled_passes,
)
from xgpu._runtime.dtypes import DType, NDArray, Shape, complex_dtype, real_dtype
from xgpu._runtime.errors import Refusal, Refused

Form: TypeAlias = Literal["complex", "real", "hermitian"]

# From this many elements a length gets shaders of its own. Powers of two are few, so they get
# theirs sooner where compiling is quick.
MIN_TILED_SIZE = 1 << 18
_MIN_TILED_POWER_OF_TWO_SIZE = 1 << 12


class Transform(NamedTuple):
    axis: int
    n: int
    """The length of the signal, to which the input is cut or padded with zeros."""
    source: Form
    result: Form
    """A Hermitian sequence is stored as its first `n // 2 + 1` terms."""
    inverse: bool
    scale: float

    @property
    def kept(self) -> int:
        return self.n // 2 + 1 if self.result == "hermitian" else self.n


class _Plan(NamedTuple):
    n: int
    length: int
    """What the passes transform: `n`, half of it for paired reals, or a convolution's length."""
    passes: tuple[Pass, ...]


class _End(NamedTuple):
    """What the first pass does to the values it reads, or the last to those it writes."""

    form: Form = "complex"
    conjugates: bool = False
    scale: float = 1.0
    factors: View | None = None
    """Multiplies each value that is read, or the conjugate of each that is written."""


_PLAIN = _End()
_Twiddles: TypeAlias = Sequence[View | None]
"""The table of roots that the passes share, and then each one's own twiddles."""


def _on_host(values: NDArray, job: Transform) -> NDArray:
    if job.source == "hermitian":
        function: Any = np.fft.irfft if job.inverse else np.fft.hfft
    elif job.result == "hermitian":
        function = np.fft.ihfft if job.inverse else np.fft.rfft
    else:
        function = np.fft.ifft if job.inverse else np.fft.fft
    # With no terms to read, NumPy's irfft leaves its result uninitialised.
    if values.shape[job.axis] == 0:
        values = values.sum(job.axis, keepdims=True)
    result = function(values, job.n, job.axis, "forward" if job.inverse else "backward")
    return result if job.scale == 1 else result * job.scale


def _largest_size(x: Any, jobs: Sequence[Transform]) -> int:
    lengths = {job.axis: job.n for job in jobs}
    return max(x.size, prod([lengths.get(axis, n) for axis, n in enumerate(x.shape)]))


@primitive(lambda x, jobs: reduce(_on_host, jobs, x), composite=True, size=_largest_size)
def transform(x: View, jobs: Sequence[Transform]) -> View:
    """One transform after another. The tables that they need are kept from call to call."""
    shape = list(x.shape)
    for job in jobs:
        shape[job.axis] = job.kept
        checked_size(tuple(shape))
    return reduce(_along_axis, jobs, x)


def _along_axis(x: View, job: Transform) -> View:
    """A floating-point view's transform, whose axes lie in memory in the order that its own do."""
    target, dtype = x.target, complex_dtype(x.dtype)
    if 0 in x.shape:
        shape = (*x.shape[: job.axis], job.kept, *x.shape[job.axis + 1 :])
        return fill(target, shape, (real_dtype(dtype) if job.result == "real" else dtype).type(0))
    order, batch, inner = _lines(x.shape, x.strides, job.axis)
    plan = _plan(target, job, batch, inner, dtype)
    chirps = _chirps(target, job.n, plan.length, dtype) if plan.length > job.n else (None, None)
    views = [*chirps, *_twiddles(target, plan, dtype)]
    result = _apply(x, job, order, plan, *views)
    composite: Any = target
    used: list[Any] = [None if view is None else composite.tensor(view, Tensor) for view in views]
    layout = composite.tensor(x, Tensor)._layout
    composite.trace.cache.put((layout, job), _Prepared(order, plan, used))
    return result


class _Prepared(Cached):
    """The arguments that `_apply` took for a layout and a job. It keeps no table alive."""

    __slots__ = ("order", "plan", "tables")
    nbytes = 1024

    def __init__(self, order: tuple[int, ...], plan: _Plan, used: Sequence[Tensor | None]) -> None:
        self.order, self.plan = order, plan
        self.tables = [x and (ref(x._contents), x._layout, x._offset) for x in used]


def transformed_again(op: str, x: AnyTensor, job: Transform) -> AnyTensor | None:
    """A transform that the device has made before, as one recorded call; or else None."""
    trace, layout = x._contents.trace, x._layout
    if trace is None or (layout.size <= SMALL_SIZE and allows_host()):
        return None
    with trace.lock:
        prepared = trace.cache.get((layout, job))
        if prepared is None:
            return None
        arguments = [x, job, prepared.order, prepared.plan]
        for table in prepared.tables:
            if table is not None and (contents := table[0]()) is None:
                return None
            arguments += [table and Tensor._at(contents, table[1], table[2])]
        try:
            return record(trace, type(x), op, _apply, layout.device, arguments)
        except Refused:
            return None


@lru_cache(maxsize=256)
def _lines(shape: Shape, strides: Shape, axis: int) -> tuple[tuple[int, ...], int, int]:
    """The axes in memory's order, the number of lines along one, and how many lie side by side."""
    order = tuple(memory_order(strides, range(len(shape))))
    inner = prod([shape[later] for later in order[order.index(axis) + 1 :]])
    return order, prod(shape) // shape[axis], inner


def _passes(target: Target, length: int, batch: int, inner: int, dtype: DType) -> tuple[Pass, ...]:
    info = target.info
    least = MIN_TILED_SIZE
    if length.bit_count() == 1 and info.kind != "software":
        least = min(least, _MIN_TILED_POWER_OF_TWO_SIZE)
    if length == 1 or batch * length < least:
        return direct_passes(length)
    return tiled_passes(length, inner == 1, limits_of(info, dtype))


def _plan(target: Target, job: Transform, batch: int, inner: int, dtype: DType) -> _Plan:
    n = job.n
    length, *others = [n] if small_factors(n) is not None else convolution_lengths(n)
    if length * inner > MAX_ELEMENTS:
        raise Refused(Refusal.TOO_LARGE, f"length {n} takes {length * inner:,} elements to work in")
    if length == n and n % 2 == 0 and "hermitian" in (job.source, job.result):
        passes = _passes(target, n // 2, 2 * batch, inner, dtype)
        tile = passes[-1].tile
        # Real results are stored in pairs, and a spectrum is separated through workgroup memory.
        if tile and (inner == 1 if job.source == "hermitian" else len(tile.stages) > 1):
            return _Plan(n, n // 2, passes)
    best = _Plan(n, length, _passes(target, length, batch, inner, dtype))
    for other in others:
        passes = _passes(target, other, batch, inner, dtype)
        if passes[0].tile and other < best.length and len(passes) <= len(best.passes):
            best = _Plan(n, other, passes)
    return best


def _twiddles(target: Target, plan: _Plan, dtype: DType) -> _Twiddles:
    own = [
        tables.twiddles(target, tile, dtype) if tile and len(tile.stages) > 1 else None
        for _, tile in plan.passes
    ]
    return [tables.roots(target, max(plan.n, plan.length), dtype), *own]


@primitive()
def _chirp_spectrum(
    target: Target, plan: _Plan, n: int, dtype: DType, *twiddles: View | None
) -> View:
    length = plan.length
    wrapped = reshape(tables.chirp(target, n, length, length, dtype), (1, length, 1))
    table = View.empty(target, wrapped.shape, dtype)
    _stockham(wrapped, table, plan, twiddles, _PLAIN, _End(scale=1 / length))
    return table


def _chirps(target: Target, n: int, length: int, dtype: DType) -> tuple[View, View]:
    """Bluestein's chirp, and its spectrum over the convolution's length."""

    def spectrum() -> View:
        plan = _Plan(length, length, _passes(target, length, 1, 1, dtype))
        return _chirp_spectrum(target, plan, n, dtype, *_twiddles(target, plan, dtype))

    build = partial(tables.chirp, target, n, n, length, dtype)
    chirp = tables.kept_table(target, (dtype, n, "chirp"), build)
    return chirp, tables.kept_table(target, (dtype, n, length, "spectrum"), spectrum)


@primitive()
def _apply(
    x: View,
    job: Transform,
    order: tuple[int, ...],
    plan: _Plan,
    chirp: View | None,
    spectrum: View | None,
    *twiddles: View | None,
) -> View:
    target, dtype = x.target, complex_dtype(x.dtype)
    x = x.slice(job.axis, 0, job.n // 2 + 1 if job.source == "hermitian" else job.n)
    x, axis = x.permute(order), order.index(job.axis)
    shape = (*x.shape[:axis], job.kept, *x.shape[axis + 1 :])
    out = View.empty(target, shape, real_dtype(dtype) if job.result == "real" else dtype)
    outer, inner = prod(shape[:axis]), prod(shape[axis + 1 :])
    source = reshape(x, (outer, x.shape[axis], inner))
    lines_out = reshape(out, (outer, job.kept, inner))

    # The inverse is the conjugate of the transform of the conjugate.
    first, last = _End(job.source, job.inverse), _End(job.result, job.inverse, job.scale)
    if job.result == "real" and plan.length < job.n:
        lines_out = View(out.base, dtype, (outer, plan.length, 1), (plan.length, 1, 1))
        last = _End(scale=job.scale)
    elif plan.length < job.n and (pairs := _as_pairs(source, job.n)) is not None:
        source, first = pairs, _PLAIN

    def run(given: View, wanted: View) -> None:
        if chirp is None:
            _stockham(given, wanted, plan, twiddles, first, last)
            return
        # The chirp is even, so a conjugate at each end makes the second transform an inverse.
        product = View.empty(target, (given.shape[0], plan.length, given.shape[2]), dtype)
        chirped = first._replace(factors=chirp)
        _stockham(given, product, plan, twiddles, chirped, _End(factors=spectrum))
        _stockham(product, wanted, plan, twiddles, _PLAIN, last._replace(factors=chirp))

    # Batches go in parts even where they could be bound whole, which bounds the working space.
    line_bytes = plan.length * dtype.itemsize
    for start, stop in runs(target, outer, inner * line_bytes):
        over_lines(run, line_bytes, source.slice(0, start, stop), lines_out.slice(0, start, stop))
    return out.permute([order.index(a) for a in range(x.ndim)])


def _as_pairs(x: View, n: int) -> View | None:
    """Rows of `n` reals as complex numbers, which take half the loads, if they lie as those do."""
    (outer, length, inner), (stride, step, _) = x.shape, x.strides
    if (length, inner, step) != (n, 1, 1) or stride % 2 or x.offset % 2:
        return None
    dtype = complex_dtype(x.dtype)
    return View(x.base, dtype, (outer, n // 2, 1), (stride // 2, 1, 1), x.offset // 2)


def _stockham(
    x: View, out: View, plan: _Plan, twiddles: _Twiddles, first: _End, last: _End
) -> None:
    """Transform the middle of three axes into a contiguous `out`, which may keep fewer terms."""
    for number in range(len(plan.passes) - 1):
        between = View.empty(
            x.target, (x.shape[0], plan.length, x.shape[2]), complex_dtype(x.dtype)
        )
        _run_pass(x, between, plan, number, twiddles, first, _PLAIN)
        x, first = between, _PLAIN
    _run_pass(x, out, plan, len(plan.passes) - 1, twiddles, first, last)


def _run_pass(
    x: View, out: View, plan: _Plan, number: int, twiddles: _Twiddles, first: _End, last: _End
) -> None:
    dtype = complex_dtype(x.dtype)
    n, length, passes = plan
    radix, tile = passes[number]
    roots, own = twiddles[0], twiddles[1 + number]
    span = prod(earlier.radix for earlier in passes[:number])
    outer, available, inner = x.shape
    lines = outer * inner * length // radix
    halved = length < n and (first.form != "complex" or last.form == "hermitian")
    read = n if halved and first.form != "complex" else length
    needed = read // 2 + 1 if first.form == "hermitian" else read
    order = n if halved else span * radix

    constants = {
        **tables.type_names(dtype),
        "source": first.form,
        "result": last.form,
        "before": first.factors is not None,
        "after": last.factors is not None,
        "halved": halved,
        "padded": tile is None or available < needed,
        "cut": tile is None or out.shape[1] < length,
        "whole_rows": tile is not None and not tile.reads_across,
        "rotates": tile is not None and span > 1,
        "tile": tile,
        "has_roots": roots is not None,
    }
    factors = {"before": first.factors, "after": last.factors}
    inputs = {"x": x, "twiddles": own, "roots": roots, **factors}
    operands = {name: reads(view) for name, view in inputs.items() if view is not None}
    parameters = {
        "lines": lines,
        "radix": radix,
        "span": span,
        "order": order,
        "pitch": length // radix,
        "inner": inner,
        "available": available,
        "kept": out.shape[1],
        "signal_length": n,
        **dict(zip(("x_outer", "x_step", "x_inner"), x.strides, strict=True)),
    }
    if roots is not None:
        parameters["root_step"] = roots.size // order
    imaginary_scale = -last.scale if last.conjugates else last.scale
    scalars: dict[str, np.generic] = {
        **tables.root_scalars(order, dtype),
        "x_sign": real_dtype(dtype).type(-1 if first.conjugates else 1),
        "out_scale": dtype.type(complex(last.scale, imaginary_scale)),
    }
    # A line and its mirror image share a tile, so the lines that are their own leave a gap.
    places = 2 * outer * inner * (span // 2 + 1) if halved and span > 1 else lines
    launch(
        "fft/tiled" if tile else "fft/direct",
        constants,
        {**operands, "out": writes(out)},
        parameters,
        scalars=scalars,
        groups=ceil_div(places, tile.lines) if tile else ceil_div(lines * radix, THREADS),
        threads=tile.lines * tile.lanes if tile else THREADS,
        cost=lines * radix * dtype.itemsize * (4 if tile else 2 * radix),
        trusted=True,
    )
