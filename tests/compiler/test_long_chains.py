"""A user's long chains reach the compilers in short pieces, and keep their meaning."""

import pytest
from support import gpu

import xgpu as xp
from xgpu import ext
from xgpu._compiler.user.adapting import prefix_of
from xgpu._compiler.user.function import function_of

HELPERS = """
var<private> count: i32;
fn next() -> i32 { count++; return count; }
fn seen() -> i32 { return count; }
fn bump(n: ptr<function, i32>) -> i32 { *n += 1; return 0; }
"""
INPUTS = [0, 1, 31, 32, 33, 64, 96, 99, 100, 101]
ZEROS = " + x - x" * 50
BRANCHES = " else ".join([f"if x == {n} {{ return {3 * n}; }}" for n in range(100)])
COUNTED = " else ".join([f"if next() > x {{ y += {n}; }}" for n in range(1, 61)])

CASES = {
    "difference": (f"return 7{' - x' * 100};", lambda x: 7 - 100 * x),
    "two chains": (f"return (x{ZEROS}) * max(2{ZEROS}, 1){ZEROS};", lambda x: 2 * x),
    "shadowing": (f"{{ let x = x + 1{ZEROS}; return x{ZEROS}; }}", lambda x: x + 1),
    "declaration": (f"var y = next(){ZEROS} - next(); return y;", lambda x: -1),
    "calls in order": (
        f"var y = array(0, 0); y[x % 2] = next(){' - next()' * 99}; return y[x % 2];",
        lambda x: 2 - 5050,
    ),
    "short circuits": (
        f"let all = next() < x{' && next() < x' * 69}; return count;",
        lambda x: min(max(x, 1), 70),
    ),
    "guarded sum": (f"return i32(x > 1 && seen() + x{ZEROS} < 99);", lambda x: int(1 < x < 99)),
    "while": (f"var n = 0; while n{ZEROS} < x {{n++; continue;}} return n;", lambda x: x),
    "for": (
        f"for (var n = 1{ZEROS}; next() + n{ZEROS} < x; n++) {{ let n = 0; }} return count;",
        lambda x: max(1, (x + 1) // 2),
    ),
    "break if": (
        f"var n = 0; loop {{ continuing {{ n++; break if n{ZEROS} > x; }} }} return n;",
        lambda x: x + 1,
    ),
    "switch": (
        f"switch x{ZEROS} {{ case 1: {{ return 5; }} default: {{ return 6; }} }}",
        lambda x: 5 if x == 1 else 6,
    ),
    "conditions": (
        f"if next(){ZEROS} > x {{}} else if next(){ZEROS} > x {{}} else {{ count = 9; }}"
        "return count;",
        lambda x: x + 1 if x < 2 else 9,
    ),
    "branches": (f"{BRANCHES} else {{ return -1; }}", lambda x: 3 * x if x < 100 else -1),
    "one branch runs": (
        f"var y = 0; {COUNTED}return 100 * y + count;",
        lambda x: 101 * (x + 1) if x < 60 else 60,
    ),
    "read first": (f"return count + (next(){ZEROS});", lambda x: 1),
    "call first": (f"return seen() + (next(){ZEROS});", lambda x: 1),
    "write first": (f"var n = x; return bump(&n) + (n{ZEROS});", lambda x: x + 1),
    "skipped call": (f"let b = x > 1 && next(){ZEROS} > 0; return count;", lambda x: int(x > 1)),
    "vectors": (f"return(vec2(next(), 2){ZEROS}).y;", lambda x: 2),
    "no spaces": (f"return(x){ZEROS.replace(' ', '')};", lambda x: x),
    "update": (f"var n = 0; for (; n < x; n = n + 1{ZEROS}) {{}} return n;", lambda x: x),
    "abstract start": (
        f"return i32(4000000000{' - 1' * 100} - 3999999900 + u32(x){' + u32(x)' * 99});",
        lambda x: 100 * x,
    ),
    "constant": (
        f"const n = 1{' + 1' * 99}; const m = n / 50; return array<i32, m>()[x % m] + n;",
        lambda x: 100,
    ),
}


def function(body):
    return f"{HELPERS} fn f(x: i32) -> i32 {{ {body} }}"


def longest_chain(source):
    """Of `else if`s, or of operators that are not constant and have no call between them."""
    module = function_of(gpu(), source).module
    lengths = {}
    for node in reversed([*module.typed(module.named[prefix_of(source) + "f"]).walk()]):
        if node.kind == "if":
            lengths[node] = len(node.parts)
        elif node.kind in ("binary", "parentheses") and node.value is None:
            lengths[node] = 1 + max(lengths.get(x, 0) for x in node.parts)
    return max(lengths.values())


@pytest.mark.parametrize("name", CASES)
def test_a_long_chain_keeps_its_meaning(name):
    body, expected = CASES[name]
    found = ext.elementwise(function(body))(xp.asarray(INPUTS, dtype="i4"))
    assert found.tolist() == list(map(expected, INPUTS))
    assert longest_chain(function(body)) < 40


def test_a_shader_sums_in_order():
    terms = " + ".join([f"atomicAdd(&count, 1u) * {n}u" for n in range(100)])
    kernel = ext.Kernel(f"""
        @group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
        @group(0) @binding(1) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {{ out[0] = {terms}; }}
    """)
    count, out = xp.zeros(1, dtype="u4"), xp.zeros(1, dtype="u4")
    kernel(count, out, workgroups=1)
    assert (count.tolist(), out.tolist()) == ([100], [sum(n * n for n in range(100))])


def test_a_mistake_in_a_long_chain_has_its_place():
    source = f"fn f(x: i32) -> i32 {{ return x{ZEROS}\n + wrong{ZEROS}; }}"
    with pytest.raises(ext.KernelError, match="wrong") as caught:
        ext.elementwise(source)
    assert (caught.value.line, caught.value.column) == (2, 4)


@pytest.mark.parametrize("dtype", ["i64", pytest.param("f64", marks=pytest.mark.f64)])
def test_long_chains_of_wide_types(dtype):
    source = f"""
        fn g(x: {dtype}) -> {dtype} {{ return x{" + x" * 33}; }}
        fn f(x: {dtype}) -> {dtype} {{ return g(x){" + x" * 33}; }}
    """
    x = xp.asarray([2**40 + 1], dtype=f"{dtype[0]}8")
    assert ext.elementwise(source)(x).tolist() == [67 * (2**40 + 1)]
