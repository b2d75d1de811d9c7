"""Emits the bytecode of a lowered kernel: of `run`, and of each function that it calls."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from xgpu._compiler.bytecode.assembler import INPUTS, Program
from xgpu._compiler.bytecode.expressions import Expressions
from xgpu._compiler.bytecode.storage import Value
from xgpu._compiler.effort import EMULATED_STEPS
from xgpu._compiler.syntax.builtins import BARRIERS, converted
from xgpu._compiler.syntax.declarations import Declaration, scope_of
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.syntax.types import SCALARS, VOID


@dataclass
class _Frame:
    """A function that is being inlined."""

    function: Node
    end: str
    result: Value | None = None
    exits: list[dict[str, str]] = field(default_factory=list)
    """For each loop or switch around the statement, where `break` and `continue` go."""


class Translation(Expressions):
    def __init__(self, declarations: Mapping[str, Declaration]) -> None:
        super().__init__()
        self._declarations = declarations
        self._scope = scope_of(declarations)
        self._frames: list[_Frame] = []
        self._is_light, self._typed = cache(self._lacks_steps_and_barriers), cache(self._read)

    def entry(self) -> Program:
        given = [Value(name, SCALARS["u32"]) for name in ("group", "thread")]
        self._inlined("run", list(map(self.storage.loaded, given)))
        self.code.emit("paused = true; ended = true;")
        return self.code.program()

    def _lacks_steps_and_barriers(self, name: str) -> bool:
        callees = set(self._declarations[name].calls if name in self._declarations else ())
        is_heavy = name in EMULATED_STEPS or name in BARRIERS
        return not is_heavy and all(map(self._is_light, callees - {name}))

    def _read(self, name: str) -> tuple[Node, bool]:
        """A typed function, and whether it passes a pointer to another."""
        function = self._scope.typed(self._declarations[name].tree)
        calls = [x for x in function.walk() if x.kind == "call" and x.parts[0].kind == "name"]
        return function, any(x.type.form == "pointer" for call in calls for x in call.parts)

    def called(self, node: Node, arguments: list[Value]) -> Value:
        """A function is one step if it is short, and all that it takes and gives fits registers."""
        name, kind = node.text, node.type
        fits = len(arguments) <= INPUTS and all(isinstance(x.held, str) for x in arguments)
        is_short = name in EMULATED_STEPS or self._is_light(name)
        if fits and is_short and (kind.is_numeric or kind is VOID):
            return self.applied(name, arguments, kind)
        return self._inlined(name, arguments)

    def _inlined(self, name: str, arguments: list[Value]) -> Value:
        outer = self.locals, self.lends_variables
        function, self.lends_variables = self._typed(name)
        self.locals = {
            x.text: value for x, value in zip(function.parts[3:], arguments, strict=True)
        }
        self._frames.append(_Frame(function, self.code.label()))
        self._statement(function.parts[2])
        frame = self._frames.pop()
        self.code.place(frame.end)
        self.locals, self.lends_variables = outer
        return frame.result or Value("", VOID)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        outer = self.locals, self.code.free_cell
        self.locals = dict(self.locals)
        yield
        self.locals, self.code.free_cell = outer

    def _statement(self, node: Node) -> None:
        kind, parts, exits = node.kind, node.parts, self._frames[-1].exits
        if kind == "block":
            with self._nested():
                for statement in parts:
                    self._statement(statement)
        elif kind in ("let", "var"):
            value = (
                self.storage.constant(node.type)
                if parts[2] is NOTHING
                else self.expression(parts[2])
            )
            self.locals[node.text] = (
                self.storage.variable(value) if kind == "var" else self.storage.loaded(value, True)
            )
        elif kind == "assign":
            self._assign(node.text, *parts)
        elif kind == "return":
            self._return(node)
        elif kind == "if":
            self._if(node)
        elif kind == "loop":
            with self._nested():
                self._loop(*parts)
        elif kind == "switch":
            self._switch(*parts)
        elif kind == "continuing":
            self.code.place(exits[-1]["continue"])
            self._statement(parts[0])
        elif kind == "evaluate":
            self.expression(converted(parts[0]))
        elif kind == "break" and parts[0] is not NOTHING:
            self.jump(exits[-1][kind], self.operand(parts[0]), when=True)
        elif kind in ("break", "continue"):
            self.code.jump(exits[-1][kind])

    def _assign(self, symbol: str, place: Node, given: Node) -> None:
        target = self.expression(place)
        if symbol == "=":
            value = self.storage.loaded(self.expression(given), not target.type.is_numeric)
        else:
            old = self.storage.loaded(target, self.lends_variables)
            value = self.binary(symbol[:-1], old, self.operand(given), target.type)
        self.storage.store(target, value)

    def _return(self, node: Node) -> None:
        frame = self._frames[-1]
        is_last = node is frame.function.parts[2].parts[-1]
        if node.parts[0] is not NOTHING:
            value = self.expression(node.parts[0])
            if is_last and frame.result is None:
                frame.result = self.storage.loaded(value, lasting=True)
            else:
                frame.result = frame.result or self.storage.temporaries(frame.function.type)
                self.storage.store(frame.result, value)
        if not is_last:
            self.code.jump(frame.end)

    def _if(self, node: Node) -> None:
        end = self.code.label()
        for branch in node.parts:
            (condition, block), otherwise = branch.parts, self.code.label()
            if condition is not NOTHING:
                self.jump(otherwise, self.operand(condition), when=False)
            self._statement(block)
            if branch is not node.parts[-1]:
                self.code.jump(end)
            self.code.place(otherwise)
        self.code.place(end)

    def _loop(self, first: Node, condition: Node, update: Node, block: Node) -> None:
        start, following, end = (self.code.label() for _ in range(3))
        self._statement(first)
        self.code.place(start)
        if condition is not NOTHING:
            self.jump(end, self.operand(condition), when=False)
        self._frames[-1].exits.append({"break": end, "continue": following})
        self._statement(block)
        self._frames[-1].exits.pop()
        if not self.code.is_placed(following):
            self.code.place(following)
        self._statement(update)
        self.code.jump(start)
        self.code.place(end)

    def _switch(self, chosen: Node, *cases: Node) -> None:
        selector, exits = self.operand(chosen), self._frames[-1].exits
        default, end, labels = self.code.label(), self.code.label(), []
        for case in cases:
            labels.append(default if NOTHING in case.parts else self.code.label())
            for listed in case.parts[1:] if labels[-1] != default else ():
                differs = self.binary("!=", selector, self.operand(listed), SCALARS["bool"])
                self.jump(labels[-1], differs, when=False)
        self.code.jump(default)
        exits.append({**(exits[-1] if exits else {}), "break": end})
        for case, label in zip(cases, labels, strict=True):
            self.code.place(label)
            self._statement(case.parts[0])
            self.code.jump(end)
        exits.pop()
        self.code.place(end)
