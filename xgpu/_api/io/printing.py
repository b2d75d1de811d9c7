"""NumPy's functions that give an array's values as text."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.conversion import call_downloaded, downloaded


def array2string(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    *,
    formatter: Any = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sign: str | None = None,
    floatmode: str | None = None,
    suffix: str = "",
    legacy: str | bool | None = None,
) -> str:
    """The text of the values of `a`. The other arguments are those of `numpy.array2string`."""
    return call_downloaded(np.array2string, **locals())


def array_str(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """`str(a)`, with the options of `numpy.array_str`."""
    return call_downloaded(np.array_str, **locals())


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """NumPy's `repr` of the values of `arr`, with the options of `numpy.array_repr`."""
    return call_downloaded(np.array_repr, **locals())


def format_float_positional(
    x: float | Array,
    precision: int | None = None,
    unique: bool = True,
    fractional: bool = True,
    trim: str = "k",
    sign: bool = False,
    pad_left: int | None = None,
    pad_right: int | None = None,
    min_digits: int | None = None,
) -> str:
    """The single value `x` as text with no exponent. The other arguments are NumPy's."""
    return np.format_float_positional(**locals() | {"x": downloaded(x)})


def format_float_scientific(
    x: float | Array,
    precision: int | None = None,
    unique: bool = True,
    trim: str = "k",
    sign: bool = False,
    pad_left: int | None = None,
    exp_digits: int | None = None,
    min_digits: int | None = None,
) -> str:
    """The single value `x` as text with an exponent. The other arguments are NumPy's."""
    return np.format_float_scientific(**locals() | {"x": downloaded(x)})
