"""Older pickles of the results of the set functions name this module."""

from xgpu._api.ordering.sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult

__all__ = ["UniqueAllResult", "UniqueCountsResult", "UniqueInverseResult"]
