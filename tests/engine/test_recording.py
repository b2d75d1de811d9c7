"""Recording and replaying show in nothing but the speed."""

import gc
import tracemalloc

import numpy as np
import pytest
from support import DEVICE, assert_same, put, sample, trace

import xgpu as xp
from xgpu import ext
from xgpu._engine import cache
from xgpu._engine.primitive import Primitive


def test_a_loop_is_fused_once_it_is_hot_and_its_bits_stay(fusion):
    fusion("auto")
    x, counts, bits = put(sample((40, 50), "float32")), [], set()
    for _ in range(60):
        with ext.record() as ledger:
            y = x / xp.sum(xp.exp(x * x * 0.25 + x), axis=1, keepdims=True)
        counts.append(ledger.dispatches)
        bits.add(ext.gather(y).tobytes())
    assert counts[:3] == [6] * 3 and counts[-1] == 1 and len(bits) == 1


def test_scalars_and_offsets_change_from_turn_to_turn(fusion):
    fusion("auto")
    a = sample((300, 6), "int32")
    x = put(a)
    for i in range(1, 300):
        for m in (x, a):
            m[i] = m[i - 1] * i + np.int32(i) - np.add(m[i], i)
    assert_same(x, a)


def test_writing_row_after_row_adds_no_plans(fusion):
    fusion("auto")
    x, y = xp.zeros((6000, 3), dtype=xp.int32), put(np.int32([1, 2, 3]))
    for i in range(6000):
        x[i] = y
    assert ext.memory_stats().plans < 20
    assert_same(x, np.tile(np.int32([1, 2, 3]), (6000, 1)))


def test_a_long_loop_comes_to_one_stretch_and_starts_without_a_read(fusion):
    fusion("auto")
    x, y = xp.zeros(8, dtype=xp.int32), xp.ones(8, dtype=xp.int32)
    with ext.record() as ledger:
        for _ in range(1500):
            x = xp.maximum((x + y) * 3 - x * 2, -y) - 2 + y * 2
        assert ledger.dispatches > 0
    assert ext.memory_stats().plans < 20
    assert_same(x, np.full(8, 4500, "int32"))


def test_the_turns_of_an_outer_loop_come_to_the_same_stretches(fusion):
    fusion("auto")
    x, ends = xp.zeros(8, dtype=xp.int32), set()
    for _ in range(8):
        for _ in range(75):
            x = x * 1 + 1
        x = abs(-x)
        ends.add(trace().last)
    assert len(ends) <= 3 and x.tolist() == [600] * 8


def test_recorded_work_keeps_a_bounded_amount_of_memory(fusion, monkeypatch):
    fusion("auto")
    monkeypatch.setattr("xgpu._engine.steps._MAX_RETAINED_BYTES", 0)
    total, part = xp.zeros(2**16, dtype=xp.int32), np.ones(2**16, "int32")
    ext.reset_peak_memory()
    before = ext.memory_stats().in_use
    for _ in range(100):
        total = total + put(part)
    assert_same(total, part * 100)
    assert ext.memory_stats().peak - before <= 10 * part.nbytes


@pytest.mark.f64
def test_one_precision_does_not_replay_the_plans_of_the_other():
    a = np.array([16777217, 3, 5, 0, 0, 0, 0])
    for function in (xp.linalg.vector_norm, xp.mean, xp.std, xp.sqrt, xp.median, xp.fft.fft):
        for precision in ("f32", "f64", "f32"):
            got = function(xp.asarray(a, device=DEVICE.with_precision(precision)))
            assert xp.finfo(got.dtype).bits == int(precision[1:])
    assert int(xp.linalg.vector_norm(xp.asarray(a, device=DEVICE.with_precision("f64")))) == a[0]


def test_equal_parameters_of_different_meaning_have_different_plans():
    for first in (0.0, -0.0, 0.0):
        assert bool(xp.signbit(xp.linspace(first, 1, 3)[0])) == np.signbit(first)
    x = xp.arange(5)
    assert x[1:].shape == (4,) and x[1].shape == () and x[True].shape == (1, 5)
    with pytest.raises(TypeError, match="slice indices"):
        x[1.0:]


def test_a_primitive_cannot_capture_a_value():
    factor = 2
    with pytest.raises(TypeError, match="closure"):
        Primitive(lambda x: x * factor)


@pytest.mark.parametrize("size", [4, 2**20])
def test_work_that_needs_the_host_says_so_at_its_call(size):
    z = put(np.ones(size, np.complex64))
    with pytest.raises(ext.FallbackError, match="erf"):
        xp.special.erf(z)
    with ext.fallback("allow"), ext.record() as ledger:
        result = xp.special.erf(z + 1)
        assert [entry.op for entry in ledger.fallbacks] == ["erf"]
    assert abs(complex(result[-1]) - 0.995322) < 1e-6


def test_a_replayed_call_still_checks_its_scalars_and_its_target():
    x = put(np.int8([1, 2, 3]))
    for _ in range(3):
        assert_same(x + 100, np.int8([101, 102, 103]))
        with pytest.raises(OverflowError, match="300"):
            x + 300
        assert_same(x < 300, np.ones(3, bool))


def test_plans_are_bounded_in_bytes(fusion, monkeypatch):
    fusion("auto")
    monkeypatch.setattr(cache, "MAX_BYTES", 1 << 20)
    x, hot = put(np.arange(1000, dtype="int32")), put(np.int32([1, 2]))
    int((x[:9] + 1)[0] + hot[0])
    gc.collect()
    tracemalloc.start()
    try:
        for count in range(2, 500):
            assert int((x[:count] + 1)[-1] + hot[0]) == count + 1
        gc.collect()
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert trace().cache.nbytes <= 1 << 20 and kept < 3 << 20


def test_the_least_recently_used_plan_goes_first(monkeypatch):
    class Sized(cache.Cached):
        nbytes = 10

    monkeypatch.setattr(cache, "MAX_BYTES", 30)
    plans = cache.Cache()
    for key in "abcd":
        plans.put(key, Sized())
        plans.get("a")
    assert [key for key in "abcd" if plans.get(key)] == ["a", "c", "d"]


def test_stacking_a_growing_list_adds_few_plans(fusion):
    fusion("auto")
    history = []
    for step in range(120):
        history.append(xp.full(3, step, dtype=xp.int32))
        stacked = xp.stack(history)
    assert_same(stacked, np.repeat(np.arange(120, dtype="int32"), 3).reshape(-1, 3))
    assert trace().cache.nbytes < 4 << 20


@pytest.mark.parametrize("device", [DEVICE, "cpu"], ids=["gpu", "cpu"])
def test_a_view_of_a_read_only_view_is_read_only(device):
    x = xp.zeros(6, dtype=xp.float32, device=device)
    stretched = xp.broadcast_to(x, (4, 6))
    windows = xp.lib.stride_tricks.sliding_window_view(x, 3)
    for whole in (stretched, windows):
        for write in (
            lambda v: v.__setitem__((0, 0), 9),
            lambda v: v[0].__iadd__(1),
            lambda v: v[1].reshape(3, -1).T.fill(1),
            lambda v: xp.unstack(v)[0].__setitem__([0, 1], 5),
            lambda v: np.add(v[0], 1, out=xp.flip(v[0])),
        ):
            with pytest.raises(ValueError, match="read-only"):
                write(whole)
    assert not x.any()
    x += 1


@pytest.mark.parametrize("shape", [(), (2,)])
@pytest.mark.parametrize("device", [DEVICE, "cpu"], ids=["gpu", "cpu"])
def test_integers_wrap_when_they_are_written(device, shape):
    x, wide = xp.full(shape, 25, dtype=xp.int8, device=device), xp.full(shape, 1000, device=device)
    x += wide
    assert_same(x, np.full(shape, 1, "int8"))
    x[...] = wide
    assert_same(x, np.full(shape, -24, "int8"))


def test_indices_with_known_bounds_need_no_read():
    a = sample((6, 9), "float32")
    x = put(a)
    makers = [
        lambda m, v: m.arange(8, -1, -2),
        lambda m, v: m.asarray(np.array([-9, 8, 0])),
        lambda m, v: m.reshape(m.argsort(v, axis=1, stable=True)[:, :2], (-1,)),
        lambda m, v: m.astype(m.argmax(v, axis=1), m.int32),
        lambda m, v: m.take(m.arange(9), m.argmin(v, axis=0)),
    ]
    for make in makers:
        with ext.record() as ledger:
            taken = xp.take(x, make(xp, x), axis=1)
        assert ledger.bytes_downloaded == 0
        assert_same(taken, np.take(a, make(np, a), axis=1))


def test_bounds_are_forgotten_when_indices_change():
    x = xp.arange(9)
    for change in (
        lambda i: i.__iadd__(1),
        lambda i: i[2:].fill(9),
        lambda i: i.__setitem__([0], 9),
    ):
        for _ in range(2):
            indices = xp.arange(9)
            change(indices)
            with pytest.raises(IndexError, match="index 9"):
                x[indices]
    with pytest.raises(IndexError, match="index -56"):
        x[xp.astype(xp.asarray([200]), xp.int8)]
    assert_same(x[xp.arange(20)[:3]], np.arange(3))


@pytest.mark.parametrize("kind", [np.intc, np.uintc, np.long, np.ulong, np.longlong, np.ulonglong])
def test_each_of_cs_integers_is_a_scalar(kind):
    a = np.int8([1, 2, 3])
    for value in (1, 2):
        assert_same(put(a) == kind(value), a == value)
