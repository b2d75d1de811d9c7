"""What SciPy's test files get when they import SciPy: xgpu's functions, which take ndarrays."""

import functools
import importlib
import os
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from scipy.sparse import issparse

import xgpu
from conformance.foreign import resolving
from conformance.numpy_suite.scope import kind_of
from conformance.numpy_suite.state import mapped, state
from conformance.scipy_layer.scope import FILES, names_in_scope, option_out_of_scope
from xgpu._api.on_host import parameters
from xgpu.scipy import sparse

# The tests of SciPy's transforms take them from the library behind the public functions.
_FFT_BACKENDS = ("scipy.fft._pocketfft", "scipy.fft._duccfft")
_OPERATORS = ("LinearOperator", "aslinearoperator")


def _foreign_kind(given: Any, takes_sparse: bool) -> str | None:
    kinds: list[str | None] = []

    def note(value: Any) -> None:
        is_swapped = isinstance(value, np.ndarray) and not value.dtype.isnative
        is_sparse = type(value).__module__.startswith("scipy.sparse")
        if is_sparse and takes_sparse:
            kinds.append(kind_of(value.dtype))
            return
        kinds.append("byte order" if is_swapped else "sparse" if is_sparse else None)
        if not isinstance(value, str):
            kinds.append(kind_of(value))

    mapped(note, given)
    return next(filter(None, kinds), None)


def _on_device(function: Callable[..., Any], given: tuple[Any, dict[str, Any]]) -> Any:
    """Whatever the function does to its arrays is done to the ndarrays too."""
    pairs: dict[int, tuple[np.ndarray, Any]] = {}

    def upload(value: Any) -> Any:
        if issparse(value) and value.format in ("csr", "csc", "coo", "dia"):
            return getattr(sparse, type(value).__name__, sparse.csr_array)(value)
        if isinstance(value, FunctionType):
            return lambda *arrays, **options: value(*mapped(download, arrays), **options)
        if type(value) is not np.ndarray:
            return value
        if id(value) not in pairs:
            pairs[id(value)] = value, xgpu.asarray(value, copy=True)
        return pairs[id(value)][1]

    def download(value: Any) -> Any:
        if not isinstance(value, xgpu.ndarray):
            return value
        for original, array in pairs.values():
            if value is array:
                return original
        return np.array(value)[()] if xgpu.isscalar(value) else np.array(value)

    arguments, options = mapped(upload, given)
    result = function(*arguments, **options)
    for original, array in pairs.values():
        if (values := np.asarray(array)).tobytes() != original.tobytes():
            original[...] = values
    return mapped(download, result)


class Redirected:
    """xgpu's function, with the attributes of SciPy's and its place in SciPy's tables."""

    def __init__(self, module: str, name: str, theirs: Any) -> None:
        self._module, self._name, self._theirs = module, name, theirs
        functools.update_wrapper(self, theirs, updated=())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._theirs, name)

    def __hash__(self) -> int:
        return hash(self._theirs)

    def __eq__(self, other: object) -> bool:
        return self._theirs is getattr(other, "_theirs", other)

    def __repr__(self) -> str:
        return f"{self._module}.{self._name}"

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if state.collecting:
            return self._theirs(*arguments, **options)
        ours = getattr(importlib.import_module(f"xgpu.scipy.{self._module}"), self._name)
        given = dict(zip(parameters(self._theirs), arguments, strict=False)) | options
        kind = _foreign_kind((arguments, options), self._module == "sparse.linalg")
        if kind := kind or option_out_of_scope(self._name, given):
            state.needs[:] = [kind]
            return self._theirs(*arguments, **options)
        state.reached, state.needs[:] = True, []
        return _on_device(ours, (arguments, options))


@functools.cache
def _redirected() -> dict[int, Redirected]:
    """By the identity of SciPy's function, which a test may take from a private module."""
    table = {}
    for module in FILES:
        for name in sorted(names_in_scope(module)):
            theirs = getattr(importlib.import_module(f"scipy.{module}"), name)
            table.setdefault(id(theirs), Redirected(module, name, theirs))
    return table


def _resolve(module: ModuleType, name: str) -> Any:
    value = getattr(module, name)
    if isinstance(value, ModuleType):
        return stand_in(value)
    # The tests of the solvers keep SciPy's own operators, whose functions work on ndarrays.
    if name in _OPERATORS and "test_interface.py" in os.environ.get("PYTEST_CURRENT_TEST", ""):
        state.reached = True
        return getattr(sparse.linalg, name)
    if module.__name__.startswith(_FFT_BACKENDS):
        public = getattr(importlib.import_module("scipy.fft"), name, None)
        return _redirected().get(id(public), value)
    return _redirected().get(id(value), value)


@functools.cache
def stand_in(module: ModuleType) -> ModuleType:
    return resolving(module, _resolve) if module.__name__.split(".")[0] == "scipy" else module
