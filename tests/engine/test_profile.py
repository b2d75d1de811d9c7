"""`ext.profile()`. Under the baseline profile there are no timestamps, so these time by waiting."""

import inspect
import json
import threading
import time
from collections import Counter
from html.parser import HTMLParser
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from interpreters import DESTROY, RECEIPTS, run
from support import DEVICE, adapter, assert_same, forget_plans, gpu, put, sample, trace

import xgpu as xp
from xgpu import ext
from xgpu._runtime import pace, stopwatch


def here():
    return f"{__file__}:{inspect.currentframe().f_back.f_lineno}"


def calls_of(rows):
    return {(row.name, row.line): row.calls for row in rows}


@pytest.fixture
def x():
    return put(sample((32, 32), "float32", small=True))


@pytest.mark.parametrize("mode", ["auto", "off", "always"])
def test_each_call_is_counted_once_on_its_own_line(x, fusion, mode):
    fusion(mode)
    with ext.profile() as profile:
        for _ in range(7):
            y, first = x + x, here()
            y, second = y + x, here()
            y, product = y @ x, here()
            y, composed = xp.std(y, axis=0), here()
            y, method = y.max(), here()
            float(y)
    assert calls_of(profile.rows) == {
        ("add", first): 7,
        ("add", second): 7,
        ("matmul", product): 7,
        ("std", composed): 7,
        ("max", method): 7,
    }
    seconds = [row.seconds for row in profile.rows]
    assert seconds == sorted(seconds, reverse=True)
    assert 0 < sum(seconds) == profile.gpu_seconds <= profile.wall_seconds
    assert {row.name: row.calls for row in profile.by_name}["add"] == 14
    assert {row.line for row in profile.by_line} == {first, second, product, composed, method}
    assert profile.uses_timestamps == ("timestamp-query" in adapter().features)


def test_a_stretch_that_was_planned_elsewhere_is_charged_to_the_lines_that_call_it_now(x, fusion):
    fusion("always")
    ext.evaluate(xp.abs(x * 3))
    with ext.profile() as profile, ext.record() as ledger:
        y, first = x * 3, here()
        y, second = xp.abs(y), here()
        ext.evaluate(y)
    assert (ledger.compiles, ledger.dispatches) == (0, 1)
    assert calls_of(profile.rows) == {("multiply", first): 1, ("abs", second): 1}
    assert all(row.fused for row in profile.rows) and "~" in str(profile)


def test_a_call_that_stays_recorded_across_a_read_keeps_its_line(x, fusion):
    fusion("always")
    with ext.profile() as profile:
        late, line = x * 5, here()
        float(xp.sum(x))
        assert trace().is_pending(late._contents)
    assert calls_of(profile.rows)["multiply", line] == 1


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_each_dispatch_is_charged_to_the_line_that_made_it(x, fusion, mode, tmp_path):
    fusion(mode)
    long, lines = put(sample(20_000, "int32")), []
    calls = [
        lambda: (xp.sort(long), here()),
        lambda: (x @ x, here()),
        lambda: (xp.cumsum(long, dtype=xp.int32), here()),
    ]
    expected = {}
    for call in calls:
        with ext.record() as ledger:
            result, line = call()
            ext.evaluate(result)
        expected[line] = ledger.dispatches
    with ext.profile() as profile:
        _results = [call() for call in calls]
    for kernel in kernels_in(profile, tmp_path / "trace.json")[0]:
        lines += [kernel["args"]["line"]] * kernel["args"]["dispatches"]
    assert Counter(lines) == expected and max(expected.values()) > 1


def test_a_product_takes_most_of_a_kernel_that_it_shares_with_a_map(fusion):
    fusion("always")
    x = put(sample((128, 128), "float32"))
    with ext.profile() as profile:
        _y = x @ x + 1
    assert [(row.name, row.fused) for row in profile.rows] == [("matmul", True), ("add", True)]
    assert profile.rows[0].seconds > 4 * profile.rows[1].seconds


def test_profiling_changes_neither_the_results_nor_the_kernels(x, fusion):
    def work():
        fusion("auto")
        with ext.record() as ledger:
            y = x
            for _ in range(300):
                y = xp.abs(y - 1) * 0.5
            return ext.gather(y), ledger.dispatches

    expected, dispatches = work()
    with ext.profile() as profile:
        got, counted = work()
    assert np.array_equal(got, expected) and counted == dispatches < 900
    assert [row.calls for row in profile.rows] == [300] * 3


def test_compiles_transfers_waits_and_fallbacks_are_beside_the_kernels(monkeypatch):
    forget_plans()
    for cache in ("_entries", "_named"):
        monkeypatch.setattr(gpu().pipelines, cache, type(getattr(gpu().pipelines, cache))())
    values, square = sample(100_000, "float32"), put(np.eye(2, dtype="float32"))
    with ext.profile() as profile, ext.record() as ledger:
        x, upload = xp.asarray(values), here()
        y, compiled = -x, here()
        _, download = ext.gather(y), here()
        _, short = ext.gather(y[:3]), here()
        with ext.fallback("allow"):
            _, fallback = xp.linalg.inv(square), here()
    rows = {(row.name, row.line): row for row in profile.host_rows}
    assert rows["upload", upload].nbytes == rows["download", download].nbytes == values.nbytes
    assert (rows["download", short].calls, rows["download", short].nbytes) == (1, 12)
    assert {("compile", compiled), ("wait", download), ("fallback", fallback)} <= rows.keys()

    def total(name, field):
        return sum(getattr(row, field) for row in rows.values() if row.name == name)

    assert total("compile", "calls") == ledger.compiles
    assert total("upload", "nbytes") == ledger.bytes_uploaded
    assert total("download", "nbytes") == ledger.bytes_downloaded
    assert min(row.seconds for row in rows.values()) >= 0
    assert sum(row.seconds for row in rows.values()) <= profile.wall_seconds


def test_work_before_and_after_the_block_is_left_out(x):
    before = x * 2
    with ext.profile() as profile:
        inside, line = before + 1, here()
    assert_same(inside - 1, 2 * ext.gather(x))
    assert calls_of(profile.rows) == {("add", line): 1}


def test_profiles_nest_and_see_every_thread(x):
    lines = []

    def elsewhere():
        lines.append((float(xp.sum(x)), here())[1])

    with ext.profile() as outer:
        _y, first = x + 1, here()
        with ext.profile() as inner:
            thread = threading.Thread(target=elsewhere)
            thread.start()
            thread.join()
        _z, last = x - 1, here()
    assert calls_of(inner.rows) == {("sum", lines[0]): 1}
    assert calls_of(outer.rows) == {("add", first): 1, ("sum", lines[0]): 1, ("subtract", last): 1}


def test_nothing_of_it_stays_after_the_block_even_after_an_error(x):
    def state():
        parts = gpu().queue, gpu().transfers, gpu().pipelines
        return trace().observer, gpu().queue._timed_submit, [set(vars(p)) for p in parts]

    before = state()
    with pytest.raises(ZeroDivisionError), ext.profile() as profile:
        _, line = float(xp.sum(x)), here()
        assert state() != before
        raise ZeroDivisionError
    assert state() == before and before[:2] == (None, None)
    assert calls_of(profile.rows) == {("sum", line): 1}


def test_results_wait_for_the_end_of_the_block():
    with ext.profile() as profile:
        assert "not ended" in repr(profile)
        with pytest.raises(RuntimeError, match="block has ended"):
            _ = profile.rows
    with pytest.raises(RuntimeError, match="of its own"), profile:
        pass
    assert profile.rows == [] and str(profile).startswith("0.000 ms on the GPU")


def test_the_cpu_has_no_rows():
    with ext.profile() as profile:
        assert float(xp.sum(xp.ones(5, device="cpu"))) == 5
    assert profile.rows == []


def kernels_in(profile, path):
    profile.save(path)
    events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
    return [event for event in events if event.get("cat") == "gpu"], events


def test_every_dispatch_is_timed_when_the_log_fills(x, fusion, monkeypatch, tmp_path):
    fusion("off")
    gpu().stopwatch.read()
    monkeypatch.setattr(stopwatch, "_LOG_PASSES", 128)
    with ext.profile() as profile, ext.record() as ledger:
        y = x
        for _ in range(300):
            y = y + 1
    assert_same(y, ext.gather(x) + 300)
    kernels, _ = kernels_in(profile, tmp_path / "trace.json")
    assert sum(kernel["args"]["dispatches"] for kernel in kernels) == ledger.dispatches == 300


def test_a_dispatch_that_is_cut_stays_one_call(monkeypatch, tmp_path):
    x = put(sample(200_000, "float32"))
    monkeypatch.setattr(pace, "SUBMISSION_SECONDS", 1e-7)
    with ext.profile() as profile:
        y, line = -x, here()
    assert_same(y, -ext.gather(x))
    assert calls_of(profile.rows) == {("negative", line): 1}
    assert len(kernels_in(profile, tmp_path / "trace.json")[0]) > 1


def test_the_trace_puts_kernels_and_the_host_on_one_clock(x, tmp_path):
    float(xp.sum(x @ x))
    with ext.profile() as profile:
        for _ in range(3):
            time.sleep(0.02)
            _, line = float(xp.sum(x @ x)), here()
    kernels, events = kernels_in(profile, tmp_path / "trace.json")
    assert [(k["name"], k["args"]["line"]) for k in kernels] == [
        ("matmul", line),
        ("sum", line),
    ] * 3
    assert sum(k["dur"] for k in kernels) == pytest.approx(1e6 * profile.gpu_seconds, abs=0.01)
    assert all(round(a["ts"] + a["dur"], 3) <= b["ts"] for a, b in pairwise(kernels))
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    assert tracks[kernels[0]["tid"]] == DEVICE.info.name and "MainThread" in tracks.values()
    downloads = [event for event in events if event["name"] == "download"]
    # Each turn's kernels run between its sleep and the end of its read.
    ends = [0, *[event["ts"] + event["dur"] for event in downloads]]
    for (earlier, end), kernel in zip(pairwise(ends), kernels[1::2], strict=True):
        assert earlier + 15_000 < kernel["ts"] < end + 5_000


def test_the_table_and_the_notebook_view_show_the_same_cells(x):
    source = "\n".join(f"y = x + {n}" for n in range(20)) + "\nfloat(y[0, 0])"
    with ext.profile() as profile:
        exec(compile(source, "<cell & co>", "exec"), {"x": x})
    cells = []
    parser = HTMLParser()
    parser.handle_data = lambda data: cells.extend(data.split())
    parser.feed(profile._repr_html_())
    assert cells == str(profile).split()
    assert profile.rows[0].line in str(profile) and len(profile.rows) == 21
    assert "7 more" in str(profile)


def test_timing_by_waiting_leaves_out_the_delay_of_a_submission(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def submit(waiting, count, copy):
        for _, _, _, x, y, _, cost in waiting[:count]:
            clock.now += 5e-6 + x * y * cost
        clock.now += 70e-6
        del waiting[:count]

    monkeypatch.setattr(stopwatch, "perf_counter", lambda: clock.now)
    submitter = SimpleNamespace(submit=submit, submitted=0)
    watch = stopwatch.Stopwatch(SimpleNamespace(submitter=submitter, wait=id))
    work = [("a", 30e-6), ("b", 1e-3), ("b", 2e-3), ("a", 40e-6)]
    waiting = [stopwatch.labelled((None, None, b"", 1, 1, (), t), label) for label, t in work]
    watch.submit(waiting, 4, None)
    laps = watch.read()
    assert not waiting and [lap.label for lap in laps] == ["a", "b", "a"]
    assert [lap.seconds for lap in laps] == pytest.approx([30e-6, 3e-3, 40e-6])


@pytest.mark.parametrize("guards", ["", RECEIPTS], ids=["plain", "with receipts"])
def test_a_device_that_opens_or_is_lost_inside_the_block(guards):
    run(
        guards,
        DESTROY,
        """
        with ext.profile() as profile:
            assert is_ramp(ramp(10) + 1, 1)
        assert [row[:2] for row in profile.rows] == [("add", 1)]
        with ext.profile() as profile:
            x = ramp(10) + 1
            fail(x)
            raised(ext.DeviceError, lambda: np.asarray(x))
            assert is_ramp(ramp(10) - 1, -1)
        assert [row[:2] for row in profile.rows] == [("subtract", 1)]
        """,
    )
