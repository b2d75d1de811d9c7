"""NumPy's functions that give an array's values as text."""

from typing import Any

import numpy as np

from xgpu._api.conversion import downloaded, on_host


def array2string(a: Any, *arguments: Any, **options: Any) -> str:
    """The text of the values of `a`. The other arguments are those of `numpy.array2string`."""
    return on_host(np.array2string, a, *arguments, **options)


def array_str(a: Any, *arguments: Any, **options: Any) -> str:
    """`str(a)`, with the options of `numpy.array_str`."""
    return on_host(np.array_str, a, *arguments, **options)


def array_repr(arr: Any, *arguments: Any, **options: Any) -> str:
    """NumPy's `repr` of the values of `arr`, with the options of `numpy.array_repr`."""
    return on_host(np.array_repr, arr, *arguments, **options)


def format_float_positional(x: Any, *arguments: Any, **options: Any) -> str:
    """The number or 0-d array `x` as text with no exponent. The other arguments are NumPy's."""
    return np.format_float_positional(downloaded(x), *arguments, **options)


def format_float_scientific(x: Any, *arguments: Any, **options: Any) -> str:
    """The number or 0-d array `x` as text with an exponent. The other arguments are NumPy's."""
    return np.format_float_scientific(downloaded(x), *arguments, **options)
