"""Emits the bytecode of typed expressions. Each operator, builtin and constructor is one step."""

from collections.abc import Sequence

from xgpu._compiler.bytecode.assembler import Assembler
from xgpu._compiler.bytecode.storage import Local, Storage, Value, in_register
from xgpu._compiler.syntax.builtins import BARRIERS
from xgpu._compiler.syntax.resolver import lanes_of
from xgpu._compiler.syntax.tokens import SourceError
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.syntax.types import ABSTRACT, SCALARS, VOID, Type, vector

_BOOL, _U32 = SCALARS["bool"], SCALARS["u32"]


def _target(value: Value) -> Value:
    """What a pointer points at. Any other value is itself."""
    return value.held[0] if value.type.form == "pointer" else value


class Expressions:
    def __init__(self) -> None:
        self.code = Assembler()
        self.storage = Storage(self.code)
        self.locals: dict[str, Value] = {}
        self.lends_variables = False
        """Whether the function passes a pointer, so that a call may change one of its variables."""

    def called(self, node: Node, arguments: list[Value]) -> Value:
        """A call of a function of the module."""
        raise NotImplementedError

    def operand(self, node: Node) -> Value:
        """Read now, so that a call later in the expression cannot change it."""
        return self.storage.loaded(self.expression(node), self.lends_variables)

    def step(self, text: str, kind: Type) -> Value:
        if kind is VOID:
            self.code.emit(f"{text};")
            return Value("", kind)
        if not kind.is_numeric:
            raise SourceError("the interpreter has no builtin that gives a struct or a matrix")
        return self.storage.loaded(Value(text, kind))

    def applied(self, function: str, arguments: Sequence[Value], kind: Type) -> Value:
        return self.step(f"{function}({', '.join([x.text for x in arguments])})", kind)

    def binary(self, symbol: str, a: Value, b: Value, kind: Type) -> Value:
        return self.step(f"{a.text} {symbol} {b.text}", kind)

    def jump(self, label: str, condition: Value, when: bool) -> None:
        condition = self.step(f"! {condition.text}", _BOOL) if when else condition
        self.code.jump(label, unless=condition.held)

    def expression(self, node: Node) -> Value:
        """Emits an expression. A variable, or a part of one, gives its place and is not read."""
        kind, parts = node.kind, node.parts
        if node.type.scalar in ABSTRACT:
            raise SourceError("xgpu cannot work out this constant", node.at)
        if kind == "name" and (node.value is None or not node.type.is_numeric):
            return Value(node.text, node.type)
        if node.value is not None:
            return self.storage.constant(node.type, node.value)
        if kind == "local":
            return self.locals[node.text]
        if kind == "binary" and node.text not in ("&&", "||"):
            return self.binary(node.text, self.operand(parts[0]), self.operand(parts[1]), node.type)
        if kind == "call":
            return self._call(node, list(map(self.operand, parts[1:])))
        first = self.expression(parts[0])
        if kind == "binary":
            result, end = self.storage.temporaries(_BOOL), self.code.label()
            self.storage.store(result, first)
            self.jump(end, result, when=node.text == "||")
            self.storage.store(result, self.expression(parts[1]))
            self.code.place(end)
            return result
        if kind == "index":
            whole, index = _target(first), parts[1]
            if index.value is not None and whole.held is not None and whole.type.form == "array":
                return self.storage.part(whole, int(index.value))
            return self.storage.element(whole, self.expression(index))
        if kind == "member":
            return self._member(_target(first), node.text, node.type)
        return self._unary(node.text, first, node.type) if kind == "unary" else first

    def _unary(self, symbol: str, x: Value, kind: Type) -> Value:
        if symbol in "&*":
            return Value(f"&{x.text}", kind, (x,)) if symbol == "&" else _target(x)
        x = self.storage.loaded(x)
        if (symbol, kind.scalar) != ("-", "f32"):
            return self.step(f"{symbol} {x.text}", kind)
        # FXC cannot negate a bitcast value.
        bits, sign = kind.of("u32"), self.code.constant(*[1 << 31] * 4)
        negated = self.binary("^", in_register(x.held, bits), in_register(sign, bits), bits)
        return in_register(negated.held, kind)

    def _member(self, whole: Value, name: str, kind: Type) -> Value:
        if whole.type.fields:
            return self.storage.part(whole, [x.name for x in whole.type.fields].index(name))
        lanes = lanes_of(name)
        if len(lanes) == 1 and isinstance(whole.held, Local):
            return self.storage.element(whole, in_register(self.code.constant(lanes[0]), _U32))
        if whole.held is None and len(lanes) == 1:
            return Value(f"{whole.text}.{name}", kind)
        mark = self.storage.loaded(whole).held
        if lanes != list(range(len(lanes))):
            letters = "".join(["xyzw"[lane] for lane in lanes * 4])[:4]
            mark = self.step(f"{mark}.{letters}", vector(_U32, 4)).held
        return in_register(mark, kind)

    def _call(self, node: Node, arguments: list[Value]) -> Value:
        callee, kind = node.parts[0], node.type
        if callee.kind == "name":
            return self.called(node, arguments)
        if callee.kind == "type":
            if not (arguments and kind.is_numeric):
                return Value("", kind, arguments) if arguments else self.storage.constant(kind)
            if len(arguments) == 1 and arguments[0].type.spelling == kind.spelling:
                return arguments[0]
            return self.applied(kind.spelling, arguments, kind)
        if node.text == "bitcast":
            return in_register(arguments[0].held, kind)
        if node.text not in BARRIERS:
            return self.applied(node.text, arguments, kind)
        self.code.emit("paused = true;")
        if not arguments:
            return Value("", VOID)
        place = _target(arguments[0])
        is_atomic = place.type.form == "atomic"
        value = (
            self.applied("atomicLoad", arguments, kind) if is_atomic else self.storage.loaded(place)
        )
        self.code.emit("paused = true;")
        return value
