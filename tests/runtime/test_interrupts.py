"""Ctrl-C leaves the library usable, wherever it lands."""

import ast
import dis
import inspect
import signal
import sys

import pytest
from interpreters import RECEIPTS, run
from support import ROOT

# Python looks for signals when a function starts, and when a call of C code returns.
INTERRUPT_AT = """
import sys
sys.unraisablehook = lambda failure: os._exit(print(failure, file=sys.stderr) or 1)

def interrupted(point, action):
    '''Whether the action had that many points. An interrupt there must come out of it.'''
    left = point
    def profile(frame, event, _):
        nonlocal left
        # An interrupt as a generator is closed is Python's to swallow.
        if event in ("call", "c_return") and not frame.f_code.co_flags & 0x20:
            if "xgpu" in frame.f_globals.get("__name__", ""):
                left -= 1
                if left == -1:
                    raise KeyboardInterrupt
    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert left >= 0, f"the interrupt at point {point} was swallowed"
    return False
"""


def test_an_interrupt_at_any_point_runs_nothing_twice_and_drops_nothing():
    run(
        INTERRUPT_AT,
        """
        import itertools
        from xgpu._runtime import transfer
        transfer._CHUNK_BYTES = 256
        transfer._DIRECT_WRITE_BYTES = transfer._SHORT_BYTES = 64
        counter, values = ramp(200), np.arange(200, dtype="i4")
        actions = [
            lambda: np.asarray(counter),
            lambda: xp.asarray(values),
            lambda: xp.asarray(values[:4]),
            lambda: ext.evaluate(counter + 1 + 2),
            lambda: int(xp.max(counter + 1)),
            lambda: (ext.empty_pool(), xp.empty(5000, dtype=xp.int32)),
        ]
        total = 0
        for action in actions:
            action()
            for point in itertools.count():
                counter += 1
                total += 1
                landed = interrupted(point, action)
                assert is_ramp(counter, total) and is_ramp(xp.asarray(values))
                if not landed:
                    break
            assert point > 10

        for point in itertools.count():
            reader = counter + 1
            landed = interrupted(point, lambda: counter.__iadd__(1))
            assert is_ramp(reader, total + 1)
            if not is_ramp(counter, total):
                total += 1
                assert is_ramp(counter, total)
            if not landed:
                break
        """,
        XGPU_FUSION="always",
    )


@pytest.mark.parametrize(
    "guard",
    [
        RECEIPTS,
        "from xgpu._runtime import pace; pace.SUBMISSION_SECONDS, pace._MIN_GROUPS = 1e-9, 1",
    ],
    ids=["receipts", "cuts"],
)
def test_an_interrupt_within_the_queues_guards_runs_nothing_twice_and_drops_nothing(guard):
    run(
        guard,
        INTERRUPT_AT,
        """
        import itertools
        counter = ramp(2000)
        for point in itertools.count():
            counter += 1
            landed = interrupted(point, lambda: int(counter[0]))
            assert is_ramp(counter, point + 1)
            if not landed:
                break
        assert point > 10
        """,
    )


def test_an_interrupted_factorisation_leaves_no_failure_behind():
    run(
        INTERRUPT_AT,
        """
        import itertools
        good, bad = [xp.asarray(np.float32([2, last]).reshape(2, 1, 1)) for last in (4, 0)]
        def invert_good():
            return xp.linalg.inv(good)
        def invert_bad():
            assert "(1,)" in raised(np.linalg.LinAlgError, lambda: xp.linalg.inv(bad))

        for action in (invert_good, invert_bad):
            for point in itertools.count():
                for _ in range(8):
                    invert_good()
                landed = interrupted(point, action)
                for _ in range(2):
                    assert invert_good().tolist() == [[[0.5]], [[0.25]]]
                invert_bad()
                if not landed:
                    break
            assert point > 10
        """,
    )


@pytest.mark.parametrize("fusion", ["auto", "always"])
def test_an_interrupt_at_any_point_leaks_no_memory(fusion):
    run(
        INTERRUPT_AT,
        """
        import itertools
        x = ramp(1000)
        actions = [
            lambda: xp.empty(2**14, dtype=xp.float32),
            lambda: int(xp.sum(xp.cumulative_sum(x * 2) + 1)),
            lambda: ramp(3000),
        ]
        for action in actions:
            action()
            ext.synchronize()
            before = ext.memory_stats().in_use
            for point in itertools.count():
                landed = interrupted(point, action)
                ext.synchronize()
                assert ext.memory_stats().in_use == before, point
                if not landed:
                    break
        """,
        XGPU_FUSION=fusion,
    )


def test_an_interrupt_inside_wgpus_error_callback_is_not_swallowed():
    run("""
        from xgpu._compiler import library
        from xgpu._runtime import native

        def interrupt(message):
            raise KeyboardInterrupt

        x, link, text = ramp(10), library.link, native._text
        library.link, native._text = lambda source, **options: "not WGSL", interrupt
        raised(KeyboardInterrupt, lambda: x + 1)
        library.link, native._text = link, text
        assert is_ramp(x + 1, 1)
    """)


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="Windows has no SIGALRM")
def test_real_signals_all_arrive():
    run("""
        import random, signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        x, rng = ramp(100), random.Random(0)
        assert is_ramp(x + 1, 1)

        # In a function, since Python can leave the jump of such a loop outside its `try`.
        def work():
            for _ in range(100_000):
                assert is_ramp(x + 1 + 1 + 1, 3)

        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-5, 1e-3))
                work()
                raise AssertionError("the signal was swallowed")
            except KeyboardInterrupt:
                pass
        assert is_ramp(x + 1, 1)
    """)


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="Windows has no SIGALRM")
def test_a_signal_never_leaves_a_lock_held():
    run("""
        import signal
        from xgpu._runtime.locks import Lock
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        lock = Lock()
        for _ in range(500):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4)
                while True:
                    with lock:
                        pass
            except KeyboardInterrupt:
                assert not lock._is_owned()
    """)


def cleans_up(node):
    if isinstance(node, ast.Try):
        caught = [ast.unparse(handler.type) for handler in node.handlers]
        return node.finalbody or "BaseException" in caught
    return isinstance(node, ast.With) and "suppress" not in ast.unparse(node.items[0])


def unguarded_loops(code, blocks):
    """The lines of loops in these blocks, where Python would handle a signal outside the block."""
    bytecode = dis.Bytecode(code)
    lines = {x.offset: x.positions.lineno or 0 for x in bytecode}
    for x in bytecode:
        if "JUMP_BACKWARD" in x.opname and "NO_INTERRUPT" not in x.opname:
            at = x.offset if sys.version_info >= (3, 13) else x.argval - 2
            is_inside = any(
                code.co_firstlineno < block[0].lineno <= min(lines[x.offset], lines[x.argval])
                and max(lines[x.offset], lines[x.argval]) <= block[-1].end_lineno
                for block in blocks
            )
            if is_inside and not any(y.start <= at < y.end for y in bytecode.exception_entries):
                yield lines[x.offset]
    for inner in filter(inspect.iscode, code.co_consts):
        yield from unguarded_loops(inner, blocks)


def test_no_loop_lets_a_signal_skip_the_cleanup_around_it():
    found = []
    for path in (ROOT / "xgpu").rglob("*.py"):
        tree = ast.parse(path.read_text())
        if blocks := [node.body for node in ast.walk(tree) if cleans_up(node)]:
            lines = unguarded_loops(compile(tree, path, "exec"), blocks)
            found += [f"{path.relative_to(ROOT)}:{line}" for line in lines]
    assert not found


def test_long_work_is_split_so_that_an_interrupt_ends_it_early():
    run("""
        import signal
        from xgpu._runtime import pace
        x = xp.zeros(1 << 22, dtype=xp.int32)
        gpu = x._contents.trace.gpu
        x += 1
        ext.synchronize()
        pace.SUBMISSION_SECONDS, pace._MIN_GROUPS = 1e-9, 64
        gpu.queue._wake_cost = gpu.queue._batch_cost = 1
        submitted = gpu.queue.submitter.submitted
        x += 1
        ext.synchronize()
        whole = gpu.queue.submitter.submitted - submitted

        wait = gpu.queue.submitter.wait
        def wait_and_press_ctrl_c(submission):
            wait(submission)
            signal.raise_signal(signal.SIGINT)

        ext.synchronize()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gpu.queue.submitter.wait = wait_and_press_ctrl_c
        submitted = gpu.queue.submitter.submitted
        raised(KeyboardInterrupt, lambda: ext.evaluate(x.__iadd__(1)))
        del gpu.queue.submitter.wait
        assert gpu.queue.submitter.submitted - submitted < whole // 2
        assert set(np.unique(np.asarray(x))) == {3}
    """)


def test_an_interrupt_in_a_profile_or_among_shared_buffers_loses_nothing():
    run(
        INTERRUPT_AT,
        """
        import itertools, wgpu
        owner = wgpu.gpu.request_adapter_sync().request_device_sync(
            required_features=["timestamp-query"]
        )
        ext.Device(owner).__enter__()
        shared = ramp(20)
        buffer = ext.as_buffer(shared)
        actions = [
            lambda: np.asarray(shared + 1),
            lambda: ext.from_buffer(ext.as_buffer(ramp(8)), 8, "i4"),
        ]
        total = 0
        with ext.profile() as profile:
            for action in actions:
                action()
                for point in itertools.count():
                    landed = interrupted(point, action)
                    shared += 1
                    total += 1
                    assert np.frombuffer(owner.queue.read_buffer(buffer), "i4")[0] == total
                    assert is_ramp(shared, total)
                    if not landed:
                        break
        assert total in [row.calls for row in profile.rows]
        """,
    )
