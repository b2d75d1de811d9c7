"""The counts for each module, kept by the process that pytest-xdist's workers report to."""

import json
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy
import pytest

from conformance.numpy_suite.state import state, xp

COLUMNS = ("passed", "failed", "listed", "wording", "set apart", "skipped")


class Tally:
    def __init__(self, report: Path | None, listed: Collection[str]) -> None:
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
        device = xp.zeros(1).device
        terminalreporter.section(f"NumPy {numpy.__version__}'s tests on {xp.__name__} ({device})")
        for report in terminalreporter.stats.get("error", []):
            if report.when == "collect":
                say(f"ERROR {report.nodeid}\n{report.longreprtext}")
        for row in self.rows:
            if row["outcome"] == "failed":
                line = "".join(row.get("lines", [])[-1:]).partition(":")[0]
                say(f"FAIL {row['test']} @{line} {row.get('error', '')[:200]}")
            elif row["outcome"] != "listed" and row["test"] in self.listed:
                say(f"listed, but did not fail: {row['test']}")
        for words, count in state.refused.items():
            say(f"at import, NumPy stood in {count} times for {words}")
        counts = Counter((row["module"], row["outcome"]) for row in self.rows)
        counts += Counter(("all", row["outcome"]) for row in self.rows)
        say(f"{'':38}" + "".join(f"{column:>10}" for column in COLUMNS))
        for module in [*sorted({row["module"] for row in self.rows}), "all"]:
            say(f"{module:38}" + "".join(f"{counts[module, column]:10}" for column in COLUMNS))
        reasons = Counter(row["apart"] for row in self.rows if "apart" in row)
        say("set apart: " + ", ".join(f"{kind} ({n})" for kind, n in reasons.most_common()))
