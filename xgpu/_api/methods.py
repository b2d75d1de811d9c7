"""Most of NumPy's methods are the function of that name, with the array as its first argument."""

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.linalg import names as linalg
from xgpu._api.ordering import names as ordering
from xgpu._api.shaping import names as shaping
from xgpu._api.statistics import names as statistics


def attach_methods() -> None:
    """Gives `Array` each method that it declares. It cannot import the chapters, which need it."""
    functions = {"clip": elementwise.numpy_clip, "round": elementwise.round}
    for chapter in (linalg, ordering, shaping, statistics):
        functions |= {name: getattr(chapter, name) for name in chapter.__all__}
    for name, annotation in Array.__annotations__.items():
        if annotation.startswith(("Method", "Callable")):
            setattr(Array, name, functions[name])
