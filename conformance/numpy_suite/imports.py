"""What NumPy's test files get when they import NumPy.

Whichever module a test takes a public function from, it gets xgpu's. `numpy.testing` stays NumPy's,
and is handed downloads. The imports of all other files are left alone.
"""

import functools
import importlib
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy

from conformance.foreign import resolving
from conformance.numpy_suite import wording
from conformance.numpy_suite.scope import INTERNALS, KIND_OF_CODE, KIND_OF_NAME, kind_of, refusal
from conformance.numpy_suite.state import IS_CONTROL, Array, mapped, numpy_test_file, state, xp

Function = Callable[..., Any]

PUBLIC = ("", "linalg", "fft", "random", "lib.stride_tricks")
PUBLIC += ("polynomial.polynomial", "polynomial.polyutils")
# Private, but no more than tables and checks of arguments that tests use to state what they expect.
HELPERS = {"normalize_axis_tuple", "normalize_axis_index", "obj2sctype", "_pep440", "sctypes"}
HELPERS |= {"_QuantileMethods", "_NoValue", "__version__"}


def _at(module: ModuleType, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), module)


def _download(value: Any) -> Any:
    if isinstance(value, Array):
        state.reached = True
        values = numpy.asarray(value)
        return values[()] if xp.isscalar(value) else values
    if type(value) is type(xp.float64):
        return numpy.dtype(value).type
    return value


def _upload(value: Any) -> Any:
    return xp.asarray(value) if type(value) is numpy.ndarray and not kind_of(value) else value


def surviving_import(ours: Function, theirs: Function) -> Function:
    """A module builds arrays of text and the like as it is imported. NumPy builds those."""

    @functools.wraps(ours)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return ours(*arguments, **options)
        except Exception as error:
            if not state.collecting or not numpy_test_file(sys._getframe(1).f_code.co_filename):
                raise
            if not refusal(error):
                state.refused[f"{type(error).__name__}: {error}"[:160]] += 1
            if ours.__name__ == "fill":  # Of a view that is a read-only copy: the write is lost.
                return None
            arguments, options = mapped(_download, (arguments, options))
            return mapped(_upload, theirs(*arguments, **options))

    return call


def _noting_internals(function: Function) -> Function:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        state.needs.append(INTERNALS)
        return function(*arguments, **options)

    return call


def _downloading(check: Function) -> Function:
    @functools.wraps(check)
    def call(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        arguments, options = mapped(_download, (arguments, options))
        return check(*arguments, **options)

    return call


@functools.cache
def _exported(module: ModuleType) -> set[str]:
    return {name for name in getattr(module, "__all__", vars(module)) if not name.startswith("_")}


@functools.cache
def _public_places() -> dict[int, dict[str, str]]:
    """The public places of each of NumPy's functions and classes, by identity and then name."""
    places: dict[int, dict[str, str]] = defaultdict(dict)
    for path in PUBLIC:
        module = importlib.import_module(f"numpy.{path}".rstrip("."))
        for name in sorted(_exported(module)):
            value = vars(module).get(name)
            if callable(value) or type(value).__module__.startswith("numpy.lib"):
                places[id(value)].setdefault(name, f"{path}.{name}".lstrip("."))
    return places


def _missing(path: str) -> Function:
    """Lets a module be imported, and fails the tests that call what xgpu lacks."""

    def call(*arguments: Any, **options: Any) -> Any:
        return _at(xp, path)

    call.__name__ = path
    return call


@functools.cache
def _counterpart(path: str) -> Any:
    ours, theirs = _at(xp, path), _at(numpy, path)
    if IS_CONTROL or not (inspect.isfunction(ours) or inspect.ismethod(ours)):
        return ours
    function = surviving_import(ours, theirs)
    # Tests keep C functions in classes, where a Python function would be bound.
    return staticmethod(function) if inspect.isbuiltin(theirs) else function


def _from_testing(name: str, value: Any) -> Any:
    if name == "HAS_REFCOUNT":  # The counts follow from `base`, and from NumPy's C.
        return False
    if IS_CONTROL:
        return value
    if name == "assert_warns":
        return wording.excusing(value)
    if name == "assert_raises_regex":
        return wording.assert_raises_regex
    return _downloading(value) if re.match(r"assert_(allclose|.*equal|array_.*)", name) else value


def _resolve(module: ModuleType, name: str) -> Any:
    value, where = getattr(module, name), module.__name__
    if name in KIND_OF_NAME:
        # Tests of every dtype name these two, so only a refusal or a value shows their use.
        if KIND_OF_NAME[name] not in ("objects", "longdouble"):
            state.needs.append(KIND_OF_NAME[name])
        return value
    if isinstance(value, ModuleType):
        return stand_in(value)
    if where.startswith("numpy.testing"):
        return _from_testing(name, value)
    # A loop over every dtype would otherwise end at the first that is out of scope.
    if name == "typecodes":
        return {k: "".join(c for c in v if c not in KIND_OF_CODE) or v for k, v in value.items()}
    if name == "sctypes":
        return {
            kind: [getattr(xp, t.__name__, t) for t in types if not kind_of(t)]
            for kind, types in value.items()
        }
    package = where.partition(".")[2]
    is_public = package in PUBLIC and name in _exported(module)
    places = {name: f"{package}.{name}".lstrip(".")} if is_public else _public_places()[id(value)]
    if path := places.get(name) or next(iter(places.values()), None):
        try:
            return _counterpart(path)
        except AttributeError:
            if not state.collecting:
                raise
            return _missing(path) if callable(value) else value
    if name in HELPERS or not callable(value) or where.startswith(("numpy.exc", "numpy.dtypes")):
        return value
    if inspect.isroutine(value) and not IS_CONTROL:
        return _noting_internals(value)
    state.needs.append(INTERNALS)
    return value


@functools.cache
def stand_in(module: ModuleType) -> ModuleType:
    name = module.__name__
    if name.partition(".")[0] != "numpy" or KIND_OF_NAME.keys() & name.split("."):
        return module
    return resolving(module, _resolve)
