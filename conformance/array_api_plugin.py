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
    """Lets through `eig` and `eigvals`, and float64 on an adapter without it."""
    declines_f64 = not _device().info.f64 and _device().precision is ext.Precision.F64
    if not declines_f64 and request.node.name.removeprefix("test_") not in ON_THE_HOST:
        yield
        return
    with ext.fallback("allow"), ext.record() as ledger:
        yield
    # "allow" also lets a small factorisation go where it is faster.
    declared = (ext.Refusal.NO_F64, ext.Refusal.TOO_SMALL)
    others = {p for p in ledger.fallbacks if p.refusal not in declared and p.op not in ON_THE_HOST}
    assert not others


def pytest_terminal_summary(terminalreporter: Any) -> None:
    def count(*outcomes: str) -> int:
        return sum(len(terminalreporter.stats.get(outcome, ())) for outcome in outcomes)

    device = _device()
    terminalreporter.write_line(
        f"{device.info.name} ({device.info.backend}, {device.precision.value}): "
        f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed, "
        f"{count('skipped')} skipped, {count('xfailed')} expected failures"
    )
