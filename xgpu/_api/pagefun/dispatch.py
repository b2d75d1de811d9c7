"""`pagefun`: finds the function, lines up the page axes, and puts the matrix axes back."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np

from xgpu._api.arithmetic.ufuncs import ufunc
from xgpu._api.array import Array
from xgpu._api.checks import one_of
from xgpu._api.creation.matrices import eye
from xgpu._api.linalg.failures import failed_pages_as_nan
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.manipulation.strides import may_share_memory
from xgpu._api.operands import as_array, common_device
from xgpu._api.pagefun import elementwise_functions, matrix_functions
from xgpu._api.pagefun.stack_functions import form_for_stacks
from xgpu._api.promotion import dtype_or_weak, promote
from xgpu._api.publishing import unpublished
from xgpu._compiler.view import View
from xgpu._engine.devices import Device
from xgpu._engine.tasks import scalar_of
from xgpu._runtime.dtypes import Shape

_OP = "pagefun"
_PYTHON_SCALARS = (bool, int, float, complex)
_SPECIAL_MODULE = "xgpu.special"


def pagefun(
    func: str | Callable[..., Any],
    *arrays: Any,
    matrix_axes: Literal["first", "last"] = "first",
    on_error: Literal["raise", "nan"] = "raise",
) -> Any:
    """A function of matrices applied to every page, as in MATLAB: one array, or a tuple of them.

    The first two axes are the matrix and the others index pages; missing page axes are added on
    the right, and extents of 1 expand. With `matrix_axes="last"` the matrix is last, and they are
    added on the left. Either way a 0-d input is 1x1, and a 1-d input is a row.

    `func` is a MATLAB name such as "mtimes" or "@inv", or the xgpu function that stands for one,
    and has MATLAB's results: "chol" is upper triangular, and "svd" gives U, a diagonal S, and V.
    MATLAB's options follow the arrays, as in `pagefun("qr", a, "econ")`, and a transposing flag
    follows its own: `pagefun("mtimes", a, "transpose", b, "none")`.

    Another xgpu function that takes stacks, such as `linalg.eigh`, gets all the pages at once.
    Any other callable is called once for each page, with 2-d arrays. That is the slow way.

    A page that cannot be factored raises `LinAlgError`. With `on_error="nan"` its results are NaN
    instead, and the call does not wait for the device to find out.
    """
    one_of(_OP, "matrix_axes", matrix_axes, ("first", "last"))
    one_of(_OP, "on_error", on_error, ("raise", "nan"))
    if on_error == "nan":
        with failed_pages_as_nan():
            return _applied(func, arrays, matrix_axes == "first")
    return _applied(func, arrays, matrix_axes == "first")


def _applied(func: Any, arrays: Sequence[Any], first: bool) -> Any:
    name, function, kind = _resolve(func)
    flags: dict[int, str] = {}
    if kind == "matrix" and _arity(function).start == 2:
        arrays, flags = _without_flags(name, arrays)
    elif kind == "other" and (form := form_for_stacks(function, arrays)):
        function, arrays, kind = form[0], arrays[: form[1]], "stacks"
    values, options = _split_arguments(name, function, kind, arrays)
    operands = _operands(values, first, keeps_scalars=kind == "elementwise")
    shapes = [x.shape for x in operands if isinstance(x, Array)]
    rank = len(shapes[0])
    if kind == "elementwise":
        _common_extents(shapes, range(rank) if first else range(-rank, 0), values)
        return function(*operands)
    pages = _common_extents(shapes, range(2, rank) if first else range(-rank, -2), values)

    stacks = [_permuted(x, (*range(2, rank), 0, 1)) for x in operands] if first else operands
    if kind == "matrix":
        for index, flag in flags.items():
            stacks[index] = matrix_functions.TRANSPOSING[flag](stacks[index])
        try:
            result = function(*stacks, *options)
        except matrix_functions.MismatchError as problem:
            raise ValueError(f"{_OP}: {name}: {problem}: {_listed(values, flags)}") from None
    elif kind == "stacks":
        result = _all_at_once(function, stacks, pages)
    else:
        result = _page_by_page(function, stacks, pages)
    if not first:
        return result
    back = (rank - 2, rank - 1, *range(rank - 2))
    if isinstance(result, tuple):
        return tuple(_permuted(x, back) for x in result)
    return _permuted(result, back)


def _resolve(func: Any) -> tuple[str, Callable[..., Any], str]:
    """A name for errors, what to call, and its kind: "matrix", "elementwise" or "other"."""
    if isinstance(func, str):
        name = func.strip().removeprefix("@").lower()
        if name in matrix_functions.BY_NAME:
            return name, matrix_functions.BY_NAME[name], "matrix"
        if name in elementwise_functions.BY_NAME:
            return name, elementwise_functions.BY_NAME[name], "elementwise"
        raise ValueError(
            f"{_OP}: unknown function {func!r}; the matrix functions are "
            f"{', '.join(matrix_functions.BY_NAME)}, and the elementwise ones are "
            f"{', '.join(sorted(elementwise_functions.BY_NAME))}"
        )
    if not callable(func):
        raise TypeError(f"{_OP}: func must be a name or a callable, not {type(func).__name__}")
    if inspect.isfunction(func) or isinstance(func, ufunc):
        own = unpublished(func)
        if own in matrix_functions.NAME_OF:
            return _resolve(matrix_functions.NAME_OF[own])
        if own in elementwise_functions.NAMESPACE_FUNCTIONS:
            return func.__name__, elementwise_functions.NAMESPACE_FUNCTIONS[own], "elementwise"
        if func.__module__ == _SPECIAL_MODULE:
            return func.__name__, func, "elementwise"
    return "the function", func, "other"


def _without_flags(name: str, arguments: Sequence[Any]) -> tuple[list[Any], dict[int, str]]:
    """The arrays, and the flags that follow them, by the index of their array."""
    arrays: list[Any] = []
    flags: dict[int, str] = {}
    for argument in arguments:
        if not isinstance(argument, str):
            arrays.append(argument)
        elif not arrays or len(arrays) - 1 in flags:
            raise TypeError(f"{_OP}: {name}: the flag {argument!r} must follow an array")
        else:
            one_of(f"{_OP}: {name}", "a flag", argument.lower(), (*matrix_functions.TRANSPOSING,))
            flags[len(arrays) - 1] = argument.lower()
    return arrays, flags


def _split_arguments(
    name: str, function: Callable[..., Any], kind: str, arrays: Sequence[Any]
) -> tuple[Sequence[Any], Sequence[Any]]:
    """The arrays, and the options that follow them."""
    if not arrays:
        raise TypeError(f"{_OP}: no arrays were given for {name}")
    if kind in ("stacks", "other"):
        return arrays, ()
    counts = _arity(function)
    if len(arrays) not in counts:
        expected = f"{' or '.join(map(str, counts))} argument{'s' * (counts[-1] > 1)}"
        raise TypeError(f"{_OP}: {name} takes {expected}, not {len(arrays)}")
    count = counts.start if kind == "matrix" else len(arrays)
    if any(np.ndim(option) for option in arrays[count:]):
        raise TypeError(f"{_OP}: {name} takes one array, and then an option that is not an array")
    return arrays[:count], [x.lower() if isinstance(x, str) else x for x in arrays[count:]]


@cache
def _arity(function: Callable[..., Any]) -> range:
    """The numbers of positional arguments that a function takes, without `out`."""
    every = inspect.signature(function).parameters.values()
    positional = [p for p in every if p.kind < p.KEYWORD_ONLY and p.name != "out"]
    return range(sum(p.default is p.empty for p in positional), len(positional) + 1)


def _operands(values: Sequence[Any], first: bool, keeps_scalars: bool) -> list[Any]:
    """Arrays of one rank on one device. Python scalars take the precision of the others."""
    device = common_device(_OP, *values)
    if all(type(x) is Array and x.ndim == values[0].ndim >= 2 for x in values):
        return list(values)
    given = [x if type(x) in _PYTHON_SCALARS else _as_pages(x, device) for x in values]
    arrays = [x for x in given if isinstance(x, Array)]
    rank = max([x.ndim for x in arrays], default=2)
    operands = []
    for x in given:
        if not (isinstance(x, Array) or (keeps_scalars and arrays)):
            dtype = promote(device, *map(dtype_or_weak, [x, *arrays]))
            x = _as_pages(scalar_of(_OP, x, dtype), device)
        if isinstance(x, Array):
            x = reshaping.with_rank(x, rank, 0 if first else None)
        operands.append(x)
    return operands


def _as_pages(value: Any, device: Device) -> Array:
    return reshaping.with_rank(as_array(_OP, value, device), 2)


def _listed(values: Sequence[Any], flags: dict[int, str] | None = None) -> str:
    notes = {index: f" with {flag!r}" for index, flag in (flags or {}).items()}
    return " and ".join(f"{np.shape(x)}{notes.get(index, '')}" for index, x in enumerate(values))


def _permuted(x: Array, axes: Shape) -> Array:
    return x._viewed(View.permute, axes)


def _common_extents(shapes: Sequence[Shape], axes: range, values: Sequence[Any]) -> Shape:
    if len(set(shapes)) == 1:
        return tuple([shapes[0][axis] for axis in axes])
    extents = []
    for axis in axes:
        extent, *others = dict.fromkeys(shape[axis] for shape in shapes if shape[axis] != 1) or [1]
        if others:
            raise ValueError(
                f"{_OP}: extents {extent} and {others[0]} differ along axis {axis} of shapes "
                f"{_listed(values)}"
            )
        extents.append(extent)
    return tuple(extents)


def _all_at_once(function: Callable[..., Any], stacks: Sequence[Array], pages: Shape) -> Any:
    """As from the loop, the results are new arrays, in which a vector is a row."""

    def as_matrices(x: Array) -> Array:
        own = x.shape[len(pages) :]
        page = (1,) * (2 - len(own)) + own
        x = reshaping.reshape(x, x.shape[: len(pages)] + page)
        if x.shape == pages + page and not may_share_memory(x, stacks[0]):
            return x
        return reshaping.broadcast_to(x, pages + page).copy()

    results = function(*stacks)
    return tuple(map(as_matrices, results)) if isinstance(results, tuple) else as_matrices(results)


def _page_by_page(function: Callable[..., Any], stacks: Sequence[Array], pages: Shape) -> Any:
    device = stacks[0].device
    if 0 in pages:
        # Only a call can show the shapes of the results. Few functions refuse the identity.
        calls = [[eye(x.shape[-2], x.shape[-1], dtype=x.dtype, device=device) for x in stacks]]
    else:
        spread = [reshaping.broadcast_to(x, pages + x.shape[-2:]) for x in stacks]
        calls = [[x[index] for x in spread] for index in np.ndindex(pages)]
    results = [function(*arguments) for arguments in calls]
    rows = [
        [_result_page(x, device) for x in (r if isinstance(r, tuple) else (r,))] for r in results
    ]
    shapes = [[x.shape for x in row] for row in rows]
    for index, own in zip(np.ndindex(pages), shapes, strict=False):
        if own != shapes[0]:
            raise ValueError(
                f"{_OP}: the function gave shapes {shapes[0]} for the first page, "
                f"and {own} for the page at index {index}"
            )
    outputs = [
        reshaping.reshape(stack(parts)[: 0 if 0 in pages else None], pages + parts[0].shape)
        for parts in zip(*rows, strict=True)
    ]
    return tuple(outputs) if isinstance(results[0], tuple) else outputs[0]


def _result_page(value: Any, device: Device) -> Array:
    if value is None:
        raise TypeError(f"{_OP}: the function gave None, not a matrix")
    page = _as_pages(value, device)
    if page.ndim > 2:
        raise ValueError(f"{_OP}: the function gave shape {page.shape}, not a matrix")
    return page
