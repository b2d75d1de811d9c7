"""What the tests share: sample data, awkward layouts, and comparison with NumPy.

The suite also runs under the baseline profile with `XGPU_PRECISION=f32`, so the dtype lists and
the expected dtypes follow the default device.
"""

import os
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np

import xgpu as xp
from xgpu import ext
from xgpu._engine.device_traces import trace_of
from xgpu._runtime.adapters import adapter_at
from xgpu._runtime.gpu import Gpu

ROOT = Path(__file__).parent.parent
INFO = xp.__array_namespace_info__()
DEVICE = INFO.default_device()
DTYPES = list(INFO.dtypes())
INTEGERS = list(INFO.dtypes(kind="integral"))
FLOATS = list(INFO.dtypes(kind="real floating"))
COMPLEXES = list(INFO.dtypes(kind="complex floating"))
LAYOUTS = ["contiguous", "transposed", "offset", "strided", "reversed"]
NARROWER = {"float64": "float32", "complex128": "complex64"}


def trace(device=DEVICE):
    """What a device has recorded, and its plans."""
    return trace_of(device)


def gpu(device=DEVICE):
    """The open adapter behind a device."""
    return trace_of(device).gpu


def adapter():
    """The default device's adapter. Its `handle` is wgpu's."""
    return adapter_at(DEVICE._index)


def gpu_with_bindings(count, nbytes):
    """The adapter opened again with smaller limits, under which small arrays are segmented."""
    own = adapter()
    limits = {
        "max-storage-buffers-per-shader-stage": count,
        "max-storage-buffer-binding-size": nbytes,
    }
    info = replace(own.info, max_storage_buffers=count, max_binding_bytes=nbytes)
    return Gpu(own._replace(info=info, limits=own.limits | limits))


def forget_plans():
    """Plans hold the constants and the settings that they were made with."""
    ext.synchronize()
    trace_of(DEVICE).forget()


def narrowed(dtype):
    """The dtype that the default device gives for a request."""
    name = np.dtype(dtype).name
    return np.dtype(name if name in (*DTYPES, "float16") else NARROWER[name])


def sample(shape, dtype, seed=0, *, small=False):
    """Seeded values: normal floats, or integers of the whole range. `small` gives -3 to 3."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "c":
        parts = sample((2, *np.empty(shape, "u1").shape), np.float64, seed, small=small)
        return np.asarray(parts[0] + 1j * parts[1], dtype)
    if small:
        return np.asarray(rng.integers(0 if dtype.kind == "u" else -3, 4, shape), dtype)
    if dtype.kind == "f":
        return np.asarray(rng.standard_normal(shape), dtype)
    return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True))


@ext.fallback("error")
def put(values, layout="contiguous"):
    """The values on the default device, never on the host, as a view with one of `LAYOUTS`."""
    values = np.asarray(values)
    if layout == "contiguous" or values.ndim == 0:
        return xp.asarray(values.copy())
    if layout == "transposed":
        return xp.asarray(values.T.copy()).T
    if layout == "reversed":
        return xp.flip(xp.asarray(np.flip(values).copy()))
    step = 2 if layout == "strided" else 1
    padded = np.ones([step * extent + 3 for extent in values.shape], values.dtype)
    inside = tuple(slice(1, 1 + step * extent, step) for extent in values.shape)
    padded[inside] = values
    return xp.asarray(padded)[inside]


def _both(x, expected):
    assert isinstance(x, xp.Array)
    got, expected = ext.gather(x), np.asarray(expected)
    assert got.shape == expected.shape
    return got, expected


def assert_same(x, expected):
    """The same shape, dtype and values; NaN equals NaN."""
    got, expected = _both(x, expected)
    assert got.dtype == narrowed(expected.dtype)
    np.testing.assert_array_equal(got, expected.astype(got.dtype))


def assert_close(x, expected, eps=4, scale=0.0, *, dtype=None):
    """The same shape and dtype, and within `eps` roundings, relative to each value plus `scale`.

    Where `expected` was computed in another dtype than the result must have, `dtype` gives that.
    """
    got, expected = _both(x, expected)
    wanted = narrowed(expected.dtype if dtype is None else dtype)
    assert got.dtype == wanted, f"expected {wanted}, got {got.dtype}"
    tolerance = eps * float(np.finfo(got.dtype).eps)
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance * scale)


def run_python(code, timeout=120, **environment):
    """Run code in a new interpreter; a variable given as None is removed."""
    variables = {**os.environ, **environment}
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={name: value for name, value in variables.items() if value is not None},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def output_of(code, **options):
    """What code prints in a new interpreter, which must exit cleanly."""
    finished = run_python(code, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def _comparable(value):
    """Plain data that tells classes, labels and dtypes apart, but not our arrays from NumPy's."""
    if isinstance(value, list | tuple):
        return [_comparable(item) for item in value]
    if hasattr(value, "columns"):
        return [(name, _comparable(value[name])) for name in value.columns]
    if not hasattr(value, "dtype") or isinstance(value, type):
        return repr(value)
    is_plain = isinstance(value, xp.Array | np.generic) or type(value) is np.ndarray
    labels = getattr(value, "dims", None) or list(getattr(value, "index", ()))
    values = value if isinstance(value, np.ndarray) else np.asarray(value)
    dtype = values.dtype
    if dtype.isnative and dtype.name in NARROWER:
        values, dtype = values.round(3).astype(NARROWER[dtype.name]), narrowed(dtype)
    return None if is_plain else type(value), labels, dtype, repr(values.tolist())


def assert_same_program(code, scope_for):
    """Statements parted by "; " end in the same value, in the scopes for xgpu and for NumPy."""
    *statements, last = code.split("; ")
    results = []
    for namespace in (xp, np):
        scope = scope_for(namespace)
        exec("\n".join(statements), scope)
        results.append(_comparable(eval(last, scope)))
    assert results[0] == results[1], results
