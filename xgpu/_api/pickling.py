"""The pickled form of an array, which docs/pickling.md fixes for every later release."""

import operator
import pickle
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.creation.from_data import asarray
from xgpu._engine.devices import Device
from xgpu._engine.host import values_of
from xgpu._runtime.dtypes import Shape

FORMAT_VERSION = 1


def reduce_array(x: Array, protocol: int) -> tuple[Any, ...]:
    if x._layout.is_scalar:
        return operator.getitem, (asarray(x), ())
    values = values_of(x).astype(x.dtype.newbyteorder("<"), copy=False).ravel()
    # From protocol 5 the bytes can travel beside the pickle, with no further copy.
    data = pickle.PickleBuffer(values.view(np.uint8).data) if protocol >= 5 else values.tobytes()
    return unpickle_array, (FORMAT_VERSION, x.dtype.name, x.shape, data, x.device)


def unpickle_array(version: int, *fields: Any) -> Array:
    """The array that a pickle holds. Stored pickles name this function, so it never moves."""
    if version != FORMAT_VERSION:
        raise pickle.UnpicklingError(
            f"this xgpu reads arrays of pickle format {FORMAT_VERSION}, not {version!r}; upgrade it"
        )
    return _from_format_1(*fields)


def _from_format_1(dtype: str, shape: Shape, data: Any, device: Device) -> Array:
    values = np.frombuffer(data, np.dtype(dtype).newbyteorder("<")).reshape(shape)
    return asarray(values, device=device, copy=True)
