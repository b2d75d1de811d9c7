"""How each of another project's tests ended, and the counts, which one process keeps for all."""

import json
import os
import traceback
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pytest

import xgpu

_XGPU = str(Path(xgpu.__file__).parent) + os.sep
COLUMNS = ("passed", "failed", "listed", "wording", "set apart", "skipped")


class Tally:
    def __init__(
        self, title: str, report: Path | None, listed: Collection[str], refused: Counter[str]
    ) -> None:
        """`refused` counts the calls that NumPy made in xgpu's place as tests were imported."""
        self.title, self.refused = title, refused
        self.rows: list[dict[str, Any]] = []
        self.listed = listed
        self.file = report.open("w", buffering=1) if report else None

    def pytest_unconfigure(self) -> None:
        if self.file:
            self.file.close()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            facts = getattr(report, "facts", {"module": "(worker lost)", "outcome": "failed"})
            row = {"test": report.nodeid, **facts, "seconds": round(report.duration, 2)}
            self.rows.append(row)
            if self.file:
                print(json.dumps(row), file=self.file)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        say = terminalreporter.write_line
        terminalreporter.section(self.title)
        for report in terminalreporter.stats.get("error", []):
            if report.when == "collect":
                say(f"ERROR {report.nodeid}\n{report.longreprtext}")
        for row in self.rows:
            if row["outcome"] == "failed":
                line = "".join(row.get("lines", [])[-1:]).partition(":")[0]
                say(f"FAIL {row['test']} @{line} {row.get('error', '')[:200]}")
            elif row["outcome"] != "listed" and row["test"] in self.listed:
                say(f"listed, but did not fail: {row['test']}")
        for words, count in self.refused.items():
            say(f"at import, NumPy stood in {count} times for {words}")
        counts = Counter((row["module"], row["outcome"]) for row in self.rows)
        counts += Counter(("all", row["outcome"]) for row in self.rows)
        say(f"{'':38}" + "".join(f"{column:>10}" for column in COLUMNS))
        for module in [*sorted({row["module"] for row in self.rows}), "all"]:
            say(f"{module:38}" + "".join(f"{counts[module, column]:10}" for column in COLUMNS))
        reasons = Counter(row["apart"] for row in self.rows if "apart" in row)
        say("set apart: " + ", ".join(f"{kind} ({n})" for kind, n in reasons.most_common()))
        counted = sum(counts["all", column] for column in COLUMNS[:4])
        say(f"{counts['all', 'passed'] / max(1, counted):.1%} of the {counted} in scope passed")


def judge(
    report: pytest.TestReport, apart: str | None, cause: str | None, is_reworded: bool
) -> dict[str, Any]:
    """Changes the outcome of a test that is set apart, listed, or wrong only in its wording."""
    if apart:
        report.outcome = "skipped"
        report.longrepr = (report.location[0], report.location[1] or 0, f"set apart: {apart}")
        return {"outcome": "set apart", "apart": apart}
    if report.failed and cause is not None:
        report.outcome, report.wasxfail = "skipped", cause
        return {"outcome": "listed"}
    if report.passed and report.when == "call" and is_reworded:
        report.outcome, report.wasxfail = "skipped", "only the wording of an error, or a notice"
        return {"outcome": "wording"}
    return {"outcome": report.outcome}


def describe(error: BaseException, is_test_file: Callable[[str], object]) -> dict[str, Any]:
    """The error, the lines of the test that were running, and the last few of xgpu's."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [f for f in frames if f.filename.startswith(_XGPU)]
    return {
        "error": f"{type(error).__name__}: {' '.join(str(error).split())}"[:500],
        "lines": [f"{f.lineno}: {f.line}" for f in frames if is_test_file(f.filename)],
        "raised": [f"{f.filename.removeprefix(_XGPU)}:{f.lineno}" for f in ours[-3:]],
    }
