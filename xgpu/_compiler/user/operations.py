"""What users write on 64-bit types and xgpu's own kernels do not, for lowering."""

import math
from collections.abc import Callable

from xgpu._compiler.lowering.operations import Operations, called
from xgpu._compiler.lowering.values import NAMES, Value, coerced, common, is_wide, scalar_of

_SAME_NAMES = "exp exp2 log log2 pow sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh"
ELEMENTARY = {name: name for name in [*_SAME_NAMES.split(), "atanh"]}
"""The builtins that no driver has for float64, and their names in the library."""
ELEMENTARY |= {"degrees": "rad2deg", "radians": "deg2rad"}
MARK = "__at"
"""Parts the name of such a builtin from a label, which is noted if the call is on float64."""

_FOLDS: dict[str, Callable[..., float]] = {"abs": abs, "min": min, "max": max}
_FOLDS |= {name: getattr(math, name) for name in [*ELEMENTARY, "sqrt"]}
# Lowering is written for xgpu's own WGSL, and fails on other code in all these ways.
LOWERING_ERRORS = (
    *(ArithmeticError, AssertionError, AttributeError, LookupError, StopIteration),
    *(TypeError, ValueError),
)


class UserOperations(Operations):
    """wgsl/types/user_operations.wgsl has the functions that only users' code comes to call."""

    def __init__(self) -> None:
        super().__init__()
        self.wide_labels: set[str] = set()

    def binary(self, symbol: str, a: Value, b: Value) -> Value:
        kind = common([a, b])
        if symbol == "%" and is_wide(kind):
            scalar = scalar_of(kind)
            operands = [coerced(a, kind), coerced(b, kind)]
            return self.each(f"truncated_remainder_{NAMES[scalar]}", operands, scalar)
        result = super().binary(symbol, a, b)
        if symbol == "/" and kind == "int" and a.constant is not None and b.constant:
            sign = -1 if a.constant * b.constant < 0 else 1
            return result._replace(constant=sign * (abs(a.constant) // abs(b.constant)))
        return result

    def builtin(self, name: str, arguments: list[Value]) -> Value:
        name, _, label = name.partition(MARK)
        constants = [value.constant for value in arguments]
        is_abstract = all(value.kind in ("int", "float") for value in arguments)
        if name in _FOLDS and is_abstract and None not in constants:
            # It stays abstract, and so takes the precision of what it meets.
            number = _FOLDS[name](*constants)
            kind = "int" if isinstance(number, int) else "float"
            return called(name, arguments, kind)._replace(constant=number)
        if name in ("length", "distance"):
            difference = arguments[0] if name == "length" else self.binary("-", *arguments)
            if not is_wide(difference.kind):
                return called(name, arguments, scalar_of(difference.kind))
            lanes = getattr(difference.kind, "lanes", 1)
            return called(f"length{lanes}_binary64", [difference], "f64")
        result = super().builtin(name, arguments)
        if label and is_wide(result.kind):
            self.wide_labels.add(label)
        return result
