import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import LAYOUTS, assert_same, put, sample

import xgpu as xp
from xgpu import ext

VIEWS = [
    lambda ns, x: ns.broadcast_to(x, (5, 2, 6, 3, 4)),
    lambda ns, x: ns.broadcast_arrays(x, x[:, :, :1])[1],
    lambda ns, x: ns.expand_dims(x, axis=(0, -1)),
    lambda ns, x: ns.squeeze(x, axis=1),
    lambda ns, x: ns.flip(x, axis=(0, -1)),
    lambda ns, x: ns.permute_dims(x, (2, 0, 3, 1)),
    lambda ns, x: ns.moveaxis(x, (0, 1), (-1, 0)),
    lambda ns, x: ns.unstack(x, axis=2)[1],
    lambda ns, x: ns.matrix_transpose(x),
    lambda ns, x: ns.reshape(x, (2, 3, 2, 2)),
]
COPIES = [
    lambda ns, x: ns.concat([x, x[:, :, 1:], x[:, :, :0]], axis=2),
    lambda ns, x: ns.concat([x, ns.astype(x[0], ns.float32)], axis=None),
    lambda ns, x: ns.stack([x, x], axis=-1),
    lambda ns, x: ns.roll(x, 5),
    lambda ns, x: ns.roll(x, (1, -7), axis=(0, 3)),
    lambda ns, x: ns.roll(x, 0, axis=0),
    lambda ns, x: ns.tile(x, (2, 1, 3)),
    lambda ns, x: ns.tile(x, (2, 0, 1, 1, 1)),
    lambda ns, x: ns.reshape(x, (-1, 3), copy=True),
    lambda ns, x: ns.tril(x, k=1),
    lambda ns, x: ns.triu(x, k=-1),
]


@pytest.mark.parametrize("layout", ["contiguous", "strided"])
@pytest.mark.parametrize("function", VIEWS)
def test_views_take_no_dispatch(function, layout):
    a = sample((2, 1, 3, 4), "int16")
    x = put(a, layout)
    with ext.record() as ledger:
        view = function(xp, x)
    assert ledger.dispatches == 0
    assert_same(view, function(np, a))


@pytest.mark.parametrize("layout", ["contiguous", "transposed"])
@pytest.mark.parametrize("function", COPIES)
def test_copies_share_nothing(function, layout):
    a = sample((2, 1, 3, 4), "int8")
    x = put(a, layout)
    result = function(xp, x)
    x[...] = 0
    assert_same(result, function(np, a))


@settings(max_examples=100)
@given(data=st.data(), layout=st.sampled_from(LAYOUTS))
def test_reshape_keeps_c_order(data, layout):
    shape = data.draw(hnp.array_shapes(max_dims=4, max_side=4))
    target = data.draw(st.permutations([*shape, 1]))
    merged = data.draw(st.integers(0, len(target)))
    a = sample(shape, "int32")
    assert_same(xp.reshape(put(a, layout), (*target[:merged], -1)), a.reshape(*target[:merged], -1))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(indexing):
    vectors = [np.arange(n, dtype=np.int32) for n in (2, 3, 4)]
    grids = xp.meshgrid(*map(put, vectors), indexing=indexing)
    for grid, expected in zip(grids, np.meshgrid(*vectors, indexing=indexing), strict=True):
        assert_same(grid, expected)
