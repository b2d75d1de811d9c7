"""Making arrays: from data, from a shape, and as ranges."""

import numpy as np
import pytest
from numpy_cases import case, table
from support import DEVICE, DTYPES, LAYOUTS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext

EXACT = [
    lambda ns: ns.zeros((2, 3)),
    lambda ns: ns.ones(5, dtype=ns.int8),
    lambda ns: ns.full((3, 1), 2 - 1j),
    lambda ns: ns.full([0, 2], True),
    lambda ns: ns.full_like(ns.ones(3, dtype=ns.uint64), 2**64 - 1),
    lambda ns: ns.zeros_like(ns.ones((), dtype=ns.bool)),
    lambda ns: ns.ones_like(ns.zeros(7), dtype=ns.uint16),
    lambda ns: ns.eye(3, 5, k=1),
    lambda ns: ns.eye(4, k=-(2**40), dtype=ns.bool),
    lambda ns: ns.arange(7),
    lambda ns: ns.arange(2**60, 2**60 - 20, -3),
    lambda ns: ns.arange(250, 3, -7, dtype=ns.uint8),
    lambda ns: ns.arange(5, 1),
    lambda ns: ns.arange(0.5, 4, 0.25),
    lambda ns: ns.linspace(0, 10, 5, dtype=ns.int32),
    lambda ns: ns.linspace(1, 2j, 4, endpoint=False),
    lambda ns: ns.linspace(3, 4, 1),
    lambda ns: ns.asarray(2.5),
]


@pytest.mark.parametrize("create", EXACT)
def test_creation_uploads_nothing(create):
    with ext.record() as ledger:
        x = create(xp)
    assert ledger.bytes_uploaded == 0
    assert_same(x, create(np))


def test_ramps_are_accurate_and_end_exactly():
    assert_close(xp.arange(0.1, 900, 0.3), np.arange(0.1, 900, 0.3))
    x = xp.linspace(0.1, 0.7, 1001, dtype=xp.float32)
    assert_close(x, np.linspace(0.1, 0.7, 1001), dtype="float32")
    assert_same(x[::1000], np.float32([0.1, 0.7]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_take_their_true_size_and_come_back(dtype):
    a = sample((5, 7), dtype)
    with ext.record() as ledger:
        x = xp.asarray(a)
    assert ledger.bytes_uploaded == x._contents.nbytes == a.nbytes
    for layout in LAYOUTS:
        assert_same(put(a, layout), a)


def test_asarray_takes_what_numpy_takes():
    a = sample((4, 6), "int32")
    for source in (a.tolist(), a.T, a[::-1, ::2], a.astype(">i4"), memoryview(a), range(3)):
        expected = np.asarray(source)
        assert_same(xp.asarray(source), expected.astype(expected.dtype.name))
    x = put(a)
    with ext.record() as ledger:
        nested = xp.asarray([[x[0, 0], x[0, 1]], [x[1, 0], x[1, 1]]])
    assert ledger.bytes_downloaded == 0
    assert_same(nested, a[:2, :2])


def test_asarray_copies_only_when_it_must_or_is_asked():
    x = put(np.int32([1, 2]))
    assert xp.asarray(x) is xp.asarray(x, copy=False) is xp.astype(x, xp.int32, copy=False) is x
    xp.asarray(x, copy=True)[0] = 9
    xp.astype(x, xp.int32)[1] = 9
    assert_same(x, np.int32([1, 2]))
    with pytest.raises(ValueError, match="takes a copy"):
        xp.asarray(x, dtype=xp.int8, copy=False)
    with pytest.raises(ValueError, match="takes a copy"):
        xp.asarray(np.ones(2), copy=False)


def test_a_transfer_of_several_chunks():
    a = sample(70_000_003, "uint8")
    assert_same(put(a)[1:], a[1:])


def test_dlpack_goes_through_the_host():
    a = sample((3, 4), "float32")
    x = xp.from_dlpack(a)
    assert x.device == DEVICE
    assert x.__dlpack_device__()[0].name in (DEVICE.info.backend.upper(), "WEBGPU")
    np.testing.assert_array_equal(np.from_dlpack(x.T), a.T)
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu", copy=True), a)
    with pytest.raises(BufferError, match="takes a copy"):
        np.from_dlpack(x, device="cpu", copy=False)
    with pytest.raises(BufferError, match=r"from_dlpack.*takes a copy"):
        xp.from_dlpack(a, device=DEVICE, copy=False)


def test_python_scalars():
    assert (int(put(7)), float(put(2.5)), complex(put(1j)), bool(put([0]))) == (7, 2.5, 1j, False)
    assert [10, 20][put(np.uint8(1))] == 20


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(indexing):
    vectors = [np.arange(n, dtype=np.int32) for n in (2, 3, 4)]
    grids = xp.meshgrid(*map(put, vectors), indexing=indexing)
    for grid, expected in zip(grids, np.meshgrid(*vectors, indexing=indexing), strict=True):
        assert_same(grid, expected)


A = sample((3, 4), "float32")
N = np.arange(24, dtype="int32").reshape(2, 3, 4) - 5
V = np.int32([1, 2, 3])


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


def test_like_chooses_the_device():
    x = put(A)
    with ext.Device("cpu"):
        assert xp.zeros(2, like=x).device is xp.array([1], like=x).device is DEVICE
    with pytest.raises(TypeError, match="ones: like must be an xgpu array"):
        xp.ones(2, like=[1])


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
def test_a_step_past_the_end_gives_the_start_alone():
    assert_same(xp.arange(2.0, 9.0, INF), [2.0])
    assert_same(xp.arange(2.0, -9.0, -INF), [2.0])
    assert_same(xp.arange(0, 1e-300, 1e300), [0.0])
    assert_same(xp.arange(2, 9, INF, dtype=int), [2])
    assert_same(xp.arange(2, 9, 1e300, dtype="float32"), np.float32([2]))
    assert xp.arange(2.0, 9.0, -INF).size == xp.arange(2.0, 2.0, INF).size == 0


@pytest.mark.usefixtures("place")
def test_linspace_between_infinities():
    assert_same(xp.linspace([0.0, -INF], [4.0, -INF], 3), [[0, -INF], [2, -INF], [4, -INF]])
    values, step = xp.linspace(INF, INF, 3, retstep=True)
    assert_same(values, [INF] * 3)
    assert step == 0
    assert_same(xp.linspace(complex(0, INF), complex(0, INF), 2), [complex(0, INF)] * 2)
    assert_same(xp.linspace(INF, -INF, 3), [NAN, NAN, -INF])


@pytest.mark.usefixtures("place")
@pytest.mark.f64
def test_linspace_whose_step_underflows():
    assert_same(xp.linspace(0, 2e-323, 9, False), np.linspace(0, 2e-323, 9, False))


@pytest.mark.usefixtures("place")
def test_linspace_of_float32_whose_step_is_subnormal():
    expected = np.linspace(0, 1e-35, 10_001).astype("float32")
    assert_close(xp.linspace(0, 1e-35, 10_001, dtype="float32")[100:], expected[100:])


@pytest.mark.usefixtures("place")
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
