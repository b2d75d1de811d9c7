"""Each distribution against SciPy's. Parameters vary by column, to test many cases at once."""

import numpy as np
import pytest
from scipy import special, stats
from support import DEVICE, FLOATS, assert_same, forget_plans, narrowed, put

import xgpu as xp
from xgpu import ext
from xgpu._compiler.launch import launch
from xgpu.random import default_rng

CPU = ext.Device("cpu", DEVICE.precision)
REAL = narrowed("float64")
COUNT = 20_000
# Several hundred samples are tested.
SIGNIFICANCE = 1e-5


def vonmises_distance(_, kappa):
    """The distribution of the angle from the mean."""
    return stats.vonmises(kappa) if kappa else stats.uniform(-np.pi, 2 * np.pi)


CONTINUOUS = {
    "beta": (stats.beta, [(2, 5), (0.5, 0.5), (0.1, 3), (1, 1), (1e5, 3e5)]),
    "chisquare": (stats.chi2, [(0.5,), (1,), (7,), (1e4,)]),
    "exponential": (lambda scale: stats.expon(0, scale), [(3,), (1e-10,)]),
    "f": (stats.f, [(1, 1), (5, 20), (0.5, 300)]),
    "gamma": (
        lambda shape, scale: stats.gamma(shape, 0, scale),
        [(0.15, 1), (0.5, 2), (0.999, 1), (1, 1), (1.001, 3), (2.5, 1), (50, 1), (1e6, 0.5)],
    ),
    "gumbel": (stats.gumbel_r, [(0, 1), (-3, 0.1)]),
    "laplace": (stats.laplace, [(0, 1), (5, 2)]),
    "logistic": (stats.logistic, [(0, 1), (5, 2)]),
    "lognormal": (lambda mean, sigma: stats.lognorm(sigma, 0, np.exp(mean)), [(0, 1), (-2, 3)]),
    "noncentral_chisquare": (stats.ncx2, [(0.5, 1), (3, 1e-6), (2, 400)]),
    "noncentral_f": (stats.ncf, [(1, 4, 2), (6, 30, 50)]),
    "pareto": (stats.lomax, [(0.5,), (3,), (1e6,)]),
    "power": (stats.powerlaw, [(0.2,), (1,), (40,)]),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), [(1,), (7,)]),
    "standard_gamma": (stats.gamma, [(0.3,), (4,)]),
    "standard_t": (stats.t, [(0.3,), (1,), (5,), (1e6,)]),
    "triangular": (
        lambda left, mode, right: stats.triang((mode - left) / (right - left), left, right - left),
        [(-1, 0, 3), (2, 2, 5), (2, 5, 5)],
    ),
    "vonmises": (vonmises_distance, [(0, 0), (0, 1e-6), (0, 0.7), (0, 4), (0, 300), (0, 1e10)]),
    "wald": (
        lambda mean, scale: stats.invgauss(mean / scale, 0, scale),
        [(1, 1), (3, 200), (1e4, 0.1)],
    ),
    "weibull": (stats.weibull_min, [(0.3,), (1,), (9,)]),
}
DISCRETE = {
    "binomial": (
        stats.binom,
        [
            *[(1, 0.5), (1, 0.01), (2, 0.4), (10, 0.3), (17, 0.9), (40, 0.5), (1000, 0.02)],
            *[(10**9, 2**-30), (10**9 + 1, 1 - 2**-24), (10**6, 0.25), (2**36, 0.5)],
        ],
    ),
    "geometric": (stats.geom, [(0.999,), (0.5,), (0.03,), (1e-9,)]),
    "hypergeometric": (
        lambda good, bad, n: stats.hypergeom(good + bad, good, n),
        [(1, 1, 1), (5, 9, 4), (9, 5, 11), (30, 20, 7), (3, 10**5, 9 * 10**4), (900, 2000, 1000)],
    ),
    "logseries": (stats.logser, [(0.01,), (0.5,), (0.99,)]),
    "negative_binomial": (stats.nbinom, [(1, 0.5), (0.2, 0.01), (300, 0.9)]),
    "poisson": (
        stats.poisson,
        [(lam,) for lam in (0.002, 0.4, 1, 3.7, 15.5, 16, 40, 1000.5, 2**24, 2**36)],
    ),
    "zipf": (stats.zipf, [(1.7,), (2,), (4,), (9,)]),
}


def columns(name, cases, device=DEVICE):
    """A sample for each case, from one call."""
    parameters = [xp.asarray(list(values), device=device) for values in zip(*cases, strict=True)]
    x = getattr(default_rng(1), name)(*parameters, size=(COUNT, len(cases)))
    assert x.device == device and x.dtype == (REAL if name in CONTINUOUS else np.int64)
    return zip(cases, ext.gather(x).T, strict=True)


def fit_of_reals(values, distribution):
    assert np.all(np.isfinite(values))
    return stats.kstest(values.astype(np.float64), distribution.cdf).pvalue


def fit_of_counts(values, distribution):
    """Chi-squared, over classes that end at the sample's own quantiles."""
    low, high = distribution.support()
    assert low <= values.min() and values.max() <= high
    levels = [0.002, *np.linspace(0.02, 0.98, 49), 0.998]
    ends = np.unique(np.quantile(values, levels, method="lower"))
    ends = ends[(ends < values.max()) | (ends == ends[0])]
    expected = np.diff([0, *distribution.cdf(ends), 1]) * len(values)
    observed = np.bincount(np.searchsorted(ends, values), minlength=len(expected))
    return stats.chisquare(observed, expected).pvalue


def misfits(name, samples):
    distribution = (CONTINUOUS | DISCRETE)[name][0]
    fit = fit_of_reals if name in CONTINUOUS else fit_of_counts
    return [case for case, values in samples if not fit(values, distribution(*case)) > SIGNIFICANCE]


@pytest.mark.parametrize("device", [DEVICE, CPU], ids=["adapter", "cpu"])
@pytest.mark.parametrize("name", CONTINUOUS | DISCRETE)
def test_arrays_of_parameters_give_each_its_law(name, device):
    assert misfits(name, columns(name, (CONTINUOUS | DISCRETE)[name][1], device)) == []


@pytest.mark.parametrize("name", CONTINUOUS | DISCRETE)
def test_numbers_as_parameters_give_the_law_with_no_transfer(name):
    cases = (CONTINUOUS | DISCRETE)[name][1][:5]
    with ext.record() as ledger:
        drawn = [getattr(default_rng(2), name)(*case, COUNT) for case in cases]
    assert (ledger.bytes_uploaded, ledger.bytes_downloaded) == (0, 0)
    assert misfits(name, zip(cases, map(ext.gather, drawn), strict=True)) == []


def test_the_fits_notice_a_wrong_law():
    rng = np.random.default_rng(0)
    assert misfits("gamma", [((2.5, 1), rng.gamma(2.6, 1, COUNT))]) == [(2.5, 1)]
    assert misfits("poisson", [((40,), rng.poisson(40.5, COUNT))]) == [(40,)]


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_standard_forms_in_each_dtype(dtype):
    rng, out = default_rng(3), xp.zeros((2, 200_000), dtype=dtype)
    rng.standard_exponential(out=out[0])
    assert rng.standard_gamma(put([1.0]), out=out[1]).dtype == dtype
    for values in ext.gather(out):
        assert values.min() > 0 and fit_of_reals(values, stats.expon) > SIGNIFICANCE
        assert stats.pearsonr(values[1:], values[:-1]).pvalue > SIGNIFICANCE
    small = rng.standard_gamma(0.4, COUNT, dtype)
    assert small.dtype == dtype and fit_of_reals(ext.gather(small), stats.gamma(0.4)) > SIGNIFICANCE


def test_cauchy():
    values = ext.gather(default_rng(3).standard_cauchy(COUNT))
    assert fit_of_reals(values, stats.cauchy) > SIGNIFICANCE


def test_angles_wrap_round():
    values = ext.gather(default_rng(3).vonmises(9.0, 2.0, COUNT))
    assert np.abs(values).max() <= REAL.type(np.pi)
    from_mean = (values - 9.0 + np.pi) % (2 * np.pi) - np.pi
    assert fit_of_reals(from_mean, stats.vonmises(2.0)) > SIGNIFICANCE


def has_rate(happened, probability):
    return stats.binomtest(int(np.sum(happened)), happened.size, probability).pvalue > SIGNIFICANCE


def test_tiny_shapes_underflow_without_nan():
    rng = default_rng(4)
    assert has_rate(ext.gather(rng.gamma(0.01, 1, COUNT)) < 1e-30, stats.gamma.cdf(1e-30, 0.01))
    for a in (1e-3, 1e-30):
        shares = [rng.beta(a, 3 * a, COUNT), rng.dirichlet([a, 0, 3 * a], COUNT)[:, 0]]
        for values in map(ext.gather, shares):
            assert np.all((values >= 0) & (values <= 1)) and has_rate(values > 0.5, 0.25)


def test_rare_counts_keep_their_rate():
    assert has_rate(ext.gather(default_rng(4).poisson(1e-4, 400_000)) > 0, -np.expm1(-1e-4))


def test_large_counts_keep_their_last_digit_and_their_spread():
    rng = default_rng(4)
    assert has_rate(ext.gather(rng.poisson(2.0**34, COUNT)) % 2 == 1, 0.5)
    large = [
        (rng.poisson(2.0**62, COUNT), 2**62, 2.0**62),
        (rng.binomial(2**62, 0.25, COUNT), 2**60, 0.75 * 2**60),
        (rng.hypergeometric(2**28, 3 * 2**28, 2**29, COUNT), 2**27, 0.375 * 2**27),
    ]
    for x, mean, variance in large:
        assert fit_of_reals((ext.gather(x) - mean) / variance**0.5, stats.norm) > SIGNIFICANCE
    assert_same(rng.geometric(1e-37, 3), np.full(3, 2**63 - 1))


def test_zipf_near_one_is_cut_off_at_int64():
    a = 1 + 2**-10
    values = ext.gather(default_rng(4).zipf(a, COUNT))

    def mass_below(k):
        return special.zeta(a) - special.zeta(a, k)

    assert values.min() == 1
    for k in (2.0, 1e3, 1e15):
        assert has_rate(values < k, mass_below(k) / mass_below(2.0**63))


@pytest.mark.parametrize(
    ("name", "parameters", "value"),
    [
        ("gamma", (0, 1), 0.0),
        ("weibull", (0,), 0.0),
        ("poisson", (0,), 0),
        ("poisson", (1e-30,), 0),
        ("binomial", (0, 0.5), 0),
        ("binomial", (7, 0), 0),
        ("binomial", (2**60 + 1, 1), 2**60 + 1),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (4, 0, 3), 3),
        ("hypergeometric", (4, 5, 9), 4),
        ("geometric", (1,), 1),
        ("logseries", (0,), 1),
        ("negative_binomial", (3, 1), 0),
        ("zipf", (1e30,), 1),
    ],
)
def test_laws_with_one_value(name, parameters, value):
    for device in (DEVICE, CPU):
        x = getattr(default_rng(0), name)(*parameters, COUNT, device=device)
        assert_same(x, np.full(COUNT, value))


def test_a_draw_by_rejection_depends_only_on_the_seed_and_the_position():
    long = ext.gather(default_rng(6).poisson(9.5, 1000))
    assert_same(default_rng(6).poisson(9.5, (7, 11)), long[:77].reshape(7, 11))
    assert_same(
        default_rng(6).poisson(put(np.full((9, 2), 9.5), "strided")), long[:18].reshape(9, 2)
    )
    assert default_rng(6).poisson([[1], [2]], (0, 2, 3)).shape == (0, 2, 3)
    assert default_rng(6).gamma(2).shape == ()


@pytest.mark.parametrize("size", [None, 5, (3, 700)])
def test_a_loop_of_small_draws_shares_its_waits_and_keeps_its_values(size):
    def drawn(policy):
        rng, found = default_rng(), []
        rng.__setstate__((7, 2**64 - 40))  # The streams wrap.
        with ext.fallback(policy), ext.record() as ledger:
            for turn in range(60):
                found += [rng.poisson(9.5, size), rng.gamma(2, size=size)]
                found += [rng.gamma(np.full(size or 1, 3.0))]
                if turn in (30, 41):
                    rng.random(3)  # The step between a form's streams changes.
        return [np.asarray(x) for x in found], ledger.dispatches

    (together, dispatches), (apart, _) = drawn("warn"), drawn("error")
    for got, expected in zip(together, apart, strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)
    assert dispatches <= len(together) // 5


# In software float64, each of these kernels takes many seconds to compile.
QUICK = DEVICE if DEVICE.info.f64 else DEVICE.with_precision("f32")


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("poisson", [(0.0,), (1e-3,), (4.0,), (777.5,), (3e6,), (1e15,)]),
        ("binomial", [(0, 0.5), (1, 0.5), (20, 0.25), (20, 0.875), (10**7, 0.125)]),
        ("hypergeometric", [(0, 0, 0), (7, 9, 5), (4000, 900, 2500)]),
    ],
)
def test_counts_from_a_table_are_those_of_the_sampler(name, cases, monkeypatch):
    def drawn():
        forget_plans()
        draws = [getattr(default_rng(3), name)(*case, 66_001, device=QUICK) for case in cases]
        return [np.asarray(x) for x in draws]

    looked_up = drawn()
    monkeypatch.setattr("xgpu._primitives.random.rejection._MIN_LOOKED_UP", 2**31)
    np.testing.assert_array_equal(looked_up, drawn())
    forget_plans()


def test_the_table_leaves_few_counts_to_the_sampler(monkeypatch):
    def all_but_the_rest(template, constants, *arguments, **options):
        if constants.get("phase") != "rest":
            launch(template, constants, *arguments, **options)

    expected = np.asarray(default_rng(3).poisson(4.0, 66_001, device=QUICK))
    monkeypatch.setattr("xgpu._primitives.random.rejection.launch", all_but_the_rest)
    forget_plans()
    counts = np.asarray(default_rng(3).poisson(4.0, 66_001, device=QUICK))
    forget_plans()
    assert (counts != expected).mean() < 0.001


@pytest.mark.f64
def test_a_seed_keeps_its_gamma_values():
    """One other verdict on an attempt would move a sum by far more than this."""
    shapes = put(np.array([0.4, 1, 2.5, 1e4]))
    sums = np.asarray(default_rng(5).standard_gamma(shapes, (50_000, 4))).sum(0)
    expected = [19870.127713350554, 49920.66107962042, 124688.41223764536, 499993219.62014365]
    np.testing.assert_allclose(sums, expected, rtol=1e-12)


def test_dirichlet():
    alpha = np.array([0.3, 2, 0, 5])
    values = ext.gather(default_rng(7).dirichlet(alpha, (2, COUNT // 2))).reshape(COUNT, 4)
    np.testing.assert_allclose(values.sum(axis=1), 1, rtol=4 * np.finfo(REAL).eps)
    assert not values[:, 2].any()
    for chosen in ([0], [1], [0, 3]):
        distribution = stats.beta(alpha[chosen].sum(), alpha.sum() - alpha[chosen].sum())
        assert fit_of_reals(values[:, chosen].sum(axis=1), distribution) > SIGNIFICANCE


def test_multinomial():
    p, n = np.array([[0.1, 0.2, 0.3, 0.4, 0], [0.5, 0, 0.01, 0.25, 0.9]]), np.array([10**9, 12])
    values = ext.gather(default_rng(7).multinomial(n, p, (COUNT, 2)))
    assert values.shape == (COUNT, 2, 5) and np.all(values.sum(axis=-1) == n)
    assert not values[:, p == 0].any()
    p[1, -1] = 0.24
    for row, chosen in [(0, [0]), (0, [1, 2]), (1, [2]), (1, [4]), (1, [0, 3])]:
        distribution = stats.binom(n[row], p[row, chosen].sum())
        assert fit_of_counts(values[:, row, chosen].sum(axis=1), distribution) > SIGNIFICANCE
    assert_same(default_rng(7).multinomial(5, [1.0]), [5])


def test_multivariate_hypergeometric():
    colors = np.array([16, 8, 0, 4, 30])
    values = ext.gather(default_rng(7).multivariate_hypergeometric(colors, 40, COUNT))
    assert np.all(values.sum(axis=1) == 40) and np.all(values <= colors)
    for chosen in ([0], [3], [1, 4]):
        distribution = stats.hypergeom(58, colors[chosen].sum(), 40)
        assert fit_of_counts(values[:, chosen].sum(axis=1), distribution) > SIGNIFICANCE


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal(method):
    mean, cov = np.array([1, -2, 0]), np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
    x = default_rng(7).multivariate_normal(mean, cov, COUNT, "raise", method=method)
    for direction in ([1, 0, 0], [0, 0, 1], [1, -1, 2], [1, 2, 1]):
        distribution = stats.norm(mean @ direction, np.sqrt(direction @ cov @ direction))
        assert fit_of_reals(ext.gather(x) @ direction, distribution) > SIGNIFICANCE


def test_a_covariance_may_be_singular_but_not_indefinite():
    rng = default_rng(7)
    x = ext.gather(rng.multivariate_normal([0, 0, 0], np.ones((3, 3)), COUNT, "raise"))
    np.testing.assert_allclose(x[:, 0], x[:, 1], atol=20 * np.finfo(REAL).eps ** 0.5)
    indefinite = np.diag([1.0, -1, 1])
    with pytest.warns(RuntimeWarning, match="multivariate_normal: cov is not"):
        rng.multivariate_normal([0, 0, 0], indefinite, COUNT)
    with pytest.raises(ValueError, match="multivariate_normal: cov is not"):
        rng.multivariate_normal([0, 0, 0], indefinite, check_valid="raise")


BAD = """
beta(0, 1); beta(1, [1, -1]); binomial(-1, 0.5); binomial(3, 1.1); binomial(3, nan); chisquare(0)
dirichlet([1, -1]); dirichlet([[1, 1]]); exponential(-1); f(1, 0); gamma(-1); gamma(1, -1)
geometric(0); gumbel(0, -1); hypergeometric(2, 2, 5); hypergeometric(10**9, 1, 1); laplace(0, -1)
logistic(0, -1); lognormal(0, -1); logseries(1); multinomial(-1, [1]); multinomial(3, [])
multinomial(3, [0.7, 0.7, 0]); multinomial(3, [-0.1, 1]); multivariate_hypergeometric([1, 2], 4)
multivariate_hypergeometric([1.5], 1); multivariate_normal([0], [[1, 0], [0, 1]]); pareto(0)
multivariate_normal([0], [[1]], method="qr"); negative_binomial(0, 0.5); negative_binomial(1, 0)
negative_binomial(1e9, 1e-12); noncentral_chisquare(1, -1); noncentral_f(1, 0, 1); poisson(-1)
poisson(1e19); poisson(nan); poisson([1, 2], 3); power(0); rayleigh(-1); standard_gamma(-1)
standard_t(0); triangular(1, 0, 2); triangular(1, 1, 1); vonmises(0, -1); wald(0, 1); weibull(-1)
zipf(1); gamma([1, 2], [1, 2, 3]); standard_cauchy(-1)
"""


@pytest.mark.parametrize("call", BAD.strip().replace("\n", "; ").split("; "))
def test_what_numpy_refuses_is_refused_by_name_and_draws_nothing(call):
    with pytest.raises(ValueError):
        eval(f"rng.{call}", {"rng": np.random.default_rng(0), "nan": np.nan})
    rng = default_rng(0)
    with pytest.raises(ValueError, match=f"^{call.partition('(')[0]}: "):
        eval(f"rng.{call}", {"rng": rng, "nan": np.nan})
    assert rng.__getstate__() == default_rng(0).__getstate__()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.0])
def test_parameters_on_the_device_are_checked(bad):
    with pytest.raises(ValueError, match="gamma: shape must be finite and not negative"):
        default_rng(0).gamma(put([1.0, bad]))
    with pytest.raises(ValueError, match="binomial: n must be from 0"):
        default_rng(0).binomial(put([1.0, bad]), 0.5)
