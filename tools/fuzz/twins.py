"""Runs each line on xgpu and on the reference, and compares their results and errors."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Literal

import numpy as np

import xgpu
from xgpu import ext

Mode = Literal["new", "rough", "do"]
"""An expression with an exact result, one that may round differently, or a statement."""

PRELUDE = """\
import numpy as np
from numpy import inf, nan
from tools.fuzz.inputs import data, index, pages, stencil, visit"""
# Ends a source that NumPy must copy, because its plain assignment mishandles some overlaps.
COPY = "#copy"
REFUSALS = (ValueError, TypeError, IndexError, OverflowError)


class Failure(Exception):
    """xgpu and the reference disagree."""


class Diverged(Exception):
    """The two differ in a way that is allowed, so the rest of the program says nothing."""


def tame(a: np.ndarray) -> bool:
    """Whether sums of it do not depend on their order, beyond rounding."""
    return a.dtype.kind == "b" or bool(np.all((abs(a) < 1000) & (a.real > -1000)))


def error_of(line: str, variables: dict[str, Any]) -> Exception | None:
    try:
        exec(line, variables)
    except Exception as error:
        return error
    return None


class Twins:
    """The variables of one program, twice: `got` on the device and `want` on the reference."""

    def __init__(
        self, device: ext.Device, counts: dict[str, int], stays: Callable[[], bool]
    ) -> None:
        """`stays` says whether the next line is kept on the device."""
        self.stays = stays
        self.got: dict[str, Any] = {
            "xp": xgpu,
            "A": lambda a: xgpu.asarray(a, device=device),
            "touch": ext.evaluate,
        }
        self.want: dict[str, Any] = {"xp": np, "A": np.array, "touch": lambda a: None}
        if device.precision is ext.Precision.F32:
            cpu = ext.Device("cpu", precision="f32")
            self.want |= {"xp": xgpu, "A": lambda a: xgpu.asarray(np.array(a), device=cpu)}
        for variables in (self.got, self.want):
            exec(PRELUDE, variables)
        self.counts = counts
        self.lines: list[str] = []
        self.names: list[str] = []
        self.steps = 0

    def reference(self, name: str) -> np.ndarray:
        return np.asarray(self.want[name])

    def compare(self, name: str, mass: float | None = None) -> np.ndarray:
        """Exactly, or with the `mass` of the terms behind each element, to within rounding."""
        self.counts["comparisons"] += 1
        with ext.fallback("error") if self.stays() else nullcontext():
            got, want = np.asarray(self.got[name]), self.reference(name)
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            raise Failure(f"{name}: expected {want.dtype}{want.shape}, got {got.dtype}{got.shape}")
        good = (got == want) | ((got != got) & (want != want))
        if want.dtype.kind in "fc":
            # Subnormals may be flushed.
            good |= (abs(want) < 1e-37) & (abs(got) < 1e-37)
            if mass is not None and want.size:
                scale = float(np.max(abs(want), where=np.isfinite(want), initial=1))
                good |= abs(got - want) <= np.finfo(want.dtype).eps * (2000 * scale + 20 * mass)
        if not good.all():
            at = tuple(int(i) for i in np.argwhere(~good)[0])
            raise Failure(
                f"{name}{list(at)}: expected {want[at]!r}, got {got[at]!r} "
                f"({(~good).sum()} of {want.size} differ)"
            )
        return got

    def mass(self, source: str) -> float:
        """A bound on the magnitudes that an expression adds up."""
        used = [self.reference(n) for n in re.findall(r"v\d+", source) if n in self.names]
        sums = [float(abs(a[np.isfinite(a)]).sum(dtype=float)) for a in used if tame(a)]
        return max(sums, default=0) * (101 if "@" in source or "vecdot" in source else 1)

    def execute(self, line: str) -> bool:
        """Whether the line ran. If not, both sides refused it."""
        ours = line.replace(COPY, "")
        stays = self.stays()
        self.lines.append(f"with ext.fallback('error'): {ours}" if stays else ours)
        self.counts["lines"] += 1
        expected = error_of(line.replace(COPY, ".copy()"), self.want)
        with ext.fallback("error") if stays else nullcontext():
            raised = error_of(ours, self.got)
        if isinstance(raised, ext.FallbackError):
            self.lines[-1], raised = ours, error_of(ours, self.got)
        if not (expected or raised):
            return True
        self.counts["errors"] += 1
        # xgpu allows a write to a broadcast that is empty or repeats nothing.
        if raised is None and ("read-only" in str(expected) or "WRITEBACK" in str(expected)):
            raise Diverged
        if not (expected and isinstance(raised, REFUSALS)):
            raise Failure(f"expected {expected!r}, got {raised!r}")
        self.lines[-1] = f"try:\n    {self.lines[-1]}\nexcept Exception: pass"
        return False

    def step(self, mode: Mode, source: str) -> None:
        """An exact result is compared later, so that its work can stay deferred."""
        name = f"v{self.steps}"
        self.steps += 1
        # Whether a reshape can be a view depends on the layout in memory.
        if "copy=False" in source and any(
            isinstance(error_of(source, side), ValueError) for side in (self.want, self.got)
        ):
            return
        if not self.execute(source if mode == "do" else f"{name} = {source}") or mode == "do":
            return
        if not self.reference(name).shape:
            is_scalar = xgpu.isscalar(self.want[name])
            if xgpu.isscalar(self.got[name]) != is_scalar:
                raise Failure(f"{name}: expected {'a scalar' if is_scalar else 'a 0-d array'}")
            # Later lines write to it, which NumPy's scalars refuse.
            self.execute(f"{name} = xp.asarray({name})")
        if mode == "rough":
            # The reference goes on from xgpu's roundings, so that later lines can be exact.
            self.want[name] = self.want["A"](self.compare(name, self.mass(source)))
        elif self.got[name].dtype != self.reference(name).dtype:
            self.compare(name)
        self.names.append(name)
