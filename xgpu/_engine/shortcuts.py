"""Replays an elementwise operation that has run before on operands of the same layouts.

On small arrays, checking and planning would take ten times as long as the dispatch.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._engine.deferred import Operand
from xgpu._kernels.expression import Program
from xgpu._kernels.launch import Launch
from xgpu._kernels.view import View
from xgpu._runtime.dtypes import NAMES
from xgpu._runtime.memory import Storage

_FORMATS = {
    **{"bool": "?3x", "int8": "b3x", "uint8": "B3x", "int16": "h2x", "uint16": "H2x"},
    **{"int32": "i", "uint32": "I", "int64": "q", "uint64": "Q", "float32": "f", "float64": "d"},
}


class Shortcut:
    __slots__ = ("_launch", "_layout", "_nbytes", "_pack")

    def __init__(self, launch: Launch, scalars: Sequence[np.generic], result: View) -> None:
        self._launch = launch
        self._pack = struct.Struct("<" + "".join(_FORMATS[NAMES[s.dtype]] for s in scalars)).pack
        self._layout = result.dtype, result.shape, result.strides
        self._nbytes = result.nbytes

    @staticmethod
    def of(
        launch: Launch,
        program: Program,
        operands: Sequence[Operand],
        result: View,
        in_place: bool,
    ) -> Shortcut | None:
        """None unless the program takes just the operands' own storage and scalars."""
        storages = [x.storage for x in operands if isinstance(x, View)]
        scalars = [x for x in operands if not isinstance(x, View)]
        bound = [view.storage for view in program.views()]
        if (
            any(storage not in storages for storage in bound)
            or list(map(id, scalars)) != list(map(id, program.scalars.values()))
            or any(scalar.dtype.kind == "c" for scalar in scalars)
        ):
            return None
        order = [*map(storages.index, bound), 0 if in_place else len(storages)]
        return Shortcut(launch.reordered(order), scalars, result)

    def new(self, storages: list[Storage], scalars: list[Any]) -> View:
        """Raises struct.error or OverflowError for a scalar out of range, having done nothing."""
        packed = self._pack(*scalars)
        storage = Storage(storages[0].gpu, self._nbytes)
        storages.append(storage)
        self._launch.run(storages, packed)
        return View(storage, *self._layout)

    def in_place(self, storages: list[Storage], scalars: list[Any]) -> None:
        self._launch.run(storages, self._pack(*scalars))
