"""Launches the passes of a Stockham transform."""

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from xgpu._compiler.draft import THREADS, Ends, Parameter
from xgpu._compiler.ends import joined
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.view import View, ceil_div
from xgpu._primitives.fft import tables
from xgpu._primitives.fft.passes import Pass, Tile
from xgpu._runtime.adapters import compiles_slowly, emulates
from xgpu._runtime.dtypes import Shape, complex_dtype, real_dtype

Form: TypeAlias = Literal["complex", "real", "hermitian"]
Twiddles: TypeAlias = Sequence[View | None]
"""The table of roots that the passes share, and then each one's own twiddles."""


class Plan(NamedTuple):
    n: int
    length: int
    """What the passes transform: `n`, half of it for paired reals, or a convolution's length."""
    passes: tuple[Pass, ...]


class Mirror(NamedTuple):
    """Places the lines of half a real array's spectrum in the whole, over their axes in C order."""

    extents: Shape
    strides: Shape
    periods: Shape
    """The length of each axis that is transformed, and otherwise 0."""
    halved: int
    """The axis of which only the first half is computed."""


class End(NamedTuple):
    """What the first pass does to the values it reads, or the last to those it writes."""

    form: Form = "complex"
    conjugates: bool = False
    scale: float = 1.0
    factors: View | None = None
    """Multiplies each value that is read, or the conjugate of each that is written."""
    mirrors: Mirror | bool = False
    """Each result's conjugate is stored too: in another line, or if True in the same."""
    paired: bool = False
    """Each complex value is two neighbours in a real array."""


PLAIN = End()


def stockham(x: View, out: View, plan: Plan, twiddles: Twiddles, first: End, last: End) -> None:
    """Transform the middle of three axes into a contiguous `out`, which may keep fewer terms."""
    for number in range(len(plan.passes) - 1):
        between = View.empty(
            x.target, (x.shape[0], plan.length, x.shape[2]), complex_dtype(x.dtype)
        )
        _run_pass(x, between, plan, number, twiddles, first, PLAIN)
        x, first = between, PLAIN
    _run_pass(x, out, plan, len(plan.passes) - 1, twiddles, first, last)


def _run_pass(
    x: View, out: View, plan: Plan, number: int, twiddles: Twiddles, first: End, last: End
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
    mirror = last.mirrors if isinstance(last.mirrors, Mirror) else None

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
        "mirrors": bool(last.mirrors),
        "mirror_axes": mirror and (len(mirror.extents), mirror.halved),
    }
    factors = {"before": first.factors, "after": last.factors}
    inputs = {"x": x, "twiddles": own, "roots": roots, **factors}
    operands = {name: reads(view) for name, view in inputs.items() if view is not None}
    parameters: dict[str, Parameter] = {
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
    if mirror is not None:
        parameters |= {"extent": mirror.extents, "stride": mirror.strides, "period": mirror.periods}
        parameters["out_step"] = out.shape[2]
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
        cost=lines
        * radix
        * dtype.itemsize
        * (2 * radix if tile is None else 8 if tile.convolves else 4),
        trusted=True,
        ends=tile and _ends(x, out, tile, first, last),
    )


def _ends(x: View, out: View, tile: Tile, first: End, last: End) -> Ends | None:
    info = x.target.info
    if compiles_slowly(info, x.dtype) or emulates(info, x.dtype):
        return None
    given, handed = (
        real_dtype(v.dtype) if e.paired else v.dtype for v, e in ((x, first), (out, last))
    )
    is_doubled = last.paired or last.mirrors or first.form == "hermitian"
    copies = tile.stages[0].radix * tile.stages[0].turns * (2 if is_doubled else 1)
    return Ends(joined, given, handed if out.nbytes == out.base.nbytes else None, None, copies)
