"""The types of what WGSL's operators, constructors and builtin functions take and give."""

from collections.abc import Sequence

from xgpu._compiler.syntax import constants
from xgpu._compiler.syntax.tokens import SourceError
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.syntax.types import ABSTRACT, SCALARS, VOID, Type, matrix, struct, vector

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BARRIERS = ("workgroupBarrier", "storageBarrier", "workgroupUniformLoad")

_BOOL, _I32, _U32, _F32 = [SCALARS[name] for name in ("bool", "i32", "u32", "f32")]
_FIXED_RESULTS = {
    **dict.fromkeys(["workgroupBarrier", "storageBarrier", "subgroupBarrier", "atomicStore"], VOID),
    **dict.fromkeys(["all", "any"], _BOOL),
    **dict.fromkeys(["arrayLength", "dot4U8Packed", "pack"], _U32),
    **{"dot4I8Packed": _I32, "unpack2x16": vector(_F32, 2), "unpack4x8": vector(_F32, 4)},
    **{"unpack4xI8": vector(_I32, 4), "unpack4xU8": vector(_U32, 4)},
    "subgroupBallot": vector(_U32, 4),
}
"""The result types that do not depend on the arguments, by the prefix of the builtin's name."""
_OF_FLOATS = (
    "acos acosh asin asinh atan atan2 atanh ceil cos cosh cross degrees determinant distance exp "
    "exp2 faceForward floor fma fract frexp inverseSqrt ldexp length log log2 mix modf normalize "
    "pow quantizeToF16 radians reflect refract round saturate sin sinh smoothstep sqrt step tan "
    "tanh transpose trunc"
)
_OF_NUMBERS = (
    "abs clamp countLeadingZeros countOneBits countTrailingZeros dot extractBits firstLeadingBit "
    "firstTrailingBit insertBits max min reverseBits select sign"
)
_LEAST = dict.fromkeys(_OF_FLOATS.split(), "float") | dict.fromkeys(_OF_NUMBERS.split(), "int")
_OTHER_ARGUMENTS = {
    **{"select": (2, "bool"), "ldexp": (1, "i32"), "subgroup": (1, "u32")},
    **{"extractBits": (1, "u32"), "insertBits": (2, "u32")},
}
"""For builtins whose last arguments have a type of their own: the first's index, and the type."""


def converted(node: Node, scalar: str = "") -> Node:
    """Converts an abstract value to `scalar`, or by default to i32 or f32.

    A concrete value is only checked.
    """
    given = node.type.scalar
    scalar = scalar or ABSTRACT.get(given, given)
    if given == scalar or not given:
        return node
    if given == "int" or (given == "float" and scalar[0] == "f"):
        value = constants.cast(node.value, scalar)
        return node.typed([node], node.type.of(scalar), value, "convert")
    # The library's int64 may be a vec2u, so a mismatch with u32 is left for wgpu to find.
    if "u32" in (given, scalar) and given != "float":
        return node
    raise SourceError(f"an operand has the wrong type: expected {scalar}, found {given}", node.at)


def is_constant(*nodes: Node) -> bool:
    return all(x.value is not None or x.type.scalar in ABSTRACT for x in nodes)


def unified(nodes: Sequence[Node], stays_abstract: bool = True, least: str = "int") -> list[Node]:
    """The nodes, converted to their common scalar type."""
    scalars = {node.type.scalar for node in nodes}
    concrete = scalars - ABSTRACT.keys()
    if len(concrete) > 1:
        mixed = " and ".join(sorted(concrete))
        raise SourceError(f"an operand has the wrong type: this mixes {mixed}", nodes[0].at)
    scalar = concrete.pop() if concrete else "float" if "float" in scalars else least
    scalar = scalar if stays_abstract else ABSTRACT.get(scalar, scalar)
    return [converted(node, scalar) for node in nodes]


def binary(node: Node, symbol: str, a: Node, b: Node) -> Node:
    if symbol in ("<<", ">>"):
        a, b = a if is_constant(b) else converted(a), converted(b, "u32")
    elif a.type.scalar != b.type.scalar:
        a, b = unified([a, b])
    kind = b.type if a.type.form == "scalar" and symbol not in ("<<", ">>") else a.type
    if (
        symbol == "*"
        and "scalar" not in (forms := (a.type.form, b.type.form))
        and "matrix" in forms
    ):
        symbol, left, right = "matrix *", a.type, b.type
        if left.form == "vector":
            kind = vector(SCALARS[left.scalar], right.length or 1)
        elif left.element:
            kind = (
                left.element if right.form == "vector" else matrix(left.element, right.length or 1)
            )
    kind = kind.of("bool") if symbol in COMPARISONS else kind
    return node.typed([a, b], kind, constants.folded(symbol, [a.value, b.value], kind))


def _record(**fields: Type) -> Type:
    return struct("result", [(name, x, x.size, x.alignment) for name, x in fields.items()])


def _of_pointer(name: str, arguments: list[Node]) -> tuple[list[Node], Type]:
    held = arguments[0].type.pointee
    kind = held.element if held.element and held.form == "atomic" else held
    arguments[1:] = [converted(x, kind.scalar) for x in arguments[1:]]
    if name == "atomicCompareExchangeWeak":
        kind = _record(old_value=kind, exchanged=_BOOL)
    return arguments, _FIXED_RESULTS.get(name, kind)


def _of_numbers(name: str, arguments: list[Node]) -> tuple[list[Node], Type]:
    count, other = _OTHER_ARGUMENTS.get(name if name in _LEAST else "subgroup", (4, ""))
    alike = unified(arguments[:count], is_constant(*arguments), _LEAST.get(name, "int"))
    kind = max([x.type for x in alike], key=lambda own: own.size)
    if name in ("dot", "length", "distance", "determinant"):
        kind = SCALARS.get(kind.scalar, VOID)
    elif name == "transpose" and kind.element and kind.length:
        kind = matrix(vector(SCALARS[kind.scalar], kind.length), kind.element.lanes)
    elif name in ("modf", "frexp"):
        kind = _record(fract=kind, whole=kind, exp=kind.of("i32"))
    return alike + [converted(x, other) for x in arguments[count:]], kind


def builtin(node: Node, arguments: list[Node]) -> Node:
    name = node.text
    if arguments and (name in _LEAST or name.startswith(("subgroup", "quad"))):
        arguments, kind = _of_numbers(name, arguments)
        kind = _FIXED_RESULTS.get(name, kind)
    elif arguments and name.startswith(("atomic", "workgroupUniformLoad")):
        arguments, kind = _of_pointer(name, arguments)
    else:
        fixed = [kind for start, kind in _FIXED_RESULTS.items() if name.startswith(start)]
        if not fixed:
            raise SourceError(f"no definition in scope for identifier: `{name}`", node.at)
        is_unsigned = name.startswith(("unpack", "dot4", "pack4xU8"))
        scalar = "u32" if is_unsigned else "f32" if name.endswith(("norm", "float")) else ""
        arguments, kind = [converted(x, scalar) for x in arguments], fixed[0]
    value = constants.folded(name, [x.value for x in arguments], kind)
    return node.typed([node.parts[0].typed((), kind="builtin"), *arguments], kind, value)


def bitcast(node: Node, callee: Node, x: Node) -> Node:
    kind = callee.parts[0].type
    x = converted(x, "u32" if (x.type.scalar, kind.scalar) == ("int", "u32") else "")
    if not (kind.is_numeric and x.type.is_numeric and kind.size == x.type.size):
        raise SourceError(f"cannot bitcast {x.type.spelling} to {kind.spelling}", node.at)
    value = None
    if x.value is not None and "bool" not in (kind.scalar, x.type.scalar):
        value = constants.composed(kind, [x.value.ravel().view(SCALARS[kind.scalar].dtype)])
    return node.typed([callee, x], kind, value)


def constructed(node: Node, callee: Node, arguments: list[Node]) -> Node:
    """A call of a type."""
    kind = callee.type
    if kind.fields:
        wanted = [field.type.scalar for field in kind.fields]
    elif len(arguments) == 1 and kind.form != "array":
        # A conversion rounds an abstract float once, and may truncate it.
        is_truncated = arguments[0].type.scalar == "float" and kind.scalar[:1] != "f"
        is_abstract = arguments[0].type.scalar in ABSTRACT and not is_truncated
        wanted = [kind.scalar if is_abstract else arguments[0].type.scalar]
    else:
        wanted = [kind.scalar] * len(arguments)
    is_whole = kind.form in ("array", "struct") or all(
        x.type.is_numeric or x.type.form == "matrix" for x in arguments
    )
    count = len(kind.fields) or (kind.form == "array" and kind.length) or len(arguments)
    if kind.form in ("atomic", "pointer") or not is_whole or len(arguments) not in (0, count):
        raise SourceError(f"cannot make {kind.spelling} of these", node.at)
    arguments = list(map(converted, arguments, wanted))
    value = constants.composed(kind, [x.value for x in arguments])
    return node.typed([callee, *arguments], kind, value)
