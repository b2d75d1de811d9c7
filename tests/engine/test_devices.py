import pickle
import threading
import warnings

import numpy as np
import pytest
from interpreters import HIDE_ADAPTERS, NO_ADAPTER
from support import DEVICE, INFO, assert_same, output_of, put, run_python, sample

import xgpu as xp
from xgpu import ext
from xgpu._runtime.adapters import install_hint

CPU = ext.Device("cpu")


def test_specs_name_devices_by_value():
    best = ext.available()[0]
    gpu = ext.Device()
    assert gpu == ext.Device("gpu:0") == ext.Device(best.name.upper(), "f64")
    assert (gpu.info, gpu.is_gpu, gpu.precision) == (best, True, ext.Precision.F64)
    assert len({gpu, ext.Device("gpu"), gpu.with_precision("f32"), CPU}) == 3
    assert pickle.loads(pickle.dumps(gpu.with_precision("f32"))) == ext.Device("gpu", "f32")
    assert not CPU.is_gpu
    assert {DEVICE, CPU.with_precision(DEVICE.precision)} <= set(INFO.devices())


def test_unknown_devices_and_precisions_are_named():
    with pytest.raises(ext.DeviceError, match=r"no device 'abacus'.*'gpu:0'.*'cpu'"):
        xp.zeros(1, device="abacus")
    with pytest.raises(ext.DeviceError, match="gpu:99"):
        ext.Device("gpu:99")
    with pytest.raises(ValueError, match="'f16'"):
        ext.Device("gpu", "f16")
    with pytest.raises(TypeError, match="not 0"):
        xp.zeros(1, device=0)


def test_with_sets_the_default_for_this_thread():
    seen = []
    with CPU:
        thread = threading.Thread(target=lambda: seen.append(INFO.default_device()))
        thread.start()
        thread.join()
        assert xp.ones(2).device == CPU
    assert seen == [DEVICE] == [xp.ones(2).device]


def test_f32_narrows_and_says_so():
    device = DEVICE.with_precision(ext.Precision.F32)
    x = xp.asarray(np.ones(3), device=device)
    whole = xp.arange(3, device=device)
    results = [
        x,
        xp.zeros(2, dtype=xp.float64, device=device),
        whole / 2,
        xp.mean(whole),
        x + whole,
    ]
    assert [result.dtype for result in results] == [xp.float32] * 5
    assert (x * 1j).dtype == INFO.default_dtypes(device=device)["complex floating"] == xp.complex64
    assert not {"float64", "complex128"} & set(INFO.dtypes(device=device))


@pytest.mark.f64
def test_the_two_precisions_are_two_devices_on_one_gpu():
    wide = xp.asarray([0.1, 0.2], device=DEVICE.with_precision("f64"))
    with ext.record() as ledger:
        narrow = wide.to_device(DEVICE.with_precision("f32"))
    assert ledger.bytes_downloaded == ledger.bytes_uploaded == 0
    assert_same(narrow, np.float32([0.1, 0.2]))
    with pytest.raises(ValueError, match=r"add: .*different devices.*f32"):
        wide + narrow


def test_the_cpu_device_computes_in_numpy_and_is_no_fallback():
    a = sample((4, 6), "float32")
    x = xp.asarray(a[::-1, 1::2], device=CPU, copy=False)
    with ext.record() as ledger:
        x[0] = xp.sum(xp.abs(x) @ x.T[:, :3], axis=0)
        x[x > 1] = 0
    assert (ledger.dispatches, ledger.fallbacks) == (0, [])
    assert_same(x, a[::-1, 1::2])
    assert not (a[:, 1::2] > 1).any()
    assert np.shares_memory(np.from_dlpack(x), a)
    assert not np.shares_memory(ext.gather(x), a)
    assert_same(x.to_device(DEVICE).to_device("cpu"), a[::-1, 1::2])


def test_the_host_follows_the_standard_where_numpy_does_not():
    inf, nan = np.inf, np.nan
    z = np.complex64([complex(inf, 0), complex(-inf, inf), complex(nan, 0), complex(inf, 2)])
    a, b = np.float32([inf, 1, -inf, 7]), np.float32([2, -inf, 2, 2])
    for device in (CPU, DEVICE):
        x = xp.asarray(z, device=device)
        powers = xp.expm1(x[:3])
        assert_same(xp.real(powers), np.float32([inf, -1, nan]))
        assert_same(xp.imag(powers), np.float32([0, 0, 0]))
        assert not xp.signbit(xp.imag(xp.tanh(x[3])))
        assert_same(xp.asarray(a, device=device) // b, np.float32([inf, 0, -inf, 3]))


def test_the_ledger_counts_a_block():
    a = sample(100, "int32")
    with ext.record() as outer:
        x = xp.asarray(a)
        with ext.record() as inner:
            y = x + 1
        ext.gather(y)
    ext.gather(y + 1)
    assert (outer.dispatches, outer.bytes_uploaded, outer.bytes_downloaded) == (1, 400, 400)
    assert (inner.dispatches, inner.bytes_uploaded, inner.bytes_downloaded) == (1, 0, 0)


def test_host_work_raises_warns_once_or_is_allowed(monkeypatch):
    monkeypatch.setattr("xgpu._engine.ledger._warned", set())
    x = put(np.diag(np.arange(65, dtype="float32")))
    with pytest.raises(ext.FallbackError, match=r"eigvals.*UNSUPPORTED"):
        xp.linalg.eigvals(x)
    with ext.record() as ledger, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for mode in ("allow", "warn", "warn"):
            with ext.fallback(mode):
                result = xp.linalg.eigvals(x)
    assert [(w.category, w.filename) for w in caught] == [(ext.FallbackWarning, __file__)]
    assert [p[:2] for p in ledger.fallbacks] == [("eigvals", ext.Refusal.UNSUPPORTED)] * 3
    assert result.device == DEVICE
    assert_same(result, np.arange(65, dtype="complex64"))
    with pytest.raises(ValueError, match="'never'"), ext.fallback("never"):
        pass


def test_importing_opens_no_device():
    assert output_of("import sys, xgpu; print('wgpu' in sys.modules)") == "False"


@pytest.mark.parametrize("name", ["DEVICE", "PRECISION", "FALLBACK", "FUSION", "PROFILE"])
def test_a_bad_environment_value_is_named(name):
    finished = run_python("import xgpu; xgpu.zeros(1)", **{f"XGPU_{name}": "bogus"})
    error = finished.stderr.splitlines()[-1]
    assert f"XGPU_{name}" in error
    assert "'bogus'" in error


def test_with_no_adapter_the_default_is_the_cpu_and_warns_once():
    code = f"""
        {HIDE_ADAPTERS}
        import xgpu as xp
        print(xp.ext.available(), xp.ones(1).device.is_gpu, int(xp.sum(xp.arange(4))))
    """
    finished = run_python(code, XGPU_DEVICE=None, **NO_ADAPTER)
    assert finished.stdout.strip() == "[] False 6"
    assert finished.stderr.count("xgpu found no GPU") == 1
    assert install_hint() in finished.stderr


def test_the_command_lists_the_adapters():
    report = output_of("import runpy; runpy.run_module('xgpu', run_name='__main__')")
    assert f"gpu:0  {ext.available()[0].name}" in report
    assert f"default device: {DEVICE!r}" in report
