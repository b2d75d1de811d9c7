"""The distributions of vectors, which lie along the last axis of the result."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api import checks
from xgpu._api.arithmetic.elementwise import exp, maximum, minimum, sqrt
from xgpu._api.array import Array
from xgpu._api.creation.from_shape import zeros
from xgpu._api.linalg.solvers import cholesky
from xgpu._api.linalg.spectral import eigh, singular_triplets
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.operands import as_array
from xgpu._api.ordering.searching import where
from xgpu._api.random.discrete import COLOUR
from xgpu._api.random.parameters import (
    COUNT,
    FINITE,
    NOT_NEGATIVE,
    PROBABILITY,
    Domain,
    Size,
    device_of,
    everywhere,
    parameter,
    require,
    shape_of,
)
from xgpu._api.random.source import Draws, Source
from xgpu._engine.devices import Device, DeviceLike
from xgpu._primitives.random.rejection import MAX_COLOUR
from xgpu._runtime.dtypes import INT64


def _array(op: str, name: str, value: Any, domain: Domain, device: Device) -> Array:
    return as_array(op, parameter(op, name, value, domain, device), device)


def _vector(op: str, name: str, value: Any, domain: Domain, device: Device) -> Array:
    vector = _array(op, name, value, domain, device)
    checks.require_vector(op, name, vector.shape)
    return vector


def _shared_out(
    draw: Draws, n: Any, weights: Array, first_share: Callable[[Draws, Array, Array, Array], Array]
) -> Array:
    """Shares `n` among classes by halving them, so that k classes take log2(k) steps.

    `first_share` takes the weights of the two halves, and the counts to share.
    """
    *batch, classes = weights.shape
    width = 1 << max(0, classes - 1).bit_length()
    level = zeros((*batch, width), dtype=weights.dtype, device=draw.device)
    level[..., :classes] = weights
    halves = []
    while level.shape[-1] > 1:
        halves.append((level[..., 0::2], level[..., 1::2]))
        level = halves[-1][0] + halves[-1][1]
    counts = (zeros(draw.shape, dtype=INT64, device=draw.device) + n)[..., None]
    for left, right in reversed(halves):
        first = first_share(draw._replace(shape=counts.shape), left, right, counts)
        counts = stack([first, counts - first], axis=-1).reshape(*draw.shape, 2 * left.shape[-1])
    return counts if classes == width else counts[..., :classes].copy()


def _binomial_share(draw: Draws, left: Array, right: Array, n: Array) -> Array:
    total = where(left + right > 0, left + right, 1.0)
    return draw.binomial(n, left / total, right / total)


def _factor(op: str, cov: Array, method: str) -> Array:
    """F with F^T F = cov, if that is symmetric and positive semidefinite."""
    if method == "cholesky":
        return cholesky(cov).mT
    if method == "eigh":
        values, vectors = eigh(cov)
        return sqrt(abs(values))[:, None] * vectors.mT
    _, values, rows = singular_triplets(op, cov)
    return sqrt(values)[:, None] * rows


class Multivariate(Source):
    def dirichlet(self, alpha: Any, size: Size = None, *, device: DeviceLike = None) -> Array:
        """Vectors that sum to 1, with means in proportion to the 1-D concentrations `alpha`.

        The result has the shape `(*size, len(alpha))`, and is on `device`. No concentration is
        negative, and, unlike in NumPy, at least one must be positive.

        >>> xp.random.default_rng(0).dirichlet([1, 2, 3], size=4).shape
        (4, 3)
        """
        op = "dirichlet"
        target = device_of(op, device, alpha)
        alpha = _vector(op, "alpha", alpha, NOT_NEGATIVE, target)
        require(op, (alpha > 0).any(), "alpha must have a positive element")
        draw = self._draws(op, target, (*shape_of(op, size), alpha.size))
        # Gamma values, each as one of the next larger shape times exp(-exponential / shape), and
        # up to a common factor that keeps the largest from underflowing.
        unit = minimum(alpha.max(), 1.0)
        decay = draw.exponential() * (unit / alpha)
        factors = exp((decay.min(axis=-1, keepdims=True) - decay) / unit)
        values = draw.sampled("gamma", alpha + 1) * factors
        return values / values.sum(axis=-1, keepdims=True)

    def multinomial(
        self, n: Any, pvals: Any, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """How many of `n` trials fall in each class, as int64.

        The last axis of `pvals` holds the probabilities of the k classes; the last class takes
        what the others leave. Its other axes and `n` broadcast to `size`, and are its default. The
        result has the shape `(*size, k)`, and is on `device`.

        >>> counts = xp.random.default_rng(0).multinomial(20, [0.5, 0.25, 0.25], size=2)
        >>> xp.sum(counts, axis=1).tolist()
        [20, 20]
        """
        op = "multinomial"
        target = device_of(op, device, n, pvals)
        n = parameter(op, "n", n, COUNT, target)
        weights = _array(op, "pvals", pvals, PROBABILITY, target).copy()
        if not weights.ndim or not weights.shape[-1]:
            raise ValueError(f"{op}: pvals must have a class, not shape {weights.shape}")
        shape = shape_of(op, size, getattr(n, "shape", ()), weights.shape[:-1])
        rest, last = 1 - weights[..., :-1].sum(axis=-1), weights[..., -1]
        rounding = 8 * float(np.finfo(weights.dtype).eps)
        require(op, rest >= -max(rounding, 1e-12), "pvals[..., :-1] must not sum to more than 1")
        # A rounding error must not give a class of probability zero a chance.
        weights[..., -1] = where(abs(rest - last) <= rounding, last, maximum(rest, 0.0))
        return _shared_out(self._draws(op, target, shape), n, weights, _binomial_share)

    def multivariate_hypergeometric(
        self,
        colors: Any,
        nsample: int,
        size: Size = None,
        method: str = "marginals",
        *,
        device: DeviceLike = None,
    ) -> Array:
        """How many items of each kind are among `nsample` taken without replacement, as int64.

        `colors` holds the number of items of each of the k kinds, below 10^9 in all. The result
        has the shape `(*size, k)`, and is on `device`. `method` is "marginals" or "count", which in
        NumPy choose between two algorithms; here both draw marginals.
        """
        op = "multivariate_hypergeometric"
        checks.one_of(op, "method", method, ("marginals", "count"))
        target = device_of(op, device, colors)
        counts = _vector(op, "colors", colors, COLOUR, target)
        if counts.size:
            given = colors if isinstance(colors, Array) else np.asarray(colors)
            if given.dtype.kind not in "iu":
                raise ValueError(f"{op}: colors must be integers, not {given.dtype}")
        n, total = checks.integer(op, "nsample", nsample), int(counts.sum())
        require(op, total <= MAX_COLOUR, f"colors must sum to less than 10^9, not {total}")
        require(op, 0 <= n <= total, f"nsample must be from 0 to the {total} items, not {n}")
        draw = self._draws(op, target, shape_of(op, size))
        return _shared_out(draw, n, counts, Draws.hypergeometric)

    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        device: DeviceLike = None,
    ) -> Array:
        """Normal vectors with the 1-D `mean` and the covariance matrix `cov`.

        The result has the shape `(*size, len(mean))`, and is on `device`. `method` factors `cov`:
        "svd", "eigh" or "cholesky". If `cov` is not symmetric and positive semidefinite to within
        `tol`, or the rounding of its dtype, `check_valid` says to "warn", "raise" or "ignore".

        >>> x = xp.random.default_rng(0).multivariate_normal([0, 5], [[2, 1], [1, 2]], 100_000)
        >>> round(xp.mean(x[:, 0] * (x[:, 1] - 5)))
        1
        """
        op = "multivariate_normal"
        checks.one_of(op, "method", method, ("svd", "eigh", "cholesky"))
        checks.one_of(op, "check_valid", check_valid, ("warn", "raise", "ignore"))
        target = device_of(op, device, mean, cov)
        mean = _vector(op, "mean", mean, FINITE, target)
        cov = _array(op, "cov", cov, FINITE, target)
        if cov.shape != 2 * mean.shape:
            raise ValueError(f"{op}: cov must have shape {2 * mean.shape}, not {cov.shape}")
        draw = self._draws(op, target, (*shape_of(op, size), mean.size))
        factor = _factor(op, cov, method)
        if check_valid != "ignore" and method != "cholesky" and cov.size:
            rounding = abs(cov).max() * (16 * mean.size * float(np.finfo(cov.dtype).eps))
            if not everywhere(abs(factor.mT @ factor - cov) <= tol * (1 + abs(cov)) + rounding):
                message = f"{op}: cov is not symmetric and positive semidefinite"
                if check_valid == "raise":
                    raise ValueError(message)
                warnings.warn(message, RuntimeWarning, stacklevel=2)
        return draw.floats("normal") @ factor + mean
