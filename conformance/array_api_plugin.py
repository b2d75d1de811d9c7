"""The pytest plugin of `conformance.array_api`: no check of time, and the closing count."""

from typing import Any

import pytest
from hypothesis import HealthCheck, settings

import xgpu


@pytest.hookimpl(trylast=True)
def pytest_configure() -> None:
    """Some tests factor their inputs as they draw them, and a first call compiles its shaders."""
    settings.register_profile("xgpu", settings(), suppress_health_check=[HealthCheck.too_slow])
    settings.load_profile("xgpu")


def pytest_terminal_summary(terminalreporter: Any) -> None:
    def count(*outcomes: str) -> int:
        return sum(len(terminalreporter.stats.get(outcome, ())) for outcome in outcomes)

    device = xgpu.__array_namespace_info__().default_device()
    terminalreporter.write_line(
        f"{device.info.name} ({device.info.backend}, {device.precision.value}): "
        f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed, "
        f"{count('skipped')} skipped, {count('xfailed')} expected failures"
    )
