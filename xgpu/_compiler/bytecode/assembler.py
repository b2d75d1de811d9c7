"""Collects instructions, gives their values registers, and encodes them.

An instruction is a WGSL statement in which operands stand as marks: `$t3` is a temporary, `$c3` a
cell of a variable, `$k3` a constant and `$l3` the address of a label. Each is a `vec4u`.
Statements that differ only in their marks are one operation of the interpreter.
"""

import heapq
import itertools
import re
import struct
from typing import NamedTuple

from xgpu._compiler.syntax.tokens import SourceError

_MARK = re.compile(r"\$[tckl]\d+")
INPUTS = 4
# Register 0 holds the instruction's constant, and takes results that nothing needs.
FIRST_CELL = 1


class Instruction(NamedTuple):
    operation: int
    out: str | None
    inputs: list[str]


class Program(NamedTuple):
    operations: list[str]
    registers: int
    code: bytes


def cell(number: int) -> str:
    return f"$c{number}"


class Assembler:
    def __init__(self) -> None:
        self.free_cell = self._cells = FIRST_CELL
        """Variables take cells as on a stack; whoever ends their scope sets this back."""
        self._operations: dict[str, int] = {}
        self._instructions: list[Instruction] = []
        self._constants: dict[str, tuple[int, ...]] = {}
        self._loops: list[tuple[int, int]] = []
        self._serials = itertools.count()

    def cells(self, count: int) -> int:
        """Reserves `count` cells in a row, and gives the number of the first."""
        self.free_cell += count
        self._cells = max(self._cells, self.free_cell)
        return self.free_cell - count

    def temporary(self) -> str:
        return f"$t{next(self._serials)}"

    def constant(self, *words: int) -> str:
        mark = f"$k{next(self._serials)}"
        self._constants[mark] = words
        return mark

    def is_placed(self, label: str) -> bool:
        return label in self._constants

    def label(self) -> str:
        return f"$l{next(self._serials)}"

    def place(self, label: str) -> None:
        self._constants[label] = (len(self._instructions),)

    def emit(self, statement: str, out: str | None = None) -> None:
        """`out` gets the statement's `result`, which starts as its first operand."""
        inputs = _MARK.findall(statement)
        if len(inputs) > INPUTS:
            raise SourceError("an instruction has too many operands")
        for index in [i for i, mark in enumerate(inputs) if mark[1] in "kl"][1:]:
            inputs[index] = self.moved(inputs[index])
        names = (f"input{index}" for index in range(INPUTS))
        text = _MARK.sub(lambda _: next(names), statement)
        operation = self._operations.setdefault(text, len(self._operations))
        self._instructions.append(Instruction(operation, out, inputs))

    def moved(self, mark: str, out: str | None = None) -> str:
        out = out or self.temporary()
        self.emit(f"result = {mark};", out)
        return out

    def jump(self, label: str, unless: str | None = None) -> None:
        if self.is_placed(label):
            self._loops.append((self._constants[label][0], len(self._instructions)))
        if unless is None:
            self.emit(f"next_step = {label}.x;")
        else:
            self.emit(f"next_step = select(next_step, {label}.x, {unless}.x == 0u);")

    def _lifetimes(self) -> dict[str, tuple[int, int]]:
        """The first and last use of each temporary. One made before a loop lasts through it."""
        found: dict[str, tuple[int, int]] = {}
        for at, (_, out, inputs) in enumerate(self._instructions):
            for mark in [*inputs, out or ""]:
                if mark.startswith("$t"):
                    first, _ = found.get(mark, (at, at))
                    ends = [end for start, end in self._loops if first < start <= at <= end]
                    found[mark] = first, max([at, *ends])
        return found

    def _registers(self) -> dict[str, int]:
        registers = {cell(number): number for number in range(self._cells)}
        unused = itertools.count(self._cells)
        busy: list[tuple[int, int]] = []
        free: list[int] = []
        for mark, (first, last) in self._lifetimes().items():
            while busy and busy[0][0] <= first:
                heapq.heappush(free, heapq.heappop(busy)[1])
            registers[mark] = heapq.heappop(free) if free else next(unused)
            heapq.heappush(busy, (last, registers[mark]))
        return registers

    def program(self) -> Program:
        registers, code = self._registers(), []
        for operation, out, inputs in self._instructions:
            given = [word for mark in inputs for word in self._constants.get(mark, ())]
            sources = [registers.get(mark, 0) for mark in inputs] + [0] * INPUTS
            target = registers.get(out or "", 0)
            words = (given + [0] * 4)[:4]
            code.append(struct.pack("2I4H4I", operation, target, *sources[:INPUTS], *words))
        return Program(list(self._operations), max(registers.values()) + 1, b"".join(code))
