"""Each operator, builtin and constructor as one instruction."""

from xgpu._compiler.bytecode.storage import Local, Storage, in_register
from xgpu._compiler.lowering.operations import Operations
from xgpu._compiler.lowering.values import (
    CONCRETE,
    Sequence,
    Type,
    Value,
    coerced,
    common,
    lanes_of,
    scalar_of,
    shaped,
)

BARRIERS = ("workgroupBarrier", "storageBarrier", "workgroupUniformLoad")


def _is_constant(*values: Value) -> bool:
    return all(
        x.held is None and (x.constant is not None or scalar_of(x.kind) in CONCRETE) for x in values
    )


class Instructions(Operations):
    """What is known of constants is left to the text, and folded as in lowering."""

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage, self._code, self._loaded = storage, storage.code, storage.loaded

    def finished(self, value: Value) -> Value:
        if value.kind != "void":
            return self._loaded(value._replace(constant=None))
        self._code.emit(f"{value.text};")
        return value

    def unary(self, symbol: str, x: Value) -> Value:
        if symbol == "&":
            return Value(f"&{x.text}", Sequence(x.kind), held=(x,))
        if symbol == "*":
            return x.held[0]
        if _is_constant(x):
            return super().unary(symbol, x)
        if (symbol, scalar_of(x.kind)) == ("-", "f32"):
            # FXC cannot negate a bitcast value.
            bits = self.bitcast("", shaped("u32", lanes_of(x.kind)), x)
            sign = self.construct("", bits.kind, [Value("0x80000000u", "u32", 1 << 31)])
            return self.bitcast("", x.kind, self.binary("^", bits, sign))
        return self.finished(super().unary(symbol, self._loaded(x)))

    def binary(self, symbol: str, a: Value, b: Value) -> Value:
        if _is_constant(a, b) and _is_constant(folded := super().binary(symbol, a, b)):
            return folded
        is_shift = symbol in ("<<", ">>")
        kind = CONCRETE.get(str(a.kind), a.kind) if is_shift else common([a, b])
        a, b = self._loaded(coerced(a, kind)), self._loaded(coerced(b, "u32" if is_shift else kind))
        return self.finished(super().binary(symbol, a, b))

    def swizzle(self, x: Value, letters: str) -> Value:
        lanes = ["xyzw".index(letter) for letter in letters]
        if len(lanes) == 1 and isinstance(x.held, Local):
            return self._storage.element(x, Value("", "u32", lanes[0]))
        if x.held is None:
            return super().swizzle(x, letters)
        mark = x.held if isinstance(x.held, str) else self._loaded(x).held
        if any(lane != index for index, lane in enumerate(lanes)):
            words = Value(f"{mark}.{(letters * 4)[:4]}", shaped("u32", 4))
            mark = self._loaded(words).held
        return in_register(mark, shaped(scalar_of(x.kind), len(lanes)))

    def construct(self, text: str, kind: Type, arguments: list[Value]) -> Value:
        if scalar_of(kind) in CONCRETE:
            return super().construct(text, kind, arguments)
        arguments = [self._loaded(coerced(x, kind)) for x in arguments]
        if not arguments:
            return self._storage.zero(kind)
        if len(arguments) == 1 and arguments[0].kind == kind:
            return arguments[0]
        known = [self._code.words_of(x.held) for x in arguments if x.kind == scalar_of(kind)]
        if len(known) == len(arguments) and all(known):
            words = [own[0] for own in known if own] * 4
            return in_register(self._code.constant(*words[:4]), kind)
        return self.finished(super().construct(text, kind, arguments))

    def bitcast(self, text: str, kind: Type, x: Value) -> Value:
        return in_register(self._loaded(coerced(x, CONCRETE.get(str(x.kind), "u32"))).held, kind)

    def builtin(self, name: str, arguments: list[Value]) -> Value:
        if name in BARRIERS:
            self._code.emit("paused = true;")
            if not arguments:
                return Value("", "void")
            place = self.unary("*", arguments[0])
            is_atomic = isinstance(place.kind, Sequence) and place.kind.length is None
            value = self.builtin("atomicLoad", arguments) if is_atomic else self._loaded(place)
            self._code.emit("paused = true;")
            return value
        if name in ("select", "min", "max", "clamp", "fma"):
            kind = common(arguments[: 2 if name == "select" else 3])
            arguments = [coerced(x, kind) for x in arguments]
        return self.finished(super().builtin(name, list(map(self._loaded, arguments))))
