"""Renders the templates in wgsl/ and links in the library declarations that a kernel uses.

WGSL has neither imports nor overloading. A kernel calls `add_float32` or `exp_complex64`, and
`link` appends those declarations, and theirs in turn, from wgsl/types/ and wgsl/math/.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2

from xgpu._runtime.dtypes import DTYPES
from xgpu._runtime.errors import Refusal, Refused
from xgpu._runtime.pipelines import WGSL

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(WGSL),
    # Compiling the templates takes longer than compiling a program's shaders.
    bytecode_cache=jinja2.FileSystemBytecodeCache(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    dtypes=[(dtype.name, dtype.kind) for dtype in DTYPES],
    integers=[(d.name, 8 * d.itemsize, d.kind == "i") for d in DTYPES if d.kind in "iu"],
    zip=zip,
)

EMULATED_OPERATIONS = 32
"""What an operation on float64 counts for in software. Most are on its bits, and cheap."""

EMULATED_STEPS = {
    "add_binary64": 1,
    "multiply_binary64": 1,
    "quotient_binary64": 2,
    "sqrt_binary64": 2,
    "fixed_from_binary64": 0.5,
    "mad_fixed": 0.25,
    "binary64_from_fixed": 0.5,
}
_COMMENT = re.compile(r"//.*")
_DECLARATION = re.compile(r"^(?=(?:fn|alias|struct|const|var<private>) +(\w+))", re.MULTILINE)
_IDENTIFIER = re.compile(r"(?<![\w.])[A-Za-z]\w*")
# No WGSL builtin has an underscore in its name.
_LIBRARY_CALL = re.compile(r"(?<![\w@])[A-Za-z]\w*_\w+(?=\()")
_CALL = re.compile(r"(\w+)\(")
_OPERATION = re.compile(r" (?:[-+*/%&|^<>]|<<|>>|[<>=!]=) |\b(?:select|fma|min|max|clamp|round)\(")
_LOOP = re.compile(r"\b(?:for|while|loop)\b")
_BRANCH = re.compile(r"^    if .*\{\n(?:        .*\n)+    \}", re.MULTILINE)


def render(template: str, **constants: Any) -> str:
    """The text of wgsl/`template`.wgsl."""
    return _templates.get_template(f"{template}.wgsl").render(constants)


def _split(source: str) -> dict[str, str]:
    pieces = _DECLARATION.split(source)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


@cache
def _declarations(folder: str, int64: bool) -> dict[str, str]:
    found: dict[str, str] = {}
    for path in sorted((WGSL / folder).glob("*.wgsl")):
        found |= _split(_COMMENT.sub("", render(f"{folder}/{path.stem}", int64=int64)))
    return found


def declaration(name: str) -> str | None:
    """The text that declares a name of the library. Those of the math all have an underscore."""
    found = _declarations("types", True).get(name)
    return found or (_declarations("math", True).get(name) if "_" in name else None)


def has_loop(function: str) -> bool:
    return _LOOP.search(link(f"{function}()", int64=True)) is not None


@cache
def operation_count(function: str, int64: bool, rare: bool = False) -> int:
    """About the instructions that a function runs; with `rare`, those in its branches too."""
    body = _declarations("types", int64).get(function) or _declarations("math", int64).get(function)
    if body is None:
        return 0
    body = body.partition("{")[2]
    body = body if rare else _BRANCH.sub("", body)
    calls = [operation_count(name, int64, rare) for name in _LIBRARY_CALL.findall(body)]
    return len(_OPERATION.findall(body)) + sum(calls)


def _unsupported(functions: Iterable[str]) -> Refused:
    return Refused(Refusal.UNSUPPORTED, f"no WGSL function {', '.join(sorted(functions))}")


def require(function: str, *, int64: bool) -> None:
    if not any(function in _declarations(folder, int64) for folder in ("types", "math")):
        raise _unsupported([function])


def link(source: str, *, int64: bool) -> str:
    """`source` with every library declaration that it needs; `int64` says those are native."""
    parts = [_COMMENT.sub("", source)]
    seen = set(_split(parts[0]))
    library = _declarations("types", int64)
    calls = set(_LIBRARY_CALL.findall(parts[0])) - seen
    if not calls <= library.keys():
        # The math library is large: only programs that use it pay for rendering it.
        library = library | _declarations("math", int64)
        if missing := calls - library.keys():
            raise _unsupported(missing)
    for part in parts:
        for name in _IDENTIFIER.findall(part):
            if name in library and name not in seen:
                seen.add(name)
                parts.append(library[name])
    return "\n".join(parts)


def emulated_steps(source: str) -> float:
    """The sums and products of software float64 in a linked kernel, once every call is inlined."""
    functions = {name: text for name, text in _split(source).items() if text.startswith("fn")}

    @cache
    def steps(name: str) -> float:
        if name in EMULATED_STEPS:
            return EMULATED_STEPS[name]
        called = _CALL.findall(functions[name].partition("{")[2])
        return sum([steps(other) for other in called if other in functions and other != name])

    return steps("run")
