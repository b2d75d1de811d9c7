"""Small work runs on the host, and contents move by counts and sizes."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import DEVICE, assert_close, assert_same, output_of

import xgpu as xp
from xgpu import ext

LARGE = 1 << 15


@pytest.fixture(autouse=True)
def default_policy(monkeypatch):
    """`monkeypatch` also forgets what earlier tests have taught the device."""
    with ext.fallback("warn"), warnings.catch_warnings(action="error"):
        yield


def on_device(values):
    with ext.fallback("error"):
        return xp.asarray(values)


def ramp(size):
    return np.arange(size, dtype=np.int32)


def test_small_work_touches_no_device_and_is_counted():
    with ext.record() as ledger:
        x = xp.arange(12).reshape(3, 4)
        x[1] += xp.asarray([1, 2, 3, 4])
        total = int(xp.sort(x @ x.T, axis=None)[:2].sum())
    assert total == 14 + 58 and x.device == DEVICE
    assert ledger.host_calls >= 5 and not ledger.fallbacks
    assert (ledger.dispatches, ledger.bytes_uploaded, ledger.bytes_downloaded) == (0, 0, 0)


def test_a_small_program_opens_no_adapter():
    code = """
        import xgpu as xp
        from xgpu._runtime import gpu
        history = xp.zeros((20_000, 5), dtype=xp.int32)
        history[7] = xp.arange(5) * xp.asarray([1, 2, 3, 4, 5])
        print(int(history[7].sum()), len(gpu._open), int(history.sum()), len(gpu._open))
    """
    assert output_of(code, XGPU_FALLBACK=None) == "40 0 40 1"


def test_the_strict_policy_keeps_every_call_on_the_device():
    x = xp.asarray([1, 2, 3])
    for _ in range(3):
        x + x
    with ext.fallback("error"), ext.record() as ledger:
        for _ in range(200):
            x[0] = (x + x)[1]
    assert (ledger.host_calls, ledger.bytes_downloaded) == (0, 0) and ledger.dispatches
    assert x.tolist() == [4, 2, 3]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x[:, None] + x,
        lambda x: x[:, None] @ x[None],
        lambda x: x[None][xp.zeros(200, dtype=int)],
        lambda x: xp.pad(x, LARGE),
        lambda x: xp.concat([xp.tile(x, 10)] * 10),
        lambda x: xp.fft.fft(x, LARGE),
        lambda x: xp.bincount(x.astype(int), minlength=LARGE),
        lambda x: xp.linalg.qr(x[:, None], mode="complete").Q,
        lambda x: xp.ones(LARGE),
        lambda x: xp.arange(LARGE),
    ],
)
def test_a_large_result_of_small_operands_is_computed_on_the_device(call):
    x = xp.ones(200, dtype=xp.float32)
    with ext.record() as ledger:
        result = call(x)
    assert ledger.dispatches and result.size > 1 << 14


def test_a_solver_s_scalars_cause_no_wait_and_no_upload():
    x, rate = on_device(ramp(LARGE)), xp.asarray([2, 3], dtype=xp.int32)[0]
    with ext.record() as ledger:
        for _ in range(100):
            step = (x.max() - x.min()) // (LARGE - 1) * rate
            x = rate * x // rate + step
    assert (ledger.bytes_downloaded, ledger.bytes_uploaded) == (0, 0)
    assert_same(x, ramp(LARGE) + 200)


def test_a_loop_over_elements_moves_them_to_the_host_once():
    x, expected = on_device(ramp(LARGE)), ramp(LARGE)
    view = x[1:]
    with ext.record() as ledger:
        for i in range(3000):
            view[i] += x[i] % 3
            expected[i + 1] += expected[i] % 3
    assert x.nbytes <= ledger.bytes_downloaded < x.nbytes + 100
    assert ledger.host_calls > 8000 and ledger.bytes_uploaded == 0
    with ext.record() as ledger:
        doubled, again = x * 2, view * 2
    assert ledger.bytes_uploaded == x.nbytes
    assert_same(doubled, expected * 2)
    assert_same(again, expected[1:] * 2)


@pytest.mark.parametrize("writes", [4, 50])
@pytest.mark.parametrize("start", [on_device, xp.asarray])
def test_boundary_conditions_move_nothing_back_and_forth(writes, start):
    def turn(x):
        x[1:-1] += 1
        for row in range(writes):
            x[row, :2] = x[row, 2:4] // 2

    expected = ramp(LARGE).reshape(-1, 128)
    x = start(expected)
    for _ in range(3):
        turn(x), turn(expected)
    with ext.record() as ledger:
        for _ in range(5):
            turn(x), turn(expected)
    assert (ledger.bytes_downloaded, ledger.bytes_uploaded) == (0, 0)
    assert_same(x, expected)


def test_recorded_calls_see_the_values_from_before_a_write_on_the_host():
    x = xp.asarray(ramp(LARGE))
    other = on_device(ramp(4))
    for _ in range(3):
        before, doubled = x.get(), x * 2
        for i in range(400):
            x[i] = other[1] if i < 20 else -i
        x[500:600] += 1
        assert_same(doubled, before * 2)
    assert x[399] == -399 and x[500] == 503


def test_copies_on_the_host_are_private():
    source = ramp(6)
    x = xp.asarray(source)
    buffers = []
    stored = pickle.dumps(x, 5, buffer_callback=buffers.append)
    copies = [np.asarray(x), x.get(), np.from_dlpack(x, device="cpu"), x.to_device("cpu")]
    source[0] = 9
    x[1] = 9
    for values in (*copies, pickle.loads(stored, buffers=buffers)):
        assert values.tolist() == [0, 1, 2, 3, 4, 5]
        values[2] = 9
    assert x.tolist() == [0, 9, 2, 3, 4, 5]


def test_a_read_is_not_repeated_and_does_not_hide_a_later_write():
    x = on_device(ramp(LARGE))
    cell = x[:3].copy()
    part = cell[1:]
    assert part.tolist() == [1, 2]
    with ext.record() as ledger:
        assert cell.tolist() == [0, 1, 2]
    assert ledger.bytes_downloaded == 0
    cell += x.max()
    assert part.tolist() == [LARGE, LARGE + 1] and int(part[0]) == LARGE


def test_bounds_that_were_found_for_one_dtype_do_not_serve_another():
    indices = xp.asarray([-1], dtype=xp.int8)
    unsigned, table = indices.view(xp.uint8), on_device(ramp(100))
    assert table[:1] + indices == -1
    with pytest.raises(IndexError, match="255"):
        table[unsigned]


def test_the_host_is_as_silent_as_the_device_and_words_errors_alike():
    for _ in range(3):
        x, byte = xp.asarray([0.0, 1.0], dtype=xp.float32), xp.asarray([255], dtype=xp.uint8)[0]
        assert (1 / x)[0] == x[1] / x[0] == np.inf and byte + byte == 254
        x[0] = 1e300
        with pytest.raises(OverflowError, match="add: cannot hold 300 in uint8"):
            byte + 300
        with pytest.raises(IndexError, match="getitem: index 2 is out of bounds"):
            x[2]
        with pytest.raises(ValueError, match="read-only"):
            xp.broadcast_to(x, (2, 2))[0] = x
        with pytest.raises(ValueError, match="different devices"):
            on_device(ramp(2)) + xp.ones(2, device="cpu").sum()


def test_threads_that_write_their_own_parts_lose_nothing():
    x = xp.zeros((4, 4096), dtype=xp.int32)

    def work(row):
        for turn in range(150):
            with ext.fallback("error" if row == 0 and turn % 50 == 25 else "warn"):
                x[row] += 1
                x[row, 0] += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert x[:, 0].tolist() == [300] * 4 and bool((x[:, 1:] == 150).all())


def test_a_user_s_kernel_and_a_memory_limit_take_values_from_the_host():
    twice = ext.elementwise("fn twice(a: i32) -> i32 { return 2 * a; }")
    x = xp.asarray(ramp(5))
    x[0] = 7
    assert twice(x).tolist() == [14, 2, 4, 6, 8]
    kept = xp.asarray(ramp(1 << 18))
    ext.synchronize()
    ext.empty_pool()
    ext.set_memory_limit(ext.memory_stats().in_use + 4096)
    try:
        with pytest.raises(MemoryError):
            int(kept.max())
        kept[1] = -5
    finally:
        ext.set_memory_limit(None)
    assert int(kept.min()) == -5


@pytest.mark.parametrize("join", [xp.stack, xp.array])
def test_many_small_parts_are_joined_on_the_host(join):
    rows = [xp.full(200, n) for n in range(100)]
    with ext.record() as ledger:
        joined = join(rows)
    assert not ledger.dispatches and not ledger.bytes_uploaded
    assert_same(joined.sum(axis=1), 200 * np.arange(100))


@pytest.mark.parametrize("dtype", [None, float, np.float32, np.int8])
def test_a_list_of_numbers_and_single_values_is_as_on_the_device(dtype):
    def made():
        a, b = xp.asarray([1.5], dtype=xp.float32)[0], xp.asarray([3], dtype=xp.int8)[0]
        return [xp.array(x, dtype) for x in ([a, a], [a, b], [b, 2], [[1.0, a], [b, True]])]

    with ext.fallback("error"):
        expected = made()
    for ours, theirs in zip(made(), expected, strict=True):
        assert_same(ours, np.asarray(theirs))


TENTHS = np.full((8000, 2), 0.1, np.float32)
SIGNED = np.tile(np.float32([0.0, -0.0, np.nan, 1, -1, -0.0]), 100)


@pytest.mark.parametrize(
    ("call", "values"),
    [
        (lambda x: x.sum(axis=0), TENTHS),
        (lambda x: x.sum(axis=0), TENTHS.astype(np.float16)),
        (lambda x: x.mean(axis=0), TENTHS),
        (lambda x: x.cumsum(axis=0), TENTHS),
        (lambda x: xp.linalg.norm(x, axis=0), TENTHS),
        (lambda x: x.var(axis=0), TENTHS + 1e4 + np.arange(8000, dtype=np.float32)[:, None] % 2),
        (xp.var, TENTHS),
        (lambda x: xp.linalg.norm(x, axis=1), np.float32([[3e30, 4e30], [3e-30, 4e-30], [0, 0]])),
        (lambda x: x.mean().imag, np.complex64([complex(np.inf, 1), 3j])),
        (lambda x: xp.signbit(xp.sort(x)) * 1.0, SIGNED),
        (lambda x: xp.signbit(xp.sort(x)) * 1.0, np.nan_to_num(SIGNED)),
        (lambda x: xp.argsort(x) * 1.0, SIGNED),
        (lambda x: xp.argsort(x) * 1.0, np.sin(np.arange(600, dtype=np.float32))),
    ],
)
def test_the_host_is_as_accurate_as_the_kernel(call, values):
    with ext.fallback("error"):
        expected = np.asarray(call(xp.asarray(values)))
    with ext.record() as ledger:
        result = call(xp.asarray(values))
    assert not ledger.dispatches
    assert_close(result, expected, eps=16)
