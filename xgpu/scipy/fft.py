"""Fourier, cosine and sine transforms."""

from xgpu._scipy.modules import publish as _publish

__all__: list[str] = []

_publish(__name__)
