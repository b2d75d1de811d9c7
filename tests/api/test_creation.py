import numpy as np
import pytest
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


def test_text_is_numpys_and_downloads_only_what_it_shows():
    assert repr(put(np.int8([[1, 2], [3, 4]]))) == (
        f"Array([[1, 2],\n       [3, 4]], dtype=int8, device={DEVICE})"
    )
    a = np.arange(10**6, dtype=np.int32).reshape(100, 2, 5000)
    x = put(a)
    with ext.record() as ledger:
        assert str(x) == str(a)
    assert ledger.bytes_downloaded < 1000
    assert "shape=(100, 2, 5000)" in repr(x)


def test_python_scalars():
    assert (int(put(7)), float(put(2.5)), complex(put(1j)), bool(put([0]))) == (7, 2.5, 1j, False)
    assert [10, 20][put(np.uint8(1))] == 20
