"""Runs the examples in the docstrings of statistics, linear algebra, signals and polynomials."""

import doctest

import pytest

import xgpu as xp
from xgpu._api.linalg import names as linalg
from xgpu._api.polynomials import names as polynomials
from xgpu._api.signal import names as signal
from xgpu._api.statistics import names as statistics

FUNCTIONS = {
    getattr(module, name)
    for module in (linalg, polynomials, signal, statistics, xp.linalg, xp.fft)
    for name in module.__all__
}
WITH_EXAMPLES = [f for f in FUNCTIONS if ">>>" in f.__doc__ and f is not xp.linalg.LinAlgError]


@pytest.mark.parametrize(
    "function", sorted(WITH_EXAMPLES, key=lambda f: f.__name__), ids=lambda f: f.__name__
)
def test_example(function):
    parser, name = doctest.DocTestParser(), function.__name__
    example = parser.get_doctest(function.__doc__, {"xp": xp}, name, None, 0)
    # The tables beside this file test the kernels, so the examples need not compile their own.
    with xp.ext.Device("cpu"):
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed
