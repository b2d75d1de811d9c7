"""A function whose steps are repeated gives what it gave when it recorded them itself."""

import numpy as np
import pytest

import xgpu as xp
from xgpu import ext
from xgpu._api.operands import bounds_of
from xgpu._api.replayed import REPLAYED_ON_DEVICE
from xgpu._engine.replay import replaying, replaying_on_device

TURNS = 5
CALLS = """
    np.ptp(A, 0); np.clip(v, w, 2.5); np.concat([w, v, w]); np.diag(v); np.gradient(A)
    np.ones(5, "f"); np.zeros_like(A); np.roll(v, i); np.tile(v, i); np.where(v > 0)[0]
    np.convolve(v, w); np.correlate(v, w); np.delete(v, i); np.insert(v, 1, w[0]); np.linalg.det(A)
    np.einsum("ij,j", A, v); np.interp(v, np.sort(w + r), r); np.linalg.matrix_norm(A)
    np.linalg.matrix_power(A, 2); np.nanpercentile(v, 30); np.nanquantile(v, 0.3)
    np.percentile(v, 30); np.add.reduce(A, 1)
    np.quantile(v, r[i]); np.searchsorted(np.sort(w), v); np.linalg.slogdet(A)[1]
"""
CALLS = [call.strip() for call in CALLS.strip().replace("\n", ";").split(";")]


@pytest.fixture(autouse=True)
def no_generic_plans(monkeypatch):
    """The fixture forgets the shapes that other tests have had."""


def counted(function, wrap=replaying):
    turns = []
    return wrap(lambda *given: turns.append(1) or function(*given), xp.Array), turns


def floats(*values):
    return xp.asarray(np.array(values, "f"))


def test_each_name_is_tried():
    assert [name for name in REPLAYED_ON_DEVICE if f".{name}" not in str(CALLS)] == []


@pytest.mark.parametrize("call", CALLS)
def test_every_turn_gives_numpys_values(call):
    rng = np.random.default_rng(0)
    for turn in range(2 * TURNS):
        values, results = rng.integers(-9, 9, (5, 4)).astype("f") + 0.5, []
        for module in (xp, np):
            given = module.asarray(values)
            names = {"A": given[1:] + 9 * module.eye(4, dtype="f"), "v": given[turn % 2]}
            names |= {"w": given[3], "r": module.arange(4, dtype="f") / 8, "np": module}
            names["i"] = module.asarray(np.int32([turn % 3 + 1]))[0] + 0
            results.append(eval(call, names))
        np.testing.assert_allclose(np.asarray(results[0]), results[1], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("wrap", [replaying, replaying_on_device])
def test_the_function_is_skipped_wherever_its_operands_lie(wrap):
    quick, turns = counted(lambda x, y: ((x[1:] - y[:-1]).sum(), x * 2), wrap)
    values = np.arange(160, dtype="f").reshape(10, 16) ** 2
    x, y = xp.asarray(values), xp.asarray(-values)
    for other, theirs in (y, -values), (x, values):
        for row in range(10):
            total, doubled = quick(x[row], other[row])
            assert float(total) == (values[row, 1:] - theirs[row, :-1]).sum()
            assert doubled.tolist() == (2 * values[row]).tolist()
    # Twice for each pair, and whenever the streak of small calls is reviewed.
    assert 4 <= len(turns) <= 8


def test_a_function_that_reads_or_writes_is_always_called():
    x, out = floats(1, 2), floats(0, 0)
    reading, reads = counted(lambda x: x * float(x[0]), replaying_on_device)
    writing, writes = counted(lambda x, out: xp.add(x, out, out=out) * 1)
    for n in range(1, TURNS + 1):
        assert reading(floats(n, 1)).tolist() == [n * n, n]
        assert writing(x, out).tolist() == [n, 2 * n]
    assert len(reads) == len(writes) == TURNS


def test_values_that_are_on_the_host_too_are_not_taken_for_constants():
    with ext.fallback("warn"):
        large = xp.asarray(np.arange(1 << 19, dtype="f"))
        for n in range(TURNS):
            scale = floats(n, 0)
            assert float((large.reshape(-1, 2) * scale)[1, 0]) == 2 * n
            assert float(xp.polyval(scale, large)[3]) == 3 * n
            assert float(xp.gradient(large, scale[0] + 1)[3]) == np.float32(1) / (n + 1)


def test_a_table_is_kept_and_results_are_new_arrays():
    quick, turns = counted(lambda x: x + xp.asarray(np.float32([1, 2])))
    results = []
    for n in range(TURNS):
        results.append(quick(floats(n, n)))
        ext.synchronize()
    results[-1][0] = -1
    assert [x.tolist() for x in results] == [[1, 2], [2, 3], [3, 4], [4, 5], [-1, 6]]
    assert len(turns) == 2


def test_a_long_table_serves_only_while_the_function_keeps_it():
    tables = [xp.asarray(np.full(4096, 1, "f"))]
    quick, turns = counted(lambda x: x + tables[0][:2])
    for step in 1, 2:
        for n in range(TURNS):
            assert quick(quick(floats(n, 0))).tolist() == [n + 2 * step, 2 * step]
        assert step > 1 or len(turns) == 4
        tables[0] = xp.asarray(np.full(4096, 2, "f"))


def test_what_a_generic_plan_has_computed_is_no_table():
    quick, x = replaying(lambda x: xp.sum(x * 2), xp.Array), xp.asarray(np.arange(99, dtype="f"))
    ext.evaluate(*[x[:n] * 2 for n in range(2, 40)])
    for n in range(TURNS):
        assert float(quick(xp.asarray(np.full(50, n, "f")))) == 100 * n


def test_known_bounds_are_kept():
    for n in range(TURNS):
        found = xp.argmax(floats(0, n, 2))
        assert bounds_of(found) == (0, 2) and int(found) == (1 if n >= 2 else 2)


def test_a_call_that_another_thread_makes_meanwhile_is_not_kept():
    x, others = floats(1, 2), []

    def interrupted(x):
        others[0] * 3
        return x + 1

    function, _ = counted(interrupted)
    ext.synchronize()
    before = ext.memory_stats().in_use
    for _ in range(TURNS):
        others[:] = [floats(3, 4)]
        assert function(x).tolist() == [2, 3]
    others.clear()
    assert ext.memory_stats().in_use <= before
