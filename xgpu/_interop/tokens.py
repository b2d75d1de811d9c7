"""A name for an array's present contents, by which Dask tells its inputs apart."""

import hashlib
import uuid
from typing import Any

from xgpu._api.array import Array
from xgpu._engine.host import values_of


def content_token(x: Array) -> tuple[Any, ...]:
    """Equal for equal views of one storage, until it is written. Nothing is downloaded."""
    view, contents = x._view, x._contents
    if contents.memory is not None:
        # NumPy may share this memory and write to it unseen, so only the values can be trusted.
        name, place = hashlib.sha256(values_of(x).tobytes()).hexdigest(), ()
    else:
        name = contents.recall("token") or uuid.uuid4().hex
        contents.note("token", name)
        place = (view.strides, view.offset)  # type: ignore[assignment]
    return "xgpu.Array", str(x.device), x.dtype.name, x.shape, name, place
