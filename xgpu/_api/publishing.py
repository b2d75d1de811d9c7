"""Gives public functions and classes their public module, so that pickles name no private one."""

from types import FunctionType, ModuleType


def publish(*modules: ModuleType) -> None:
    """What several of the modules list belongs to the first."""
    for module in modules:
        for name in module.__all__:
            value = getattr(module, name)
            is_named = isinstance(value, FunctionType | type) and value.__qualname__ == name
            if is_named and value.__module__.startswith("xgpu._"):
                value.__module__ = module.__name__
