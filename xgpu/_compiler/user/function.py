"""The last function of a user's source, as a step of an expression."""

from dataclasses import dataclass
from functools import lru_cache

from xgpu._compiler.effort import Effort
from xgpu._compiler.syntax.types import Type
from xgpu._compiler.user.adapting import module_of, prefix_of
from xgpu._compiler.user.checking import checked
from xgpu._compiler.user.limits import bounded_effort
from xgpu._compiler.user.module import Module, Place
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, NAMES, DType, complex_dtype
from xgpu._runtime.errors import KernelError
from xgpu._runtime.gpu import Gpu


@dataclass(frozen=True, eq=False)
class Function:
    """wgsl/user/function.wgsl has `call`, and a `result` for each output."""

    name: Place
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


def _dtype(kind: Type, place: Place) -> DType:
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
    module = module_of(source)
    for x in module.declarations:
        if x.kind == "override" or (x.kind == "var" and x.space != ["private"]):
            raise module.place(x).error(
                "an elementwise function has no input but its parameters; add one, or use a Kernel"
            )
    module = checked(gpu, module)
    functions = [x for x in module.declarations if x.kind == "fn"]
    if not functions:
        raise KernelError("the source has no function")
    last, place = functions[-1], module.place
    _, result, _, *given = last.parts
    if not (given and result.text):
        raise place(last).error("the last function must take a parameter, and return a value")
    parameters = {
        place(x).written: _dtype(module.type_of(x.parts[1]), place(x.parts[1])) for x in given
    }
    returned = module.type_of(result)
    results = {
        f".{x.text}": _dtype(module.type_of(x.parts[1]), place(x.parts[1]))
        for x in module.fields_of(returned)
    } or {"": _dtype(returned, place(result))}
    tag = prefix_of(source).rstrip("_")
    whole = module.extended(
        "user/function",
        tag=tag,
        function=last.text,
        returned=module.text_of(result),
        parameters=[NAMES[dtype] for dtype in parameters.values()],
        results=[(field, NAMES[dtype]) for field, dtype in results.items()],
        privates=[
            (x.text, *map(module.text_of, x.parts[1:3])) for x in module.variables("private")
        ],
    )
    effort = bounded_effort(module, last)
    return Function(
        place(last), whole, parameters, tuple(results.values()), bool(returned.fields), effort, tag
    )
