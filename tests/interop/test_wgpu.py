"""Arrays on a wgpu device that the test owns, and buffers that it shares with them."""

import gc
import pickle
import weakref

import numpy as np
import pytest
import wgpu
from interpreters import RECEIPTS, run
from support import DEVICE, DTYPES, adapter, assert_same, gpu, sample, trace

import xgpu as xp
from xgpu import ext

USAGE = "STORAGE|COPY_SRC|COPY_DST"
DOUBLING = """
@group(0) @binding(0) var<storage, read_write> values: array<i32>;
@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] = 2 * values[id.x] % 1009; }
"""
OWNER = """
import wgpu
owner = wgpu.gpu.request_adapter_sync(power_preference="high-performance").request_device_sync()
device = ext.Device(owner).__enter__()
def buffer_of(values, usage="STORAGE|COPY_SRC|COPY_DST"):
    return owner.create_buffer_with_data(data=values, usage=usage)
"""


@pytest.fixture(scope="module")
def owner():
    """With the features that xgpu's own device has."""
    return adapter().handle.request_device_sync(required_features=sorted(adapter().features))


@pytest.fixture(autouse=True)
def device(owner):
    with ext.Device(owner, DEVICE.precision) as device:
        yield device


@pytest.fixture(params=["auto", "always"])
def fusing(request, device, monkeypatch):
    ext.synchronize()
    monkeypatch.setenv("XGPU_FUSION", request.param)
    trace(device).forget()
    yield
    ext.synchronize()
    monkeypatch.delenv("XGPU_FUSION")
    trace(device).forget()


def buffer_of(owner, values, usage=USAGE):
    return owner.create_buffer_with_data(data=np.ascontiguousarray(values).view("u1"), usage=usage)


def read(owner, buffer, dtype="int32"):
    return np.frombuffer(owner.queue.read_buffer(buffer), dtype)


def doubler(owner, buffer):
    """Submits a kernel of the owner's, which changes the buffer in place."""
    module = owner.create_shader_module(code=DOUBLING)
    pipeline = owner.create_compute_pipeline(layout="auto", compute={"module": module})
    entries = [{"binding": 0, "resource": {"buffer": buffer}}]
    group = owner.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    count = buffer.size // 4

    def submit():
        encoder = owner.create_command_encoder()
        compute = encoder.begin_compute_pass()
        compute.set_pipeline(pipeline)
        compute.set_bind_group(0, group)
        compute.dispatch_workgroups(count)
        compute.end()
        owner.queue.submit([encoder.finish()])

    return submit


def test_a_borrowed_device_is_a_device_like_any_other(owner, device):
    assert ext.Device(owner, DEVICE.precision) == device != DEVICE
    assert device.is_gpu and device.info == DEVICE.info and str(device).startswith("wgpu:")
    assert len(ext.available()) <= device._index
    x = xp.arange(6, dtype=xp.int32)
    assert x.device == device
    assert_same(xp.sort(-x).to_device(DEVICE), np.arange(-5, 1, dtype="int32"))
    with pytest.raises(ValueError, match="different devices"):
        x + x.to_device(DEVICE)
    stored = pickle.dumps(x)
    with DEVICE:
        assert pickle.loads(stored).device == DEVICE


def test_a_device_with_no_optional_feature_still_computes_and_profiles():
    plain = ext.Device(adapter().handle.request_device_sync())
    assert not (plain.info.f64 or plain.info.int64 or plain.info.max_immediate_bytes)
    with ext.profile() as profile:
        total = xp.arange(5, device=plain)
        total += 2**40
    assert total.tolist() == [2**40 + n for n in range(5)]
    assert {row.name for row in profile.rows} == {"arange", "add"} and not profile.uses_timestamps


def test_both_directions_share_memory_and_move_nothing(owner):
    theirs = buffer_of(owner, np.arange(6, dtype="int32"))
    with ext.record() as ledger:
        x = ext.from_buffer(theirs, (2, 3), xp.int32)
        y = x * 10
        ours = ext.as_buffer(y)
        x += 1
        y[1] = -1
    assert ledger.bytes_uploaded == ledger.bytes_downloaded == 0
    assert isinstance(ours, wgpu.GPUBuffer) and ours.size == y.nbytes
    assert ext.as_buffer(x) is theirs and ext.as_buffer(y) is ours
    assert read(owner, theirs).tolist() == [1, 2, 3, 4, 5, 6]
    assert read(owner, ours).tolist() == [0, 10, 20, -1, -1, -1]


@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_a_buffer_needs_no_room_after_its_last_word(owner, dtype):
    for count in (1, 7):
        values = sample(count, dtype, small=True)
        padding = b"\x55" * (-values.nbytes % 4)
        buffer = buffer_of(owner, np.frombuffer(values.tobytes() + padding, "u1"))
        x = ext.from_buffer(buffer, count, dtype)
        assert_same(x, values)
        assert_same(x + x, values + values)
        x += x
        assert read(owner, buffer, "u1").tobytes() == (values + values).tobytes() + padding


def test_each_family_of_kernel_stays_inside_an_array_in_a_buffer(owner, fusing):
    values = sample((5, 5), "float32", small=True)
    for after in (0, 3):
        buffer = buffer_of(owner, np.append(values, np.full(after, 77, "float32")))
        x = ext.from_buffer(buffer, (5, 5), xp.float32)
        assert_same(x @ x, values @ values)
        assert_same(xp.sum(x), values.sum())
        assert_same(xp.sort(x, axis=None), np.sort(values, axis=None))
        assert_same(xp.cumsum(x), np.cumsum(values))
        assert_same(x[x > 0], values[values > 0])
        xp.matmul(x, x, out=x)
        x[[0, 4]] = 9
        expected = values @ values
        expected[[0, 4]] = 9
        assert read(owner, buffer, "float32").tolist() == [*expected.flat, *[77] * after]


def test_work_runs_in_the_order_of_the_program(owner, fusing):
    expected = np.arange(1, 65, dtype="int32")
    x, total = xp.asarray(expected), xp.zeros(64, dtype=xp.int32)
    expected_total, buffer = np.zeros(64, "int32"), ext.as_buffer(x)
    double = doubler(owner, buffer)
    for turn in range(150):
        before = x * 3
        double()
        x[...] = x + turn
        double()
        total += before - x
        expected, old = (expected * 2 % 1009 + turn) * 2 % 1009, expected
        expected_total += old * 3 - expected
        if turn % 50 == 7:
            assert np.array_equal(read(owner, buffer), expected)
            owner.queue.write_buffer(buffer, 0, expected := expected[::-1].copy())
    assert_same(x, expected)
    assert_same(total, expected_total)


def test_calls_that_were_recorded_before_the_sharing_see_the_old_values(owner, fusing):
    x = xp.asarray(np.ones(8, "int32"))
    x += 1
    earlier = x * 2
    owner.queue.write_buffer(ext.as_buffer(x), 0, np.zeros(8, "int32"))
    assert earlier.tolist() == [4] * 8 and x.tolist() == [0] * 8


def test_an_array_that_is_wholly_overwritten_stays_in_its_buffer(owner, fusing):
    x, source = xp.zeros(16, dtype=xp.int32), xp.arange(16, dtype=xp.int32)
    buffer = ext.as_buffer(x)
    for turn in range(3):
        x[...] = source * 2 + turn
        x[...] = x[::-1]
        assert np.array_equal(read(owner, buffer), np.arange(16)[::-1] * 2 + turn)


def test_a_call_that_fails_leaves_later_ones_in_order(owner):
    x = xp.asarray(np.ones(8, "int32"))
    buffer = ext.as_buffer(x)
    for turn in range(2, 5):
        with pytest.raises(ValueError, match="broadcast"):
            x + x[:3]
        x += 1
        assert read(owner, buffer).tolist() == [turn] * 8


def test_arrays_in_one_buffer_know_that_they_overlap(owner):
    x = xp.arange(1001, dtype=xp.int32)
    again = ext.from_buffer(ext.as_buffer(x), 1001, xp.int32)
    assert xp.shares_memory(x, again)
    x[...] = again[::-1]
    assert_same(again, np.arange(1001, dtype="int32")[::-1])
    octets = ext.from_buffer(ext.as_buffer(x), 4004, xp.uint8)
    values = ext.gather(x)
    assert_same(octets[4:804:4] + x[3:203], values.view("uint8")[4:804:4] + values[3:203])


def test_nothing_is_assumed_of_values_that_others_can_change(owner):
    table, indices = xp.zeros(4), xp.asarray(np.arange(4, dtype="int32"))
    owner.queue.write_buffer(ext.as_buffer(indices), 0, np.full(4, 99, "int32"))
    with pytest.raises(IndexError):
        table[indices]


def test_a_buffer_outlives_its_array_and_is_never_reused(owner):
    x = xp.arange(64, dtype=xp.int32)
    buffer = ext.as_buffer(x)
    del x
    for _ in range(2):
        ext.evaluate(*[xp.full(64, -1, dtype=xp.int32) for _ in range(100)])
        ext.empty_pool()
        assert read(owner, buffer).tolist() == list(range(64))
    assert ext.from_buffer(buffer, 64, xp.int32).tolist() == list(range(64))


def test_an_array_outlives_its_buffer_and_then_lets_go_of_it(owner):
    gc.collect()
    ext.empty_pool()
    before, references = ext.memory_stats(), []
    for _ in range(20):
        buffer = buffer_of(owner, np.arange(300, dtype="int32"))
        x = ext.from_buffer(buffer, 300, xp.int32)
        references += weakref.ref(buffer), weakref.ref(ext.as_buffer(x + 1))
        del buffer
        assert int(xp.sum(x, dtype=xp.int32)) == 299 * 150
    assert sum(reference() is not None for reference in references) <= 4
    del x
    ext.empty_pool()
    assert not any(reference() for reference in references)
    assert ext.memory_stats()[:2] == before[:2] and ext.memory_stats().bind_groups == 0


def test_a_buffer_for_storage_alone_can_be_read_and_written(owner):
    x = ext.from_buffer(buffer_of(owner, np.arange(5, dtype="int32"), "STORAGE"), 5, xp.int32)
    x[1:3] = np.array([7, 8], "int32")
    assert x.tolist() == [0, 7, 8, 3, 4] and int(x[4:].reshape(())) == 4


def test_from_buffer_takes_the_precision_that_is_asked_for(owner):
    buffer, narrow = buffer_of(owner, np.zeros(4, "int32")), ext.Device(owner, "f32")
    with DEVICE:
        assert ext.from_buffer(buffer, 4, xp.int32).device == ext.Device(owner)
        assert ext.from_buffer(buffer, 4, xp.int32, device=narrow).device == narrow
    with narrow, pytest.raises(TypeError, match="has no float64"):
        ext.from_buffer(buffer, 2, xp.float64)


def test_what_cannot_be_shared_is_refused_with_its_cause(owner):
    x, buffer = xp.zeros((4, 4), dtype=xp.int32), buffer_of(owner, np.zeros(4, "int32"))
    vertices = buffer_of(owner, np.zeros(4, "int32"), "VERTEX")
    mapped = owner.create_buffer(size=16, usage=USAGE, mapped_at_creation=True)
    for kind, cause, action in [
        (TypeError, "xgpu array", lambda: ext.as_buffer(np.zeros(3))),
        (ValueError, "wgpu_device", lambda: ext.as_buffer(x.to_device(DEVICE))),
        (ValueError, "wgpu_device", lambda: ext.as_buffer(x.to_device("cpu"))),
        (ValueError, "contiguous", lambda: ext.as_buffer(x.T)),
        (ValueError, "start", lambda: ext.as_buffer(x[1:])),
        (TypeError, "GPUBuffer", lambda: ext.from_buffer(b"1234", 1, xp.int32)),
        (ValueError, "20 bytes .* has 16", lambda: ext.from_buffer(buffer, 5, xp.int32)),
        (ValueError, "negative", lambda: ext.from_buffer(buffer, -1, xp.int32)),
        (TypeError, "from_buffer", lambda: ext.from_buffer(buffer, 1, "U1")),
        (ValueError, "not on", lambda: ext.from_buffer(buffer, 1, xp.int32, device=DEVICE)),
        (ValueError, "STORAGE", lambda: ext.from_buffer(vertices, 4, xp.int32)),
        (ValueError, "mapped", lambda: ext.from_buffer(mapped, 4, xp.int32)),
        (TypeError, "a device is", lambda: ext.Device(owner.adapter)),
    ]:
        with pytest.raises(kind, match=cause):
            action()
    mapped.unmap()
    assert_same(x + ext.from_buffer(mapped, 4, xp.int32), np.zeros((4, 4), "int32"))


def test_an_array_is_shared_only_within_one_binding():
    limits = {"max-storage-buffer-binding-size": 4096}
    small = adapter().handle.request_device_sync(required_limits=limits)
    buffer = buffer_of(small, np.arange(2000, dtype="int32"))
    with pytest.raises(ValueError, match="one binding"):
        ext.from_buffer(buffer, 2000, xp.int32)
    first = ext.from_buffer(buffer, 1024, xp.int32)
    large = xp.concat([first, first])
    with pytest.raises(ValueError, match="more than one buffer"):
        ext.as_buffer(large)
    assert_same(large, np.tile(np.arange(1024, dtype="int32"), 2))


def test_errors_reach_whoever_caused_them(owner, device, caplog):
    with gpu(device).lock, pytest.raises(ext.DeviceError, match="nonsense"):
        gpu(device).native._create_module("nonsense", False)
    assert caplog.text == ""
    with pytest.raises(wgpu.GPUError):
        owner.create_shader_module(code="nonsense")
    assert (xp.arange(3, dtype=xp.int32) + 1).tolist() == [1, 2, 3]


@pytest.mark.parametrize("guards", ["", RECEIPTS], ids=["plain", "with receipts"])
def test_another_thread_submits_and_polls_meanwhile(guards):
    run(
        guards,
        OWNER,
        """
        theirs, done, rounds = buffer_of(np.arange(64, dtype="i4")), threading.Event(), []
        def read_on():
            while not done.is_set():
                rounds.append(bytes(owner.queue.read_buffer(theirs)))
        thread = threading.Thread(target=read_on)
        thread.start()
        try:
            x, large = ramp(100), ramp(100_000)
            ext.as_buffer(x)
            for turn in range(1, 201):
                x += 1
                assert is_ramp(x, turn)
                assert turn % 20 or (is_ramp(large) and is_ramp(ramp(100_000)))
        finally:
            done.set()
            thread.join()
        assert set(rounds) == {np.arange(64, dtype="i4").tobytes()}
        """,
    )


def test_a_destroyed_buffer_or_device_is_an_error_and_never_an_abort():
    run(
        OWNER,
        """
        kept = ramp(10)
        for x in (ramp(10), ext.from_buffer(buffer_of(np.arange(10, dtype="i4")), 10, "i4")):
            buffer = ext.as_buffer(x)
            for _ in range(60):
                assert int(xp.max(x)) == 9
            later = x + 1
            buffer.destroy()
            uses = xp.max, np.asarray, ext.as_buffer, lambda x: x[:1].item(), lambda x: x.fill(0)
            for use in uses:
                assert "destroyed" in raised(ext.DeviceError, lambda: use(x))
            assert is_ramp(later, 1) and is_ramp(kept)
        recorded = kept + 1
        owner.destroy()
        for use in (lambda: np.asarray(recorded), lambda: kept * 2, lambda: ramp(3)):
            assert "destroyed by its owner" in raised(ext.DeviceError, use)
        ext.synchronize()
        assert is_ramp(xp.arange(5, dtype="i4", device="gpu"))
        """,
    )


def test_a_lost_device_is_an_error_and_is_not_opened_again():
    run(
        OWNER,
        """
        from xgpu._runtime.native import lib
        x = ramp(10) + 1
        assert is_ramp(x, 1)
        lib.wgpuDeviceDestroy(owner._internal)
        for use in (lambda: np.asarray(x + 1), lambda: ramp(3)):
            assert "lost" in raised(ext.DeviceError, use)
        """,
    )


def test_a_users_kernel_is_ordered_with_the_owners_work(owner):
    double = ext.Kernel(DOUBLING)
    buffer = owner.create_buffer_with_data(data=np.arange(5, dtype="i4"), usage=USAGE)
    x = ext.from_buffer(buffer, (5,), xp.int32)
    double(x, workgroups=5)
    double(x[::2], workgroups=3)
    assert np.frombuffer(owner.queue.read_buffer(buffer), "i4").tolist() == [0, 2, 8, 6, 16]
    negated = ext.elementwise("fn negated(x: i32) -> i32 { return -x; }")(x)
    owner.queue.write_buffer(buffer, 0, np.zeros(5, "i4"))
    assert negated.tolist() == [0, -2, -8, -6, -16]
