"""What this chapter gives the namespace."""

from xgpu._api.ordering.searching import (
    argwhere,
    digitize,
    flatnonzero,
    nonzero,
    searchsorted,
    where,
)
from xgpu._api.ordering.set_operations import in1d, intersect1d, setdiff1d, setxor1d, union1d
from xgpu._api.ordering.sets import (
    isin,
    unique,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from xgpu._api.ordering.sorting import (
    argpartition,
    argsort,
    lexsort,
    partition,
    sort,
    sort_complex,
    top_k,
)

__all__ = [
    "argpartition",
    "argsort",
    "argwhere",
    "digitize",
    "flatnonzero",
    "in1d",
    "intersect1d",
    "isin",
    "lexsort",
    "nonzero",
    "partition",
    "searchsorted",
    "setdiff1d",
    "setxor1d",
    "sort",
    "sort_complex",
    "top_k",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "where",
]
