"""Special functions, as ufuncs that fuse. They are the objects of `xgpu.special`."""

from xgpu._scipy.modules import publish as _publish
from xgpu.special import *  # noqa: F403
from xgpu.special import __all__ as __all__

_publish(__name__)
