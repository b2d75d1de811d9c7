"""Repeats an elementwise operation that has run before on operands of the same layouts.

Checking and planning would take ten times as long as the dispatch or the deferral itself.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._compiler.expression import Program
from xgpu._compiler.launch import Launch
from xgpu._compiler.view import View
from xgpu._engine.deferred import Formula, Operand, defer, note_use
from xgpu._runtime.dtypes import NAMES, Shape
from xgpu._runtime.memory import Storage

_FORMATS = {
    **{"bool": "?3x", "int8": "b3x", "uint8": "B3x", "int16": "h2x", "uint16": "H2x"},
    **{"int32": "i", "uint32": "I", "int64": "q", "uint64": "Q", "float32": "f", "float64": "d"},
}


class Shortcut:
    """`new` raises struct.error or OverflowError for a scalar out of range, having done nothing."""

    __slots__ = ("_layout", "_pack")
    takes_deferred = False

    def __init__(self, operands: Sequence[Operand], result: View) -> None:
        formats = [_FORMATS[NAMES[x.dtype]] for x in operands if not isinstance(x, View)]
        self._pack = struct.Struct("<" + "".join(formats)).pack
        self._layout = result.dtype, result.shape, result.strides

    @staticmethod
    def can_pack(operands: Sequence[Operand]) -> bool:
        return all(isinstance(x, View) or x.dtype.kind != "c" for x in operands)


class Relaunch(Shortcut):
    """Queues the one launch that the operation took."""

    __slots__ = ("_launch", "_nbytes")

    def __init__(self, launch: Launch, operands: Sequence[Operand], result: View) -> None:
        super().__init__(operands, result)
        self._launch = launch
        self._nbytes = result.nbytes

    @staticmethod
    def of(
        launch: Launch, program: Program, operands: Sequence[Operand], result: View, in_place: bool
    ) -> Relaunch | None:
        """None unless the program takes just the operands' own storage and scalars."""
        storages = [x.storage for x in operands if isinstance(x, View)]
        scalars = [id(x) for x in operands if not isinstance(x, View)]
        bound = [view.storage for view in program.views()]
        if (
            any(storage not in storages for storage in bound)
            or scalars != list(map(id, program.scalars.values()))
            or not Shortcut.can_pack(operands)
        ):
            return None
        order = [*map(storages.index, bound), 0 if in_place else len(storages)]
        return Relaunch(launch.reordered(order), operands, result)

    def new(self, storages: list[Storage], scalars: list[Any]) -> View:
        packed = self._pack(*scalars)
        storage = Storage(storages[0].gpu, self._nbytes)
        storages.append(storage)
        self._launch.run(storages, packed)
        return View(storage, *self._layout)

    def in_place(self, storages: list[Storage], scalars: list[Any]) -> None:
        self._launch.run(storages, self._pack(*scalars))
        storages[0].token = None


class Redefer(Shortcut):
    """Defers the formula, over operands broadcast and permuted as they were the first time."""

    __slots__ = ("_formula", "_operands", "_shape")
    takes_deferred = True

    def __init__(
        self, formula: Formula, operands: Sequence[Operand], shape: Shape, result: View
    ) -> None:
        super().__init__(operands, result)
        self._formula = formula
        self._shape = shape
        self._operands: list[Any] = [x.layout if isinstance(x, View) else type(x) for x in operands]

    def new(self, storages: list[Storage], scalars: list[Any]) -> View:
        self._pack(*scalars)
        gpu = storages[0].gpu
        operands: list[View | np.generic] = [
            View(storages.pop(0), *kind) if type(kind) is tuple else kind(scalars.pop(0))
            for kind in self._operands
        ]
        with gpu.lock:
            note_use(operands)
            return View(defer(gpu, self._formula, operands, self._shape), *self._layout)
