"""The pytest plugin of `conformance.array_api`: the closing count."""

from typing import Any

import xgpu


def pytest_terminal_summary(terminalreporter: Any) -> None:
    def count(*outcomes: str) -> int:
        return sum(len(terminalreporter.stats.get(outcome, ())) for outcome in outcomes)

    device = xgpu.__array_namespace_info__().default_device()
    terminalreporter.write_line(
        f"{device.info.name} ({device.info.backend}, {device.precision.value}): "
        f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed, "
        f"{count('skipped')} skipped, {count('xfailed')} expected failures"
    )
