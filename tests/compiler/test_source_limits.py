"""A source past a limit of size or nesting is refused before a compiler gets it."""

import pytest
from support import gpu

import xgpu as xp
from xgpu import ext


def function(body):
    return f"fn f(x: f32) -> f32 {{ {body} }}"


def calls(count, result):
    """Each function calls the one before, which `result` names as `g`."""
    bodies = ["x", *[result.replace("g", f"g{n}") for n in range(count)]]
    return "".join([f"fn g{n}(x: f32) -> f32 {{ return {x}; }}" for n, x in enumerate(bodies)])


def constants(count):
    chain = "".join([f"const c{n + 1} = c{n} + 1;" for n in range(count)])
    return f"const c0 = 0.0; {chain} fn f(x: f64) -> f32 {{ return f32(x) + c{count}; }}"


TOO_MUCH = {
    "characters": (function("return x;") + " " * 10**6, "1,000,000 characters"),
    "brackets": (function(f"return {'(' * 5000}x{')' * 5000};"), "nests more than 127"),
    "prefixes": (function(f"return {'- ' * 5000}x;"), "nests more than 127"),
    "blocks": (function(f"{'{' * 5000}{'}' * 5000} return x;"), "nests more than 127"),
    "types": (f"alias A = {'array<' * 500}f32{', 1>' * 500};", "nests more than 127"),
    "sum": (function(f"return x{' + x' * 50000};"), "chains more than 1,000"),
    "swizzles": (function(f"return vec2(x){'.yx' * 2000}.x;"), "chains more than 1,000"),
    "branches": (function(f"if x < 0 {{}}{' else if x < 1 {}' * 2000} return x;"), "chains more"),
    "constants": (constants(2000), "chain of more than 127"),
    "calls": (calls(2000, "g(x)"), "chain of more than 127"),
    "recursion": (function("return f(x);"), "`f` is recursive"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_no_compiler_gets_a_source_past_a_limit(monkeypatch, name):
    monkeypatch.setattr(gpu().pipelines, "complaint", pytest.fail)
    source, text = TOO_MUCH[name]
    with pytest.raises(ext.KernelError, match=text) as caught:
        ext.elementwise(source)
    assert len(str(caught.value)) < 1000


def test_calls_that_double_at_each_level_are_refused():
    with pytest.raises(ext.KernelError, match="once its calls are inlined"):
        ext.elementwise(calls(40, "g(x) + g(x + 1)"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (function(f"return {'(' * 120}x{')' * 120};"), 1),
        (function(f"return x{' + x' * 999};"), 1000),
        (constants(126), 127),
        (calls(100, "g(x) + 1"), 101),
    ],
    ids=["brackets", "sum", "constants", "calls"],
)
def test_a_source_within_the_limits_runs(source, expected):
    assert ext.elementwise(source)(xp.ones(1, dtype="f4")).tolist() == [expected]
