"""The methods of Array, and the ways in which libraries stretch the standard."""

import math

import numpy as np
import pytest
from support import LAYOUTS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext

VALUES = sample((2, 3, 4), "float32")


EXACT = [
    *("x.astype('int32')", "x.copy()", "x.ravel()", "x.T.flatten()", "x.real", "x.imag"),
    *("x.reshape(4, -1)", "x.reshape([6, 4])", "x.reshape(-1)", "x[:1].squeeze()", "x.conj()"),
    *("x.transpose()", "x.transpose(1, 0, 2)", "x.transpose((2, 0, 1))", "x.swapaxes(0, -1)"),
    *("x.diagonal(1)", "x.take([2, 0], axis=1)", "x.repeat(2, axis=0)", "x.argsort(axis=1)"),
    *("x.max(1)", "x.min()", "x.argmax(2)", "x.argmin()", "(x > 0).all(0)", "(x > 0).any()"),
    *("x.clip(-0.5, 0.5)", "x.round()", "(x > 0).nonzero()[1]", "x[..., [3, 0]]"),
    *("x[np.array([1, 0])]", "x * np.float32(2)", "np.ones(4, 'f4') + x", "np.int8(1) < x"),
]
ROUNDED = [
    *("x.sum(1)", "x.prod(2)", "x.mean(0, keepdims=True)", "x.var(1, ddof=1)", "x.std()"),
    *("x.cumsum()", "x.cumprod(2)", "x.dot(x[0, 0])", "x.dot(x.swapaxes(1, 2))", "x.trace()"),
    *("x.round(2)", "(x * 100).round(-1)"),
]


@pytest.mark.parametrize("expression", EXACT + ROUNDED)
def test_as_numpy(expression):
    got, expected = (eval(expression, {"x": x, "np": np}) for x in (put(VALUES), VALUES))
    assert got.dtype == expected.dtype
    if expression in EXACT:
        assert_same(got, expected)
    else:
        assert_close(got, expected, eps=16, scale=1)


def test_python_values():
    x = put(VALUES)
    assert x.tolist() == VALUES.tolist()
    assert type(x[0, 0, 0].item()) is float and x[0, 0, 0].item() == VALUES[0, 0, 0]
    assert (x.nbytes, x.itemsize, len(x)) == (96, 4, 2)
    assert f"{x[1, 2, 3]:.3f}" == f"{VALUES[1, 2, 3]:.3f}" and f"{x}" == f"{VALUES}"
    assert round(x.max(), 2) == round(float(VALUES.max()), 2)
    assert VALUES[1, 1, 1] in x and 100 not in x and "text" not in x


@pytest.mark.parametrize(
    "value", [np.int64(2**60 + 1), np.uint64(2**64 - 1), np.float32(-2.5), np.float32(3), np.True_]
)
def test_whole_numbers_of_one_element_are_exact(value):
    x = put(np.asarray(value))
    for function in (math.floor, math.ceil, math.trunc):
        assert type(function(x)) is int and function(x) == function(value.item())
    assert x.is_integer() == (value != -2.5)


def test_whole_numbers_need_one_real_element():
    with pytest.raises(TypeError, match="floor: only an array of one element"):
        math.floor(put(VALUES))
    with pytest.raises(TypeError, match=r"is_integer: .*complex64"):
        put(np.asarray(1j, np.complex64)).is_integer()


def test_in_place_methods_write_through_views():
    x, expected = put(VALUES), VALUES.copy()
    for array in (x, expected):
        array[0].sort(axis=0)
        array[1, ::2].fill(7)
        array.ravel()[-1] = 8
        array.flatten()[0] = 9
    assert_same(x, expected)


def test_iteration_downloads_nothing():
    x = put(VALUES)
    with ext.record() as ledger:
        elements = [element for page in x for row in page for element in row]
    assert ledger.bytes_downloaded == 0
    assert [float(element) for element in elements] == VALUES.ravel().tolist()


def test_an_element_is_a_copy_whatever_its_position():
    values = sample(9, "complex64")
    for x, expected in [
        (put(values).imag[::-1], values.imag[::-1]),
        (put(values).real > 0, values.real > 0),
    ]:
        elements = list(x)
        x.fill(0)
        assert [element.item() for element in elements] == expected.tolist()


def test_arrays_as_arguments():
    two = xp.asarray(2, dtype=xp.int32)
    assert_same(xp.full([two, 1], two), np.full((2, 1), 2, np.int32))
    assert_same(xp.linspace(two, two + 1, 3), [2, 2.5, 3])
    assert_same(xp.asarray([3, 1]) / two, [1.5, 0.5])


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        ("x.item()", TypeError, r"item: .* shape \(2, 3, 4\)"),
        ("f'{x:.2f}'", TypeError, "format: '.2f' needs a 0-d array"),
        ("x.astype('int8', casting='safe')", TypeError, "astype: cannot cast float32 to int8"),
        ("x.swapaxes(0, 3)", np.exceptions.AxisError, "swapaxes: axis 3"),
        ("xp.var(x, correction=1, ddof=1)", ValueError, "var: give correction"),
    ],
)
def test_errors(expression, error, message):
    with pytest.raises(error, match=message):
        eval(expression, {"x": put(VALUES), "xp": xp})


A = sample((3, 4), "float32")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_get_and_asnumpy_give_copies(layout):
    x = put(A, layout)
    for got in (x.get(), xp.asnumpy(x)):
        assert type(got) is np.ndarray and got.tolist() == A.tolist()
        got[...] = 0
    assert_same(x, A)


def test_names_that_are_out_of_scope_say_so():
    with pytest.raises(AttributeError, match="no nditer: work on whole arrays"):
        _ = xp.nditer
    assert not hasattr(xp, "no_such_name")
