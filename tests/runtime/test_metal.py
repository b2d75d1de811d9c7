"""What keeps kernels safe on Metal, tested on whichever adapter there is."""

import re
from types import SimpleNamespace

import pytest
from support import ROOT, output_of

from xgpu._runtime import adapters

TEMPLATES = {
    path.relative_to(ROOT / "wgsl").with_suffix("").as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "wgsl").rglob("*.wgsl")
}


@pytest.mark.parametrize(("backend", "threads"), [("Metal", 256), ("Vulkan", 1024)])
def test_only_metal_is_held_to_256_threads(backend, threads):
    handle = SimpleNamespace(
        info={"backend_type": backend, "device": "any", "adapter_type": "", "description": ""},
        features=set(),
        limits=dict.fromkeys(adapters._WEBGPU_DEFAULT_LIMITS, 1024),
    )
    adapter = adapters._describe(handle, baseline=False)
    assert adapter.info.max_workgroup_invocations == threads
    assert adapter.limits["max-compute-invocations-per-workgroup"] == threads


def test_every_family_of_kernel_is_checked_and_right_under_metals_limit():
    code = r"""
        import re, runpy, sys
        from xgpu._runtime import adapters, pipelines

        for backend in ("Vulkan", "D3D12", "OpenGL"):
            adapters._MOST_THREADS[backend] = adapters._MOST_THREADS["Metal"]
        compile_shader = pipelines.PipelineCache._compile

        def announcing(cache, shader):
            threads = re.search(r"workgroup_size\((\d+)\)", shader.source)[1]
            print(f"<{shader.name} {threads}>")
            return compile_shader(cache, shader)

        pipelines.PipelineCache._compile = announcing
        sys.argv[1:] = ["--check"]
        runpy.run_module("xgpu", None, "__main__")
    """
    compiled = re.findall(r"<(\S+) (\d+)>", output_of(code, timeout=900))
    assert max(int(threads) for _, threads in compiled) == 256
    kernels = {name for name, text in TEMPLATES.items() if re.search(r"^fn run\(", text, re.M)}
    # That one takes a matrix of thousands of rows.
    assert kernels - {name for name, _ in compiled} == {"linalg/lu_tall_panel"}


def test_workgroup_memory_is_all_arrays():
    """Metal miscompiles a lone variable that one thread writes and others read after a barrier."""
    declared = re.findall(r"var<workgroup> *([^;]*);", "\n".join(TEMPLATES.values()))
    assert declared and [text for text in declared if ": array<" not in text] == []
