"""The maps before and after a Fourier transform run inside its first and last pass."""

import numpy as np
import pytest
from support import assert_close, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._runtime.adapters import compiles_slowly


def overwrites_its_operand(m, x):
    y = x + 1
    if m is xp:
        ext.evaluate(y)
    doubled = y * 2
    y[...] = m.fft.irfft(m.fft.rfft(doubled)) + y[::-1]
    return y


def shares_a_value(m, x):
    gain = m.exp(x) + 1
    return m.fft.irfft(m.fft.rfft(x * gain)) * gain, gain


# Each with the dispatches that it takes.
PROGRAMS = {
    "windowed power": (lambda m, x: abs(m.fft.rfft(x * x[0])) ** 2, 1),
    "filter": (lambda m, x: m.fft.irfft2(m.fft.rfft2(x) * x[:, :1]) - x, 4),
    "padded and shifted": (lambda m, x: m.fft.fft(m.pad(m.roll(x, 3, 1), 1)[1:, 2:]).real * 2, 1),
    "overwrites its operand": (overwrites_its_operand, 4),
    "shares a value": (shares_a_value, 3),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_maps_run_in_the_passes_with_the_same_bits(fusion, monkeypatch, name):
    monkeypatch.setattr("xgpu._primitives.fft.transform.MIN_TILED_SIZE", 0)
    a = sample((12, 32), "float32")
    x, (program, dispatches), outcomes = put(a), PROGRAMS[name], {}
    for mode in ("off", "always"):
        fusion(mode)
        with ext.record() as ledger:
            results = program(xp, x)
            results = results if isinstance(results, tuple) else (results,)
            ext.evaluate(*results)
        outcomes[mode] = [ext.gather(result).tobytes() for result in results]
    assert outcomes["always"] == outcomes["off"]
    expected = program(np, a)
    expected = expected[0] if results[1:] else expected
    assert_close(results[0], expected, 16, abs(expected).max())
    if not compiles_slowly(x._contents.trace.gpu.info, x.dtype):
        assert ledger.dispatches <= dispatches
