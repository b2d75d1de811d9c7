"""Filters, interpolation, morphology and measurements of images of any rank."""

from xgpu._scipy.modules import publish as _publish
from xgpu._scipy.ndimage.labelling import label

__all__ = ["label"]

_publish(__name__, designs="generate_binary_structure iterate_structure")
