"""Other libraries: their protocols, and the patches that they need once they are imported."""

from functools import partial

from xgpu._interop.importing import after_import
from xgpu._interop.patches import PATCHES, patch
from xgpu._interop.xarray import patch_xarray

for _library in PATCHES:
    after_import(_library, partial(patch, _library))
after_import("xarray", patch_xarray)
