"""Fills arrays from a stream of Philox4x32-10."""

from collections.abc import Hashable, Mapping
from math import prod
from typing import Any

from xgpu._compiler.draft import THREADS, Ends, Launch, Sweep
from xgpu._compiler.expression import Scalar
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import Target, View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.product.endings import ended
from xgpu._primitives.random import philox
from xgpu._primitives.random.philox import Distribution
from xgpu._runtime.adapters import fuses_fma, unrolls_well
from xgpu._runtime.dtypes import FLOAT32, NAMES, DType, NDArray, Shape

# A thread works out the keys of the rounds once for this many quads.
_QUADS = 16
# A quad is one long chain of dependent steps, so those of several are interleaved.
_TOGETHER = 4


def arithmetic(target: Target, dtype: DType) -> dict[str, Hashable]:
    """What wgsl/random/bits.wgsl needs."""
    return {"T": NAMES[dtype], "fuses": fuses_fma(target.info, dtype)}


def _joined(launch: Launch, _: Sweep | None, after: Sweep | None) -> Launch:
    assert after is not None
    return ended(launch, after, 0)


def ends_of(out: View, is_light: bool = False) -> Ends | None:
    """Those of a draw, which hands its quads to the map after it."""
    return Ends(_joined, None, out.dtype, None, 4, is_light) if out.base.segments == 1 else None


def generate(
    out: View, key: Scalar, stream: Scalar, constants: Mapping[str, Hashable], **bounds: Any
) -> View:
    arrays = {
        name: reads(contiguous(bound.broadcast_to(out.shape)))
        for name, bound in bounds.items()
        if isinstance(bound, View)
    }
    interleaves = out.dtype == FLOAT32 and unrolls_well(out.target.info, out.dtype)
    launch(
        "random/philox",
        {
            **arithmetic(out.target, out.dtype),
            "bounds_vary": bool(arrays),
            "quads": _QUADS,
            "together": _TOGETHER if interleaves else 1,
            **constants,
        },
        {**arrays, "out": writes(out, wide=True)},
        {"count": out.size},
        scalars={"given_key": key, "given_stream": stream, **({} if arrays else bounds)},
        groups=ceil_div(out.size, 4 * _QUADS * THREADS),
        cost=4 * out.nbytes,
        trusted=True,
        # The kernel of normal values lets the compiler regroup, which a map's bits must not show.
        ends=None if constants["distribution"] == "normal" else ends_of(out, True),
    )
    return out


def drawn_size(_: Any, key: Any, stream: Any, shape: Shape, *__: Any) -> int:
    return prod(shape)


def _host_floats(_: Any, key: Any, stream: Any, *rest: Any) -> NDArray:
    return philox.floats(int(key), int(stream), *rest)


@primitive(_host_floats, size=drawn_size)
def floats(
    target: Target, key: Scalar, stream: Scalar, shape: Shape, dtype: DType, kind: Distribution
) -> View:
    """Uniform values in [0, 1) or (0, 1), or normal ones, from a uint64 key and stream."""
    return generate(View.empty(target, shape, dtype), key, stream, {"distribution": kind})


def _host_integers(
    _: Any, key: Any, stream: Any, shape: Shape, dtype: DType, low: Any, largest: Any, __: bool
) -> NDArray:
    return philox.integers(int(key), int(stream), shape, dtype, low, largest)


@primitive(_host_integers, size=drawn_size)
def integers(
    target: Target,
    key: Scalar,
    stream: Scalar,
    shape: Shape,
    dtype: DType,
    low: View | Scalar,
    largest: View | Scalar,
    wide: bool,
) -> View:
    """`low` plus a uniform value from 0 to `largest`, wrapped into the dtype.

    The bounds are uint64: two scalars or two views. `wide` says that `largest` may pass 32 bits.
    """
    constants = {"distribution": "integers", "wide": wide}
    out = View.empty(target, shape, dtype)
    return generate(out, key, stream, constants, low=low, largest=largest)
