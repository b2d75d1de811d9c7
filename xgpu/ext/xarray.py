"""Importing this gives xarray NumPy's indexing for xgpu arrays. It needs xarray.

Without it, pointwise indexing raises, and assignment by two lists writes only a diagonal.
"""

from xgpu._interop.xarray import mend_indexing

mend_indexing()
