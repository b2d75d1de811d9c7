"""The dtypes, questions about them, and the attributes of an array."""

import copy
import pickle

import numpy as np
import pytest
from numpy_cases import case, table
from support import DTYPES, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext

A = sample((3, 4), "float32")
N = np.arange(24, dtype="int32").reshape(2, 3, 4) - 5
V = np.int32([1, 2, 3])
Z = sample((2, 3), "complex64")


test_questions = table(
    [
        case(name, x)
        for name in ("shape", "ndim", "size", "iscomplexobj")
        for x in (N, Z, 2, [V, V])
    ],
    case("size", N, 1),
    case("isrealobj", Z),
    [case("isfortran", x) for x in (A, A.T, V)],
    case("common_type", A, Z),
    case("min_scalar_type", np.array(300, "int32")),
    case("can_cast", A, "int8", "unsafe"),
    [case(name, A, precision=2) for name in ("array2string", "array_str", "array_repr")],
    case(lambda xp, a: xp.format_float_positional(a[0, 0]), A),
    case(lambda xp, a: xp.format_float_scientific(a[0, 0]), A),
    case(lambda xp: (xp.finfo(xp.float32).nmant, xp.finfo("float32").precision)),
)


def statement(text, *operands):
    def run(xp, x, y=None):
        exec(text, {"xp": xp, "x": x, "y": y})

    run.__name__ = text
    return case(run, *operands)


def expression(text, *operands):
    def run(xp, x):
        return eval(text, {"xp": xp, "x": x})

    run.__name__ = text
    return case(run, *operands)


test_attributes = table(
    statement("x.imag *= 2; x.real = 0", Z),
    statement("x.real = y", A, A[0]),
    statement("x.flat[::5] += 1", A),
    statement("x.T.flat[[1, 4, 6]] = y[:2]", N, V),
    statement("x.flat = y", N, V),
    statement("x.flat[3] = 9", A.T),
    statement("x.view('uint32')[0] ^= 1 << 31; x *= 2", A),
    statement("x.view('float32')[:, 1::2] = 3", Z),
    statement("x.view('complex64')[1] *= 1j", A),
    statement("x.byteswap(True)", N),
    expression("x.flat[2:5], x.T.flat[7], len(x.flat), list(x[0, 0].flat)", N),
    expression("x.T.flat == 3, x.flat >= 2", N),
    expression("x.item(7), x.item(1, 2, 0), x.item((0, 1, 1)), x.T.tobytes(), x.tobytes('F')", N),
    expression("x.strides, x[::-1, 1].strides, x.copy('F').strides, x.T.copy().strides", N),
    expression("x.astype('int8', 'F').strides, x.astype('int32', copy=False)", N),
    expression("[(y.flags.c_contiguous, y.flags['F']) for y in (x, x.T, x[:, 1], x[0, 0])]", N),
    expression("x.view(), x.T.view('float32'), (x > 0).view('uint8')", N),
    expression("[x.view(t).tolist() for t in ('uint8', 'int16', 'int64')]", N),
    expression("x.view('uint8').view('float32').tolist()", A),
    expression("x[:, 1:3].view('complex64').tolist()", A),
    expression("x.byteswap().tobytes()", Z),
    expression("x.astype('int16').byteswap()", N),
    statement("x.put([0, 30], y[:2], mode='wrap')", A, V),
    statement("x.T.sort(kind='stable')", A),
    statement("x.sum(0, None, y)", N, N[0] * 0),
    expression("x.flatten('F'), x.ravel('F'), x.reshape(4, 6, order='F'), x.flatten()", N),
    expression("x.compress([0, 1], 1), (x[0, 0] % 2).choose([7, 8]), x.max(initial=99)", N),
    expression("x.argpartition(0)[:, 0]", A),
    statement("x[:, :2].partition(1)", A),
    statement("x.imag = 1", A).raises("imag"),
    statement("x.T.shape = 12", A).raises("shape"),
    statement("x.shape = 5", A).raises("reshape"),
    statement("x.T.view('int8')", A).raises("view"),
    statement("x.view('int64')", V).raises("view"),
    statement("x.setflags(write=False); x[1:] += 1", A).raises("read-only"),
)


def test_shape_can_be_set():
    x = put(N)
    view = x[1]
    view.shape = (-1, 2)
    view[0] = 0
    assert view.shape == (6, 2) and x[1, 0].tolist() == [0, 0, 9, 10]


def test_a_view_that_is_a_copy_cannot_be_written():
    with pytest.raises(ValueError, match="read-only"):
        put(N).view("uint8")[0] = 1
    with pytest.raises(ValueError, match="flags: a broadcast"):
        xp.broadcast_to(put(V), (2, 3)).flags.writeable = True


def test_a_view_in_another_dtype_is_checked_as_an_index():
    with pytest.raises(IndexError, match="4294967295"):
        put(V)[put(np.int32([-1])).view("uint32")]


def test_views_in_other_dtypes_survive_fusion(fusion):
    fusion("always")

    def program(x):
        for start in (4, 8, 12, 4):
            x.view("int32")[start : start + 8] &= ~1023
            z = (x * 2).view("complex64") + x.view("complex64")[::-1].conj()
            x = z.view("float32") - x.view("uint32").astype("float32") * 2.0**-31
        return x

    values = sample(64, "float32")
    assert_same(program(put(values)), program(values.copy()))


@pytest.mark.parametrize(
    "real", [np.dtype(name) for name in ["?", "i1", "u2", "i4", "u8", "f4", "f8", "c8", "c16"]]
)
def test_a_dtype_of_the_namespace_acts_as_numpys(real):
    ours = getattr(xp, real.name)
    assert isinstance(ours, np.dtype) and np.dtype(ours) is real
    assert ours == real and real == ours and ours == real.type and ours == real.name
    assert (ours != real, real != ours, ours != xp.int16, xp.int16 != ours) == (0, 0, 1, 1)
    assert {ours: 1}[real] == {real: 1}[ours] == 1
    assert (ours.kind, ours.itemsize, ours.type) == (real.kind, real.itemsize, real.type)
    assert (str(ours), repr(ours), f"{ours}") == (str(real), repr(real), str(real))
    assert ours <= xp.complex128 and not ours > np.dtype("c16")
    assert pickle.dumps(ours) == pickle.dumps(real) and copy.deepcopy(ours) == real
    assert type(ours(1)) is real.type and isinstance(real.type(1), ours) and not isinstance(1, ours)

    assert np.ones(2, ours).dtype == np.ones(2, bool).astype(ours).dtype == real
    assert np.result_type(ours, ours) == np.add(True, True, dtype=ours).dtype == real
    assert np.issubdtype(ours, real.type) and np.issubdtype(real, ours) and np.isdtype(ours, real)
    assert type(xp.empty(1, ours).dtype) is type(narrowed(real))


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_dtype_converts_arrays_on_the_device(dtype):
    with ext.Device("cpu"):
        for given in (put(V), [1, 2, 3]):
            assert_same(getattr(xp, dtype)(given), V.astype(dtype))


def test_numpys_names_for_types():
    assert xp.intp == np.intp and xp.double is xp.float64 and xp.bool_ is xp.bool
    assert xp.issubdtype(put(A).dtype, xp.floating) and xp.ndarray is xp.Array
    assert (xp.float32(1.5) * put(V.astype("int8"))).dtype == xp.float32
    xp.testing.assert_array_equal(put(V), V)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        (["a"], "text"),
        (np.zeros(1, "M8[D]"), "dates"),
        ([None], "objects"),
        (np.zeros(1, "i4,f4"), "records"),
        (np.ma.masked_less(A, 0), "masked"),
        ([np.ma.masked_less(A, 0)], "masked"),
    ],
)
def test_what_a_device_cannot_hold_is_named(values, named):
    with pytest.raises(TypeError, match=f"asarray: .*{named}"):
        xp.array(values, device="cpu")


@pytest.mark.usefixtures("place")
def test_limits_of_a_number():
    assert xp.finfo(0.5).bits == xp.finfo(1j).bits == xp.iinfo(7).bits == 64
    assert xp.finfo(dtype="float32").bits == xp.iinfo(int_type="int32").bits == 32
    with pytest.raises(ValueError, match="floating-point"):
        xp.finfo(1)


@pytest.mark.usefixtures("place")
def test_a_class_of_dtypes_stands_for_its_dtype():
    kind = np.dtypes.Int16DType
    x = xp.zeros(2, kind)
    made = [x, xp.array([1], kind), xp.arange(2, dtype=kind), xp.ones(2).astype(kind)]
    made += [xp.add(x, 1, dtype=kind), xp.add(x, 1, signature=(kind, kind, None))]
    made += [xp.sum(x, dtype=kind), xp.full_like(x, 1, kind), xp.stack([x], dtype=kind)]
    assert {(type(y), y.dtype) for y in made} == {(xp.Array, np.dtype("int16"))}
