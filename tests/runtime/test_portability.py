"""Adapters that have less: OpenGL, and float64 declined to the host."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from interpreters import NO_VULKAN, run
from support import DEVICE, output_of

import xgpu as xp
from xgpu import _selftest
from xgpu._runtime import adapters
from xgpu._selftest import families, faults

WITHOUT_FLOAT64 = {"XGPU_PROFILE": "baseline", "XGPU_PRECISION": "f64", "XGPU_FALLBACK": "allow"}


@pytest.mark.skipif(
    sys.platform != "linux" or DEVICE.info.kind != "software", reason="needs Mesa's OpenGL"
)
def test_the_self_test_passes_on_a_machine_with_only_opengl():
    code = (
        "import runpy, sys; sys.argv[1:] = ['--check']; runpy.run_module('xgpu', None, '__main__')"
    )
    report = output_of(code, XGPU_DEVICE="gpu", timeout=900, **NO_VULKAN)
    assert "OpenGL" in report and "Vulkan" not in report
    assert report.endswith("92 of 92 checks passed")


@pytest.mark.parametrize(
    ("driver", "usable"),
    [
        ("3.3.0 NVIDIA 580.178.04", False),
        ("4.5 (Core Profile) Mesa", True),
        ("OpenGL ES 3.2", True),
    ],
)
def test_opengl_without_compute_shaders_is_not_listed(driver, usable):
    assert adapters._computes(replace(DEVICE.info, backend="OpenGL", driver=driver)) == usable


def test_the_self_test_reports_a_wrong_answer(monkeypatch, capsys):
    def check():
        faults._compare(lambda m, x: x[::-1] if m is xp else x, np.float32([1, 2, 3]))

    monkeypatch.setattr(faults, "float_checks", lambda dtype: [])
    monkeypatch.setattr(families, "checks", lambda f64: [])
    monkeypatch.setattr(faults, "other_checks", lambda: [("order", check)])
    assert not _selftest.run_checks(DEVICE)
    assert "2 of 3 wrong; element 0 is np.float32(3.0)" in capsys.readouterr().out


def test_a_family_of_kernels_with_one_wrong_element_fails_its_check():
    def spoilt(x):
        if x.device.is_gpu:
            x[3] += 0.01
        return x

    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 9"):
        families._compare(spoilt, [np.ones(9, np.float32)])


@pytest.mark.parametrize(
    ("platform", "advice"),
    [("linux", "mesa-vulkan-drivers"), ("win32", "Direct3D 12"), ("darwin", "Metal")],
)
def test_the_advice_without_a_gpu_fits_the_system(platform, advice):
    hints = {name: adapters.install_hint(name) for name in ("linux", "win32", "darwin", "other")}
    assert [name for name, hint in hints.items() if advice in hint] == [platform]


def test_a_float64_chain_with_masks_and_indices_never_crosses_the_bus():
    run(
        """
        def chain(m, x):
            y = m.exp(-x * x / 2) * 2 + x
            inside = (y > 0) & ~(y > 2)
            inside &= m.isfinite(y)
            y = m.where(inside, y, 0.0) + inside * 0.5
            y[y < 0.25] = 1
            y = m.take(y, m.argsort(y))[inside][np.array([3, 1, 2])]
            return m.clip(y, 0, 1) / m.sum(inside) + y[m.argmax(y)], bool(m.any(inside))

        values = np.random.default_rng(0).normal(size=1000)
        with ext.record() as ledger:
            got, found = chain(xp, xp.asarray(values))
        assert found and np.array_equal(np.asarray(got), chain(np, values)[0])
        assert ledger.dispatches == ledger.bytes_uploaded == ledger.bytes_downloaded == 0, ledger
        assert {entry.refusal for entry in ledger.fallbacks} == {ext.Refusal.NO_F64}
        """,
        **WITHOUT_FLOAT64,
    )


def test_float64_is_held_without_complaint_but_computing_on_it_is_declined():
    run(
        """
        with ext.fallback("error"):
            x, _ = xp.asarray([0.1, 0.2]), xp.empty(3)
            assert np.asarray(x).tolist() == [0.1, 0.2]
            try:
                x + x
            except ext.FallbackError as error:
                assert "NO_F64" in str(error) and "Precision.F32" in str(error)
            else:
                raise AssertionError("no refusal")
        """,
        **WITHOUT_FLOAT64,
    )


def test_what_float64_work_gives_returns_to_the_device():
    run(
        """
        values = np.array([3.0, -1.0, 2.0, 0.5])
        x = xp.asarray(values)
        order, mask, other, narrow = xp.argsort(x), x > 1, x > 0, xp.astype(x, xp.float32)
        tail = order[2:]
        with ext.record() as ledger:
            order += 10
            assert np.array_equal(np.asarray(tail), [12, 10])
            assert np.array_equal(np.asarray(xp.where(mask, narrow, 0)), [3, 0, 2, 0])
            with ext.fallback("error"):
                assert np.array_equal(np.asarray(~other), values <= 0)
        assert ledger.fallbacks == [] and ledger.bytes_uploaded == 32 + 4 + 4

        mask = x > 1
        with ext.record() as ledger:
            for _ in range(20):
                mask = ~mask
        assert len(ledger.fallbacks) == 8 and np.array_equal(np.asarray(mask), values > 1)
        """,
        **WITHOUT_FLOAT64,
    )
