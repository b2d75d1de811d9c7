"""Generic plans give the dispatches and the bits of plans that are made afresh."""

import random

import numpy as np
import pytest
from support import assert_close, assert_same, forget_plans, gpu, sample, trace

import xgpu as xp
from xgpu._compiler.symbols import Tape, Untraceable
from xgpu._compiler.view import View, ceil_div, next_power_of_two
from xgpu._engine import families, tasks

# Both sides of the thresholds between routes, and of the multiples that wide accesses need.
EDGES = [0, 1, 2, 3, 4, 5, 8, 10, 11, 15, 16, 17, 31, 32, 33, 48, 49, 63, 64, 65, 127, 128, 129]
LONG_EDGES = [255, 256, 257, 1023, 1024, 1025, 4095, 4096, 4097, 32768, 32769]
SIZE = 1 << 18


def written(target, source):
    target[...] = source
    return target.copy()


def added_to(target, source):
    target += source
    return target.copy()


# Each takes a function that gives views of a shape, and three extents.
CALLS = {
    "add": lambda a, m, n, k: a(m, n) + a(n),
    "scale": lambda a, m, n, k: 2.5 * a(k),
    "compare": lambda a, m, n, k: a(k) < a(k),
    "write": lambda a, m, n, k: written(a(m, n).copy()[::-1], a(n)),
    "in place": lambda a, m, n, k: added_to(a(k).copy(), a(k)),
    "fill": lambda a, m, n, k: xp.full((m, n), 3, dtype=xp.int8),
    "sum": lambda a, m, n, k: xp.sum(a(k)),
    "mean": lambda a, m, n, k: xp.mean(a(m + 1, n + 1), axis=m % 2),
    "argmax": lambda a, m, n, k: xp.argmax(a(k + 1)),
    "dot": lambda a, m, n, k: a(k) @ a(k),
    "vector times matrix": lambda a, m, n, k: a(m) @ a(m, n),
    "product": lambda a, m, n, k: a(m, 40, plain=True) @ a(40, n, plain=True),
    "gather": lambda a, m, n, k: a(m + 1, n)[xp.arange(k % 50) % (m + 1)],
    "mask": lambda a, m, n, k: a(k)[a(k) > 0],
    "concat": lambda a, m, n, k: xp.concat([a(k), a(m)]),
    "roll": lambda a, m, n, k: xp.roll(a(k), m),
    "sort": lambda a, m, n, k: xp.sort(a(k, plain=True)),
    "scan": lambda a, m, n, k: xp.cumsum(a(k, plain=True)),
}


def viewer(values, seed):
    rng = random.Random(seed)

    def view(*shape, plain=False):
        step = 1 if plain else rng.choice([1, 1, 1, 2, -1])
        pitch = abs(step) * shape[-1] + rng.choice([0, 0, 1, 4])
        rows = shape[0] if len(shape) > 1 else 1
        start = rng.choice([0, 0, 4, rng.randrange(100)])
        block = values[start : start + rows * pitch].reshape(rows, pitch)
        block = block[:, ::step][:, : shape[-1]]
        return block if len(shape) > 1 else block[0]

    return view


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or original(*given))
    return calls


@pytest.mark.parametrize("name", CALLS)
def test_generic_plans_match_fresh_ones(name, monkeypatch, fusion):
    fusion("off")
    monkeypatch.setattr(families, "_TRACE_PRICE", 0)
    monkeypatch.setattr(families, "NEW_SHAPES", -1)
    values, rng = xp.asarray(sample(SIZE, "float32")), random.Random(name)
    queue, submitted = gpu().queue, []
    submit = queue.submit

    def noting(*copy):
        for pipeline, _, parameters, x, y, buffers, cost in queue.waiting:
            submitted.append((pipeline, parameters, x, y, [b.size for b in buffers], cost))
        return submit(*copy)

    def outcome(is_generic, seed, extents):
        monkeypatch.setattr(families.Family, "is_passing", lambda *_: is_generic)
        trace().root.following.clear()
        submitted.clear()
        result = CALLS[name](viewer(values, seed), *extents)
        xp.ext.synchronize()
        return list(submitted), result._layout, np.asarray(result).tobytes()

    monkeypatch.setattr(queue, "submit", noting)
    traced, served = (
        counted(monkeypatch, families, "generic_plan"),
        counted(monkeypatch, type(trace()), "commit_ahead"),
    )
    for seed in range(60):
        m, n = [rng.choice([*EDGES, *rng.sample(range(200), 20)]) for _ in "mn"]
        k = rng.choice([*EDGES, *LONG_EDGES, *rng.sample(range(9000), 30)])
        assert outcome(True, seed, (m, n, k)) == outcome(False, seed, (m, n, k)), (seed, m, n, k)
    assert len(served) > len(traced) > 0


def test_a_tape_replays_arithmetic_wherever_its_guards_hold():
    def program(a, b):
        steps = [ceil_div(a, 7), next_power_of_two(b), abs(a - b), a % 4 == 0, min(a, b) * 3]
        steps += [a // b if b else -1, divmod(b, 5), max(a, 20) >> 1, a <= b, b & -4, a * b > 99]
        return (*steps, *range(b // 16), 0.5 * (a // 32), [0] * (a % 2), isinstance(a, int))

    rng, replays = random.Random(0), 0
    for _ in range(100):
        tape, a, b = Tape(), rng.randrange(-40, 40), rng.randrange(-40, 40)
        replay = tape.function("ab", program(tape.symbol("a", (), a), tape.symbol("b", (), b)))
        assert replay(a, b) == program(a, b)
        for _ in range(200):
            others = a + rng.randrange(-9, 9), b + rng.randrange(-9, 9)
            result = replay(*others)
            assert result in (None, program(*others))
            replays += result is not None
    assert replays > 1000


def test_no_cache_can_keep_a_symbol():
    with pytest.raises(Untraceable):
        hash((Tape().symbol("a", (), 5),))


def test_views_are_sliced_as_python_slices():
    ends = [None, *range(-7, 8)]
    for extent in 0, 1, 5:
        for key in [(a, b, c) for a in ends for b in ends for c in (-3, -1, 1, 2)]:
            view = View(None, np.dtype("int8"), (extent,), (1,)).slice(0, *key)
            found = [view.offset + n * view.strides[0] for n in range(view.shape[0])]
            assert found == list(range(extent)[slice(*key)])


def test_a_loop_of_new_shapes_makes_few_tasks(monkeypatch, fusion):
    fusion("auto")
    lower = np.tril(sample((300, 300), "float32")) / 20 + np.eye(300, dtype="float32")
    b = sample(300, "float32", 1)
    made = counted(monkeypatch, tasks.Task, "__init__")

    def solve(lower, b, x):
        for i in range(300):
            x[i] = (b[i] - lower[i, :i] @ x[:i]) / lower[i, i]
        return x

    found = solve(xp.asarray(lower), xp.asarray(b), xp.zeros(300, dtype=xp.float32))
    assert_close(found, solve(lower, b, np.zeros_like(b)), eps=64, scale=1.0)
    assert len(made) < 50


def test_calls_that_run_ahead_keep_their_order_with_recorded_ones():
    def program(x):
        totals = []
        for n in range(2, 80):
            before = x * 2
            x[1:n] += x[: n - 1]
            x[0] = n
            totals.append(before[n // 2] + x[:n].max())
            x %= 1000
        return totals

    forget_plans()
    values = np.arange(80, dtype="int32")
    assert_same(xp.stack(program(xp.asarray(values))), np.stack(program(values)))


def test_a_shape_that_stays_is_fused_again(fusion):
    fusion("auto")
    x = xp.ones(1 << 20, dtype=xp.float32)
    for n in range(100, 140):
        xp.exp(x[:n] * 2)
    for _ in range(families.STAYING_CALLS + 1):
        with xp.ext.record() as ledger:
            result = xp.exp(x * 2)
            xp.ext.evaluate(result)
    assert ledger.dispatches == 1


def test_errors_come_at_the_call_among_new_shapes():
    x = xp.ones(100, dtype=xp.int8)
    for n in range(20, 60):
        x[:n] + x[:n] + 1
    with pytest.raises(ValueError, match=r"add: shapes \(61,\) and \(62,\)"):
        x[:61] + x[:62]
    with pytest.raises(OverflowError, match="add"):
        x[:63] + 1000


def test_fusion_still_spares_memory_among_new_shapes(fusion):
    fusion("auto")
    x = xp.ones(2000, dtype=xp.int32)
    xp.ext.synchronize()
    xp.ext.set_memory_limit(xp.ext.memory_stats().in_use + (1 << 20))
    try:
        for n in (*range(20, 50), 1500, 1600):
            assert int(xp.sum(x[:n, None] * x[:n], dtype=xp.int32)) == n * n
    finally:
        xp.ext.set_memory_limit(None)
