"""What this chapter gives the namespace."""

from xgpu._api.ordering.searching import nonzero, searchsorted, where
from xgpu._api.ordering.sets import isin, unique_all, unique_counts, unique_inverse, unique_values
from xgpu._api.ordering.sorting import argsort, sort

__all__ = [
    "argsort",
    "isin",
    "nonzero",
    "searchsorted",
    "sort",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "where",
]
