"""Arrays of gigabytes. `pytest -m large` runs these; it needs about eight times their size."""

import numpy as np
import pytest
import size_cases
from support import DEVICE, assert_same, output_of

import xgpu as xp
from xgpu import ext

pytestmark = pytest.mark.large
SOFTWARE = DEVICE.info.kind == "software"
NBYTES = (1 if SOFTWARE else 6) << 30
CASES = size_cases.CASES | ({} if SOFTWARE else {"square_matrix": size_cases.square_matrix})


@pytest.fixture(autouse=True)
def give_memory_back():
    yield
    ext.empty_pool()


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    CASES[name](NBYTES)


def test_the_most_elements():
    count = 2**31 - 1
    x = xp.ones(count, dtype=xp.int8)
    x[-2] = 5
    x += 1
    assert_same(x[-3:], np.int8([2, 6, 2]))
    assert int(xp.sum(x)) == 2 * count + 4
    assert int(xp.argmax(x)) == count - 2
    assert_same(xp.nonzero(x == 6)[0], [count - 2])
    assert_same(xp.take(x, xp.asarray([count - 2, -1])), np.int8([6, 2]))


def test_filling_the_device_is_an_error_that_harms_nothing():
    printed = output_of("""
        import numpy as np
        import xgpu as xp

        values = np.arange(1 << 22, dtype="i4")
        kept = xp.asarray(values)
        ballast = []
        for shift in (31, 28, 25, 22, 19):
            try:
                while True:
                    ballast.append(xp.empty((1 << shift) - 1, dtype=xp.uint8))
            except MemoryError as error:
                message = str(error)
        assert np.array_equal(np.asarray(kept), values)
        kept += 1
        kept[:3] = 1
        assert np.array_equal(np.asarray(kept)[3:], values[3:] + 1)
        del ballast
        assert int(xp.sum(xp.ones(1 << 28, dtype=xp.int8))) == 1 << 28
        print(message)
    """)
    print(printed)
    assert "asked for 524,288 bytes" in printed
