"""Calls and loops that come again take shorter paths, which must change no result and no error."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from interpreters import DESTROY, run
from support import DEVICE, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext, linalg

# Enough turns for every path to be remembered, and the loop to be recognised.
TURNS = 12
FACTORISATIONS = {
    "inv": lambda m, a: m.linalg.inv(a),
    "cholesky": lambda m, a: m.linalg.cholesky(a),
    "solve": lambda m, a: m.linalg.solve(a, a[0, 0]),
}


def definite(pages, n, seed):
    a = sample((pages, n, n), "float32", seed)
    return a @ a.mT + n * np.eye(n, dtype="float32")


@pytest.mark.parametrize("name", FACTORISATIONS)
@pytest.mark.parametrize("n", [4, 11])
def test_each_repetition_reports_its_own_failure(name, n):
    function, x = FACTORISATIONS[name], put(definite(6, n, 0))
    for seed, bad in enumerate([*[None] * TURNS, 2, 4, 5, None, None, 1, None]):
        a = definite(6, n, seed)
        if bad is None:
            x[...] = put(a)
            assert_close(function(xp, x), function(np, a), 8 * n, 1)
        else:
            a[bad:] = 0
            x[...] = put(a)
            with pytest.raises(linalg.LinAlgError, match=rf"^{name}: .* index \({bad},\)"):
                function(xp, x)


def test_a_repeated_factorisation_tells_its_operands_apart():
    a, b = definite(6, 4, 0), definite(6, 4, 1)
    x, y, large = put(a), put(b), put(definite(1 << 16, 4, 2))
    for _ in range(2):
        assert_close(linalg.solve(x, x), np.linalg.solve(a, a), 32, 1)
        assert_close(linalg.solve(x, y), np.linalg.solve(a, b), 32, 1)
        assert_close(linalg.solve(x, b), np.linalg.solve(a, b), 32, 1)
        for upper in (False, True):
            assert_close(linalg.cholesky(x, upper=upper), np.linalg.cholesky(a, upper=upper), 32, 1)
        for part in (slice(0, 3), slice(1, 4), slice(0, 6, 2)):
            assert_close(linalg.inv(x[part]), np.linalg.inv(a[part]), 32, 1)
        assert_close(linalg.inv(x.to_device("cpu")), np.linalg.inv(a), 32, 1)
        assert_same(linalg.inv(large * 2), np.asarray(linalg.inv(large)) / 2)
    other = DEVICE.with_precision("f32" if DEVICE.precision is ext.Precision.F64 else "f64")
    assert linalg.inv(x.to_device(other)).device == other
    with pytest.raises(ValueError, match="different devices"):
        linalg.solve(x, y.to_device(other))


def test_a_small_matrix_still_goes_to_the_host_after_running_on_the_device():
    x = put(definite(1, 5, 0)[0])
    on_device = np.asarray(linalg.inv(x))
    with ext.fallback("warn"), ext.record() as ledger:
        assert_close(linalg.inv(x), on_device, 32, 1)
    assert [f.refusal for f in ledger.fallbacks] == [ext.Refusal.TOO_SMALL]


def test_a_loop_that_reads_is_encoded_ahead_and_may_change_at_any_turn(monkeypatch):
    x, expected = xp.zeros(10, dtype=xp.int32), 0
    submitter, hits = x._contents.trace.gpu.queue.submitter, []
    submit = submitter.submit

    def counting(dispatches, count, copy):
        if submitter._ahead is not None:
            hits.append(submitter._ahead[0] == (dispatches, copy))
        return submit(dispatches, count, copy)

    monkeypatch.setattr(submitter, "submit", counting)
    for step in [*[1] * TURNS, 2, *[1] * TURNS, *[3, 4] * TURNS]:
        x += step
        expected += step
        assert int(x[3]) == expected
    assert_same(x, np.full(10, expected, "int32"))
    assert hits.count(True) > TURNS and False in hits


def test_a_guess_keeps_no_memory():
    run(f"""
        import weakref
        x = ramp(10)
        for _ in range({TURNS}):
            assert int(x[1]) == 1
        assert x._contents.trace.gpu.queue.submitter._ahead
        handle = weakref.ref(x._contents.storage.buffers[0].handle)
        del x
        ext.empty_pool()
        assert handle() is None
        assert int(ramp(10)[1]) == 1
    """)


def test_a_wrong_guess_leaves_no_commands_in_wgpu():
    """They would keep their buffers' memory for good."""
    import wgpu

    def commands():
        return wgpu.diagnostics.wgpu_native_counts.get_dict()["CommandBuffer"]["count"]

    x = xp.zeros(10, dtype=xp.int32)
    ext.synchronize()
    before = commands()
    for step in sorted([1, 2, 3] * TURNS):
        assert int((x + step)[0]) == step
    ext.empty_pool()
    assert commands() == before


@pytest.mark.parametrize("turn", ["int(x[0, 0, 0])", "xp.linalg.inv(x)"])
def test_a_device_that_is_lost_within_a_loop_is_reported(turn):
    run(
        DESTROY,
        f"""
        x = xp.ones((2, 1, 1), dtype=xp.float32)
        for _ in range({TURNS}):
            {turn}
        fail(x)
        for _ in range(2):
            assert "lost" in raised(ext.DeviceError, lambda: {turn})
        x = xp.ones((2, 1, 1), dtype=xp.float32)
        {turn}
        """,
    )


def test_threads_may_repeat_calls_while_others_run_stretches():
    def work(seed):
        with ext.fallback("error"):
            x = xp.arange(8, dtype=xp.int32) + seed
            for turn in range(60):
                x = xp.roll(x, 1) + x * 0 + 1
                x[::2] += 1
                assert turn % 4 or int(x.sum()) == 28 + 8 * seed + 12 * (turn + 1)
            return int(x.sum())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(work, range(3))) == [748, 756, 764]
    finally:
        sys.setswitchinterval(interval)
