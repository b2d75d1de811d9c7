"""Runs SciPy's own array API tests on xgpu, which is skipped wherever array-api-strict is."""

import sys

import pytest

import xgpu
from conformance import foreign

SUBPACKAGES = [
    *("stats", "special", "fft", "signal", "cluster", "integrate", "differentiate"),
    "spatial/transform",
]
STAND_IN = "array_api_strict"
BY_SCIPY = "in functions that SciPy computes on the host"


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Give SciPy's `xp` fixture xgpu in place of its own list, unless the test has chosen."""
    chosen = [mark.args[:1] for mark in metafunc.definition.iter_markers("parametrize")]
    if "xp" in metafunc.fixturenames and ("xp",) not in chosen:
        ours = [pytest.param(xgpu, id="xgpu")]
        metafunc.definition.add_marker(pytest.mark.parametrize("xp", ours, indirect=True))


def _holds(mark: pytest.Mark, condition: str) -> bool:
    return bool(mark.kwargs.get(condition)) and STAND_IN not in mark.kwargs.get("exceptions", ())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    parametrised = [item for item in items if hasattr(item, "callspec")]
    foreign.keep_only(
        config, items, [i for i in parametrised if i.callspec.params.get("xp") is xgpu]
    )
    for item in items:
        marks = [*item.iter_markers("skip_xp_backends"), *item.iter_markers("xfail_xp_backends")]
        if any(mark.args[:1] == (STAND_IN,) or _holds(mark, "np_only") for mark in marks):
            item.add_marker(pytest.mark.skip(reason=f"SciPy leaves it out for {STAND_IN}"))
        elif any(_holds(mark, "cpu_only") for mark in marks):
            item.user_properties.append(("group", BY_SCIPY))


if __name__ == "__main__":
    paths = [f"scipy/{name}" for name in SUBPACKAGES]
    root = foreign.installed_root("scipy")
    sys.exit(foreign.run(__doc__, ["conformance.scipy_suite"], root, paths))
