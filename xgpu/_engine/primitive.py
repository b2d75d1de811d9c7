"""What a primitive is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, prod
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

from xgpu._compiler.expression import Node, cast
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View, common_shape
from xgpu._engine.tensors import Layout
from xgpu._runtime.dtypes import DType, NDArray
from xgpu._runtime.errors import Refused

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

Resolver: TypeAlias = Callable[..., tuple[Sequence[Any], Sequence[DType]]]
"""From the device and each argument's layout or type: more parameters, and each one's dtype."""


def largest_operand(*forms: Any) -> float:
    """The size of a call whose results are no larger than its operands."""
    return max([form.size for form in forms if type(form) is Layout], default=inf)


def broadcast_size(*forms: Any) -> float:
    """The size of an elementwise call."""
    shapes = [form.shape for form in forms if type(form) is Layout]
    is_one = shapes and shapes.count(shapes[0]) == len(shapes)
    return prod(shapes[0] if is_one else common_shape(*shapes))


def _require_plain(function: Callable[..., Any] | None) -> None:
    if getattr(function, "__closure__", None):
        raise TypeError(f"{function} is a closure, and a plan's key would miss what it captures")


class Primitive(Generic[_Arguments, _Result]):
    """An implementation and its NumPy equivalent, which take the same arguments.

    An argument is an array, a NumPy scalar, a device, or a hashable parameter. The implementation
    gets a view, a variable and the target in place of the first three, and so depends only on its
    plan's key. It writes down kernels, and gives a view, a tuple of them, or None.
    """

    def __init__(
        self,
        implementation: Callable[_Arguments, _Result] | None,
        host: Callable[..., Any] | None = None,
        *,
        writes: int = 0,
        composite: bool = False,
        blas: bool = False,
        resolve: Resolver | None = None,
        refused: Callable[[Refused], Exception] | None = None,
        size: Callable[..., float] = largest_operand,
        shortcut: Callable[..., Callable[..., Any] | None] | None = None,
        takes_scalars: bool = False,
        reads_first: bool = False,
        name: str = "",
    ) -> None:
        """`writes` says how many of the first arguments it changes.

        `size` gives the most elements that a call reads or makes in one array, from its arguments
        with layouts in place of arrays and types in place of scalars. Small calls run on the host.

        `shortcut` takes the same and then the resolved parameters. It may give a function of
        NumPy's that does just what `host` does, on the arguments as they are.

        With `takes_scalars`, a NumPy scalar means the same as a 0-d array, and spares its upload.

        With `reads_first`, no kernel of it both reads an operand and writes the target. So the two
        may share contents, and the engine makes no copy.

        A `composite` one runs at each call, on the arrays themselves. It adds no work of its
        own, but calls other primitives, and may read their results.

        With `blas`, it is a product or a factorisation of its arrays' last two axes.

        With `resolve`, Python's numbers are operands too, and the parameters that it gives come
        after the arguments.

        With `refused`, the host cannot stand in for it. It is compiled at the call, which raises
        the error that this gives if it cannot run.
        """
        if implementation is not None:
            _require_plain(implementation)
            _require_plain(host)
        self.implementation = implementation
        self.host = host
        self.writes = writes
        self.composite = composite
        self.blas = blas
        self.is_plain = not (composite or blas or implementation is None)
        """Whether a call on a device is just recorded."""
        self.resolve = resolve
        self.refused = refused
        self.size = size
        self.takes_scalars = takes_scalars
        self.needs_copies = bool(writes) and not reads_first
        """Whether other views of its target are copied before the call."""
        self.shortcut = shortcut
        self.name = name or getattr(implementation or host, "__name__", "")
        self.host_calls: dict[tuple[Any, ...], Any] = {}
        """Its recent `HostCall`s, by the forms of the arguments and the policy."""

    def __repr__(self) -> str:
        return f"<primitive {self.name}>"

    def __call__(self, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        """From another implementation: its work is added to the same draft, or is an inner call."""
        assert self.implementation is not None and not options
        for argument in arguments:
            target = argument.target if isinstance(argument, View) else argument
            if hasattr(target, "record_inner") and not self.composite:
                return target.record_inner(self, arguments)
        return self.implementation(*arguments, **options)


def primitive(
    host: Callable[..., Any] | None = None,
    *,
    writes: int = 0,
    composite: bool = False,
    blas: bool = False,
    size: Callable[..., float] = largest_operand,
) -> Callable[[Callable[_Arguments, _Result]], Primitive[_Arguments, _Result]]:
    """Declares an implementation. One with no `host` is only called by a composite one."""
    return lambda implementation: Primitive(
        implementation, host, writes=writes, composite=composite, blas=blas, size=size
    )


def cast_host(array: Any, dtype: DType) -> Any:
    """NumPy's cast, which like the kernel's drops an imaginary part without a warning."""
    if array.dtype is dtype:
        return array
    lossy = array.dtype.kind == "c" and dtype.kind not in "bc"
    return (array.real if lossy else array).astype(dtype, copy=False)


def _host_copy(x: NDArray, dtype: DType) -> NDArray:
    return cast_host(x, dtype).copy()


@primitive(_host_copy)
def c_order_copy(x: View, dtype: DType) -> View:
    """The engine's own primitive, for operands that overlap a target and for sparse downloads."""
    node: Node = cast(x, dtype)
    return stored(x.target, node, x.shape)
