"""Tests the kernels on other drivers, and gives them to other compilers.

python -m conformance.drivers                            everything
python -m conformance.drivers quick                      a part of it, for CI
python -m conformance.drivers d3d12 dxc -- tests/wgsl    chosen steps, and arguments for pytest
python -m conformance.drivers d3d12 --python -- x.py     a script, or -m and a module, instead
python -m conformance.drivers metal --records DIR        the kernels that `apple` has left there

The tools are unpacked into $XGPU_DRIVERS_CACHE, or else ~/.cache/xgpu-drivers.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from conformance.drivers import tools
from conformance.drivers.metal import check
from conformance.drivers.tools import HERE, Lacking

SELF_TEST = ["-m", "xgpu", "--check"]
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not f64 and not large"]
KERNEL_TESTS = ["tests/api", "tests/wgsl", "tests/engine/test_fusion.py", "tests/compiler"]
KERNEL_TESTS += ["tests/engine/test_profile.py", "tests/interop/test_wgpu.py", "tests/scipy"]
# The other tests of interop need libraries that Windows Python is not given.
HOST_TESTS = ["tests/runtime", "tests/engine", "--ignore=tests/engine/test_fusion.py"]
HOST_TESTS += ["tests/interop/test_dlpack.py", "tests/interop/test_numpy_protocols.py"]
HOST_TESTS += ["tests/interop/test_wgpu.py"]
QUICK_TESTS = ["tests/wgsl/test_compiler_faults.py"]
ALWAYS_FUSED = {"XGPU_FUSION": "always"}
APPLE = "conformance.drivers.metal.apple"
# Lavapipe ends these loops early. xgpu refuses them there, but not on what it takes for a Mac.
CUT_SHORT = [
    f"--deselect=tests/scipy/test_scipy_special.py::test_accuracy[{name}-float64"
    for name in ("jv", "iv", "stdtrit")
]
# The tables check NumPy's arguments, which are the same on every driver. The last `-m` counts.
NO_TABLES = ["-m", f"{PYTEST[-1]} and not table"]
# Only on a Mac does float64 in software meet native 64-bit integers.
QUICK_APPLE_TESTS = ["tests/api/linalg/test_software_products.py", "-k", "subnormal"]
FXC_SECONDS, FXC_SOFTWARE_SECONDS = 3, 10
# This test patches in kernels that FXC is otherwise never given.
FORCES_VARIANTS = "test_the_tiles_of_a_hardware_adapter"
_WIDE_TYPES = re.compile(r"\b[fiu]64\b")


def _share_of_limit(kernel: dict[str, Any]) -> float:
    return kernel["seconds"] / (FXC_SOFTWARE_SECONDS if kernel["float64"] else FXC_SECONDS)


class Run:
    """The steps, which say whether they passed. Drivers record the kernels that compilers get."""

    def __init__(self, checkout: Path, records: Path, chosen: list[str], quick: bool) -> None:
        self._checkout = checkout
        self._records = records
        self._chosen, self._quick = chosen, quick
        self_test, tests = (
            ([*SELF_TEST, "--quick"], QUICK_TESTS)
            if quick
            else (SELF_TEST, KERNEL_TESTS + NO_TABLES)
        )
        self._commands = [chosen] if chosen else [self_test, PYTEST + tests]

    def d3d12(self) -> bool:
        return self._record("d3d12", tools.windows_python(), "D3D12", self._commands)

    def swiftshader(self) -> bool:
        return self._record("swiftshader", tools.swiftshader_python(), "Vulkan", self._commands)

    def vulkan(self) -> bool:
        """This machine's own driver, since the other two make no kernels with 64-bit types."""
        return self._record("vulkan", [sys.executable], "Vulkan", [SELF_TEST])

    def apple(self) -> bool:
        """This machine's own driver, passing for Apple silicon, with float64 in software."""
        settings = {"XGPU_SHADERS": str(self._records / "apple"), "XGPU_PRECISION": "f64"}
        start = [sys.executable, "-m", APPLE]
        pytest = [sys.executable, *PYTEST[:-1], "not large", "-p", APPLE, "-n", "auto", *CUT_SHORT]
        if self._chosen[: len(PYTEST)] == PYTEST:
            return self._execute(pytest + self._chosen[len(PYTEST) :], **settings)
        if self._chosen:
            return self._execute(start + self._chosen[1:], **settings)
        tests = QUICK_APPLE_TESTS if self._quick else KERNEL_TESTS
        passed = [
            self._execute([*start, "conformance.drivers.metal.edges"], **settings, **ALWAYS_FUSED),
            self._execute(start + self._commands[0][1:], **settings),
            self._execute(pytest + tests, **settings),
        ]
        return all(passed)

    def windows(self) -> bool:
        """Windows as a host: the tests that are not of kernels, on the default adapter."""
        return self._execute(tools.windows_python() + (self._chosen or PYTEST + HOST_TESTS))

    def fxc(self) -> bool:
        kernels = [k for k in self._kernels("d3d12") if FORCES_VARIANTS not in k["test"]]
        kernels.sort(key=_share_of_limit, reverse=True)
        slow = sum(_share_of_limit(kernel) > 1 for kernel in kernels)
        for kernel in kernels[: max(slow, 3)]:
            print(f"{kernel['name']}: {kernel['seconds']:.1f} s  {kernel['test']}")
        print(f"FXC took too long on {slow} of {len(kernels)} kernels")
        return slow == 0

    def dxc(self) -> bool:
        command = [*tools.windows_python(), str(HERE / "dxc.py")]
        return self._compile(command, self._kernels("d3d12"), "d3d12/dxc/dxcompiler.dll")

    def tint(self) -> bool:
        kernels = [k for k in self._kernels("*") if not _WIDE_TYPES.search(k["source"])]
        # A user's uniforms become private variables, and Tint allows no barrier under those.
        kernels = [k for k in kernels if k["name"] != "user/shader" or "Barrier" not in k["source"]]
        return self._compile([*tools.node(), str(HERE / "tint.cjs")], kernels, "tint/dawn.node")

    def amd(self) -> bool:
        return self._compile([*tools.amd_python(), str(HERE / "amd.py")], self._kernels("*"))

    def metal(self) -> bool:
        return check.check(self._records / "apple", tools.install("metal"))

    def spills(self) -> bool:
        return self._execute([*tools.amd_python(), str(HERE / "amd_spills.py")])

    def _execute(self, command: list[str], **own: str) -> bool:
        settings = {"XGPU_PRECISION": "f32", "XGPU_FALLBACK": "error", "PYTHONUTF8": "1"}
        environment = os.environ | settings | own | {"PYTHONPATH": str(self._checkout)}
        # Wine cannot start Python on a closed or redirected-to-file stream, so all go by a pipe.
        with subprocess.Popen(
            command,
            cwd=self._checkout,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            process.stdin.close()
            while output := process.stdout.read1():
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
        return process.returncode == 0

    def _record(self, name: str, python: list[str], backend: str, runs: list[list[str]]) -> bool:
        records = self._records / f"{name}.jsonl"
        records.write_text("")
        start = [*python, str(HERE / "record.py"), str(records), backend]
        passed = [self._execute(start + command) for command in runs]
        return all(passed)

    def _kernels(self, driver: str) -> list[dict[str, Any]]:
        found = {}
        for path in sorted(self._records.glob(f"{driver}.jsonl")):
            with path.open(encoding="utf-8") as lines:
                found |= {kernel["source"]: kernel for kernel in map(json.loads, lines)}
        if not found:
            raise Lacking("needs kernels, and no driver's step has recorded any")
        return list(found.values())

    def _compile(self, command: list[str], kernels: list[dict[str, Any]], *files: str) -> bool:
        path = self._records / "kernels.json"
        path.write_text(json.dumps(kernels), encoding="utf-8")
        return self._execute([*command, str(path), *[str(tools.CACHE / name) for name in files]])


DRIVERS = ("d3d12", "swiftshader", "vulkan", "apple", "windows")
STEPS = (*DRIVERS, "fxc", "dxc", "tint", "amd", "metal", "spills")
QUICK_STEPS = ("d3d12", "swiftshader", "apple", "dxc", "tint", "metal")


def outcome(step: Callable[[], bool]) -> str:
    try:
        return "passed" if step() else "FAILED"
    except Lacking as lacking:
        return f"NOT RUN: it {lacking}"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m conformance.drivers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("steps", nargs="*", help=f"quick, or any of {', '.join(STEPS)}")
    parser.add_argument("--checkout", type=Path, default=HERE.parent.parent, help="what to test")
    parser.add_argument("--records", type=Path, help="a folder to keep the recorded kernels in")
    parser.add_argument("--python", action="store_true", help="what follows -- is not for pytest")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, chosen = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    quick = options.steps == ["quick"]
    wanted = QUICK_STEPS if quick else options.steps or STEPS
    if unknown := set(wanted) - set(STEPS):
        parser.error(f"no step {', '.join(sorted(unknown))}")
    if chosen and not options.python:
        chosen = PYTEST + chosen

    outcomes, summary = [], []
    with tempfile.TemporaryDirectory() as temporary:
        records = (options.records or Path(temporary)).absolute()
        records.mkdir(parents=True, exist_ok=True)
        run = Run(options.checkout.absolute(), records, chosen, quick)
        for step in sorted(set(wanted), key=STEPS.index):
            print(f"== {step}", flush=True)
            start = time.monotonic()
            outcomes.append(outcome(getattr(run, step)))
            summary.append(f"{step:<12}{time.monotonic() - start:5.0f} s  {outcomes[-1]}")
    print("", *summary, sep="\n")
    sys.exit(set(outcomes) != {"passed"})


if __name__ == "__main__":
    main()
