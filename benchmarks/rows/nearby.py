"""Odd sizes, other axes and other dtypes, which must not be slow where the main rows are fast."""

from benchmarks.row import Row, arrays
from benchmarks.rows.core import N, X, matmul_row, transposed_copy

ODD = (999_983, 101)

ROWS = [
    Row(
        "near-add-offset",
        "`a[1:] + b[:-1]`",
        arrays(N, N),
        lambda xp, a, b: a[1:] + b[:-1],
        traffic=1.5,
    ),
    Row(
        "near-add-f64",
        "`a + b`, float64",
        arrays(N, N, dtype="float64"),
        lambda xp, a, b: a + b,
        traffic=1.5,
    ),
    Row(
        "near-standardise",
        "`(X - m) / s`, 999,983 x 101",
        arrays(ODD, (101,), (101,)),
        lambda xp, x, m, s: (x - m) / s,
        traffic=2,
    ),
    Row(
        "near-sum-axis0",
        "sum over axis 0, 999,983 x 101",
        arrays(ODD),
        lambda xp, x: xp.sum(x, axis=0),
        traffic=1,
    ),
    Row(
        "near-sum-axis1",
        "sum over axis 1, 999,983 x 101",
        arrays(ODD),
        lambda xp, x: xp.sum(x, axis=1),
        traffic=1,
    ),
    Row(
        "near-sum-middle",
        "sum over axis 1, 400 x 400 x 400",
        arrays((400, 400, 400)),
        lambda xp, x: xp.sum(x, axis=1),
        traffic=1,
    ),
    Row(
        "near-sum-f64",
        "sum of X over axis 0, float64",
        arrays(X, dtype="float64"),
        lambda xp, x: xp.sum(x, axis=0),
        traffic=1,
    ),
    Row("near-max", "`max(a)`", arrays(N), lambda xp, a: xp.max(a), traffic=1),
    Row(
        "near-argmax",
        "argmax of X over axis 1",
        arrays(X),
        lambda xp, x: xp.argmax(x, axis=1),
        traffic=1,
    ),
    Row(
        "near-var",
        "variance of X over axis 0",
        arrays(X),
        lambda xp, x: xp.var(x, axis=0),
        traffic=1,
    ),
    Row(
        "near-transpose",
        "transposed copy, 8191 x 8193",
        arrays((8191, 8193)),
        transposed_copy,
        traffic=2,
    ),
    matmul_row("near-matmul-1024", 1024, 1024, 1024, "float32", None),
    matmul_row("near-matmul-c64", 2048, 2048, 2048, "complex64", None),
    matmul_row("near-matmul-narrow", 1_000_000, 100, 10, "float32", None),
    Row(
        "near-matmul-nt",
        "`a @ b.T`, 4096",
        arrays((4096, 4096), (4096, 4096)),
        lambda xp, a, b: a @ b.T,
    ),
    Row("near-gram", "`X.T @ X`, 999,983 x 101", arrays(ODD), lambda xp, x: x.T @ x),
    Row("near-thin", "`G.T @ X`, G of 3 columns", arrays((X[0], 3), X), lambda xp, g, x: g.T @ x),
    Row("near-vecmat", "`X.T @ y`", arrays(X, X[:1]), lambda xp, x, y: x.T @ y, traffic=1),
]
