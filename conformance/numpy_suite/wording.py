"""Checks of errors and warnings that note a difference in words, and let the test go on."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy
import numpy.testing
import pytest

from conformance.numpy_suite.scope import WARNINGS
from conformance.numpy_suite.state import state

ComplexWarning = numpy.exceptions.ComplexWarning
EXCUSED = {Warning, RuntimeWarning, ComplexWarning, DeprecationWarning, FutureWarning}
_plain_raises = pytest.raises


def _has_words(message: object, match: str | None) -> bool:
    return bool(re.search(match or "", str(message)))


@contextmanager
def _maybe_warning(category: Any, match: str | None = None) -> Iterator[list[Any]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught
    if not any(issubclass(w.category, category) and _has_words(w.message, match) for w in caught):
        if category is not Warning and issubclass(ComplexWarning, category):
            state.needs.append(WARNINGS)
        else:
            state.reworded = True


def excusing(expect: Callable[..., Any]) -> Callable[..., Any]:
    """`pytest.warns` and its like, such that the values are checked though no warning comes."""

    def call(category: Any = Warning, *arguments: Any, **options: Any) -> Any:
        category = options.pop("expected_warning", category)
        if not EXCUSED.issuperset(category if type(category) is tuple else [category]):
            return expect(category, *arguments, **options)
        if not arguments:
            return _maybe_warning(category, **options)
        with _maybe_warning(category):
            return arguments[0](*arguments[1:], **options)

    return call


@contextmanager
def _in_any_words(expectation: AbstractContextManager[Any], match: str | None) -> Iterator[Any]:
    with expectation as caught:
        yield caught
    error = caught.value if hasattr(caught, "value") else caught.exception
    state.reworded |= not _has_words(error, match)


def raises(kind: Any, *arguments: Any, **options: Any) -> Any:
    if arguments or "match" not in options:
        return _plain_raises(kind, *arguments, **options)
    return _in_any_words(_plain_raises(kind), options["match"])


def assert_raises_regex(kind: Any, match: str, *arguments: Any, **options: Any) -> Any:
    expectation = _in_any_words(numpy.testing.assert_raises(kind), match)
    if not arguments:
        return expectation
    with expectation:
        arguments[0](*arguments[1:], **options)
    return None
