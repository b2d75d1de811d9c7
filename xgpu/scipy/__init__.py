"""SciPy's modules and signatures, for xgpu arrays.

What a module lists in `__all__` runs on the device. Any other name is SciPy's own, and an array
that goes to it is a fallback.
"""

import importlib as _importlib
import sys as _sys
import types as _types
import typing as _typing

from xgpu._api.control.execution import get_array_module as _get_array_module
from xgpu._scipy.modules import Borrower as _Borrower
from xgpu._scipy.modules import publish as _publish

if _typing.TYPE_CHECKING:
    from xgpu.scipy import fft, interpolate, linalg, ndimage, signal, sparse, spatial, special

    def __getattr__(name: str) -> _typing.Any:
        """Any other name is SciPy's."""


__all__ = [
    "fft",
    "get_array_module",
    "interpolate",
    "linalg",
    "ndimage",
    "signal",
    "sparse",
    "spatial",
    "special",
]


def get_array_module(*arrays: object) -> _types.ModuleType:
    """`xgpu.scipy` if any argument is an xgpu array, and otherwise `scipy`."""
    is_ours = _get_array_module(*arrays).__name__ == "xgpu"
    return _importlib.import_module(__name__ if is_ours else "scipy")


_sys.meta_path.append(_Borrower())
_publish(__name__)
