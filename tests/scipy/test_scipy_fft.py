"""The transforms of xgpu.scipy.fft against SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import fft as theirs

import xgpu as xp
from xgpu._scipy.fft import trigonometric
from xgpu.scipy import fft as ours

REAL = np.random.default_rng(0).standard_normal((3, 8, 5)).astype(np.float32)
COMPLEX = REAL + 1j * REAL[::-1]


def check(name, values, *arguments, **options):
    got = getattr(ours, name)(xp.asarray(values), *arguments, **options)
    expected = getattr(theirs, name)(values, *arguments, **options)
    assert_allclose(np.asarray(got), expected, atol=2e-6 * abs(expected).max(), strict=True)


@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
def test_cosine_and_sine_transforms(name, kind):
    check(name, REAL, kind, axis=1, norm="ortho")
    check(name, REAL, kind)


@pytest.mark.parametrize("name", ["dctn", "idctn", "dstn", "idstn"])
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
@pytest.mark.parametrize("orthogonalize", [False, True])
def test_their_options(name, kind, norm, orthogonalize):
    with xp.ext.Device("cpu"):
        # SciPy ignores `orthogonalize` for complex input.
        complexes = [COMPLEX] if orthogonalize == (norm == "ortho") else []
        for values in REAL, *complexes, (9 * REAL).astype(int):
            for s in (2, 11), (4, -1), (3, 2 if kind == 1 else 1):
                check(name, values, kind, s, (0, -2), norm, orthogonalize=orthogonalize)


def test_long_lines_compute_their_roots(monkeypatch):
    monkeypatch.setattr(trigonometric, "_MAX_KEPT_ROOTS", 0)
    check("dct", REAL, norm="ortho")


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_fourier_transforms(name):
    values = REAL if name in ("rfft", "ihfft") else COMPLEX
    check(name + "2", values, norm="ortho", workers=-1, overwrite_x=True)
    with xp.ext.Device("cpu"):
        check(name, REAL.astype(np.float16), 7, 0, "forward")
        check(name + "n", values, (4, 9))
        check(name + "n", values, axes=(2, 0))


@pytest.mark.parametrize(
    "call",
    [
        lambda m, x: m.fft(x, 0),
        lambda m, x: m.fft(x, axis=3),
        lambda m, x: m.fft(x, norm="o"),
        lambda m, x: m.fft(x, workers=0),
        lambda m, x: m.fft(x, plan=1),
        lambda m, x: m.rfft(x + 1j),
        lambda m, x: m.fftn(x, axes=(0, -3)),
        lambda m, x: m.fftn(x, (2, 2), (0,)),
        lambda m, x: m.rfftn(x, axes=()),
        lambda m, x: m.dct(x, 5),
        lambda m, x: m.dct(x, 1, 1),
        lambda m, x: m.dctn(x, s=(1, 2, 3, 4)),
    ],
)
def test_bad_input_gets_scipys_error(call):
    with pytest.raises(Exception) as expected:
        call(theirs, REAL)
    with pytest.raises(expected.type):
        call(ours, xp.asarray(REAL))
