"""Compiles a user's module by itself, and finds the statement at which it fails.

naga often points at where a value was made and not at its misuse, and knows nothing of a source
that has been lowered. So the statement is found by compiling ever more of the source.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from xgpu._compiler import library
from xgpu._compiler.lowering import lower
from xgpu._compiler.syntax.declarations import texts_of
from xgpu._compiler.syntax.parser import parse
from xgpu._compiler.syntax.tokens import Edit
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.user.adapting import with_wide_types
from xgpu._compiler.user.backends import for_backend
from xgpu._compiler.user.chains import with_short_chains
from xgpu._compiler.user.module import TOO_DEEP, Module, Place
from xgpu._runtime.errors import KernelError, Refused
from xgpu._runtime.gpu import Gpu

_PROBE = "\n@compute @workgroup_size(1) fn main() {}"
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
}


class Fault(NamedTuple):
    reason: str
    marks: list[Place]
    """What the compiler points at."""


def _marks(report: str, module: Module, linked: str) -> Iterator[Place]:
    """The places in the user's source that the carets of naga's report point at."""
    lines = linked.split("\n")
    for quoted, below in pairwise(report.split("\n")):
        number = _QUOTED.match(quoted)
        carets = [found.start() for found in re.finditer(r"(?<= )\^+", below)]
        if number and carets and int(number[1]) <= module.text.count("\n") + 1:
            *earlier, line = lines[: int(number[1])]
            column = carets[-1] - (len(quoted.rstrip()) - len(line.rstrip()))
            yield module.place(sum(map(len, earlier)) + len(earlier) + column)


def _reason(report: str) -> str:
    headline, notes = _HEADLINE.search(report), _NOTE.findall(report)
    if headline is None:
        return " ".join(report.split())
    reason = "; ".join([headline[2], *notes] if headline[1] == "parsing" or not notes else notes)
    reason = _SCALAR.sub(lambda x: f"{x[1][0].lower().replace('s', 'i')}{8 * int(x[2])}", reason)
    for pattern, wording in _REWORDINGS.items():
        reason = re.sub(pattern, wording, reason)
    return reason


def _software_fault(gpu: Gpu, source: str) -> Fault | None:
    try:
        lowered = lower(source)
        for name in texts_of(source).keys() & texts_of(lowered).keys():
            parse(texts_of(lowered)[name])  # Its calls nest more deeply than its operators did.
        report = gpu.pipelines.complaint(for_backend(lowered, gpu.info))
        reason = report and _reason(report)
    except Refused as refused:
        reason = refused.reason
    except (KernelError, RecursionError):
        reason = TOO_DEEP
    return Fault(f"{reason} ({gpu.info.name} has 64-bit types in software)", []) if reason else None


def _fault(gpu: Gpu, module: Module) -> Fault | None:
    """wgpu's own complaint comes first, since it validates all that xgpu reads and more."""
    info, unread = gpu.info, None
    try:
        module = with_wide_types(module)
    except KernelError as error:
        unread = Fault(str(error).split("\n")[0].partition(": ")[2], [])
    source = module.emitted.text + _PROBE
    is_lowered = module.needs_lowering(info)
    linked = library.link(source, int64=info.int64 or is_lowered)
    # The module keeps its lines and columns, and the library follows it.
    own = texts_of(source)
    linked = "\n".join([source, *[x for name, x in texts_of(linked).items() if name not in own]])
    report = gpu.pipelines.complaint(linked)
    if report and "CreateShaderModule" not in report:
        # It is valid WGSL, so only the driver has refused it.
        report = gpu.pipelines.complaint(for_backend(linked, info))
    # An adapter that lacks a type parses it, and then fails validation.
    if report and not (is_lowered and "validation error" in report):
        return Fault(_reason(report), list(_marks(report, module.emitted, linked)))
    return unread or (_software_fault(gpu, source) if is_lowered else None)


def _statements(function: Node) -> list[Node]:
    """All its statements, nested ones too. Each `else` branch counts as one."""
    blocks = [x for x in function.walk() if x.kind in ("block", "if")]
    return [part for x in blocks for part in x.parts[x.kind == "if" :]]


def _cut(module: Module, function: Node, last: int) -> Iterator[Edit]:
    """Removes the statements that start after the offset `last`, and adds a `return` if needed."""
    result, closing = function.parts[1], function.end - 1
    yield from [(x.at, x.end, "") for x in _statements(function) if x.at > last]
    if closing > last and result is not NOTHING:
        yield closing, closing, f"return {module.text_of(result)}();"


def _located(gpu: Gpu, module: Module, whole: Fault) -> KernelError:
    functions = [x for x in module.declarations if x.kind == "fn"]
    starts = [x.at for function in functions for x in _statements(function)]
    cuts = sorted([-1, *starts, *[function.end - 1 for function in functions]])

    def fault_up_to(index: int) -> Fault | None:
        edits = [edit for function in functions for edit in _cut(module, function, cuts[index])]
        return _fault(gpu, module.edited(edits))

    index = bisect_left(range(len(cuts) - 1), True, key=lambda n: fault_up_to(n) is not None)
    # If it fails even with no statements, a signature is at fault, and the first report is best.
    reason, marks = (index and fault_up_to(index)) or whole
    if index:
        start, end = [module.place(at) for at in [*cuts, len(module.text)][index : index + 2]]
        marks = [mark for mark in marks if start.at <= mark.at < end.at] or [start]
    return (marks[-1] if marks else module.place(module.declarations[0])).error(reason)


def checked(gpu: Gpu, module: Module) -> Module:
    """The module as kernels get it, if the adapter can compile it."""
    with gpu.lock:
        fault = _fault(gpu, module)
        if fault is not None:
            raise _located(gpu, module, fault)
        # Cutting adds blocks and calls, for which a source at the limit of nesting has no room.
        with suppress(KernelError):
            short = with_short_chains(module)
            if short is not module and _fault(gpu, short) is None:
                module = short
    return with_wide_types(module)
