"""Users' 64-bit types mean the same on the adapter, in software, and in the interpreter."""

import numpy as np
import pytest
from support import DEVICE, adapter

import xgpu as xp
from xgpu import ext
from xgpu._compiler import binding

X = np.array([0.3, 1.7, -2.5, 4.0])
TABLE = "const C = array(0.1, 0.2);"
BUMP = "var<private> p: f64 = 1; fn bump() -> f64 { p += 10; return 2; }"
CHANGE = "fn change(p: ptr<function, f64>) -> f64 { *p = 100; return 1; }"
TOTAL = "fn total(p: ptr<function, array<f64, 2>>) -> f64 { return p[0] + p[1]; }"
COUNT = "var<private> n: u32; fn next() -> u32 { n++; return n; }"
ZERO = "let z = i64(x > 9); let u = u64(z);"


@pytest.fixture(scope="module", params=["adapter", "software", "interpreter"])
def device(request):
    """A wgpu device that is opened with no features has no 64-bit types."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "interpreter":
            patch.setattr(binding, "interprets", lambda info, template, steps: True)
        if request.param == "adapter":
            yield DEVICE.with_precision("f64")
        else:
            yield ext.Device(adapter().handle.request_device_sync(), "f64")


def function(before, body):
    return ext.elementwise(f"{before}\nfn f(x: f64) -> f64 {{ {body} }}")


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        (TOTAL, "var v = array<f64, 2>(x, x + 1); return total(&v);", X + (X + 1)),
        ("", "var v = vec2(x, 1); let p = &v; p.x += 2; return p.yx.y + p[1];", X + 2 + 1),
        (TABLE, "return x * f64(C[1]) + C[0];", X * 0.2 + 0.1),
        ("const K = floor(123456789.5);", "return x * f64(K);", X * 123456789),
        ("", "return x * f64(inverseSqrt(2.0)) * f64(length(vec2(0.3, 0.4)));", X / 8**0.5),
        ("const A: f64 = 1.0 / 3.0; const B = A * 2;", "return x * B;", X * (2 / 3)),
        ("const M = mat2x2(0.1, 0.2, 0.3, 0.4);", "return x * (M * vec2(1, 2)).x;", X * 0.7),
        ("", "return x * 0x1.8p1 * (7 % 4) + f64(-7 / 2);", X * 9 - 3),
        ("", "const_assert 1 < 2; let v = vec2<f64>(x, 2); return v.r * v.g;", X * 2),
        ("", "return (vec3<f64>(x) * vec3(vec2(1, 2), 3)).z;", X * 3),
        (
            "",
            "return x + f64((mat2x2f(1, 2, 3, 4) * vec2(modf(f32(x)).whole, 0)).y);",
            X + 2 * np.trunc(X),
        ),
        (BUMP, "return p + bump() + x;", 3 + X),
        (CHANGE, "var y = x; return y + change(&y) + y;", X + 1 + 100),
        (COUNT, "var a = array(x, x, x); a[next()] += 1; return a[1] + f64(n);", X + 1 + 1),
        ("", "let vec2u = x; let add_binary64 = x; return vec2u + add_binary64;", X * 2),
        ("", f"{ZERO} return f64((z - 7) % z + (z - 7) / z + i64((u + 5) / u));", -2),
        ("", f"{ZERO} return f64(((z + 1) << (u32(z) + 65)) + ((z + 8) >> (u32(z) + 66)));", 4),
        ("", f"{ZERO} var n = u + 3; n <<= u32(z) + 66; n >>= u32(z) | 129; return f64(n);", 6),
        ("", f"{ZERO} let v = vec2(z + 1) << (vec2u(64, 67) + u32(z)); return f64(v.x + v.y);", 9),
        ("", f"{ZERO} let n = 65u; return f64((u + 1) << u32((u + 1) << n));", 4),
        ("", "return f64(u64(f32(x))) + f64(bool(x));", np.trunc(X).clip(0) + 1),
        ("", "return f64(floor_divide_int64(i64(x), 2));", np.trunc(X) // 2),
    ],
)
def test_results_follow_wgsl(device, before, body, expected):
    with device:
        result = function(before, body)(xp.asarray(X))
    np.testing.assert_allclose(ext.gather(result), expected, rtol=1e-14)


def test_the_count_of_a_shift_is_masked_for_drivers_that_do_not():
    f = ext.elementwise("fn f(x: u64, n: u32) -> u64 { return x << n; }")
    with ext.profile() as profile:
        assert f(xp.asarray([3], "uint64"), xp.asarray([65], "uint32")).tolist() == [6]
    assert any("u32(63) & (" in kernel.wgsl for kernel in profile.kernels)


def test_deep_and_long_expressions(device):
    nested, total = "n ^ (" * 120 + "n" + ")" * 120, " ^ ".join(["n"] * 201)
    with device:
        f = function("", f"let n = u64(x); return f64(({nested}) + ({total}));")
        assert f(xp.asarray([1.0])).tolist() == [2]


@pytest.mark.parametrize(
    "body", ["return x + 1f;", "return x + i64(x);", "let n: i64 = x; return x;"]
)
def test_types_do_not_mix_though_their_words_would(device, body):
    with device, pytest.raises(ext.KernelError, match="line 2"):
        function("", body)
