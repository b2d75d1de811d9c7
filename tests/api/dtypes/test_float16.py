"""float16: its conversions, its roundings, and what accumulates in float32."""

import pickle

import numpy as np
import pytest
from support import DEVICE, DTYPES, INFO, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EVERY = np.arange(1 << 16, dtype="u2").view("f2")
SHUFFLED = np.random.default_rng(0).permutation(EVERY)
ENDS = np.float16([0, 6e-8, 6.1e-5, 0.5, 1, 3, 65504, np.inf, np.nan])
ENDS = np.concatenate([ENDS, -ENDS])
LEFT = np.concatenate([EVERY, EVERY, np.repeat(ENDS, ENDS.size)])
RIGHT = np.concatenate([SHUFFLED, -np.roll(EVERY, 3), np.tile(ENDS, ENDS.size)])


def assert_bits(x, expected):
    """A NaN may be any NaN."""
    got = ext.gather(x)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    numbers = expected == expected
    np.testing.assert_array_equal(got == got, numbers)
    unsigned = f"u{got.itemsize}"
    np.testing.assert_array_equal(got[numbers].view(unsigned), expected[numbers].view(unsigned))


def around_ties(dtype):
    """Each float16, each tie between two, the neighbours of those in `dtype`, and random bits."""
    ladder = np.append(EVERY[:0x7C00].astype(dtype), dtype(65536))
    points = np.concatenate([ladder, (ladder[:-1] + ladder[1:]) / 2])
    limits = np.finfo(dtype)
    far = np.array([limits.smallest_subnormal, limits.tiny, limits.max, np.inf, np.nan], dtype)
    noise = sample(1 << 16, f"u{limits.bits // 8}").view(dtype)
    below, above = (np.nextafter(points, dtype(end)) for end in (0, np.inf))
    values = np.concatenate([points, below, above, far, noise])
    return np.concatenate([values, -values])


@pytest.mark.parametrize("dtype", [np.float32, pytest.param(np.float64, marks=pytest.mark.f64)])
def test_conversions_have_numpys_bits(dtype):
    assert_bits(put(EVERY).astype(dtype), EVERY.astype(dtype))
    values = around_ties(dtype)
    assert_bits(put(values).astype(xp.float16), values.astype("f2"))
    complexes = values.astype(np.result_type(dtype, 1j))
    assert_bits(put(complexes).astype(xp.float16), values.astype("f2"))


def test_a_quiet_nan_keeps_its_sign_and_its_payload():
    quiet = EVERY[(EVERY.view("u2") & 0x7E00) == 0x7E00]
    wide = put(quiet).astype(xp.float32)
    assert_same(wide.view(xp.uint32), quiet.astype("f4").view("u4"))
    assert_same(wide.astype(xp.float16).view(xp.uint16), quiet.view("u2"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts_to_and_from_each_dtype(dtype):
    values = np.concatenate([np.arange(-70_000, 70_000).astype(dtype), sample(1000, dtype)])
    assert_bits(put(values).astype(xp.float16), values.real.astype("f2"))
    held = EVERY
    if np.dtype(dtype).kind in "iu":
        wide = EVERY.astype("f8")
        held = EVERY[(wide >= np.iinfo(dtype).min) & (wide <= np.iinfo(dtype).max)]
    assert_same(put(held).astype(dtype), held.astype(dtype))
    assert (put(ENDS[:1]) + put(values[:1])).dtype == xp.result_type(put(ENDS), dtype)
    assert xp.result_type(xp.float16, dtype) == np.result_type("f2", dtype)


EXACT = """abs add ceil copysign divide equal floor fmod greater_equal heaviside isfinite isinf
    isnan less multiply negative reciprocal remainder rint sign signbit spacing sqrt
    square subtract trunc""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", EXACT)
def test_exact_functions_have_numpys_bits(name):
    operands = (LEFT, RIGHT)[: getattr(np, name).nin]
    assert_bits(getattr(xp, name)(*map(put, operands)), getattr(np, name)(*operands))


@pytest.mark.parametrize("device", [None, "cpu"])
def test_nextafter_has_numpys_bits_and_the_standards_zeros(device):
    # Of two zeros the standard gives the second, as NumPy does in float16 only from 2.5.
    expected = np.where(LEFT == RIGHT, RIGHT, np.nextafter(LEFT, RIGHT))
    assert_bits(xp.nextafter(*[xp.asarray(x, device=device) for x in (LEFT, RIGHT)]), expected)


@pytest.mark.parametrize("name", ["exp", "log", "hypot", "ldexp", "floor_divide", "maximum"])
def test_other_functions_are_within_a_rounding_of_numpys(name):
    function, count = getattr(xp, name), getattr(getattr(np, name), "nin", 1)
    operands = [LEFT, RIGHT.view("i2") >> 9 if name == "ldexp" else RIGHT][:count]
    # The cpu device is NumPy, but for the standard's special cases. C's `hypot` departs
    # from those for a signalling NaN, so it gets quiet ones.
    quiet = [np.where(x == x, x, x * 1) for x in operands]
    expected = ext.gather(function(*[xp.asarray(x, device="cpu") for x in quiet]))
    assert_close(function(*map(put, operands)), expected, 1, 2**-14)


def test_fusion_rounds_every_intermediate(fusion):
    def chain(xp, a, b):
        c = (a * b + a) / 3 - xp.sqrt(abs(b)) * 0.1
        return xp.where(c > a, c, (a + b) - b)

    for mode in ("off", "always"):
        fusion(mode)
        a, b = put(LEFT), put(RIGHT)
        with ext.record() as ledger:
            result = chain(xp, a, b)
            ext.evaluate(result)
        assert (ledger.dispatches == 1) == (mode == "always")
        assert_bits(result, chain(np, LEFT, RIGHT))
    assert_bits(ext.axpy(0.1, a, b), 0.1 * LEFT + RIGHT)


def test_python_scalars_are_weak():
    values = sample(9, "float16")
    for scalar in (True, 3, 10**6, 0.1, 1e-7, 1e9, 1 + 2**-11 + 2**-40, np.float16(0.3)):
        assert_bits(put(values) * scalar, values * scalar)
    for scalar in (1j, np.float32(0.1), np.int8(3)):
        assert_same(put(values) + scalar, values + scalar)


def test_results_of_small_integers_stay_float32():
    x = put(np.int8([1, 2]))
    assert xp.sin(x).dtype == xp.sin(x, casting="safe").dtype == xp.hypot.reduce(x).dtype == "f4"
    assert xp.sin(x, dtype=xp.float16).dtype == "f2"


# In float16 these would stall, or overflow on the way, or in their count.
ACCUMULATIONS = {
    "sum": lambda xp, a: xp.sum(a, axis=0),
    "prod": lambda xp, a: xp.prod(xp.concat([a[:40] * 0 + 16, a[:40] * 0 + 1 / 16])[::5], axis=0),
    "cumsum": lambda xp, a: xp.cumsum(a[:, 0]),
    "mean": lambda xp, a: xp.mean(a * 64),
    "nanmean": lambda xp, a: xp.nanmean(a * 64),
    "var": lambda xp, a: xp.var(a * 64, ddof=1),
    "nanstd": lambda xp, a: xp.nanstd(a * 4096),
    "average": lambda xp, a: xp.average(a, weights=a * 64),
    "median": lambda xp, a: xp.median(a[:4, 0] * 0 + 60_000),
    "norm": lambda xp, a: xp.linalg.vector_norm(a * 64),
    "vecdot": lambda xp, a: xp.vecdot(a[:, 0], a[:, 1]),
    "matmul": lambda xp, a: a.T @ a,
    "einsum": lambda xp, a: xp.einsum("i,i,i->", a[:, 0] * 4096, a[:, 1] * 4096, a[:, 1] / 64),
    "convolve": lambda xp, a: xp.convolve(a[:, 0], a[3:, 1], "valid"),
    "cov": lambda xp, a: xp.cov(a.T * 64, dtype=a.dtype),
    "reduceat": lambda xp, a: xp.add.reduceat(a[:, 0], [0, 5]),
    "histogram": lambda xp, a: xp.histogram(a[:, 0], [0, 0.1, 1], weights=a[:, 1])[0],
    "i0": lambda xp, a: xp.i0(a[:9, 0] * 0 + 12),
}


# The others are widened by code that every device shares, and their kernels are slow to compile.
IN_KERNELS = ["sum", "prod", "cumsum", "mean", "var", "norm", "vecdot", "matmul"]


@pytest.mark.parametrize(
    ("name", "device"),
    [*[(name, None) for name in IN_KERNELS], *[(name, "cpu") for name in ACCUMULATIONS]],
)
def test_accumulation_is_in_float32(name, device):
    # Multiples of 2^-12 are scaled exactly.
    values = np.random.default_rng(0).integers(1, 512, (70_000, 2)) / 4096
    values = values[:40] if name == "einsum" else values
    expected = ACCUMULATIONS[name](np, values)
    assert np.all(abs(expected) < 65504)
    got = ACCUMULATIONS[name](xp, xp.asarray(values, xp.float16, device=device))
    assert_close(got, expected, 0.51, dtype="float16")


def test_a_sum_asked_for_in_float16_rounds_its_terms():
    terms = np.float32([1 + 2**-12, -1] * 8)
    assert_same(xp.sum(put(terms), dtype=xp.float16), np.float16(0))


@pytest.fixture
def on_cpu():
    with ext.Device("cpu", DEVICE.precision):
        yield


def test_add_at_counts_past_the_largest_float16(on_cpu):
    x = xp.zeros(2, xp.float16)
    xp.add.at(x, xp.zeros(70_000, xp.int32), 2**-10)
    assert_same(x, np.float16([70_000 / 1024, 0]))


def test_formulas_that_numpy_has_in_another_dtype(on_cpu):
    p, places = np.float16([2, -3, 4, 1]), np.float32([0, 1e5, 3e5, 4e5])
    for got, expected in zip(xp.polydiv(put(p), put(p[:2])), np.polydiv(p, p[:2]), strict=True):
        assert_same(got, expected)
    assert_same(xp.poly(put(p)), np.poly(p))
    assert_close(xp.gradient(put(p * 100), put(places)), np.gradient(p * 100, places), 1)
    assert_close(xp.pad(put(p), 5000, "linear_ramp"), np.pad(p, 5000, "linear_ramp"), 1)
    assert_same(xp.linalg.matrix_rank(put(p)), np.int64(1))


def test_order_of_every_value():
    x = put(SHUFFLED)
    some = np.concatenate([ENDS, SHUFFLED[:200]])
    assert_same(xp.argsort(put(some), descending=True), np.argsort(-some, stable=True))
    ordered = np.sort(EVERY)
    assert_same(xp.searchsorted(put(ordered), x), np.searchsorted(ordered, SHUFFLED))
    assert_same(xp.argmax(x), np.argmax(SHUFFLED))
    assert_same(xp.nanargmin(x), np.nanargmin(SHUFFLED))


def test_copies_keep_every_bit_in_two_bytes():
    with ext.record() as ledger:
        x = put(EVERY)
    assert ledger.bytes_uploaded == x.nbytes == 2 * EVERY.size
    for copy in (
        x[::-1].copy()[::-1],
        x[put(np.arange(x.size))],
        pickle.loads(pickle.dumps(x)),
        xp.from_dlpack(np.from_dlpack(x, device="cpu")),
        x.view(xp.uint16).view(xp.half),
    ):
        assert copy.dtype == xp.float16 and ext.gather(copy).tobytes() == EVERY.tobytes()


def test_names_limits_and_text():
    assert xp.half is xp.float16 and xp.float16(0.1) == np.float16(0.1)
    assert "float16" not in INFO.dtypes() and xp.isdtype(xp.float16, "real floating")
    assert (xp.finfo(xp.float16).eps, xp.finfo(xp.float16).max) == (2**-10, 65504)
    x = put(ENDS)
    assert str(x) == str(ENDS) and repr(x).count("dtype=float16") == 1
    assert float(x[1]) == 2**-24 and x[:8].tolist() == ENDS[:8].tolist()


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "hfft", "ihfft", "fftn", "irfftn"])
def test_transforms_have_numpys_dtype(name):
    values = sample((4, 8), "float16")
    expected = getattr(np.fft, name)(values.astype("f8"))
    dtype = getattr(np.fft, name)(values).dtype
    assert_close(getattr(xp.fft, name)(put(values)), expected, 4, 4, dtype=dtype)


def test_special_functions_take_it_as_float32():
    x = put(ENDS)
    assert_same(xp.special.expit(x), ext.gather(xp.special.expit(x.astype(xp.float32))))


@pytest.mark.parametrize(
    "name", ["inv", "det", "slogdet", "cholesky", "qr", "svd", "eigh", "eig", "pinv", "cond"]
)
def test_factorisations_refuse_it_as_numpy_does(name):
    for library in (np, xp):
        with pytest.raises(TypeError, match="float16 is unsupported in linalg"):
            getattr(library.linalg, name)(library.eye(2, dtype="float16"))


@pytest.mark.parametrize("name", ["random", "standard_normal", "standard_exponential"])
def test_draws_refuse_it_as_numpy_does(name):
    for library in (np, xp):
        with pytest.raises(TypeError, match=r"nsupported dtype.*float16"):
            getattr(library.random.default_rng(0), name)(3, dtype="float16")
