"""Long random stretches, with no read inside them, of all that the scheduler treats specially."""

import random

import numpy as np
import pytest
from support import put, sample

import xgpu as xp
from xgpu import ext

SHAPES = [(8, 8), (7, 7), (12, 20), (5, 9)]


def box(rng, shape):
    """Two keys that select equal shapes: single lines, interiors and strided parts."""
    keys = [], []
    for extent in shape:
        step = rng.choice([1, 1, 1, 2])
        count = rng.choice([1, 2, extent // 2, extent - 2, extent - 1, extent])
        span = min(extent, (count - 1) * step + 1)
        for key in keys:
            start = rng.randrange(extent - span + 1)
            key.append(slice(start, start + span, step))
    return tuple(keys[0]), tuple(keys[1])


def step(m, rng, arrays, shape):
    a, b, c = (rng.choice(arrays) for _ in range(3))
    axis, (here, there) = rng.randrange(2), box(rng, shape)
    cut = rng.randrange(1, shape[axis])
    head, tail = ((slice(None),) * axis + (part,) for part in (slice(cut), slice(cut, None)))
    own = {"dtype": a.dtype}
    match rng.randrange(18):
        case 0:
            return a + b
        case 1:
            return m.where(a > b, c, a - 1)
        case 2:
            return a - m.max(b, axis=axis, keepdims=True)
        case 3:
            return m.minimum(a, m.sum(b - c, axis=axis, keepdims=True, **own))
        case 4:
            return m.roll(a, rng.randrange(-9, 9), axis=axis)
        case 5:
            return m.concat([a[tail], b[head] + 1], axis=axis)
        case 6:
            return m.pad(a[1:, :-2], ((0, 1), (1, 1)), rng.choice(["constant", "wrap", "edge"]))
        case 7:
            return m.take(a, m.argmax(b, axis=1 - axis) % shape[axis], axis=axis)
        case 8:
            return m.stack([a, b, c], axis=-1)[..., rng.randrange(3)] + 2
        case 9:
            return m.reshape(m.reshape(a + 1, (-1,))[::-1], shape) - b
        case 10:
            return m.cumulative_sum(a, axis=axis, **own) - m.min(b)
        case 11:
            return (a.T if shape[0] == shape[1] else a[::-1]) if cut % 2 else a.copy()
        case 12:
            a[here] = (b[there] + 1) if cut % 2 else b[there].copy()
        case 13:
            a[here] -= b[there] + c[here]
        case 14:
            a[here] = cut
        case 15:
            a += b
        case 16:
            a[head] = m.max(b, axis=axis, keepdims=True) - c[head]
        case 17:
            for part in (head, tail):
                a[part] = m.roll(rng.choice([a, b])[part], 1, axis=1 - axis) + m.max(c[tail])


def outcome(m, seed, dtype):
    rng = random.Random(seed)
    shape = rng.choice(SHAPES)
    arrays = [(np.array if m is np else put)(sample(shape, dtype, n)) for n in range(3)]
    for _ in range(30):
        made = step(m, rng, arrays, shape)
        arrays += [] if made is None else [made]
        del made
        if len(arrays) > rng.randrange(3, 8):
            del arrays[rng.randrange(len(arrays))]
        if rng.random() < 0.04 and m is xp:
            ext.evaluate(arrays[0])
    return [np.array(x) for x in arrays]


@pytest.mark.parametrize("seed", range(12))
def test_a_fused_stretch_gives_numpys_integers(fusion, seed):
    fusion("always")
    for got, wanted in zip(outcome(xp, seed, "int32"), outcome(np, seed, "int32"), strict=True):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("seed", range(12, 16))
def test_a_fused_stretch_gives_the_bits_of_its_calls(fusion, seed):
    bits = {}
    for mode in ("always", "off"):
        fusion(mode)
        bits[mode] = [x.tobytes() for x in outcome(xp, seed, "float32")]
    assert bits["always"] == bits["off"]
