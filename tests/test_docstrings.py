"""Runs the examples in the public docstrings, in which `xp`, `ext` and `np` are imported."""

import contextlib
import doctest

import numpy as np
import pytest

import xgpu as xp
from tools.public_names import docstrings

# An alias has the docstring of its function.
NAMES = {text: name for name, text in reversed(list(docstrings())) if ">>>" in text}


def failures(name, text):
    test = doctest.DocTestParser().get_doctest(
        text, {"xp": xp, "ext": xp.ext, "np": np}, name, None, 0
    )
    report = []
    doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    return "".join(report)


def test_examples_are_found_and_can_fail():
    assert {"xgpu.random.Generator.choice", "xgpu.sort"} <= set(NAMES.values())
    assert "Expected:\n    3" in failures("wrong", ">>> 1 + 1\n3")


# On the adapter, nearly every example compiles kernels of its own.
@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.large)])
@pytest.mark.parametrize("text", sorted(NAMES, key=NAMES.get), ids=NAMES.get)
def test_example(text, device, tmp_path):
    with contextlib.chdir(tmp_path), xp.ext.Device(device, "f64"):
        report = failures(NAMES[text], text)
    assert not report, report
