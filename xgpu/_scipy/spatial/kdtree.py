"""Nearest neighbours, and neighbours within a radius."""

import copy
from itertools import pairwise
from math import inf, isfinite, prod
from types import GenericAlias
from typing import Any

import numpy as np
from scipy import sparse as their_sparse
from scipy import spatial as theirs

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.on_host import run_on_host
from xgpu._api.operands import bounded, compute, converted, is_small_on_host
from xgpu._engine.devices import narrow
from xgpu._engine.tensors import SMALL_SIZE
from xgpu._primitives.spatial.pairwise import Metric, norm_of
from xgpu._primitives.spatial.search import QUERY_WEIGHT, nearest, within
from xgpu._primitives.spatial.tree import kd_tree
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, NDArray
from xgpu._scipy.on_host import kept_on_host
from xgpu._scipy.operands import host_values, numbers
from xgpu._scipy.sparse import classes as sparse
from xgpu._scipy.spatial.distances import minkowski_distance

# With more, a tree's boxes exclude few points, and a scan of them all is quicker.
_MAX_TREE_DIMENSIONS = 16
# Squared distances between coordinates of these sizes stay within float32's range.
_SQUARABLE = 1e-12, 1e17
_ENTRY = np.dtype([("i", np.intp), ("j", np.intp), ("v", FLOAT64)], align=True)


def _real(op: str, value: Any, beside: Array | None = None) -> Array:
    x = numbers(op, value, beside)
    if x.dtype.kind == "c":
        raise TypeError(f"{op}: KDTree does not work with complex data")
    return x


def _require_norm(op: str, p: float) -> None:
    if not p >= 1:
        raise ValueError(f"{op}: only p-norms with 1<=p<=infinity are permitted, not p={p}")


def _lists(lengths: Array, indices: Array) -> list[list[int]]:
    ends, every = np.cumsum(host_values(lengths)).tolist(), indices.tolist()
    return [every[start:end] for start, end in pairwise([0, *ends])]


class cKDTree:
    """An index of the rows of `data`, for exact searches. `boxsize` makes space periodic.

    It keeps a copy of `data`, in float64. `leafsize`, `compact_nodes` and `balanced_tree` shape
    only `tree`, `indices` and `size`, which are those of SciPy's own tree, and fallbacks.
    """

    data: Array
    mins: Array
    maxes: Array
    boxsize: Array | None
    n: int
    m: int
    leafsize: int

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    _theirs: Any = theirs.cKDTree
    _built: tuple[Array, ...] = ()
    _copy: Any = None

    def __init__(
        self,
        data: Any,
        leafsize: int = 16,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: Any = None,
    ) -> None:
        op = "KDTree"
        x = _real(op, data)
        if x.ndim != 2 or not x.shape[1]:
            raise ValueError(f"{op}: data must be of shape (n, m), with m > 0, not {x.shape}")
        if leafsize < 1:
            raise ValueError(f"{op}: leafsize must be at least 1, not {leafsize}")
        (self.n, self.m), self.leafsize = x.shape, int(leafsize)
        self._options = {"compact_nodes": compact_nodes, "balanced_tree": balanced_tree}
        self._key_dtype = FLOAT32 if np.can_cast(x.dtype, FLOAT32) else narrow(x.device, FLOAT64)
        self.data = converted(op, x, narrow(x.device, FLOAT64), copy=True)
        corners = [x.min(axis=0), x.max(axis=0)] if self.n else [x.sum(axis=0)] * 2
        low, high = host_values(xp.stack(corners), FLOAT64)
        self._largest = float(np.abs([low, high]).max())
        if not isfinite(self._largest):
            raise ValueError(f"{op}: data must be finite, check for nan or inf values")
        self.mins, self.maxes = kept_on_host(op, low, x.device), kept_on_host(op, high, x.device)
        self.boxsize, self._periods = None, None
        if boxsize is not None:
            self._enclose(
                op, np.broadcast_to(host_values(boxsize, FLOAT64), self.m), low, high, data
            )
        if self.n and self._needs_tree(self.data[:0]):
            self._tree()

    def _enclose(self, op: str, sides: NDArray, low: NDArray, high: NDArray, given: Any) -> None:
        periods, device = np.where(sides > 0, sides, inf), self.data.device
        if (low[sides > 0] < 0).any():
            raise ValueError(f"{op}: negative input data are outside of the periodic box")
        self.boxsize, self._periods = [kept_on_host(op, x, device) for x in (sides, periods)]
        if (high >= periods.astype(self.data.dtype)).any():
            if (host_values(given) >= periods).any():
                raise ValueError(
                    f"{op}: some input data are greater than the size of the periodic box"
                )
            # Only rounding to float32 put them on the edge.
            self.data = xp.minimum(self.data, xp.nextafter(self._periods, 0))

    def __getstate__(self) -> dict[str, Any]:
        given = {"data": self.data, "leafsize": self.leafsize, "boxsize": self.boxsize}
        own = {name: x for name, x in vars(self).items() if name[0] != "_"}
        return {"arguments": given | self._options, "attributes": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        cKDTree.__init__(self, **state["arguments"])
        vars(self).update(state["attributes"] | {"data": self.data})

    def _tree(self) -> tuple[Array, ...]:
        self._built = self._built or compute("KDTree", kd_tree, self.data, self._key_dtype)
        return self._built

    def _needs_tree(self, queries: Array) -> bool:
        is_few = queries.size * QUERY_WEIGHT <= SMALL_SIZE and queries._contents.on_host
        stays_on_host = not self.data.device.is_gpu or (is_few and is_small_on_host(self.data))
        return self.m <= _MAX_TREE_DIMENSIONS and not stays_on_host

    def _search(self, op: str, queries: Array, p: float) -> tuple[Any, ...]:
        """The first arguments of a search for these rows. It waits, to see that they are finite."""
        largest = max(float(xp.abs(queries).max()), self._largest)
        if not isfinite(largest):
            raise ValueError(f"{op}: 'x' must be finite, check for nan or inf values")
        metric = norm_of(p, queries.dtype)._replace(root=False)
        if queries.dtype == FLOAT32 and p == 2 and largest != np.clip(largest or 1, *_SQUARABLE):
            metric = Metric("scaled minkowski")
        if self._periods is not None:
            metric = metric._replace(axes="periods")
            queries = xp.where(xp.isinf(self._periods), queries, queries % self._periods)
        tree = self._tree() if self._needs_tree(queries) else (self.data, None, None)
        return *tree, self._periods, queries, metric, np.float64(p)

    def _queries(self, op: str, x: Any) -> tuple[Array, tuple[int, ...]]:
        """As rows, and the shape of a result for each."""
        points = xp.atleast_1d(_real(op, x, self.data))
        if points.shape[-1] != self.m:
            raise ValueError(
                f"{op}: x must consist of vectors of length {self.m} but has shape {points.shape}"
            )
        shape = points.shape[:-1]
        return converted(op, points, self.data.dtype).reshape(prod(shape), self.m), shape

    def _within(self, op: str, queries: Array, r: Any, p: float, lists: bool) -> tuple[Array, ...]:
        """How many points are near each row, and with `lists` all their indices."""
        if not p > 0:
            raise ValueError(f"{op}: p must be positive, not {p}")
        if not (self.n and len(queries)):
            lengths = xp.zeros(len(queries), dtype=xp.int64, device=queries.device)
            return lengths, lengths[:0]
        radii = converted(op, _real(op, r, queries), queries.dtype)
        radii = xp.broadcast_to(radii, queries.shape[:1])
        return compute(op, within, *self._search(op, queries, p), radii, lists)

    def _rows_for(self, op: str, other: Any) -> Array:
        """This tree's points, as queries of another."""
        if other.m != self.m:
            raise ValueError(
                f"{op}: the trees have different dimensionality: {self.m} and {other.m}"
            )
        return other._queries(op, self.data)[0]

    def _other(self, op: str, other: Any) -> "cKDTree":
        """A tree of xgpu's or of SciPy's, in the space of this one."""
        if not isinstance(other, cKDTree | theirs.cKDTree):
            raise TypeError(f"{op}: other must be a KDTree, not a {type(other).__name__}")
        is_alike = np.array_equal(host_values(self.boxsize), host_values(other.boxsize))
        if isinstance(other, cKDTree) and is_alike:
            return other
        return cKDTree(_real(op, other.data, self.data), boxsize=self.boxsize)

    def _pairs(self, op: str, other: "cKDTree", r: float, p: float) -> tuple[Array, Array]:
        """The indices in this tree and in the other of each pair within `r`."""
        lengths, columns = other._within(op, self._rows_for(op, other), r, p, True)
        rows = xp.repeat(xp.arange(self.n, device=lengths.device), lengths)
        return rows, bounded(columns, 0, other.n - 1) if columns.size else columns

    def query(
        self,
        x: Any,
        k: Any = 1,
        eps: float = 0.0,
        p: float = 2.0,
        distance_upper_bound: float = inf,
        workers: int = 1,
    ) -> tuple[Array, Array]:
        """The distances and the indices of the `k` points nearest to each vector of `x`.

        `k` may also list the ranks to give, from 1. A missing neighbour has an infinite distance
        and the index `n`. Which of equally distant points comes first may differ from SciPy's.
        """
        op = "query"
        queries, shape = self._queries(op, x)
        _require_norm(op, p)
        given = host_values(-1 if k is None else k)
        ranks = given.astype(np.int64) if given.ndim else np.arange(1, int(np.ceil(given)) + 1)
        if ranks.ndim != 1 or not ranks.size or ranks.min() < 1:
            raise ValueError(f"{op}: k must be an integer or a sequence of integers, from 1: {k}")
        count = min(int(ranks.max()), self.n)
        found: list[Array] = []
        if count and len(queries):
            options = count, np.float64(float(distance_upper_bound)), np.float64(eps)
            found = list(compute(op, nearest, *self._search(op, queries, p), *options))
        if not found or given.ndim or count < ranks.size:
            # A further column stands for every rank that no point has.
            fills = (
                xp.full_like(queries, inf, shape=(len(queries), 1)),
                xp.full_like(queries, self.n, dtype=xp.int64, shape=(len(queries), 1)),
            )
            columns = np.minimum(ranks - 1, count if found else 0)
            found = [
                xp.concat([*found[i : i + 1], fill], axis=1)[:, columns]
                for i, fill in enumerate(fills)
            ]
        shape += ranks.shape if given.ndim or ranks.size > 1 else ()
        distances, indices = [each.reshape(shape) for each in found]
        return (distances, indices) if shape else (distances[()], indices[()])

    def query_ball_point(
        self,
        x: Any,
        r: Any,
        p: float = 2.0,
        eps: float = 0.0,
        workers: int = 1,
        return_sorted: bool | None = None,
        return_length: bool = False,
    ) -> Array | NDArray | list[int]:
        """The indices of the points within `r` of each vector of `x`, which are always sorted.

        As in SciPy, they are a list, or an ndarray of lists, and so on the host. With
        `return_length`, only their counts are given, on the device. `eps` changes nothing.
        """
        op = "query_ball_point"
        queries, shape = self._queries(op, x)
        radii = xp.broadcast_to(_real(op, r, queries), shape).reshape(len(queries))
        found = self._within(op, queries, radii, p, not return_length)
        if return_length:
            return found[0].reshape(shape) if shape else found[0][0]
        lists = _lists(*found)
        return np.fromiter(lists, object, len(lists)).reshape(shape) if shape else lists[0]

    def query_ball_tree(
        self, other: Any, r: float, p: float = 2.0, eps: float = 0.0
    ) -> list[list[int]]:
        """For each point, the indices of those of `other` within `r`."""
        op = "query_ball_tree"
        other = self._other(op, other)
        return _lists(*other._within(op, self._rows_for(op, other), r, p, True))

    def query_pairs(
        self, r: float, p: float = 2.0, eps: float = 0.0, output_type: str = "set"
    ) -> set[tuple[int, int]] | Array:
        """The indices `i < j` of the points within `r` of each other.

        They are a set, or for the `output_type` "ndarray" the sorted rows of an xgpu array.
        """
        op = "query_pairs"
        if output_type not in ("set", "ndarray"):
            raise ValueError(f"{op}: invalid output type {output_type!r}")
        rows, columns = self._pairs(op, self, r, p)
        pairs = xp.stack([rows, columns], axis=1)[rows < columns]
        return pairs if output_type == "ndarray" else set(zip(*pairs.T.tolist(), strict=True))

    def count_neighbors(
        self, other: Any, r: Any, p: float = 2.0, weights: Any = None, cumulative: bool = True
    ) -> int | float | Array:
        """How many pairs of a point here and one of `other` are within each `r`.

        Unless `cumulative`, each counts those beyond the `r` before. `weights` is a fallback.
        """
        op = "count_neighbors"
        other = self._other(op, other)
        if weights is not None:
            return self._count_weighted(other, r, p, weights, cumulative)
        queries, radii = self._rows_for(op, other), host_values(r, FLOAT64)
        if radii.ndim > 1:
            raise ValueError(f"{op}: r must be a single value or a one-dimensional array of values")
        if not cumulative and (np.diff(radii.ravel()) < 0).any():
            raise ValueError(f"{op}: r must be non-decreasing for non-cumulative counting")
        counts = xp.zeros(radii.size, dtype=xp.int64, device=queries.device)
        for index, radius in enumerate(radii.flat):
            counts[index] = other._within(op, queries, radius, p, False)[0].sum()
        counts = counts if cumulative else xp.diff(counts, prepend=0)
        return counts if radii.ndim else int(counts[0])

    def _count_weighted(self, other: "cKDTree", *arguments: Any) -> Any:
        def count(data: NDArray, others: NDArray, *arguments: Any) -> Any:
            # SciPy refuses weights that are read-only.
            tree, arguments = self._scipys(data), copy.deepcopy(arguments)
            return tree.count_neighbors(
                tree if other is self else other._scipys(others), *arguments
            )

        return run_on_host("count_neighbors", count, (self.data, other.data, *arguments), {}, [])

    def sparse_distance_matrix(
        self, other: Any, max_distance: float, p: float = 2.0, output_type: str = "dok_matrix"
    ) -> object:
        """The distances of at most `max_distance` from the points here to those of `other`.

        As `output_type`, "coo_array" and "coo_matrix" stay on the device. "dok_array",
        "dok_matrix", "dict" and "ndarray" (of records) are on the host, as in SciPy.
        """
        op = "sparse_distance_matrix"
        kind, _, family = output_type.partition("_")
        is_sparse = kind in ("coo", "dok") and family in ("array", "matrix")
        if not is_sparse and output_type not in ("dict", "ndarray"):
            raise ValueError(f"{op}: invalid output type {output_type!r}")
        other = self._other(op, other)
        rows, columns = self._pairs(op, other, max_distance, p)
        gaps = xp.abs(self.data[rows] - other.data[columns])
        gaps = gaps if self._periods is None else xp.minimum(gaps, self._periods - gaps)
        values, shape = minkowski_distance(0, gaps, p), (self.n, other.n)
        if kind == "coo":
            return getattr(sparse, output_type)((values, (rows, columns)), shape)
        i, j, v = map(host_values, (rows, columns, values))
        if kind == "dok":
            return getattr(their_sparse, f"coo_{family}")((v, (i, j)), shape).todok()
        if kind == "dict":
            return dict(zip(zip(i.tolist(), j.tolist(), strict=True), v.tolist(), strict=True))
        return np.rec.fromarrays([i, j, v], _ENTRY).view(np.ndarray).view(_ENTRY)

    def _scipys(self, data: NDArray) -> Any:
        boxsize = None if self.boxsize is None else host_values(self.boxsize)
        return self._theirs(data, self.leafsize, copy_data=True, boxsize=boxsize, **self._options)

    def _structure(self) -> Any:
        self._copy = self._copy or run_on_host("KDTree.tree", self._scipys, (self.data,), {}, [])
        return self._copy

    @property
    def tree(self) -> object:
        """The root of SciPy's tree of these points."""
        return self._structure().tree

    @property
    def indices(self) -> Array:
        """The order of the points in `tree`."""
        return kept_on_host("indices", self._structure().indices, self.data.device)

    @property
    def size(self) -> int:
        """The number of nodes in `tree`."""
        return self._structure().size


class KDTree(cKDTree):
    """`cKDTree`, with SciPy's other default for `leafsize` and its Python classes of nodes."""

    node, leafnode, innernode = theirs.KDTree.node, theirs.KDTree.leafnode, theirs.KDTree.innernode
    _theirs = theirs.KDTree

    def __init__(
        self,
        data: Any,
        leafsize: int = 10,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: Any = None,
    ) -> None:
        super().__init__(data, leafsize, compact_nodes, copy_data, balanced_tree, boxsize)
