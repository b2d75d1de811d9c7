"""The class of arrays, for the functions to build on. `xgpu/array_object.py` has its methods."""

from typing import TYPE_CHECKING

from xgpu._engine.tensors import Tensor

if TYPE_CHECKING:
    from xgpu.array_object import Array as Array
else:

    class Array(Tensor):
        __slots__ = ()
