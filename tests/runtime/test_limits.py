"""The stated limits, the memory functions' arguments, and a short soak."""

import tracemalloc

import pytest
from support import output_of

import xgpu as xp
from xgpu import ext

TOO_MANY = 2**31


def _column():
    return xp.broadcast_to(xp.zeros((), dtype=xp.float32), (2**16, 1))


@pytest.mark.parametrize(
    "action",
    [
        lambda: xp.empty(TOO_MANY, dtype=xp.int8),
        lambda: xp.zeros((2**40, 2**40), dtype=xp.bool),
        lambda: xp.arange(TOO_MANY),
        lambda: xp.eye(2**16, dtype=xp.float32),
        lambda: _column() + _column().T,
        lambda: _column() @ _column().T,
        lambda: xp.tile(_column(), (1, 2**15)),
        lambda: xp.repeat(_column(), 2**15),
        lambda: xp.sum(xp.broadcast_to(_column(), (2**16, 2**15))),
        lambda: xp.sort(xp.broadcast_to(_column(), (2**16, 2**15))),
        lambda: xp.cumulative_sum(xp.broadcast_to(_column(), (2**16, 2**15)), axis=0),
        lambda: xp.nonzero(xp.broadcast_to(_column(), (2**16, 2**15))),
        lambda: xp.fft.fft(_column(), n=2**15),
        lambda: (wide := xp.broadcast_to(_column()[0], (2, 2**32 + 3))) @ wide.T,
        lambda: xp.fft.fft(_column()[0], n=2**32 + 3),
        lambda: xp.fft.irfftn(_column(), s=(3, 2**32 + 3)),
        lambda: xp.fft.fftfreq(2**32 + 3),
        lambda: xp.linspace(0, 1, 2**32 + 3),
        lambda: xp.linalg.qr(xp.broadcast_to(_column()[0], (2**32 + 3, 2))),
        lambda: xp.linalg.svdvals(xp.broadcast_to(_column()[0], (2**32 + 3, 2))),
        lambda: xp.linalg.eigvals(xp.broadcast_to(_column()[0], (2**16, 2**16))),
        lambda: xp.pad(_column()[0], TOO_MANY, mode="wrap"),
        lambda: xp.pad(_column()[0], TOO_MANY),
        lambda: xp.pad(_column()[0], TOO_MANY, mode="mean"),
        lambda: xp.roll(xp.broadcast_to(_column()[0], (2**32 + 3,)), -1),
        lambda: xp.concat([xp.broadcast_to(_column()[0], (2**27,))] * 20),
        lambda: xp.random.default_rng(0).random(TOO_MANY, dtype=xp.float32),
    ],
)
def test_too_many_elements_are_refused_at_once(action):
    ext.reset_peak_memory()
    before = ext.memory_stats().in_use
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="the limit on a GPU is 2,147,483,647"):
            action()
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()
    assert ext.memory_stats().peak < before + (8 << 20)


def test_64_dimensions_work_and_65_are_refused():
    x = xp.full((1,) * 64, 3, dtype=xp.int32)
    assert int(xp.sum((x @ x)[xp.asarray([0, 0])] + x)) == 24
    for action in (
        lambda: xp.empty((1,) * 65),
        lambda: xp.reshape(x, (1,) * 65),
        lambda: xp.expand_dims(x, 0),
        lambda: xp.stack([x, x]),
        lambda: xp.meshgrid(*[xp.asarray([0])] * 65),
    ):
        with pytest.raises(ValueError, match="the limit is 64"):
            action()
    for key in None, xp.asarray([[0]]):
        with pytest.raises(IndexError, match="the limit is 64"):
            x[key]


def test_the_memory_functions_check_their_arguments():
    with pytest.raises(ValueError, match="set_memory_limit: nbytes must not be negative"):
        ext.set_memory_limit(-1)
    with pytest.raises(TypeError, match="set_memory_limit: nbytes must be an integer"):
        ext.set_memory_limit("1 GiB")
    with pytest.raises(ValueError, match="set_memory_limit: the cpu"):
        ext.set_memory_limit(1 << 30, "cpu")
    assert ext.memory_stats("cpu") == ext.MemoryStats()


def test_a_short_soak():
    printed = output_of("""
        import sys
        from tools import soak
        sys.argv[1:] = ["--quick", "--operations", "20000"]
        soak.main()
    """)
    assert printed.endswith("nothing grew")
