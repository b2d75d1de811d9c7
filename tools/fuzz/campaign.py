"""Runs families of programs, and prints each failure as a script."""

import os
import random
import textwrap
import time

from tools.fuzz.statements import Writer
from tools.fuzz.twins import PRELUDE, Diverged, Failure, Twins
from xgpu import ext

REPEATS = 8
TURNS = 40
MOST_ARRAYS = 14


class Campaign:
    def __init__(self, settings: str, deadline: float, is_mixed: bool) -> None:
        self.settings, self.deadline, self.is_mixed = settings, deadline, is_mixed
        self.device = ext.Device(os.environ.get("XGPU_DEVICE", "gpu"), precision="f64")
        hardware = self.device.info.kind != "software"
        self.big = os.environ.get("FUZZ_BIG", str(int(hardware))) == "1"
        self.counts = dict.fromkeys(["programs", "lines", "errors", "comparisons", "failures"], 0)

    def expired(self) -> bool:
        return time.time() > self.deadline

    def run_family(self, family: str) -> None:
        for repeat in range(REPEATS):
            values = random.Random(f"{family}/{repeat}")
            precision = "f32" if values.random() < 0.25 else "f64"
            # In a mixed program, a line that must stay on the device uploads its operands.
            stays = (lambda v=values: v.random() < 0.15) if self.is_mixed else lambda: True
            twins = Twins(self.device.with_precision(precision), self.counts, stays)
            self.counts["programs"] += 1
            try:
                self.run_program(family, values, twins)
            except Diverged:
                pass
            except Failure as failure:
                self.counts["failures"] += 1
                print(f"FAIL family {family} repeat {repeat} ({precision}): {failure}", end="")
                print(f"  <- {twins.lines[-1][:200]}")
                print(textwrap.indent(self.script(twins, precision), "  "), flush=True)
                return
            if self.expired():
                return

    def run_program(self, family: str, values: random.Random, twins: Twins) -> None:
        writer = Writer(twins, random.Random(family), values, self.big, self.is_mixed)
        for _ in range(3):
            twins.step(*writer.create())
        for turn in range(TURNS):
            # A seed for each turn keeps the repeats alike after a turn in which they differ.
            writer.structure = random.Random(f"{family}/{turn}")
            if statement := writer.statement():
                twins.step(*statement)
            if len(twins.names) > MOST_ARRAYS:
                twins.compare(twins.names[3])
                twins.step("do", f"del {twins.names.pop(3)}")
            if self.expired():
                break
        for name in values.sample(twins.names, len(twins.names)):
            twins.compare(name)

    def script(self, twins: Twins, precision: str) -> str:
        header = [
            f"# {self.settings}; earlier repeats warmed the caches.",
            PRELUDE,
            "import xgpu as xp; from xgpu import ext; touch = ext.evaluate",
            f"A = lambda a: xp.asarray(a, device=ext.Device('gpu', precision='{precision}'))",
        ]
        return "\n".join(header + twins.lines)
