"""The class of the special functions that are ufuncs."""

import importlib
from functools import cached_property
from typing import Any

import numpy as np

from xgpu._api.arithmetic.operations import REAL_FLOATING, Operation
from xgpu._api.arithmetic.ufuncs import ufunc
from xgpu._api.array import Array

_USAGE = """

Operands are arrays, sequences or scalars, and broadcast. It takes the options of any ufunc, such
as `out` and `where`. {complex}
"""
_COMPLEX = {
    "refused": "Complex operands are refused.",
    "host": "Complex operands have no kernel, and fall back to the host.",
    "kernel": "Operands may be complex.",
}
_ORDERED = ("jv", "iv", "ive")


def scipy_function(name: str) -> Any:
    return getattr(importlib.import_module("scipy.special"), name)


def row_of(name: str, kinds: str = REAL_FLOATING, function: str = "") -> Operation:
    """The operation whose host equivalent is SciPy's function of this name."""

    def host(first: Any, *others: Any) -> Any:
        # Promotion has made the order of a Bessel function complex along with its argument.
        if name in _ORDERED and not np.any(first.imag):
            first = first.real
        return scipy_function(name)(first, *others)

    return Operation(name, kinds, host, function=function, takes_float16=False)


class Special(ufunc):
    """The function `name` of SciPy's, computed by `name_<dtype>` of the WGSL library."""

    def __init__(self, name: str, operands: str, summary: str, complex: str = "refused") -> None:
        row = row_of(name, REAL_FLOATING if complex == "refused" else "fc")
        self._rows, self.__module__ = (row,), "xgpu.special"
        self._again, self._again_reflected = row.recorders
        self.__name__ = self.__qualname__ = name
        self._operands = tuple(operands.split())
        self.nin, self.nout, self.identity = len(self._operands), 1, None
        self.nargs = self.nin + 1
        self.__doc__ = summary + _USAGE.format(complex=_COMPLEX[complex])

    @cached_property
    def _numpy(self) -> Any:
        theirs = scipy_function(self.__name__)
        # SciPy wraps its ufuncs when its array API support is on.
        return getattr(theirs, "__wrapped__", theirs)


class Ternary(Special):
    """One of three operands."""

    def __call__(self, *arguments: Any, **options: Any) -> Array:
        if options or len(arguments) != self.nin:
            result: Array = self._in_full(arguments, options)
            return result
        return self._plain(*arguments)
