"""The sweep's rows: each call of the tables and each ufunc, plain and then in its variants."""

import ast
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import xgpu
from benchmarks.libraries import Library
from benchmarks.sweep import numpy_calls, operands, scipy_calls

VARIANTS = ("plain", "dtype", "strided", "method", "numpy")
UFUNC_DTYPES = ("float32", "float64", "float16", "int32", "int64", "complex64")
# These methods work in place, or take their arguments in another order than the function does.
_OTHER_METHODS = {"sort", "partition", "resize", "compress"}


@dataclass(frozen=True)
class Call:
    source: str
    dtype: str
    variant: str = "plain"

    def __str__(self) -> str:
        notes = {"dtype": f", {self.dtype}", "strided": ", strided"}
        return self.source + notes.get(self.variant, "")

    def bind(self, library: Library, bits: int) -> Callable[[], Any]:
        """Makes the call, and queues the work behind its results and behind what it writes."""
        names = operands.scope(library, self.source, bits, self.dtype, self.variant == "strided")
        is_value = isinstance(ast.parse(self.source).body[0], ast.Expr)
        written = [name for name in "oO" if name in names]
        body = f"return {self.source}" if is_value else f"global o; {self.source}"
        exec(compile(f"def call(): {body}", "<sweep>", "exec"), names)
        call, targets, kind = names["call"], [names[name] for name in written], names["np"].ndarray

        def run() -> Any:
            result = call()
            parts = result if isinstance(result, tuple | list) else (result,)
            if type(result) is not kind and hasattr(result, "tocsr"):
                parts = (result.data,)
            library.evaluate(*[x for x in parts if isinstance(x, kind)], *targets)
            return result

        return run


def expanded(table: str) -> Iterator[str]:
    for line in filter(None, map(str.strip, re.split(r"[;\n]", table))):
        parts = re.split(r"[{}]", line)
        choices = [part.split() if index % 2 else [part] for index, part in enumerate(parts)]
        for chosen in itertools.product(*choices):
            yield ast.unparse(ast.parse("".join(chosen)))


def _ufuncs(listed: str) -> Iterator[tuple[str, list[str]]]:
    """Those that the tables leave out, on fractions, in the dtypes that they have loops for."""
    for prefix, module in ("np", xgpu), ("sp.special", xgpu.special):
        functions = (getattr(module, name) for name in module.__all__)
        for ufunc in dict.fromkeys(f for f in functions if isinstance(f, xgpu.ufunc)):
            # NumPy's own name for it is the one that every peer has.
            name = getattr(np, ufunc.__name__, ufunc).__name__ if module is xgpu else ufunc.__name__
            loops = {loop[: ufunc.nin] for loop in ufunc.types}
            dtypes = [d for d in UFUNC_DTYPES if np.dtype(d).char * ufunc.nin in loops]
            if f"{prefix}.{name}(" not in listed:
                yield f"{prefix}.{name}({', '.join('xyz'[: ufunc.nin])})", dtypes


def _variants(source: str, dtypes: list[str]) -> Iterator[Call]:
    """Each differs from the plain call in one way."""
    plain, names = Call(source, dtypes[0]), operands.used_names(source)
    yield plain
    if names & {*operands.VARIED, "dtype"}:
        yield from (Call(source, dtype, "dtype") for dtype in dtypes[1:])
    if names & {*operands.VARIED}:
        yield replace(plain, variant="strided")
    if method := re.fullmatch(r"np\.(\w+)\((\w)(?:, |(?=\)))(.*)", source):
        name, operand, rest = method.groups()
        if name not in _OTHER_METHODS and callable(getattr(np.ndarray, name, None)):
            yield replace(plain, source=f"{operand}.{name}({rest}", variant="method")
    if (path := re.match(r"np\.([\w.]+)\(", source)) and names & {
        *operands.VARIED,
        *operands.FIXED,
    }:
        function: Any = np
        for name in path[1].split("."):
            function = getattr(function, name, None)
        ufunc = getattr(function, "__self__", function)
        if isinstance(ufunc, np.ufunc) or hasattr(function, "_implementation"):
            yield replace(plain, source=f"numpy{source[2:]}", variant="numpy")


def all_calls() -> list[Call]:
    """The plain calls come first, and those that share operands come together."""
    tables = [*numpy_calls.CALLS.items(), *scipy_calls.CALLS.items()]
    sources = [(source, dtypes.split()) for dtypes, table in tables for source in expanded(table)]
    sources += _ufuncs(" ".join(source for source, _ in sources))
    calls = {str(call): call for source in sources for call in _variants(*source)}
    return sorted(calls.values(), key=lambda call: (VARIANTS.index(call.variant), call.dtype))
