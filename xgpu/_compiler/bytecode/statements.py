"""Parses a lowered kernel from `run`, into every function that it calls, and emits its bytecode."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from xgpu._compiler.bytecode.assembler import INPUTS, Assembler, Program
from xgpu._compiler.bytecode.operations import BARRIERS, Instructions
from xgpu._compiler.bytecode.storage import Storage
from xgpu._compiler.library import EMULATED_STEPS
from xgpu._compiler.lowering.declarations import ASSIGNMENTS, Lowering
from xgpu._compiler.lowering.expressions import Expressions, Signature, tokens_of
from xgpu._compiler.lowering.values import Type, Value, coerced, concrete


@dataclass
class _Frame:
    """A function that is being inlined."""

    kind: Type
    end: str
    scope: int
    """How deep its outermost block is."""
    result: Value | None = None
    exits: list[dict[str, str]] = field(default_factory=list)
    """For each loop or switch around the statement, where `break` and `continue` go."""


class Translation(Expressions):
    operations: Instructions

    def __init__(self, source: str) -> None:
        super().__init__("")
        self._module = Lowering(source)
        self._module.module()
        self._code = Assembler()
        self._storage = Storage(self._code, self._fields_of)
        self.operations = Instructions(self._storage)
        self._frames: list[_Frame] = []
        self._is_light = cache(self._lacks_steps_and_barriers)

    def entry(self) -> Program:
        self._inlined("run", [Value("group", "u32"), Value("thread", "u32")])
        self._code.emit("paused = true; ended = true;")
        return self._code.program()

    def needed_by(self, run: str) -> str:
        """The kernel with another `run`, and without what that leaves unused."""
        names, texts = ["main", *tokens_of(run)], {"run": run}
        for name in names:
            if name in self._module.texts and name not in texts:
                texts[name] = self._module.texts[name]
                names += self._module.sources[name]
        return "\n".join(texts.values())

    def _fields_of(self, kind: Type) -> dict[str, Type]:
        struct = self._module.declared(kind) if isinstance(kind, str) else None
        return struct.parameters if isinstance(struct, Signature) else {}

    def _lacks_steps_and_barriers(self, name: str) -> bool:
        tokens = self._module.sources.get(name, [])
        callees = {word for word, after in pairwise(tokens) if after == "("}
        is_heavy = name in EMULATED_STEPS or name in BARRIERS
        return not is_heavy and all(map(self._is_light, callees - {name}))

    @contextmanager
    def _reading(self, name: str, start: str) -> Iterator[None]:
        outer = self.tokens, self.at, self.locals
        self.tokens, self.locals = self._module.sources[name], ChainMap()
        self.at = self.tokens.index(start)
        yield
        self.tokens, self.at, self.locals = outer

    def declared(self, name: str) -> Value | Signature | Type | None:
        found = self._module.declared(name)
        is_constant = isinstance(found, Value) and self._module.sources[name][0] == "const"
        if is_constant and not self._storage.members(found.kind):  # type: ignore[union-attr]
            with self._reading(name, "const"):
                self._variable()
                return self.locals[name]
        return found

    def expression(self, least: int = 0) -> Value:
        value = super().expression(max(least, 2))
        while self.tokens[self.at] in ("||", "&&")[least:]:
            either, end = self.take() == "||", self._code.label()
            result = self._storage.temporaries("bool")
            self._storage.store(result, value)
            self._skip_to(end, self.operations.unary("!", result) if either else result)
            self._storage.store(result, self.expression(2 - either))
            self._code.place(end)
            value = result
        return value

    def _element(self, value: Value, index: Value) -> Value:
        return self._storage.element(value, index)

    def _member(self, value: Value, name: str) -> Value:
        if fields := self._fields_of(value.kind):
            return self._storage.part(value, list(fields).index(name))
        return super()._member(value, name)

    def _composed(self, text: str, arguments: list[Value], kind: Type) -> Value:
        members = self._storage.members(kind)
        parts = [
            self._storage.loaded(coerced(x, own))
            for x, (_, own) in zip(arguments, members, strict=False)
        ]
        return Value("", kind, held=parts) if parts else self._storage.zero(kind)

    def _called(self, name: str, arguments: list[Value], kind: Type) -> Value:
        """A function is one operation if it is short, and all it takes and gives fits registers."""
        may_change = any(type(x.held) is tuple for x in arguments)
        arguments = [self._storage.loaded(x, lasting=may_change) for x in arguments]
        fits = len(arguments) <= INPUTS and all(isinstance(x.held, str) for x in arguments)
        if (
            fits
            and not self._storage.members(kind)
            and (name in EMULATED_STEPS or self._is_light(name))
        ):
            return self.operations.finished(super()._called(name, arguments, kind))
        return self._inlined(name, arguments)

    def _inlined(self, name: str, arguments: list[Value]) -> Value:
        signature = self._module.declared(name)
        assert isinstance(signature, Signature)
        frame = _Frame(signature.result, self._code.label(), 2)
        self._frames.append(frame)
        with self._reading(name, "{"):
            self.locals.update(
                zip(signature.parameters, map(self._storage.loaded, arguments), strict=True)
            )
            self._block()
        self._code.place(self._frames.pop().end)
        return frame.result or Value("", "void")

    def _return(self) -> None:
        frame = self._frames[-1]
        is_last = len(self.locals.maps) == frame.scope
        if self.tokens[self.at] != ";":
            value = coerced(self.expression(), frame.kind)
            if is_last and frame.result is None:
                frame.result = self._storage.loaded(value, lasting=True)
            else:
                frame.result = frame.result or self._storage.temporaries(frame.kind)
                self._storage.store(frame.result, value)
        if not is_last:
            self._code.jump(frame.end)

    @contextmanager
    def _scope(self) -> Iterator[None]:
        outer = self.locals, self._code.free_cell
        self.locals = self.locals.new_child()
        yield
        self.locals, self._code.free_cell = outer

    def _block(self) -> None:
        self.expect("{")
        with self._scope():
            while not self.skip("}"):
                self._statement()

    def _skip_to(self, label: str, unless: Value) -> None:
        self._code.jump(label, self._storage.loaded(unless).held)

    def _statement(self) -> None:
        word = self.tokens[self.at]
        if word == "{":
            self._block()
        elif self.skip("if"):
            otherwise, end = self._code.label(), self._code.label()
            self._skip_to(otherwise, self.expression())
            self._block()
            if has_else := self.skip("else"):
                self._code.jump(end)
            self._code.place(otherwise)
            if has_else:
                self._statement()
            self._code.place(end)
        elif word in ("for", "while", "loop"):
            with self._scope():
                self._loop(self.take())
        elif self.skip("continuing"):
            self._code.place(self._frames[-1].exits[-1]["continue"])
            self._block()
        elif self.skip("switch"):
            self._switch()
        else:
            self._clause(";")

    def _loop(self, keyword: str) -> None:
        start, following, end = (self._code.label() for _ in range(3))
        if keyword == "for":
            self.expect("(")
            self._clause(";")
        self._code.place(start)
        if self.tokens[self.at] not in "{;":
            self._skip_to(end, self.expression())
        update, self.at = self.at + 1, self.tokens.index("{", self.at)
        self._frames[-1].exits.append({"break": end, "continue": following})
        self._block()
        self._frames[-1].exits.pop()
        if self._code.words_of(following) is None:
            self._code.place(following)
        if keyword == "for":
            after, self.at = self.at, update
            self._clause(")")
            self.at = after
        self._code.jump(start)
        self._code.place(end)

    def _switch(self) -> None:
        selector, exits = self._storage.loaded(self.expression()), self._frames[-1].exits
        default, end = self._code.label(), self._code.label()
        exits.append({**(exits[-1] if exits else {}), "break": end})
        self.expect("{")
        while not self.skip("}"):
            self.skip("case")
            matches, following, is_default = Value("false", "bool", 0), self._code.label(), False
            while self.tokens[self.at] not in ":{":
                if self.skip("default"):
                    is_default = True
                else:
                    equal = self.operations.binary("==", selector, self.expression())
                    matches = self.operations.binary("|", matches, equal)
                self.skip(",")
            self.skip(":")
            self._skip_to(following, matches)
            if is_default:
                self._code.place(default)
            self._block()
            self._code.jump(end)
            self._code.place(following)
        self._code.jump(default)
        self._code.place(end)
        exits.pop()

    def _clause(self, closing: str) -> None:
        word = self.tokens[self.at]
        if word in ("let", "var", "const"):
            self._variable()
        elif self.skip("return"):
            self._return()
        elif word in ("break", "continue"):
            label = self._frames[-1].exits[-1][self.take()]
            if self.skip("if"):
                self._skip_to(label, self.operations.unary("!", self.expression()))
            else:
                self._code.jump(label)
        elif word != closing:
            self.at += 2 * (word == "_")
            self._assignment(self.expression())
        self.expect(closing)

    def _assignment(self, target: Value) -> None:
        symbol = self.tokens[self.at]
        if symbol in ("++", "--"):
            value = self.operations.binary(self.take()[0], target, Value("1", "int", 1))
        elif symbol in ASSIGNMENTS:
            self.take()
            value = self.expression()
            value = value if symbol == "=" else self.operations.binary(symbol[:-1], target, value)
        else:
            return
        lasting = bool(self._storage.members(target.kind))
        self._storage.store(target, self._storage.loaded(coerced(value, target.kind), lasting))

    def _variable(self) -> None:
        keyword, name = self.take(), self.take()
        kind = self.type()[1] if self.skip(":") else None
        if self.skip("="):
            value = self.expression()
            value = coerced(
                value, kind or (value.kind if keyword == "const" else concrete(value.kind))
            )
        else:
            assert kind is not None
            value = self._storage.zero(kind)
        if keyword == "var":
            value = self._storage.variable(value)
        elif keyword == "let":
            value = self._storage.loaded(value, lasting=True)
        self.locals[name] = value
