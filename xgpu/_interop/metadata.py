"""NumPy's functions that look at no values. They get stand-ins, so nothing is downloaded."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._engine.host import values_of, window
from xgpu._interop.on_host import mapped
from xgpu._runtime.dtypes import NDArray


def _with_shapes(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    def stand_in(x: Any) -> Any:
        return np.broadcast_to(np.zeros((), x.dtype), x.shape) if isinstance(x, Array) else x

    plain, named = mapped(stand_in, (arguments, options))
    return function(*plain, **named)


def _with_layouts(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    # Memory that is never touched takes only addresses.
    memories: dict[int, NDArray] = {}

    def stand_in(x: Any) -> Any:
        if not isinstance(x, Array):
            return x
        contents = x._contents
        if contents.memory is not None:
            return values_of(x)
        return window(
            x._view, memories.setdefault(id(contents), np.empty(contents.nbytes, np.uint8))
        )

    return function(*map(stand_in, arguments), **options)


METADATA: dict[Any, Callable[..., Any]] = {
    np.can_cast: _with_shapes,
    np.common_type: _with_shapes,
    np.diag_indices_from: _with_shapes,
    np.iscomplexobj: _with_shapes,
    np.isrealobj: _with_shapes,
    np.may_share_memory: _with_layouts,
    np.ndim: _with_shapes,
    np.result_type: _with_shapes,
    np.shape: _with_shapes,
    np.shares_memory: _with_layouts,
    np.size: _with_shapes,
    np.tril_indices_from: _with_shapes,
    np.triu_indices_from: _with_shapes,
}
