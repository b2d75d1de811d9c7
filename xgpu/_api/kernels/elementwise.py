"""A function of WGSL as a function of arrays."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from xgpu._api.arithmetic.operators import operand_of
from xgpu._api.array import Array
from xgpu._api.checks import broadcast
from xgpu._api.kernels.checks import adapter_of, check_source, is_downward, refusal_error
from xgpu._api.operands import PLAIN, common_device
from xgpu._compiler.user.function import Function, function_of
from xgpu._engine.devices import Device, narrow
from xgpu._engine.placement import place
from xgpu._engine.primitive import Primitive
from xgpu._engine.tensors import Layout
from xgpu._primitives.user import map_function
from xgpu._runtime.dtypes import DType


def _resolve(
    function: Function, device: Device, *kinds: Any
) -> tuple[Sequence[Any], Sequence[DType]]:
    op = function.name.written
    for kind, (name, dtype) in zip(kinds, function.parameters.items(), strict=True):
        given = kind.dtype if isinstance(kind, Layout) else np.dtype(kind)
        if is_downward(given, dtype):
            raise TypeError(f"{op}: {name} is {dtype}, and a cast from {given} needs astype")
    broadcast(op, *[kind.shape for kind in kinds if isinstance(kind, Layout)])
    kept = tuple([narrow(device, dtype) for dtype in function.results])
    return (device, function, kept), list(function.parameters.values())


@lru_cache(maxsize=256)
def _primitive(function: Function) -> Primitive[..., Any]:
    refused = partial(refusal_error, function.name)
    return Primitive(
        map_function,
        resolve=partial(_resolve, function),
        refused=refused,
        name=function.name.written,
    )


def _in_order(function: Function, arguments: Sequence[Any], named: dict[str, Any]) -> list[Any]:
    names = list(function.parameters)
    rest = names[len(arguments) :]
    if len(arguments) > len(names) or named.keys() != {*rest}:
        given = ", ".join([f"{len(arguments)} by position", *named])
        raise TypeError(f"{function.name.written}: takes ({', '.join(names)}), but got {given}")
    return [*arguments, *[named[name] for name in rest]]


class Elementwise:
    """What `elementwise` gives."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._latest: tuple[Device, int, tuple[str, Primitive[..., Any]]] | None = None

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if self._latest and arguments and type(arguments[0]) is Array and not named:
            device = arguments[0]._layout.device
            if self._latest[:2] == (device, len(arguments)) and PLAIN.issuperset(
                map(type, arguments)
            ):
                return place(Array, *self._latest[2], device, arguments)
        device = common_device("elementwise", *arguments, *named.values())
        function = function_of(adapter_of("elementwise", device), self.source)
        op, primitive = function.name.written, _primitive(function)
        operands = [operand_of(op, x, device) for x in _in_order(function, arguments, named)]
        self._latest = device, len(operands), (op, primitive)
        return place(Array, op, primitive, device, operands)

    def __reduce__(self) -> tuple[Any, ...]:
        return elementwise, (self.source,)


def elementwise(source: str) -> Elementwise:
    """The last function of a WGSL source, as a function of arrays and scalars.

    Its operands are broadcast together, and cast to the types of its parameters, though never
    from complex to real, from float to integer or to bool. It fuses with the operations around it.

    Args:
        source: WGSL, which may use xgpu's dtypes and its math library, such as `exp_float32`.

    Returns:
        A callable that gives a new array, or a tuple of them if the function returns a struct.

    Raises:
        KernelError: If the source does not compile.

    Examples:
        >>> gap = ext.elementwise("fn gap(a: f32, b: f32) -> f32 { return abs(a - b); }")
        >>> gap(xp.arange(4, device="gpu"), 2.5).tolist()
        [2.5, 1.5, 0.5, 0.5]
    """
    check_source("elementwise", source, function_of)
    return Elementwise(source)
