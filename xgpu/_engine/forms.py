"""A call's arguments, as far as a plan or a replay may depend on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._engine.primitive import Primitive
from xgpu._engine.tasks import Operand, ScalarOperand
from xgpu._engine.tensors import Tensor
from xgpu._runtime.dtypes import ALL_DTYPES

# Two of C's integers have one size, and so one dtype: long and long long, or on Windows int.
NUMPY_SCALARS = frozenset(
    np.dtype(kind).type for kind in (*ALL_DTYPES, *np.typecodes["AllInteger"])
)
SCALARS = NUMPY_SCALARS | {bool, int, float, complex}
NUMBERS = frozenset({bool, int, float, complex})
_MAX_ITEMS = 16
EXACT = {int, str, type(None), type, *map(type, ALL_DTYPES)}
"""Types whose values never change, and never equal one of another type."""
_TRUTHS = object(), object()


class Unrepeatable(Exception):
    """A call cannot be replayed."""


def form_of(x: Any, kind: type[Tensor], arrays: list[Any]) -> Any:
    """What a function may depend on, of one argument. Collects the arrays."""
    own = type(x)
    if own is tuple and len(x) == 2 and type(x[0]) is int is type(x[1]):
        return x
    if own is kind:
        arrays.append(x)
        return x._layout
    if own is tuple or own is list:
        if len(x) > _MAX_ITEMS:
            raise Unrepeatable
        forms: list[Any] = [own]
        for item in x:
            if type(item) is int:
                forms.append(item)
            elif type(item) is kind:
                arrays.append(item)
                forms.append(item._layout)
            elif item is None:
                raise Unrepeatable  # It is deprecated there, and a replay would not warn.
            else:
                forms.append(form_of(item, kind, arrays))
        return tuple(forms)
    if own is bool:
        return _TRUTHS[x]
    if own is float:
        return own, x or repr(x)  # The two zeros are equal.
    if own in EXACT or issubclass(own, type):
        return x
    if own in NUMPY_SCALARS:
        return own, x.tobytes()
    raise Unrepeatable


def parameter_key(x: Any) -> Any:
    """1, 1.0 and True are equal, and so are the two zeros; their texts differ."""
    return (type(x), repr(x)) if type(x) in NUMBERS else x


def kinds_of(primitive: Primitive[..., Any], arguments: Sequence[Any]) -> list[Any]:
    """The arguments, with layouts in place of arrays and types in place of scalars."""
    scalars = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    return [
        x._layout if isinstance(x, Tensor) else type(x) if type(x) in scalars else x
        for x in arguments
    ]


def forms_of(primitive: Primitive[..., Any], arguments: Sequence[Any]) -> list[Any]:
    """The arguments, as far as a task may depend on them."""
    scalars = NUMPY_SCALARS if primitive.resolve is None else SCALARS
    target = arguments[0]._contents if primitive.needs_copies else None
    forms: list[Any] = []
    for x in arguments:
        if isinstance(x, Tensor):
            contents, layout = x._contents, x._layout
            offset, trace = x._offset // layout.dtype.itemsize, contents.trace
            whole = trace is None or trace.gpu.pool.segments(contents.nbytes) == 1
            place = (offset % 4, 0) if whole else (offset, contents.nbytes)
            forms.append(
                Operand(layout, *place, contents is target and bool(forms), contents.is_shared)
            )
        else:
            forms.append(ScalarOperand(type(x)) if type(x) in scalars else x)
    return forms
