"""Adapters that have less: OpenGL, and the self-test."""

import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from interpreters import NO_VULKAN
from support import DEVICE, output_of

import xgpu as xp
from xgpu import _selftest
from xgpu._runtime import adapters
from xgpu._selftest import families, faults


@pytest.mark.skipif(
    sys.platform != "linux" or DEVICE.info.kind != "software", reason="needs Mesa's OpenGL"
)
def test_the_self_test_passes_on_a_machine_with_only_opengl():
    code = (
        "import runpy, sys; sys.argv[1:] = ['--check']; runpy.run_module('xgpu', None, '__main__')"
    )
    report = output_of(code, XGPU_DEVICE="gpu", timeout=900, **NO_VULKAN)
    assert "OpenGL" in report and "Vulkan" not in report
    passed, count = re.search(r"(\d+) of (\d+) checks passed$", report).groups()
    assert passed == count and int(count) > 115 and "gaussian_filter" in report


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
