"""Runs a function once a library is imported, without importing it."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_waiting: dict[str, Callable[[], None]] = {}


class _Watcher:
    """An import hook that lets other finders find the module, and then runs the function."""

    def find_spec(self, name: str, *arguments: Any) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        specs = (other.find_spec(name, *arguments) for other in sys.meta_path if other is not self)
        spec: Any = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                load(module)
                if action := _waiting.pop(module.__name__, None):
                    action()

            spec.loader.exec_module = exec_module
        return spec


def after_import(name: str, action: Callable[[], None]) -> None:
    """It runs at once if the module is loaded already."""
    if sys.modules.get(name) is not None:
        action()
    else:
        _waiting[name] = action


sys.meta_path.insert(0, _Watcher())
