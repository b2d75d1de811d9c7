"""The pass that takes 64-bit types out of a kernel, and the one case that it leaves to the host."""

import pytest
from interpreters import run

from xgpu._compiler.lowering import lower
from xgpu._runtime.errors import Refused

WITHOUT_FLOAT64 = {"XGPU_PROFILE": "baseline", "XGPU_PRECISION": "f64"}
TWO = "vec2u(0x0u, 0x40000000u)"


@pytest.mark.parametrize(
    ("statement", "lowered"),
    [
        ("x = x * -(-2.0);", f"x = multiply_binary64(x, {TWO});"),
        ("x += 1 + 1;", f"x = add_binary64(x, {TWO});"),
        ("n = n * 2 + u32(x < 2);", f"n = n * 2 + u32(less_binary64(x, {TWO}));"),
        ("x = twice(2.0).low;", f"x = twice({TWO}).low;"),
        ("x = z.y - f64(n);", "x = subtract_binary64(z[1], binary64_from_uint32(n));"),
        ("n = u32(bitcast<u64>(x) >> n);", "from_uint64(wrapped_shift_right_uint64((x), n))"),
        ("z = z * x;", "return pairs2(multiply_binary64(a0[0], a1), multiply_binary64(a0[1], a1))"),
    ],
)
def test_operations_become_calls_by_the_types_of_their_operands(statement, lowered):
    text = lower(f"""
        fn run(z_given: pair) {{ var x: real; var n = 1u; var z = z_given; {statement} }}
        fn twice(x: real) -> Twofold {{ return Twofold(x, 0.0); }}
        struct Twofold {{ high: real, low: real }}
        alias pair = vec2<real>;
        alias real = f64;
    """)
    assert lowered in text and "f64" not in text


def test_a_name_of_unknown_type_is_an_error_and_never_integer_arithmetic():
    with pytest.raises(Refused, match=r"no definition .* `mystery`"):
        lower("fn run(x: f64) -> f64 { return mystery + x; }")


def test_every_function_and_family_of_kernel_lowers_and_is_interpreted_as_valid_wgsl():
    """Each is validated, and none is compiled: that takes a software adapter up to minutes."""
    run(
        """
        import contextlib, re
        from xgpu._compiler.bytecode import interpreted
        from xgpu._runtime import pace, pipelines
        from xgpu._selftest import families

        gpu, names = ramp(1)._contents.trace.gpu, set()
        idle = pipelines.Pipeline(None, None, False, pace.Pace("discrete", False))

        def validate(shader):
            assert not re.search(r"\\b[fiu]64\\b", shader.source), shader.name
            gpu.native._create_module(shader.source, False)
            names.add(shader.name)
            if shader.float64 and not shader.table:
                gpu.native._create_module(interpreted(shader.source, 99)[0], False)
            return idle

        gpu.pipelines._compile = validate
        gpu.queue.bind = lambda layout, buffers: None
        gpu.queue.advance = lambda cost: gpu.queue.waiting.clear()
        gpu.transfers.read_short = lambda storage, start, size: bytes(size)
        ufuncs = {f for f in vars(xp).values() if isinstance(f, xp.ufunc)}
        for x in (xp.empty(8), xp.empty(8, dtype=xp.complex128)):
            for function in ufuncs:
                with contextlib.suppress(TypeError):
                    function(*[x] * function.nin)
        x, rng = xp.empty(8), xp.random.default_rng(0)
        for name in "erf erfc expit gammaln logit ndtr xlogy psi zeta betainc".split():
            function = getattr(xp.special, name)
            function(*[x] * getattr(function, "nin", 1))
        rng.normal(size=8), rng.gamma(2, size=8), rng.poisson(50, 8), rng.binomial(99, 0.3, 8)
        rng.vonmises(0, 1, 8), rng.zipf(2, 8), rng.hypergeometric(50, 60, 20, 8)
        families._compare = lambda formula, inputs: formula(*map(xp.asarray, inputs))
        for name, check in families.checks(f64=True):
            if name.startswith(("float64", "complex128")):
                with contextlib.suppress(np.linalg.LinAlgError):
                    check()
        assert {"product/dots", "fft/tiled", "linalg/qr_apply", "linalg/jacobi/pivot"} <= names
        """,
        timeout=600,
        **WITHOUT_FLOAT64,
    )


def test_an_integrated_gpu_leaves_large_products_to_the_host_with_one_warning():
    run(
        """
        import warnings
        from xgpu._engine import placement
        from xgpu._runtime import adapters

        adapters._KINDS = dict.fromkeys(adapters._KINDS, "integrated")
        placement._BLAS_PRODUCTS = 70**3
        values = np.random.default_rng(0).normal(size=(70, 70))
        with ext.fallback("error"):
            x = xp.asarray(values)
        with warnings.catch_warnings(record=True) as caught, ext.record() as ledger:
            warnings.simplefilter("always")
            assert np.allclose(np.asarray(x @ x), values @ values)
            assert np.allclose(np.asarray(xp.linalg.inv(x)), np.linalg.inv(values))
            narrow = x.astype(xp.float32)
            narrow @ narrow, x @ x[0], x[:40] @ x
        entries = [(entry.op, entry.refusal.name) for entry in ledger.fallbacks]
        assert entries == [("matmul", "NO_F64"), ("inv", "NO_F64")], entries
        assert [warning.category for warning in caught] == [ext.FallbackWarning]
        with ext.fallback("error"):
            assert np.allclose(np.asarray(x @ x), values @ values, rtol=0, atol=1e-13)
        """,
        XGPU_FALLBACK="warn",
        timeout=600,
        **WITHOUT_FLOAT64,
    )


def test_interpreted_kernels_give_the_bits_of_compiled_ones():
    run(
        """
        from xgpu._compiler import binding

        rng = np.random.default_rng(0)
        x, pages = xp.asarray(rng.normal(size=(6, 50))), xp.asarray(rng.normal(size=(5, 3, 3)))
        trace = x._contents.trace

        def results():
            made = xp.exp(x), x.T % 0.1, xp.var(x, axis=1), xp.cumsum(x), xp.linalg.det(pages)
            return [np.asarray(y).tobytes() for y in made]

        compiled = results()
        trace.forget(), trace.gpu.pipelines._entries.clear()
        binding.interprets = lambda info, template, steps: True
        assert results() == compiled
        assert len(trace.gpu.native._tables) >= 5
        """,
        XGPU_CACHE="off",
        timeout=600,
        **WITHOUT_FLOAT64,
    )
