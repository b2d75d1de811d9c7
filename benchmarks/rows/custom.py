"""A user's own kernels, each beside the same built-in expression, which it should match.

Other libraries run the expression in every row.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from benchmarks.row import Row, arrays
from benchmarks.rows.core import N

LERP = "fn lerp(a: f32, b: f32) -> f32 { return a + (b - a) * 0.3; }"
WAVE = "fn wave(a: f32, b: f32) -> f32 { return sin_float32(a) * exp_float32(-b * b); }"
LERP_SHADER = """
@group(0) @binding(0) var<storage> a: array<vec4f>;
@group(0) @binding(1) var<storage> b: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4f>;

@compute @workgroup_size(256)
fn lerp(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&out) { out[id.x] = a[id.x] + (b[id.x] - a[id.x]) * 0.3; }
}
"""


def lerp(xp: Any, a: Any, b: Any) -> Any:
    return a + (b - a) * 0.3


def wave(xp: Any, a: Any, b: Any) -> Any:
    return xp.sin(a) * xp.exp(-b * b)


@cache
def _compiled(make: Callable[[str], Any], source: str) -> Any:
    return make(source)


def own(source: str, expression: Callable[..., Any]) -> Callable[..., Any]:
    def work(xp: Any, a: Any, b: Any) -> Any:
        if not hasattr(xp, "ext"):
            return expression(xp, a, b)
        return _compiled(xp.ext.elementwise, source)(a, b)

    return work


def summed(work: Callable[..., Any]) -> Callable[..., Any]:
    return lambda xp, a, b: xp.sum(work(xp, a * 2, b) ** 2)


def lerp_shader(xp: Any, a: Any, b: Any) -> Any:
    count = a.shape[0] // 4 * 4
    a, b = a[:count], b[:count]
    if not hasattr(xp, "ext"):
        return lerp(xp, a, b)
    out = xp.empty_like(a)
    _compiled(xp.ext.Kernel, LERP_SHADER)(a, b, out, workgroups=-(-count // 1024))
    return out


ROWS = [
    Row(f"custom-{name}", title, arrays(N, N), work, traffic=traffic)
    for name, title, work, traffic in [
        ("lerp-built-in", "`a + (b - a) * 0.3`", lerp, 1.5),
        ("lerp", "the same by `elementwise`", own(LERP, lerp), 1.5),
        ("lerp-shader", "the same by `Kernel`", lerp_shader, 1.5),
        ("wave-built-in", "`sin(a) * exp(-b * b)`", wave, 1.5),
        ("wave", "the same by `elementwise`", own(WAVE, wave), 1.5),
        ("sum-built-in", "`sum(lerp(2 * a, b) ** 2)`", summed(lerp), 1),
        ("sum", "the same with `lerp` by `elementwise`", summed(own(LERP, lerp)), 1),
    ]
]
