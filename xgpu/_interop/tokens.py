"""A name for an array's present contents, by which Dask tells its inputs apart."""

import hashlib
import uuid
from typing import Any
from weakref import WeakKeyDictionary

from xgpu._api.array import Array
from xgpu._engine.host import values_of
from xgpu._engine.tensors import Version

_names: WeakKeyDictionary[Version, str] = WeakKeyDictionary()


def content_token(x: Array) -> tuple[Any, ...]:
    """Equal for equal views of one storage, until it is written. Nothing is downloaded."""
    view, contents = x._view, x._contents
    if contents.trace is None:
        # NumPy can write this memory without our knowing, so hash the values.
        name, place = hashlib.sha256(values_of(x).tobytes()).hexdigest(), ()
    else:
        name = _names.setdefault(contents.current_version(), uuid.uuid4().hex)
        place = (view.strides, view.offset)  # type: ignore[assignment]
    return "xgpu.Array", str(x.device), x.dtype.name, x.shape, name, place
