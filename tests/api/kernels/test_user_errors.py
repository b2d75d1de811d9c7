"""A user's WGSL that does not compile. In these sources, `$` marks where the error must point."""

import pickle

import pytest
from support import DEVICE

import xgpu as xp
from xgpu import ext

OUT = "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n"
ENTRY = "@compute @workgroup_size(1) fn main() {}"


def check(make, marked, text):
    before = marked[: marked.index("$")].split("\n")
    source = marked.replace("$", "")
    with pytest.raises(ext.KernelError, match=text) as caught:
        make(source)
    error = caught.value
    assert (error.line, error.column) == (len(before), len(before[-1]) + 1), str(error)
    assert str(error).startswith(f"line {error.line}, column {error.column}: ")
    assert source.split("\n")[error.line - 1].strip() in str(error)
    assert "user" not in str(error)
    assert float(xp.sum(xp.ones(3))) == 3


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("let y = helper(x) + $missing;", "missing"),
        ("/* a /* nested */\n comment */ let é = helper(x) * $exp_float33(x);", "exp_float33"),
        ("let y = x\n $let z = y;", "expected `;`"),
        ("let y = (x + 1$;", r"expected `\)`"),
        ("let y = 1u;\n if x > 0 {\n $return y;\n }", "does not match the declared return type"),
        ("var y = 1u;\n $y = x;", "cannot convert"),
        ("let y = 1u;\n $y = 2u;", "left-hand side"),
        ("let y = 1u;\n let $y = x;", "redefinition of `y`"),
        ("let y = 1u;\n let z = $helper(y);", "wrong type"),
        ("let y = 1u;\n let z = $x * y;", "Multiply.* f32.* u32"),
        (
            "switch 1 {\n case 1: {\n for (var i = 0; i < 2; i++) {\n $if x {} } }\n default {} }",
            "if",
        ),
        ("let y = $exp_float32(1u, 2);", "exp_float32|[Aa]rgument"),
        ("$/* never closed", "never closed"),
    ],
)
def test_errors_in_a_function_have_the_users_place(body, text):
    source = f"""
        fn helper(x: f32) -> f32 {{ return exp_float32(x); }} // a comment
        fn f(x: f32) -> f32 {{
            {body}
            return x;
        }}
        fn g(x: f32) -> f32 {{ return f(x); }}"""
    check(ext.elementwise, source, text)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("fn f(x: f32) -> f32 {\n if x > 0 { return x; }\n$}", "without a `return`"),
        ("fn f(x: f32) -> f32 ${\n return x;", "never closed"),
        ("fn f(x: f32) -> f32 { return x; }\n$}", "closes nothing"),
        ("\n$def f(x): return x", "expected a declaration, found `def`"),
        ("const a = 1\n$fn f(x: f32) -> f32 { return x; }", "expected `;`"),
        ("const a = 1;\nconst b = $c;\nfn f(x: f32) -> f32 { return x; }", "`c`"),
        ("fn g() {}\nfn f(x: $float) -> f32 { return x; }", "float"),
        ("fn f(x $f32) -> f32 { return x; }", "expected `:`"),
        ("fn f(x: $vec3f) -> f32 { return x.x; }", "not a dtype"),
        (
            "struct S { a: f32, b: $array<f32, 2> }\nfn f(x: f32) -> S { return S(); }",
            "not a dtype",
        ),
        ("fn $f(x: f32) {}", "return a value"),
        ("fn $f() -> f32 { return 1; }", "take a parameter"),
        ("enable $f16;\nfn f(x: f16) -> f16 { return x; }", "float16"),
        ("var<workgroup> $a: f32;\nfn f(x: f32) -> f32 { return a; }", "use a Kernel"),
        ("override $a: f32;\nfn f(x: f32) -> f32 { return a; }", "no input but its parameters"),
        ("fn f(x: f64) -> f64 {\n let y = x * 2;\n return $z;\n}", "`z`"),
    ],
)
def test_errors_around_a_function_have_the_users_place(source, text):
    check(ext.elementwise, source, text)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (OUT + "@compute @workgroup_size(1)\nfn main() {\n out[0] = $oops;\n}", "oops"),
        ("@group(0) @binding(0) var<storage> a: f32;\nfn f() {\n $a = 1; }" + ENTRY, "store"),
        ("@group(0) @binding(0) $var<storage> a: array<bool>;" + ENTRY, "HOST_SHAREABLE"),
        (OUT + "var<storage> $b: f32;" + ENTRY, "needs a @group and a @binding"),
        (OUT + "@group(0) @binding(0) var<storage> $b: f32;" + ENTRY, "`out` has this binding"),
        ("@group(0) @binding(0) var $t: texture_2d<f32>;" + ENTRY, "textures"),
        (ENTRY + "\n@compute @workgroup_size(1) fn $other() {}", "a second"),
        ("@compute fn $main() {}", "needs a @workgroup_size"),
        ("@compute @workgroup_size($64, 64) fn main() {}", "threads"),
        ("@compute @workgroup_size($size) fn main() {}", "cannot work this number out"),
        ("@compute @workgroup_size(1) fn main($i: u32) {}", "builtins"),
        ("@compute @workgroup_size(1) fn main(@builtin(workgroup_id) i: $u32) {}", "is a vec3u"),
        ("var<workgroup> $tile: array<vec4f, 65536>;" + ENTRY, "1,048,576 bytes"),
        ("var<workgroup> $done: bool;" + ENTRY, "use a u32"),
        ("var<uniform> $table: array<vec4f, 200>;" + ENTRY, "use a storage array"),
        ("var<uniform> $workgroups: u32;" + ENTRY, "names the grid"),
    ],
)
def test_errors_in_a_shader_have_the_users_place(source, text):
    check(ext.Kernel, source, text)


def test_a_mismatch_with_float64_has_its_line_on_every_adapter():
    with pytest.raises(ext.KernelError, match=r"line 3, .*(wrong type|Add)"):
        ext.elementwise("fn f(x: f64, y: f32) -> f64 {\n let z = x * 2;\n return z + y;\n}")


def test_a_source_with_any_token_left_out_raises_nothing_else():
    text = """
        struct S { a : f64 , b : array < u32 , 2 > } const n = 2 ; override k : u32 = 1 ;
        @ group ( 0 ) @ binding ( 0 ) var < storage , read_write > s : S ;
        @ compute @ workgroup_size ( n ) fn main ( @ builtin ( workgroup_id ) i : vec3u ) {
            s . a = sqrt ( s . a ) ;
        }"""
    source = text.split()
    ext.Kernel(" ".join(source))
    refused = 0
    for index in range(len(source)):
        try:
            ext.Kernel(" ".join(source[:index] + source[index + 1 :]))
        except ext.KernelError:
            refused += 1
    assert refused >= len(source) - 3


def test_sources_with_nothing_to_run():
    with pytest.raises(ext.KernelError, match="no function"):
        ext.elementwise("")
    with pytest.raises(ext.KernelError, match="@compute"):
        ext.Kernel("fn f() {}")
    with pytest.raises(TypeError, match="must be a str"):
        ext.Kernel(b"")


def test_a_source_that_is_written_on_the_cpu_is_checked_at_its_first_call():
    with ext.Device("cpu"):
        f = ext.elementwise("fn f(x: f32) -> f32 { return y; }")
    with pytest.raises(ext.KernelError, match="line 1, column 30") as caught:
        f(xp.ones(2, device=DEVICE))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.line, copy.column) == (str(caught.value), 1, 30)
