"""What is out of xgpu's scope, and whether that accounts for a test's failure."""

import inspect
import linecache
import re
import traceback
from types import FrameType

import numpy
import pytest

from conformance.numpy_suite.state import Array, mapped, numpy_test_file, state

SUBCLASSES = "ndarray subclasses"
WARNINGS = "floating-point warnings"
INTERNALS = "NumPy's internals"
OUT_OF_SCOPE = {
    "text": "bytes_ char fromregex str_ strings StringDType",
    "dates": "busday_count busday_offset busdaycalendar datetime64 datetime_as_string "
    "datetime_data is_busday isnat timedelta64",
    "objects": "frompyfunc object_ Fraction Decimal",
    "records": "rec recarray record void recfunctions",
    "masked arrays": "ma",
    "matrix": "asmatrix bmat matrix matlib",
    "longdouble": "clongdouble complex256 float128 longdouble",
    "declared absent": "emath memmap nditer nested_iters Polynomial",
}
KIND_OF_NAME = {name: kind for kind, names in OUT_OF_SCOPE.items() for name in names.split()}
KIND_OF_CODE = dict.fromkeys("SUT", "text") | dict.fromkeys("Mm", "dates")
KIND_OF_CODE |= dict.fromkeys("gG", "longdouble") | {"O": "objects", "V": "records"}
# How xgpu words its refusal of what it does not hold.
REFUSALS = {
    SUBCLASSES: r"view: unsupported dtype <class '(?!object|str|bytes|numpy\.\w+')",
    "text": r"only numbers, not text",
    "dates": r"only numbers, not (dates|times|durations)",
    "objects": r"only numbers, not (Python )?objects",
    "records": r"only numbers, not (records|structured)|no structured dtypes",
    "masked arrays": r"has no masked arrays",
    "longdouble": r"\b(float128|complex256|c?longdouble)\b|unsupported dtype '[gG]'",
}


def kind_of(value: object) -> str | None:
    """Which kind of thing that is out of scope this value is, if any."""
    if isinstance(value, numpy.ma.MaskedArray):
        return "masked arrays"
    if isinstance(value, numpy.matrix):
        return "matrix"
    cls = value if isinstance(value, type) else type(value)
    if issubclass(cls, (Array, numpy.ndarray)) and cls not in (Array, numpy.ndarray):
        return SUBCLASSES
    if cls.__name__ in ("Fraction", "Decimal") or value is object:
        return "objects"
    if isinstance(value, numpy.ndarray | numpy.generic):
        value = value.dtype
    elif isinstance(value, type) and value in numpy.sctypeDict.values():
        value = numpy.dtype(value)
    if isinstance(value, numpy.dtype):
        return KIND_OF_CODE.get(value.char, None if value.kind in "biufc" else INTERNALS)
    return None


def refusal(error: BaseException | None) -> str | None:
    """The kind of thing that this error, or one behind it, refuses to hold."""
    while error is not None:
        if isinstance(error, TypeError):
            for kind, words in REFUSALS.items():
                if re.search(words, str(error)):
                    return kind
        error = error.__cause__ or error.__context__
    return None


def statements(error: BaseException) -> list[tuple[FrameType, int, str]]:
    """The lines of NumPy's tests that were running, outermost first."""
    return [
        (frame, line, linecache.getline(frame.f_code.co_filename, line).strip())
        for frame, line in traceback.walk_tb(error.__traceback__)
        if numpy_test_file(frame.f_code.co_filename)
    ]


def cause_of(item: pytest.Item, error: BaseException) -> str | None:
    """What, out of scope, accounts for this failure; None if it is xgpu's own."""
    if kind := refusal(error):
        return kind
    kinds: list[str | None] = [kind for kind in state.needs if kind != WARNINGS]
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    mapped(lambda value: kinds.append(kind_of(value)), parameters)
    running = statements(error)
    for frame, _, text in running:
        owner = frame.f_locals.get("self")
        for word in re.findall(r"[A-Za-z_]\w*", text):
            value = frame.f_locals.get(word, frame.f_globals.get(word))
            value = inspect.getattr_static(owner, word, None) if value is None else value
            kinds.append("masked arrays" if value is numpy.ma else kind_of(value))
    if kind := next(filter(None, kinds), None):
        return kind
    if running and isinstance(error, AssertionError | IndexError | pytest.fail.Exception):
        frame, _, text = running[-1]
        text = f"{text} {error}"
        if "FloatingPointError" in text or "fpe error" in text:
            return WARNINGS
        counts_warnings = re.search(r"len\((w|r|log|sup\.log|\w*record)\)|\b(w|r|log)\[\d\]", text)
        if counts_warnings and re.search("RuntimeW|ComplexW|errstate", inspect.getsource(frame)):
            return WARNINGS
    return None
