"""The inspection API."""

import sys
from functools import cache
from typing import Any

from xgpu._api.dtypes.data_types import isdtype
from xgpu._compiler.view import MAX_RANK
from xgpu._engine.devices import (
    Device,
    DeviceLike,
    available,
    default_device,
    narrow,
    resolve_device,
)
from xgpu._runtime.dtypes import COMPLEX128, DTYPES, FLOAT64, INT64, DType


@cache  # scikit-learn asks many times in each fit.
def _dtypes_of(device: Device, kind: str | tuple[str, ...] | None) -> dict[str, DType]:
    return {
        dtype.name: dtype
        for dtype in DTYPES
        if narrow(device, dtype) == dtype and (kind is None or isdtype(dtype, kind))
    }


class _Devices(tuple[Device, ...]):
    """The standard had a list here until 2025.12, and SciPy's tests still add one to it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)

    def __add__(self, other: Any) -> Any:
        return [*self, *other] if isinstance(other, list) else super().__add__(other)


class Info:
    """What this namespace and its devices can do."""

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["xgpu"].__array_namespace_info__, ()

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        return default_device()

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        target = resolve_device(device)
        return {
            "real floating": narrow(target, FLOAT64),
            "complex floating": narrow(target, COMPLEX128),
            "integral": INT64,
            "indexing": INT64,
        }

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that a device has: no float64 under `Precision.F32`."""
        return dict(_dtypes_of(resolve_device(device), kind))

    def devices(self) -> tuple[Device, ...]:
        """Every adapter, best first, and then the cpu, at the default precision."""
        specs = [f"gpu:{index}" for index in range(len(available()))]
        return _Devices(resolve_device(spec) for spec in (*specs, "cpu"))


def __array_namespace_info__() -> Info:
    """The entry point of the inspection API."""
    return Info()
