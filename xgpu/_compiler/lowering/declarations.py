"""Parses WGSL's declarations and statements, and gives their lowered text."""

from collections import ChainMap

from xgpu._compiler.lowering.expressions import Expressions, Signature
from xgpu._compiler.lowering.values import Type, Value, coerced, concrete, is_wide

ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=")


class Lowering(Expressions):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.sources: dict[str, list[str]] = {}
        """The tokens of each declaration."""
        self._meanings: dict[str, Value | Signature | Type] = {}
        self.texts: dict[str, str] = {}
        self._result: Type = "void"
        start, depth = 0, 0
        for index, token in enumerate(self.tokens):
            depth += (token == "{") - (token == "}")
            if depth == 0 and token in (";", "}"):
                own, start = self.tokens[start : index + 1], index + 1
                if len(own) > 1:
                    self.sources[_name_of(own)] = [*own, ""]
        self._unread = dict(self.sources)

    def module(self) -> str:
        while self._unread:
            self.declared(next(iter(self._unread)))
        helpers = [f"fn {name}{text}" for text, name in self.operations.helpers.items()]
        return "\n".join([*self.texts.values(), *helpers, ""])

    def declared(self, name: str) -> Value | Signature | Type | None:
        if name in self._unread:
            outer = self.tokens, self.at, self.locals, self._result
            self.tokens, self.at, self.locals = self._unread.pop(name), 0, ChainMap()
            self.texts[name] = self._attributes() + self._declaration(name)
            self.tokens, self.at, self.locals, self._result = outer
        return self._meanings.get(name)

    def _attributes(self) -> str:
        start = self.at
        while self.skip("@"):
            self.take()
            if self.tokens[self.at] == "(":
                self.at = self.tokens.index(")", self.at) + 1
        text = "".join(self.tokens[start : self.at])
        return text and f"{text} "

    def _declaration(self, name: str) -> str:
        if self.tokens[self.at] in ("var", "const"):
            text = self._variable()
            self._meanings[name] = self.locals[name]
            return f"{text};"
        keyword, _, opening = self.take(), self.take(), self.take()
        if keyword == "alias":
            text, self._meanings[name] = self.type()
            return f"alias {name} = {text};"
        listed, fields = self._fields("}" if opening == "{" else ")")
        if keyword == "struct":
            self._meanings[name] = Signature(fields, name)
            return f"struct {name} {{ {listed} }}"
        text, self._result = self.type() if self.skip("->") else ("", "void")
        self._meanings[name] = Signature(fields, self._result)
        self.locals.update({field: Value(field, kind) for field, kind in fields.items()})
        return f"fn {name}({listed}) {text and '->'} {text} {self._block()}"

    def _fields(self, closing: str) -> tuple[str, dict[str, Type]]:
        texts, fields = [], {}
        while not self.skip(closing):
            attributes, name = self._attributes(), self.take()
            self.expect(":")
            text, fields[name] = self.type()
            texts.append(f"{attributes}{name}: {text}")
            self.skip(",")
        return ", ".join(texts), fields

    def _variable(self) -> str:
        keyword, start = self.take(), self.at
        if self.tokens[self.at] == "<":
            self.at = self.tokens.index(">", self.at) + 1
        text = "".join([keyword, *self.tokens[start : self.at], " ", name := self.take()])
        kind, constant = None, None
        if self.skip(":"):
            spelling, kind = self.type()
            text += f": {spelling}"
        if self.skip("="):
            value = self.expression()
            value = value if kind is None else coerced(value, kind)
            if keyword == "const":
                kind, constant = kind or value.kind, value.constant
            kind, text = kind or concrete(value.kind), f"{text} = {value.text}"
        assert kind is not None
        self.locals[name] = Value(name, kind, constant)
        return text

    def _block(self) -> str:
        self.expect("{")
        self.locals, lines = self.locals.new_child(), ["{"]
        while not self.skip("}"):
            lines.append(self._statement())
        self.locals = self.locals.parents
        return "\n ".join([*lines, "}"])

    def _statement(self) -> str:
        word = self.tokens[self.at]
        if word == "{":
            return self._block()
        if word in ("loop", "continuing"):
            return f"{self.take()} {self._block()}"
        if word in ("if", "while", "switch"):
            text = f"{self.take()} {self.expression().text} {self._block()}"
            return f"{text} else {self._statement()}" if self.skip("else") else text
        if word in ("case", "default"):
            start, self.at = self.at, self.tokens.index("{", self.at)
            return f"{' '.join(self.tokens[start : self.at])} {self._block()}"
        if self.skip("for"):
            self.expect("(")
            self.locals = self.locals.new_child()
            header = [self._clause(closing) for closing in ";;)"]
            text = f"for ({'; '.join(header)}) {self._block()}"
            self.locals = self.locals.parents
            return text
        return f"{self._clause(';')};"

    def _clause(self, closing: str) -> str:
        text = "" if self.tokens[self.at] == closing else self._simple()
        self.expect(closing)
        return text

    def _simple(self) -> str:
        word = self.tokens[self.at]
        if word in ("let", "var", "const"):
            return self._variable()
        if word in ("return", "break", "continue", "_"):
            text = self.take() + " if" * self.skip("if") + " =" * self.skip("=")
            if self.tokens[self.at] == ";":
                return text
            value = self.expression()
            return f"{text} {(coerced(value, self._result) if word == 'return' else value).text}"
        target = self.expression()
        symbol = self.tokens[self.at]
        if symbol in ("++", "--"):
            assert not is_wide(target.kind)
            return f"{target.text}{self.take()}"
        if symbol not in ASSIGNMENTS:
            return target.text
        self.take()
        value = self.expression()
        if not is_wide(target.kind):
            return f"{target.text} {symbol} {value.text}"
        if symbol != "=":
            value = self.operations.binary(symbol[:-1], target, value)
        return f"{target.text} = {coerced(value, target.kind).text}"


def _name_of(tokens: list[str]) -> str:
    at = next(
        i for i, word in enumerate(tokens) if word in ("fn", "alias", "struct", "const", "var")
    )
    return tokens[tokens.index(">", at) + 1 if tokens[at + 1] == "<" else at + 1]
