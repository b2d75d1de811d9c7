"""What all of xgpu.scipy shares: SciPy's other names, designs, constants and `output=`."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose, assert_array_equal

import xgpu as xp
from xgpu import ext
from xgpu._scipy.operands import constant_array

VALUES = np.random.default_rng(0).random(20_000).astype(np.float32)


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_importing_xgpu_loads_none_of_it():
    code = "import sys, xgpu; print({'scipy', 'xgpu.scipy', 'xgpu._scipy'} & {*sys.modules})"
    assert run(code).stdout == "set()\n"


def test_without_scipy_the_error_names_the_extra():
    code = "import sys; sys.modules['scipy'] = None; import xgpu; dir(xgpu); import xgpu.scipy"
    assert "pip install 'xgpu-array[scipy]'" in run(code).stderr


@pytest.mark.f64  # SciPy gives float64 here.
def test_other_names_are_fallbacks():
    from xgpu.scipy.integrate import cumulative_simpson

    x = xp.asarray(VALUES)
    with pytest.raises(ext.FallbackError, match="cumulative_simpson"):
        cumulative_simpson(x)
    with ext.fallback("allow"), ext.record() as ledger:
        result = cumulative_simpson(x)
        test = xp.scipy.stats.ttest_1samp(x, 0.5)
    assert [each.op for each in ledger.fallbacks] == ["cumulative_simpson", "ttest_1samp"]
    assert result.device == x.device
    assert_array_equal(result, scipy.integrate.cumulative_simpson(VALUES))
    assert test.df == len(VALUES) - 1
    assert pickle.loads(pickle.dumps(cumulative_simpson)) is cumulative_simpson


def test_a_fallback_writes_its_output():
    x, output = xp.arange(6.0, dtype=xp.float32), xp.zeros(6, dtype=xp.float32)
    with ext.fallback("allow"):
        assert xp.scipy.ndimage.generic_filter(x, np.max, 3, output=output) is output
    assert output.tolist() == [1, 2, 3, 4, 5, 5]


def test_names_that_scipy_lacks_are_errors():
    with pytest.raises(ModuleNotFoundError, match=r"xgpu\.scipy\.nothing"):
        import xgpu.scipy.nothing  # noqa: F401
    with pytest.raises(AttributeError, match=r"xgpu\.scipy\.stats.*nothing"):
        _ = xp.scipy.stats.nothing


def test_a_design_is_no_fallback_and_moves_nothing():
    from xgpu.scipy.signal.windows import hann

    with ext.record() as ledger:
        window = hann(9)
        assert_allclose(np.asarray(window), scipy.signal.windows.hann(9))
    assert type(window) is xp.ndarray
    assert (ledger.fallbacks, ledger.bytes_uploaded, ledger.bytes_downloaded) == ([], 0, 0)
    assert float(window.sum()) == pytest.approx(4)
    window[1:] *= 2
    assert_allclose(np.asarray(window), 2 * scipy.signal.windows.hann(9), rtol=1e-6)


def test_a_design_from_a_large_array_is_a_fallback():
    with pytest.raises(ext.FallbackError, match="freqz"):
        xp.scipy.signal.freqz(xp.asarray(VALUES))


def test_equal_constants_are_uploaded_once():
    device = xp.zeros(1).device
    first = constant_array("test", VALUES, device)
    assert constant_array("test", VALUES.copy(), device) is first
    assert_array_equal(constant_array("test", -VALUES, device), -VALUES)


def test_get_array_module():
    x = xp.zeros(1)
    assert (ext.get_array_module(VALUES, x), ext.get_array_module(VALUES, 1)) == (xp, np)
    assert (xp.scipy.get_array_module(x), xp.scipy.get_array_module(VALUES)) == (xp.scipy, scipy)


@pytest.mark.parametrize(
    ("module", "name", "arguments", "has_kernel"),
    [
        ("ndimage", "gaussian_filter", (1,), True),
        ("linalg", "norm", (), True),
        ("fft", "dct", (), True),
        ("fftpack", "dct", (), False),
    ],
)
def test_scipys_own_trip_to_the_host_is_a_fallback(module, name, arguments, has_kernel):
    function, x = getattr(getattr(scipy, module), name), xp.asarray(VALUES)
    with pytest.raises(ext.FallbackError, match=rf"^scipy\.{module}\.{name} ") as error:
        function(x, *arguments)
    assert (f"xgpu.scipy.{module}.{name}" in str(error.value)) == has_kernel


def test_such_a_trip_warns_at_the_users_line_unless_it_is_small():
    x = xp.asarray(VALUES)
    with ext.fallback("warn"), ext.record() as ledger, pytest.warns(ext.FallbackWarning) as caught:
        scipy.ndimage.prewitt(x[:100])
        result = scipy.ndimage.sobel(x)
    assert {each.op for each in ledger.fallbacks} == {"scipy.ndimage.sobel"}
    assert [each.filename for each in caught] == [__file__]
    assert_array_equal(result, scipy.ndimage.sobel(VALUES))
