"""A call of each family of kernel, at sizes that reach its variants, compared with `cpu`."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

import xgpu as xp
from xgpu._runtime.dtypes import NDArray
from xgpu.ext import conv

_Case: TypeAlias = tuple[str, Callable[..., xp.Array], list[NDArray]]
# A faulty kernel is wrong in its leading digits; the tests hold each to its own error bound.
_ROUNDINGS = 1000


def _compare(formula: Callable[..., xp.Array], inputs: list[NDArray]) -> None:
    got = np.asarray(formula(*map(xp.asarray, inputs)))
    with xp.ext.Device("cpu", "f64"):
        expected = np.asarray(formula(*map(xp.asarray, inputs)))
    tolerance = 0.0
    if got.dtype.kind in "fc":
        tolerance = _ROUNDINGS * np.finfo(got.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance, verbose=False, strict=True)


def _sample(dtype: str, *shape: int) -> NDArray:
    rng = np.random.default_rng(shape)
    if np.dtype(dtype).kind in "iu":
        return rng.integers(0, 100, shape).astype(dtype)
    real, imaginary = rng.standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def _definite(dtype: str, batch: int, n: int) -> NDArray:
    a = _sample(dtype, batch, n, n)
    return a @ a.conj().mT / n + np.eye(n, dtype=dtype)


def _rebuilt_by_qr(a: xp.Array) -> xp.Array:
    q, r = xp.linalg.qr(a)
    return q @ r


def _rebuilt_by_eigh(a: xp.Array) -> xp.Array:
    values, vectors = xp.linalg.eigh(a)
    return (vectors * values[..., None, :]) @ xp.conj(vectors.mT)


def _rebuilt_by_eig(a: xp.Array) -> xp.Array:
    values, vectors = xp.linalg.eig(a)
    return a - a @ vectors + vectors * values[..., None, :]


def _rebuilt_by_svd(a: xp.Array) -> xp.Array:
    u, values, vh = xp.linalg.svd(a)
    return (u * values[..., None, :]) @ vh


def _solved_with_factors(a: xp.Array) -> xp.Array:
    factors = xp.linalg.lu_factor(a[:, ::-1], check_finite=False)
    return xp.linalg.lu_solve(factors, a, check_finite=False)


def _interleaved_product(a: xp.Array) -> xp.Array:
    return xp.ext.pagefun("mtimes", a, a)


def _matrices(dtype: str) -> Iterator[_Case]:
    sample = partial(_sample, dtype)
    yield "product of small matrices", xp.matmul, [sample(50, 4, 4)] * 2
    yield "product of interleaved matrices", _interleaved_product, [sample(8, 8, 64)]
    yield "product in small tiles", xp.matmul, [sample(70, 601), sample(601, 70)]
    yield "product in large tiles", xp.matmul, [sample(128, 128, 16), sample(128, 16, 128)]
    yield "convolve", xp.convolve, [sample(140_000), sample(31)]
    # What a thread holds, and a panel, under FXC's limits too.
    small = [(40, 2), (8, 8)] if np.dtype(dtype).kind == "c" else [(40, 4), (8, 16)]
    for batch, n in [*small, (1, 70)]:
        a = _definite(dtype, batch, n)
        yield f"cholesky of order {n}", xp.linalg.cholesky, [a]
        # Reversed rows have to be exchanged.
        yield f"inv of order {n}", xp.linalg.inv, [a[:, ::-1]]
    yield "det", xp.linalg.det, [_definite(dtype, 8, 16)]
    yield "lu_solve", _solved_with_factors, [_definite(dtype, 8, 7)]
    yield "qr", _rebuilt_by_qr, [sample(300, 40)]
    for n in (4, 36):
        yield f"svd of order {n}", _rebuilt_by_svd, [_definite(dtype, 2, n)]
    for n in (5, 36):
        yield f"eig of order {n}", _rebuilt_by_eig, [sample(2, n, n)]
    # Just too large for the memory of a workgroup.
    n = {4: 160, 8: 112, 16: 80}[np.dtype(dtype).itemsize]
    yield f"eigh of order {n}", _rebuilt_by_eigh, [_definite(dtype, 1, n)]
    yield f"svd of order {n}", _rebuilt_by_svd, [_definite(dtype, 1, n)]


def _transforms(dtype: str) -> Iterator[_Case]:
    for rows, n in [(4, 360), (2, 101), (64, 4096), (2600, 101)]:
        yield f"fft of {rows} rows of {n}", xp.fft.fft, [_sample(dtype, rows, n)]


def _lines(dtype: str) -> Iterator[_Case]:
    short, long = _sample(dtype, 50, 100), _sample(dtype, 70_000)
    yield "sums of columns", partial(xp.sum, axis=0), [short]
    yield "argmax", xp.argmax, [long]
    yield "running sums of columns", partial(xp.cumulative_sum, axis=0), [short]
    yield "short sorts", xp.sort, [short]
    yield "long sorts", xp.argsort, [long]
    yield "searchsorted", xp.searchsorted, [np.sort(long), short]
    yield "searchsorted in a long table", xp.searchsorted, [np.sort(long), long]
    yield "selection", lambda x: xp.partition(x, 30_000)[30_000], [long]
    yield "masks", lambda x: x[x > 1], [long]
    yield "take", xp.take, [long, _sample("int64", 500)]


def _through_windows(images: xp.Array) -> xp.Array:
    return conv.col2im2d(conv.im2col2d(images, 3), images.shape, 3)


def _weighted_counts(bins: xp.Array, weights: xp.Array) -> xp.Array:
    narrow = bins.device.with_precision("f32")
    return xp.bincount(bins.to_device(narrow), weights.to_device(narrow))


def _draws() -> xp.Array:
    return xp.random.default_rng(0).integers(1000, size=5000)


def _looked_up_counts() -> xp.Array:
    """How many differ from those of the sampler itself, which an array of means goes to."""
    narrow = xp.zeros(1).device.with_precision("f32")
    looked_up, sampled = [
        xp.random.default_rng(0).poisson(mean, 1 << 16, device=narrow)
        for mean in (4.0, xp.full(1 << 16, 4.0, device=narrow))
    ]
    return xp.count_nonzero(looked_up != sampled)


def _others() -> Iterator[_Case]:
    bins, z = _sample("int32", 5000), _sample("complex64", 999) / 2
    yield "bincount", xp.bincount, [bins]
    yield "isin among many integers", xp.isin, [bins, np.arange(0, 1 << 21, 15, dtype="int32")]
    yield "permutation", lambda: xp.random.default_rng(0).permutation(5000), []
    for name, spacing in [("exact", 1), ("exact, in many bins", 70), ("sorted", 1000)]:
        weighted = [bins * spacing, _sample("float32", 5000)]
        yield f"weighted bincount, {name}", _weighted_counts, weighted
    yield "windows of images", _through_windows, [_sample("float32", 2, 3, 9, 9)]
    for name, channels in [("convolution", 3), ("Winograd's convolution", 128)]:
        operands = [
            _sample("float32", 4, channels, 16, 16),
            _sample("float32", 128, channels, 3, 3),
        ]
        yield name, partial(conv.conv2d, pad=1), operands
    yield "random numbers", _draws, []
    yield "random counts", _looked_up_counts, []
    yield "random orders", lambda: xp.random.default_rng(0).permutation(5000), []
    yield "sorts of a narrow range", lambda x: xp.argsort(x - 50), [bins]
    yield "complex powers", xp.pow, [z + 2, z]
    if find_spec("scipy"):
        from xgpu._selftest import scipy_layer

        yield from scipy_layer.cases(_sample)


def _own_kernels() -> None:
    tripled = xp.ext.elementwise("fn tripled(x: i32) -> i32 { return 3 * x; }")
    total = xp.ext.Kernel("""
        @group(0) @binding(0) var<storage, read> values: array<i32>;
        @group(0) @binding(1) var<storage, read_write> total: atomic<i32>;

        @compute @workgroup_size(256)
        fn add(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&values) { atomicAdd(&total, values[id.x]); }
        }
    """)
    values, result = _sample("int32", 1000), xp.zeros(1, dtype=xp.int32)
    total(tripled(xp.asarray(values)), result, workgroups=4)
    np.testing.assert_array_equal(np.asarray(result), [3 * values.sum()])


def checks(*, f64: bool) -> Iterator[tuple[str, Callable[[], Any]]]:
    reals, complexes = ["float32", "float64"][: 1 + f64], ["complex64", "complex128"][: 1 + f64]
    for family, dtypes in [
        (_matrices, reals + complexes),
        (_transforms, complexes),
        (_lines, [*reals, "uint8", "int64"]),
    ]:
        for dtype in dtypes:
            for name, formula, inputs in family(dtype):
                yield f"{dtype}: {name}", partial(_compare, formula, inputs)
    for name, formula, inputs in _others():
        yield name, partial(_compare, formula, inputs)
    yield "your own kernels", _own_kernels
