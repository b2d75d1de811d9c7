"""The components and the Laplacian of a graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import as_array, bounded, compute, compute_on_host
from xgpu._api.promotion import floating
from xgpu._primitives.sparse.components import joined
from xgpu._runtime.dtypes import NDArray
from xgpu._scipy.sparse.arguments import from_scipy, is_scipys
from xgpu._scipy.sparse.base import Sparse, class_of
from xgpu._scipy.sparse.indices import ramp, take
from xgpu._scipy.sparse.patterns import Coordinates, entries_of_dense, entries_where
from xgpu._scipy.sparse_linalg.operators import LinearOperator

# SciPy takes an element of a dense graph that is no larger for zero.
_NEGLIGIBLE = 1e-8


def _graph(op: str, given: Any) -> Any:
    """A square matrix of xgpu's, sparse or dense."""
    if is_scipys(given):
        given = from_scipy(given)
    elif not isinstance(given, Sparse):
        given = as_array(op, np.asarray(given) if isinstance(given, np.matrix) else given)
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise ValueError(f"{op}: csgraph must be a square matrix, not of shape {given.shape}")
    return given


def _strong_labels(data: NDArray, indices: NDArray, indptr: NDArray) -> tuple[NDArray, NDArray]:
    graph = scipy.sparse.csr_array((data.real, indices, indptr), (indptr.size - 1,) * 2, copy=True)
    distinct = graph.copy()
    distinct.sum_duplicates()  # SciPy's search goes astray on an edge that is there twice.
    graph = graph if graph.nnz == distinct.nnz else distinct
    count, labels = scipy.sparse.csgraph.connected_components(graph, connection="strong")
    return np.asarray(count, np.int32), labels


def connected_components(
    csgraph: Any, directed: bool = True, connection: str = "weak", return_labels: bool = True
) -> Any:
    """The number of components, and with `return_labels` the int32 label of each node.

    Each stored entry of a sparse matrix is an edge, and each finite element of a dense one that is
    over 1e-8 in size. Weak components are numbered in the order of their first nodes. Strong ones
    are numbered by a depth-first search, which is SciPy's, through the fallback path.
    """
    op = "connected_components"
    if connection.lower() not in ("weak", "strong"):
        raise ValueError(f"{op}: connection must be 'weak' or 'strong', not {connection!r}")
    graph = _graph(op, csgraph)
    if type(graph) is Array:
        sizes = abs(graph.real) if graph.dtype.kind in "fc" else graph != 0
        edges = entries_of_dense(xp.isfinite(sizes) & (sizes > _NEGLIGIBLE))
        graph = class_of("coo", True)._of(*edges)
    nodes = graph.shape[0]
    if not (nodes and graph.nnz):
        count, labels = nodes, ramp(nodes, graph.device)
    elif directed and connection.lower() == "strong":
        data, pattern = graph.tocsr()._csr()
        count, labels = compute_on_host(op, _strong_labels, data, *pattern.arrays)
    else:
        ends, count, forest = graph._entries()[1].arrays, 0, None
        while not count:
            found, labels, forest = compute(op, joined, *ends, nodes, forest)
            count = int(found)
        bounded(labels, 0, count - 1)
    return (int(count), labels) if return_labels else int(count)


def _roots(degrees: Array) -> Array:
    """What a node's weights are divided by."""
    return xp.where(degrees == 0, 1, xp.sqrt(degrees))


def _sums(graph: Any, axis: int) -> Array:
    return graph.sum(axis=axis).reshape(-1)


def _dense_laplacian(weights: Array, axis: int, normed: bool) -> Array:
    """In place. It gives the degrees, or their roots."""
    xp.fill_diagonal(weights, 0)
    diagonal = degrees = _sums(weights, axis)
    if normed:
        diagonal, degrees = degrees != 0, _roots(degrees)
        weights /= degrees
        weights /= degrees[:, None]
    weights *= -1
    xp.fill_diagonal(weights, diagonal.astype(weights.dtype))
    return degrees


def _sparse_laplacian(graph: Any, axis: int, normed: bool) -> tuple[Any, Array]:
    diagonal = degrees = _sums(graph, axis) - graph.diagonal()
    weights, edges = graph._entries()
    weights, edges = entries_where(weights, edges, edges.rows != edges.cols)
    if normed:
        diagonal, degrees = degrees != 0, _roots(degrees)
        weights = weights / take(degrees, edges.rows) / take(degrees, edges.cols)
    nodes = ramp(len(degrees), graph.device)
    rows, cols = [xp.concat([ends, nodes]) for ends in edges.arrays]
    values = xp.concat([weights, diagonal.astype(weights.dtype)])
    values[: edges.nnz] *= -1
    result = graph._of(values, Coordinates(graph.shape, rows, cols))
    return result.todia() if graph.format == "dia" and not normed else result, degrees


def _implicit_laplacian(
    graph: Any, axis: int, normed: bool, symmetrized: bool
) -> tuple[Callable[[Any], Array], Array]:
    sums, loops = _sums(graph, axis), graph.diagonal()
    if symmetrized:
        sums = sums + _sums(graph, 1 - axis)
    degrees = sums - loops - loops if symmetrized else sums - loops
    degrees = _roots(degrees) if normed else degrees

    def times(vectors: Any) -> Array:
        x = as_array("laplacian", vectors, graph.device)
        column = (..., None) if x.ndim > 1 else ...
        x = x / degrees[column] if normed else x
        product = sums[column] * x - graph @ x
        if symmetrized:
            product = product - (x.conj().T @ graph).conj().T
        return product / degrees[column] if normed else product

    return times, degrees


def laplacian(
    csgraph: Any,
    normed: bool = False,
    return_diag: bool = False,
    use_out_degree: bool = False,
    *,
    copy: bool = True,
    form: str = "array",
    dtype: Any = None,
    symmetrized: bool = False,
) -> Any:
    """The Laplacian, and with `return_diag` the degrees, or their square roots if it is `normed`.

    `form` is "array", "function" or "lo". A sparse graph gives COO, but DIA stays so unless it is
    `normed`. Without `copy`, an xgpu array or COO matrix that can hold the result is overwritten.
    """
    op, axis = "laplacian", int(bool(use_out_degree))
    if form not in ("array", "function", "lo"):
        raise ValueError(f"{op}: Invalid form: {form!r}; it is 'array', 'function' or 'lo'")
    graph = _graph(op, csgraph)
    if normed and graph.dtype.kind in "iu":
        graph = graph.astype(floating(graph.device, graph.dtype))
    dtype = graph.dtype if dtype is None else dtype
    is_dense, result = type(graph) is Array, graph
    if form != "array":
        graph = graph.copy() if is_dense and copy else graph
        result, degrees = _implicit_laplacian(graph, axis, normed, symmetrized)
        if form == "lo":
            result = LinearOperator(graph.shape, matvec=result, matmat=result, dtype=dtype)
    else:
        if graph.dtype.kind in "bu":
            raise TypeError(f"{op}: weights of {graph.dtype} cannot be negated; convert them first")
        if is_dense:
            result = graph.copy() if copy else graph
            if symmetrized:
                result += result.T.conj()
            degrees = _dense_laplacian(result, axis, normed)
        else:
            source = graph + graph.T.conj() if symmetrized else graph
            result, degrees = _sparse_laplacian(source, axis, normed)
            if not copy and source.format == "coo":
                result = source._become(result)
        result = result.astype(dtype, copy=False)
    return (result, degrees.astype(dtype)) if return_diag else result
