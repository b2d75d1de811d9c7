"""Submissions stay short on an adapter of any speed. The adapters here are simulated."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_close, assert_same, gpu, put, sample

import xgpu as xp
from xgpu._runtime import pace, queue
from xgpu._runtime.locks import Lock
from xgpu._runtime.pipelines import Pipeline

LATENCY = 1e-4
# A product of order 4096, as its cost and its workgroups.
PRODUCT = 4096**3 // 5, 1024


class Adapter:
    """Takes a time for each dispatch, on a clock of its own."""

    def __init__(self, monkeypatch):
        self.now = self.busy_until = self.delay = 0.0
        self.submitted = self.waits = 0
        self.durations, self.ranges = [], []
        monkeypatch.setattr(queue, "time", SimpleNamespace(perf_counter=lambda: self.now))
        info = SimpleNamespace(kind="discrete", backend="Vulkan")
        monkeypatch.setattr(queue, "Submitter", lambda _: self)
        self.queue = queue.Queue(None, info, Lock(), None)

    def kernel(self, speed, float64=False):
        return Pipeline(speed, None, True, pace.Pace("discrete", float64))

    def run(self, kernel, cost, groups, count=1):
        head, (x, y) = struct.pack("2I", 0, groups), pace.grid(groups)
        self.durations, self.ranges, self.waits = [], [], 0
        self.queue.waiting += [(kernel, None, head + b"rest", x, y, (), cost)] * count
        self.queue.flush()

    def submit(self, dispatches, count, copy):
        batch, dispatches[:count] = dispatches[:count], []
        for _, _, parameters, x, y, _, _ in batch:
            start, stop, rest = struct.unpack("2I4s", parameters)
            assert rest == b"rest" and x * y >= stop - start and x < 2**16
            self.ranges.append(range(start, stop))
        self.durations.append(sum(dispatch[6] / dispatch[0].handle for dispatch in batch))
        self.busy_until = max(self.now, self.busy_until) + self.durations[-1] + self.delay
        self.submitted += 1
        return batch, copy

    def wait(self, submission):
        self.now, self.waits = max(self.now, self.busy_until) + LATENCY, self.waits + 1

    def encode_ahead(self, batch):
        pass

    def spin(self, seconds):
        return False


@pytest.fixture
def adapter(monkeypatch):
    return Adapter(monkeypatch)


@pytest.mark.parametrize(
    ("speed", "float64"), [(3e9, False), (4e10, False), (4e12, False), (3e9, True), (4e10, True)]
)
def test_one_long_dispatch_is_cut_into_short_submissions(adapter, speed, float64):
    kernel = adapter.kernel(speed, float64)
    for _ in range(3):
        adapter.run(kernel, *PRODUCT)
        assert [group for part in adapter.ranges for group in part] == list(range(PRODUCT[1]))
        assert max(adapter.durations) < 0.3
    assert max(adapter.durations) <= pace.SUBMISSION_SECONDS
    assert len(adapter.durations) <= 2 + 2 * sum(adapter.durations) / pace.SUBMISSION_SECONDS


def test_many_short_dispatches_are_spread_over_submissions(adapter):
    kernel = adapter.kernel(2e9)
    adapter.run(kernel, 10**8, 200_000, count=100)
    assert len(adapter.ranges) == 100 and max(adapter.durations) <= pace.SUBMISSION_SECONDS


def test_a_slow_kernel_is_not_judged_by_a_fast_one(adapter):
    for speed in (1e12, 1e10):
        adapter.run(adapter.kernel(speed, float64=True), *PRODUCT)
        assert max(adapter.durations) <= pace.SUBMISSION_SECONDS


def test_a_fast_adapter_soon_takes_whole_batches_with_no_wait(adapter):
    kernel = adapter.kernel(4e12)
    for _ in range(3):
        adapter.run(kernel, *PRODUCT, count=10)
        adapter.queue.wait(adapter.submitted)
    adapter.run(kernel, *PRODUCT, count=10)
    assert (len(adapter.durations), adapter.waits) == (1, 0)


def test_small_work_is_never_timed(adapter):
    adapter.run(adapter.kernel(1e9, float64=True), 10**5, 10, count=128)
    assert (len(adapter.durations), adapter.waits) == (1, 0)


def test_timings_that_another_process_spoilt_are_forgotten(adapter):
    kernel, adapter.delay = adapter.kernel(4e12), 2.0
    adapter.run(kernel, *PRODUCT)
    assert len(adapter.durations) > 20
    adapter.delay = 0.0
    for _ in range(6):
        adapter.run(kernel, *PRODUCT)
    assert len(adapter.durations) == 1


def test_kernels_that_are_cut_up_give_the_same_results(monkeypatch):
    a = sample((300, 300), "float32")
    x = put(a)

    def results():
        return [x @ x, xp.sort(xp.reshape(x, (-1,))), xp.cumulative_sum(x, axis=1), xp.sum(x * x)]

    whole = [np.asarray(result) for result in results()]
    assert_close(x @ x, a @ a, 16, 300)
    monkeypatch.setattr(pace, "SUBMISSION_SECONDS", 1e-9)
    monkeypatch.setattr(pace, "_MIN_GROUPS", 3)
    before = gpu().queue.submitter.submitted
    for result, expected in zip(results(), whole, strict=True):
        assert_same(result, expected)
    assert gpu().queue.submitter.submitted - before > 40
