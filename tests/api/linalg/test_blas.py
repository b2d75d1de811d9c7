import numpy as np
import pytest
from support import COMPLEXES, FLOATS, assert_same, put, sample

import xgpu as xp
from xgpu import ext


@pytest.mark.parametrize(
    ("name", "left", "right"),
    [
        ("dot", (5,), (5,)),
        ("dot", (2, 3, 5), (4, 5, 2)),
        ("dot", (), (2, 3)),
        ("inner", (5,), (5,)),
        ("inner", (2, 3, 5), (4, 5)),
        ("inner", (2, 3), ()),
        ("inner", (2, 0), (3, 0)),
        ("vdot", (2, 3), (3, 2)),
        ("vdot", (0,), (0,)),
    ],
)
@pytest.mark.parametrize("device", [None, "cpu"])
def test_products_follow_numpy(name, left, right, device):
    a, b = sample(left, "complex64", 1, small=True), sample(right, "complex64", 2, small=True)
    assert_same(getattr(ext, name)(xp.asarray(a, device=device), b), getattr(np, name)(a, b))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_conj_transpose_is_a_new_array(dtype):
    values = sample((2, 3, 4), dtype)
    x = put(values)
    result = ext.conj_transpose(x)
    x[...] = 0
    assert_same(result, values.conj().mT)


@pytest.mark.parametrize("dtype", [*FLOATS, *COMPLEXES, "int32"])
def test_axpy_is_one_dispatch_with_the_bits_of_two(dtype):
    x, y = put(sample((9, 7), dtype, 1)), put(sample(7, dtype, 2))
    for alpha in (3, 7, put(sample((), dtype, 3))):
        with ext.record() as ledger:
            result = ext.axpy(alpha, x, y)
            ext.evaluate(result)
        assert (ledger.dispatches, ledger.bytes_uploaded) == (1, 0)
        assert_same(result, ext.gather(alpha * x + y))


@pytest.mark.parametrize("device", [None, "cpu"])
def test_axpy_promotes_and_leaves_its_operands(device):
    values = np.arange(4, dtype="float32")
    y = xp.asarray(values, device=device, copy=True)
    assert_same(ext.axpy(2j, values, y), 2j * values + values)
    assert_same(y, values)


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("dot", [(2, 3), (2, 3)]),
        ("inner", [(2, 3), (3, 2)]),
        ("vdot", [(2, 3), (5,)]),
        ("conj_transpose", [(3,)]),
        ("axpy", [(1,), (2,), (3,)]),
    ],
)
def test_errors_name_the_function_and_the_shapes(name, shapes):
    with pytest.raises(ValueError, match=f"^{name}: ") as caught:
        getattr(ext, name)(*[np.ones(shape, "float32") for shape in shapes])
    assert all(str(shape) in str(caught.value) for shape in shapes)
