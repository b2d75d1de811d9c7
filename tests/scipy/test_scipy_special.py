"""xgpu.scipy.special: accuracy against mpmath, SciPy's special values and dtypes, and the sums."""

import itertools
import pickle

import numpy as np
import pytest
import scipy.special
from support import assert_close, assert_same, output_of

import xgpu as xp
from tools import special_constants
from tools.special_accuracy import measure
from xgpu import ext
from xgpu._compiler import library
from xgpu.scipy import special

# In ulp, and no looser than docs/accuracy.md. Each kernel takes a second to compile, so a function
# that is only a line around another is tested in one dtype.
BOUNDS = {
    ("float32", "float64"): {
        8: "gamma psi erfcx ndtri j0 y1 i0e i1 k0 k1e exp1 expi ellipk ellipe",
        16: "zeta gammaincc betainc",
        128: "jv",
    },
    ("float32",): {
        8: "log_ndtr erfinv j1 y0 i0 i1e k0e k1 entr rel_entr kl_div xlog1py log_expit exprel",
        16: "betaln polygamma pdtr stdtr gammaincinv betaincinv",
    },
    ("float64",): {16: "beta fdtrc stdtrit", 128: "iv"},
}
ACCURACY = [
    pytest.param(name, dtype, bound, marks=[pytest.mark.f64] * (dtype == "float64"))
    for dtypes, groups in BOUNDS.items()
    for bound, names in groups.items()
    for name, dtype in itertools.product(names.split(), dtypes)
]
WITH_EDGES = """
    gamma psi zeta erfcx erfinv ndtri log_ndtr j0 j1 y0 y1 i0 i1 i0e i1e k0 k1 k0e k1e exp1 expi
    ellipk ellipe entr rel_entr kl_div xlog1py log_expit exprel gammaincc pdtr stdtr"""
EDGES = np.array([-np.inf, -3, -2.5, -1, -0.0, 0, 0.25, 0.5, 1, 2, 7, np.inf, np.nan], np.float32)
X = np.random.default_rng(0).standard_normal((5, 7)).astype(np.float32)


def is_cut_short(name, dtype):
    """Whether the adapter must refuse it, as its loops would end early."""
    info = xp.empty(1).device.info
    is_long = name in ("jv", "iv", "stdtrit")
    return is_long and dtype == "float64" and info.kind == "software" and not info.f64


@pytest.mark.parametrize(("name", "dtype", "bound"), ACCURACY)
def test_accuracy(name, dtype, bound):
    if is_cut_short(name, dtype):
        with pytest.raises(ext.FallbackError, match="TOO_LARGE"):
            measure(name, dtype, 8)
    else:
        ulps, arguments = measure(name, dtype, 12 if name[0] == "k" else 40)
        assert ulps <= bound, arguments


@pytest.mark.parametrize("name", WITH_EDGES.split())
def test_special_values_are_scipys(name):
    function = getattr(special, name)
    grid = [x.ravel() for x in np.meshgrid(*[EDGES] * getattr(function, "nin", 1))]
    with np.errstate(all="ignore"):
        expected = getattr(scipy.special, name)(*np.array(grid, float)).astype(np.float32)
    assert_close(function(*map(xp.asarray, grid)), expected, 16)


def test_a_parameter_at_its_limit_puts_all_mass_at_one_end():
    a, b = np.array([[0, 1, np.inf, 1, 0, np.inf, -1], [1, 0, 1, np.inf, 0, np.inf, 1]], "f4")
    found = special.betainc(xp.asarray(a), xp.asarray(b), xp.full(7, 0.5, xp.float32))
    assert_same(found, np.array([1, 0, 0, 1, np.nan, np.nan, np.nan], np.float32))


def test_small_factorials_are_exact():
    expected = np.cumprod(np.arange(1, 14)).astype(np.float32)
    assert_same(special.gamma(xp.arange(2, 15, dtype=xp.float32)), expected)


def test_every_ufunc_has_a_kernel_and_a_name_that_pickles():
    for name in special.__all__:
        function = getattr(special, name)
        assert function is getattr(xp.special, name) is pickle.loads(pickle.dumps(function))
        if isinstance(function, xp.ufunc):
            library.require(f"{function.__name__}_float64", int64=True)
            assert function.nin == function._numpy.nin


def test_no_name_is_in_two_folders_of_the_library():
    others = library._texts("types", True) | library._texts("math", True)
    assert not others.keys() & library._texts("special", True).keys()


def test_ufunc_options_and_scalars(place):
    x = np.abs(X[0])
    out = xp.zeros(7, xp.float32)
    assert special.entr(xp.asarray(x), out=out, where=x > 0.5) is out
    assert_close(out, np.where(x > 0.5, scipy.special.entr(x), 0))
    assert special.zeta(xp.asarray(x + 1), out=out) is out
    assert_close(out, scipy.special.zeta(x + 1), 16)
    assert special.entr(xp.arange(3, dtype=xp.int8)).dtype == xp.float32
    with pytest.raises(TypeError, match="betainc: takes 3 to 4 arguments, not 2"):
        special.betainc(out, out)
    with pytest.raises(TypeError, match=r"j0.*complex64"):
        special.j0(out * 1j)


def test_a_complex_argument_falls_back():
    z = np.array([1 + 2j], np.complex64)
    with pytest.raises(ext.FallbackError, match="jv"):
        special.jv(1.5, xp.asarray(z))
    with ext.fallback("allow"):
        assert_close(special.jv(1.5, xp.asarray(z)), scipy.special.jv(np.float32(1.5), z))


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp"])
@pytest.mark.parametrize("axis", [None, 1])
def test_sums_of_exponentials(name, axis):
    x = X + 1000
    expected = getattr(scipy.special, name)(x, axis=axis)
    assert_close(getattr(special, name)(xp.asarray(x), axis=axis), expected, 8, scale=1)


def test_logsumexp_with_weights_and_infinities():
    inf = np.inf
    a = np.array([[0, -40, -inf], [-inf, -inf, -inf], [inf, 1, 2], [inf, 1, 2], [1, 1, 0]], "f4")
    b = np.array([[1, 1, 1], [1, 1, 1], [1, 1, 1], [0, 1, -1], [1, -1, 2]], "f4")
    found = special.logsumexp(xp.asarray(a), 1, b, return_sign=True)
    for got, expected in zip(found, scipy.special.logsumexp(a, 1, b, False, True), strict=True):
        assert_close(got, expected)
    assert_close(special.logsumexp(xp.asarray(a), 1, b), scipy.special.logsumexp(a, 1, b))
    assert_close(special.logsumexp(xp.asarray(a), 1), scipy.special.logsumexp(a, 1))


def test_scipy_finds_them_on_the_device():
    x = xp.asarray(np.abs(X[0]))
    with ext.record() as ledger:
        found = scipy.special.psi(x)
    assert not ledger.bytes_downloaded
    assert_close(found, scipy.special.psi(np.abs(X[0])), 8)


def test_importing_xgpu_does_not_load_them():
    assert output_of("import sys, xgpu; print('xgpu.special' in sys.modules)") == "False"


def test_the_constants_are_what_their_script_writes():
    assert special_constants.TARGET.read_text() == special_constants.generate()
