"""xgpu.special as a namespace. Its accuracy and special cases are tested with the others'."""

import numpy as np
import pytest
import scipy.special
from support import COMPLEXES, assert_close, assert_same, output_of

import xgpu as xp
from tools.accuracy import SPECIAL
from xgpu import ext

VALUES = np.array([0.125, 0.5, 0.875], np.float32)


@pytest.mark.parametrize("name", SPECIAL)
def test_scipy_calls_the_kernel(name):
    function = getattr(scipy.special, name)
    x = xp.asarray(VALUES)
    with ext.record() as ledger:
        result = function(*[x] * (2 if name == "xlogy" else 1))
        ext.evaluate(result)
    assert ledger.dispatches and not ledger.bytes_downloaded
    assert_close(result, function(*[VALUES] * (2 if name == "xlogy" else 1)))


def test_the_cpu_device_calls_scipy():
    assert_same(xp.special.gammaln(xp.asarray(VALUES, device="cpu")), scipy.special.gammaln(VALUES))


def test_xlogy_takes_scalars_and_integers():
    assert_close(xp.special.xlogy(xp.asarray([0, 3]), 2.0), [0, 3 * np.log(2)])
    assert_same(xp.special.xlogy(0, xp.asarray(VALUES - 0.5)), np.zeros(3, np.float32))


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_xlogy(dtype):
    x, y = np.array([[0, 1 + 2j, 0], [0, -3 + 1j, np.nan]], dtype)
    assert_close(xp.special.xlogy(xp.asarray(x), xp.asarray(y)), scipy.special.xlogy(x, y))


def test_complex_erf_falls_back_in_the_ledger():
    z = np.array([1 + 2j], np.complex64)
    x = xp.asarray(z)
    with ext.fallback("allow"), ext.record() as ledger:
        assert_same(xp.special.erf(x), scipy.special.erf(z))
    assert [(p.op, p.refusal) for p in ledger.fallbacks] == [("erf", ext.Refusal.UNSUPPORTED)]


def test_complex_expit_is_refused():
    with pytest.raises(TypeError, match=r"expit.*complex64"):
        xp.special.expit(xp.asarray([1j], dtype=xp.complex64))


def test_kernels_do_not_need_scipy():
    code = """
        import sys
        import xgpu as xp
        print(float(xp.special.ndtr(xp.asarray(0.0))), "scipy" in sys.modules)
    """
    assert output_of(code) == "0.5 False"
