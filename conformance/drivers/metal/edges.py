"""Calls at the edges of what Metal allows: many operands, many parameters, and 64-bit division."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

import xgpu as xp
from xgpu import ext

RNG = np.random.default_rng(0)


def values(*shape: int, dtype: Any = np.float32) -> Any:
    return RNG.integers(1, 9, shape).astype(dtype)


def compare(name: str, function: Callable[..., Any], *operands: Any, host: Any = None) -> None:
    """Only the rounding of sums could differ, and those of these small integers are exact."""
    result = function(xp, *map(xp.asarray, operands))
    np.testing.assert_array_equal(np.asarray(result), (host or function)(np, *operands), name)


def stencil(_: Any, x: Any) -> Any:
    corners = itertools.product(range(3), repeat=x.ndim)
    return sum(0.5 * x[tuple(slice(n, n + len(x) - 2) for n in corner)] for corner in corners)


def permutations(ns: Any, x: Any) -> Any:
    orders = np.random.default_rng(1).permuted(np.tile(np.arange(x.ndim), (16, 1)), axis=1)
    return sum(ns.transpose(x, order) for order in orders.tolist())


def many_operands() -> None:
    compare("concat", lambda ns, *x: ns.concatenate(x), *[values(400 + n) for n in range(30)])
    compare("sum", lambda _, *x: sum(x), *[values(1000) for _ in range(40)])
    for count in (26, 27, 28, 29):
        index = RNG.integers(0, count, 1000, dtype=np.int32)
        compare("choose", lambda ns, i, *x: ns.choose(i, x), index, *values(count, 1000))
    for count in (28, 29, 30):
        names = [f"a{n}" for n in range(count)]
        function = ext.elementwise(
            f"fn f({': f32, '.join(names)}: f32) -> f32 {{ return {' + '.join(names)}; }}"
        )
        try:
            total = function(*map(xp.asarray, operands := values(count, 100)))
        except ValueError as error:
            assert count > 28 and "binds at most 29" in str(error), error
        else:
            np.testing.assert_array_equal(np.asarray(total), operands.sum(axis=0))


def many_parameters() -> None:
    compare("stencil", stencil, values(8, 8, 8))
    compare("stencil of rank 4", stencil, values(6, 6, 6, 6))
    compare("qubits", permutations, values(*[2] * 14))
    # The first just fits the immediates, and the second does not.
    for count in (15, 16):
        matrices = {f"m{n}": values(16).tolist() for n in range(count)}
        shader = ext.Kernel(f"""
            struct Matrices {{ {": mat4x4f, ".join(matrices)}: mat4x4f }}
            @group(0) @binding(0) var<storage, read_write> x: array<f32>;
            var<immediate> given: Matrices;
            @compute @workgroup_size(1) fn last() {{ x[0] = given.m{count - 1}[3][3]; }}""")
        shader(x := xp.zeros(1, dtype=xp.float32), workgroups=1, **matrices)
        assert x.tolist() == matrices[f"m{count - 1}"][-1:]


def division() -> None:
    for dtype, name in (np.int64, "i64"), (np.uint64, "u64"):
        a, b = values(64, dtype=dtype) << 40, values(64, dtype=dtype) * 1001
        for function in "floor_divide", "remainder", "fmod", "gcd", "lcm":
            compare(function, lambda ns, a, b, name=function: getattr(ns, name)(a, b), a, b)
        for body in (
            "return a / b + a % b;",
            "var c = a; c /= b; var d = a; d %= b; return c + d;",
            "let v = vec2(a, a); return (v / b).x + (v % vec2(b, b)).y;",
        ):
            own = ext.elementwise(f"fn f(a: {name}, b: {name}) -> {name} {{ {body} }}")
            compare(body, lambda _, a, b, f=own: f(a, b), a, b, host=lambda _, a, b: a // b + a % b)
        shader = ext.Kernel(f"""
            @group(0) @binding(0) var<storage, read_write> x: array<{name}>;
            var<uniform> divisor: u32;
            @compute @workgroup_size(64) fn divide(@builtin(local_invocation_index) i: u32) {{
                x[i] /= {name}(divisor);
            }}""")
        shader(x := xp.asarray(a), divisor=7, workgroups=1)
        np.testing.assert_array_equal(np.asarray(x), a // 7)


if __name__ == "__main__":
    many_operands()
    many_parameters()
    division()
