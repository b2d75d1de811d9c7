"""Arrays that span several buffers, on a device whose bindings are tiny."""

import numpy as np
import pytest
import size_cases
from size_cases import bindings
from support import assert_same

import xgpu as xp
from xgpu import ext

SEGMENT = 16 << 10
# These cut their work up until it fits any number of bindings.
DIVISIBLE = ["elementwise", "reductions", "arg_reductions", "gathers", "scatters", "products"]
# The last two are slow to compile, and bind as `sets` and `products` do; test_large.py has them.
ELSEWHERE = [*DIVISIBLE, "sorted_whole", "convolution"]


@pytest.fixture(scope="class")
def sixteen_bindings():
    with bindings(16, SEGMENT):
        yield


@pytest.fixture(scope="class")
def eight_bindings():
    with bindings(8, SEGMENT):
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

    def test_an_output_may_span_more_than_its_input(self):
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
        impulse = np.eye(1, 16 * SEGMENT // 8, dtype="c8")[0]
        with ext.fallback("allow"), ext.record() as ledger:
            assert_same(xp.fft.fft(xp.asarray(impulse)), np.ones_like(impulse))
        assert [entry.refusal for entry in ledger.fallbacks] == [ext.Refusal.TOO_LARGE]
