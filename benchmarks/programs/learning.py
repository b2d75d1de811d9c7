"""Programs of machine learning."""

import math
from typing import Any

import numpy as np

from benchmarks.programs.common import device_of, extent, normal


def make_kmeans(scale: float) -> list[np.ndarray]:
    n, rng = extent(1_000_000, scale, least=256), np.random.default_rng(0)
    centres = 3 * normal(rng, 32, 32)
    return [centres[np.arange(n) % 32] + normal(rng, n, 32), centres + normal(rng, 32, 32)]


def kmeans(xp: Any, x: Any, centres: Any) -> Any:
    ids = xp.arange(centres.shape[0], dtype=xp.int64, device=device_of(x))
    for _ in range(15):
        d = xp.sum(x**2, axis=1)[:, None] - 2 * x @ centres.T + xp.sum(centres**2, axis=1)
        member = xp.astype(xp.argmin(d, axis=1)[:, None] == ids, xp.float32)
        centres = member.T @ x / xp.clip(xp.sum(member, axis=0), min=1.0)[:, None]
    return centres


def make_mlp_training(scale: float) -> list[np.ndarray]:
    n, h, rng = extent(16384, scale, 3), extent(1024, scale, 3), np.random.default_rng(0)
    x = normal(rng, n, h)
    layers = (normal(rng, h, m) / np.float32(math.sqrt(h)) for m in (h, h, 10))
    return [x, np.argmax(x[:, :10], axis=1).astype(np.int64), *layers]


def mlp_training(xp: Any, x: Any, labels: Any, w1: Any, w2: Any, w3: Any) -> Any:
    """Five full-batch steps with momentum; gives the change of the first layer."""
    target = xp.astype(
        labels[:, None] == xp.arange(10, dtype=xp.int64, device=device_of(x)), xp.float32
    )
    params = [w1, w2, w3] + [
        xp.zeros(w.shape[1], dtype=xp.float32, device=device_of(x)) for w in (w1, w2, w3)
    ]
    moments = [xp.zeros_like(p) for p in params]
    for _ in range(5):
        a, b, c, a0, b0, c0 = params
        h1 = xp.tanh(x @ a + a0)
        h2 = xp.tanh(h1 @ b + b0)
        logits = h2 @ c + c0
        e = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
        g3 = (e / xp.sum(e, axis=1, keepdims=True) - target) / x.shape[0]
        g2 = (g3 @ c.T) * (1 - h2**2)
        g1 = (g2 @ b.T) * (1 - h1**2)
        grads = [x.T @ g1, h1.T @ g2, h2.T @ g3] + [xp.sum(g, axis=0) for g in (g1, g2, g3)]
        moments = [0.9 * m + g for m, g in zip(moments, grads, strict=True)]
        params = [p - 0.1 * m for p, m in zip(params, moments, strict=True)]
    return params[0] - w1


def make_attention(scale: float) -> list[np.ndarray]:
    t, rng = extent(1024, scale, 2), np.random.default_rng(0)
    return [normal(rng, 8, t, 512), normal(rng, 4, 4, 512, 512) / np.float32(math.sqrt(512))]


def attention(xp: Any, x: Any, weights: Any) -> Any:
    """Four pre-norm layers of causal attention with eight heads."""
    batch, t, width = x.shape
    position = xp.arange(t, dtype=xp.int32, device=device_of(x))
    visible = position[:, None] >= position[None, :]

    def heads(a: Any) -> Any:
        return xp.permute_dims(xp.reshape(a, (batch, t, 8, width // 8)), (0, 2, 1, 3))

    for layer in range(weights.shape[0]):
        h = (x - xp.mean(x, axis=-1, keepdims=True)) / xp.sqrt(
            xp.var(x, axis=-1, keepdims=True) + 1e-5
        )
        q, k, v = (heads(h @ weights[layer, i, ...]) for i in range(3))
        s = xp.where(visible, q @ xp.matrix_transpose(k) / math.sqrt(width // 8), -1e9)
        e = xp.exp(s - xp.max(s, axis=-1, keepdims=True))
        o = (e / xp.sum(e, axis=-1, keepdims=True)) @ v
        x = x + xp.reshape(xp.permute_dims(o, (0, 2, 1, 3)), x.shape) @ weights[layer, 3, ...]
    return x


def make_knn(scale: float) -> list[np.ndarray]:
    n, q, rng = extent(20_000, scale, 2, 32), extent(2048, scale, 2), np.random.default_rng(0)
    return [normal(rng, n, 64), normal(rng, q, 64)]


def knn(xp: Any, points: Any, queries: Any) -> Any:
    """The exact distances to the ten nearest points: near ties do not change the answer."""
    d = xp.sum(queries**2, axis=1)[:, None] + xp.sum(points**2, axis=1) - 2 * queries @ points.T
    nearest = xp.argsort(d, axis=1)[:, :10]
    found = xp.reshape(xp.take(points, xp.reshape(nearest, (-1,)), axis=0), (*nearest.shape, -1))
    return xp.linalg.vector_norm(found - queries[:, None, :], axis=-1)
