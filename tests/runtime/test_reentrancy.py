"""A finalizer or a signal handler may compute and read at any point of xgpu's own work."""

import signal

import pytest
from interpreters import RECEIPTS, run

SCENE = """
import itertools, sys
from contextlib import suppress
sys.path.insert(0, "tests")
from intrusions import ENGINE, intrude, points_of
from xgpu._runtime import transfer
transfer._CHUNK_BYTES, transfer._DIRECT_WRITE_BYTES, transfer._SHORT_BYTES = 512, 64, 64

# The actions own x and y, and the intruders z. Either side may read all three.
x, z, values = ramp(200), ramp(200), np.arange(200, dtype="i4")
y, steps, kept = x + 1, {"x": 0, "z": 0}, []

def records():
    kept[:] = [(z + 3, steps["z"] + 3)]

def reads():
    assert int(x[7]) - 7 in (steps["x"], steps["x"] + 1)
    assert is_ramp(y, int(y[0]))

def writes():
    z.__iadd__(1)
    steps["z"] += 1
    for _ in range(3):
        assert int(z[9]) == 9 + steps["z"]

def uploads():
    kept[:] = [(xp.asarray(values + 5), 5), (xp.asarray(values[:8] + 6), 6)]

def empties():
    ext.empty_pool()

def update():
    global y
    x[8:].__iadd__(1), x[:8].__iadd__(1)
    steps["x"] += 1
    y = xp.where(x < 0, x, x * 2 - x) + 1
    assert int(xp.max(y)) == 200 + steps["x"]

def transfers():
    assert is_ramp(x, steps["x"]) and is_ramp(xp.asarray(values))

def in_engine(*modules):
    return tuple([f"xgpu._engine.{name}" for name in modules])

def sweep(*actions, intruders=(records, reads, writes, uploads, empties), each=1, within=ENGINE):
    '''Each point of the actions gets so many intruders, in turn. INTRUDERS=5 gives it all.'''
    seen, turns, landed = set(), itertools.cycle(intruders), 0
    for action in actions:
        action(), action(), action()
        for point in points_of(action, within):
            for _ in range(0 if point in seen else int(os.environ.get("INTRUDERS", each))):
                landed += intrude(action, point, next(turns))
                assert all([is_ramp(*pair) for pair in kept])
                kept.clear()
            seen.add(point)
        assert is_ramp(x, steps["x"]) and is_ramp(z, steps["z"])
    assert landed > 100, landed
"""


@pytest.mark.parametrize(
    ("setup", "settings"),
    [
        ("", {}),
        ("", {"XGPU_PROFILE": "baseline", "XGPU_PRECISION": "f32", "XGPU_FUSION": "always"}),
        (RECEIPTS, {}),
    ],
    ids=["mapped", "staged and fused", "receipts"],
)
def test_arrays_may_be_used_at_any_point(setup, settings):
    run(setup, SCENE, "sweep(update, transfers, ext.empty_pool, each=2)", **settings)


def test_arrays_may_be_used_while_calls_are_planned():
    run(
        SCENE,
        """
        def plan_anew():
            trace = x._contents.trace
            trace.root.following, trace.cache = {}, type(trace.cache)()
            update()
        modules = "trace", "recording", "schedules", "steps", "cache", "fusion.background"
        sweep(plan_anew, intruders=(records, reads, writes), within=in_engine(*modules))
        """,
        XGPU_FUSION="always",
    )


def test_arrays_may_be_used_while_shapes_change():
    run(
        SCENE,
        """
        sizes = itertools.cycle(range(20, 200))
        def new_shape():
            part = x[: next(sizes)]
            assert is_ramp(part + 1, steps["x"] + 1)
        for _ in range(20):
            new_shape()
        sweep(new_shape, each=2)
        """,
    )


def test_arrays_may_be_used_while_they_move_between_host_and_device():
    run(
        SCENE,
        """
        large = xp.asarray(np.zeros((200, 200), "i4"))
        def travel():
            assert int((large + x)[3, 5]) == 5 + steps["x"]
            for _ in range(80):
                x.__iadd__(1)
                steps["x"] += 1
            assert is_ramp(x, steps["x"])
        sweep(travel, intruders=(records, reads, writes))
        """,
        XGPU_FALLBACK="allow",
    )


def test_arrays_may_be_used_while_memory_runs_out():
    run(
        SCENE,
        """
        large = ramp(1 << 16)
        gc.freeze()
        def run_out():
            ext.set_memory_limit(ext.memory_stats().in_use + (1 << 17))
            waiting = large + 1
            raised(MemoryError, lambda: large.__setitem__(..., large[::-1]))
            ext.set_memory_limit(None)
            assert int(waiting[4]) == 5 and int(large[4]) == 4
        sweep(run_out, intruders=(records, reads, writes), within=in_engine("trace", "postponed"))
        """,
    )


def test_random_numbers_and_transforms_may_be_used_at_any_point():
    run(
        SCENE,
        """
        generator, drawn = xp.random.default_rng(0), []
        def draws():
            drawn.append(generator.integers(2**30, size=2, dtype=xp.int32))
            assert complex(xp.fft.fft(xp.ones(17, dtype=xp.complex64))[0]).real.__round__() == 17
        draws()
        for point in points_of(draws, ("xgpu._api.random.source", "xgpu._primitives.fft.tables")):
            intrude(draws, point, draws)
        assert len({tuple(pair.tolist()) for pair in drawn}) == len(drawn) > 20
        """,
    )


def test_a_finalizer_may_compute_at_each_allocation():
    run("""
        import sys
        sys.unraisablehook = lambda failure: os._exit(print(failure, file=sys.stderr) or 1)
        x, y = ramp(3), ramp(3)
        class Logger:
            def __init__(self):
                self.cycle = self
            def __del__(self):
                global kept
                kept = y + 1
        for turn in range(600):
            gc.set_threshold(1 + turn % 60)
            Logger()
            assert is_ramp(x + 1, 1)
        assert is_ramp(kept, 1)
    """)


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="Windows has no SIGALRM")
@pytest.mark.parametrize("profile", ["native", "baseline"])
def test_a_signal_handler_may_read_during_a_read(profile):
    run(
        """
        import signal
        x, y, reports = ramp(3), ramp(20_000), []
        def report(*_):
            reports.append(is_ramp(x) and is_ramp(y))
            signal.setitimer(signal.ITIMER_REAL, 3e-4)
        signal.signal(signal.SIGALRM, report)
        report()
        while len(reports) < 500:
            assert is_ramp(x) and is_ramp(y)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        assert all(reports)
        """,
        XGPU_PROFILE=profile,
    )
