"""A user's function runs on real elements only, whichever kernel it is fused into."""

import re

import numpy as np
import pytest
from support import assert_same

import xgpu as xp
from xgpu import ext
from xgpu._runtime.pipelines import PipelineCache

# No real element is zero, and all that lies around them is.
IDENTITY = "fn same(x: f32) -> f32 { if x == 0.0 { return 7654321.0; } return x; }"


@pytest.fixture
def same(monkeypatch, fusion):
    """The identity. If it is ever given a zero, what its workgroup stores afterwards is spoilt."""
    compile_shader = PipelineCache._compile

    def with_alarm(cache, shader):
        source, count = re.subn(r"(?=return 7654321)", "atomicStore(&alarm[0], 1u);", shader.source)
        if count:
            source = re.sub(r"(\] = value);", r"\1 + atomicLoad(&alarm[0]);", source)
            reset = "if thread == 0u { atomicStore(&alarm[0], 0u); } workgroupBarrier();"
            source = re.sub(r"(?=let group = p.first_group)", reset, source)
            source += "\nvar<workgroup> alarm: array<atomic<u32>, 1>;"
        return compile_shader(cache, shader._replace(source=source))

    fusion("always")
    monkeypatch.setattr(PipelineCache, "_compile", with_alarm)
    return ext.elementwise(IDENTITY)


def among_zeros(*shape):
    values = np.random.default_rng(0).integers(1, 4, shape).astype(np.float32)
    padded = np.zeros([extent // 4 * 4 + 12 for extent in shape], np.float32)
    inside = tuple(slice(4, 4 + extent) for extent in shape)
    padded[inside] = values
    return xp.asarray(padded)[inside], values


def written(ns, f, x):
    y = ns.ones(x.size + 2, dtype=x.dtype)
    y[1:-1] = f(x)
    return y * 2


def scattered(ns, f, x):
    y = ns.ones(x.size, dtype=x.dtype)
    y[ns.arange(x.size, dtype=ns.int32)[::-1]] = f(x)
    return y


CASES = {
    "map": ((5,), lambda ns, f, x: f(x)),
    "map of rows": ((18, 21), lambda ns, f, x: f(x.T) + x.T),
    "sum": ((37,), lambda ns, f, x: ns.sum(f(x))),
    "sums of rows": ((5, 7), lambda ns, f, x: ns.sum(f(x), axis=1)),
    "sums of columns": ((5, 7), lambda ns, f, x: ns.sum(f(x), axis=0)),
    "after sums": ((5, 7), lambda ns, f, x: f(ns.sum(x, axis=0))),
    "between sums": ((5, 7), lambda ns, f, x: ns.sum(x * f(ns.max(x, axis=0)), axis=0)),
    "after a product": ((70, 67), lambda ns, f, x: f(x.T @ x) + f(x[1:68])),
    "concat": ((101,), lambda ns, f, x: ns.concatenate([x[:3], f(x), f(x[:50])])),
    "stack": ((101,), lambda ns, f, x: ns.stack([f(x), x, f(x + 1)]) + 1),
    "pad": ((9, 9), lambda ns, f, x: ns.pad(f(x), 2) + 1),
    "roll": ((101,), lambda ns, f, x: ns.roll(f(x), 7) + 1),
    "triangle": ((9, 9), lambda ns, f, x: ns.triu(f(x)) + 1),
    "take": ((101,), lambda ns, f, x: ns.take(f(x), ns.arange(-9, 120, dtype="i4"), mode="clip")),
    "write to a slice": ((101,), written),
    "scatter": ((101,), scattered),
}


@pytest.mark.parametrize("case", CASES)
def test_a_function_sees_only_real_elements(same, case):
    shape, program = CASES[case]
    x, values = among_zeros(*shape)
    assert_same(program(xp, same, x), program(np, lambda x: x, values))


def test_the_alarm_shows_a_zero(same):
    assert same(xp.asarray(np.float32([1, 0, 1]))).tolist()[::2] != [1, 1]


def test_a_function_still_fuses_with_a_write_to_a_slice(same):
    (x, values), y = among_zeros(101), xp.asarray(np.ones(103, np.float32))
    with ext.record() as ledger:
        y[1:-1] = same(x)
        ext.evaluate(y)
    assert ledger.dispatches == 1
    assert_same(y[1:-1], values)
