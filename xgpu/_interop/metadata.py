"""NumPy's functions that look at no values. They get stand-ins, so nothing is downloaded."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._interop.on_host import mapped


def _with_shapes(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    def stand_in(x: Any) -> Any:
        return np.broadcast_to(np.zeros((), x.dtype), x.shape) if isinstance(x, Array) else x

    plain, named = mapped(stand_in, (arguments, options))
    return function(*plain, **named)


METADATA: dict[Any, Callable[..., Any]] = {
    np.can_cast: _with_shapes,
    np.common_type: _with_shapes,
    np.iscomplexobj: _with_shapes,
    np.isrealobj: _with_shapes,
    np.ndim: _with_shapes,
    np.result_type: _with_shapes,
    np.shape: _with_shapes,
    np.size: _with_shapes,
}
