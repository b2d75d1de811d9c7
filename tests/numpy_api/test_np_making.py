"""Making arrays with NumPy's arguments, the dtypes, and the attributes of an array."""

import copy
import io
import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray
from numpy_cases import case, table
from support import DEVICE, DTYPES, LAYOUTS, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext

A = sample((3, 4), "float32")
N = np.arange(24, dtype="int32").reshape(2, 3, 4) - 5
V = np.int32([1, 2, 3])
Z = sample((2, 3), "complex64")


def strides(name, *arguments, **options):
    def layout(xp, *given):
        made = getattr(xp, name)(*given, **options)
        return made.shape, made.strides

    return case(layout, *arguments)


test_creation = table(
    case("array", A),
    case("array", A, "int8", ndmin=3),
    case("array", A, copy=None),
    case("array", [V, V]),
    case("array", [[1, 2.5], [3, 4]]),
    case("array", 3, ndmin=1),
    [case(name, x) for name in ("asanyarray", "ascontiguousarray", "copy") for x in (A, A.T)],
    case("asarray", A, np.int16, "F"),
    case("asfortranarray", A.T),
    case("ascontiguousarray", np.array(2)),
    case("asarray_chkfinite", A),
    [case("require", A, "float32", needs) for needs in (None, "CW", ["F_CONTIGUOUS"])],
    case("zeros", (2, 3), int),
    case("ones", 2, bool, "F"),
    case("full", (2, 3), V, "float32", "F"),
    case("zeros_like", A, int, shape=(2,)),
    case("ones_like", N.T, None, "K"),
    case("full_like", N, 2.7),
    case("full_like", A, A[0]),
    case("eye", 3, 4, 1, int, "F"),
    case("eye", N=2, M=3),
    case("identity", 3, "int8"),
    case("tri", 3, 5, -1, bool),
    case("tril", A, 1),
    case("triu", V),
    case("arange", 1, 7, 2, "float32"),
    case("arange", stop=3),
    case("arange", start=2, stop=5),
    case("meshgrid", V, A[0], sparse=True),
    case("meshgrid", V, V, copy=False, indexing="ij"),
    case("fromfunction", lambda i, j, k: i * k + j, (2, 3), dtype=int, k=10),
    case("fromiter", range(5), "int16", 3),
    case("frombuffer", b"\x01\x02\x03\x04\x05", "uint16", offset=1),
    case("fromstring", "1, 2", int, sep=","),
    [
        strides(name, N.transpose(1, 2, 0), order=order)
        for name in ("copy", "empty_like", "zeros_like")
        for order in "CFAK"
    ],
    strides("array", A, order="F"),
    strides("empty", (2, 3), "int8", "F"),
    strides("ndarray", (2, 3), "int16"),
    case("zeros", 2, order="K").raises(),
    case("copy", A, "X").raises("order"),
    case("full", (2, 2), V).raises(),
    case("asarray_chkfinite", np.float32([1, np.inf])).raises(),
    case("require", A, None, "CF").raises(),
)

test_spacing = table(
    case("linspace", 0, 1).close(),
    case("linspace", 2, 3, 4, False),
    case(lambda xp: float(xp.linspace(2, 3, 4, False, True)[1])),
    case("linspace", 2, 3, 1, retstep=True),
    case("linspace", V, 9, 5).close(),
    case("linspace", A[0], A, 6, axis=-1, retstep=True),
    case("linspace", -A[0] * 9, 7, 5, dtype=int),
    case("linspace", A[0], 1, 0),
    case("linspace", A[0], 1, 1),
    case("linspace", np.float32(0.1234), np.float32(0.8765), 101),
    case("linspace", np.array(-3.7, "float32"), 11.3, 77, False),
    case("logspace", 0, 3, 4).close(),
    case("logspace", 1, 2, 3, base=A[0] ** 2, axis=-1).close(16),
    case("logspace", 0, 4, 5, base=2, dtype=int),
    case("geomspace", -1000, -1, 4).close(16),
    case("geomspace", V, 64, 3, endpoint=False, axis=1).close(16),
    case("geomspace", 1j, -1 + 0j, 3).close(16, 1),
    case("geomspace", 0, 1).raises(),
    case("linspace", 0, 1, -1).raises(),
)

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


@pytest.mark.parametrize("layout", LAYOUTS)
def test_get_and_asnumpy_give_copies(layout):
    x = put(A, layout)
    for got in (x.get(), xp.asnumpy(x)):
        assert type(got) is np.ndarray and got.tolist() == A.tolist()
        got[...] = 0
    assert_same(x, A)


def test_like_chooses_the_device():
    x = put(A)
    with ext.Device("cpu"):
        assert xp.zeros(2, like=x).device is xp.array([1], like=x).device is DEVICE
    with pytest.raises(TypeError, match="ones: like must be an xgpu array"):
        xp.ones(2, like=[1])


def test_files(tmp_path):
    x, path = put(A, "transposed"), tmp_path / "x"
    for module in (xp, np):
        module.save(path, x)
        assert_same(xp.load(f"{path}.npy"), A)
        module.savetxt(path, x, delimiter=",")
        assert_same(xp.loadtxt(path, xp.float32, delimiter=",", unpack=True), A.T)
        for save in (module.savez, module.savez_compressed):
            save(path, x, v=put(V))
            with xp.load(f"{path}.npz") as archive:
                assert sorted(archive) == sorted(archive.files) == ["arr_0", "v"]
                assert_same(archive["v"], V)
    x.tofile(path)
    assert_same(xp.fromfile(path, "float32"), A.ravel())
    assert_same(xp.genfromtxt(io.StringIO("1,,3"), delimiter=","), [1, np.nan, 3])
    with pytest.raises(ValueError, match="load: an array is a copy"):
        xp.load(f"{path}.npy", "r+")


def test_vectorize_is_a_fallback():
    function = xp.vectorize(lambda a, b: (a if a > b else -b, b))
    with pytest.raises(ext.FallbackError):
        function(put(V), 2)
    with ext.fallback("allow"), ext.record() as ledger:
        assert function(put(V), b=2)[0].tolist() == [-2, -2, 3]
    assert [placement.op for placement in ledger.fallbacks] == ["vectorize"]
    assert_same(xp.vectorize(otypes=[int])(abs)([-1, 2]), [1, 2])


def test_strict_error_settings_warn_that_they_miss_the_device():
    with pytest.warns(RuntimeWarning, match="errstate: "), xp.errstate(divide="raise"):
        assert xp.geterr()["divide"] == "raise"
    with np.errstate(), pytest.warns(RuntimeWarning, match="seterr: "):
        xp.seterr("raise")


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
    assert da.ones(2, dtype=ours).astype(ours).sum(dtype=ours).compute().dtype == real
    assert xarray.DataArray([1, 0]).astype(ours).dtype == real
    assert pd.DataFrame([[1]], dtype=ours).astype(ours).to_numpy(ours).dtype == real
    assert pd.Series([1, 0], dtype=ours).astype("c16").dtype == np.complex128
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


def test_names_that_are_out_of_scope_say_so():
    with pytest.raises(AttributeError, match="no nditer: work on whole arrays"):
        _ = xp.nditer
    assert not hasattr(xp, "no_such_name")
