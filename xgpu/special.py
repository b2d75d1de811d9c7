"""Special functions with SciPy's names and semantics. SciPy calls these for xgpu arrays."""

import sys as _sys

from xgpu._api.publishing import back_with as _back_with
from xgpu._api.publishing import publish as _publish
from xgpu._api.special.softmax import log_softmax, logsumexp, softmax
from xgpu._api.special.ufuncs import Special as _Special
from xgpu._api.special.ufuncs import Ternary as _Ternary
from xgpu._api.special.zeta import polygamma, zeta

# fmt: off
__all__ = [
    "beta", "betainc", "betaincc", "betainccinv", "betaincinv", "betaln", "chdtr", "chdtrc",
    "chdtri", "digamma", "ellipe", "ellipk", "ellipkm1", "entr", "erf", "erfc", "erfcinv", "erfcx",
    "erfinv", "exp1", "expi", "expit", "exprel", "fdtr", "fdtrc", "fdtri", "gamma", "gammainc",
    "gammaincc", "gammainccinv", "gammaincinv", "gammaln", "gammasgn", "gdtr", "gdtrc", "i0", "i0e",
    "i1", "i1e", "iv", "ive", "j0", "j1", "jv", "k0", "k0e", "k1", "k1e", "kl_div", "log_expit",
    "log_ndtr", "log_softmax", "loggamma", "logit", "logsumexp", "ndtr", "ndtri", "pdtr", "pdtrc",
    "polygamma", "psi", "rel_entr", "rgamma", "softmax", "stdtr", "stdtrit", "xlog1py", "xlogy",
    "y0", "y1", "zeta",
]
# fmt: on

beta = _Special("beta", "a b", "The beta function, `gamma(a) * gamma(b) / gamma(a + b)`.")
betainc = _Ternary("betainc", "a b x", "The regularised incomplete beta function, from 0 to `x`.")
betaincc = _Ternary("betaincc", "a b x", "`1 - betainc(a, b, x)`, accurate in the tail.")
betainccinv = _Ternary("betainccinv", "a b y", "The `x` at which `betaincc(a, b, x)` is `y`.")
betaincinv = _Ternary("betaincinv", "a b y", "The `x` at which `betainc(a, b, x)` is `y`.")
betaln = _Special("betaln", "a b", "The logarithm of the absolute value of `beta`.")
chdtr = _Special(
    "chdtr", "v x", "The chi-squared distribution function, with `v` degrees of freedom."
)
chdtrc = _Special("chdtrc", "v x", "`1 - chdtr(v, x)`, accurate in the tail.")
chdtri = _Special("chdtri", "v p", "The `x` at which `chdtrc(v, x)` is `p`.")
ellipe = _Special("ellipe", "m", "The complete elliptic integral of the second kind.")
ellipk = _Special("ellipk", "m", "The complete elliptic integral of the first kind.")
ellipkm1 = _Special("ellipkm1", "p", "`ellipk(1 - p)`, accurate for a small `p`.")
entr = _Special("entr", "x", "`-x * log(x)`, but 0 at 0 and `-inf` below.")
erf = _Special("erf", "x", "The error function.", "host")
erfc = _Special("erfc", "x", "`1 - erf(x)`, accurate in the tail.", "host")
erfcinv = _Special("erfcinv", "y", "The inverse of `erfc`.")
erfcx = _Special("erfcx", "x", "`exp(x**2) * erfc(x)`.", "host")
erfinv = _Special("erfinv", "y", "The inverse of `erf`.")
exp1 = _Special("exp1", "x", "The exponential integral E1.", "host")
expi = _Special("expi", "x", "The exponential integral Ei.", "host")
expit = _Special("expit", "x", "The logistic function, `1 / (1 + exp(-x))`.")
exprel = _Special("exprel", "x", "`(exp(x) - 1) / x`, accurate near 0.")
fdtr = _Ternary("fdtr", "dfn dfd x", "The F distribution function.")
fdtrc = _Ternary("fdtrc", "dfn dfd x", "`1 - fdtr(dfn, dfd, x)`, accurate in the tail.")
fdtri = _Ternary("fdtri", "dfn dfd p", "The `x` at which `fdtr(dfn, dfd, x)` is `p`.")
gamma = _Special("gamma", "x", "The gamma function.", "host")
gammainc = _Special("gammainc", "a x", "The regularised incomplete gamma function, from 0 to `x`.")
gammaincc = _Special("gammaincc", "a x", "`1 - gammainc(a, x)`, accurate in the tail.")
gammainccinv = _Special("gammainccinv", "a y", "The `x` at which `gammaincc(a, x)` is `y`.")
gammaincinv = _Special("gammaincinv", "a y", "The `x` at which `gammainc(a, x)` is `y`.")
gammaln = _Special("gammaln", "x", "The logarithm of the absolute value of `gamma`.")
gammasgn = _Special("gammasgn", "x", "The sign of `gamma`.")
gdtr = _Ternary("gdtr", "a b x", "The gamma distribution function, with rate `a` and shape `b`.")
gdtrc = _Ternary("gdtrc", "a b x", "`1 - gdtr(a, b, x)`, accurate in the tail.")
i0 = _Special("i0", "x", "The modified Bessel function of the first kind and order 0.")
i0e = _Special("i0e", "x", "`exp(-abs(x)) * i0(x)`.")
i1 = _Special("i1", "x", "The modified Bessel function of the first kind and order 1.")
i1e = _Special("i1e", "x", "`exp(-abs(x)) * i1(x)`.")
iv = _Special(
    "iv", "v x", "The modified Bessel function of the first kind and real order `v`.", "host"
)
ive = _Special("ive", "v x", "`exp(-abs(x)) * iv(v, x)`.", "host")
j0 = _Special("j0", "x", "The Bessel function of the first kind and order 0.")
j1 = _Special("j1", "x", "The Bessel function of the first kind and order 1.")
jv = _Special("jv", "v x", "The Bessel function of the first kind and real order `v`.", "host")
k0 = _Special("k0", "x", "The modified Bessel function of the second kind and order 0.")
k0e = _Special("k0e", "x", "`exp(x) * k0(x)`.")
k1 = _Special("k1", "x", "The modified Bessel function of the second kind and order 1.")
k1e = _Special("k1e", "x", "`exp(x) * k1(x)`.")
kl_div = _Special("kl_div", "x y", "`rel_entr(x, y) - x + y`.")
log_expit = _Special("log_expit", "x", "The logarithm of `expit`, accurate in both tails.")
log_ndtr = _Special("log_ndtr", "x", "The logarithm of `ndtr`, accurate in both tails.", "host")
loggamma = _Special(
    "loggamma", "x", "The logarithm of `gamma`; NaN for a negative real `x`.", "host"
)
logit = _Special("logit", "x", "`log(x / (1 - x))`, the inverse of `expit`.")
ndtr = _Special("ndtr", "x", "The standard normal distribution function.", "host")
ndtri = _Special("ndtri", "p", "The inverse of `ndtr`.")
pdtr = _Special("pdtr", "k m", "The Poisson distribution function at `k`, with mean `m`.")
pdtrc = _Special("pdtrc", "k m", "`1 - pdtr(k, m)`, accurate in the tail.")
psi = _Special(
    "psi", "x", "The derivative of the logarithm of `gamma`, also named `digamma`.", "host"
)
rel_entr = _Special("rel_entr", "x y", "`x * log(x / y)`, but 0 where `x` is 0, and `inf` outside.")
rgamma = _Special("rgamma", "x", "`1 / gamma(x)`.", "host")
stdtr = _Special("stdtr", "df t", "Student's t distribution function.")
stdtrit = _Special("stdtrit", "df p", "The `t` at which `stdtr(df, t)` is `p`.")
xlog1py = _Special(
    "xlog1py", "x y", "`x * log1p(y)`, but 0 where `x` is 0 and `y` is not NaN.", "kernel"
)
xlogy = _Special("xlogy", "x y", "`x * log(y)`, but 0 where `x` is 0 and `y` is not NaN.", "kernel")
y0 = _Special("y0", "x", "The Bessel function of the second kind and order 0.")
y1 = _Special("y1", "x", "The Bessel function of the second kind and order 1.")
digamma = psi

_back_with("scipy", _sys.modules[__name__])
_publish(_sys.modules[__name__])
