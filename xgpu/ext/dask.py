"""Dask arrays with xgpu chunks. Importing this registers xgpu with Dask.

It needs the `dask` extra.
"""

import sys

from xgpu._api.publishing import publish
from xgpu._interop.dask import AdapterPerWorker, use_adapters

__all__ = ["AdapterPerWorker", "use_adapters"]

publish(sys.modules[__name__])
