"""The public names that xgpu documents itself: for the reference, and for the test of examples."""

import importlib
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

MODULES = [
    *("xgpu", "xgpu.linalg", "xgpu.fft", "xgpu.random", "xgpu.special"),
    *("xgpu.polynomial.polynomial", "xgpu.polynomial.polyutils"),
    *("xgpu.lib.stride_tricks", "xgpu.ext", "xgpu.ext.conv", "xgpu.ext.dask"),
]
SCIPY_MODULES = [
    *("xgpu.scipy.ndimage", "xgpu.scipy.signal", "xgpu.scipy.special"),
    *("xgpu.scipy.fft", "xgpu.scipy.linalg"),
    *("xgpu.scipy.spatial", "xgpu.scipy.spatial.distance", "xgpu.scipy.interpolate"),
    "xgpu.scipy.sparse",
    "xgpu.scipy.sparse.linalg",
    "xgpu.scipy.sparse.csgraph",
]


def is_ours(value: Any) -> bool:
    """Not a constant, a dtype, a module, or something of NumPy's under the same name."""
    if isinstance(value, np.dtype):
        return False
    named = inspect.isclass(value) or inspect.isroutine(value)
    module = getattr(value if named else type(value), "__module__", None) or ""
    return module.partition(".")[0] == "xgpu"


def members(module: str) -> dict[str, Any]:
    found = importlib.import_module(module)
    values = {name: getattr(found, name) for name in sorted(found.__all__, key=str.lower)}
    return {name: value for name, value in values.items() if not isinstance(value, ModuleType)}


def docstrings() -> Iterator[tuple[str, str]]:
    """Those of the functions, the classes and their public members, by full name."""
    for module in MODULES + SCIPY_MODULES:
        for name, value in members(module).items():
            if not is_ours(value):
                continue
            yield f"{module}.{name}", value.__doc__ or ""
            for member, method in inspect.getmembers(value) if inspect.isclass(value) else ():
                function = method.fget if isinstance(method, property) else method
                if not member.startswith("_") and is_ours(function):
                    yield f"{module}.{name}.{member}", method.__doc__ or ""
