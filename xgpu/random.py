"""Random numbers, generated on the device, with the interface of `numpy.random`.

`SeedSequence` and the bit generators are NumPy's own. Here they serve only as seeds.
"""

import sys as _sys
import typing as _typing

import numpy as _numpy
from numpy.random import MT19937 as MT19937
from numpy.random import PCG64 as PCG64
from numpy.random import PCG64DXSM as PCG64DXSM
from numpy.random import SFC64 as SFC64
from numpy.random import BitGenerator as BitGenerator
from numpy.random import Philox as Philox
from numpy.random import SeedSequence as SeedSequence

from xgpu._api.publishing import publish as _publish
from xgpu._api.random.generator import Generator as Generator
from xgpu._api.random.generator import default_rng as default_rng
from xgpu._api.random.legacy import RandomState as RandomState
from xgpu._api.random.source import Seed as _Seed

_shared = RandomState()

beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
get_state = _shared.get_state
gumbel = _shared.gumbel
hypergeometric = _shared.hypergeometric
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
logseries = _shared.logseries
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
noncentral_f = _shared.noncentral_f
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_integers = _shared.random_integers
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
set_state = _shared.set_state
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf
ranf = sample = random_sample


def seed(seed: _Seed = None) -> None:
    """Starts this module's functions again from `seed`, which is as for `default_rng`.

    It seeds NumPy's global state too, from which pandas, SciPy and scikit-learn draw.
    """
    _shared.seed(seed)
    try:
        _numpy.random.seed(seed)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        # NumPy's older interface takes fewer kinds of seed.
        _numpy.random.seed(divmod(_shared.__getstate__()[0], 2**32))


if not _typing.TYPE_CHECKING:
    __all__ = [name for name in dir() if name[0] != "_"]

_publish(_sys.modules[__name__])
