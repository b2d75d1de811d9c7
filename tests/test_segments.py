"""Arrays that span several buffers, on a device whose bindings are tiny."""

import contextlib

import numpy as np
import pytest
import size_cases
from support import DEVICE, assert_same

import xgpu as xp
from xgpu import ext
from xgpu._runtime.adapters import adapters
from xgpu._runtime.gpu import Gpu

SEGMENT = 16 << 10
# These cut their work up until it fits any number of bindings.
DIVISIBLE = ["elementwise", "reductions", "arg_reductions", "gathers", "scatters", "products"]


@contextlib.contextmanager
def bindings(count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DEVICE, "_gpu", Gpu(adapters()[DEVICE._index].with_bindings(count, SEGMENT)))
        yield


@pytest.fixture(scope="class")
def sixteen_bindings():
    with bindings(16):
        yield


@pytest.fixture(scope="class")
def eight_bindings():
    with bindings(8):
        yield


@pytest.mark.usefixtures("sixteen_bindings")
class TestThreeSegments:
    @pytest.mark.parametrize("name", size_cases.CASES)
    def test_case(self, name):
        size_cases.CASES[name](3 * SEGMENT - 3072)

    def test_square_matrix(self):
        size_cases.square_matrix(3 * SEGMENT - 3072)


@pytest.mark.usefixtures("eight_bindings")
class TestMoreSegmentsThanBindings:
    @pytest.mark.parametrize("name", DIVISIBLE)
    def test_case(self, name):
        size_cases.CASES[name](9 * SEGMENT)

    def test_what_cannot_be_cut_up_goes_to_the_host_and_says_so(self):
        values = np.arange(9 * SEGMENT // 4, dtype="i4")
        x = xp.flip(xp.asarray(values))
        with ext.fallback("allow"), ext.record() as ledger:
            assert_same(xp.sort(x), values)
        assert [entry.refusal for entry in ledger.fallbacks] == [ext.Refusal.TOO_LARGE]
