"""Stands in for the private modules that pickles of earlier releases name, and that have moved."""

import sys
from types import ModuleType

from xgpu._api.dtypes import data_types, inspection
from xgpu._api.ordering import sets

_MOVED = {
    "xgpu._api.making": ModuleType("xgpu._api.making"),
    "xgpu._api.making.data_types": data_types,
    "xgpu._api.making.inspection": inspection,
    "xgpu._api.sets": sets,
}
sys.modules.update(_MOVED)
