"""Samples, shuffles, the older interface, and pickles."""

import copy
import inspect
import itertools
import pickle

import numpy as np
import pytest
from scipy import stats
from support import DEVICE, assert_close, assert_same, narrowed, put

import xgpu as xp
from xgpu import ext, random
from xgpu.random import RandomState, default_rng

CPU = ext.Device("cpu", DEVICE.precision)
SIGNIFICANCE = 1e-3


@pytest.mark.parametrize("given", [list, put])
def test_choice_follows_its_probabilities(given):
    p = np.array([0, 0.5, 0.001, 0, 0.499, 0])
    counts = np.bincount(ext.gather(default_rng(0).choice(6, 50_000, p=given(p))), minlength=6)
    assert not counts[p == 0].any()
    assert stats.chisquare(counts[p > 0], 50_000 * p[p > 0]).pvalue > SIGNIFICANCE


def test_choice_keeps_probabilities_that_a_running_sum_of_floats_would_lose():
    p = np.float32([1 - 2**-7, *[2**-26] * 2**19])
    drawn = ext.gather(default_rng(0).choice(p.size, 200_000, p=put(p)))
    rare = drawn[drawn > 0]
    assert stats.binomtest(rare.size, drawn.size, 2**-7).pvalue > SIGNIFICANCE
    assert stats.chisquare(np.bincount(rare % 4)).pvalue > SIGNIFICANCE


def test_choice_takes_slices_along_an_axis():
    values = np.arange(24).reshape(2, 4, 3)
    indices = ext.gather(default_rng(1).integers(4, size=(5, 2)))
    assert_same(default_rng(1).choice(put(values), (5, 2), axis=1), values.take(indices, 1))
    assert_same(default_rng(1).choice(values, axis=-2), values[:, indices[0, 0]])
    assert default_rng(1).choice([], 0).shape == default_rng(1).choice(0, 0, False).shape == (0,)


def test_choice_without_replacement_draws_one_after_another():
    p, rng = np.array([0.6, 0.3, 0, 0.1]), default_rng(2)
    drawn = [tuple(rng.choice(4, 2, False, p, device=CPU).tolist()) for _ in range(500)]
    pairs = list(itertools.permutations([0, 1, 3], 2))
    expected = [500 * p[i] * p[j] / (1 - p[i]) for i, j in pairs]
    assert stats.chisquare([drawn.count(pair) for pair in pairs], expected).pvalue > SIGNIFICANCE
    on_device = default_rng(2).choice(4, 2, False, put(p))
    assert on_device.device == DEVICE and tuple(on_device.tolist()) == drawn[0]


@pytest.mark.parametrize("population", [1000, 70_000, 10**15])
def test_choice_without_replacement_is_distinct_and_even(population):
    drawn = ext.gather(default_rng(3).choice(population, (2, 400), replace=False))
    assert np.unique(drawn).size == 800 and drawn.min() >= 0 and drawn.max() < population
    for half in drawn:
        assert stats.kstest(half / population, "uniform").pvalue > SIGNIFICANCE


def test_text_stays_on_the_host():
    words = ["a", "bb", "c"]
    assert RandomState(0).choice(words, p=[0, 1, 0]) == "bb"
    assert set(default_rng(0).choice(words, 50).tolist()) == set(words)
    assert sorted(default_rng(0).permutation(words).tolist()) == words


def test_shuffle_gives_each_container_the_same_order():
    values = np.arange(40).reshape(20, 2)
    expected = values[ext.gather(default_rng(4).permutation(20))]
    x, columns, ndarray, rows = (
        put(values, "strided"),
        put(values.T),
        values.copy(),
        values.tolist(),
    )
    for container, axis in [(x, 0), (columns, 1), (ndarray, 0), (rows, 0)]:
        assert default_rng(4).shuffle(container, axis) is None
    for result in (x, columns.T, ndarray, rows):
        assert np.asarray(result).tolist() == expected.tolist()


def test_permuted_shuffles_each_line_on_its_own():
    x = put(np.tile(np.arange(3), (3000, 1)))
    orders, counts = np.unique(
        ext.gather(default_rng(5).permuted(x, axis=1)), axis=0, return_counts=True
    )
    assert orders.tolist() == [list(order) for order in itertools.permutations(range(3))]
    assert stats.chisquare(counts).pvalue > SIGNIFICANCE
    assert default_rng(5).permuted(x, out=x) is x
    assert np.bincount(ext.gather(x).ravel()).tolist() == [3000] * 3
    assert [0, 0, 0] in x.tolist()


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "choice: the population is empty", lambda r: r.choice([])),
        (ValueError, "choice: the population is empty", lambda r: r.choice(-1)),
        (ValueError, "choice: a must be a sequence or an integer", lambda r: r.choice(2.5)),
        (ValueError, "choice: cannot take 4 of 3", lambda r: r.choice(3, 4, False)),
        (ValueError, "choice: p must have shape", lambda r: r.choice(3, p=[0.5, 0.5])),
        (ValueError, "choice: p must sum to 1", lambda r: r.choice(2, p=[0.5, 0.6])),
        (ValueError, "choice: p must be finite and not", lambda r: r.choice(2, p=[-0.5, 1.5])),
        (ValueError, "choice: fewer than 2", lambda r: r.choice(2, 2, False, [0, 1])),
        (ValueError, "choice: a must have one", lambda r: RandomState().choice([[1]])),
        (TypeError, "shuffle: x must be", lambda r: r.shuffle((1, 2))),
        (TypeError, "permuted: out must be", lambda r: r.permuted([0.5], out=xp.arange(1))),
        (ValueError, "randint: there is no integer", lambda r: RandomState().randint(0)),
        (TypeError, "rand: each extent", lambda r: RandomState().rand((2, 3))),
        (ValueError, "seed: invalid seed", lambda r: RandomState().seed(-1)),
        (ValueError, "set_state: expected", lambda r: random.set_state(np.random.get_state())),
    ],
)
def test_bad_input_is_named(error, message, call):
    with pytest.raises(error, match=message):
        call(default_rng(0))


def test_every_name_of_numpy_is_here():
    assert set(random.__all__) >= set(np.random.__all__)


@pytest.mark.parametrize("kind", ["Generator", "RandomState"])
def test_methods_take_numpys_arguments(kind):
    def arguments(method):
        found = list(inspect.signature(method).parameters.values())[1:]
        named = [p for p in found if p.name != "device" and p.kind != p.VAR_POSITIONAL]
        return [(p.name, None if p.name == "dtype" else p.default) for p in named]

    ours, theirs = getattr(random, kind), getattr(np.random, kind)
    for name, method in inspect.getmembers(theirs, inspect.isroutine):
        if not name.startswith("_"):
            expected = arguments(method)
            assert arguments(getattr(ours, name))[: len(expected)] == expected, name


def test_the_functions_share_one_seeded_generator():
    random.seed(11)
    rng = default_rng(11)
    for drawn, expected in [
        (random.rand(2, 3), rng.random((2, 3))),
        (random.randn(4), rng.standard_normal(4)),
        (random.randint(2, 1e3, 5), rng.integers(2, 1000, 5)),
        (random.random_integers(6, size=9), rng.integers(1, 7, 9)),
        (random.ranf(3), rng.random(3)),
        (random.uniform(5, 2, 3), rng.uniform(2, 5, 3)),
        (random.normal(1, 2, size=3), rng.normal(1, 2, 3)),
        (random.standard_gamma(2, 3), rng.standard_gamma(2, 3)),
        (random.standard_exponential(3), rng.standard_exponential(3)),
        (random.choice([4, 5, 6], 7), rng.choice([4, 5, 6], 7)),
        (random.permutation(5), rng.permutation(5)),
    ]:
        assert_same(drawn, ext.gather(expected))
    assert random.bytes(7) == ext.gather(rng.integers(256, size=7, dtype=xp.uint8)).tobytes()


def test_the_older_interface_gives_python_numbers():
    state = RandomState(0)
    reals = [state.rand(), state.randn(), state.random(), state.normal(3), state.uniform()]
    assert {type(value) for value in reals} == {float}
    assert {type(x) for x in (state.randint(5), state.choice(5), state.tomaxint())} == {int}
    for array in (state.normal(0, 1, ()), state.normal(size=()), state.normal([0, 1])):
        assert isinstance(array, xp.Array) and array.dtype == narrowed("float64")


@pytest.mark.parametrize("legacy", [True, False])
def test_a_state_can_be_returned_to(legacy):
    state = RandomState(0)
    saved, copies = state.get_state(legacy), [copy.copy(state), pickle.loads(pickle.dumps(state))]
    expected = state.rand()
    state.set_state(saved)
    assert [other.rand() for other in (state, *copies)] == [expected] * 3


def test_seeds_from_bit_generators_and_spawning():
    def first(rng):
        return int(rng.integers(2**62, device=CPU))

    assert first(random.Generator(random.PCG64(1))) == first(default_rng(np.random.default_rng(1)))
    assert first(default_rng(RandomState(1))) == first(default_rng(1))
    parent = default_rng(1)
    family = [*parent.spawn(2), *parent.spawn(2), parent, default_rng(random.PCG64(1).jumped())]
    assert len({first(rng) for rng in [*family, default_rng(random.PCG64(1))]}) == 7
    assert first(default_rng(1).spawn(2)[1]) == first(default_rng(1).spawn(3)[1])


def test_pickles_name_only_the_public_module():
    for thing in (default_rng(0), RandomState(0), default_rng(0).gamma, random.gamma, default_rng):
        stored = pickle.dumps(thing)
        assert b"xgpu.random" in stored and b"xgpu._" not in stored
        assert type(pickle.loads(stored)) is type(thing)


def test_a_generator_pickled_by_the_first_release_goes_on_with_its_values():
    rng = pickle.loads(
        b"\x80\x02cxgpu.random\nGenerator\nq\x00)\x81q\x01\x8a\t\xb7\nT\xcdm.\x1e\x9f\x00\x8a\t"
        b"\xb7\x94\xfby\xdcsx\xd5\x00\x86q\x02b."
    )
    assert_same(rng.integers(1000, size=3), [106, 209, 50])
    assert_same(rng.permutation(5), [0, 1, 3, 2, 4])
    assert_close(rng.uniform(1, 3, 2), [2.1469923537175637, 2.4935641830817454])
    assert_close(rng.normal(1, 3, 2), [2.6632135042619334, -1.579856378467419], eps=8, scale=2)
