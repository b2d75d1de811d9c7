"""The distinct values of an array, from the runs of equal elements in its sorted form."""

from collections.abc import Sequence

import numpy as np

from xgpu._compiler.expression import Gather, Scatter, call, cast, compare
from xgpu._compiler.map import assign, evaluate, reshape, scatter
from xgpu._compiler.view import View
from xgpu._primitives.index.compact import masked, positions
from xgpu._primitives.order.scan import scan
from xgpu._primitives.order.sort import sort, sort_with_indices
from xgpu._runtime.dtypes import BOOL, INT32, INT64


def _run_starts(ordered: View) -> View:
    """Whether each element differs from the one before. The end counts as one more start."""
    size = ordered.size
    flags = View.empty(ordered.gpu, (size + 1,), BOOL)
    assign(flags.slice(0, None, None, size or 1), np.True_)
    differs = compare("not_equal", ordered.slice(0, 1, None), ordered.slice(0, 0, -1))
    assign(flags.slice(0, 1, -1), differs)
    return flags


def _inverse(flags: View, order: View) -> View:
    inverse = View.empty(order.gpu, order.shape, INT64)
    run = call("subtract", scan("add", flags.slice(0, 0, -1), 0, INT32), np.int32(1))
    scatter(Scatter(inverse, order, cast(run, INT64)), order.shape)
    return inverse


def unique(view: View, fields: Sequence[str]) -> tuple[View, ...]:
    """The "values", and those of "indices", "inverse_indices" and "counts" that are named."""
    gpu, flat = view.gpu, reshape(view, (view.size,))
    if "inverse_indices" in fields or "indices" in fields:
        ordered, order = sort_with_indices(flat, dtype=INT32)
    else:
        ordered = sort(flat)
    flags = _run_starts(ordered)
    if len(fields) == 1:
        return (masked(ordered, 0, flags.slice(0, 0, -1)),)

    bounds = positions(flags)
    starts, stops = bounds.slice(0, 0, -1), bounds.slice(0, 1, None)
    found = {"values": evaluate(gpu, Gather(ordered, starts), starts.shape)}
    if "indices" in fields:
        found["indices"] = evaluate(gpu, cast(Gather(order, starts), INT64), starts.shape)
    if "inverse_indices" in fields:
        found["inverse_indices"] = reshape(_inverse(flags, order), view.shape)
    if "counts" in fields:
        found["counts"] = evaluate(gpu, cast(call("subtract", stops, starts), INT64), starts.shape)
    return tuple(found[field] for field in fields)
