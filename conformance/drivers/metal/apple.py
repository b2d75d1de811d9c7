"""Makes the Vulkan adapter pass for Apple silicon, and keeps each shader in $XGPU_SHADERS.

python -m conformance.drivers.metal.apple MODULE ARGUMENTS...
pytest -p conformance.drivers.metal.apple

xgpu sees the features and limits that wgpu reports on a Mac. A shader's file starts with a comment
that gives its bindings and its bytes of immediates.
"""

import hashlib
import json
import os
import re
import runpy
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from xgpu._compiler import binding
from xgpu._runtime import adapters
from xgpu._runtime.pipelines import PipelineCache, Shader

APPLE = {"backend_type": "Metal", "device": "Apple M2", "adapter_type": "IntegratedGPU"}
LIMITS = {"max-storage-buffers-per-shader-stage": 31, "max-immediate-size": 4096}
# The least that Vulkan promises.
REAL_IMMEDIATE_BYTES = 128


def pretend() -> None:
    describe = adapters._describe

    def describe_as_apple(handle: Any, baseline: bool) -> adapters.Adapter:
        if handle.info["backend_type"] != "Vulkan":
            return describe(handle, baseline)
        apple = SimpleNamespace(
            info=APPLE | {"description": ""},
            features=set(handle.features) - {"shader-f64"},
            limits=dict(handle.limits) | LIMITS,
        )
        adapter = describe(apple, baseline)
        limits = {name: min(limit, handle.limits[name]) for name, limit in adapter.limits.items()}
        return adapter._replace(handle=handle, limits=limits)

    adapters._describe = describe_as_apple


def keep(folder: Path, shader: Shader) -> None:
    name = re.sub(r"\W", "_", shader.name)
    digest = hashlib.sha256(shader.source.encode()).hexdigest()[:12]
    facts = {
        "bindings": len(shader.writable) + bool(shader.table),
        "immediate_bytes": shader.immediate_bytes,
        "test": os.environ.get("PYTEST_CURRENT_TEST", ""),
    }
    partial = folder / f"{os.getpid()}.partial"
    partial.write_text(f"// {json.dumps(facts)}\n{shader.source}", encoding="utf-8")
    partial.replace(folder / f"{name}-{digest}.wgsl")


def for_vulkan(shader: Shader) -> Shader:
    """Parameters that only Metal takes as immediates come from the uniform ring."""
    if shader.immediate_bytes > REAL_IMMEDIATE_BYTES:
        source = shader.source.replace("var<immediate>", "@group(1) @binding(0) var<uniform>")
        # A proven shader is not written to the cache on disk, where this one does not belong.
        return shader._replace(source=source, immediate_bytes=0, is_proven=True)
    return shader


def record(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    compile_shader = PipelineCache._compile

    def recording(cache: PipelineCache, shader: Shader) -> Any:
        keep(folder, shader)
        return compile_shader(cache, for_vulkan(shader))

    def generating(*arguments: Any) -> Shader:
        """A software adapter would cut the interpreter's loops short, so it runs plain code."""
        shader = generate(*arguments)
        if not shader.table:
            return shader
        keep(folder, shader)
        with patch.object(binding, "interprets", as_software):
            return generate(*arguments)._replace(is_proven=True)

    def as_software(info: adapters.DeviceInfo, *arguments: Any) -> bool:
        return interprets(replace(info, kind="software"), *arguments)

    generate, interprets = binding._generate, binding.interprets
    PipelineCache._compile, binding._generate = recording, generating


pretend()
record(Path(os.environ["XGPU_SHADERS"]))
if __name__ == "__main__":
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
