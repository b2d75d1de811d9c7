"""`Profile.kernels`: each kernel's WGSL, and why it was not fused with its neighbour."""

import re

import numpy as np
import pytest
from interpreters import run
from support import ROOT, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._engine import steps
from xgpu._engine.fusion import costs, planning
from xgpu._engine.fusion.reasons import Reason
from xgpu._runtime.errors import Refused


@pytest.fixture
def x():
    return put(sample((32, 32), "float32", small=True))


def kernels_of(program, *arrays):
    with ext.record() as ledger, ext.profile() as profile:
        _results = program(*arrays)
    assert sum(kernel.dispatches for kernel in profile.kernels) == ledger.dispatches
    return profile.kernels


def reasons_of(program, *arrays):
    return [(k.name, k.neighbour, k.reason) for k in kernels_of(program, *arrays)]


def test_a_fused_kernel_gives_the_shader_that_ran(x, fusion):
    fusion("always")
    (kernel,) = kernels_of(lambda: xp.exp(x * 2))
    assert (kernel.name, kernel.neighbour, kernel.reason) == ("multiply + exp", "", "READ")
    assert "exp_float32" in kernel.wgsl and "multiply_float32" in kernel.wgsl
    assert "@compute" in kernel.wgsl and kernel.line.startswith(__file__)
    assert kernel.explanation in str(kernel) and "@compute" not in repr(kernel)


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (lambda x: xp.sort(x * 2), ("multiply", "sort", "TEMPLATE")),
        (lambda x: xp.sort(x) * 2, ("sort", "multiply", "TEMPLATE")),
        (lambda x: (x @ x).T + x, ("matmul", "add", "INDEXING")),
        (lambda x: (x @ x)[:5] + 1, ("matmul", "add", "SHAPE")),
        (lambda x: (x + 1, x[:5] * 2), ("add", "multiply", "SHAPE")),
        (lambda x: ((y := x + 1), y[:5] * 2), ("add", "multiply", "COVERAGE")),
        (lambda x: x[:5] - xp.max(x, axis=0), ("max", "subtract", "ROWS")),
        (lambda x: xp.diff(xp.sum(x, axis=1)), ("sum", "diff", "RECOMPUTATION")),
        (lambda x: xp.sort(x @ x), ("matmul", "sort", "TEMPLATE")),
        (lambda x: xp.logaddexp(x, 3) * 2, ("logaddexp", "multiply", "LOOP")),
    ],
)
def test_the_reason_names_what_keeps_two_kernels_apart(x, fusion, program, expected):
    fusion("always")
    first, last = reasons_of(program, x)
    assert first == expected and last[1:] == ("", "READ")


def test_large_work_has_reasons_of_its_own(fusion):
    fusion("auto")
    a, b = (put(np.ones(3 << 20, "float32")) for _ in range(2))
    assert reasons_of(lambda: (a + 1, b * 2))[0] == ("add", "multiply", "UNRELATED")
    assert reasons_of(lambda: xp.max(a))[0] == ("max", "max", "LONG_REDUCTION")


def test_a_call_that_starts_at_once_says_so(x, fusion, monkeypatch):
    monkeypatch.setattr(steps, "PROMPT_BYTES", x.nbytes)
    fusion("auto")
    assert reasons_of(lambda: xp.sort(x) * 2)[0] == ("sort", "multiply", "COSTLY")


def test_the_neighbour_is_the_reader_even_if_another_kernel_runs_between(x, fusion):
    fusion("always")

    def program():
        doubled, other = x * 2, xp.sum(x[:5])
        return xp.sort(doubled), other

    assert reasons_of(program)[0] == ("multiply", "sort", "TEMPLATE")


@pytest.mark.parametrize(
    ("limit", "value", "reason"), [("MAX_WEIGHT", 3, "CODE_SIZE"), ("MAX_LEAVES", 1, "OPERANDS")]
)
def test_a_full_kernel_says_which_limit_it_met(x, fusion, monkeypatch, limit, value, reason):
    fusion("always")
    monkeypatch.setattr(costs, limit, value)
    assert reasons_of(lambda: xp.exp(x * 2))[0] == ("multiply", "exp", reason)


def test_small_work_says_so_until_it_has_been_repeated(x, fusion):
    fusion("auto")

    def program():
        for _ in range(150):
            ext.evaluate(xp.abs(x * 2))

    assert reasons_of(program)[0] == ("multiply", "abs", "TOO_SMALL")
    assert {name for name, _, _ in reasons_of(program)} == {"multiply + abs"}


def test_a_product_of_a_first_run_is_too_new_to_take_its_map(fusion):
    fusion("auto")
    tall = put(sample((1024, 2), "float32"))
    assert reasons_of(lambda: tall @ tall.T + 1)[0] == ("matmul", "add", "TOO_NEW")


def test_a_read_between_two_calls_is_the_reason(x, fusion):
    fusion("always")

    def program():
        ext.evaluate(y := x * 2)
        return xp.abs(y)

    assert reasons_of(program) == [("multiply", "abs", "READ"), ("abs", "", "READ")]


def test_a_long_loop_is_cut(x, fusion):
    fusion("auto")

    def program(y):
        for _ in range(110):
            y = -y
        return y

    assert {reason for *_, reason in reasons_of(program, x)} == {"TOO_SMALL", "CUT", "READ"}


def test_with_fusion_off_that_is_the_reason(x, fusion):
    fusion("off")
    assert reasons_of(lambda: xp.abs(x * 2))[0] == ("multiply", "abs", "OFF")


def test_a_refused_plan_is_the_reason(x, fusion, monkeypatch):
    def refuse(*_):
        raise Refused(ext.Refusal.FAILED, "refused")

    fusion("always")
    monkeypatch.setattr(planning, "bound_launches", refuse)
    assert reasons_of(lambda: xp.abs(x * 2))[0] == ("multiply", "abs", "FAILED")


def test_each_shader_of_a_call_has_its_own_entry(fusion):
    fusion("auto")
    kernels = kernels_of(xp.sort, put(sample(20_000, "int32")))
    assert len({kernel.wgsl for kernel in kernels}) == len(kernels) > 1
    assert sorted({kernel.reason for kernel in kernels}) == ["PASSES", "READ"]


def test_a_call_on_empty_arrays_is_no_neighbour(x, fusion):
    fusion("auto")
    assert reasons_of(lambda: (x * 2, x[:0] + 1, -x, x[:0] - 1)) == [
        ("multiply", "negative", "TOO_SMALL"),
        ("negative", "", "READ"),
    ]


def test_a_plan_from_the_disk_has_the_same_shaders_and_reasons(tmp_path):
    program = """
        from xgpu._engine.fusion import planning
        planned, fuse = [], planning.fuse
        planning.fuse = lambda *arguments: planned.append(1) or fuse(*arguments)
        x = ramp(64).reshape(8, 8)
        with ext.profile() as profile:
            y = xp.sort(x * 2 + 1)[:3] - 1
        print(len(planned), [(k.name, k.neighbour, k.reason, k.wgsl) for k in profile.kernels])
        """
    first, second = [run(program, XGPU_CACHE=str(tmp_path), XGPU_FUSION="always") for _ in "12"]
    assert (first[0], second[0]) == ("1", "0") and first[1:] == second[1:]
    assert "'multiply + add', 'sort', 'TEMPLATE'" in second and "@compute" in second


def test_the_docs_explain_every_reason():
    text = (ROOT / "docs/profiling.md").read_text(encoding="utf-8")
    rows = "".join(re.findall(r"^\| ([^|]*)", text, re.MULTILINE))
    assert set(re.findall(r"`([A-Z_]+)`", rows)) == set(Reason.__members__)
