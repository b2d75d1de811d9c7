"""Bad arguments get errors that name the function and the cause."""

import operator

import numpy as np
import pytest
from support import assert_same, put

import xgpu as xp
from xgpu import ext
from xgpu.lib.stride_tricks import as_strided

ORIGINAL = np.arange(12, dtype=np.int32).reshape(3, 4)
assign = operator.setitem


CASES = [
    (lambda x: x + x.T, ValueError, r"add: shapes \(3, 4\) and \(4, 3\) cannot be broadcast"),
    (
        lambda x: operator.iadd(x[0], x),
        ValueError,
        r"add: cannot broadcast shape \(3, 4\) to \(4,\)",
    ),
    (
        lambda x: operator.iadd(x, 0.5),
        TypeError,
        r"add: cannot write a float\d\d result into int32",
    ),
    (lambda x: x + 2**40, OverflowError, "add: cannot hold 1099511627776 in int32"),
    (lambda x: x + "1", TypeError, "unsupported operand"),
    (lambda x: xp.add(x, "1"), TypeError, "ufunc 'add' did not contain a loop"),
    (
        lambda x: x + xp.ones(4, device="cpu"),
        ValueError,
        r"add: .*different devices.*'gpu:\d'.*'cpu'",
    ),
    (lambda x: (x * 0.5) & 1, TypeError, "bitwise_and: expected bool or integer dtypes, not float"),
    (lambda x: -(x > 0), TypeError, "negative: .* not bool"),
    (lambda x: xp.floor(x * 1j), TypeError, "floor: .* not complex"),
    (lambda x: xp.sum(x, axis=2), np.exceptions.AxisError, "sum: axis 2 is out of bounds"),
    (lambda x: xp.sum(x, axis=(0, -2)), ValueError, r"sum: repeated axis in \(0, -2\)"),
    (lambda x: xp.sum(x, axis=0.5), TypeError, "sum: axis must be an integer, not 0.5"),
    (lambda x: xp.max(x[:0]), ValueError, r"max: shape \(0, 4\) has no elements"),
    (lambda x: x @ x, ValueError, r"matmul: inner dimensions differ: \(3, 4\) @ \(3, 4\)"),
    (lambda x: x[:, None] @ xp.ones((2, 4, 1)), ValueError, "matmul: batch dimensions"),
    (lambda x: operator.imatmul(x, x.T), ValueError, r"matmul: a product of shape \(3, 3\)"),
    (lambda x: xp.vecdot(x, x[:, :1]), ValueError, "vecdot: vectors of lengths 4 and 1"),
    (lambda x: xp.tensordot(x, x, axes=1), ValueError, r"tensordot: axes \(1,\) of \(3, 4\)"),
    (lambda x: x[3], IndexError, "index 3 is out of bounds for axis 0 with size 3"),
    (lambda x: x[:, [0, -5]], IndexError, "index -5 is out of bounds for axis 1 with size 4"),
    (lambda x: x[put([2**32])], IndexError, "index 4294967296 is out of bounds"),
    (lambda x: xp.take(x, put(np.uint8([4])), axis=1), IndexError, "take: index 4 is out"),
    (lambda x: assign(x, put([0, 3]), 1), IndexError, "setitem: index 3 is out of bounds"),
    (lambda x: x[0, 0, 0], IndexError, r"3 indices are too many for shape \(3, 4\)"),
    (lambda x: x[..., ...], IndexError, "only one ellipsis"),
    (lambda x: x[1.5], IndexError, "not 1.5"),
    (lambda x: x[x[0] > 0], IndexError, r"a mask of shape \(4,\) does not match \(3,\)"),
    (lambda x: x[[0, 1], [0, 1, 2]], IndexError, r"shapes \(2,\) and \(3,\) cannot be broadcast"),
    (
        lambda x: assign(x, 0, x[:, 0]),
        ValueError,
        r"setitem: cannot broadcast shape \(3,\) to \(4,\)",
    ),
    (lambda x: assign(x, 0, 2**40), OverflowError, "setitem: cannot hold"),
    (lambda x: assign(xp.broadcast_to(x, (2, 3, 4)), ..., 1), ValueError, "read-only"),
    (lambda x: xp.reshape(x, (5, -1)), ValueError, r"cannot reshape \(3, 4\) into \(5, -1\)"),
    (lambda x: xp.reshape(x.T, (12,), copy=False), ValueError, "without a copy"),
    (lambda x: xp.concat([x, x.T]), ValueError, r"concat: shapes \(3, 4\) and \(4, 3\)"),
    (lambda x: xp.stack([]), ValueError, "stack: expected at least one array"),
    (lambda x: xp.squeeze(x, axis=0), ValueError, r"squeeze: axis 0 of shape \(3, 4\)"),
    (lambda x: xp.permute_dims(x, (0,)), ValueError, r"permute_dims: axes \(0,\)"),
    (lambda x: xp.astype(x, "m8", device=x.device), TypeError, "astype: unsupported dtype.*m8"),
    (lambda x: xp.astype(x, None), TypeError, "astype: unsupported dtype None"),
    (lambda x: xp.asarray([[1], [2, 3]]), ValueError, "asarray: "),
    (lambda x: xp.zeros((2, -1)), ValueError, r"zeros: negative extent in shape \(2, -1\)"),
    (lambda x: xp.arange(0, 1, 0), ValueError, "arange: cannot count from 0 to 1 in steps of 0"),
    (bool, ValueError, r"shape \(3, 4\) is ambiguous"),
    (float, TypeError, r"float: .* not shape \(3, 4\)"),
    (lambda x: x.__array_namespace__(api_version="2019.12"), ValueError, "'2019.12'"),
    (lambda x: ext.evaluate(ORIGINAL), TypeError, "evaluate: expected xgpu arrays, not ndarray"),
]


@pytest.mark.parametrize(("mistake", "error", "message"), CASES, ids=[case[2] for case in CASES])
def test_bad_input_is_named_and_changes_nothing(mistake, error, message):
    x = put(ORIGINAL)
    with pytest.raises(error, match=message):
        mistake(x)
    assert_same(x, ORIGINAL)


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        ("einsum('ij,jk', x, x)", ValueError, "einsum: subscript 'j' has extents 3 and 2"),
        ("einsum('ii', x)", ValueError, "einsum: subscript 'i' has extents 2 and 3"),
        ("einsum('i', x)", ValueError, r"einsum: subscripts 'i' do not match shape \(2, 3\)"),
        ("einsum('ij->k', x)", ValueError, "einsum: the output 'k'"),
        ("einsum('i...->i', x)", ValueError, "einsum: the output 'i' needs '...'"),
        ("einsum('i1', x)", ValueError, "einsum: 'i1' is not letters"),
        ("einsum('ij,ij', x)", ValueError, "einsum: .* do not match 1 operands"),
        ("pad(x, -1)", ValueError, "pad: pad_width must not be negative"),
        ("pad(x, 1.5)", TypeError, "pad: pad_width must be integers"),
        ("pad(x, (1, 2, 3))", ValueError, r"pad: pad_width \(1, 2, 3\)"),
        ("pad(x, 1, 'mirror')", ValueError, "pad: mode must be one of"),
        ("pad(x[:0], 1, 'edge')", ValueError, "pad: mode 'edge' cannot extend axis 0"),
        ("nanargmax(x * nan, 0)", ValueError, "nanargmax: All-NaN slice"),
        ("nanmean(x, 2)", np.exceptions.AxisError, "nanmean: axis 2"),
        ("unravel_index(asarray([6]), (2, 3))", ValueError, "unravel_index: index 6"),
        ("put_along_axis(x, asarray([[3]]), 0, 1)", IndexError, "put_along_axis: index 3"),
        ("lib.stride_tricks.sliding_window_view(x, 4, 1)", ValueError, "does not fit"),
        ("gradient(x, edge_order=2)", ValueError, "gradient: axis 0 .* too short"),
    ],
)
def test_errors(expression, error, message):
    x = put(np.ones((2, 3), np.float32))
    with pytest.raises(error, match=message):
        eval(expression, {**vars(xp), "x": x})
    assert_same(x, np.ones((2, 3), np.float32))


@pytest.mark.usefixtures("place")
def test_arguments_of_the_wrong_kind():
    x = xp.ones(2)
    for call in (lambda: x.reshape(True, -1), lambda: xp.convolve(x, x, None)):
        with pytest.raises(TypeError, match=r"reshape: |convolve: "):
            call()
    with pytest.raises(KeyError, match="require: no flag 'Q'"):
        xp.require(x, requirements="Q")
    with pytest.raises(ValueError, match="ndmax is 1"):
        xp.array([[1]], ndmax=1)
    assert xp.require(xp.ones((2, 2)), requirements="F_CONTIGUOUS").flags.fnc


INF, NAN = np.inf, np.nan


REFUSALS = [
    (TypeError, "nanmean", lambda: xp.nanmean(put([0.5, NAN]), dtype=int)),
    (TypeError, "nanvar", lambda: xp.nanvar(put([0.5, NAN]), dtype=bool)),
    (TypeError, "nanstd", lambda: xp.nanstd(put([0.5, NAN]), out=put(0))),
    (TypeError, "quantile", lambda: xp.quantile(put([1, 2]), 0.5, out=put(0))),
    (TypeError, "quantile", lambda: xp.quantile(put([True]), 0.5)),
    (ValueError, "quantile", lambda: xp.quantile(put([1, 2]), [0, 1], out=xp.zeros(3))),
    (ValueError, "var", lambda: xp.var(put([1, 2]), ddof=1, correction=0)),
    (ValueError, "nanstd", lambda: xp.nanstd(put([1, 2]), ddof=1, correction=0)),
    (np.linalg.LinAlgError, "polyfit", lambda: xp.polyfit(put([0, NAN, 3]), [0, 1, 2], 1)),
    (np.linalg.LinAlgError, "polyfit", lambda: xp.polyfit([0, 1], [0, 1], 1, w=put([1, INF]))),
    (TypeError, "unwrap", lambda: xp.unwrap(put(np.uint16([355, 12])), period=360)),
    (ValueError, "sorter", lambda: xp.searchsorted(put([8, 2, 5]), 5, sorter=[1, -1, 0])),
    (ValueError, "digitize", lambda: xp.digitize(1, put([0, NAN, 2]))),
    (ValueError, "histogram", lambda: xp.histogram([1], put([0, NAN, 2]))),
    (TypeError, "gradient", lambda: xp.gradient(put([1.0, 2]), 1j)),
    (ValueError, "isin", lambda: xp.isin(put([1.0]), [1.0], kind="table")),
    (ValueError, "partition", lambda: xp.partition(put([2, 1]), True)),
    (ValueError, "top_k", lambda: xp.top_k(put([2, 1]), 3)),
    (ValueError, "top_k", lambda: xp.top_k(put([2, 1]), -1)),
    (ValueError, "top_k", lambda: xp.top_k(put([2, 1]), 1, mode="most")),
    (TypeError, "minmax", lambda: xp.minmax(put([2, 1]), out=put(0))),
    (ValueError, "minmax", lambda: xp.minmax(xp.zeros(0))),
    (ValueError, "convolve", lambda: xp.convolve([1], [1], 3)),
    (ValueError, "interp", lambda: xp.interp([1], [], [])),
    (TypeError, "gradient", lambda: xp.gradient(xp.ones((2, 2)), [0, 1])),
    (OverflowError, "pad", lambda: xp.pad(put(np.int8([1])), 1, constant_values=300)),
    (ValueError, "pad", lambda: xp.pad(put([1]), 1, constant_values=NAN)),
    (ValueError, "pad", lambda: xp.pad(put([1]), 0, "maximum", stat_length=0)),
    (ValueError, "pad", lambda: xp.pad(put([1]), 1, "empty", constant_values=3)),
    (ValueError, "unravel_index", lambda: xp.unravel_index([0], ())),
    (ValueError, "bounds", lambda: as_strided(put([1]), (2,), (8,), check_bounds=False)),
]


@pytest.mark.usefixtures("place")
def test_refusals():
    for kind, words, call in REFUSALS:
        with pytest.raises(kind, match=words):
            call()
