"""pytest's hooks, which redirect the imports and judge how each test ended."""

import builtins
import os
from collections.abc import Generator
from pathlib import Path

import numpy
import pytest
import scipy

import xgpu
from conformance.foreign import expected_failures, redirecting
from conformance.numpy_suite import wording
from conformance.numpy_suite.state import state
from conformance.scipy_layer.calls import stand_in
from conformance.scipy_layer.scope import FILES, expects_reuse
from conformance.tally import Tally, describe, judge

ROOT = str(Path(scipy.__file__).parent) + os.sep
LISTED = {
    test: cause
    for module in FILES
    for test, cause in expected_failures(f"scipy_layer/{module}_failures.txt").items()
}
"""A name with no parameters stands for the test with any."""


def scipy_test_file(path: object) -> str | None:
    """The path below SciPy's folder, if this is a file of its tests."""
    name = str(path).removeprefix(ROOT).replace(os.sep, "/")
    return name if str(path).startswith(ROOT) and "/tests/" in name else None


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--report-lines", type=Path, help="a file to get a line of JSON for each test")


def pytest_configure(config: pytest.Config) -> None:
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setattr(builtins, "__import__", redirecting("scipy", scipy_test_file, stand_in))
    patch.setattr(pytest, "warns", wording.excusing(pytest.warns))
    patch.setattr(pytest, "raises", wording.raises)
    if not hasattr(config, "workerinput"):
        title = f"SciPy {scipy.__version__}'s tests on xgpu.scipy ({xgpu.zeros(1).device})"
        report = config.getoption("report_lines")
        config.pluginmanager.register(Tally(title, report, LISTED, state.refused))


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(state, "collecting", True)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol() -> Generator[None, object, object]:
    state.start_test()
    numpy.random.seed(0)  # Many of these tests draw without a seed.
    return (yield)


def pytest_runtest_setup(item: pytest.Item) -> None:
    given = getattr(getattr(item, "callspec", None), "params", {})
    if item.path.name == "test_interface.py" and (given.get("batch_A") or given.get("batch_shape")):
        pytest.skip("takes a batch of operators")
    code = getattr(getattr(item, "function", None), "__code__", None)
    if code and {"multiprocessing", "subprocess"} & set(code.co_names):
        pytest.skip("starts another process")
    if (code and "check_free_memory" in code.co_names) or item.name.startswith("test_svd_gesdd_no"):
        pytest.skip("takes many gigabytes")


def _reason_to_set_apart(report: pytest.TestReport, lines: list[str]) -> str | None:
    """`state.needs` names what was out of scope in the last call, if anything."""
    if report.skipped or (report.passed and report.when != "call"):
        return None
    if lines and expects_reuse(lines[-1]):
        return "expects an argument to be overwritten"
    if state.needs and (report.failed or not state.reached):
        return state.needs[0]
    return None if state.reached else "calls no function in scope"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    facts = {
        "module": str(scipy_test_file(item.path)).replace("tests/test_", "").removesuffix(".py")
    }
    if report.failed and call.excinfo:
        facts |= describe(call.excinfo.value, scipy_test_file)
    cause = LISTED.get(item.nodeid, LISTED.get(item.nodeid.partition("[")[0]))
    apart = _reason_to_set_apart(report, facts.get("lines", []))
    report.facts = facts | judge(report, apart, cause, state.reworded)
    return report
