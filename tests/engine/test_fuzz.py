"""A few seeded families of random programs against NumPy. `python -m tools.fuzz` runs more."""

import re

import pytest
from support import run_python

FAMILIES = 3
# Their first families have no large factorisation, which takes a software adapter a minute.
SEEDS = [(6, "always"), (1, "auto"), (8, "off")]


def fuzz(seed, families, fusion, setup="", placement="device"):
    main = "from tools.fuzz.__main__ import main"
    arguments = ["fuzz", str(seed), "--families", str(families)]
    return run_python(
        f"import sys\n{main}\n{setup}\nsys.argv = {arguments}\nsys.exit(main())",
        timeout=600,
        XGPU_FUSION=fusion,
        XGPU_FALLBACK="allow",
        FUZZ_BIG="0",
        FUZZ_PLACEMENT=placement,
    )


@pytest.mark.parametrize(("seed", "fusion"), SEEDS)
def test_random_programs_agree_with_numpy(seed, fusion):
    finished = fuzz(seed, FAMILIES, fusion)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    counts = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", finished.stdout)}
    assert counts["programs"] == 8 * FAMILIES
    assert counts["comparisons"] > 5 * counts["programs"]
    assert counts["errors"] < counts["lines"] / 2


def test_programs_that_move_between_host_and_device_agree_with_numpy():
    finished = fuzz(7, FAMILIES, "auto", placement="mixed")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    counts = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", finished.stdout)}
    assert min(counts["host_calls"], counts["dispatches"]) > 10 * counts["programs"]


def test_programs_that_run_by_generic_plans_agree_with_numpy():
    setup = "from xgpu._engine import families; families.NEW_SHAPES = families._TRACE_PRICE = 0"
    finished = fuzz(1, FAMILIES, "auto", setup)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_the_fuzzer_sees_a_wrong_answer():
    finished = fuzz(8, 1, "off", "import xgpu; xgpu.Array.__setitem__ = lambda *_: None")
    assert finished.returncode == 1
    assert "FAIL family 8/1" in finished.stdout, finished.stdout + finished.stderr
