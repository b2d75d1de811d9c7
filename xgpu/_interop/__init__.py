"""Other libraries: their protocols, and the patches that they need once they are imported."""

from functools import partial

from xgpu._interop.importing import after_import
from xgpu._interop.patches import PATCHES, patch

for _library in PATCHES:
    after_import(_library, partial(patch, _library))
