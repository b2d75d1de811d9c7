"""The last function of a user's source, as a step of an expression."""

from dataclasses import dataclass
from functools import lru_cache

from xgpu._compiler.syntax.tokens import Token
from xgpu._compiler.syntax.types import Type, type_of
from xgpu._compiler.user.adapting import adapted, prefix_of
from xgpu._compiler.user.checking import checked
from xgpu._compiler.user.effort import Effort, effort_of
from xgpu._compiler.user.module import Module
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, NAMES, DType, complex_dtype
from xgpu._runtime.errors import KernelError
from xgpu._runtime.gpu import Gpu


@dataclass(frozen=True, eq=False)
class Function:
    """wgsl/user/function.wgsl has `call`, and a `result` for each output."""

    name: Token
    module: Module
    parameters: dict[str, DType]
    results: tuple[DType, ...]
    is_tuple: bool
    effort: Effort
    tag: str

    @property
    def call(self) -> str:
        return f"call_{self.tag}"

    def result(self, index: int) -> str:
        return f"result{index}_{self.tag}"


def _dtype(kind: Type, place: Token) -> DType:
    if kind.form == "scalar" and kind.dtype is not None:
        return kind.dtype
    part = kind.element.dtype if kind.element and kind.form == "vector" else None
    if kind.length == 2 and part is not None and part in (FLOAT32, FLOAT64):
        return complex_dtype(part)
    raise place.error(
        "this type is not a dtype; an elementwise function takes scalars and complex numbers, "
        "and returns one or a struct of them"
    )


@lru_cache(maxsize=256)
def function_of(gpu: Gpu, source: str) -> Function:
    """Raises `KernelError` unless the adapter can compile it."""
    prefix = prefix_of(source)
    module = Module(adapted(source, prefix, {}, ()))
    for declaration in module.declarations:
        is_bound = declaration.keyword == "var" and declaration.space != ["private"]
        if is_bound or "override" in declaration.attributes:
            raise declaration.name.error(
                "an elementwise function has no input but its parameters; add one, or use a Kernel"
            )
    module = checked(gpu, module)
    functions = [x for x in module.declarations if x.keyword == "fn"]
    if not functions:
        raise KernelError("the source has no function")
    last = functions[-1]
    if not (last.members and last.type):
        raise last.name.error("the last function must take a parameter, and return a value")
    parameters = {
        name.written: _dtype(type_of(kind, module.find), kind[0]) for _, name, kind in last.members
    }
    returned = type_of(last.type, module.find)
    results = {f".{x.name.text}": _dtype(kind, x.type[0]) for x, _, kind in returned.fields}
    results = results or {"": _dtype(returned, last.type[0])}
    tag = prefix.rstrip("_")
    whole = module.extended(
        "user/function",
        tag=tag,
        function=last.name.text,
        returned=returned.spelling,
        parameters=[NAMES[dtype] for dtype in parameters.values()],
        results=[(field, NAMES[dtype]) for field, dtype in results.items()],
        privates=module.variables("private"),
    )
    effort = effort_of(module, last.name.text)
    return Function(
        last.name, whole, parameters, tuple(results.values()), bool(returned.fields), effort, tag
    )
