"""The pytest plugin of `conformance.array_api`: the declared host work, and the closing count."""

from collections.abc import Iterator
from typing import Any

import pytest

import xgpu
from xgpu import ext

ON_THE_HOST = ("eig", "eigvals")


def _device() -> ext.Device:
    return xgpu.__array_namespace_info__().default_device()


@pytest.fixture(autouse=True)
def declared_host_work(request: pytest.FixtureRequest) -> Iterator[None]:
    """Lets through `eig` and `eigvals`."""
    if request.node.name.removeprefix("test_") not in ON_THE_HOST:
        yield
        return
    with ext.fallback("allow"), ext.record() as ledger:
        yield
    # "allow" also lets a small factorisation go where it is faster.
    others = [p for p in ledger.fallbacks if p.refusal is not ext.Refusal.TOO_SMALL]
    assert all(placement.op in ON_THE_HOST for placement in others), others


def pytest_terminal_summary(terminalreporter: Any) -> None:
    def count(*outcomes: str) -> int:
        return sum(len(terminalreporter.stats.get(outcome, ())) for outcome in outcomes)

    device = _device()
    terminalreporter.write_line(
        f"{device.info.name} ({device.info.backend}, {device.precision.value}): "
        f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed, "
        f"{count('skipped')} skipped, {count('xfailed')} expected failures"
    )
