"""Basic indexing, quickly: all that follows from a layout and a key's form is worked out once."""

from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.shaping.keys import select
from xgpu._compiler.view import View
from xgpu._engine.tensors import Layout, layout_of, new

_INTEGERS = frozenset({int, np.int32, np.int64})


@lru_cache(maxsize=2048)
def _outcome(layout: Layout, *form: Any) -> tuple[Layout, int, list[tuple[int, int]], bool]:
    """The layout, its offset, each integer's extent and stride, and whether it is one element."""
    key = tuple([slice(*x) if type(x) is tuple else 0 if x is int else x for x in form])
    selection = select("getitem", View(None, layout.dtype, layout.shape, layout.strides), key)
    size, axes = layout.dtype.itemsize, [x for x in form if x is not None]
    # The items after an ellipsis count from the last axis.
    split = axes.index(...) if ... in axes else len(axes)
    places = [n if n < split else n - len(axes) for n, x in enumerate(axes) if x is int]
    steps = [(layout.shape[axis], layout.strides[axis] * size) for axis in places]
    view = selection.view
    return (
        layout_of(layout.device, view, layout.writable),
        view.offset * size,
        steps,
        selection.is_element,
    )


def basic_view(x: Any, key: Any, takes_element: bool) -> Any:
    """The view that integers, slices, None and an ellipsis give; None for all else, errors too.

    Without `takes_element`, also for one element, of which NumPy gives a copy.
    """
    form: list[Any] = [x._layout]
    indices: tuple[Any, ...] = ()
    try:
        for item in key if type(key) is tuple else (key,):
            kind = type(item)
            if kind is slice:
                item.indices(0)  # A float would equal an integer in the form.
                form.append((item.start, item.stop, item.step))
            elif kind in _INTEGERS:
                form.append(int)
                indices += (item,)
            elif item is None or item is ...:
                form.append(item)
            else:
                return None
        layout, offset, steps, is_element = _outcome(*form)
    except (TypeError, ValueError, IndexError):
        return None
    if indices:
        if is_element and not takes_element:
            return None
        for index, (extent, stride) in zip(indices, steps, strict=False):
            if not -extent <= index < extent:
                return None
            offset += int(index) % extent * stride
    view = new(type(x))
    view._contents = x._contents
    view._layout = layout
    view._offset = x._offset + offset
    return view
