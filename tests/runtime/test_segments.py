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
# The last two are slow to compile, and bind as `sets` and `products` do; test_large.py has them.
ELSEWHERE = [*DIVISIBLE, "sorted_whole", "convolution"]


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
    @pytest.mark.parametrize("name", [name for name in size_cases.CASES if name not in ELSEWHERE])
    def test_case(self, name):
        size_cases.CASES[name](3 * SEGMENT - 3072)

    def test_square_matrix(self):
        size_cases.square_matrix(3 * SEGMENT - 3072)


@pytest.mark.usefixtures("eight_bindings")
class TestMoreSegmentsThanBindings:
    @pytest.mark.parametrize("name", DIVISIBLE)
    def test_case(self, name):
        size_cases.CASES[name](9 * SEGMENT)

    def test_outputs_that_span_too_many_are_written_in_passes(self):
        values = np.arange(9 * SEGMENT // 8).astype("i1")
        assert_same(xp.cumulative_sum(xp.asarray(values)), np.cumsum(values))

    def test_stacks_are_factored_in_parts(self):
        scales = np.float32(2 ** (np.arange(2400) % 7)).reshape(2, 1200, 1, 1)
        a = scales * np.eye(4, dtype="f4")
        b = np.arange(3 * 2 * 4, dtype="f4").reshape(3, 2, 1, 4, 1)
        assert_same(xp.linalg.solve(xp.asarray(a), xp.asarray(b)), np.linalg.solve(a, b))
        a[1, 1100] = 0
        with pytest.raises(np.linalg.LinAlgError, match=r"at index \(1, 1100\)"):
            xp.linalg.solve(xp.asarray(a), xp.asarray(b))

    def test_what_cannot_be_cut_up_goes_to_the_host_and_says_so(self):
        values = np.arange(9 * SEGMENT // 4, dtype="i4")
        x = xp.flip(xp.asarray(values))
        with ext.fallback("allow"), ext.record() as ledger:
            assert_same(xp.sort(x), values)
        assert [entry.refusal for entry in ledger.fallbacks] == [ext.Refusal.TOO_LARGE]
