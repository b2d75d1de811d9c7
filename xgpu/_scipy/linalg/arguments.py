"""The matrices that `scipy.linalg` takes: their dtypes, their shapes and their finiteness."""

from typing import Any

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.checks import broadcast
from xgpu._api.linalg.factored_solvers import all_finite
from xgpu._api.linalg.matrices import LinAlgError, floating_arrays
from xgpu._api.operands import as_arrays, converted, widened
from xgpu._api.promotion import smallest_floating


def require_finite(op: str, *arrays: Array) -> None:
    """It waits for the device."""
    if not all_finite(*arrays):
        raise ValueError(f"{op}: the array must not contain infs or NaNs")


def floats(op: str, check_finite: bool, *values: Any) -> list[Array]:
    """Arrays on one device, in one of LAPACK's four dtypes."""
    arrays = [widened(op, x) for x in as_arrays(op, *values)]
    if len(arrays) == 1:
        arrays = [converted(op, x, smallest_floating(x.device, x.dtype)) for x in arrays]
    arrays = floating_arrays(op, *arrays)
    if check_finite:
        require_finite(op, *arrays)
    return arrays


def require_square(op: str, a: Array) -> None:
    """The error is a `ValueError` too."""
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{op}: Expected a square matrix or batch of them, not shape {a.shape}")


def as_columns(op: str, batch: tuple[int, ...], rows: int, b: Array) -> Array:
    """Right-hand sides as matrices: `b` is one vector, or matrices that broadcast with a batch."""
    if b.ndim == 0 or b.shape[-min(2, b.ndim)] != rows:
        raise ValueError(
            f"{op}: Shape mismatch: b has shape {b.shape}, incompatible with {rows} rows"
        )
    broadcast(op, batch, b.shape[:-2])
    return b[:, None] if b.ndim == 1 else b


def one_norm(a: Array) -> Array:
    return xp.abs(a).sum(axis=-2).max(axis=-1)
