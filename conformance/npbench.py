"""Runs NPBench's NumPy programs with xgpu in NumPy's place, and compares the answers with NumPy's.

The programs are unchanged. NumPy makes their inputs, at reduced sizes, so that both get the same.
"""

import argparse
import builtins
import copy
import json
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import xgpu
from xgpu import ext

# Each program runs at NPBench's smallest preset, with every integer capped at this.
EXTENT = 24
SIZES: dict[str, dict[str, int]] = {
    "azimint_hist": {"N": 4000},
    "azimint_naive": {"N": 4000},
    "contour_integral": {"NR": 12},
    "heat_3d": {"N": 12},
    "mandelbrot1": {"YN": 31},
    "mandelbrot2": {"YN": 31},
    "nussinov": {"N": 14},
    "scattering_self_energies": {"NE": 2, "NA": 4},
    "seidel_2d": {"N": 12},
    "spmv": {"nnz": 100},
    "stockham_fft": {"K": 8},
}
# By norm. NPBench itself allows 1e-5 in every dtype, and more for some programs.
TOLERANCES = {"float32": 1e-5, "float64": 1e-9}
AGREES, CHAOTIC, FAILS = "agrees", "chaotic", "FAILS"


def load(path: Path, name: str, numpy: ModuleType) -> Any:
    """A function of a file in which `import numpy` gives this module."""

    def importing(module: str, *arguments: Any) -> Any:
        return numpy if module == "numpy" else builtins.__import__(module, *arguments)

    scope = {"__name__": path.stem, "__builtins__": {**vars(builtins), "__import__": importing}}
    exec(compile(path.read_text(encoding="utf-8"), str(path), "exec"), scope)
    return scope[name]


def described(root: Path, name: str) -> tuple[dict[str, Any], Path]:
    """NPBench's description of a program, and its folder."""
    info = json.loads((root / "bench_info" / f"{name}.json").read_text())["benchmark"]
    return info, root / "npbench" / "benchmarks" / info["relative_path"]


def chosen_programs(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[str]]:
    """Adds the checkout and the names of programs to a command's arguments, and reads them all."""
    parser.add_argument("path", type=Path, help="a checkout of github.com/spcl/npbench")
    parser.add_argument("names", nargs="*", help="the programs to run; by default, all")
    options = parser.parse_args()
    known = sorted(path.stem for path in options.path.glob("bench_info/*.json"))
    if not known:
        parser.error(f"{options.path} has no bench_info/*.json, so it is not a checkout of NPBench")
    if unknown := set(options.names) - set(known):
        parser.error(f"no program is called {', '.join(sorted(unknown))}")
    return options, options.names or known


def inputs_of(info: dict[str, Any], folder: Path, sizes: dict[str, Any]) -> dict[str, Any]:
    values = dict(sizes)
    if init := info.get("init"):
        initialize = load(folder / f"{info['module_name']}.py", init["func_name"], np)
        made = initialize(*[values[key] for key in init["input_args"]])
        names = init["output_args"]
        values |= zip(names, made if len(names) > 1 else [made], strict=True)
    return {key: values[key] for key in info["input_args"]}


def answers(info: dict[str, Any], folder: Path, inputs: dict[str, Any], xp: Any) -> dict[str, Any]:
    """What the program returns, and its array arguments as it leaves them."""
    program = load(folder / f"{info['module_name']}_numpy.py", info["func_name"], xp)
    given = {
        key: xp.asarray(x.copy()) if isinstance(x, np.ndarray) else copy.copy(x)
        for key, x in inputs.items()
    }
    returned = program(*given.values())
    results = returned if isinstance(returned, tuple) else () if returned is None else (returned,)
    arrays = {key: given[key] for key, x in inputs.items() if isinstance(x, np.ndarray)}
    return {f"result {index}": x for index, x in enumerate(results)} | arrays


def difference(got: Any, expected: Any) -> str | None:
    if isinstance(expected, np.ndarray) and not isinstance(got, xgpu.Array):
        return f"is a {type(got).__name__}, not an xgpu array"
    got, expected = np.asarray(got), np.asarray(expected)
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"is {got.dtype} {got.shape}, not {expected.dtype} {expected.shape}"
    if expected.dtype.kind not in "fc":
        return None if np.array_equal(got, expected) else "has other values"
    finite = np.isfinite(expected)
    if not np.array_equal(got[~finite], expected[~finite], equal_nan=True):
        return "has other infinities or NaNs"
    wide = expected[finite].astype(np.complex128)
    error, size = np.linalg.norm(got[finite] - wide), np.linalg.norm(wide)
    if error <= TOLERANCES[np.finfo(expected.dtype).dtype.name] * size:
        return None
    return f"is off by {error:.3g}, in a norm of {size:.3g}"


def nudged(inputs: dict[str, Any], seed: int) -> dict[str, Any]:
    """Each real element moved to one of its two neighbours."""
    rng = np.random.default_rng(seed)
    return {
        key: np.nextafter(x, rng.choice([-np.inf, np.inf], x.shape).astype(x.dtype))
        if isinstance(x, np.ndarray) and x.dtype.kind == "f"
        else x
        for key, x in inputs.items()
    }


def is_among(got: Any, expected: Any, others: list[Any]) -> bool:
    """Whether a float array is no further from the expected one than one of the others is."""
    if not isinstance(got, xgpu.Array) or got.dtype.kind not in "fc":
        return False
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return False
    error, *spread = [np.linalg.norm(np.asarray(x) - expected) for x in (got, *others)]
    return bool(error <= max(spread))


def check(root: Path, name: str) -> tuple[str, str]:
    """The outcome, and what differs."""
    info, folder = described(root, name)
    preset = info["parameters"]["S"]
    sizes = {key: min(x, EXTENT) if isinstance(x, int) else x for key, x in preset.items()}
    inputs = inputs_of(info, folder, sizes | SIZES.get(name, {}))
    expected = answers(info, folder, inputs, np)
    try:
        got = answers(info, folder, inputs, xgpu)
        if got.keys() != expected.keys():
            return FAILS, f"gives {list(got)}, not {list(expected)}"
        found = {key: text for key in got if (text := difference(got[key], expected[key]))}
    except Exception as error:
        return FAILS, f"{type(error).__name__}: {error}"
    if not found:
        return AGREES, ""
    others = [answers(info, folder, nudged(inputs, seed), np) for seed in range(4)]
    chaotic = all(is_among(got[key], expected[key], [x[key] for x in others]) for key in found)
    return CHAOTIC if chaotic else FAILS, "; ".join(f"{key} {text}" for key, text in found.items())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance.npbench", description=__doc__)
    options, names = chosen_programs(parser)
    outcomes = []
    for name in names:
        with (
            ext.fallback("error"),
            warnings.catch_warnings(action="ignore", category=RuntimeWarning),
        ):
            outcome, details = check(options.path, name)
        outcomes.append(outcome)
        print(f"{name:26} {outcome:8} {details}".rstrip(), flush=True)
    print(
        f"Of {len(outcomes)} programs, {outcomes.count(AGREES)} give NumPy {np.__version__}'s "
        f"answers and {outcomes.count(FAILS)} fail. {outcomes.count(CHAOTIC)} differ by no more "
        "than NumPy's own answers do when the inputs' last bits change."
    )
    return int(FAILS in outcomes)


if __name__ == "__main__":
    sys.exit(main())
