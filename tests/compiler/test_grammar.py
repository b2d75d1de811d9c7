"""Valid WGSL gives the same through `ext.Kernel` as through wgpu alone."""

import numpy as np
import pytest
from wgpu_alone import results

import xgpu as xp
from xgpu import ext

OUT = "@group(0) @binding(0) var<storage, read_write> o: array<u32>;\n"
MAIN = "@compute @workgroup_size(1) fn main() { o[0] = 1; }"


def entry(body, size="1", parameters=""):
    return f"@compute @workgroup_size({size}) fn main({parameters}) {{ {body} }}"


def check(source):
    out = xp.zeros(64, dtype="u4")
    ext.Kernel(source)(out, workgroups=1)
    expected = results(source, np.zeros(64, "u4"))
    assert out.tolist() == expected and any(expected)


@pytest.mark.parametrize(
    ("declarations", "body"),
    [
        ("", "// c\r o[0] = 1;\n"),
        ("", "// c\u2028 o[0] = 1;\n"),
        ("", "o[0] =\u200e 1;"),
        ("", "let e\u0301 = 1u; o[0] = e\u0301;"),
        ("", "let नाम = 1u; o[0] = नाम;"),
        ("@diagnostic(off, derivative_uniformity) fn f() -> u32 { return 2; }", "o[0] = f();"),
        ("@must_use fn f() -> u32 { return 2; }", "o[0] = f();"),
        ("override W = 0xFu;", "o[0] = W;"),
        ("const C = 3u; override W = C;", "o[0] = W;"),
        ("const C = 1.5; override W = C * 2;", "o[0] = u32(W);"),
        ("@id(7) override W: u32 = 3;", "o[0] = W;"),
        ("override A = 3; override B = A > 2;", "o[0] = u32(B);"),
        ("fn min(a: u32, b: u32) -> u32 { return 9; }", "o[0] = min(1u, 2u);"),
        ("alias vec3f = u32;", "let a: vec3f = 5; o[0] = a;"),
        ("const x = 5u;", "let x = x + 1; o[0] = x;"),
        (
            "const x = 5u; struct S { x: u32 }",
            "let s = S(2); let v = vec2u(1, 7); o[0] = s.x + x + v.x;",
        ),
        ("const K = 1u;", "switch o[1] + 1u { case K: { o[0] = 4; } default: { o[0] = 5; } }"),
        (
            "const K = 1u; const J = 2u;",
            "switch o[1] + 1u { case J, K { o[0] = 4; } default { o[0] = 5; } }",
        ),
        (
            "const K = 1u; const J = 2u;",
            "switch o[1] + 1u { case J, K: { o[0] = 4; } default: { o[0] = 5; } }",
        ),
        ("const n = 5u;", "var n: u32 = 2; o[0] = n;"),
        ("const n = 5u; fn f(n: u32) -> u32 { return n; }", "o[0] = f(3);"),
        ("", "let a = 5; let b = 2; o[0] = u32(a - -b);"),
        ("", "let a = 1u; let b = 2u; o[0] = u32((a < b) == (b > a));"),
        ("", "var a: array<vec2<u32> , 2>= array(vec2u(1), vec2u(2)); o[0] = a[1].x >> 1u;"),
        ("", "var a = 2u; let p = &a; o[0] = 8u / *p;"),
        ("", "var a = 3u; o[0] = 7u & *&a;"),
        ("", "o[0] = u32(1.e2 + 1.f + .5 + 0x1p1 + 0X1.8P1f + 1E1);"),
        ("", "o[0] = 0x1e+1;"),
        ("", "o[0] = vec2(1,2).y;"),
        ("const_assert 1 < 2; const_assert(2 >= 1);", "const_assert true; o[0] = 1;"),
        ("const B = 3 >= 2;", "o[0] = u32(B);"),
        ("var<workgroup> w: array<u32, 1 << 2>;", "w[3] = 2; o[0] = w[3];"),
        ("var<workgroup> w: array<u32, (8 >> 1)>;", "w[3] = 2; o[0] = w[3];"),
        ("var<workgroup> w: u32;", "w = 2; o[0] = workgroupUniformLoad(&w);"),
        ("fn run() -> u32 { return 3; }", "let p = 1u; let group = 2u; o[0] = run() + p + group;"),
        ("", "var i = 0u; loop { continuing { i++; break if i >= 3; } } o[0] = i;"),
        ("", "_ = o[0]; o[0] = 2;"),
        ("var<private> a = 3u;", "o[0] = a;"),
    ],
)
def test_declarations_and_statements(declarations, body):
    check(OUT + declarations + entry(body))


@pytest.mark.parametrize(
    ("declarations", "size"),
    [
        ("const Δ = 1u;", "Δ"),
        ("const N = 8 + -7 / 2;", "N"),
        ("const N = 4 + -7 % 3;", "N"),
        ("const N = ~0u >> 30u;", "N"),
        ("const B = true; const N = select(2, 4, B);", "N"),
        ("const S = array(2u, 4u);", "S[1]"),
        ("const A: f32 = 7; const N = u32(A / 2 * 2);", "N"),
        ("const S = vec2u(2, 1) * 2u;", "S.x, S.y"),
        ("const S = vec2u(2, 1) + vec2u(1, 1);", "S.x, S.y"),
        ("const S = vec3u(vec2u(2, 3), 1);", "S.x, S.y, S.z"),
        ("", "u32(pow(2.0, 2.0))"),
        ("", "0x4u"),
        ("override W = 4u;", "W"),
        ("const size = 2u; const group = 0; struct S { @size(16) a: u32 }", "size"),
        ("", "1, 1, 64"),
        ("const T = vec2u(4, 4) * 2;", "T.x"),
        ("const N: f32 = 100;", "u32(ceil(N / 16))"),
        ("struct S { n: u32 } const s = array(S(2), S(5));", "s[1].n"),
        ("", "countOneBits(0xF1u) + firstLeadingBit(9u)"),
        ("const N = u32(round(2.5)) + u32(3 > 2);", "N"),
        ("override W = 7; override H = W / 2;", "H"),
    ],
)
def test_the_size_of_a_workgroup(declarations, size):
    check(OUT + declarations + entry("o[i] = 1;", size, "@builtin(local_invocation_index) i: u32"))


@pytest.mark.parametrize(
    "source",
    [
        "@group(0,) @binding(0,) var<storage, read_write,> o: array<u32,>;"
        + entry("o[0] = 1;", "1,"),
        (OUT + entry("// c\n o[0] = 1;\n")).replace("\n", "\r\n"),
        "requires packed_4x8_integer_dot_product;"
        + OUT
        + entry("o[0] = dot4U8Packed(0x0102u, 0x0101u);"),
        "requires pointer_composite_access;"
        + OUT
        + entry("var v = vec2u(3); let p = &v; o[0] = p.x;"),
        "diagnostic(off, derivative_uniformity);" + OUT + MAIN,
        OUT
        + "const workgroup_id = 5u;"
        + entry("o[0] = workgroup_id + w.x;", "1", "@builtin(workgroup_id) w: vec3u"),
        OUT + ";;" + entry(";;o[0] = 1;;") + ";",
        OUT + "@ compute @ workgroup_size (1) fn main () { o [0] = max (1u, 2u); }",
        OUT + "/* a /* b */ c */" + entry("o[0] = 1; /* // */ o[1] = 2;"),
    ],
)
def test_whole_sources(source):
    check(source)


def run(declarations, body, *arrays, **scalars):
    out = xp.full(1, 99, dtype="u4")
    ext.Kernel(OUT + declarations + entry(body))(out, *arrays, workgroups=1, **scalars)
    return int(out[0])


@pytest.mark.parametrize(
    "body",
    [
        "o[0] = arrayLength(&list.items);",
        "o[0] = arrayLength((&(list).items));",
        "let p = &list; let q = &(*p).items; o[0] = arrayLength(q);",
    ],
)
def test_an_empty_array_has_no_length_however_it_is_reached(body):
    wrapped = "struct List { items: array<u32> } @group(0) @binding(1) var<storage> list: List;"
    assert [run(wrapped, body, xp.zeros(n, dtype="u4")) for n in (0, 3)] == [0, 3]


def test_an_override_has_the_type_of_its_default():
    declared, body = "override A = 1.5; override S = A * 2;", "o[0] = u32(S / 2 * 100);"
    given = [{}, {"S": 3}, {"S": 0.5}, {"A": 0.25}]
    assert [run(declared, body, **scalars) for scalars in given] == [150, 150, 25, 25]


@pytest.mark.parametrize("override", ["override N: u32;", "override N = 0u;"])
def test_a_source_need_only_be_valid_for_the_overrides_that_it_is_given(override):
    declared = f"{override} var<workgroup> own: array<u32, N / 2>;"
    assert run(declared, "own[1] = 2; o[0] = own[1];", N=4) == 2
    with pytest.raises(ext.KernelError, match="line 2"):
        run(declared, "own[1] = 2; o[0] = own[1];", N=1)
    with pytest.raises(ext.KernelError, match="`missing`"):
        ext.Kernel(OUT + declared + entry("o[0] = missing;"))


@pytest.mark.parametrize("line_break", [*"\n\v\f\r\x85\u2028\u2029", "\r\n"])
def test_every_line_break_ends_a_comment_and_counts_in_an_error(line_break):
    source = f"fn f(x: f32) -> f32 {{ var y = x; // twice{line_break}\ty *= 2; return y; }}"
    assert ext.elementwise(source)(xp.ones(2, dtype="f4")).tolist() == [2, 2]
    with pytest.raises(ext.KernelError, match="line 2, column 7"):
        ext.elementwise(source.replace("*= 2", "*= z"))
