"""Other libraries: their protocols, and the patches that they need once they are imported."""

from functools import partial

from xgpu._interop.importing import after_import
from xgpu._interop.patches import PATCHES, mend
from xgpu._interop.xarray import mend_xarray

for _library in PATCHES:
    after_import(_library, partial(mend, _library))
after_import("xarray", mend_xarray)
