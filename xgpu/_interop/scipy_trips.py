"""SciPy downloads what it cannot compute on the device. For a large array, that is a fallback."""

import importlib
import sys
from collections.abc import Iterator
from types import FrameType, FunctionType

import numpy as np

from xgpu._engine import ledger
from xgpu._runtime.errors import Refusal

_MODULES = {"fft", "linalg", "ndimage", "signal", "special"}
_MODULES |= {"interpolate", "spatial", "spatial.distance", "sparse.csgraph", "sparse.linalg"}


def _frames_in_scipy(frame: FrameType | None) -> Iterator[tuple[str, FrameType]]:
    """Those that led to a conversion, innermost first, with their modules. NumPy's are skipped."""
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith("scipy.") and ".tests." not in module:
            yield module, frame
        elif not module.startswith("numpy."):
            return
        frame = frame.f_back


def _candidates(frames: list[tuple[str, FrameType]]) -> Iterator[tuple[str, str]]:
    """The modules and names of the functions that were running, outermost first."""
    for module, frame in reversed(frames):
        yield module, frame.f_code.co_qualname.partition(".")[0]
        # A decorator's frame holds the function that it wraps.
        for value in (
            list(frame.f_locals.values()) if "<locals>" in frame.f_code.co_qualname else ()
        ):
            if isinstance(value, FunctionType | np.ufunc):
                yield getattr(value, "__module__", None) or module, value.__name__


def _public_function(frames: list[tuple[str, FrameType]]) -> tuple[str, str] | None:
    """The module and the name of what the program called, or else the first package on the way."""
    found = [(module.partition("._")[0], name) for module, name in _candidates(frames)]
    found = [(module, name) for module, name in found if module.startswith("scipy.")]
    for module, name in found:
        if name in getattr(sys.modules.get(module), "__all__", ()):
            return module, name
    return (found[-1][0], "") if found else None


def report_trip(caller: FrameType) -> None:
    """Applies the policy if it is SciPy that converts an array in this frame."""
    function = _public_function(list(_frames_in_scipy(caller)))
    if function is None:
        return
    module, name = function
    reason = "SciPy downloads its operands"
    is_covered = module.removeprefix("scipy.") in _MODULES
    if module == "scipy.sparse":
        reason += "; the matrices of xgpu.scipy.sparse keep them on the device"
    elif is_covered and name in importlib.import_module(f"xgpu.{module}").__all__:
        reason += f"; xgpu.{module}.{name} keeps them on the device"
    ledger.report(f"{module}.{name}".rstrip("."), Refusal.UNSUPPORTED, reason)
