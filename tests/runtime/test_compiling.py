"""Pipelines compile on threads, and nothing waits for one before it has to."""

import os
import sys

import pytest
from interpreters import run
from support import gpu

pytestmark = pytest.mark.skipif(not gpu().pipelines.uses_threads, reason="it compiles in turn")

# A driver whose compiles wait for a gate, and that refuses the shaders that a test names.
DRIVER = """
import time
from xgpu.ext import DeviceError
from xgpu._runtime.native import NativeDevice

gate, started, refuses = threading.Event(), [], lambda source: False
prepare, create = NativeDevice.prepare_pipeline, NativeDevice.create_pipeline

def prepare_gated(native, source, *rest):
    compile_it = prepare(native, source, *rest)
    def gated():
        started.append(source)
        assert gate.wait(60)
        return None if refuses(source) else compile_it()
    return gated

def create_unless_refused(native, source, *rest, **options):
    if refuses(source):
        raise DeviceError("the driver will not have it")
    return create(native, source, *rest, **options)

NativeDevice.prepare_pipeline, NativeDevice.create_pipeline = prepare_gated, create_unless_refused

def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)
"""
FOUR_CORES = """
import importlib
from xgpu._runtime import workers

os.cpu_count = lambda: 4
importlib.reload(workers)
"""


def test_kernels_compile_side_by_side_while_the_program_goes_on():
    run(
        FOUR_CORES,
        DRIVER,
        """
        x = ramp(100)
        for _ in range(400):
            x = -(-(x + 2) * 1) - 1
            ext.evaluate(x)
            x = x + ramp(100) * 0  # An upload, which the pool could give a buffer that is in use.
            if _ == 50:
                until(lambda: len(started) == 4)
                gate.set()
        assert is_ramp(x, 400)
        """,
    )


def test_a_loop_goes_on_unfused_until_its_fused_kernels_are_there():
    run(
        DRIVER,
        """
        from xgpu._runtime.counters import totals

        a = np.linspace(0, 1, 64, dtype="f4")
        x = xp.asarray(a)

        def turn():
            before, y = totals.dispatches, x
            for _ in range(10):
                y = xp.sqrt(y * y + 0.3)
            return np.asarray(y).tobytes(), totals.dispatches - before

        gate.set()
        expected, plain = turn()
        gate.clear(), started.clear()
        until(lambda: turn() == (expected, plain) and started)
        assert [turn() for _ in range(5)] == [(expected, plain)] * 5
        gate.set()
        until(lambda: turn()[1] < plain)
        assert turn() == (expected, 1)
        """,
    )


def test_a_ledger_counts_the_same_however_slow_the_compiler_is():
    code = """
        x = ramp(64)
        threading.Timer({delay}, gate.set).start()
        with ext.record() as ledger:
            for _ in range(60):
                x = ((x + 3) * 1 - 1) - 1
                ext.evaluate(x)
        assert is_ramp(x, 60) and ledger.dispatches < 240
        print(ledger)
    """
    assert run(DRIVER, code.format(delay=0)) == run(DRIVER, code.format(delay=0.5))


def test_queued_work_whose_shader_the_driver_refuses_is_redone_in_its_place():
    program = """
        def program(m, size):
            x = m.asarray(np.arange(size, dtype="i4"))
            results = []
            for step in range(3):
                y = (x * 3 + step) ^ x
                x[1:] += y[:-1] % 5
                results += [y + 1, m.sum(y[::2] & 7)]
                if m is xp:
                    ext.evaluate(*results)
                del y  # Its buffer goes to later work, which is queued before the refusal comes.
            return [*results, x]
    """
    check = """
        with ext.fallback("allow"), ext.record() as ledger:
            results = program(xp, 1 << 20)
            gate.set()
            for got, expected in zip(results, program(np, 1 << 20), strict=True):
                assert np.array_equal(np.asarray(got), expected)
        print(sorted({(entry.op, entry.refusal.name) for entry in ledger.fallbacks}))
    """
    fused = 'refuses = lambda s: "bitwise_xor_int32" in s and "multiply_int32" in s'
    assert run(DRIVER, program, fused, check) == "[]"
    plain = 'refuses = lambda s: "bitwise_xor_int32" in s'
    assert run(DRIVER, program, plain, check) == "[('bitwise_xor', 'FAILED')]"


def test_a_late_refusal_is_the_policys_error_and_later_ones_come_at_the_call():
    run(
        DRIVER,
        """
        refuses = lambda source: "bitwise_xor_int32" in source or "bitwise_or_int32" in source
        x = ramp(10)
        y, z = x ^ 0, x + 1
        ext.evaluate(y, z)
        gate.set()
        message = raised(ext.FallbackError, lambda: np.asarray(y))
        assert "FAILED" in message and "will not have it" in message
        assert is_ramp(z, 1)
        raised(ext.FallbackError, lambda: x ^ 0)
        raised(ext.FallbackError, lambda: x | 0)
        """,
    )


@pytest.mark.parametrize(
    ("function", "word"),
    [("nonzero", "var<workgroup>"), ("linalg.svdvals", "var<workgroup>"), ("fft.fft", "unit_root")],
)
def test_a_refused_inner_call_sends_its_whole_function_to_the_host(function, word):
    run(
        DRIVER,
        f"""
        gate.set()
        a = np.random.default_rng(0).integers(3, size=(40, 30, 1000)).astype("f4")
        x, refuses = xp.asarray(a), lambda source: {word!r} in source
        for _ in range(2):
            with ext.fallback("allow"), ext.record() as ledger:
                got = np.asarray(xp.{function}(x)[0])
            assert {{entry.refusal.name for entry in ledger.fallbacks}} == {{"FAILED"}}
            assert np.allclose(got, np.{function}(a)[0], atol=1e-3)
        assert is_ramp(ramp(10) + 1, 1)
        """,
    )


def test_an_error_on_a_compiling_thread_reaches_no_other_call():
    run("""
        gpu = ramp(1)._contents.trace.gpu
        layout, results = gpu.native.create_layout([]), []
        compiles = [gpu.native.prepare_pipeline("no WGSL", layout, 0, False, False)] * 300
        thread = threading.Thread(target=lambda: results.extend([f() for f in compiles]))
        thread.start()
        while thread.is_alive():
            assert is_ramp(ramp(10) + 1, 1)
        assert results == [None] * 300
    """)


def test_a_finalizer_on_a_compiling_thread_may_use_arrays():
    run(
        DRIVER,
        """
        class Reader:
            def __del__(self):
                seen.append(is_ramp(x + 1, 1))

        def refuses(source):
            if threading.get_ident() != threading.main_thread().ident and not is_done:
                is_done.append(True)
                reader = Reader()
                reader.cycle = reader
                del reader
                gc.collect()

        x, seen, is_done = ramp(10), [], []
        with x._contents.trace.lock:
            y = x + 1
            gate.set()
            assert is_ramp(y, 1)
        until(lambda: seen)
        assert seen == [True]
        """,
    )


@pytest.mark.skipif(sys.platform == "win32", reason="it sends itself a signal")
def test_ctrl_c_ends_the_wait_for_a_compiler_and_loses_nothing():
    run(
        DRIVER,
        """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = ramp(10)
        x += 1
        ext.evaluate(x)
        def read():
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            np.asarray(x)
        raised(KeyboardInterrupt, read)
        gate.set()
        assert is_ramp(x, 1)
        """,
    )


def test_exit_waits_for_a_compile_that_has_begun_and_handlers_may_still_compute():
    printed = run(
        """
        from xgpu._runtime import workers
        import atexit
        atexit.unregister(workers._finish)
        atexit.register(lambda: print(job.is_over, is_ramp(ramp(5) - -2, 2)))
        atexit.register(workers._finish)
        import time
        begun = threading.Event()
        job = workers.Job(lambda: begun.set() or time.sleep(0.3))
        begun.wait()
        """
    )
    assert printed == "True True"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_that_is_forked_during_a_compile_waits_for_nothing():
    run(
        DRIVER,
        """
        import atexit
        x = ramp(10) + 1
        ext.evaluate(x)
        until(lambda: started)
        if not (child := os.fork()):
            assert "forked" in raised(ext.DeviceError, lambda: np.asarray(x))
            atexit._run_exitfuncs()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        gate.set()
        assert is_ramp(x, 1)
        """,
    )


def test_thorough_fusion_brings_no_new_stretch_into_a_warm_loop():
    """A new large stretch is planned before it runs. Here nothing is compiled or run."""
    run(
        """
        from benchmarks.programs.particles import monte_carlo
        from xgpu._engine import schedules
        from xgpu._runtime import adapters, pace, pipelines

        adapters._KINDS["CPU"] = "discrete"
        gpu = ramp(1)._contents.trace.gpu
        idle = pipelines.Pipeline(object(), None, True, pace.Pace("discrete", False))
        gpu.pipelines._compile = lambda shader: idle
        gpu.queue.bind = lambda layout, buffers: None
        gpu.queue.advance = lambda cost: gpu.queue.waiting.clear()
        shocks, strikes = xp.empty((250_000, 252), dtype="f4"), xp.empty(16, dtype="f4")

        def turn():
            with ext.record() as ledger:
                ext.evaluate(monte_carlo(xp, shocks, strikes))
            return ledger.dispatches, len(shocks._contents.trace.cache)

        schedules.STEADY_COST = 1 << 99
        before = [turn() for _ in range(3)][-1]
        schedules.STEADY_COST = 0
        after = [turn() for _ in range(3)][-1]
        assert after[0] < before[0] and after[1] == before[1], (before, after)
        """,
        XGPU_FUSION="auto",
    )


def test_an_upload_with_no_other_room_takes_a_buffer_that_held_work_uses():
    run(
        DRIVER,
        """
        values = np.ones(1 << 16, np.int32)
        x = xp.asarray(values)
        ext.empty_pool()
        ext.set_memory_limit(ext.memory_stats().in_use + (3 << 17))
        x[1:] += x[:-1]
        threading.Timer(0.5, gate.set).start()
        other = xp.asarray(values)
        assert x[:2].tolist() == [1, 2] and other.tolist() == values.tolist()
        """,
    )
