"""What keeps kernels safe on Metal, tested on whichever adapter there is."""

import os
import re
from types import SimpleNamespace

import pytest
from interpreters import RECEIPTS, run
from support import ROOT, output_of

from xgpu._runtime import adapters, memory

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


def test_metal_is_held_to_the_bindings_and_immediates_that_wgpu_can_pass():
    reported = {"max-storage-buffers-per-shader-stage": 31, "max-immediate-size": 4096}
    handle = SimpleNamespace(
        info={"backend_type": "Metal", "device": "any", "adapter_type": "", "description": ""},
        features={"immediates"},
        limits=dict.fromkeys(adapters._WEBGPU_DEFAULT_LIMITS, 1024) | reported,
    )
    info = adapters._describe(handle, baseline=False).info
    assert (info.max_storage_buffers, info.max_immediate_bytes) == (29, 1024)


def test_a_receipt_adds_no_write_to_the_queue():
    run(
        RECEIPTS,
        """
        from xgpu._runtime import submitter
        class WithoutWrites:
            def __getattr__(self, name):
                assert name != "wgpuQueueWriteBuffer"
                return getattr(lib, name)
        x, lib = ramp(10), submitter.lib
        submitter.lib = WithoutWrites()
        assert is_ramp(x)
        """,
    )


def test_every_family_of_kernel_is_checked_and_right_under_metals_guards():
    code = r"""
        import re, runpy, sys
        from xgpu._runtime import adapters, pipelines, receipts

        for backend in ("Vulkan", "D3D12", "OpenGL"):
            adapters._MOST_THREADS[backend] = adapters._MOST_THREADS["Metal"]
            receipts.SILENT_BACKENDS.add(backend)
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
    kernels -= set(re.findall(r'include "(.*)\.wgsl"', "\n".join(TEMPLATES.values())))
    # The first takes thousands of rows. The others serve software float64: see test_lowering.py.
    unreached = {"linalg/lu_tall_panel", "product/dots", "interpreter"}
    assert kernels - {name for name, _ in compiled} - unreached == set()


def test_workgroup_memory_is_all_arrays():
    """Metal miscompiles a lone variable that one thread writes and others read after a barrier."""
    declared = re.findall(r"var<workgroup> *([^;]*);", "\n".join(TEMPLATES.values()))
    assert declared and [text for text in declared if ": array<" not in text] == []


# Each leaves out a part of the next submission, as the driver would, and reports nothing.
LOSSES = {
    "dispatches": """
        encode_pass = submitter._encode_pass
        submitter._encode_pass = lambda encoder, all: encode_pass(encoder, all[:-2])
    """,
    "copies": """
        ending = submitter.ending
        def ending_without_its_copy(submission):
            dispatch, (source, _, _, _, length) = ending(submission)
            return dispatch, (source, 0, spare, 0, length)
        spare, submitter.ending = gpu.native.create_buffer(4), ending_without_its_copy
    """,
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_batch_that_did_not_finish_is_an_error_and_never_stale_values(loss):
    run(
        RECEIPTS,
        """
        for use in (lambda x: int(x[0]), np.asarray, lambda x: ext.synchronize()):
            x = ramp(20_000)
            for turn in range(1, 21):
                x += 1
                assert int(x[0]) == turn
            gpu = x._contents.trace.gpu
            submitter = gpu.queue.submitter
        """
        + LOSSES[loss].replace("\n        ", "\n            ")
        + """
            x += 2
            assert "did not finish" in raised(ext.DeviceError, lambda: use(x))
            assert "did not finish" in raised(ext.DeviceError, lambda: np.asarray(x))
        assert is_ramp(ramp(10) + 1, 1)
        """,
    )


def test_a_wait_that_is_never_answered_ends_by_ctrl_c_or_in_time():
    run(
        RECEIPTS,
        """
        import _thread, signal
        from xgpu._runtime import mapping, submitter

        class Silent:
            def __getattr__(self, name):
                return getattr(lib, name)

            def wgpuDevicePoll(self, device, blocks, submission):
                assert not blocks
                return 0

        x, lib = ramp(10) + 1, mapping.lib
        assert is_ramp(x, 1)
        mapping.lib = submitter.lib = Silent()
        # A job that was started in the background inherits SIGINT as ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, _thread.interrupt_main).start()
        raised(KeyboardInterrupt, lambda: int(x[3]))
        mapping.lib = lib
        assert is_ramp(x, 1)

        mapping.lib, mapping._PATIENCE_SECONDS = Silent(), 0.2
        assert "has not answered" in raised(ext.DeviceError, lambda: int(x[3]))
        mapping.lib, mapping._PATIENCE_SECONDS = lib, 60
        assert is_ramp(ramp(10))
        """,
    )


@pytest.mark.parametrize(
    ("backend", "kind", "gibibytes"),
    [
        ("Metal", "integrated", 16),
        ("Metal", "discrete", None),
        ("Vulkan", "discrete", None),
        ("Vulkan", "software", 24),
    ],
)
def test_memory_that_is_the_hosts_has_a_default_limit(monkeypatch, backend, kind, gibibytes):
    sizes = {"SC_PHYS_PAGES": 24 << 18, "SC_PAGE_SIZE": 4096}
    monkeypatch.setattr(os, "sysconf", sizes.get, raising=False)
    limit = memory.default_limit(adapters.DeviceInfo("any", backend, kind, f64=False))
    assert limit == (gibibytes and gibibytes << 30)
