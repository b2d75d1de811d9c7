import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from size_cases import bindings
from support import DTYPES, FLOATS, LAYOUTS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext


@st.composite
def reductions(draw, min_side):
    shape = draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=min_side, max_side=11))
    axis = draw(st.none() | hnp.valid_tuple_axes(len(shape)))
    return shape, draw(st.sampled_from(LAYOUTS)), {"axis": axis, "keepdims": draw(st.booleans())}


@settings(max_examples=60)
@given(
    case=reductions(0),
    dtype=st.sampled_from(DTYPES),
    name=st.sampled_from(["sum", "all", "any", "count_nonzero"]),
)
def test_sums_and_tests(case, dtype, name):
    shape, layout, options = case
    a = sample(shape, dtype, small=True)
    expected = np.asarray(getattr(np, name)(a, **options))
    assert_same(getattr(xp, name)(put(a, layout), **options), expected)


@given(case=reductions(1), dtype=st.sampled_from(DTYPES), name=st.sampled_from(["max", "min"]))
def test_extremes_and_their_indices(case, dtype, name):
    shape, layout, options = case
    a = sample(shape, dtype, small=True)
    x = put(a, layout)
    assert_same(getattr(xp, name)(x, **options), getattr(np, name)(a, **options))
    options["axis"] = options["axis"][0] if options["axis"] else None
    assert_same(getattr(xp, f"arg{name}")(x, **options), getattr(np, f"arg{name}")(a, **options))


@settings(max_examples=20)
@given(
    case=reductions(2),
    dtype=st.sampled_from([*FLOATS, "complex64", "int16"]),
    name=st.sampled_from(["mean", "var", "std"]),
)
def test_moments(case, dtype, name):
    shape, layout, options = case
    a = sample(shape, dtype, small=dtype == "int16")
    expected = getattr(np, name)(a.astype(np.result_type(a, "f8")), **options)
    natural = getattr(np, name)(a, **options).dtype
    assert_close(getattr(xp, name)(put(a, layout), **options), expected, scale=1, dtype=natural)


def test_neighbouring_threads_keep_their_bools_apart():
    a = sample((9, 70), "float32") > 1.2
    assert_same(xp.any(put(a), axis=0), a.any(axis=0))
    assert_same(xp.all(put(~a), axis=0), (~a).all(axis=0))
    assert_same(xp.argmax(put(a), axis=0), a.argmax(axis=0))


def test_products():
    a = sample((7, 30), "int32")
    assert_same(xp.prod(put(a), axis=1), a.prod(axis=1))
    assert_same(xp.prod(put(a), axis=0, dtype=xp.int8), a.prod(axis=0, dtype=np.int8))
    z = sample(9, "complex64")
    assert_close(xp.prod(put(z)), z.astype("c16").prod(), eps=10, dtype="complex64")
    assert_same(xp.prod(put(a)[:0], axis=0), a[:0].prod(axis=0))


@pytest.mark.parametrize(
    "shape", [(1, 1_000_003), (300_001, 3), (70_001, 2), (5000, 100), (257, 4099), (3, 70_000)]
)
def test_awkward_sizes_take_several_passes(shape):
    a = sample(shape, "float32", small=True)
    x = put(a)
    for axis in (0, 1, None):
        assert_same(xp.sum(x, axis=axis), a.sum(axis=axis))
        assert_same(xp.argmax(x, axis=axis), a.argmax(axis=axis))


@pytest.mark.parametrize("where", [0, 257, 70_000])
def test_nan_wins(where):
    a = sample(70_002, "float32")
    a[[where, -1]] = np.nan
    for name in ("max", "min", "argmax", "argmin"):
        assert_same(getattr(xp, name)(put(a)), getattr(np, name)(a))


def test_infinities_and_subnormals_are_found():
    assert_same(xp.argmax(xp.full(9, -xp.inf, dtype=xp.float32)), 0)
    a = np.float32([0, 3e-42, -5e-43, 0, 1e-44])
    for name in ("max", "min", "argmax", "argmin", "count_nonzero"):
        assert_same(getattr(xp, name)(put(a)), getattr(np, name)(a))


def test_a_long_float32_sum_does_not_drift():
    x = xp.full(3_000_001, 0.3, dtype=xp.float32)
    assert_close(xp.mean(x), np.float32(0.3), eps=8)


def test_variance_survives_a_large_mean():
    a = (3e4 + sample(50_021, "float64")).astype(np.float32)
    assert_close(xp.var(put(a), correction=1), a.astype("f8").var(ddof=1), eps=200, dtype="float32")


def test_moments_of_too_few_elements_are_nan():
    x = put(np.float32([1, 2]))
    for result in (xp.mean(x[:0]), xp.var(x[:0]), xp.std(x, correction=2)):
        assert_same(result, np.float32("nan"))


def test_the_same_input_gives_the_same_bits():
    x = put(sample(1_000_003, "float32"))
    assert len({ext.gather(xp.sum(x)).tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize("axis", [None, 0])
def test_a_complex_variance_in_several_passes_fits_eight_bindings(axis):
    values = sample((8192, 300), "complex64")
    with bindings(8, 128 << 20):
        assert_close(xp.var(put(values), axis=axis), values.astype("D").var(axis).astype("f"), 16)
