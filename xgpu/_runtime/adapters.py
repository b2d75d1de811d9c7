"""Finds the adapters and describes what xgpu will use of each."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from glob import glob
from socket import gethostname
from types import SimpleNamespace
from typing import Any, NamedTuple

from xgpu._runtime import disk
from xgpu._runtime.dtypes import DOUBLES, DType
from xgpu._runtime.errors import DeviceError
from xgpu._runtime.locks import Lock
from xgpu._runtime.settings import setting


@dataclass(frozen=True)
class DeviceInfo:
    """An adapter, with the features and limits that xgpu opens it with."""

    name: str
    backend: str
    """"Vulkan", "Metal", "D3D12" or "OpenGL"; "NumPy" for the cpu device."""
    kind: str
    """"discrete", "integrated", "other" or "software"; "cpu" for the cpu device."""
    f64: bool
    """Whether float64 is native; otherwise it is computed in software, on the adapter."""
    int64: bool = True
    """Whether 64-bit integers are native; otherwise they are pairs of 32-bit words."""
    subgroups: bool = False
    driver: str = ""
    max_binding_bytes: int = 0
    max_buffer_bytes: int = 0
    max_storage_buffers: int = 0
    max_workgroup_bytes: int = 0
    max_workgroup_invocations: int = 0
    max_immediate_bytes: int = 0


class Adapter(NamedTuple):
    info: DeviceInfo
    handle: Any
    features: frozenset[str]
    limits: dict[str, int]
    is_borrowed: bool = False
    """Whether the handle is a `wgpu.GPUDevice` of the caller's, and not an adapter to open."""


# The runtime calls wgpu's private cffi handle, which changes between minor releases.
_WGPU_RELEASE = "0.33"
_KINDS = {"DiscreteGPU": "discrete", "IntegratedGPU": "integrated", "CPU": "software"}
_KIND_ORDER = ("discrete", "integrated", "other", "software")
# It pays only where the adapter works in the host's own memory.
_MAPPABLE = "mappable-primary-buffers"
_OPTIONAL_FEATURES = frozenset(
    {"shader-f64", "shader-int64", "subgroup", "immediates", "timestamp-query", _MAPPABLE}
)
_WEBGPU_DEFAULT_LIMITS = {
    "max-storage-buffer-binding-size": 128 << 20,
    "max-buffer-size": 256 << 20,
    "max-storage-buffers-per-shader-stage": 8,
    "max-compute-workgroup-storage-size": 16 << 10,
    "max-compute-invocations-per-workgroup": 256,
    "max-compute-workgroup-size-x": 256,
    "max-immediate-size": 0,
}
# Metal's limit is for each pipeline, and falls as that needs more registers. wgpu reports only the
# highest, and a dispatch over a pipeline's own limit silently does nothing.
_MOST_THREADS = {"Metal": 256}
_METAL_LIMITS = {
    # Of Metal's 31 buffers, wgpu takes one for the parameters and one for the sizes of the others.
    "max-storage-buffers-per-shader-stage": 29,
    # wgpu passes four times the size of the immediates to a Metal call whose limit is 4 KB.
    "max-immediate-size": 1024,
}
_INSTALL_HINTS = {
    "win32": "install the graphics driver of your GPU's maker, with Direct3D 12 or Vulkan",
    "darwin": "run on a Mac with Metal, outside any virtual machine or sandbox that hides its GPU",
    "linux": "install your GPU's Vulkan driver (Debian and Ubuntu: mesa-vulkan-drivers for AMD and "
    "Intel, the proprietary driver and libvulkan1 for NVIDIA)",
}
_VARIABLES = ("VK_", "WGPU_", "__EGL", "__NV", "NVIDIA_", "MESA_", "LD_LIBRARY_PATH")
_DEVICE_NODES = ("/dev/nvidia[0-9]*", "/dev/dri/*", "/dev/dxg")

_enumerating = Lock()
_borrowed: list[Adapter] = []


def _describe(handle: Any, baseline: bool) -> Adapter:
    backend = handle.info["backend_type"]
    features = frozenset() if baseline else _OPTIONAL_FEATURES & handle.features
    kind = _KINDS.get(handle.info["adapter_type"], "other")
    if kind not in ("integrated", "software") or backend == "OpenGL":
        features -= {_MAPPABLE}
    if backend == "OpenGL":
        # OpenGL only imitates immediates, with one uniform update per field.
        features -= {"immediates"}
    if backend == "Metal":
        # There wgpu can give timestamps of zero, with no error.
        features -= {"timestamp-query"}
    limits = {name: handle.limits[name] for name in _WEBGPU_DEFAULT_LIMITS}
    if baseline:
        limits = {name: min(limit, _WEBGPU_DEFAULT_LIMITS[name]) for name, limit in limits.items()}
    if backend in _MOST_THREADS:
        for name in ("max-compute-invocations-per-workgroup", "max-compute-workgroup-size-x"):
            limits[name] = min(limits[name], _MOST_THREADS[backend])
    if backend == "Metal":
        limits = {name: min(n, _METAL_LIMITS.get(name, n)) for name, n in limits.items()}
    if "immediates" not in features:
        limits["max-immediate-size"] = 0
    info = DeviceInfo(
        name=handle.info["device"],
        backend=backend,
        kind=kind,
        # Float64 is classified by its bits, which takes 64-bit integers.
        f64={"shader-f64", "shader-int64"} <= features,
        int64="shader-int64" in features,
        subgroups="subgroup" in features,
        driver=handle.info["description"],
        max_binding_bytes=limits["max-storage-buffer-binding-size"],
        max_buffer_bytes=limits["max-buffer-size"],
        max_storage_buffers=limits["max-storage-buffers-per-shader-stage"],
        max_workgroup_bytes=limits["max-compute-workgroup-storage-size"],
        max_workgroup_invocations=limits["max-compute-invocations-per-workgroup"],
        max_immediate_bytes=limits["max-immediate-size"],
    )
    return Adapter(info, handle, features, limits)


def _computes(info: DeviceInfo) -> bool:
    """NVIDIA gives wgpu an OpenGL 3.3 context, which has compute limits but cannot be opened."""
    version = re.match(r"(\d+)\.(\d+)", info.driver) if info.backend == "OpenGL" else None
    too_old = version is not None and (int(version[1]), int(version[2])) < (4, 3)
    return info.max_storage_buffers > 0 and not too_old


def _preference(adapter: Adapter) -> tuple[bool, bool, int]:
    info = adapter.info
    return info.kind == "software", info.backend == "OpenGL", _KIND_ORDER.index(info.kind)


@cache
def _enumerate() -> tuple[Adapter, ...]:
    import wgpu  # A program that needs no adapter never pays for loading it.

    if not wgpu.__version__.startswith(f"{_WGPU_RELEASE}."):
        raise DeviceError(
            f"xgpu needs wgpu {_WGPU_RELEASE}, but {wgpu.__version__} is installed; "
            f"run: pip install 'wgpu=={_WGPU_RELEASE}.*'"
        )
    from xgpu._runtime.header import load_binding

    load_binding()
    from xgpu._runtime import native

    baseline = setting("XGPU_PROFILE") == "baseline"
    found = [_describe(handle, baseline) for handle in native.enumerate_adapters()]
    usable = tuple(sorted((a for a in found if _computes(a.info)), key=_preference))
    if (kinds := [adapter.info.kind for adapter in usable]) != disk.load(_machine_key()):
        disk.store(_machine_key(), kinds)
    return usable


def _machine_key() -> str:
    """What is quick to look at, of all that decides which adapters a process finds."""
    variables = sorted([item for item in os.environ.items() if item[0].startswith(_VARIABLES)])
    nodes = sorted([path for pattern in _DEVICE_NODES for path in glob(pattern)])
    # On Windows, `platform` would query WMI and start a shell, which is slow and can hang threads.
    return disk.key_of(gethostname(), sys.prefix, variables, nodes, of_code=False)


def expected_kind() -> str | None:
    """That of the best adapter, as an earlier process found it. None once they are enumerated."""
    kinds = None if driver_is_loaded() else disk.load(_machine_key())
    return kinds[0] if kinds else None


def uses_fxc(info: DeviceInfo) -> bool:
    """Direct3D 12's older compiler, which has no 64-bit integers and is slow on long kernels."""
    return info.backend == "D3D12" and not info.int64


def divides_int64(info: DeviceInfo) -> bool:
    """For Metal, naga guards a 64-bit `/` or `%` with code that does not compile."""
    return info.int64 and info.backend != "Metal"


def emulates(info: DeviceInfo, dtype: DType) -> bool:
    """Whether arithmetic in a dtype is in software, with some hundred instructions to a step."""
    return not info.f64 and dtype in DOUBLES


def compiles_slowly(info: DeviceInfo, dtype: DType) -> bool:
    """Whether kernels in a dtype must be kept short."""
    return uses_fxc(info) or emulates(info, dtype)


def is_amd(info: DeviceInfo) -> bool:
    return re.search(r"\b(AMD|Radeon)\b", info.name) is not None


def fuses_fma(info: DeviceInfo, dtype: DType) -> bool:
    """Whether `fma` is known to round once, and to be left as it is written."""
    return info.backend == "Vulkan" and "NVIDIA" in info.name and not emulates(info, dtype)


def unrolls_well(info: DeviceInfo, dtype: DType) -> bool:
    """Whether unrolled kernels repay their compilation, by keeping arrays in registers."""
    return info.kind != "software" and not compiles_slowly(info, dtype)


def install_hint(platform: str = sys.platform) -> str:
    """What to do on a system that shows no GPU."""
    hint = _INSTALL_HINTS.get(platform, "install your GPU's Vulkan driver")
    return f"{hint}; `python -m xgpu` lists the adapters"


def driver_is_loaded() -> bool:
    return "xgpu._runtime.native" in sys.modules


def adapters() -> tuple[Adapter, ...]:
    """Every adapter that can run compute shaders, best first."""
    if _enumerate.cache_info().currsize:
        # No lock, which a forked child could find held.
        return _enumerate()
    with _enumerating:
        return _enumerate()


def adapter_at(index: int) -> Adapter:
    """Borrowed devices are numbered after the machine's adapters."""
    own = adapters()
    return own[index] if index < len(own) else _borrowed[index - len(own)]


def is_wgpu(value: object, class_name: str) -> bool:
    """Whether a value is of a class of wgpu's. That is never loaded just to ask."""
    return "wgpu" in sys.modules and isinstance(value, getattr(sys.modules["wgpu"], class_name))


def borrow(device: Any) -> int:
    """The index of a `wgpu.GPUDevice`, which is kept from now on."""
    first = len(adapters())
    with _enumerating:
        if device in (handles := [adapter.handle for adapter in _borrowed]):
            return first + handles.index(device)
        # The owner's submissions could not be kept away from a buffer that xgpu has mapped.
        features = set(device.features) - {_MAPPABLE}
        own = SimpleNamespace(info=device.adapter.info, features=features, limits=device.limits)
        adapter = _describe(own, setting("XGPU_PROFILE") == "baseline")
        if not _computes(adapter.info):
            raise DeviceError(f"this wgpu device, on {adapter.info.name}, has no compute shaders")
        _borrowed.append(adapter._replace(handle=device, is_borrowed=True))
        return first + len(_borrowed) - 1
