"""The Fourier transforms."""

import math

import numpy as np
import pytest
from numpy_cases import case, table
from support import (
    COMPLEXES,
    FLOATS,
    LAYOUTS,
    assert_close,
    assert_same,
    narrowed,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext
from xgpu._api.operands import compute
from xgpu._primitives.fft import passes as fft_plan
from xgpu._primitives.fft import tables as fft_tables
from xgpu._primitives.fft import transform as kernels

ONE_DIMENSIONAL = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
N_DIMENSIONAL = [f"{name}{rank}" for rank in "n2" for name in ("fft", "ifft", "rfft", "irfft")]


def signal(name, shape, dtype="complex64"):
    """Input of the kind that a function takes, in the precision of a complex dtype."""
    real = name.startswith(("rfft", "ihfft"))
    return sample(shape, np.finfo(dtype).dtype if real else dtype)


def check(name, values, layout="contiguous", device=None, **options):
    """The error by norm, against NumPy in its widest precision, is within eps * log2(size) / 2."""
    x = xp.asarray(values, device=device) if device else put(values, layout)
    got = ext.gather(getattr(xp.fft, name)(x, **options))
    reference = getattr(np.fft, name)
    expected = reference(values.astype(np.result_type(values, np.longdouble)), **options)
    natural = np.result_type(values, 1j)
    assert got.dtype == narrowed(natural if expected.dtype.kind == "c" else np.finfo(natural).dtype)
    assert got.shape == expected.shape
    points = got.size if name in N_DIMENSIONAL else got.shape[options.get("axis", -1)]
    bound = np.finfo(got.dtype).eps * max(2, math.log2(points) / 2)
    assert np.linalg.norm(got - expected) <= bound * np.linalg.norm(expected), values.shape


@pytest.fixture
def tiled(monkeypatch):
    """Small arrays take the kernels of large ones."""
    monkeypatch.setattr(kernels, "MIN_TILED_SIZE", 0)


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("name", ONE_DIMENSIONAL)
def test_every_short_length(name, dtype):
    for n in [*range(1, 42), 64, 74, 127, 210, 961, 1009]:
        check(name, signal(name, (5, n), dtype), n=n)


def test_a_new_length_compiles_nothing():
    for n in (3, 30, 37):
        xp.fft.fft(put(sample(n, "complex64")))
    with ext.record() as ledger:
        for n in range(100, 200):
            xp.fft.fft(put(sample(n, "complex64")))
    assert ledger.compiles == 0


@pytest.mark.parametrize("name", ONE_DIMENSIONAL)
@pytest.mark.parametrize("device", [None, "cpu"])
def test_padding_cutting_and_norms(name, device):
    values = signal(name, (3, 12, 5))
    for n, norm in [(None, None), (7, "ortho"), (8, "forward"), (30, "backward"), (47, "ortho")]:
        check(name, values, device=device, n=n, axis=1, norm=norm)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_any_axis_and_layout(name, layout):
    for axis in range(-1, 3):
        check(name, signal(name, (6, 37, 2, 9)), layout, axis=axis)


@pytest.mark.parametrize("n", [60, 74])
def test_a_repeated_call_reads_its_own_input(n):
    for seed in range(3):
        check("fft", sample((2, n), "complex64", seed))
        fft_tables._tables.clear()


def test_broadcast_and_deferred_input():
    values = sample((6, 1), "complex64")
    for axis in (0, 1):
        expected = np.fft.fft(np.broadcast_to(2 * values, (6, 5)), axis=axis)
        assert_close(
            xp.fft.fft(xp.broadcast_to(2 * put(values), (6, 5)), axis=axis), expected, 4, 9
        )


@pytest.mark.parametrize("name", N_DIMENSIONAL)
@pytest.mark.parametrize("device", [None, "cpu"])
def test_several_axes(name, device):
    values = signal(name, (4, 7, 6))
    check(name, values, device=device)
    check(name, values, device=device, s=(9, 3), axes=(2, 0), norm="ortho")
    check(name, values, device=device, s=(-1, 37), axes=(-2, -1), norm="forward")


def test_lengths_alone_name_the_last_axes():
    x = put(sample((3, 4, 5), "complex64"))
    assert_same(xp.fft.fftn(x, s=(2, 6)), ext.gather(xp.fft.fftn(x, s=(2, 6), axes=(1, 2))))
    assert_same(xp.fft.fftn(x, axes=()), ext.gather(x))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", *FLOATS])
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_other_dtypes_are_promoted(name, dtype):
    check(name, sample(12, dtype, small=True))


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("fft", (3, 4096), {}),
        ("ifft", (5, 1000), {"norm": "ortho"}),
        ("fft", (131, 7), {}),
        ("fft", (9, 17 * 6), {}),
        ("rfft", (11, 200), {"n": 240}),
        ("ihfft", (2, 8192), {}),
        ("irfft", (11, 33), {}),
        ("hfft", (2, 4000), {"n": 2 * 9 * 1024}),
        ("fft", (2, 9 * 1024), {}),
        ("ihfft", (2, 45, 19), {"axis": 1}),
        ("rfft", (3, 2**15), {}),
        ("ihfft", (2, 26_000), {"n": 2 * 105 * 135}),
        ("rfft", (2, 4096, 3), {"axis": 1}),
        ("rfft", (96, 21), {"axis": 0}),
        ("fft", (3, 37), {}),
        ("rfft", (3, 47), {}),
        ("hfft", (2, 20, 3), {"axis": 1, "n": 61}),
        ("ifft", (2, 37 * 41 * 3), {}),
        ("rfft", (2, 2 * 61 * 100), {}),
        ("fft", (2, 4099), {}),
        ("irfft", (2, 4096), {}),
    ],
)
def test_tiled_kernels(tiled, name, shape, options):
    check(name, signal(name, shape), "offset", **options)


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("ifft", (3, 64), {}),
        ("fft", (96, 5), {"axis": 0}),
        ("fft2", (2, 12, 16), {"s": (10, 15)}),
        ("ifftn", (6, 3, 4, 8), {"axes": (3, 2, 0)}),
    ],
)
def test_half_of_a_real_arrays_spectrum_gives_the_whole(tiled, name, shape, options):
    check(name, sample(shape, "float32"), **options)


@pytest.mark.f64
@pytest.mark.parametrize(
    ("shape", "axis"), [((3, 2048), 1), ((1, 7 * 11 * 13 * 5), 1), ((48, 5), 0)]
)
def test_tiled_kernels_in_double_precision(tiled, shape, axis):
    check("fft", sample(shape, "complex128"), axis=axis)


def test_real_rows_are_paired_wherever_they_start(tiled):
    values = sample((3, 131), "float32")
    whole = put(values)
    for key in np.s_[:, :128], np.s_[1, 1:129], np.s_[1, 2:130], np.s_[::-2, 2:130], np.s_[1, :128]:
        for x, expected in (whole, values), (whole * 2, values * 2):
            assert_close(xp.fft.rfft(x[key]), np.fft.rfft(expected[key]), eps=8, scale=32)


@pytest.mark.parametrize("n", [2**18, 100_003])
def test_long_transforms(n):
    """The squares in the chirp of the prime length pass 32 bits."""
    check("fft", sample(n, "complex64"))


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_the_chirp_of_the_longest_lengths_is_accurate(dtype):
    n, count = 2**29 - 3, 70_000
    x = put(np.zeros(1, dtype))
    table = compute("chirp", fft_tables.chirp, x.device, n, count, 2**30, x.dtype)
    half_turns = (np.arange(count) ** 2 % (2 * n)).astype(np.longdouble) / n
    assert_close(
        table, np.exp(-4j * np.arctan(np.longdouble(1)) * half_turns), eps=1, scale=1, dtype=dtype
    )


@pytest.mark.parametrize("n", [2, 2048, 3**9, 10**6, 2**30, 7 * 64, 31**2])
@pytest.mark.parametrize("rows", [False, True])
def test_fxc_gets_only_small_butterflies(n, rows):
    passes = fft_plan.tiled_passes(
        n, rows, fft_plan.Limits(8, 32 << 10, 1024, fft_plan.MAX_FXC_RADIX)
    )
    assert math.prod(radix for radix, _ in passes) == n
    assert all(stage.radix <= 8 for _, tile in passes if tile for stage in tile.stages)
    assert all(tile.lines * tile.lanes <= 128 for _, tile in passes if tile)


@pytest.mark.parametrize("limits", [(8, 16 << 10, 256), (16, 16 << 10, 256), (8, 48 << 10, 1024)])
def test_every_plan_fits_its_adapter(limits):
    limits = fft_plan.Limits(*limits)
    lengths = [*range(2, 1500), 31**6, 3**19, 10**9, *[2**k for k in range(11, 31)]]
    for n in lengths:
        for rows in (False, True):
            passes = fft_plan.tiled_passes(n, rows, limits)
            if passes or fft_plan.small_factors(n):
                assert math.prod(radix for radix, _ in passes) == n
            for radix, tile in passes:
                assert math.prod(s.radix for s in tile.stages) == tile.length ** (
                    1 + tile.convolves
                )
                assert tile.length >= 2 * radix - 1 if tile.convolves else tile.length == radix
                assert tile.lines * tile.lanes <= limits.threads
                memory = tile.lines * tile.pitch * limits.itemsize // (1 + tile.split)
                assert len(tile.stages) == 1 or memory <= limits.workgroup_bytes


def test_a_batch_larger_than_a_buffer_goes_in_parts(monkeypatch):
    values = sample((7, 37), "complex64")
    x = put(values)
    monkeypatch.setattr(x._contents.trace.gpu.pool, "segment_bytes", 2048)
    check("fft", values)
    with ext.record() as ledger:
        xp.fft.fft(x)
    assert ledger.dispatches == 4 * 2 * len(fft_plan.direct_passes(128))


def test_tables_are_made_on_the_device_and_bounded():
    x = put(sample(4, "complex64"))
    with ext.record() as ledger:
        for n in range(37, 37 * 40, 37):
            xp.fft.fft(x, n=n)
    assert ledger.bytes_uploaded == ledger.bytes_downloaded == 0
    assert len(fft_tables._tables) == fft_tables.MAX_TABLES


@pytest.mark.parametrize("n", [6, 74])
def test_terms_that_must_be_real_are_so(n):
    spectrum = ext.gather(xp.fft.rfft(put(sample(n, "float32"))))
    assert spectrum[0].imag == spectrum[-1].imag == 0
    expected = ext.gather(xp.fft.irfft(put(spectrum)))
    spectrum.imag[[0, -1]] = np.nan
    assert_same(xp.fft.irfft(put(spectrum)), expected)


def test_a_constant_has_an_exact_spectrum_and_nan_stays_in_its_row():
    values = np.ones((3, 64), "complex64")
    values[1, 5] = np.nan
    result = ext.gather(xp.fft.fft(put(values)))
    assert result[[0, 2]].tolist() == [[64] + [0] * 63] * 2
    assert np.isnan(result[1]).all()


@pytest.mark.parametrize("device", [None, "cpu"])
def test_empty_input(device):
    x = xp.ones((0, 3), dtype=xp.complex64, device=device)
    assert_same(xp.fft.fft(x), np.zeros((0, 3), "complex64"))
    assert_same(xp.fft.irfft(x, n=4, axis=0), np.zeros((4, 3), "float32"))


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("device", [None, "cpu"])
def test_frequencies(name, device):
    function, reference = getattr(xp.fft, name), getattr(np.fft, name)
    for n in (1, 2, 9, 10):
        assert_close(function(n, d=0.3, device=device), reference(n, 0.3), eps=1)
    assert function(4, device=device).dtype == narrowed("float64")
    assert_same(function(4, dtype=xp.float32, device=device), reference(4).astype("float32"))


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 0, (-1,), [1, 0]])
def test_shifts(name, axes):
    values = sample((4, 5), "float32")
    assert_same(getattr(xp.fft, name)(put(values), axes=axes), getattr(np.fft, name)(values, axes))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "fft: invalid number of points, 0", lambda x: xp.fft.fft(x, n=0)),
        (ValueError, "ifft: invalid number of points, -1", lambda x: xp.fft.ifft(x, n=-1)),
        (ValueError, "irfft: invalid number of points, 0", lambda x: xp.fft.irfft(x[:, :1])),
        (TypeError, "fft: n must be an integer, not 2.5", lambda x: xp.fft.fft(x, n=2.5)),
        (ValueError, "hfft: norm must be one of", lambda x: xp.fft.hfft(x, norm="unit")),
        (np.exceptions.AxisError, "fft: axis 2", lambda x: xp.fft.fft(x, axis=2)),
        (np.exceptions.AxisError, "fft2: axis -2", lambda x: xp.fft.fft2(x[0])),
        (np.exceptions.AxisError, "fftshift: axis 3", lambda x: xp.fft.fftshift(x, axes=3)),
        (TypeError, "rfft: expected .* not complex64", lambda x: xp.fft.rfft(x)),
        (ValueError, "fftn: s .* differ in length", lambda x: xp.fft.fftn(x, s=[2], axes=[0, 1])),
        (ValueError, "irfftn: expected at least one axis", lambda x: xp.fft.irfftn(x, axes=())),
        (ValueError, "fftfreq: n must be positive", lambda x: xp.fft.fftfreq(0)),
        (ValueError, "fftfreq: d must not be zero", lambda x: xp.fft.fftfreq(2, d=0)),
        (TypeError, "rfftfreq: d must be a real", lambda x: xp.fft.rfftfreq(2, d=1j)),
        (TypeError, "fftfreq: expected real floating", lambda x: xp.fft.fftfreq(2, dtype=xp.int8)),
    ],
)
def test_bad_input_is_named(error, message, call):
    with pytest.raises(error, match=message):
        call(put(sample((2, 3), "complex64")))


V, TAPS = sample(9, "float32", small=True), np.float32([1, -2, 3, 5])
Z = sample(9, "complex64", small=True)


test_transforms = table(
    case("fft.fft", a=Z[:8], out=Z[:8]).close(4, 8),
    case("fft.irfft", Z[:5], 8, -1, "ortho", np.zeros(8, "float32")).close(4, 8),
    case("fft.fftn", Z[:8], out=np.zeros(8, "complex64")).close(4, 8),
    case("fft.fft", Z[:8], out=V[:8]).raises(),
    case("fft.fftshift", x=V),
    case("fft.fftfreq", n=8, d=0.5),
)


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_an_axis_that_is_named_twice_is_resized_in_numpys_order(name):
    a = sample((2, 3), "float32" if name == "rfftn" else "complex64")
    for s, axes in [((4, 5, 6), (0, 0, 1)), ((4, 2, 4), (1, 0, 1)), (None, (1, 1))]:
        expected = getattr(np.fft, name)(a, s, axes)
        assert_close(getattr(xp.fft, name)(put(a), s, axes), expected, 16, abs(expected).max())


@pytest.mark.usefixtures("place")
def test_none_among_the_lengths_of_a_transform_is_the_default_length():
    a = sample((3, 4), "complex64")
    with pytest.warns(DeprecationWarning, match="None in s") as caught:
        result = xp.fft.irfftn(put(a), (2, None), (0, 1))
    assert caught[0].filename == __file__
    assert_close(result, np.fft.irfftn(a, (2, 6), (0, 1)), 16, 1)


@pytest.mark.usefixtures("place")
def test_a_transform_that_is_repeated_gives_the_same_bits():
    a = sample((130, 134), "float32")
    first = np.asarray(xp.fft.rfft2(put(a) + 0))
    assert_close(put(first), np.fft.rfft2(a), 32, abs(first).max())
    assert_same(xp.fft.rfft2(put(a) + 0), first)
    fft_tables._tables.clear()
    assert_same(xp.fft.rfft2(put(a) + 0), first)
