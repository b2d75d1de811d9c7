"""What the factorisations check of their arguments, and how they name a page that fails."""

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import require_rank
from xgpu._api.operands import as_arrays, converted
from xgpu._api.promotion import floating, promote
from xgpu._runtime.dtypes import FLOAT16, Shape

LinAlgError = np.linalg.LinAlgError


def floating_arrays(op: str, *values: Any, takes_float16: bool = False) -> list[Array]:
    """Arrays on one device in a common floating dtype. Integers count as the default float."""
    if len(values) == 1 and type(values[0]) is Array and values[0].dtype.char in "fdFD":
        return [values[0]]
    arrays = as_arrays(op, *values)
    if not takes_float16 and FLOAT16 in [x.dtype for x in arrays]:
        raise TypeError(f"{op}: float16 is unsupported in linalg; convert it with astype(float32)")
    device = arrays[0].device
    dtype = promote(device, *{floating(device, x.dtype) for x in arrays})
    return [converted(op, x, dtype) for x in arrays]


def require_matrices(op: str, shape: Shape) -> None:
    """Raises `LinAlgError`, which is a `ValueError`, for fewer than two axes."""
    try:
        require_rank(op, shape, 2)
    except ValueError as error:
        raise LinAlgError(*error.args) from None


def require_square(op: str, shape: Shape) -> None:
    if len(shape) < 2 or shape[-1] != shape[-2]:
        require_matrices(op, shape)
        raise LinAlgError(f"{op}: expected square matrices, not shape {shape}")


def matrices(op: str, x: Any) -> Array:
    """A stack of matrices in a floating dtype."""
    (x,) = floating_arrays(op, x)
    require_matrices(op, x.shape)
    return x


def square_matrices(op: str, x: Any) -> Array:
    """A stack of square matrices in a floating dtype."""
    (x,) = floating_arrays(op, x)
    require_square(op, x.shape)
    return x


def page_error(op: str, batch: Shape, page: int, problem: str) -> LinAlgError:
    """Says that a page, counted in C order over the axes `batch`, `problem` ("is singular")."""
    index = tuple(int(i) for i in np.unravel_index(page, batch)) if batch else ()
    return LinAlgError(f"{op}: the matrix {f'at index {index} ' if batch else ''}{problem}")
