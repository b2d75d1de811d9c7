"""Completes each public module with the other names of SciPy's module of the same name."""

import importlib
import inspect
import sys
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import FunctionType, ModuleType
from typing import Any

from xgpu._api.foreign import hand_over, handing_over
from xgpu._api.publishing import publish as name_publicly
from xgpu._scipy.on_host import design, falling_back, written_by
from xgpu._scipy.sparse.host import with_matrices

_PREFIX = "xgpu."
_DESIGN_MODULES = ("xgpu.scipy.signal.windows",)


def _theirs(name: str) -> ModuleType:
    return importlib.import_module(name.removeprefix(_PREFIX))


def _backed(module: str, name: str, function: FunctionType) -> Any:
    """With SciPy to answer for data that no device holds, such as long doubles."""

    def answer(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        theirs = getattr(_theirs(module), name, None)
        if theirs is None:
            return NotImplemented
        written = written_by(theirs, arguments, options)
        return with_matrices(hand_over, name, theirs, arguments, options, written)

    return handing_over(function, answer, slice(1))


def _borrow(module: ModuleType, designs: Collection[str]) -> None:
    """Gives the module each name of SciPy's that it lacks, at its first use."""
    path = module.__name__

    def attribute(name: str) -> Any:
        is_private = name.startswith("_") and name != "__version__"
        if is_private or not hasattr(_theirs(path), name):
            raise AttributeError(f"module {path!r} has no attribute {name!r}")
        value = getattr(_theirs(path), name)
        if isinstance(value, ModuleType) and _PREFIX + value.__name__ == f"{path}.{name}":
            return importlib.import_module(f"{path}.{name}")
        if inspect.isroutine(value):
            is_design = name in designs or path in _DESIGN_MODULES
            value = design(value) if is_design else falling_back(value)
            value.__module__, value.__qualname__ = path, name
        setattr(module, name, value)
        return value

    def names() -> list[str]:
        return [*{*vars(module), *(name for name in dir(_theirs(path)) if name[0] != "_")}]

    # With a path, `import` looks for submodules, and `Borrower` finds them.
    vars(module).setdefault("__path__", [])
    vars(module).update(__getattr__=attribute, __dir__=names, _designs=frozenset(designs))


def publish(name: str, designs: str = "") -> None:
    """The last line of a public module, whose `__all__` lists what runs on the device.

    `designs` names the functions that are one call of SciPy, and no fallback.
    """
    module = sys.modules[name]
    for each in module.__all__:
        function = vars(module).get(each)
        if type(function) is FunctionType and function.__module__.startswith("xgpu._scipy."):
            setattr(module, each, _backed(name, each, function))
    name_publicly(module)
    _borrow(module, designs.split())


class Borrower:
    """Imports `xgpu.scipy.stats` and each other module that only SciPy has."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_public = name.startswith("xgpu.scipy.") and "._" not in name
        if is_public and find_spec(name.removeprefix(_PREFIX)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        theirs = _theirs(module.__name__)
        module.__doc__ = f"The names of `{theirs.__name__}`, which run on the host."
        vars(module)["__all__"] = list(getattr(theirs, "__all__", ()))
        _borrow(module, ())
