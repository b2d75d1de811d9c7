"""Running out of memory stops only the work that needs it, and never makes a write late."""

import copyreg
import gc

import numpy as np
import pytest
import wgpu
from support import DEVICE, assert_same, gpu

import xgpu as xp
from xgpu import ext
from xgpu._engine import trace
from xgpu._engine.device_traces import trace_of
from xgpu._runtime.errors import OutOfMemoryError
from xgpu._runtime.settings import setting

MIB = 1 << 20


def ones(count):
    return xp.asarray(np.ones(count, np.int32))


def leave(spare):
    gc.collect()
    ext.empty_pool()
    ext.set_memory_limit(ext.memory_stats().in_use + spare)


@pytest.fixture(autouse=True)
def limit_is_lifted():
    yield
    ext.set_memory_limit(None)
    assert not trace_of(DEVICE).postponed


@pytest.fixture(scope="module")
def borrowed():
    return ext.Device(wgpu.gpu.request_adapter_sync().request_device_sync(), DEVICE.precision)


def test_calls_that_wait_for_memory_block_no_others():
    x, small, rows = ones(1024), ones(3), []
    leave(MIB)
    with pytest.raises(MemoryError):
        rows.extend(row.sum(dtype=xp.int32) for row in x[:, None] * x)
    for _ in range(150):
        small += 1
    assert_same(small + x[:3], np.full(3, 152, np.int32))
    # Fusion still spares other work its memory.
    assert int(xp.sum(x[:, None] * x, dtype=xp.int32)) == MIB
    assert ext.memory_stats().in_use <= ext.memory_stats().limit
    ext.synchronize()
    with pytest.raises(MemoryError):
        int(rows[0])
    ext.set_memory_limit(None)
    assert [int(row) for row in rows] == [1024] * len(rows)


def test_results_that_wait_keep_their_operands_values():
    x, other = ones(MIB // 16), ones(MIB // 4)
    leave(MIB // 8)
    first, second = x + 1, x[4:] + 2
    ext.synchronize()
    assert_same(x[8:11] + 1, np.full(3, 2, np.int32))
    with pytest.raises(MemoryError):
        x[5] = 7
    del other
    x[5] = 7
    assert set(first.tolist()) == {2} and set(second.tolist()) == {3}
    assert x[4:7].tolist() == [1, 7, 1]


@pytest.mark.parametrize("copies_keep_tracebacks", [False, True])
def test_dropping_a_result_that_waits_frees_its_operands(copies_keep_tracebacks, monkeypatch):
    if copies_keep_tracebacks:  # As they do once Dask has been imported.
        monkeypatch.setitem(copyreg.dispatch_table, OutOfMemoryError, lambda e: (lambda: e, ()))
    x, y = ones(MIB // 4), ones(MIB // 4)
    leave(MIB // 2)
    result = x + y
    ext.synchronize()
    del result, y
    x += ones(MIB // 4)
    assert x[:2].tolist() == [2, 2]


def test_results_cannot_wait_without_end(monkeypatch):
    monkeypatch.setattr(trace, "_MAX_POSTPONED_CALLS", 100)
    x, results = ones(1 << 14), []
    leave(1 << 15)
    with pytest.raises(MemoryError):
        results.extend(x + n for n in range(1000))
    assert int(x[0] + 1) == 2
    ext.set_memory_limit(None)
    assert [int(result[0]) for result in results] == [*range(1, len(results) + 1)]


UPDATES = {
    "overlapping": lambda x: x[1:].__iadd__(x[:-1]),
    "reversed": lambda x: x.__setitem__(..., x[::-1] + 1),
    "from a temporary": lambda x: x[:1].__iadd__(xp.cumulative_sum(x, dtype=x.dtype)[-1]),
    "as out": lambda x: xp.add(x[::-1], 1, out=x),
    "scattered": lambda x: x.__setitem__(xp.arange(x.size, dtype=xp.int32), 2),
}


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("count", [1 << 12, 1 << 19])
def test_an_update_with_no_room_raises_and_is_never_made(update, count):
    x = ones(count)
    UPDATES[update](ones(count))
    leave(2 * count)
    with pytest.raises(MemoryError):
        UPDATES[update](x)
    assert x[:2].tolist() == [1, 1]
    ext.set_memory_limit(None)
    assert_same(x, np.ones(count, np.int32))


def test_an_update_keeps_the_room_that_it_counted_on():
    x = ones(1 << 16)
    leave(3 << 17)
    x[1:] += x[:-1]
    other = ones(1 << 16)
    assert x[:2].tolist() == [1, 2] and int(other[0]) == 1


def test_a_call_on_a_shared_array_that_raised_is_never_made(borrowed):
    with borrowed:
        shared, v = ones(1024), ones(1024)
        buffer, outer = ext.as_buffer(shared), v[:, None] * v
        try:
            ext.set_memory_limit(0)
            for call in (shared.__iadd__, shared.__add__):
                with pytest.raises(MemoryError):
                    call(outer[3])
            assert buffer is ext.as_buffer(shared)
        finally:
            ext.set_memory_limit(None)
        assert_same(shared, np.ones(1024, np.int32))


def test_the_drivers_lack_of_memory_blocks_no_other_work(monkeypatch):
    x, small, create = ones(MIB // 4), ones(3), gpu().native.create_buffer

    def only_small(size, *usage):
        if size >= MIB:
            raise OutOfMemoryError
        return create(size, *usage)

    ext.empty_pool()
    with monkeypatch.context() as patch:
        patch.setattr(gpu().native, "create_buffer", only_small)
        results = [x + n for n in range(300)]
        assert (small + 1).tolist() == [2, 2, 2]
        with pytest.raises(MemoryError):
            int(results[0][0])
        del results[1:-1]
    assert [int(result[0]) for result in results] == [1, 300]


def test_calls_that_raise_keep_a_bounded_amount_of_memory(monkeypatch):
    monkeypatch.setattr("xgpu._engine.steps._MAX_RETAINED_BYTES", 8 * MIB)
    small = ones(3)
    ext.reset_peak_memory()
    before = ext.memory_stats().in_use
    for _ in range(40):
        with pytest.raises(ValueError):
            ones(MIB // 4) + small
    assert ext.memory_stats().peak - before <= 12 * MIB


@pytest.mark.parametrize("count", [3, 100_001])
def test_only_an_adapter_with_memory_of_its_own_stages_a_download(monkeypatch, count):
    values, copies, submitter = np.arange(count, dtype=np.int32), [], gpu().queue.submitter
    x, submit = xp.asarray(values), submitter.submit

    def noting(dispatches, count, copy):
        copies.append(copy)
        return submit(dispatches, count, copy)

    monkeypatch.setattr(submitter, "submit", noting)
    assert_same(x[1:], values[1:])
    is_shared = DEVICE.info.kind in ("integrated", "software") and DEVICE.info.backend != "OpenGL"
    assert any(copies) != (is_shared and setting("XGPU_PROFILE") == "native")
