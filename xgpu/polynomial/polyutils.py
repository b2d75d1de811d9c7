"""Converts and trims the coefficients of series."""

from xgpu._api.polynomials.series import as_series, trimcoef, trimseq

__all__ = ["as_series", "trimcoef", "trimseq"]
