"""Compiles a user's module by itself, and finds the statement at which it fails.

naga often points at where a value was made and not at its misuse, and knows nothing of a source
that has been lowered. So the statement is found by compiling ever more of the source.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from xgpu._compiler import library
from xgpu._compiler.syntax.declarations import Declaration
from xgpu._compiler.syntax.tokens import Token, made, placed
from xgpu._compiler.user.adapting import PREFIX
from xgpu._compiler.user.backends import for_backend
from xgpu._compiler.user.elementary import doubtful_calls, with_library_calls
from xgpu._compiler.user.module import Module, linked, lowered
from xgpu._compiler.user.operations import LOWERING_ERRORS
from xgpu._runtime.errors import KernelError, Refused
from xgpu._runtime.gpu import Gpu

# An adapter that lacks a type fails validation, and the library's int64 is then a pair of words.
_MENDED_BY_LOWERING = re.compile(r"validation error|vec2<u32>|`vec2u`")
_HEADLINE = re.compile(r"(parsing|validation) error: (.*)")
_QUOTED = re.compile(r" *(\d+) │")
_NOTE = re.compile(r"^ *= (?:note: )?(?!allowed type|.* accepts the following)(.*)", re.MULTILINE)
_SCALAR = re.compile(r"Scalar \{ kind: (Float|Uint|Sint), width: (\d) \}")
_REWORDINGS = {
    r"(Expression|Call to) \[\d+\] is invalid; ": "",
    r"The `return` expression None does not match.*": "the function can end without a `return`",
    r"Abstract types may only appear in constant expressions": "an operand has the wrong type",
    r"Argument \d+ value .* doesn't match the type": "an operand has the wrong type",
    r" ?(Some\()?\[\d+\]\)?": "",
    r"Scalar\((\w+)\)": r"\1",
    PREFIX.pattern: "",
}


class Fault(NamedTuple):
    reason: str
    marks: list[Token]
    """What the compiler points at."""


def _marks(report: str, module: Module) -> Iterator[Token]:
    """The tokens above the carets of a report on a text that starts with the module's."""
    lines: list[list[tuple[int, Token]]] = [[]]
    texts = module.text.split("\n")
    column = 0
    for space, token in placed(module.tokens):
        if space.startswith("\n"):
            lines.append([])
            column = -1
        lines[-1].append((column + len(space), token))
        column += len(space) + len(token.text)
    rows = report.split("\n")
    for quoted, below in pairwise(rows):
        number = _QUOTED.match(quoted)
        carets = [found.start() for found in re.finditer(r"(?<= )\^+", below)]
        if number and carets and int(number[1]) <= len(lines):
            margin = len(quoted) - len(texts[int(number[1]) - 1])
            yield from (x for at, x in lines[int(number[1]) - 1] if at == carets[-1] - margin)


def _reason(report: str) -> str:
    headline, notes = _HEADLINE.search(report), _NOTE.findall(report)
    if headline is None:
        return " ".join(report.split())
    reason = "; ".join([headline[2], *notes] if headline[1] == "parsing" or not notes else notes)
    reason = _SCALAR.sub(lambda x: f"{x[1][0].lower().replace('s', 'i')}{8 * int(x[2])}", reason)
    for pattern, wording in _REWORDINGS.items():
        reason = re.sub(pattern, wording, reason)
    return reason


def _software_fault(gpu: Gpu, module: Module, probe: str) -> Fault | None:
    try:
        source = library.link(lowered(probe, [module]), int64=False)
        report = gpu.pipelines.complaint(for_backend(source, gpu.info))
        reason = report and _reason(report)
    except Refused as refused:
        reason = refused.reason.replace("binary64", "float64")
    except LOWERING_ERRORS:
        reason = "xgpu cannot translate this; move it to a function with no 64-bit type"
    return Fault(f"{reason} ({gpu.info.name} has 64-bit types in software)", []) if reason else None


def _fault(gpu: Gpu, module: Module) -> Fault | None:
    probe, info = library.render("user/probe"), gpu.info
    try:
        module, calls = with_library_calls(module), []
    except (*LOWERING_ERRORS, Refused):
        calls = doubtful_calls(module)
    source = linked(probe, [module], int64=info.int64)
    report = gpu.pipelines.complaint(source)
    if report and "CreateShaderModule" not in report:
        # It is valid WGSL, so only the driver has refused it.
        report = gpu.pipelines.complaint(for_backend(source, info))
    if report and not (module.needs_lowering(info) and _MENDED_BY_LOWERING.search(report)):
        return Fault(_reason(report), list(_marks(report, module)))
    if module.needs_lowering(info):
        return _software_fault(gpu, module, probe)
    if calls:
        name = calls[0].text
        reason = f"xgpu cannot infer the types here, so call `{name}_float32` or `{name}_float64`"
        return Fault(f"{reason} in place of `{name}`", calls)
    return None


def _statement_ends(function: Declaration) -> Iterator[int]:
    in_header = False
    for index in range(function.find("{"), len(function.tokens)):
        text = function.tokens[index].text
        in_header = text == "for" or (in_header and text != "{")
        if text in (";", "{", "}") and not in_header:
            yield index + 1


def _cut(function: Declaration, end: int) -> Declaration:
    """A valid function with only its first tokens, if those are valid."""
    kept, opener = function.tokens[:end], ""
    closings: list[str] = []
    for token in kept:
        if token.text == "{":
            closings.append("default {} }" if opener == "switch" else "}")
        elif token.text == "}":
            closings.pop()
        elif token.text == "default" and closings:
            closings[-1] = "}"
        opener = token.text if token.text in ("switch", "{", "}", ";") else opener
    if closings:
        result = function.type and [*made("return"), *function.type, *made("();")]
        kept = [*kept, *made(" ".join(closings[:0:-1])), *result, *made("}")]
    return function._replace(tokens=kept)


def _located(gpu: Gpu, module: Module, whole: Fault) -> KernelError:
    declarations = module.declarations
    functions = [(n, x) for n, x in enumerate(declarations) if x.keyword == "fn"]
    cuts = [(-1, 0)] + [(n, end) for n, x in functions for end in _statement_ends(x)]

    def fault_up_to(index: int) -> Fault | None:
        (last, end), kept = cuts[index], list(declarations)
        for number, function in functions:
            if number >= last:
                kept[number] = _cut(function, end if number == last else function.find("{") + 1)
        return _fault(gpu, Module(kept))

    index = bisect_left(range(len(cuts) - 1), True, key=lambda n: fault_up_to(n) is not None)
    # A signature that is broken cannot be cut either, so the whole has the better report.
    fault = (index and fault_up_to(index)) or whole
    marks = [token for token in fault.marks if token.line]
    if index:
        (number, end), (earlier, start) = cuts[index], cuts[index - 1]
        statement = declarations[number].tokens[start if earlier == number else 0 : end]
        places = {(token.line, token.column) for token in statement}
        marks = [token for token in marks if (token.line, token.column) in places] or statement[:1]
    elif not marks:
        wide = [x.name for x in declarations if module.is_wide(x)]
        marks = wide[:1] or [declarations[0].name]
    return marks[-1].error(fault.reason)


def checked(gpu: Gpu, module: Module) -> Module:
    """The module as kernels get it, if the adapter can compile it."""
    with gpu.lock:
        fault = _fault(gpu, module)
        if fault is not None:
            raise _located(gpu, module, fault)
    return with_library_calls(module)
