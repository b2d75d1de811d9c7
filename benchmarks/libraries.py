"""The array libraries that are timed, behind one interface."""

import importlib.util
import os
import platform
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Library:
    name: str
    description: str
    xp: ModuleType
    put: Callable[[np.ndarray], Any]
    get: Callable[[Any], np.ndarray]
    synchronize: Callable[[], None] = lambda: None
    evaluate: Callable[..., None] = lambda *arrays: None
    """Queues the work behind results, in a library that defers it."""
    jit: Callable[[Callable[..., Any]], Callable[..., Any]] | None = None
    """Compiles a whole row. A library that has it is not an eager peer."""
    settling: Callable[[], AbstractContextManager[Any]] = nullcontext
    """Inside this block it waits for what it would otherwise compile in the background."""
    scipy: str | None = None
    """The name of its package with SciPy's modules, if it has one."""


class Package:
    """A package whose modules are imported at their first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, module: str) -> ModuleType:
        setattr(self, module, importlib.import_module(f"{self._name}.{module}"))
        return getattr(self, module)


def _xgpu() -> Library:
    import xgpu
    from xgpu import ext

    info = xgpu.__array_namespace_info__().default_device().info
    description = f"xgpu {xgpu.__version__} on {info.name} ({info.backend}, {info.driver})"
    return Library(
        "xgpu",
        description,
        xgpu,
        xgpu.asarray,
        np.asarray,
        ext.synchronize,
        ext.evaluate,
        settling=ext.record,
        scipy="xgpu.scipy",
    )


def _cupy() -> Library | None:
    import cupy
    from array_api_compat import cupy as xp

    if not cupy.is_available():
        return None
    synchronize = cupy.cuda.Device().synchronize
    description = f"CuPy {cupy.__version__}"
    return Library(
        "CuPy", description, xp, cupy.asarray, cupy.asnumpy, synchronize, scipy="cupyx.scipy"
    )


def _torch() -> Library | None:
    import torch
    from array_api_compat import torch as xp

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    torch.backends.cuda.matmul.allow_tf32 = False
    return Library(
        "PyTorch",
        f"PyTorch {torch.__version__} on {accelerator or 'cpu'} (eager, TF32 off)",
        xp,
        lambda array: torch.from_numpy(array).to(accelerator or "cpu", copy=True),
        lambda tensor: tensor.numpy(force=True),
        torch.accelerator.synchronize if accelerator else lambda: None,
    )


def _jax() -> Library:
    # By default JAX takes most of the card's memory, which the other libraries need.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    jax.config.update("jax_default_matmul_precision", "highest")
    # JAX gives int32 for int64, which holds every index of the rows.
    warnings.filterwarnings("ignore", "Explicitly requested dtype.*int64")
    latest: list[Any] = []

    def remember(*arrays: Any) -> None:
        latest[:] = arrays

    def synchronize() -> None:
        # JAX waits for arrays, not for a device, which runs its calls in order.
        jax.block_until_ready(latest)
        latest.clear()

    description = f"JAX {jax.__version__} on {jax.devices()[0].device_kind} (jit, TF32 off)"
    return Library(
        "jax.jit", description, jax.numpy, jax.device_put, np.array, synchronize, remember, jax.jit
    )


def _numpy() -> Library:
    description = f"NumPy {np.__version__} on {os.cpu_count()} {platform.machine()} cores"
    return Library("NumPy", description, np, np.array, np.array, scipy="scipy")


LOADERS = {"xgpu": _xgpu, "cupy": _cupy, "torch": _torch, "jax": _jax, "numpy": _numpy}


def load(names: list[str]) -> list[Library]:
    """Those of the named libraries that are installed and have a device."""
    loaded = [LOADERS[name]() for name in names if importlib.util.find_spec(name)]
    return [library for library in loaded if library is not None]
