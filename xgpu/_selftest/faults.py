"""The ways in which drivers and their compilers are known to go wrong."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import xgpu as xp
from xgpu._runtime.dtypes import NDArray

Formula = Callable[..., Any]
"""Takes a namespace and arrays, so that NumPy gives the expected answer."""
_NAN, _INF = float("nan"), float("inf")


def _compare(formula: Formula, *inputs: NDArray, ulps: float = 0) -> None:
    """Exactly NumPy's answer, or within `ulps` of its answer in float64."""
    got = np.asarray(formula(xp, *map(xp.asarray, inputs)))
    expected = np.asarray(formula(np, *[x.astype(np.float64 if ulps else x.dtype) for x in inputs]))
    right = (got == expected) | (np.isnan(got) & np.isnan(expected))
    if ulps:
        right |= np.abs(got - expected) <= ulps * np.spacing(np.abs(expected).astype(got.dtype))
    if not right.all():
        first = np.flatnonzero(~right)[0]
        raise AssertionError(
            f"{np.count_nonzero(~right)} of {right.size} wrong; element {first} is "
            f"{got.flat[first]!r}, not {expected.flat[first]!r}"
        )


def float_checks(dtype: str) -> Iterator[tuple[str, Callable[[], None]]]:
    def check(formula: Formula, *inputs: Any, ulps: float = 0) -> Callable[[], None]:
        return partial(_compare, formula, *[np.asarray(x, dtype) for x in inputs], ulps=ulps)

    limits, rng = np.finfo(dtype), np.random.default_rng(0)
    # Enough elements to be fused into one kernel, where a compiler could rearrange them.
    a, b = rng.uniform(1, 2, (2, 1 << 20))
    spread = np.geomspace(0.1, 80, 2000)
    tiny = np.array([0, 3, -5, 1]) * float(limits.smallest_subnormal)
    yield "NaN differs from itself", check(lambda m, x: x != x, [_NAN, 1, _INF])
    yield "maximum keeps NaN", check(lambda m, x, y: m.maximum(x, y), [_NAN, 1], [1, _NAN])
    yield "infinity times zero", check(lambda m, x: x * 0.0, [_INF, 1])
    yield "sums are not regrouped", check(lambda m, x, y: (x + y) - x, a * 1e6, b)
    yield "products are not fused", check(lambda m, x, y: x * y - y, a, b)
    yield "subnormals compare", check(lambda m, x: x > 0, tiny)
    yield "subnormal constants", check(lambda m, x, y: m.nextafter(x, y), [0, 0], [1, -1])
    yield "extreme quotients", check(lambda m, x: x / x, [limits.max, limits.tiny, 3])
    yield "ties round to even", check(lambda m, x: m.round(x), [0.5, 1.5, 2.5, -3.5])
    yield "large values truncate", check(lambda m, x: m.trunc(x), [2**22 + 0.5, -(2**40) - 0.5])
    yield "exact remainders", check(lambda m, x: x % 3, [1e10, -1e10, 1e30, 7.5])
    yield "negative bases", check(lambda m, x, y: x**y, [-2, -2, -2, 80], [2, 3, 0.5, 9], ulps=4)
    yield "exp", check(lambda m, x: m.exp(x), spread, ulps=4)
    yield "log", check(lambda m, x: m.log(x), spread, ulps=4)
    yield "sin", check(lambda m, x: m.sin(x), [*spread, 1e10, 3e38], ulps=4)
    yield "negated operands", check(lambda m, x, y: m.logaddexp(x, y), [1, 2], [1, 0], ulps=4)
    yield "long sums", check(lambda m, x: m.sum(x), a, ulps=16)
    whole = rng.integers(-3, 4, (70, 70))
    yield "matrix products", check(lambda m, x: x @ x.T, whole)


def _strided_bytes(m: Any, x: Any) -> Any:
    x[1::3] = 7
    return x


def _own_transpose(m: Any, x: Any) -> Any:
    x += x.T
    return x


def _reused_memory(m: Any, x: Any) -> Any:
    for step in range(8):
        x = x + m.asarray(np.full(x.shape, step, np.int32))
    return x


def _running_sums(m: Any, x: Any) -> Any:
    return m.cumulative_sum(x)


def _many_workgroups() -> None:
    count = 65_537 * 1024
    _compare(lambda m: m.ones(count, dtype=m.int8)[::-1021])


def _singular_matrices() -> None:
    batch = np.ones((1000, 1, 1), np.float32)
    batch[700:] = 0
    try:
        xp.linalg.inv(xp.asarray(batch))
    except np.linalg.LinAlgError as error:
        if "(700,)" not in str(error):
            raise
    else:
        raise AssertionError("no singular matrix was reported")


def _rejection_sampling() -> None:
    """The host's sampler gives other values, so these are held to their distribution's moments."""
    draws = np.asarray(xp.random.default_rng(0).standard_gamma(2.5, 100_000, dtype=xp.float32))
    if not np.allclose([draws.mean(), draws.var()], 2.5, rtol=0.04):
        raise AssertionError(f"mean {draws.mean()} and variance {draws.var()}, not 2.5")


def other_checks() -> Iterator[tuple[str, Callable[[], None]]]:
    rng = np.random.default_rng(0)
    signed = np.array([-100, -1, 0, 100, -(2**31)], np.int32)
    wide = np.array([-1, 2**32 - 1, 2**31, -(2**45) - 9, 2**53 + 1], np.int64)
    many = rng.integers(-9, 9, 200_003, np.int32)
    row, square = many[: 2 * 100_001].reshape(2, -1), many[:90_000].reshape(300, 300)
    divisors = np.array([[-23], [3]], np.int32)
    yield "signed remainders", partial(_compare, lambda m, x, y: x % y, signed, divisors)
    yield "64-bit integers", partial(_compare, lambda m, x: x * 301 + (x >> 33), wide)
    yield "64-bit quotients", partial(_compare, lambda m, x: x // 7, wide)
    yield "64-bit running sums", partial(_compare, _running_sums, many[:70_000].astype(np.int64))
    yield "shifted bytes", partial(_compare, lambda m, x: x >> 1, many[:64].astype(np.uint8))
    yield "bytes that share a word", partial(_compare, _strided_bytes, many.astype(np.int8))
    yield "boolean reductions", partial(_compare, lambda m, x: m.any(x[:, :9] > 7, axis=1), square)
    yield "overlapping operands", partial(_compare, _own_transpose, square)
    yield "reused memory", partial(_compare, _reused_memory, signed)
    yield "long loops", partial(_compare, lambda m, x: x @ x.T, row)
    yield "over 65,535 workgroups", _many_workgroups
    yield "singular matrices", _singular_matrices
    yield "rejection sampling", _rejection_sampling
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    yield "float16", partial(_compare, lambda m, x: x * 3, halves)
    yield "running sums", partial(_compare, _running_sums, many)
    yield "stable sorts", partial(_compare, lambda m, x: m.argsort(x, stable=True), many[:20_000])


def software_checks() -> Iterator[tuple[str, Callable[[], None]]]:
    """The operations from which all float64 work is built, where the adapter has none."""
    rng = np.random.default_rng(0)
    a, b = np.concat([np.frombuffer(rng.bytes(80_000)), rng.normal(size=10_000)])[
        rng.permutation(20_000)
    ].reshape(2, -1)
    formulas: dict[str, Formula] = {
        "sums": lambda m, x, y: x + y,
        "products": lambda m, x, y: x * y,
        "quotients": lambda m, x, y: x / y,
        "square roots": lambda m, x, y: m.sqrt(x),
        "rounding": lambda m, x, y: m.floor(x),
        "casts": lambda m, x, y: x.astype(np.float32).astype(np.float64),
    }
    for name, formula in formulas.items():
        yield f"software float64: {name}", partial(_compare, formula, a, b)
