"""Makes NumPy's `shuffle` exchange the rows of an xgpu array, and not duplicate them.

Its compiled code runs `x[i], x[j] = x[j], x[i]`. Rows are views, so the second assignment would
read what the first has written. It shows as two mirrored assignments within one call instruction.
"""

import opcode
import threading
from types import FrameType

from xgpu._api.array import Array

_CALLS = {number for name, number in opcode.opmap.items() if "CALL" in name}
_state = threading.local()


def source_for(x: Array, key: int, row: Array, caller: FrameType | None) -> Array:
    """What to assign to `x[key]`, given a view of the same contents."""
    if caller is None or caller.f_code.co_code[caller.f_lasti] not in _CALLS:
        return row
    if {"setitem", "__setitem__"}.intersection(caller.f_code.co_names):
        return row
    target = x[key]
    if target._layout is not row._layout or target._offset == row._offset:
        return row
    place = (id(caller), caller.f_lasti, id(x._contents))
    awaited, overwritten = vars(_state).pop("swap", (None, row))
    if awaited == (place, target._offset, row._offset):
        return overwritten
    _state.swap = (place, row._offset, target._offset), target.copy()
    return row
