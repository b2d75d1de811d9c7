import copy
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from support import DEVICE, FLOATS, INTEGERS, assert_close, assert_same, forget_plans, narrowed, put

import xgpu as xp
from xgpu import ext
from xgpu._api.operands import compute
from xgpu._compiler.expression import call
from xgpu._compiler.sweeps import stored
from xgpu._engine.primitive import primitive
from xgpu._primitives.random import draws
from xgpu._primitives.random.philox import philox
from xgpu.random import default_rng

CPU = ext.Device("cpu", DEVICE.precision)
SIGNIFICANCE = 1e-3


def on_both(method, *arguments, **options):
    """The same call from the same seed, on the adapter and as an ndarray from the cpu."""
    x, expected = (
        getattr(default_rng(5), method)(*arguments, **options, device=device)
        for device in (DEVICE, CPU)
    )
    assert x.device == DEVICE and expected.device == CPU
    return x, ext.gather(expected)


# The known-answer vectors of Random123, the authors' implementation.
@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ([0] * 4, 0, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([0xFFFFFFFF] * 4, 2**64 - 1, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            0x299F31D0_A4093822,
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_the_published_answers(counter, key, expected):
    assert philox(counter, key).tolist() == expected


@pytest.mark.parametrize(("key", "stream"), [(0, 0), (0x299F31D0_A4093822, 2**64 - 1)])
def test_the_kernel_is_philox_and_its_stream_number_wraps(key, stream):
    rng = default_rng()
    rng.__setstate__((key, stream))
    for number in (stream, (stream + 1) % 2**64):
        words = philox((np.arange(700), 0, number % 2**32, number >> 32), key)
        assert_same(rng.integers(2**32, size=(700, 4), dtype=xp.uint32), words.astype(np.uint32))


def test_a_seed_keeps_its_values():
    key, stream = np.random.SeedSequence(42).generate_state(2, np.uint64).tolist()
    words = philox((0, 0, stream % 2**32, stream >> 32), key)
    assert_same(default_rng(42).random(4, xp.float32), np.float32(words >> 8) / 2**24)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("size", [None, 0, 1, (3, 0), (7, 11, 13)])
def test_floats_match_the_cpu(dtype, size):
    assert_same(*on_both("random", size, dtype))
    assert_close(*on_both("standard_normal", size, dtype), eps=8, scale=2)


@primitive()
def _library_call(x, name, dtype):
    return stored(x.target, call(name, x, dtype=dtype), x.shape)


@pytest.mark.parametrize("name", ["log", "sincospi"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_short_functions_of_draws_have_the_bits_of_the_full_ones(dtype, name):
    uniform, eighths = np.random.default_rng(0).random(50_000), np.arange(17, dtype=dtype) / 8
    beside = [np.nextafter(eighths[1:], 0), np.nextafter(eighths[1:-1], 2)]
    ends = eighths[1:] if name == "log" else eighths
    x = put(np.concat([2 * uniform, np.exp2(-65 * uniform), ends, *beside], dtype=dtype))
    result = np.result_type(dtype, 1.0 if name == "log" else 1j)
    short, full = (compute(name, _library_call, x, f, result) for f in (f"moderate_{name}", name))
    assert short.tobytes() == full.tobytes()


@pytest.mark.parametrize("dtype", FLOATS)
def test_an_adapter_that_fuses_fma_draws_what_the_guarded_formulas_would(dtype, monkeypatch):
    def drawn():
        forget_plans()
        rng = default_rng(3)
        laws = rng.standard_normal(1 << 18, dtype), rng.standard_gamma(0.7, 1 << 16, dtype)
        return [values.tobytes() for values in laws]

    with monkeypatch.context() as patch:
        patch.setattr(draws, "fuses_fma", lambda *_: False)
        guarded = drawn()
    assert drawn() == guarded


@pytest.mark.f64
def test_float32_values_are_the_float64_ones_cut_short():
    short, full = (ext.gather(default_rng(1).random(999, t)) for t in (xp.float32, xp.float64))
    np.testing.assert_array_equal(short, np.floor(full * 2**24) / 2**24)
    assert np.any(full * 2**53 % 2 == 1)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("method", "law"), [("random", "uniform"), ("standard_normal", "norm")])
def test_floats_follow_their_law_independently(dtype, method, law):
    rng = default_rng(2)
    first, second = (ext.gather(getattr(rng, method)(200_000, dtype)) for _ in range(2))
    assert stats.kstest(first, law).pvalue > SIGNIFICANCE
    for other in (second, *[np.roll(first, lag) for lag in (1, 2, 4)]):
        assert stats.pearsonr(first, other).pvalue > SIGNIFICANCE
        assert stats.pearsonr(first**2, other**2).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("word", "stream", "index"), [(0, 1691041, 3480), (2**32 - 1, 1853250, 1468)]
)
def test_extreme_words_give_finite_values(dtype, word, stream, index):
    """A search under key 0 found these places."""
    rng = default_rng()
    rng.__setstate__((0, stream))
    assert int(copy.copy(rng).integers(2**32, size=index + 1, dtype=xp.uint32)[index]) == word
    assert 0 <= float(copy.copy(rng).random(index + 1, dtype)[index]) < 1
    radius = np.hypot(*ext.gather(rng.standard_normal(index + 2, dtype))[index:])
    assert 6.6 < radius < 10 if word == 0 else radius < 1e-4


@pytest.mark.parametrize("dtype", [*INTEGERS, "bool"])
def test_integers_cover_their_dtype_and_match_the_cpu(dtype):
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    x, expected = on_both("integers", low, high, 4001, dtype, endpoint=True)
    assert_same(x, expected)
    assert expected.dtype == dtype
    assert stats.binomtest(int(np.sum(expected > (low + high) // 2)), 4001).pvalue > SIGNIFICANCE
    top, _ = on_both("integers", high - 1, high + 1, 99, dtype)
    assert set(ext.gather(top).tolist()) == {high - 1, high}


@pytest.mark.parametrize("count", [3, 3 << 30, 3 << 31, 3 << 62, 2**32 - 1, 2**32 + 2])
def test_integers_are_unbiased(count):
    """Without rejection, either the residues or the thirds of these ranges would be uneven."""
    x, expected = on_both("integers", count, size=30_000, dtype=xp.uint64)
    assert_same(x, expected)
    assert expected.max() < count
    for classes in (expected % 3, expected // (count // 3)):
        assert stats.chisquare(np.bincount(classes.astype(int))).pvalue > SIGNIFICANCE


def test_integer_bounds_broadcast():
    low, high = np.array([[-5], [0]]), [1, 10, 2**40]
    x, expected = on_both("integers", low, high, (500, 2, 3))
    assert_same(x, expected)
    assert np.all((low <= expected) & (expected < high))
    assert expected[:, 0, 1].min() == -5 and expected[:, 0, 1].max() == 9
    assert_same(default_rng(5).integers(put(low), put(high), (500, 2, 3)), expected)
    assert_same(default_rng(5).integers([3, 4], [3, 4], endpoint=True), [3, 4])
    assert default_rng(5).integers(0, size=0).shape == (0,)


def test_uniform_and_normal_scale_their_standard_forms():
    assert_same(*on_both("uniform", -3.3, 7.1, 1001))
    unit, _ = on_both("random", (50, 3))
    assert_close(default_rng(5).uniform(put([0, 1, 2]), 5, (50, 3)), unit * [5, 4, 3] + [0, 1, 2])
    standard = ext.gather(default_rng(5).standard_normal((2, 3)))
    scale = np.array([0.0, 1.0, 3.0])
    assert_close(default_rng(5).normal([[1], [2]], scale), standard * scale + [[1], [2]], scale=1)
    assert_same(default_rng(5).normal(size=(2, 3)), standard)
    assert default_rng(5).normal(2.0, 3.0).dtype == narrowed("float64")


def test_uniform_stays_below_its_upper_bound():
    high = 1 + 2 * float(np.finfo(narrowed("float64")).eps)
    values = ext.gather(default_rng(0).uniform(1, high, 100))
    assert values.min() == 1 and values.max() < high
    assert_same(default_rng(0).uniform(2, 2, 3), np.full(3, 2.0))


def test_permutations():
    order, expected = on_both("permutation", 1000)
    assert_same(order, expected)
    np.testing.assert_array_equal(np.sort(expected), np.arange(1000))
    values = np.arange(2000).reshape(2, 1000)
    assert_same(default_rng(5).permutation(put(values), axis=1), values[:, expected])
    assert_same(default_rng(5).permutation(values.T), values.T[expected])
    assert default_rng(5).permutation(0).shape == (0,)


def test_every_order_is_equally_likely():
    rng = default_rng(3)
    drawn = [tuple(ext.gather(rng.permutation(3, device=CPU))) for _ in range(600)]
    counts = [drawn.count(order) for order in itertools.permutations(range(3))]
    assert stats.chisquare(counts).pvalue > SIGNIFICANCE


def test_nothing_crosses_to_or_from_the_host():
    rng = default_rng(0)
    with ext.record() as ledger:
        ext.evaluate(rng.random(9), rng.normal(1, 2, 9), rng.uniform(1, 2, 9), rng.integers(9))
    assert (ledger.bytes_uploaded, ledger.bytes_downloaded, ledger.fallbacks) == (0, 0, [])


def test_out_is_filled_in_place():
    x = xp.zeros((4, 2), dtype=xp.float32)
    column = x[:, 1]
    assert default_rng(5).random(out=column) is column
    assert_same(x, np.stack([np.zeros(4, "f4"), on_both("random", 4, xp.float32)[1]], axis=1))


def test_seeds():
    def first(seed):
        return int(default_rng(seed).integers(2**62))

    assert first(7) == first(np.int8(7)) == first(np.random.SeedSequence(7))
    assert len({first(seed) for seed in (7, 8, [7, 8], 2**100, None, None)}) == 6
    rng = default_rng(0)
    assert default_rng(rng) is rng


def test_a_copy_continues_from_the_same_position():
    rng = default_rng(0)
    rng.random()
    copies = pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), copy.copy(rng)
    expected = ext.gather(rng.random(5))
    for other in copies:
        assert_same(other.random(5), expected)


def test_threads_get_each_stream_once():
    shared, alone = default_rng(0), default_rng(0)
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda _: int(shared.integers(2**62)), range(100)))
    assert sorted(drawn) == sorted(int(alone.integers(2**62)) for _ in range(100))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "default_rng: invalid seed -1", lambda r: default_rng(-1)),
        (TypeError, "default_rng: invalid seed 1.5", lambda r: default_rng(1.5)),
        (ValueError, "random: negative extent", lambda r: r.random(-1)),
        (TypeError, "random: expected real floating", lambda r: r.random(3, xp.int32)),
        (TypeError, "random: out must be an xgpu array", lambda r: r.random(out=np.ones(3))),
        (ValueError, "random: out is", lambda r: r.random(2, out=xp.ones(3))),
        (ValueError, "uniform: high - low", lambda r: r.uniform(2, 1)),
        (ValueError, "uniform: high - low", lambda r: r.uniform(-1e308, 1e308)),
        (ValueError, "uniform: high - low", lambda r: r.uniform(0, [1, np.nan])),
        (ValueError, "uniform: cannot broadcast", lambda r: r.uniform([0, 0], 1, 3)),
        (TypeError, "uniform: expected", lambda r: r.uniform(1j)),
        (ValueError, "normal: scale must not be negative", lambda r: r.normal(9, -0.1)),
        (ValueError, "normal: .* must be finite", lambda r: r.normal(0, 1e308)),
        (ValueError, "normal: device is 'cpu'", lambda r: r.normal(xp.ones(2), device="cpu")),
        (ValueError, "integers: there is no integer", lambda r: r.integers(3, 3)),
        (ValueError, "out of bounds for uint8", lambda r: r.integers(257, dtype=xp.uint8)),
        (ValueError, "out of bounds for uint64", lambda r: r.integers(-1, 1, dtype=xp.uint64)),
        (TypeError, "integers: high must be an integer", lambda r: r.integers(0, 2.5)),
        (TypeError, "integers: expected", lambda r: r.integers(3, dtype=xp.float32)),
        (ValueError, "permutation: negative", lambda r: r.permutation(-1)),
        (np.exceptions.AxisError, "permutation", lambda r: r.permutation(xp.ones(3), 1)),
    ],
)
def test_bad_input_is_named_and_draws_nothing(error, message, call):
    rng = default_rng(0)
    with pytest.raises(error, match=message):
        call(rng)
    assert pickle.dumps(rng) == pickle.dumps(default_rng(0))


@pytest.mark.parametrize("size", [None, 3, 1000, 1030])
def test_small_draws_on_the_host_are_those_of_the_kernels(size):
    def drawn(policy):
        rng, state = default_rng(), xp.random.RandomState()
        for source in (rng, state):
            source.__setstate__((7, 2**64 - 5))  # The streams cross tables, and wrap.
        with ext.fallback(policy):
            exact = [rng.random(size), state.random(size), state.choice([4, -1, 9], size)]
            for high in (10, 2**31 + 1, 2**32, 2**40, 2**40 + 1):
                exact += [rng.integers(-1, high - 1, size), state.randint(high, size=size)]
            exact += [rng.permutation(size or 1), rng.poisson(4, size), state.gamma(2, size=size)]
            exact += [rng.choice(3, size, p=xp.asarray([0.25, 0.5, 0.25]))]
            close = [
                getattr(source, name)(*parameters, size=size)
                for source in (rng, state)
                for name, *parameters in [
                    ("uniform", 1, 3),
                    ("normal", xp.full(2, 10.0).sum(), 2),
                    ("exponential", 2),
                ]
            ]
        return exact, close

    (exact, close), expected = drawn("warn"), drawn("error")
    assert [*map(type, exact + close)] == [*map(type, expected[0] + expected[1])]
    for ours, theirs in zip(exact, expected[0], strict=True):
        assert_same(xp.asarray(ours), np.asarray(xp.asarray(theirs)))
    for ours, theirs in zip(close, expected[1], strict=True):
        assert_close(xp.asarray(ours), np.asarray(xp.asarray(theirs)), eps=8)
