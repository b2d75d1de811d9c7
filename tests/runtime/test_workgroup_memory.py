"""No kernel is given more workgroup memory than its adapter has, which wgpu would let pass."""

import pytest
from interpreters import run

from xgpu._compiler.footprint import workgroup_bytes

TYPES = """
alias real = f64;
alias pair = vec2<real>;
alias quad = array<pair, 4>;
struct Padded { a: u32, b: pair, c: array<f32, 3>, }
const pitch = 9u;
const plane = 4u * pitch;
"""


@pytest.mark.parametrize(
    ("kind", "nbytes"),
    [
        ("array<atomic<u32>, 1>", 16),
        ("array<f32, 16 * 256>", 16384),
        ("array<vec3<f32>, 2>", 32),
        ("array<quad, 2u * plane>", 72 * 64),
        ("array<array<real, 3>, 10>", 240),
        ("array<Padded, 5>", 5 * 48),
    ],
)
def test_sizes_follow_wgsls_layout(kind, nbytes):
    declared = f"var<workgroup> one: {kind};\nvar<workgroup> other: array<u32, 4>;"
    assert workgroup_bytes(TYPES + declared) == nbytes + 16


def test_a_kernel_that_does_not_fit_is_refused_before_it_runs():
    run("""
        import dataclasses
        x = ramp(5000)[::-1]
        gpu = x._contents.trace.gpu
        gpu.info = dataclasses.replace(gpu.info, max_workgroup_bytes=512)
        assert "bytes of workgroup memory" in raised(ext.FallbackError, lambda: xp.sort(x))
        with ext.fallback("allow"), ext.record() as ledger:
            assert is_ramp(xp.sort(x))
        assert [f.refusal for f in ledger.fallbacks] == [ext.Refusal.TOO_LARGE]
    """)


@pytest.mark.parametrize(("nbytes", "threads"), [(16384, 256), (32768, 256), (49152, 1024)])
def test_the_largest_variants_fit_the_limits_of_real_adapters(nbytes, threads):
    """Their text is generated for such an adapter, and nothing is compiled or run."""
    run(f"""
        import dataclasses
        from xgpu._runtime import pace, pipelines

        gpu = ramp(1)._contents.trace.gpu
        gpu.info = dataclasses.replace(
            gpu.info,
            kind="discrete",
            max_workgroup_bytes={nbytes},
            max_workgroup_invocations={threads},
        )
        idle = pipelines.Pipeline(None, None, True, pace.Pace("discrete", False))
        gpu.pipelines._compile = lambda shader: idle
        gpu.queue.bind = lambda layout, buffers: None
        gpu.queue.advance = lambda cost: gpu.queue.waiting.clear()
        linalg, inspection = xp.linalg, xp.__array_namespace_info__()
        with ext.record() as ledger:
            for dtype in inspection.dtypes(kind=("real floating", "complex floating")):
                for n in (3, 4, 6, 8, 32, 64, 130):
                    pages = xp.empty((40, n, n), dtype=dtype)
                    pages @ pages, pages.mT @ pages, pages @ pages.mT, linalg.qr(pages)
                    linalg.det(pages), linalg.cholesky(pages), linalg.inv(pages)
                for n in range(30, 160, 16):
                    page = xp.empty((n, n), dtype=dtype)
                    linalg.eigh(page), linalg.svd(page)
                for n in (1000, 2048, 3072, 4096, 6144, 8192):
                    rows = xp.empty((n, n // 8), dtype=dtype)
                    xp.fft.fft(rows, axis=0), xp.fft.fft(rows.T.copy()), xp.var(rows, axis=0)
                    xp.cumulative_prod(rows, axis=0), xp.cumulative_prod(rows, axis=1)
                    xp.argsort(rows, axis=0), rows.T @ rows
        assert ledger.dispatches > 1000
    """)
