"""Recursive filters along an axis, in parallel over chunks of each line.

Each chunk is first run from rest. A scan then turns those last states into the true ones, from
which the chunks are run again. So every output comes from the plain recurrence, and only the scan
needs more digits to be as stable as that.
"""

import decimal
from collections.abc import Hashable
from functools import lru_cache
from math import prod

import numpy as np

from xgpu._compiler.draft import THREADS, Access
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous, reshape
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._engine.primitive import primitive
from xgpu._runtime.dtypes import NAMES, DType, NDArray, Shape

MAX_ORDER = 32
"""The most states that a thread keeps."""

_RADIX = 4
_THREADS = 128
# Enough to fill a large GPU.
_WANTED_CHUNKS = 1 << 17
_MIN_CHUNK = 64
_MAX_CHUNK = 8192
# A thread's share of a tile, with which a workgroup stays within 16 KiB.
_STAGED_BYTES = 64
# Squaring loses twice the digits that the filter itself does, and a twofold float64 has 32.
_DIGITS = decimal.Context(prec=76, Emin=-9999, Emax=9999, traps=[])


def chunking(lines: int, length: int) -> tuple[int, int]:
    """The length of a chunk, and the levels of the scan over a line's chunks."""
    chunk = next_power_of_two(min(max(lines * length // _WANTED_CHUNKS, _MIN_CHUNK), _MAX_CHUNK))
    levels = 0
    while _RADIX**levels < ceil_div(length, chunk) - 1:
        levels += 1
    return chunk, max(levels, 1)


def _exact(values: NDArray) -> NDArray:
    return np.frompyfunc(decimal.Decimal, 1, 1)(values.astype(np.float64))  # type: ignore[return-value]


def _transition(coefficients: NDArray) -> NDArray:
    """What one sample of zero does to the states. A complex number is a real 2 x 2 block."""
    sections, _, terms = coefficients.shape
    width = 1 + (coefficients.dtype.kind == "c")
    re, im = _exact(coefficients.real), _exact(coefficients.imag)
    blocks = np.moveaxis(np.array([[re, -im], [im, re]])[:width, :width], (0, 1), (-2, -1))
    size = sections * (terms - 1) * width
    states = _exact(np.eye(size)).reshape(sections, terms - 1, width, size)
    value, rows = states[0, 0] * 0, []
    for (b, a), state in zip(blocks, states, strict=True):
        y = b[0] @ value + state[0]
        following = [*state[1:], 0]
        rows += [b[k] @ value - a[k] @ y + following[k - 1] for k in range(1, terms)]
        value = y
    return np.concatenate(rows)


@lru_cache(maxsize=64)
def transition_powers(
    data: bytes, dtype: DType, shape: Shape, chunk: int, levels: int
) -> NDArray | None:
    """The twofold matrices of the scan, for coefficients given as bytes.

    None if they leave the dtype's range, as those of an unstable filter do.
    """
    limits = np.finfo(dtype)
    with decimal.localcontext(_DIGITS), np.errstate(all="ignore"):
        step = _transition(np.frombuffer(data, dtype).reshape(shape))
        for _ in range(chunk.bit_length() - 1):
            step = step @ step
        matrices = []
        for _ in range(levels):
            power = step
            for _ in range(_RADIX - 1):
                matrices.append(power)
                power = power @ step
            step = power
        exact = np.array(matrices)
        high = exact.astype(np.float64).astype(limits.dtype)
        if not (np.abs(high) < limits.max * limits.eps).all():
            return None
        low = (exact - _exact(high)).astype(np.float64).astype(limits.dtype)
    return np.stack([high, low], axis=-1)


def _scanned(ends: View, powers: View) -> View:
    """The true last state of each chunk, from those that it reaches by itself."""
    (lines, chunks, _), real, size = ends.shape, powers.dtype, powers.shape[1]
    shape = (lines * chunks * size,)
    given = {"high": View(ends.base, real, shape, (1,))}
    level = 0
    while _RADIX**level < chunks:
        made = {name: View.empty(ends.target, shape, real) for name in ("high", "low")}
        launch(
            "signal/carries",
            {"T": NAMES[real], "radix": _RADIX, "is_first": level == 0},
            {name: reads(view) for name, view in (given | {"powers": powers}).items()}
            | {f"next_{name}": writes(view) for name, view in made.items()},
            {
                "items": shape[0],
                "size": size,
                "chunks": chunks,
                "pitch": _RADIX**level,
                "first_power": level * (_RADIX - 1),
            },
            groups=ceil_div(shape[0], THREADS),
            cost=shape[0] * size * _RADIX * 4,
            trusted=True,
        )
        given, level = made, level + 1
    return View(given["high"].base, ends.dtype, ends.shape, ends.strides)


def _run_chunks(
    x: View, coefficients: View, chunk: int, states: dict[str, Access], out: View | None = None
) -> View:
    """The last state of each line, or with no `out`, of each chunk but a line's last."""
    (outer, length, inner), (sections, _, terms) = x.shape, coefficients.shape
    chunks, size = ceil_div(length, chunk) - (out is None), sections * (terms - 1)
    last = View.empty(x.target, (outer * inner, chunks if out is None else 1, size), x.dtype)
    constants: dict[str, Hashable] = {
        "T": NAMES[x.dtype],
        "sections": sections,
        "order": terms - 1,
        "phase": "ends" if out is None else "outputs",
        "staged": bool(inner == 1),
        "steps": _STAGED_BYTES // x.dtype.itemsize,
        "has_initial": "initial" in states,
        "has_carries": "carries" in states,
    }
    items = outer * inner * chunks
    launch(
        "signal/recurrence",
        constants,
        {"x": reads(x), "coefficients": reads(coefficients), "last": writes(last), **states}
        | ({} if out is None else {"out": writes(out)}),
        {
            "items": items,
            "inner": inner,
            "length": length,
            "chunks": chunks,
            "chunk_length": chunk,
            "x_strides": x.strides,
            "out_stride": 0 if out is None else out.strides[0],
        },
        groups=ceil_div(items, _THREADS),
        threads=_THREADS,
        cost=2 * x.nbytes + x.size * size // 2,
        trusted=True,
    )
    return last


def _host_filtered(
    x: NDArray, coefficients: NDArray, initial: NDArray | None, _: object, axis: int, chunk: int
) -> tuple[NDArray, NDArray]:
    from scipy import signal

    sections, _, terms = coefficients.shape
    y = np.moveaxis(x, axis, -1)
    if initial is None:
        initial = np.zeros((*y.shape[:-1], sections, terms - 1), x.dtype)
    if sections == 1:
        y, last = signal.lfilter(*coefficients[0], y, zi=initial[..., 0, :])
        last = last[None]
    else:
        sos = coefficients.reshape(sections, 6).copy()
        y, last = signal.sosfilt(sos, y, zi=np.moveaxis(initial, -2, 0))
    return np.moveaxis(y, -1, axis).copy(), np.moveaxis(last, 0, -2).copy()


@primitive(_host_filtered, size=lambda x, *_: x.size)
def filtered(
    x: View, coefficients: View, initial: View | None, powers: View | None, axis: int, chunk: int
) -> tuple[View, View]:
    """The output of a cascade of filters, and its last states.

    `coefficients` is (sections, 2, order + 1), with each numerator before its denominator, which
    starts with 1. States are (*other axes, sections, order). With no `powers`, the chunks of a
    line run one after another.
    """
    shape = prod(x.shape[:axis]), x.shape[axis], prod(x.shape[axis + 1 :])
    lines, out = reshape(x, shape), View.empty(x.target, shape, x.dtype)
    coefficients = contiguous(coefficients)
    states = {} if initial is None else {"initial": reads(contiguous(initial))}
    if powers is None:
        for start in range(0, shape[1], _MAX_CHUNK):
            part, into = (view.slice(1, start, start + _MAX_CHUNK) for view in (lines, out))
            last = _run_chunks(part, coefficients, _MAX_CHUNK, states, into)
            states = {"initial": reads(last)}
    else:
        ends = _run_chunks(lines, coefficients, chunk, states)
        states["carries"] = reads(_scanned(ends, contiguous(powers)))
        last = _run_chunks(lines, coefficients, chunk, states, out)
    sections, _, terms = coefficients.shape
    others = (*x.shape[:axis], *x.shape[axis + 1 :])
    return reshape(out, x.shape), reshape(last, (*others, sections, terms - 1))
