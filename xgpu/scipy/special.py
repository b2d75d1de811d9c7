"""Special functions, as ufuncs that fuse. They are the objects of `xgpu.special`."""

import typing as _typing

from xgpu._scipy.modules import publish as _publish
from xgpu.special import *  # noqa: F403
from xgpu.special import __all__ as __all__

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...  # Any other name is SciPy's.


_publish(__name__)
