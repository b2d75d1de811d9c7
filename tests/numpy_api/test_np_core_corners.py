"""Corners of NumPy's core, on the device, under the default policy, and on the host."""

import itertools

import numpy as np
import pytest
from support import DEVICE, assert_close, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._primitives.fft import tables

INF, NAN = np.inf, np.nan


@pytest.fixture(autouse=True, params=["device", "default", "cpu"])
def place(request):
    device = ext.Device("cpu", DEVICE.precision) if request.param == "cpu" else DEVICE
    with device, ext.fallback("warn" if request.param == "default" else "error"):
        yield request.param


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_an_axis_that_is_named_twice_is_resized_in_numpys_order(name):
    a = sample((2, 3), "float32" if name == "rfftn" else "complex64")
    for s, axes in [((4, 5, 6), (0, 0, 1)), ((4, 2, 4), (1, 0, 1)), (None, (1, 1))]:
        expected = getattr(np.fft, name)(a, s, axes)
        assert_close(getattr(xp.fft, name)(put(a), s, axes), expected, 16, abs(expected).max())


def test_none_among_the_lengths_of_a_transform_is_the_default_length():
    a = sample((3, 4), "complex64")
    with pytest.warns(DeprecationWarning, match="None in s") as caught:
        result = xp.fft.irfftn(put(a), (2, None), (0, 1))
    assert caught[0].filename == __file__
    assert_close(result, np.fft.irfftn(a, (2, 6), (0, 1)), 16, 1)


@pytest.mark.parametrize(
    ("name", "target", "source"),
    [
        ("add", "uint32", "int64"),
        ("subtract", "uint8", "int32"),
        ("multiply", "uint16", "int32"),
        ("bitwise_xor", "uint32", "int32"),
        ("maximum", "uint32", "int64"),
        ("add", "int32", "float32"),
        ("logical_or", "bool", "int32"),
    ],
)
def test_at_of_another_dtype_takes_no_pass_for_each_repeat(name, target, source):
    indices = np.maximum(np.arange(600) - 500, 0)
    values, expected = (np.arange(600) % 3 * 2 + 1).astype(source), np.ones(200, target)
    x = put(expected)
    with ext.record() as ledger:
        getattr(xp, name).at(x, put(indices), put(values))
        ext.synchronize()
    getattr(np, name).at(expected, indices, values)
    assert_same(x, expected)
    assert ledger.dispatches + ledger.host_calls < 200


@pytest.mark.parametrize(
    ("name", "target", "values"),
    [
        ("add", "uint8", [-3, 700, -1]),
        ("minimum", "uint8", [-1, 3, 9]),
        ("maximum", "int8", [257, 3, 2]),
        ("add", "int32", np.float32([0.5, 0.5, -0.5])),
    ],
)
def test_at_casts_after_each_step(name, target, values):
    expected = np.full(2, 5, target)
    x = put(expected)
    getattr(xp, name).at(x, [1, 1, 1], put(values))
    getattr(np, name).at(expected, [1, 1, 1], np.asarray(values))
    assert_same(x, expected)


def test_add_at_of_int64_into_uint64_is_exact():
    x = put(np.uint64([2**60, 0]))
    xp.add.at(x, [0, 0, 0], put(np.int64([3, -1, 1])))
    assert x.tolist() == [2**60 + 3, 0]


def test_clip_promotes_its_three_operands_together():
    a = np.uint8([20, 250])
    for low, high in [
        (np.int32([260, 0]), np.int32([400, 400])),
        (np.int16(300), None),
        (None, np.int8([-1, 5])),
        (300, np.int32([400, 500])),
        (0.5, np.float32([10, 500])),
        (-7, 300),
    ]:
        bounds = [put(x) if isinstance(x, np.ndarray) else x for x in (low, high)]
        assert_same(xp.clip(put(a), *bounds), np.clip(a, low, high))
    with pytest.raises(OverflowError):
        xp.clip(put(a), 260, 400)


def test_a_number_is_weak_in_outer():
    a = np.float32([1, 2])
    assert_same(xp.multiply.outer(put(a), 0.5), a * 0.5)
    assert_same(xp.subtract.outer(3, put(np.int8([1]))), np.int8([2]))


def test_a_step_past_the_end_gives_the_start_alone():
    assert_same(xp.arange(2.0, 9.0, INF), [2.0])
    assert_same(xp.arange(2.0, -9.0, -INF), [2.0])
    assert_same(xp.arange(0, 1e-300, 1e300), [0.0])
    assert_same(xp.arange(2, 9, INF, dtype=int), [2])
    assert_same(xp.arange(2, 9, 1e300, dtype="float32"), np.float32([2]))
    assert xp.arange(2.0, 9.0, -INF).size == xp.arange(2.0, 2.0, INF).size == 0


def test_linspace_between_infinities():
    assert_same(xp.linspace([0.0, -INF], [4.0, -INF], 3), [[0, -INF], [2, -INF], [4, -INF]])
    values, step = xp.linspace(INF, INF, 3, retstep=True)
    assert_same(values, [INF] * 3)
    assert step == 0
    assert_same(xp.linspace(complex(0, INF), complex(0, INF), 2), [complex(0, INF)] * 2)
    assert_same(xp.linspace(INF, -INF, 3), [NAN, NAN, -INF])


@pytest.mark.f64
def test_linspace_whose_step_underflows():
    assert_same(xp.linspace(0, 2e-323, 9, False), np.linspace(0, 2e-323, 9, False))


def test_linspace_of_float32_whose_step_is_subnormal():
    expected = np.linspace(0, 1e-35, 10_001).astype("float32")
    assert_close(xp.linspace(0, 1e-35, 10_001, dtype="float32")[100:], expected[100:])


VIEWS = [slice(0, 4), slice(1, 5), slice(0, 8, 2), slice(0, 12, 3), slice(3, None, -1)]
WRITES = {
    "setitem": lambda m, out, x: out.__setitem__(..., x),
    "values at indices": lambda m, out, x: out.__setitem__([3, 0, 1, 2], x),
    "own indices": lambda m, out, x: out.__setitem__(x, m.arange(4)),
    "masked values": lambda m, out, x: out.__setitem__(m.ones(4, bool), x),
    "flat": lambda m, out, x: out.flat.__setitem__(slice(None), x),
    "copyto": lambda m, out, x: m.copyto(out, x),
    "copyto where": lambda m, out, x: m.copyto(out, x, where=[True, True, False, True]),
    "put": lambda m, out, x: m.put(out, x, x + 1),
    "putmask": lambda m, out, x: m.putmask(out, m.ones(4, bool), x),
    "in place": lambda m, out, x: out.__iadd__(x),
    "conj": lambda m, out, x: m.conj(x, out=out),
    "round": lambda m, out, x: m.round(x, out=out),
    "einsum": lambda m, out, x: m.einsum("i->i", x, out=out),
    "divmod": lambda m, out, x: m.divmod(x, 2, out=(out, m.asarray(x).copy())),
    "at": lambda m, out, x: m.add.at(out, x, x),
}


@pytest.mark.parametrize("name", WRITES)
def test_a_write_reads_the_old_values_of_a_view_of_its_destination(name):
    for target, source in itertools.permutations(VIEWS, 2):
        expected = np.int32([1, 2, 3, 0, 2, 1, 0, 3, 1, 3, 2, 0])
        x = put(expected)
        WRITES[name](xp, x[target], x[source])
        WRITES[name](np, expected[target], expected[source].copy())
        assert_same(x, expected)


@pytest.mark.parametrize(
    "write",
    [
        lambda out, mask: xp.putmask(out, mask, True),
        lambda out, mask: xp.place(out, mask, True),
        lambda out, mask: xp.copyto(out, True, where=mask),
        lambda out, mask: out.__setitem__(mask, True),
        lambda out, mask: xp.logical_or(mask, True, out=out, where=mask),
    ],
)
def test_a_mask_that_views_the_destination_is_read_before_the_write(write):
    marks = put([True, False, False, False, False])
    write(marks[1:], marks[:-1])
    assert marks.tolist() == [True, True, False, False, False]


def test_an_ndarray_that_shares_memory_with_an_operand_gets_its_old_values():
    def shared():
        line = np.arange(17, dtype="float32")
        return xp.asarray(line, device="cpu")[:9:4], line[::8]

    x, out = shared()
    assert xp.einsum("i->i", x, out=out).tolist() == [0, 4, 8]
    x, out = shared()
    xp.copyto(out, x)
    assert out.tolist() == [0, 4, 8]
    x, out = shared()
    rest = xp.divmod(x, 3, out=(xp.asarray(out, device="cpu"), None))[1]
    assert out.tolist() == [0, 1, 2] and rest.tolist() == [0, 1, 2]


@pytest.mark.parametrize("p", [None, 1, -1, 2, INF, "fro", "nuc"])
def test_cond_of_matrices_that_are_singular_or_not_finite(p):
    pages = np.float32([[[5, 0], [INF, 3]], [[0, 0], [0, 0]], [[1, NAN], [0, 1]], np.eye(2)])
    expected = np.float32([INF, INF, NAN, np.linalg.cond(np.eye(2), p)])
    assert_close(xp.linalg.cond(put(pages), p), expected)


@pytest.mark.parametrize("value", [NAN, -INF])
def test_singular_values_of_a_matrix_that_is_not_finite_are_an_error(value):
    pages = np.float32([np.eye(2), [[1, value], [2, 3]]])
    calls = [getattr(xp.linalg, name) for name in ("svd", "svdvals", "pinv", "matrix_rank")]
    calls += [
        lambda a: xp.linalg.lstsq(a, xp.ones(2, "f")),
        lambda a: xp.linalg.matrix_norm(a, ord=2),
    ]
    for call in calls:
        with pytest.raises(np.linalg.LinAlgError, match=r"at index \(1,\) contains infs or NaNs"):
            call(put(pages))


def test_full_casts_a_float_or_a_complex_number():
    for value in (NAN, INF, 1e300, np.float32(NAN), [NAN, 1]):
        assert xp.full_like(put(np.int8([1, 2])), value).dtype == np.int8
    assert_same(xp.full(2, 2**24 + 1.5, "int32"), np.int32([2**24 + 1] * 2))
    assert_same(xp.full(2, 1 + 2j, "float32"), np.float32([1, 1]))
    x = xp.zeros(2, "int32")
    xp.copyto(x, 2.5 + 1j, "unsafe")
    xp.copyto(x[:1], NAN, "unsafe")
    assert x[1] == 2
    with pytest.raises(OverflowError):
        xp.full(2, 300, "int8")


def test_limits_of_a_number():
    assert xp.finfo(0.5).bits == xp.finfo(1j).bits == xp.iinfo(7).bits == 64
    assert xp.finfo(dtype="float32").bits == xp.iinfo(int_type="int32").bits == 32
    with pytest.raises(ValueError, match="floating-point"):
        xp.finfo(1)


def test_a_class_of_dtypes_stands_for_its_dtype():
    kind = np.dtypes.Int16DType
    x = xp.zeros(2, kind)
    made = [x, xp.array([1], kind), xp.arange(2, dtype=kind), xp.ones(2).astype(kind)]
    made += [xp.add(x, 1, dtype=kind), xp.add(x, 1, signature=(kind, kind, None))]
    made += [xp.sum(x, dtype=kind), xp.full_like(x, 1, kind), xp.stack([x], dtype=kind)]
    assert {(type(y), y.dtype) for y in made} == {(xp.Array, np.dtype("int16"))}


def test_indices_that_broadcast_to_nothing_are_not_checked():
    x, none = xp.zeros((4, 0), "int32"), xp.zeros(0, dtype=xp.int64)
    assert x[none, [0]].shape == x[put([9]), none].shape == (0,)
    x[none, [0]] = 1
    xp.add.at(x, (none, [0]), 1)
    assert xp.ravel_multi_index((none, [-1]), (4, 0)).shape == (0,)
    assert xp.take(x.T, [7], 1).shape == (0, 1)
    assert xp.take_along_axis(x.T, put([[7]]), 1).shape == (0, 1)
    for key in [(none, 0), (none, np.array(0)), ([4], slice(None)), (True,) * 64]:
        with pytest.raises(IndexError):
            x[key]


def test_products_take_their_core_axes_anywhere():
    a, b = sample((2, 3, 4), "int32", small=True), sample((3, 4, 2), "int32", 1, small=True)
    x, y, axes = put(a), put(b), [(0, 1), (0, 2), (2, 0)]
    assert_same(xp.matmul(x, y, axes=axes), np.matmul(a, b, axes=axes))
    axes = [(1, 0), 0, (0,)]
    assert_same(xp.matmul(x, y[0, 0], axes=axes), np.matmul(a, b[0, 0], axes=axes))
    for options in [{"axes": [0, 2]}, *[{"axes": [0, 2, *n], "keepdims": True} for n in ([], [1])]]:
        assert_same(xp.vecdot(x, y, **options), np.vecdot(a, b, **options))
    assert_same(xp.matvec(x, y[..., 0], axes=[(0, 1), 0, 0]), np.einsum("ijk,jk->ik", a, b[..., 0]))
    assert_same(xp.vecmat(y[..., 0], x, axes=[0, (1, 0), 1]), np.einsum("jk,ijk->ki", b[..., 0], a))
    result = xp.matmul(x[0], y[0], signature="ff->f", casting="same_kind", order="F")
    assert_same(result, np.float32(a[0] @ b[0]))
    assert result.flags.f_contiguous
    for axes, error in [([(0, 1)] * 2, ValueError), ([0, 0, 0], np.exceptions.AxisError)]:
        with pytest.raises(error, match=r"matmul: .*axes"):
            xp.matmul(x, y, axes=axes)


def test_a_ufunc_takes_a_signature():
    assert_same(xp.add(1, 2, signature="ff->f"), np.float32(3))
    assert_same(xp.sqrt(put(np.int8([4])), signature="e->e"), np.float16([2]))
    assert_same(xp.less(put([1.5]), 1.75, signature="ii->?", casting="unsafe"), [False])
    assert "dd->d" in xp.add.types and "OO->O" not in xp.add.types
    assert xp.add.ntypes == len(xp.add.types)
    assert xp.divide.resolve_dtypes((np.dtype("int32"), int, None)) == (narrowed(float),) * 3
    for options in [
        {"signature": "ii->i"},
        {"signature": "ff->f", "dtype": "f"},
        {"casting": None},
    ]:
        with pytest.raises(TypeError, match="add: "):
            xp.add(put([1.5]), 2, **options)


def test_a_complex_infinity_is_close_to_itself():
    assert_same(xp.isclose(put(np.complex64([INF, 1])), complex(INF, 0)), [True, False])


def test_plus_of_bool_is_a_copy():
    mask = put([False, True])
    assert_same(+mask, [False, True])
    assert not xp.shares_memory(+mask, mask)


def test_flat_takes_one_index_and_adds_no_axis():
    x = xp.arange(4).reshape(2, 2)
    for key in [None, (None,), (..., None), (0, 1), [True, False, True, True]]:
        with pytest.raises(IndexError, match="flat: "):
            x.flat[key]
        with pytest.raises(IndexError, match="flat: "):
            x.flat[key] = 9
    with pytest.raises(IndexError, match="empty index"):
        x.flat[()] = 9
    with pytest.warns(DeprecationWarning, match="single bool"):
        x.flat[True], x.flat[False] = 7, 8
    assert x.flat[()].tolist() == [7, 1, 2, 3]


def test_numbers_are_joined_as_they_would_be_copied():
    x = put(np.uint8([1]))
    assert_same(xp.concat([x, 3], axis=None, dtype="uint8", casting="safe"), np.uint8([1, 3]))
    assert_same(xp.concat([3, x], axis=None, out=xp.zeros(2, "uint8")), np.uint8([3, 1]))
    for options in [{}, {"dtype": "uint8"}, {"out": xp.zeros(2, "uint8")}]:
        with pytest.raises(OverflowError, match="concat: cannot write -1"):
            xp.concat([x, -1], axis=None, **options)


def test_a_transform_that_is_repeated_gives_the_same_bits():
    a = sample((130, 134), "float32")
    first = np.asarray(xp.fft.rfft2(put(a) + 0))
    assert_close(put(first), np.fft.rfft2(a), 32, abs(first).max())
    assert_same(xp.fft.rfft2(put(a) + 0), first)
    tables._tables.clear()
    assert_same(xp.fft.rfft2(put(a) + 0), first)


def test_a_broadcast_among_the_arrays_of_another_stands_for_its_own():
    both = xp.broadcast(xp.broadcast(xp.ones((2, 1)), [1]), xp.ones(3))
    assert (both.shape, both.numiter) == ((2, 3), 3)


def test_arguments_of_the_wrong_kind():
    x = xp.ones(2)
    for call in (lambda: x.reshape(True, -1), lambda: xp.convolve(x, x, None)):
        with pytest.raises(TypeError, match=r"reshape: |convolve: "):
            call()
    with pytest.raises(KeyError, match="require: no flag 'Q'"):
        xp.require(x, requirements="Q")
    with pytest.raises(ValueError, match="ndmax is 1"):
        xp.array([[1]], ndmax=1)
    assert xp.require(xp.ones((2, 2)), requirements="F_CONTIGUOUS").flags.fnc


def test_a_result_of_no_dimensions_is_a_scalar():
    x, one = put(np.float32([1, 2])), put(np.float32([3]))
    results = [xp.inner(x, x), xp.einsum("i->", one), xp.divide.reduce(one)]
    results.append(xp.linalg.cond(xp.diag(x), 1))
    assert all(map(xp.isscalar, results))
    one += 1
    assert [float(result) for result in results] == [5, 3, 3, 2]


def test_a_named_dtype_is_that_of_the_result():
    x = put(np.int8([1, -1, 3]))
    assert_same(xp.reciprocal(x, dtype="int8"), np.int8([1, -1, 0]))
    assert_same(xp.less(x, 300, dtype=bool), [True] * 3)


def test_lstsq_takes_a_cutoff_of_one_or_more_as_numpy_does():
    a = put(np.float32([[4, 1], [2, 3]]))
    assert xp.linalg.lstsq(a, a[0], 1)[2] == 2


def test_choose_casts_to_out():
    assert_same(xp.choose([1, 0], [[1.5, 2.5], 3.5], xp.zeros(2, "int32")), np.int32([3, 2]))
