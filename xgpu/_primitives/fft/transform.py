"""The discrete Fourier transform: the plan for each axis, and Bluestein's algorithm."""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import islice
from math import prod
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from xgpu._compiler.splitting import over_lines, runs
from xgpu._compiler.sweeps import assign, reshape
from xgpu._compiler.view import MAX_ELEMENTS, Target, View, checked_size, memory_order
from xgpu._engine.cache import Cached
from xgpu._engine.ledger import allows_host
from xgpu._engine.primitive import primitive
from xgpu._engine.recording import record
from xgpu._engine.tensors import SMALL_SIZE, AnyTensor, Tensor
from xgpu._primitives.elementwise.maps import fill
from xgpu._primitives.fft import tables
from xgpu._primitives.fft.passes import (
    Pass,
    Tile,
    convolution_lengths,
    direct_passes,
    limits_of,
    small_factors,
    tiled_passes,
)
from xgpu._primitives.fft.stockham import PLAIN, End, Form, Mirror, Plan, Twiddles, stockham
from xgpu._runtime.dtypes import DType, NDArray, Shape, complex_dtype, real_dtype
from xgpu._runtime.errors import Refusal, Refused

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


class _Route(NamedTuple):
    """How some transforms run, one after another."""

    order: Shape
    """The axes in memory's order, which every result keeps. The jobs count axes in it."""
    steps: tuple[tuple[Transform, Plan], ...]
    mirrors: bool
    """The first job gives half of a real array's spectrum, and the last stores the whole."""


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
    target, dtype, shape = x.target, complex_dtype(x.dtype), x.shape
    for job in jobs:
        shape = _resized(shape, job.axis, job.kept)
        checked_size(shape)
    if 0 in x.shape:
        is_real = jobs[-1].result == "real"
        return fill(target, shape, (real_dtype(dtype) if is_real else dtype).type(0))
    route = _route(x, jobs, prod(shape))
    views = [view for _, plan in route.steps for view in _tables(target, plan, dtype)]
    result = _apply(x, tuple(route), *views)
    composite: Any = target
    used: list[Any] = [None if view is None else composite.tensor(view, Tensor) for view in views]
    layout = composite.tensor(x, Tensor)._layout
    composite.trace.cache.put((layout, jobs), _Prepared(tuple(route), used))
    return result


class _Prepared(Cached):
    """The arguments that `_apply` took for a layout and some jobs. It keeps no table alive."""

    __slots__ = ("route", "tables")
    nbytes = 2048

    def __init__(self, route: tuple[Any, ...], used: Sequence[Tensor | None]) -> None:
        self.route = route
        self.tables = [x and (ref(x._contents), x._layout, x._offset) for x in used]


def transformed_again(op: str, x: AnyTensor, jobs: Sequence[Transform]) -> AnyTensor | None:
    """Transforms that the device has made before, as one recorded call; or else None."""
    trace, layout = x._contents.trace, x._layout
    if trace is None or (layout.size <= SMALL_SIZE and allows_host()):
        return None
    with trace.lock:
        prepared = trace.cache.get((layout, jobs))
        if prepared is None:
            return None
        arguments = [x, prepared.route]
        for table in prepared.tables:
            if table is None:
                arguments.append(None)
            elif (contents := table[0]()) is None:
                return None
            else:
                arguments.append(Tensor._at(contents, table[1], table[2]))
        try:
            return record(trace, type(x), op, _apply, layout.device, arguments)
        except Refused:
            return None


def _resized(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def _route(x: View, jobs: Sequence[Transform], size: int) -> _Route:
    """`size` is that of the result."""
    target, dtype = x.target, complex_dtype(x.dtype)
    order = tuple(memory_order(x.strides, range(x.ndim)))
    first, *others = [job._replace(axis=order.index(job.axis)) for job in jobs]

    def steps(first: Transform) -> tuple[tuple[Transform, Plan], ...]:
        shape, found = x.permute(order).shape, []
        for job in first, *others:
            batch, inner = prod(shape) // shape[job.axis], prod(shape[job.axis + 1 :])
            found.append((job, _plan(target, job, batch, inner, dtype)))
            shape = _resized(shape, job.axis, job.kept)
        return tuple(found)

    is_large = size >= MIN_TILED_SIZE and len({job.axis for job in jobs}) == len(jobs)
    if is_large and (first.source, first.result) == ("real", "complex"):
        halved = steps(first._replace(result="hermitian"))
        last = halved[-1][1]
        # A line's image may lie anywhere in the result, so that cannot be made in parts.
        is_whole = last.length <= last.n and size * dtype.itemsize <= target.segment_bytes
        if is_whole if others else last.length < last.n:
            return _Route(order, halved, True)
    return _Route(order, steps(first), False)


def _passes(target: Target, length: int, batch: int, inner: int, dtype: DType) -> tuple[Pass, ...]:
    """There are none if a prime factor is too large."""
    info = target.info
    least = MIN_TILED_SIZE
    if length.bit_count() == 1 and info.kind != "software":
        least = min(least, _MIN_TILED_POWER_OF_TWO_SIZE)
    if length == 1 or batch * length < least:
        return () if small_factors(length) is None else direct_passes(length)
    return tiled_passes(length, inner == 1, limits_of(info, dtype))


def _plan(target: Target, job: Transform, batch: int, inner: int, dtype: DType) -> Plan:
    n = job.n
    own = _passes(target, n, batch, inner, dtype)
    length, *others = [n] if own else convolution_lengths(n)
    if length * inner > MAX_ELEMENTS:
        raise Refused(Refusal.TOO_LARGE, f"length {n} takes {length * inner:,} elements to work in")
    if n % 2 == 0 and "hermitian" in (job.source, job.result):
        passes = _passes(target, n // 2, 2 * batch, inner, dtype)
        tile = passes and passes[0 if job.source == "hermitian" else -1].tile
        # Real results are stored in pairs, and a spectrum is separated through workgroup memory.
        can_pair = tile and (inner == 1 if job.source == "hermitian" else len(tile.stages) > 1)
        if tile and can_pair and not tile.convolves:
            return Plan(n, n // 2, passes)
    best = Plan(n, length, own or _passes(target, length, batch, inner, dtype))
    for other in others:
        passes = _passes(target, other, batch, inner, dtype)
        if passes[0].tile and other < best.length and len(passes) <= len(best.passes):
            best = Plan(n, other, passes)
    return best


def _tables(target: Target, plan: Plan, dtype: DType) -> list[View | None]:
    """Bluestein's chirp and its spectrum, if the passes make his convolution; then the twiddles."""
    n, length, _ = plan
    if length <= n:
        return [*_twiddles(target, plan, dtype)]
    chirp = partial(tables.chirp, target, n, n, length, dtype)
    spectrum = partial(_spectrum, target, n, length, dtype)
    return [
        tables.kept_table(target, (dtype, n, "chirp"), chirp),
        tables.kept_table(target, (dtype, n, length, "spectrum"), spectrum),
        *_twiddles(target, plan, dtype),
    ]


def _twiddles(target: Target, plan: Plan, dtype: DType) -> Twiddles:
    def of(radix: int, tile: Tile) -> View:
        def build() -> View:
            if not tile.convolves:
                return tables.twiddles(target, tile, dtype)
            return _convolution_table(_spectrum(target, radix, tile.length, dtype), tile, radix)

        return tables.kept_table(target, (dtype, radix, tile.stages), build)

    own = [of(radix, tile) if tile and tile.stages[1:] else None for radix, tile in plan.passes]
    return [tables.roots(target, max(plan.n, plan.length), dtype), *own]


def _spectrum(target: Target, n: int, length: int, dtype: DType) -> View:
    """That of Bluestein's chirp, over the convolution's length."""
    plan = Plan(length, length, _passes(target, length, 1, 1, dtype))
    return _chirp_spectrum(target, plan, n, dtype, *_twiddles(target, plan, dtype))


@primitive()
def _chirp_spectrum(
    target: Target, plan: Plan, n: int, dtype: DType, *twiddles: View | None
) -> View:
    length = plan.length
    wrapped = reshape(tables.chirp(target, n, length, length, dtype), (1, length, 1))
    table = View.empty(target, wrapped.shape, dtype)
    stockham(wrapped, table, plan, twiddles, PLAIN, End(scale=1 / length))
    return reshape(table, (length,))


@primitive()
def _convolution_table(spectrum: View, tile: Tile, n: int) -> View:
    """The twiddles of a tile's two transforms, the chirp's spectrum, and the chirp."""
    target, dtype, length = spectrum.target, spectrum.dtype, tile.length
    table = View.empty(target, (3 * length + n,), dtype)
    tables.fill_twiddles(table, tile)
    assign(table.slice(0, 2 * length, 3 * length), spectrum)
    assign(table.slice(0, 3 * length, None), tables.chirp(target, n, n, length, dtype))
    return table


@primitive()
def _apply(x: View, route: tuple[Any, ...], *views: View | None) -> View:
    """`route` is a plain tuple, which is the quickest to record. Each step has its `_tables`."""
    order, steps, mirrors = _Route(*route)
    x, unused = x.permute(order), iter(views)
    for number, (job, plan) in enumerate(steps, 1):
        own = list(islice(unused, 2 * (plan.length > plan.n) + 1 + len(plan.passes)))
        is_mirrored = mirrors and number == len(steps)
        if is_mirrored and number > 1:
            x = _with_images(x, [job for job, _ in steps], plan, own)
        else:
            x = _along_axis(x, job, plan, own, is_mirrored)
    return x.permute([order.index(a) for a in range(x.ndim)])


def _lines(x: View, axis: int) -> View:
    return reshape(x, (prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis + 1 :])))


def _with_images(half: View, jobs: Sequence[Transform], plan: Plan, twiddles: Twiddles) -> View:
    """The last of a real array's transforms, which completes the axis that the first has halved."""
    first, job = jobs[0], jobs[-1]
    shape = _resized(_resized(half.shape, first.axis, first.n), job.axis, job.n)
    out = View.empty(half.target, shape, half.dtype)
    periods = {own.axis: own.n for own in jobs}
    axes = [axis for axis in range(half.ndim) if axis != job.axis]
    mirror = Mirror(
        tuple([half.shape[axis] for axis in axes]),
        tuple([out.strides[axis] for axis in axes]),
        tuple([periods.get(axis, 0) for axis in axes]),
        axes.index(first.axis),
    )
    source = _lines(half.slice(job.axis, 0, job.n), job.axis)
    last = End("complex", job.inverse, job.scale, mirrors=mirror)
    stockham(source, _lines(out, job.axis), plan, twiddles, End("complex", job.inverse), last)
    return out


def _along_axis(x: View, job: Transform, plan: Plan, views: Twiddles, mirrors: bool) -> View:
    target, dtype, axis = x.target, complex_dtype(x.dtype), job.axis
    x = x.slice(axis, 0, job.n // 2 + 1 if job.source == "hermitian" else job.n)
    shape = _resized(x.shape, axis, job.n if mirrors else job.kept)
    out = View.empty(target, shape, real_dtype(dtype) if job.result == "real" else dtype)
    source, lines_out = _lines(x, axis), _lines(out, axis)
    outer, _, inner = source.shape

    # The inverse is the conjugate of the transform of the conjugate.
    first = End(job.source, job.inverse)
    last = End(job.result, job.inverse, job.scale, mirrors=mirrors)
    if job.result == "real" and plan.length < job.n:
        lines_out = View(out.base, dtype, (outer, plan.length, 1), (plan.length, 1, 1))
        last = End(scale=job.scale, paired=True)
    elif plan.length < job.n and (pairs := _as_pairs(source, job.n)) is not None:
        source, first = pairs, End(paired=True)

    def run(given: View, wanted: View) -> None:
        if plan.length <= job.n:
            stockham(given, wanted, plan, views, first, last)
            return
        # The chirp is even, so a conjugate at each end makes the second transform an inverse.
        chirp, spectrum, *twiddles = views
        product = View.empty(target, (given.shape[0], plan.length, given.shape[2]), dtype)
        chirped = first._replace(factors=chirp)
        stockham(given, product, plan, twiddles, chirped, End(factors=spectrum))
        stockham(product, wanted, plan, twiddles, PLAIN, last._replace(factors=chirp))

    # Batches go in parts even where they could be bound whole, which bounds the working space.
    line_bytes = plan.length * dtype.itemsize
    for start, stop in runs(target, outer, inner * line_bytes):
        over_lines(run, line_bytes, source.slice(0, start, stop), lines_out.slice(0, start, stop))
    return out


def _as_pairs(x: View, n: int) -> View | None:
    """Rows of `n` reals as complex numbers, which take half the loads, if they lie as those do."""
    (outer, length, inner), (stride, step, _) = x.shape, x.strides
    if (length, inner, step) != (n, 1, 1) or stride % 2 or x.offset % 2:
        return None
    dtype = complex_dtype(x.dtype)
    return View(x.base, dtype, (outer, n // 2, 1), (stride // 2, 1, 1), x.offset // 2)
