"""Libraries that know only NumPy's arrays give the same for xgpu's, or an error with a remedy."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io.wavfile
import scipy.linalg
import scipy.ndimage
import scipy.stats
import sklearn
import xarray as xr
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import as_strided
from PIL import Image
from sklearn import cluster, decomposition, linear_model, neighbors, preprocessing, svm
from support import assert_same_program, output_of, put, sample

import xgpu as xp

VALUES = sample((12, 3), "float32")
GAPPED = np.where(np.arange(36).reshape(12, 3) == 4, np.float32(np.nan), VALUES)


def drawn(draw):
    figure, pixels = Figure(figsize=(1, 1), dpi=30), io.BytesIO()
    draw(figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[]))
    figure.savefig(pixels, format="raw")
    return hash(pixels.getvalue())


def scope(namespace):
    m = namespace.array(VALUES)
    frame = pd.DataFrame(VALUES.copy(), columns=list("abc"))
    return globals() | {
        **{"xp": namespace, "m": m, "v": m[:, 0].copy(), "i": namespace.array([2, 0, 1])},
        **{"xr": xr, "Image": Image},
        **{"frame": frame, "column": frame.c.copy(), "gapped": namespace.array(GAPPED)},
    }


STRIDES = [
    "scipy.linalg.toeplitz(v[:3]), scipy.linalg.circulant(v[:3]), scipy.linalg.hankel(v[:3])",
    "[as_strided(a, a.shape, a.strides) for a in (m[:, :2], m[::-2], m.T[1:], m[:, 1])]",
    "[np.asarray(a).strides == a.strides for a in (m[:, :2], m[::-2], m.T[1:], m[:, 1])]",
    "a = xp.broadcast_to(v, (2, 12)); as_strided(a, a.shape, a.strides)",
    "a = xp.arange(2**20, dtype=xp.int32)[5 :: 2**18]; as_strided(a[1:], (2,), (-a.strides[0],))",
]
PANDAS = [
    "pd.Series([3, 0, 1]).isin(i), frame.isin(v), pd.Index([1, 5]).isin(i), pd.unique(i)",
    "frame.iloc[v > 0], frame[v > 0], frame.loc[v > 0, 'b'], frame.iloc[:, i > 0], column[v > 0]",
    "frame.index[v > 0], frame[xp.abs(frame.a) < 1], frame.iloc[i], frame.columns[xp.argmax(i)]",
    "frame.iloc[xp.argmax(v)], frame.iloc[i[1] : i[0]], frame.at[i[0], 'a'], column[i[0]]",
    "frame.loc[v > 0, 'b'] = 0; frame[v < -1] = 1; column[v > 0] = v.max(); frame, column",
    "frame['d'] = v.max(); frame.at[0, 'a'] = v.min(); frame.iloc[1, 1] = v[0]; frame",
    "pd.DataFrame([{'loss': a.max(), 'n': i.sum()} for a in (v, gapped)]).dropna()",
    "pd.Series([v.max(), v.min()]), pd.Series({'a': i.sum()}), pd.Series(v.max(), [0, 1])",
    "frame.groupby(v > 0).max(), frame.groupby([v > 0, v > 1]).size(), frame.set_index(v)",
    "frame * m, frame - m[0], np.maximum(v, column), column > v.min(), column.where(v > 0)",
]
PICTURES = [
    *("drawn(lambda a: a.bar(xp.arange(12), v))", "drawn(lambda a: a.hist(m))"),
    *("drawn(lambda a: a.boxplot(m))", "drawn(lambda a: a.violinplot(m))"),
    "drawn(lambda a: a.plot(v, color=abs(m[0]) / 4, alpha=abs(v[0])))",
    "pixels = xp.arange(60, dtype=xp.uint8).reshape(4, 5, 3); Image.fromarray(pixels).tobytes()",
    "[np.asarray(Image.fromarray(a)) for a in (m, m.T[::-1], m > 0)]",
]
OTHERS = [
    "g = xr.DataArray(m, dims=('r', 'c')); g[[0, 2], [0, 1]] = 1; g, g[v > 0], g.isel(r=i)",
    "file = io.BytesIO(); scipy.io.wavfile.write(file, 8000, v); file.getvalue()",
    "scipy.ndimage.maximum_filter(v, 3, output=xp.float32)",
    "scipy.stats.tmax(m, nan_policy='omit')",
    "scipy.stats.tmax(gapped, axis=None, nan_policy='omit')",
    "scipy.stats.sem(gapped, nan_policy='omit'), scipy.stats.skew(gapped, 1, nan_policy='omit')",
    "test = scipy.stats.ttest_ind(m, gapped, nan_policy='omit', keepdims=True); "
    "[each.astype('f4') for each in test[:2]]",
    "xp.testing.assert_equal(v, v.copy()), xp.testing.assert_equal({'a': [i.sum()]}, {'a': [3]})",
    "np.testing.assert_almost_equal(v, v + 1e-9), np.testing.assert_equal(gapped, gapped)",
    "xp.testing.assert_equal(xp.ones(2, xp.complex64).dtype, xp.complex64)",
]


@pytest.mark.parametrize("code", [*STRIDES, *PANDAS, *PICTURES, *OTHERS])
def test_a_library_gives_what_it_gives_for_numpy(code):
    assert_same_program(code, scope)


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize("source", [np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("shape", [(9,), (9, 2), (2, 2), (5, 2, 3)])
def test_numpys_shuffle(source, shape):
    values = sample(shape, "float32")
    x = put(values)
    for seed in range(3):
        for array in (x, values):
            source(seed).shuffle(array)
        assert x.tolist() == values.tolist()


def test_pythons_swap_of_rows_is_as_in_numpy():
    assert_same_program("m[0], m[1] = m[1], m[0]; m", scope)
    assert_same_program("[m.__setitem__(a, m[1 - a]) for a in (0, 1)]; m", scope)


def test_assertions_can_fail():
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 2"):
        xp.testing.assert_equal(xp.array([1, 2]), xp.array([1, 3]))


def test_a_write_through_numpys_as_strided_is_refused():
    with pytest.raises(ValueError, match="read-only"):
        as_strided(put(VALUES), (2,), (4,))[0] = 1


@pytest.mark.parametrize(
    "code",
    [
        *("uniform_filter(x, 3, output=out)", "gaussian_filter1d(x, 1, -1, 0, out)"),
        *("label(x, output=out)", "distance_transform_edt(x, distances=out)"),
    ],
)
def test_an_output_that_scipy_would_not_write_is_refused(code):
    with pytest.raises(TypeError, match=r"xgpu\.scipy\.ndimage"):
        eval(f"scipy.ndimage.{code}", {"scipy": scipy, "x": xp.ones(5), "out": xp.zeros(5)})


def test_a_nan_policy_along_an_axis():
    assert isinstance(scipy.stats.sem(put(GAPPED), nan_policy="omit"), xp.Array)
    with pytest.raises(ValueError, match="nan values"):
        scipy.stats.skew(put(GAPPED), nan_policy="raise")


@pytest.mark.filterwarnings("ignore:Maximum number of iterations", "ignore:Array API does not")
@pytest.mark.parametrize("dispatch", [False, True])
@pytest.mark.parametrize(
    "code",
    [
        "cluster.KMeans(2, random_state=0).fit(m).predict(m)",
        "cluster.KMeans(2, init=m[:2]).fit_transform(m)",
        "neighbors.NearestNeighbors(n_neighbors=2).fit(m).kneighbors(m)",
        "cluster.DBSCAN(1.5, min_samples=2).fit_predict(m)",
        "svm.SVC().fit(m, v > 0).predict(m)",
        "decomposition.NMF(1, random_state=0).fit_transform(abs(m))",
        "linear_model.Lasso(0.1).fit(m, v).predict(m)",
    ],
)
def test_an_estimator_that_is_not_ported_downloads(code, dispatch):
    modules = (cluster, decomposition, linear_model, neighbors, svm)
    named = {module.__name__.rpartition(".")[2]: module for module in modules}
    with sklearn.config_context(array_api_dispatch=dispatch):
        assert_same_program(code, lambda namespace: scope(namespace) | named)


def test_a_ported_estimator_without_the_tag_stays_on_the_device():
    with sklearn.config_context(array_api_dispatch=True):
        assert isinstance(preprocessing.MaxAbsScaler().fit(put(VALUES)).scale_, xp.Array)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="a class cannot refuse a buffer before")
def test_a_request_for_a_buffer_names_the_remedy():
    with pytest.raises(TypeError, match="tobytes"):
        bytearray(xp.arange(3))


@pytest.mark.parametrize("imports", ["xgpu, pandas, xarray", "xarray, xgpu, pandas"])
def test_the_order_of_imports_does_not_matter(imports):
    printed = output_of(
        f"""
        import {imports}
        with xgpu.ext.Device("cpu"):
            grid = xarray.DataArray(xgpu.zeros((2, 2), int))
            grid[[0, 1], [0, 1]] = 1
            print(int(grid.sum()), pandas.Series([5, 6, 7]).iloc[xgpu.arange(3) > 1].tolist())
        """
    )
    assert printed == "4 [7]"
