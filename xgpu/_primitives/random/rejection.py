"""The distributions that are drawn by rejection. On the host, NumPy's samplers draw them."""

from math import inf
from typing import Any, Literal, TypeAlias

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import Scalar
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import contiguous
from xgpu._compiler.view import Target, View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.random.draws import arithmetic, ends_of
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, INT64, NAMES, UINT32, DType, NDArray, Shape

Distribution: TypeAlias = Literal[
    "gamma", "vonmises", "zipf", "poisson", "binomial", "hypergeometric"
]

MAX_COLOUR = 10**9 - 1
"""The most items of one kind that NumPy's hypergeometric sampler takes."""

# A thread works out what follows from scalar parameters once for this many elements.
_ITEMS = 8
# Every distribution accepts over a fifth of its attempts, so all fail with a chance below 2^-80.
_ATTEMPTS = 256
# With the same parameters throughout, these take their test of acceptance from a table.
_COUNTS = ("poisson", "binomial", "hypergeometric")
_ENTRIES = 8192
_MIN_LOOKED_UP = 8 * _ENTRIES
# Well above the relative error of a table's limit, and of the sampler's own test.
_MARGINS = {FLOAT32: 2.0**-13, FLOAT64: 2.0**-17}


def _result_dtype(distribution: Distribution, dtype: DType) -> DType:
    return dtype if distribution in ("gamma", "vonmises") else INT64


def _host_sampled(
    _: Any, key: Any, stream: Any, shape: Shape, distribution: Distribution, *given: Any
) -> NDArray:
    rng = np.random.Generator(np.random.Philox(key=int(key) << 64 | int(stream)))
    parameters: list[Any] = [np.asarray(x, np.float64) for x in given]
    if distribution == "vonmises":
        parameters.insert(0, 0.0)
    elif distribution == "zipf":
        parameters[0] = parameters[0] + 1
    elif distribution == "binomial":
        parameters[0] = parameters[0].astype(INT64)
    elif distribution == "hypergeometric":
        # Float32 may have rounded a count up.
        parameters = [np.minimum(x, MAX_COLOUR).astype(INT64) for x in parameters]
    values = getattr(rng, distribution)(*parameters, size=shape)
    return np.asarray(values, _result_dtype(distribution, given[0].dtype))


def _look_up(out: View, table: View, streams: dict[str, Scalar], margin: float) -> View:
    """Gives a word for each thread, with a bit for each item that it left to the sampler."""
    groups = ceil_div(out.size, _ITEMS * THREADS)
    doubts = View.empty(out.target, (groups * THREADS,), UINT32)
    launch(
        "random/lookup_counts",
        {"T": None, "attempts": _ATTEMPTS, "items": _ITEMS, "entries": _ENTRIES, "margin": margin},
        {"table": reads(table), "out": writes(out, wide=True), "doubts": writes(doubts)},
        {"count": out.size},
        scalars=streams,
        groups=groups,
        cost=4 * out.nbytes,
        trusted=True,
    )
    return doubts


def _fill(
    out: View,
    count: int,
    streams: dict[str, Scalar],
    distribution: Distribution,
    given: tuple[View | Scalar, ...],
) -> View:
    """With `count` values from each stream."""
    target, dtype = out.target, given[0].dtype
    named = {f"given{index}": x for index, x in enumerate(given)}
    arrays = {
        name: reads(contiguous(x.broadcast_to(out.shape)))
        for name, x in named.items()
        if isinstance(x, View)
    }
    scalars = {name: x for name, x in named.items() if not isinstance(x, View)}
    constants = {
        **arithmetic(target, dtype),
        "distribution": distribution,
        "attempts": _ATTEMPTS,
        "items": _ITEMS,
        "arrays": tuple([name in arrays for name in named]),
        "phase": "all",
        "R": NAMES[out.dtype],
    }
    if not count:
        return out
    blocks = ceil_div(count, _ITEMS * THREADS)
    has_room = out.base.segments + ceil_div(out.base.segments, 16) < target.info.max_storage_buffers
    if distribution in _COUNTS and not arrays and count >= _MIN_LOOKED_UP and has_room:
        table = View.empty(target, (_ENTRIES + 5,), UINT32)
        launch(
            "random/rejection",
            constants | {"phase": "table", "entries": _ENTRIES},
            {"table": writes(table)},
            {},
            scalars=streams | scalars,
            groups=_ENTRIES // THREADS,
            cost=_ENTRIES * dtype.itemsize * 40 * len(given),
        )
        arrays = {"doubts": reads(_look_up(out, table, streams, _MARGINS[dtype]))}
        constants["phase"] = "rest"
    launch(
        "random/rejection",
        constants,
        {**arrays, "out": writes(out, wide=True)},
        {"count": count, "blocks": blocks},
        scalars=streams | scalars,
        groups=out.size // count * blocks,
        cost=out.size * dtype.itemsize * (10 if distribution == "gamma" else 40 * len(given)),
        trusted=True,
        ends=ends_of(out) if constants["phase"] == "all" else None,
    )
    return out


# NumPy's sampler gives other values, so even a small draw on a GPU must run its kernel.
@primitive(_host_sampled, size=lambda *_: inf)
def sampled(
    target: Target,
    key: Scalar,
    stream: Scalar,
    shape: Shape,
    distribution: Distribution,
    *given: View | Scalar,
) -> View:
    """Values of a distribution, whose parameters are valid, finite and of one real dtype.

    | distribution | parameters |
    |---|---|
    | gamma | the shape |
    | vonmises | the concentration |
    | zipf | the exponent less one |
    | poisson | the mean |
    | binomial | the trials, and a probability of at most one half |
    | hypergeometric | the good, no fewer bad, and a sample of at most half of them all |
    """
    out = View.empty(target, shape, _result_dtype(distribution, given[0].dtype))
    streams = {"given_key": key, "given_stream": stream, "stream_step": np.uint32(0)}
    return _fill(out, out.size, streams, distribution, given)


def _host_streams(_: Any, key: Any, stream: Any, step: Any, shape: Shape, *rest: Any) -> NDArray:
    numbers = [(int(stream) + row * int(step)) % 2**64 for row in range(shape[0])]
    return np.array([_host_sampled(_, key, number, shape[1:], *rest) for number in numbers])


@primitive(_host_streams, size=lambda *_: inf)
def sampled_streams(
    target: Target,
    key: Scalar,
    stream: Scalar,
    step: Scalar,
    shape: Shape,
    distribution: Distribution,
    *given: Scalar,
) -> View:
    """A matrix of short draws of `sampled`. Each row's stream is a uint32 `step` past the last.

    The length of a row is a multiple of four.
    """
    out = View.empty(target, shape, _result_dtype(distribution, given[0].dtype))
    streams = {"given_key": key, "given_stream": stream, "stream_step": step}
    return _fill(out, shape[1], streams, distribution, given)
