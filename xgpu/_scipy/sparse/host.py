"""Sparse matrices on their way to one of SciPy's own functions, and back."""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from xgpu._api.array import Array
from xgpu._api.on_host import has_dtype, leaves, mapped
from xgpu._api.operands import common_device
from xgpu._scipy.sparse.arguments import from_scipy, is_scipys
from xgpu._scipy.sparse.base import FORMATS, Sparse
from xgpu._scipy.sparse.indices import zeros

Runner = Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any], list[Any]], Any]


def _is_adoptable(x: Any) -> bool:
    # Asking SciPy first would import its sparse package for every borrowed function.
    is_sparse = type(x).__module__.startswith("scipy.sparse.") and is_scipys(x)
    return is_sparse and x.format in FORMATS and x.ndim <= 2 and has_dtype(x.dtype)


def with_matrices(
    run: Runner,
    op: str,
    theirs: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    written: list[Any],
) -> Any:
    """`run_on_host` or its like, for a call whose arguments or results may be sparse.

    A `LinearOperator` among the arguments becomes one of SciPy's.
    """
    given = list(leaves((arguments, tuple(options.values()))))
    matrices = {id(x): x for x in given if isinstance(x, Sparse)}
    values: list[Array] = [x._stored()[0] for x in matrices.values()]
    # An operator has no values. An empty array on its device puts the call under the policy.
    operators = {id(x): x for x in given if hasattr(type(x), "_for_scipy")}
    places = [zeros(0, x._device or common_device(op, *given)) for x in operators.values()]
    context = copy_context()

    def call(downloaded: list[Any], /, *arguments: Any, **options: Any) -> Any:
        pairs = zip(matrices.items(), downloaded, strict=False)
        lent = {key: x._on_host(data.copy()) for (key, x), data in pairs}
        lent |= {key: x._for_scipy(places[0].device, context) for key, x in operators.items()}
        plain, named = mapped(lambda x: lent.get(id(x), x), (arguments, tuple(options.values())))
        return theirs(*plain, **dict(zip(options, named, strict=True)))

    if matrices or operators:
        result = run(op, call, (values + places, *arguments), options, written)
    else:
        result = run(op, theirs, arguments, options, written)

    def adopted(x: Any) -> Any:
        return from_scipy(x, common_device(op, *values, *given)) if _is_adoptable(x) else x

    return mapped(adopted, result)
