"""Runs another project's installed tests on xgpu, and counts how they ended.

pytest loads this as a plugin after it has been imported: PYTEST_DONT_REWRITE.
"""

import argparse
import builtins
import importlib.util
import os
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from xgpu import ext

HERE = Path(__file__).parent
ON_DEVICE = "with no host fallback"
FELL_BACK = "with some operation of xgpu on the host"


def expected_failures(name: str) -> dict[str, str]:
    """The tests of a file in which each paragraph is a cause, as comments, and then test names."""
    causes = {}
    for paragraph in (HERE / name).read_text().split("\n\n"):
        lines = paragraph.splitlines()
        cause = " ".join(line.lstrip("# ") for line in lines if line.startswith("#"))
        causes |= {line: cause for line in lines if line and not line.startswith("#")}
    return causes


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # Not strict: some depend on the adapter's roundings, or on the library's version.
    causes = expected_failures("sklearn_failures.txt")
    for item in items:
        if item.nodeid in causes:
            item.add_marker(pytest.mark.xfail(reason=causes[item.nodeid], strict=False))
            item.user_properties.append(("listed", True))


def keep_only(config: pytest.Config, items: list[pytest.Item], kept: list[pytest.Item]) -> None:
    chosen = set(kept)
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = kept


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    with ext.record() as ledger:
        try:
            return (yield)
        finally:
            operations = sorted({placement.op for placement in ledger.fallbacks})
            item.user_properties.append(("fallbacks", operations))


def pytest_terminal_summary(terminalreporter: Any) -> None:
    groups: Counter[str] = Counter()
    operations: Counter[str] = Counter()
    for report in terminalreporter.stats.get("passed", []):
        facts = dict(report.user_properties)
        groups[facts.get("group") or (FELL_BACK if facts.get("fallbacks") else ON_DEVICE)] += 1
        operations.update(facts.get("fallbacks", []))
    listed = [
        r
        for r in terminalreporter.stats.get("xfailed", [])
        if ("listed", True) in r.user_properties
    ]
    terminalreporter.section("xgpu")
    for group, count in sorted(groups.items()):
        terminalreporter.line(f"{count} passed {group}")
    terminalreporter.line(f"{len(listed)} failed as listed")
    counted = ", ".join(f"{name} ({count})" for name, count in operations.most_common())
    terminalreporter.line(f"on the host, with the number of tests: {counted or 'nothing'}")


def run(description: str, plugins: Sequence[str], root: Path, paths: Sequence[str]) -> int:
    """Run the tests under `root`. Arguments that are not paths go on to pytest."""
    parser = argparse.ArgumentParser(description=description, epilog="Other options go to pytest.")
    parser.add_argument(
        "--only", nargs="+", default=paths, metavar="PATH", help=f"default: {' '.join(paths)}"
    )
    options, passed_on = parser.parse_known_args()
    # These tests call NumPy on their arrays freely, and some turn warnings into errors.
    os.environ.setdefault("XGPU_FALLBACK", "allow")
    os.environ["SCIPY_ARRAY_API"] = "1"
    cache = HERE.parent / ".pytest_cache" / paths[0].partition("/")[0]
    settings = ["-q", "-c", os.devnull, f"--rootdir={root}", "-o", f"cache_dir={cache}"]
    settings += [f"-p{name}" for name in (__name__, *plugins)]
    return pytest.main([*settings, *passed_on, *[str(root / path) for path in options.only]])


def installed_root(package: str) -> Path:
    """The directory that holds a package, found without importing it."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(f"{package} is not installed; the `test` extra has it")
    return Path(spec.origin).parent.parent


def resolving(module: ModuleType, resolve: Callable[[ModuleType, str], Any]) -> ModuleType:
    """A stand-in for a module, whose attributes are what `resolve` gives."""

    class StandIn(ModuleType):
        def __getattr__(self, attribute: str) -> Any:
            return resolve(module, attribute)

        def __dir__(self) -> list[str]:
            return dir(module)

    return StandIn(module.__name__)


def redirecting(
    package: str,
    is_test_file: Callable[[Any], object],
    stand_in: Callable[[ModuleType], ModuleType],
) -> Callable[..., ModuleType]:
    """A replacement for `__import__`, by which test files get stand-ins for a package's modules."""
    plain = builtins.__import__

    def load(
        name: str,
        globals: dict[str, Any] | None = None,
        locals: dict[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        module = plain(name, globals, locals, fromlist, level)
        if name.partition(".")[0] == package and is_test_file((globals or {}).get("__file__")):
            return stand_in(module)
        return module

    return load


def counting_settings(root: Path, workers: str, report: Path | None) -> list[str]:
    """pytest's options for a run whose outcomes a `Tally` prints."""
    settings = ["-q", "--tb=no", "-rN", "--disable-warnings", "-c", os.devnull]
    settings += [
        f"--rootdir={root}",
        "-o",
        f"cache_dir={HERE.parent / '.pytest_cache' / root.name}",
    ]
    settings += ["-n", workers, "--dist=worksteal", "--hypothesis-seed=0"]
    return [*settings, f"--report-lines={report}"] if report else settings
