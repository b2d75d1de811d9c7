"""`ext.elementwise`: a user's WGSL function as a function of arrays."""

import pickle

import numpy as np
import pytest
from interpreters import run
from size_cases import bindings
from support import DEVICE, DTYPES, LAYOUTS, assert_close, assert_same, gpu, put, sample

import xgpu as xp
from xgpu import ext

LERP = "fn lerp(a: f32, b: f32, t: f32) -> f32 { return a + (b - a) * t; }"
POLAR = """
struct Polar { radius: f32, upper: bool, quadrant: uint8 }
fn polar(x: f32, y: f32) -> Polar {
    return Polar(x * x + y * y, y > 0.0, u32(x < 0.0) + 2u * u32(y < 0.0));
}
"""
ESCAPE = """
struct Escape { steps: i32, last: f32 }
fn halvings(start: f32) -> Escape {
    var x = abs(start);
    var steps = 0;
    while x > 0.01 { x *= 0.5; steps++; }
    return Escape(steps, x);
}
"""


def small(shape, dtype="float32", seed=0):
    return sample(shape, dtype, seed, small=True)


def dispatches(work):
    with ext.record() as ledger:
        results = work()
        ext.evaluate(*results)
    return ledger.dispatches, results


@pytest.mark.parametrize("layout", LAYOUTS)
def test_views_are_broadcast_with_scalars(layout):
    a, b = small((19, 21)), small((21,), seed=1)
    result = ext.elementwise(LERP)(put(a, layout), put(b, layout), 0.25)
    assert_same(result, a + (b - a) * np.float32(0.25))


def test_operands_are_cast_and_may_be_named_or_come_from_the_host():
    lerp, a = ext.elementwise(LERP), small((6,), "int64")
    expected = (a + (1 - a) * 0.5).astype(np.float32)
    assert_same(lerp(put(a), True, np.float64(0.5)), expected)
    assert_same(lerp(put(a), [1] * 6, np.full(6, 0.5)), expected)
    assert_same(lerp(t=0.5, b=1, a=put(a.astype(float))), expected)
    assert_same(lerp(1, 3, 0.5), np.float32(2))


def test_empty_arrays():
    assert_same(ext.elementwise(LERP)(xp.zeros((0, 3)), xp.ones(3), 1), np.zeros((0, 3), "f4"))
    assert [x.shape for x in ext.elementwise(POLAR)(xp.zeros(0), 1)] == [(0,)] * 3


def test_a_new_scalar_or_size_or_object_compiles_nothing():
    ext.elementwise(LERP)(xp.ones(8, dtype="f4"), 2, 0.5).tolist()
    x = xp.ones(12, dtype="f4")
    with ext.record() as ledger:
        values = [ext.elementwise(LERP)(x, 3, t).tolist() for t in (0.25, 0.5, 2.0)]
    assert values == [[1.5] * 12, [2.0] * 12, [5.0] * 12]
    assert ledger.compiles == 0


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_has_its_name_and_the_librarys_arithmetic(dtype):
    add = ext.elementwise(
        f"fn f(a: {dtype}, b: {dtype}) -> {dtype} {{ return add_{dtype}(a, b); }}"
    )
    a, b = sample((37,), dtype), sample((37,), dtype, 1)
    assert_same(add(put(a), put(b)), a + b)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "uint64"])
def test_operators_on_integers_wrap_as_the_dtype_does(dtype):
    mix = ext.elementwise(f"fn mix(a: {dtype}, b: {dtype}) -> {dtype} {{ return a * b + a - 3; }}")
    a, b = sample((37,), dtype), sample((37,), dtype, 1)
    assert_same(mix(put(a), put(b)), a * b + a - 3)


def test_64_bit_integers_mix_with_the_library_and_divide():
    f = ext.elementwise("""
        fn f(a: i64, b: int64) -> i64 {
            return floor_divide_int64(a, b) * 3 + abs(a) / abs(b) + abs(a) % 1000;
        }""")
    a, b = sample((37,), "int64"), sample((37,), "int32", 1).astype("int64")
    assert_same(f(put(a), put(b)), a // b * 3 + abs(a) // abs(b) + abs(a) % 1000)


def test_64_bit_types_inside_a_function_that_has_none_in_its_signature():
    collatz = ext.elementwise("""
        fn collatz(start: u32) -> f32 {
            var n = i64(start);
            var steps = 0li;
            while n != 1 { n = select(3 * n + 1, n / 2, n % 2 == 0); steps++; }
            return f32(steps);
        }""")
    # The last passes 2**32 on its way.
    assert collatz(xp.asarray([1, 7, 159487])).tolist() == [0, 16, 183]
    f = ext.elementwise("fn f(x: f32) -> f32 { return f32(fract(f64(x) * 1e9 + 0.25)); }")
    assert f(xp.ones(1, dtype="f4")).tolist() == [0.25]


def test_float16_is_computed_in_float32_and_rounded_once():
    f = ext.elementwise("fn f(a: float16, b: float16) -> float16 { return a * b + 0.5; }")
    a = sample((37,), "float16")
    assert_same(f(put(a), 1.25), (a.astype("f4") * 1.25 + 0.5).astype("f2"))


def test_complex_numbers_are_pairs():
    f = ext.elementwise("""
        alias C = vec2<f32>;
        fn f(z: C, c: complex64) -> vec2f { return multiply_complex64(z, z.yx) / 2.0 + C(c); }""")
    z = small((9,), "complex64")
    assert_same(f(put(z), 1 + 2j), z * (z.imag + 1j * z.real) / 2 + np.complex64(1 + 2j))


def test_the_math_library_is_accurate_where_wgsls_is_not():
    sine = ext.elementwise("fn sine(x: float32) -> float32 { return sin_float32 (x); }")
    x = np.geomspace(1, 1e20, 50, dtype="f4")
    assert_close(sine(put(x)), np.sin(x.astype(float)), dtype="float32")


def test_float64_is_computed_as_written_and_stored_at_the_devices_precision():
    f = ext.elementwise("""
        const tiny = 1E-12;
        fn f(x: f64) -> f64 { return ((x + tiny) * .5 - opaque_float64(x * 0.5)) / sqrt(2.0); }""")
    x = np.array([1, 2, -3.0])
    for precision, dtype in [("f64", np.float64), ("f32", np.float32)]:
        result = f(xp.asarray(x, device=DEVICE.with_precision(precision)))
        assert result.dtype == dtype
        np.testing.assert_allclose(ext.gather(result), 0.5e-12 / np.sqrt(2), rtol=1e-3)


def test_wgsls_elementary_functions_of_float64_come_from_the_library():
    f = ext.elementwise("fn f(x: f64, y: f32) -> f64 { return exp(x) + f64(exp2(y)); }")
    x = xp.asarray([-1.5, 0.1, 7], device=DEVICE.with_precision("f64"))
    np.testing.assert_allclose(ext.gather(f(x, 0)), np.exp(ext.gather(x)) + 1, rtol=1e-15)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x % 2 + f64(7 / 2)", lambda x: np.fmod(x, 2) + 3),
        ("fract(x) + step(1.0, x) + saturate(x)", lambda x: x % 1 + (x >= 1) + x.clip(0, 1)),
        ("mix(1.0, x, 0.25) * acos(-1.0)", lambda x: (0.75 + x / 4) * np.pi),
        ("length(vec3(x, 0, 2))", lambda x: np.hypot(x, 2)),
    ],
)
def test_builtins_and_constants_keep_the_precision_of_float64(expression, expected):
    f, x = ext.elementwise(f"fn f(x: f64) -> f64 {{ return {expression}; }}"), np.array([0.1, 7.3])
    result = f(xp.asarray(x, device=DEVICE.with_precision("f64")))
    np.testing.assert_allclose(ext.gather(result), expected(x), rtol=1e-15)


def test_interpreted_float64_gives_the_bits_of_compiled_float64():
    run(
        """
        from xgpu._compiler import binding

        f = ext.elementwise('''
            struct Two { wide: f64, narrow: int8 }
            var<private> state = 3.0;
            fn half(x: f32) -> f32 { state += 1; return -x / 2 * state; }
            fn f(x: f64, n: i32) -> Two {
                if x > 1 { return Two(fract(x) % 0.1, 300); }
                return Two(sqrt(abs(x)) * f64(half(f32(n))) - 0.1, n * 100);
            }''')
        kernel = ext.Kernel('''
            @group(0) @binding(0) var<storage, read_write> x: array<f64>;
            @group(0) @binding(1) var<uniform> scale: f64;
            @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {
                x[id.x] += x[id.x] / scale * f64(arrayLength(&x));
            }''')

        def results():
            x = xp.asarray(np.linspace(-2, 3, 8))
            made = f(x, ramp(8))
            kernel(x, workgroups=2, scale=0.3)
            return [y.tolist() for y in (*made, x)]

        compiled, trace = results(), ramp(1)._contents.trace
        trace.forget(), trace.gpu.pipelines._entries.clear()
        binding.interprets = lambda info, template, steps: True
        assert results() == compiled
        assert len(trace.gpu.native._tables) >= 2
        """,
        XGPU_PROFILE="baseline",
        XGPU_PRECISION="f64",
    )


def test_any_wgsl_may_share_a_kernel_with_float64():
    f = ext.elementwise("""
        const turn = mat2x2f(0, 1, -1, 0);
        const_assert 1 < 2;
        fn f(x: f32) -> f32 { return (turn * vec2(x, 0x1p1)).g + modf(x + 0.5).fract; }""")
    x = xp.asarray([1.0, 2.0], device=DEVICE.with_precision("f64"))
    assert f(x).tolist() == [1.5, 2.5]


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_a_struct_is_a_tuple_from_one_dispatch(fusion, mode):
    fusion(mode)
    x, y = small((5, 7)), small((5, 7), seed=1)
    given = put(x), put(y)
    count, (radius, upper, quadrant) = dispatches(lambda: ext.elementwise(POLAR)(*given))
    assert count == 1
    assert_same(radius, x * x + y * y)
    assert_same(upper, y > 0)
    assert_same(quadrant, ((x < 0) + 2 * (y < 0)).astype("u1"))


def test_a_struct_of_one_field_is_a_tuple_at_every_call():
    f = ext.elementwise("struct One { x: f32, } fn f(x: f32) -> One { return One(x); }")
    x = xp.ones(2)
    assert [[y.tolist() for y in f(x)] for _ in range(3)] == [[[1, 1]]] * 3


def test_loops(fusion):
    fusion("always")
    steps, last = ext.elementwise(ESCAPE)(xp.asarray([0, 0.5, -4], dtype="f4") * 2)
    assert_same(steps + 1, np.array([1, 8, 11], "i4"))
    assert_same(last, np.array([0, 2**-7, 2**-7], "f4"))


def _chain(lerp, polar, a, b):
    return lerp(a + 1, b[::-1] * 2, 0.3) - a


def _fields(lerp, polar, a, b):
    radius, upper, _ = polar(a * 3, b)
    return xp.where(upper, radius, -radius)


def _reduced(lerp, polar, a, b):
    return xp.sum(lerp(a, b, 0.3), axis=1)


def _normalised(lerp, polar, a, b):
    radius, _, quadrant = polar(a, b)
    return quadrant / xp.sum(radius, axis=1, keepdims=True)


def _product(lerp, polar, a, b):
    return lerp(a @ b, b[0], 0.3)


@pytest.mark.parametrize("program", [_chain, _fields, _reduced, _normalised, _product])
def test_fusion_makes_one_checked_kernel_and_changes_no_bit(fusion, monkeypatch, program):
    functions = ext.elementwise(LERP), ext.elementwise(POLAR)
    a, b = put(sample((72, 72), "float32")), put(sample((72, 72), "float32", 1))
    fusion("off")
    expected = ext.gather(program(*functions, a, b))
    fusion("always")
    compiled, pipelines = [], gpu().pipelines
    compile_shader = type(pipelines)._compile
    monkeypatch.setattr(pipelines, "_entries", type(pipelines._entries)())
    # On the instance, an older pytest would leave the method behind, to hide later patches.
    monkeypatch.setattr(
        type(pipelines), "_compile", lambda cache, x: compiled.append(x) or compile_shader(cache, x)
    )
    count, (result,) = dispatches(lambda: [program(*functions, a, b)])
    assert count == 1
    assert_same(result, expected)
    assert "_lerp" in compiled[-1].source or "_polar" in compiled[-1].source
    assert not compiled[-1].trusted


def test_an_index_out_of_range_stays_within_its_array(fusion):
    fusion("always")
    f = ext.elementwise("""
        fn f(i: u32) -> f32 { var table = array(1.0, 2.0, 3.0); table[i] += 1.0; return table[i]; }
    """)
    results = (f(xp.asarray([0, 1, 2, 3, 99, 2**30], dtype="u4") + 0) * 1).tolist()
    assert results[:3] == [2, 3, 4]
    assert {*results[3:]} <= {0, 1, 2, 3, 4}


def test_names_collide_neither_between_sources_nor_with_xgpus(fusion):
    fusion("always")
    source = """
        const p = %d.0;
        struct Parameters { p: f32, run: f32 }
        fn opaque_float32(x: f32) -> f32 { return x + p; }
        fn max(x: f32) -> Parameters { return Parameters(x, opaque_float32(x)); }
        fn main(run: f32) -> f32 { return max(run).p * max(run).run; }
    """
    first, second, x = ext.elementwise(source % 1), ext.elementwise(source % 2), small((9,))
    given = put(x)
    count, (result,) = dispatches(lambda: [xp.maximum(second(first(given)), 1) + first(given)])
    assert count == 1
    inner = x * (x + 1)
    assert_same(result, np.maximum(inner * (inner + 2), 1) + inner)


@pytest.mark.parametrize(
    "body",
    [
        "let a = array<vec2f, 4>(z, z, vec2<f32>(), z); return a[i];",
        "let a = array(z, z, vec2f(), z); return a[i];",
        "var a = array<complex64, 4>(); a[1] = z; return a[i];",
        "return vec2(Row(0, z.x, 0)[i], array<f32, 3>(0, z.y, 0)[i]);",
    ],
)
def test_a_type_may_be_spelt_in_any_way(body):
    """On Direct3D 12, naga defines a helper twice for a type that has two names."""
    source = f"alias Row = array<f32, 3>; fn f(z: complex64, i: u32) -> complex64 {{ {body} }}"
    z = small((9,), "complex64")
    assert_same(ext.elementwise(source)(put(z), 1), z)


def test_private_variables_start_anew_for_each_element():
    f = ext.elementwise("""
        var<private> state: u32 = 5;
        var<private> calls: vec2<u32>;
        fn next() -> u32 { calls.x++; state = state * 3u + calls.x; return state; }
        fn f(seed: u32) -> u32 { state += seed; next(); return next(); }""")
    seeds = np.arange(11, dtype="u4")
    assert_same(f(put(seeds)), ((seeds + 5) * 3 + 1) * 3 + 2)


def test_pickling():
    lerp = pickle.loads(pickle.dumps(ext.elementwise(LERP)))
    assert lerp(xp.zeros(2), 4, 0.5).tolist() == [2, 2]


def test_bad_calls_name_their_cause():
    f = ext.elementwise("fn pick(x: f32, n: uint8) -> f32 { return x * f32(n); }")
    x, n = xp.ones(3), xp.ones(3, dtype="i4")
    for arguments, error, text in [
        ((x,), TypeError, r"pick: takes \(x, n\), but got 1"),
        ((x, n, n), TypeError, "but got 3"),
        ((x, x), TypeError, "n is uint8, and a cast from float"),
        ((x, 1.5), TypeError, "n is uint8"),
        ((1j, n), TypeError, "x is float32"),
        ((x, 300), OverflowError, "300"),
        ((x, n[:2]), ValueError, "cannot be broadcast"),
        ((x, "3"), TypeError, "text"),
        ((x, n.to_device("cpu")), ValueError, "different devices"),
        ((x.to_device("cpu"), 1), ext.DeviceError, "cpu device"),
    ]:
        with pytest.raises(error, match=text):
            f(*arguments)
        assert f(x, 2).tolist() == [2, 2, 2]


def test_more_arrays_than_the_adapter_binds_is_an_error_and_no_fallback():
    with bindings(3, 4096), ext.fallback("allow"):
        with pytest.raises(ValueError, match=r"lerp: .* binds at most 3"):
            ext.elementwise(LERP)(*[xp.ones(5, dtype="f4") for _ in range(3)])
        assert ext.elementwise(LERP)(xp.ones(2, dtype="f4"), 3, 0.5).tolist() == [2, 2]
