"""`einsum`, and the order of its products."""

from itertools import pairwise
from math import prod

import numpy as np
import pytest
from numpy_cases import case, table
from support import assert_same, put, sample

import xgpu as xp
from xgpu._api.linalg import einsum

CHAIN = "ab,bc,cd,de,ef->af"


@pytest.fixture
def multiplications(monkeypatch):
    counts = []

    def counted(a, b):
        counts.append(prod(a.shape) * b.shape[-1])
        return a @ b

    monkeypatch.setattr(einsum, "matmul", counted)
    return counts


def chain(sides):
    return [xp.ones(shape, device="cpu") for shape in pairwise(sides)]


def cost_along(path, sides):
    labels, total = [{n, n + 1} for n in range(5)], 0
    for step in path[1:]:
        joined = set().union(*[labels[n] for n in step])
        labels = [x for n, x in enumerate(labels) if n not in step]
        labels.append(joined & {0, 5}.union(*labels))
        total += prod(sides[n] for n in joined)
    return total


@pytest.mark.parametrize("optimize", [True, False, "optimal", ("greedy", 50)])
def test_a_chain_costs_no_more_than_its_path(optimize, multiplications):
    for sides in np.random.default_rng(0).choice([2, 3, 9, 40], (30, 6)).tolist():
        multiplications.clear()
        result = xp.einsum(CHAIN, *chain(sides), optimize=optimize)
        assert_same(result, np.full((sides[0], sides[5]), float(prod(sides[1:5]))))
        path, _ = xp.einsum_path(CHAIN, *chain(sides), optimize=optimize or "greedy")
        assert 0 < sum(multiplications) <= cost_along(path, sides)


def test_a_given_path_is_followed(multiplications):
    xp.einsum("ab,bc,cd", *chain([2, 9, 3, 7]), optimize=["einsum_path", (1, 2), (0, 1)])
    assert multiplications == [9 * 3 * 7, 2 * 9 * 7]


@pytest.mark.parametrize("subscripts", ["a,b,c,d->dbca", "ab,ab,ab,ab->ab", "aa,ab,...b,c->...c"])
def test_operands_that_numpy_takes_in_one_step(subscripts):
    ranks = [len(x.replace("...", ".")) for x in subscripts.partition("->")[0].split(",")]
    arrays = [sample((3,) * rank, "int32", seed, small=True) for seed, rank in enumerate(ranks)]
    assert_same(xp.einsum(subscripts, *map(put, arrays)), np.einsum(subscripts, *arrays))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"optimize": "bogus"}, KeyError),
        ({"optimize": ("bogus", 10)}, KeyError),
        ({"optimize": 3}, TypeError),
        ({"optimize": ["einsum_path", (0, 1)]}, RuntimeError),
        ({"optimize": ["einsum_path", (0, 3)]}, ValueError),
        ({"casting": "bogus"}, ValueError),
    ],
)
def test_bad_options(options, error):
    with pytest.raises(error, match="einsum: "):
        xp.einsum("ab,bc,cd", *chain([2, 2, 2, 2]), **options)


def test_order_is_the_layout_of_the_result():
    a, b = xp.ones((2, 3, 5), order="F"), xp.ones((4, 3), order="F")
    for order, flag in [("f", "F"), ("A", "F"), ("C", "C")]:
        assert xp.einsum("bft,mf->bmt", a, b, order=order).flags[flag]


A, B, V, CUBE = (
    sample(shape, "float32", seed, small=True)
    for seed, shape in enumerate([(3, 4), (4, 3), 4, (2, 4, 3)])
)
N = A.astype("int32")
PATH = ["einsum_path", (0, 2), (0, 1)]


test_einsum_with_numpys_arguments = table(
    case("einsum", "ij,jk", A, B, out=np.zeros((3, 3), "float32")),
    case("einsum", "ij->j", N.astype("int8") * 40, out=np.zeros(4, "int32")),
    case("einsum", "ij->ji", A),
    case("einsum", "ij,jk,kl->il", A, B, A, optimize=PATH),
    case("einsum", "ij->i", A, dtype="int32", casting="safe").raises(),
)


def test_einsum_path_is_numpys_and_is_checked():
    path = xp.einsum_path("ij,jk,k", put(A), put(B), put(V[:3]))
    assert path == np.einsum_path("ij,jk,k", A, B, V[:3])
    with pytest.raises(ValueError, match=r"einsum: the path's step \(0, 2\)"):
        xp.einsum("ij,jk", A, B, optimize=PATH)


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
