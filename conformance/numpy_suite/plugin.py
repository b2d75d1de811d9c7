"""pytest's hooks, which redirect the imports and judge how each test ended."""

import builtins
import sys
from collections.abc import Generator
from pathlib import Path
from types import FrameType

import numpy
import pytest

from conformance.foreign import expected_failures, redirecting
from conformance.numpy_suite import imports, scope, wording
from conformance.numpy_suite.state import IS_CONTROL, XP_ROOT, Array, numpy_test_file, state, xp
from conformance.tally import Tally, describe, judge

LISTED = expected_failures("numpy_suite/lib_failures.txt")
LISTED |= expected_failures("numpy_suite/core_failures.txt")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--report-lines", type=Path, help="a file to get a line of JSON for each test")


def pytest_configure(config: pytest.Config) -> None:
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setattr(builtins, "__import__", redirecting("numpy", numpy_test_file, imports.stand_in))
    if not IS_CONTROL:
        patch.setattr(pytest, "warns", wording.excusing(pytest.warns))
        patch.setattr(pytest, "raises", wording.raises)
    for mark in ("slow", "slow_pypy", "thread_unsafe", "valgrind_error", "leaks_references"):
        config.addinivalue_line("markers", f"{mark}: NumPy's")
    if not hasattr(config, "workerinput"):
        title = f"NumPy {numpy.__version__}'s tests on {xp.__name__} ({xp.zeros(1).device})"
        report = config.getoption("report_lines")
        config.pluginmanager.register(Tally(title, report, LISTED, state.refused))


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(state, "collecting", True)
        for name in () if IS_CONTROL else ("astype", "view", "fill"):
            method = imports.surviving_import(getattr(Array, name), getattr(numpy.ndarray, name))
            patch.setattr(Array, name, method)
        return (yield)


def _watch(frame: FrameType, event: str, argument: object) -> None:
    if frame.f_code.co_filename.startswith(XP_ROOT):
        state.reached = True
        sys.setprofile(None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol() -> Generator[None, object, object]:
    state.start_test()
    xp.random.seed(0)  # Many of these tests draw without a seed.
    sys.setprofile(None if IS_CONTROL else _watch)
    try:
        return (yield)
    finally:
        sys.setprofile(None)


def pytest_runtest_setup(item: pytest.Item) -> None:
    # A child that a test forks would go on, after an error, to run all the other tests.
    code = getattr(getattr(item, "function", None), "__code__", None)
    if code and not IS_CONTROL and {"fork", "subprocess", "run_subprocess"} & set(code.co_names):
        pytest.skip("starts another process")


def _reason_to_set_apart(
    item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport
) -> str | None:
    if report.failed and call.excinfo:
        return scope.cause_of(item, call.excinfo.value)
    if report.passed and call.when == "call":
        if state.needs:
            return state.needs[0]
        if not state.reached:
            return f"runs none of {xp.__name__}'s code"
    return None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    facts = {"module": numpy_test_file(item.path), "outcome": report.outcome}
    if report.failed and call.excinfo:
        facts |= describe(call.excinfo.value, numpy_test_file)
    if not IS_CONTROL:
        apart = _reason_to_set_apart(item, call, report)
        facts |= judge(report, apart, LISTED.get(item.nodeid), state.reworded)
    report.facts = facts
    return report
