"""NumPy's functions that the standard lacks, and that other libraries look up by name."""

import numpy as np
import pytest
from support import assert_close, assert_same, put, sample

import xgpu as xp

SUBSCRIPTS = {
    "ij,jk->ik": [(3, 4), (4, 5)],
    "kj,ji": [(3, 4), (4, 5)],
    "ij,ij->i": [(3, 4), (3, 4)],
    "ij,ij": [(3, 1), (3, 4)],
    "ii": [(4, 4)],
    "iij->ji": [(3, 3, 2)],
    "i,j": [(3,), (4,)],
    "ij,j": [(3, 4), (4,)],
    ",i->i": [(), (3,)],
    "bij,bkj->kbi": [(2, 3, 4), (2, 5, 4)],
    "...ij,...jk->...ik": [(2, 1, 3, 4), (5, 4, 2)],
    "i...->...": [(3, 2, 1)],
    "ab,cd,bc->da": [(2, 3), (4, 5), (3, 4)],
    "ij,ik,il->jkl": [(3, 2), (3, 4), (3, 1)],
    "ij,jk": [(3, 0), (0, 2)],
    "aB,Bc": [(2, 3), (3, 4)],
}


@pytest.mark.parametrize("subscripts", SUBSCRIPTS)
def test_einsum(subscripts):
    shapes = SUBSCRIPTS[subscripts]
    operands = [sample(shape, "float32", seed, small=True) for seed, shape in enumerate(shapes)]
    assert_same(xp.einsum(subscripts, *map(put, operands)), np.einsum(subscripts, *operands))


def test_einsum_takes_sublists_and_keeps_numpys_dtypes():
    a, b = sample((3, 4), "int8"), sample((4, 2), "int8", 1)
    assert_same(xp.einsum(put(a), [0, 1], put(b), [1, ...], [..., 0]), (a @ b).T)
    assert_same(xp.einsum("ij->i", put(a)), np.einsum("ij->i", a))
    assert_same(xp.einsum("ij->i", put(a), dtype=xp.int32), a.sum(1, dtype=np.int32))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize("width", [0, 2, (0, 7), [(1, 0), (9, 2), (1, 1)]], ids=str)
def test_pad(mode, width):
    values = sample((3, 4, 1), "int32")
    x = put(values)
    padded = xp.pad(x, width, mode)
    assert_same(padded, np.pad(values, width, mode))
    assert not np.may_share_memory(padded, x)


def test_pad_with_constants():
    values, constants = sample((2, 3), "float32"), ((1, 2), (np.nan, 4))
    x = put(values)
    assert_same(
        xp.pad(x, 1, constant_values=constants), np.pad(values, 1, constant_values=constants)
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("axis", [None, 1])
@pytest.mark.parametrize(
    "name",
    [
        "nansum",
        "nanprod",
        "nanmean",
        "nanmin",
        "nanmax",
        "nanvar",
        "nanstd",
        "nancumsum",
        "nancumprod",
    ],
)
def test_nan_reductions(name, axis):
    values = sample((4, 5), "float32")
    values[0], values[1, 1:], values[2, 0] = np.nan, np.nan, np.nan
    options = {"ddof": 1} if name in ("nanvar", "nanstd") else {}
    got = getattr(xp, name)(put(values), axis, **options)
    assert got.dtype == xp.float32
    assert_close(got, getattr(np, name)(values, axis, **options), eps=16, scale=1)


def test_nan_reductions_of_other_dtypes():
    whole, values = sample(6, "int32", small=True), sample(6, "complex64")
    values[2] = np.nan
    assert_same(xp.nanmax(put(whole)), whole.max())
    assert_close(xp.nanmean(put(whole)), whole.mean())
    assert_close(xp.nanvar(put(values)), np.nanvar(values), eps=16)


def test_nanargmax_and_nanargmin():
    values = np.array([[np.nan, 1, 3, 3], [2, np.nan, -1, 0]], np.float32)
    assert_same(xp.nanargmax(put(values), 1), [2, 0])
    assert_same(xp.nanargmin(put(values)), 6)


@pytest.mark.parametrize("order", ["C", "F"])
def test_unravel_index(order):
    flat = np.array([[0, 23], [7, 13]])
    pairs = zip(
        xp.unravel_index(put(flat), (2, 3, 4), order),
        np.unravel_index(flat, (2, 3, 4), order),
        strict=True,
    )
    for got, expected in pairs:
        assert_same(got, expected)


@pytest.mark.parametrize(
    ("axis", "indices"), [(1, [[3, -1], [0, 1], [2, 2]]), (0, [[1]]), (None, [5, 0])], ids=str
)
def test_put_along_axis(axis, indices):
    expected, indices = sample((3, 4), "float32"), np.array(indices)
    x, values = put(expected, "transposed"), sample(indices.shape, "float32", 1)
    xp.put_along_axis(x, put(indices), put(values), axis)
    np.put_along_axis(expected, indices, values, axis)
    assert_same(x, expected)


def test_sliding_window_view():
    values = sample((4, 5), "int32")
    for window, axis in [((2, 3), None), (5, -1), ((2, 2), (0, 0))]:
        expected = np.lib.stride_tricks.sliding_window_view(values, window, axis)
        assert_same(xp.lib.stride_tricks.sliding_window_view(put(values), window, axis), expected)


@pytest.mark.parametrize("edge_order", [1, 2])
def test_gradient(edge_order):
    values, coordinates = sample((3, 5), "float32"), np.array([0, 1, 1.5, 3.5, 4], np.float32)
    got = xp.gradient(put(values), 0.5, coordinates, edge_order=edge_order)
    expected = np.gradient(values, 0.5, coordinates, edge_order=edge_order)
    for slope, reference in zip(got, expected, strict=True):
        assert_close(slope, reference, eps=16, scale=4)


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
