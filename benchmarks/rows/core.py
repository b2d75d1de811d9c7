"""Elementwise work, reductions, products, dispatch and transfers."""

from typing import Any

import numpy as np

from benchmarks.libraries import Library
from benchmarks.row import Row, arrays

N = (2**26,)
X = (1_000_000, 100)


def transposed_copy(xp: Any, a: Any) -> Any:
    return xp.reshape(a.T, (-1,))


def tested_loop(xp: Any, x: Any, shift: Any) -> Any:
    """The test reads a value at each step, and is never met."""
    for _ in range(100):
        x, previous = xp.tanh(x * 0.5 + shift), x
        if float(xp.max(xp.abs(x - previous))) < 0:
            break
    return x


def small_loop(xp: Any, x: Any, y: Any) -> Any:
    for _ in range(500):
        x = x * 0.5 + y
    return x


def product_operations(a: np.ndarray, b: np.ndarray) -> float:
    return 2.0 * a.size * b.shape[-1]


def matmul_row(name: str, m: int, k: int, n: int, dtype: str, target: float | None) -> Row:
    size = f"{m}" if m == k == n else f"{m} x {k} x {n}"
    title = f"matmul {size}" + ("" if dtype == "float32" else f", {dtype}")
    inputs = arrays((m, k), (k, n), dtype=dtype)
    operations = None if dtype.startswith("complex") else product_operations
    return Row(name, title, inputs, lambda xp, a, b: a @ b, target, operations=operations)


_uploaded: dict[tuple[str, int], Any] = {}


def download(library: Library, a: np.ndarray) -> np.ndarray:
    """The first run, which is not timed, uploads the array."""
    key = library.name, a.size
    if key not in _uploaded:
        _uploaded[key] = library.put(a)
    return library.get(_uploaded[key])


ROWS = [
    Row("add", "`a + b`, 2^26", arrays(N, N), lambda xp, a, b: a + b, 0.95, traffic=1.5),
    Row(
        "add-f16",
        "`a + b`, 2^26, float16",
        arrays(N, N, dtype="float16"),
        lambda xp, a, b: a + b,
        # The norm that results are compared by would overflow float16.
        summary=lambda total: [total.astype("float32")],
        traffic=1.5,
    ),
    Row("exp", "`exp(a)`", arrays(N), lambda xp, a: xp.exp(a), 0.9, traffic=2),
    Row("log", "`log(abs(a) + 1)`", arrays(N), lambda xp, a: xp.log(xp.abs(a) + 1), traffic=2),
    Row("tanh", "`tanh(a)`", arrays(N), lambda xp, a: xp.tanh(a), traffic=2),
    Row("sum", "`sum(a)`", arrays(N), lambda xp, a: xp.sum(a), 0.9, tolerance=1e-3, traffic=1),
    Row(
        "chain",
        "`exp(-a*a*0.5)*2 + a`",
        arrays(N),
        lambda xp, a: xp.exp(-a * a * 0.5) * 2 + a,
        5,
        traffic=2,
    ),
    Row(
        "distance",
        "`sum((a-b)*(a-b))`",
        arrays(N, N),
        lambda xp, a, b: xp.sum((a - b) * (a - b)),
        3.5,
        traffic=1,
    ),
    Row(
        "sum-axis0",
        "sum of X over axis 0",
        arrays(X),
        lambda xp, x: xp.sum(x, axis=0),
        1,
        traffic=1,
    ),
    Row(
        "sum-axis1",
        "sum of X over axis 1",
        arrays(X),
        lambda xp, x: xp.sum(x, axis=1),
        1,
        traffic=1,
    ),
    Row(
        "transpose",
        "transposed copy, 8192 x 8192",
        arrays((8192, 8192)),
        transposed_copy,
        2.5,
        traffic=2,
    ),
    matmul_row("matmul", 4096, 4096, 4096, "float32", 0.85),
    matmul_row("matmul-odd", 4001, 3999, 4003, "float32", 0.75),
    matmul_row("matmul-f64", 4096, 4096, 4096, "float64", 0.35),
    Row(
        "gram",
        "`X.T @ X`",
        arrays(X),
        lambda xp, x: x.T @ x,
        0.8,
        operations=lambda x: product_operations(x, x),
    ),
    Row("matvec", "`X @ w`", arrays(X, (100,)), lambda xp, x, w: x @ w, 0.9, traffic=1),
    Row(
        "small-loop",
        "1,000 dependent operations on 1,024 elements",
        lambda _: arrays((1024,), (1024,))(1),
        small_loop,
        1,
    ),
    Row(
        "tested-loop",
        "100 steps on 1,024 elements, each with a test of convergence",
        lambda _: arrays((1024,), (1024,))(1),
        tested_loop,
        1,
    ),
    Row(
        "upload",
        "upload 256 MiB",
        arrays(N),
        lambda library, a: library.put(a),
        0.9,
        takes_library=True,
    ),
    Row("download", "download 256 MiB", arrays(N), download, 0.9, takes_library=True),
]
