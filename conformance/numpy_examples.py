"""Runs the examples in the installed NumPy's docstrings with `np` bound to xgpu.

A function agrees when each of its numeric examples gives NumPy's shape, dtype and values, with no
work on the host. Those that do not must be listed, with causes, in numpy_examples_failures.txt.
"""

import argparse
import ast
import contextlib
import doctest
import io
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

import xgpu
from conformance.foreign import expected_failures
from xgpu import ext

# The list holds for this release. Another has other examples, and must only reach the share.
LISTED_RELEASE = "2.4"
LEAST_SHARE = 0.95

# Docstrings that need text, dates, records, files, plots, chance or NumPy's internals.
OUT_OF_SCOPE = re.compile(
    r"plt\b|matplotlib|random|datetime|timedelta|busday|matrix\(|\.ma\b|\.rec\b|object|file|IO\(|"
    r"empty|ndarray\(|errstate|seterr|print_?options|bufsize|nditer|poly1d|polynomial|longdouble|"
    r"float128|dtype=\[|dtype\(|str_|\bid\(|\bclass |^from |^import (?!numpy as np)|\.flags|"
    r"\.strides|\.base\b|np\.(lib|char|strings|testing)\b",
    re.MULTILINE,
)
DTYPES = {
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
}


def is_numeric(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(is_numeric, value))
    if type(value) is np.ndarray or isinstance(value, np.generic):
        return value.dtype.name in DTYPES and value.dtype.isnative
    return isinstance(value, int | float | complex)


def agree(got: Any, expected: Any) -> bool:
    if isinstance(expected, tuple | list):
        return len(got) == len(expected) and all(map(agree, got, expected))
    ours, theirs = np.asarray(got), np.asarray(expected)
    if isinstance(expected, np.ndarray) and ours.dtype != theirs.dtype:
        return False
    tolerance = 300 * np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
    tolerance *= np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 0, tolerance, equal_nan=True)


def run(source: str, scope: dict[str, Any]) -> Any:
    """The value of an expression, or None for a statement."""
    body = ast.parse(source).body
    evaluate = eval if len(body) == 1 and isinstance(body[0], ast.Expr) else exec
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return evaluate(source, scope)


def examples_of(docstring: str) -> list[str]:
    try:
        examples = doctest.DocTestParser().get_examples(docstring)
    except ValueError:
        return []
    sources = [example.source for example in examples if not example.exc_msg]
    return [source for source in sources if source.strip() != "import numpy as np"]


def differences(docstring: str) -> list[str] | None:
    """None if the docstring is out of scope."""
    sources = examples_of(docstring)
    if any(map(OUT_OF_SCOPE.search, sources)):
        return None
    theirs: dict[str, Any] = {"np": np}
    ours: dict[str, Any] = {"np": xgpu}
    compared, found = 0, []
    for source in sources:
        try:
            expected = run(source, theirs)
        except Exception:
            return None
        if any(
            isinstance(x, np.ndarray) and not is_numeric(x) for x in (expected, *theirs.values())
        ):
            return None
        compared += is_numeric(expected)
        try:
            with ext.fallback("error"):
                got = run(source, ours)
                if is_numeric(expected) and not agree(got, expected):
                    found.append(f"{source.strip()}: {got!r}, not {expected!r}")
        except Exception as error:
            found.append(f"{source.strip()}: {type(error).__name__}: {error}")
    return found if compared else None


def docstrings() -> Iterator[tuple[str, str]]:
    for prefix, module in (("", np), ("linalg.", np.linalg), ("fft.", np.fft)):
        for name in sorted(module.__all__):
            if callable(function := getattr(module, name)):
                yield prefix + name, function.__doc__ or ""


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m conformance.numpy_examples", description=__doc__
    )
    parser.add_argument("names", nargs="*", help="such as linalg.norm; by default, all")
    wanted = parser.parse_args().names
    listed = expected_failures("numpy_examples_failures.txt")
    results = {
        name: found
        for name, docstring in docstrings()
        if (not wanted or name in wanted) and (found := differences(docstring)) is not None
    }
    if missing := set(wanted) - set(results):
        parser.error(f"no example is in scope for {', '.join(sorted(missing))}")
    differing = {name for name, found in results.items() if found}
    for name in sorted(differing):
        if name in listed and not wanted:
            print(f"{name}, as listed: {listed[name]}")
        else:
            print(name, *results[name], sep="\n  ")
    if mended := (results.keys() - differing) & listed.keys():
        # Not a failure: some depend on the adapter's roundings.
        print("listed, but agreeing:", *sorted(mended))
    agreeing = len(results) - len(differing)
    print(f"{agreeing} of {len(results)} functions agree with NumPy {np.__version__}'s examples")
    if wanted:
        return int(bool(differing))
    unlisted = sorted(differing - listed.keys())
    if unlisted:
        print("not listed:", *unlisted)
    list_holds = np.__version__.startswith(f"{LISTED_RELEASE}.")
    return int(agreeing < LEAST_SHARE * len(results) or (list_holds and bool(unlisted)))


if __name__ == "__main__":
    sys.exit(main())
