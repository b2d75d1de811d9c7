"""Random numbers with the interface of NumPy's Generator."""

import numpy as np

from xgpu._api import checks
from xgpu._api.random.continuous import Continuous
from xgpu._api.random.discrete import Discrete
from xgpu._api.random.multivariate import Multivariate
from xgpu._api.random.permutations import Permutations
from xgpu._api.random.source import Seed
from xgpu._api.random.uniform_normal import UniformAndNormal


class Generator(UniformAndNormal, Continuous, Discrete, Multivariate, Permutations):
    """A counter-based generator: each call takes the next of 2^64 streams under one key.

    `seed` is as for `default_rng`. A generator belongs to no device, pickles with its position,
    and may be shared between threads. A single value is a scalar `Array`, not a Python number.
    """

    def __repr__(self) -> str:
        return "Generator(Philox4x32-10)"

    def spawn(self, n_children: int) -> list["Generator"]:
        """A list of `n_children` independent generators. Unlike NumPy's, this takes a stream."""
        count = checks.not_negative("spawn", "n_children", n_children)
        parent = np.random.SeedSequence(self._take_stream())
        return [type(self)(child) for child in parent.spawn(count)]


def default_rng(seed: Seed | Generator = None) -> Generator:
    """A generator from a `seed`; None seeds it from the system, and a generator is returned as is.

    A seed is a non-negative integer, a sequence of them, a `SeedSequence`, or one of NumPy's bit
    generators, which gives the seed and nothing more. No seed gives NumPy's values.

    >>> first, second = xp.random.default_rng(7), xp.random.default_rng(7)
    >>> first.random(3).tolist() == second.random(3).tolist()
    True
    """
    # A RandomState shares the generator that it draws from.
    seed = getattr(seed, "_generator", seed)
    return seed if isinstance(seed, Generator) else Generator(seed)
