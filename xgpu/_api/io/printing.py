"""NumPy's functions that give an array's values as text."""

from typing import Any

import numpy as np

from xgpu._api.conversion import downloaded, downloading

__all__ = [
    "array2string", "array_repr", "array_str", "format_float_positional", "format_float_scientific",
]  # fmt: skip


def _on_scalar(function: Any, /, x: Any, *arguments: Any, **options: Any) -> str:
    """NumPy would take a 0-d float32 array for a float64, and print too many digits."""
    return function(downloaded(x), *arguments, **options)


array2string = downloading(np.array2string, "The text of the values of `a`.")
array_str = downloading(np.array_str, "`str(a)`.")
array_repr = downloading(np.array_repr, "NumPy's `repr` of the values of `arr`.")
format_float_positional = downloading(
    np.format_float_positional, "The single value `x` as text with no exponent.", _on_scalar
)
format_float_scientific = downloading(
    np.format_float_scientific, "The single value `x` as text with an exponent.", _on_scalar
)
