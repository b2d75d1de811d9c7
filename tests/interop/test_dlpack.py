import ctypes

import numpy as np
import pytest
from support import assert_same, put, sample

import xgpu as xp

VALUES = sample((3, 4), "float32")
IS_COPIED = 2


def flags_of(capsule):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 8 + 2 * ctypes.sizeof(ctypes.c_void_p)).value


class Producer:
    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **options):
        return self.capsule


@pytest.mark.parametrize(
    ("device", "copy", "flags"),
    [
        (None, None, IS_COPIED),
        (None, True, IS_COPIED),
        ("cpu", True, IS_COPIED),
        ("cpu", None, 0),
        ("cpu", False, 0),
    ],
)
def test_a_capsule_says_whether_it_is_a_copy(device, copy, flags):
    capsule = xp.asarray(VALUES, device=device).__dlpack__(max_version=(1, 0), copy=copy)
    assert flags_of(capsule) == flags
    np.testing.assert_array_equal(np.from_dlpack(Producer(capsule)), VALUES)


@pytest.mark.parametrize("max_version", [None, (0, 8), (1, 0), (2, 0)])
def test_an_array_exports_to_its_own_device(max_version):
    x = put(VALUES)
    capsule = x.__dlpack__(dl_device=x.__dlpack_device__(), max_version=max_version)
    np.testing.assert_array_equal(np.from_dlpack(Producer(capsule)), VALUES)


def test_an_array_exports_to_no_other_gpu():
    with pytest.raises(BufferError, match="only to the CPU"):
        put(VALUES).__dlpack__(dl_device=(2, 0))


def test_host_memory_is_shared_when_a_copy_is_forbidden():
    values = VALUES.copy()
    x = xp.from_dlpack(values, copy=False)
    values += 1
    assert not x.device.is_gpu
    assert_same(x, VALUES + 1)
