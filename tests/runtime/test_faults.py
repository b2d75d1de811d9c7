"""What can go wrong under a running program. Each runs in a new interpreter, which must survive."""

import os
import sys

import pytest
from interpreters import DESTROY, run
from support import DEVICE

INVALID_DISPATCH = """
def fail(x):
    ext.evaluate(x)
    waiting = x._contents.trace.gpu.queue.waiting
    waiting.append((*waiting[-1][:3], 1 << 20, *waiting[-1][4:]))
"""


@pytest.mark.parametrize("failure", [DESTROY, INVALID_DISPATCH], ids=["lost", "failed batch"])
def test_every_path_reports_a_lost_device_and_a_new_one_works(failure):
    run(
        failure,
        """
        ext.set_memory_limit(1 << 30)
        for first in (np.asarray, lambda x: ext.synchronize(), lambda x: ramp(1 << 17)):
            small, large = ramp(10), ramp(1 << 20)
            deferred = large + 1
            small += 1
            queued = small + 1
            fail(queued)
            assert "lost" in raised(ext.DeviceError, lambda: first(queued))

            paths = [
                lambda: np.asarray(queued),
                lambda: np.asarray(large),
                lambda: int(small[0]),
                lambda: repr(small),
                lambda: small + 1,
                lambda: small.__iadd__(1),
                lambda: large + 1,
                lambda: np.asarray(deferred),
                lambda: ext.evaluate(deferred),
                lambda: xp.sum(deferred),
                lambda: small.__setitem__(0, 1),
                lambda: small.to_device("cpu"),
                lambda: ramp(10) + small,
                lambda: np.asarray(ramp(1 << 20) + large),
            ]
            # The first round opens a new device.
            for path in 2 * paths:
                raised(ext.DeviceError, path)
            assert is_ramp(ramp(10) + 1, 1)
            ext.synchronize()
        assert ext.memory_stats().limit == 1 << 30
        """,
    )


def test_synchronize_reports_a_loss_once():
    run(
        DESTROY,
        """
        x = ramp(10)
        fail(x)
        raised(ext.DeviceError, ext.synchronize)
        ext.synchronize()
        raised(ext.DeviceError, lambda: np.asarray(x))
        """,
    )


def test_memory_limit_statistics_and_recovery():
    run("""
        MIB = 1 << 20
        kept = ramp(MIB)
        assert ext.memory_stats()[:3] == (4 * MIB, 0, 4 * MIB)
        first, second = ramp(2 * MIB), ramp(MIB // 2)
        del first, second
        assert ext.memory_stats()[:3] == (4 * MIB, 10 * MIB, 14 * MIB)
        ext.reset_peak_memory()
        ramp(MIB // 2)
        assert ext.memory_stats()[:3] == (4 * MIB, 10 * MIB, 6 * MIB)
        ext.empty_pool()
        assert ext.memory_stats().pooled == ext.memory_stats().bind_groups == 0

        ext.set_memory_limit(10 * MIB)
        message = raised(MemoryError, lambda: ramp(2 * MIB))
        assert "asked for 8,388,608 bytes with 4,194,304 in use" in message
        message = raised(ext.DeviceError, lambda: xp.empty(2**30, dtype=xp.complex64))
        assert "asked for 8,589,934,592 bytes with 4,194,304 in use" in message

        # The pool gives way, and so does garbage.
        gc.disable()
        cycle = [ramp(MIB)]
        cycle.append(cycle)
        del cycle
        other = ramp(MIB + MIB // 4)

        # A deferred result that found no room can be asked for again.
        deferred = kept + 1
        raised(MemoryError, lambda: ext.evaluate(deferred))
        raised(MemoryError, lambda: kept.__iadd__(5))
        del other
        assert is_ramp(deferred, 1) and is_ramp(kept)
        stats = ext.memory_stats()
        assert stats.in_use + stats.pooled <= stats.limit
        ext.set_memory_limit(None)
        assert is_ramp(ramp(4 * MIB))
    """)


def test_the_pool_is_bounded():
    run("""
        for size in range(32, 96, 4):
            xp.empty(size << 20, dtype=xp.uint8)
        stats = ext.memory_stats()
        assert stats.in_use == 0 and stats.pooled <= (256 << 20) + stats.peak, stats
    """)


def test_the_pool_keeps_the_sizes_that_a_loop_comes_back_to():
    run("""
        kept, sizes = xp.empty(64 << 20, dtype=xp.uint8), range(64, 104, 8)
        for size in [*sizes] * 3:
            xp.empty(size << 20, dtype=xp.uint8)
        assert ext.memory_stats().pooled == sum(sizes) << 20
    """)


def test_the_drivers_own_lack_of_memory_is_a_memory_error():
    # A software adapter allocates from the address space. Real memory is filled in test_large.py.
    exhaust = """
        import resource
        pages = int(open("/proc/self/statm").read().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + (400 << 20), -1))
    """
    pretend = """
        native = kept._contents.trace.gpu.native
        create = native.create_buffer
        def create_buffer(size, *usage):
            if kept._contents.trace.gpu.pool.reserved_bytes + size > 400 << 20:
                native.call(native._reports.errors.append, "Not enough memory left.")
            return create(size, *usage)
        native.create_buffer = create_buffer
    """
    real = (DEVICE.info.kind, DEVICE.info.backend, sys.platform) == ("software", "Vulkan", "linux")
    run(
        "kept = ramp(1000) + 1; ext.synchronize()",
        exhaust if real else pretend,
        """
        ballast = []
        def fill():
            for _ in range(10):
                ballast.append(xp.empty(100 << 20, dtype=xp.uint8))
        assert "asked for 109,051,904 bytes" in raised(MemoryError, fill)
        assert ballast and is_ramp(kept, 1)
        ballast.clear()
        xp.empty(120 << 20, dtype=xp.uint8)
        assert is_ramp(ramp(1000) + 1, 1)
        """,
    )


def test_a_refused_shader_falls_back_once_and_says_so():
    run("""
        from xgpu._compiler import library
        import sys
        sys.path.append("tests")
        from support import gpu_with_bindings

        link = library.link
        def spoil(when):
            def spoiled(source, **options):
                return link(source, **options) + ("not WGSL" if when(source) else "")
            library.link = spoiled

        def falls_back(action):
            with ext.fallback("allow"), ext.record() as ledger:
                assert action()
            assert {entry.refusal for entry in ledger.fallbacks} == {ext.Refusal.FAILED}

        # Anything smaller may move to the host, where it needs no shader.
        small, large = ramp(20_000), ramp(1 << 20)
        spoil(lambda source: True)
        assert "FAILED" in raised(ext.FallbackError, lambda: small + 1)
        raised(ext.FallbackError, lambda: small.__iadd__(1))
        # The shader of large work is compiled after its call, but under that call's policy.
        deferred = (large + 1) + 1
        with ext.fallback("allow"):
            raised(ext.FallbackError, lambda: np.asarray(deferred))
            assert is_ramp(deferred, 2)
        assert "FAILED" in raised(ext.FallbackError, lambda: large - 1)
        falls_back(lambda: is_ramp(small + 1, 1))
        falls_back(lambda: int(xp.max(large + 1)) == 1 << 20)
        falls_back(lambda: is_ramp(small.__iadd__(1), 1))
        with ext.fallback("allow"):
            reader = large + 5
        falls_back(lambda: is_ramp(large.__iadd__(1), 1) and is_ramp(reader, 5))

        # Of a write that is cut into parts, only the second, with two buffers, is refused.
        small.device._gpu = gpu_with_bindings(2, 4096)
        spoil(lambda source: "buffer0_1" in source)
        parted = ramp(2052)
        falls_back(lambda: is_ramp(parted.__iadd__(1), 1))
    """)


def test_finalizers_may_use_arrays_while_work_is_recorded():
    run("""
        class Reader:
            calls = 0
            def __init__(self):
                self.cycle, self.dropped = self, ramp(100)
            def __del__(self):
                Reader.calls += 1
                assert is_ramp(constant + 1, 1)
                if Reader.calls % 4 == 0:
                    ext.empty_pool()

        import sys
        sys.unraisablehook = lambda failure: os._exit(print(failure, file=sys.stderr) or 1)
        constant, x = ramp(10), ramp(50)
        x += 0
        assert is_ramp(constant + 1, 1)
        # Each threshold makes the collector run at another point of the work.
        for threshold in range(1, 121):
            x += 1
            gc.collect(0)
            Reader()
            gc.set_threshold(gc.get_count()[0] + threshold // 2 + 1)
            x += 1
            y = x + 1
            assert is_ramp(y, 2 * threshold + 1)
            gc.set_threshold(700)
        assert Reader.calls > 20
    """)


@pytest.mark.parametrize("daemon", [False, True])
def test_exit_with_work_queued_is_quiet(daemon):
    printed = run(f"""
        import sys
        x = xp.zeros(1 << 22, dtype=xp.int32)
        def work(times):
            for _ in range(times):
                x.__iadd__(1)
        work(20)
        unread = x + 1
        if {daemon}:
            threading.Thread(target=work, args=(10**9,), daemon=True).start()
        os.dup2(1, 2)
    """)
    assert printed == ""


def test_threads_share_arrays_and_open_the_device_together():
    run("""
        import sys
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(4) as pool:
            made = list(pool.map(ramp, [1 << 20] * 4))
            assert len({x._contents.trace.gpu for x in made}) == 1
            for start in range(5):
                deferred = made[0] + start
                assert all(pool.map(lambda _: is_ramp(deferred, start), range(4)))

            # Neighbouring bytes share a word.
            counters = xp.zeros((10, 4), dtype=xp.uint8)
            def count(column):
                for _ in range(50):
                    counters[:, column] += column
            list(pool.map(count, range(4)))
        assert np.array_equal(np.asarray(counters), [[0, 50, 100, 150]] * 10)
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
def test_a_forked_child_is_told_to_spawn_and_the_parent_goes_on():
    run("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        def in_child(action):
            if (child := os.fork()) == 0:
                import signal
                signal.alarm(60)
                action()
                os._exit(0)
            assert (status := os.waitpid(child, 0)[1]) == 0, status

        def refused():
            for path in (lambda: x + 1, lambda: np.asarray(x), lambda: ramp(3), ext.synchronize):
                assert "spawn" in raised(ext.DeviceError, path)
            assert int(xp.sum(xp.arange(4, device="cpu"))) == 6

        in_child(lambda: np.asarray(ramp(3)))  # The parent has opened nothing yet.
        x = ramp(10) + 1
        held, done = threading.Event(), threading.Event()
        def hold_the_lock():
            with x._contents.trace.gpu.lock:
                held.set()
                done.wait()
        threading.Thread(target=hold_the_lock).start()
        held.wait()
        try:
            in_child(refused)
        finally:
            done.set()
        assert is_ramp(x, 1)
    """)


def test_joblib_workers_take_and_give_arrays():
    run("""
        from joblib import Parallel, delayed
        x = ramp(10)
        results = Parallel(n_jobs=2)(delayed(xp.add)(x, start) for start in range(3))
        assert all(y.device == x.device and is_ramp(y, n) for n, y in enumerate(results))
    """)


def test_another_release_of_wgpu_is_refused():
    printed = run("""
        import wgpu
        wgpu.__version__ = "0.99.1"
        print(raised(ext.DeviceError, lambda: ramp(3)))
        assert int(xp.sum(xp.arange(4, device="cpu"))) == 6
    """)
    assert "needs wgpu 0.33, but 0.99.1 is installed" in printed
