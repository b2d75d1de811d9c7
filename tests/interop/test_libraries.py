"""xgpu arrays inside the real libraries. A host fallback is an error here, as in every test."""

import io

import array_api_compat
import array_api_extra as xpx
import dask.array as da
import einops.array_api as einops
import numpy as np
import pandas as pd
import pytest
import scipy.special
import scipy.stats
import xarray as xr
from matplotlib.figure import Figure
from support import DEVICE, DTYPES, assert_close, assert_same, narrowed, output_of, put, sample

import xgpu as xp
from xgpu import ext

VALUES = sample((6, 4), "float32")
GAPPED = np.where(VALUES > 1, np.float32(np.nan), VALUES)


def assert_close_in_float32(x, expected):
    """Float64 that a library makes of float32 input is only as accurate as that input."""
    assert x.dtype == narrowed(expected.dtype)
    assert_close(x.astype("float32"), expected, eps=16, scale=1, dtype="float32")


def labelled(values):
    coordinates = {"time": [0.0, 1, 2, 4, 5, 7], "group": ("time", [0, 1, 0, 1, 1, 0])}
    return xr.DataArray(values, dims=("time", "place"), coords=coordinates)


@pytest.mark.parametrize(
    "expression",
    [
        *("a.sum('time')", "a.mean()", "a.std('place')", "a.max('time')", "a.median('time')"),
        *("a.var('time', skipna=False, ddof=1)", "a.cumsum('time')", "a.count('time')"),
        *("a.rolling(time=3).mean()", "a.rolling(time=3, center=True, min_periods=1).max()"),
        *("a.fillna(0).dot(a.fillna(1), dim='time')", "a.argmax('place')", "np.exp(a.T) - a"),
        *("a.groupby('group').mean()", "a.coarsen(time=2).sum()", "a.sel(time=[4, 1])"),
        *("a.shift(time=1)", "a.where(a > 0, 0)", "a.differentiate('time')"),
        *("xr.concat([a, a], 'run')", "a.weighted(a.fillna(1) ** 2).mean('time')"),
    ],
)
def test_xarray(expression):
    got, expected = (
        eval(expression, {"a": labelled(values), "np": np, "xr": xr})
        for values in (put(GAPPED), GAPPED)
    )
    assert got.dims == expected.dims
    if expected.dtype.kind == "f":
        assert_close_in_float32(got.data, expected.data)
    else:
        assert_same(got.data, expected.data)


def test_einops():
    x = put(VALUES)
    with ext.record() as ledger:
        blocks = einops.rearrange(x, "(a b) c -> b (c a)", a=2)
        pooled = einops.reduce(x, "(a b) c -> a c", "max", b=2)
        repeated = einops.repeat(x, "a c -> a (c n)", n=2)
        packed, shapes = einops.pack([x, x[:, 0]], "a *")
    assert ledger.bytes_downloaded == 0
    assert_same(blocks, VALUES.reshape(2, 3, 4).transpose(1, 2, 0).reshape(3, 8))
    assert_same(pooled, VALUES.reshape(3, 2, 4).max(1))
    assert_same(repeated, VALUES.repeat(2, 1))
    assert_same(einops.unpack(packed, shapes, "a *")[1], VALUES[:, 0])


def test_array_api_compat():
    x = put(VALUES)
    assert array_api_compat.array_namespace(x, 1.0) is xp
    assert array_api_compat.device(x) is DEVICE and array_api_compat.size(x) == 24
    assert array_api_compat.is_writeable_array(x) and not array_api_compat.is_numpy_array(x)
    assert not array_api_compat.is_lazy_array(x)
    assert array_api_compat.to_device(x, "cpu").tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    "expression",
    [
        *("xpx.at(x)[1:3, 0].add(2, copy=True)", "xpx.cov(x)", "xpx.pad(x, 1)", "xpx.sinc(x)"),
        *("xpx.apply_where(x > 0, x, lambda a: a * a, fill_value=0)", "xpx.kron(x, x[0])"),
        *("xpx.create_diagonal(x[0], offset=1)", "xpx.atleast_nd(x, ndim=3)", "xpx.nan_to_num(x)"),
    ],
)
def test_array_api_extra(expression):
    got, expected = (eval(expression, {"x": x, "xpx": xpx}) for x in (put(VALUES), VALUES))
    assert_close_in_float32(got, expected)


def test_scipy_stays_on_the_device():
    values = sample((500, 4), "float32")
    x = put(values)
    with ext.record() as ledger:
        scores = scipy.special.ndtr(scipy.stats.zscore(x))
    assert ledger.bytes_downloaded < 100
    assert_close(scores, scipy.special.ndtr(scipy.stats.zscore(values)), eps=32, scale=1)


def test_pandas():
    x = put(VALUES)
    frame = pd.DataFrame(x, columns=list("abcd"))
    frame["e"] = x[:, 0]
    assert (frame.dtypes == np.float32).all()
    assert frame.to_numpy().tolist() == VALUES[:, [0, 1, 2, 3, 0]].tolist()
    pd.testing.assert_series_equal(pd.Series(x[1]), pd.Series(VALUES[1]))
    pd.testing.assert_series_equal(frame["b"] * x[:, 2], frame["b"] * VALUES[:, 2])
    assert_same(xp.asarray(frame[list("abcd")]), VALUES)


@pytest.mark.parametrize("name", DTYPES)
def test_libraries_take_the_dtypes(name):
    ours, real = getattr(xp, name), np.dtype(name)
    assert da.ones(2, dtype=ours).astype(ours).sum(dtype=ours).compute().dtype == real
    assert xr.DataArray([1, 0]).astype(ours).dtype == real
    assert pd.DataFrame([[1]], dtype=ours).astype(ours).to_numpy(ours).dtype == real
    assert pd.Series([1, 0], dtype=ours).astype("c16").dtype == np.complex128


def test_matplotlib_draws_what_it_draws_for_numpy():
    def picture(x):
        figure = Figure(figsize=(2, 2), dpi=40)
        axes = figure.subplots(2, 2).ravel()
        axes[0].plot(x[:, 0], x[:, 1:])
        axes[1].scatter(x[:, 0], x[:, 1], c=x[:, 2])
        axes[2].imshow(x, vmax=x.max())
        axes[3].hist(x[:, 0])
        pixels = io.BytesIO()
        figure.savefig(pixels, format="raw")
        return pixels.getvalue()

    with ext.fallback("allow"):
        assert picture(put(VALUES)) == picture(VALUES)


@pytest.mark.f64
def test_the_command_that_checks_large_fits():
    arguments = [
        "--rows",
        "3000",
        "--columns",
        "6",
        "--estimators",
        "StandardScaler",
        "--dtypes",
        "float32",
    ]
    printed = output_of(
        f"""
        import sys
        from conformance import sklearn_fits
        sys.argv[1:] = {arguments}
        sys.exit(sklearn_fits.main())
        """
    )
    assert "| StandardScaler | float32 |" in printed and printed.endswith("passed |")
