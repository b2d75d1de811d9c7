"""SciPy's own functions on xgpu arrays: designs, which are host work by nature, and fallbacks."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.conversion import downloaded
from xgpu._api.foreign import adopted, is_foreign
from xgpu._api.on_host import leaves, mapped, parameters, run_on_host
from xgpu._api.operands import common_device, host_array, uploaded
from xgpu._engine.devices import Device
from xgpu._engine.host_calls import on_host
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._scipy.sparse.host import with_matrices

_WRITTEN = ("out", "output", "distances", "indices")


def kept_on_host(op: str, values: Any, device: Device) -> Any:
    """An ndarray as an array that is uploaded only when a kernel needs it, under any policy."""
    if type(values) is not np.ndarray or is_foreign(values):
        return values
    values = np.array(host_array(op, values, device), order="C")
    is_lazy = device.is_gpu and values.ndim and values.size
    return on_host(Array, device, values) if is_lazy else uploaded(values, device)


def design(theirs: Callable[..., Any]) -> Callable[..., Any]:
    """A function of SciPy's that makes a filter, a window or a structure from a few numbers.

    It is one call of SciPy, and no fallback unless it is given a large array. Its arrays can be
    read again without a wait.
    """
    op = theirs.__name__

    @functools.wraps(theirs)
    def call(*arguments: Any, **options: Any) -> Any:
        options.pop("xp", None)
        device = options.pop("device", None)
        given = (arguments, tuple(options.values()))
        if any(type(x) is Array and x.size > SMALL_SIZE for x in leaves(given)):
            return run_on_host(op, theirs, arguments, options, [])
        device = Device(device) if device else common_device(op, *leaves(given))
        plain, named = mapped(downloaded, given)
        result = theirs(*plain, **dict(zip(options, named, strict=True)))
        return mapped(lambda values: kept_on_host(op, values, device), result)

    return call


def written_by(theirs: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    """The arrays that a call of SciPy's changes."""
    every = dict(zip(parameters(theirs), arguments, strict=False)) | options
    is_image = (getattr(theirs, "__module__", None) or "").startswith("scipy.ndimage")
    given = [every.get(name) for name in (_WRITTEN if is_image else _WRITTEN[:1])]
    return [x for x in leaves(given) if isinstance(x, Array | np.ndarray)]


def _fallback(
    op: str, theirs: Any, arguments: tuple[Any, ...], options: dict[str, Any], written: list[Any]
) -> Any:
    if Array in map(type, leaves((arguments, tuple(options.values())))):
        return run_on_host(op, theirs, arguments, options, written)
    kept = {id(x) for x in written}
    return mapped(lambda x: x if id(x) in kept else adopted(x), theirs(*arguments, **options))


def falling_back(theirs: Callable[..., Any]) -> Callable[..., Any]:
    """A function of SciPy's that has no kernel: its arrays go to the host under the policy."""
    op = theirs.__name__

    @functools.wraps(theirs)
    def call(*arguments: Any, **options: Any) -> Any:
        written = written_by(theirs, arguments, options)
        return with_matrices(_fallback, op, theirs, arguments, options, written)

    return call
