"""What becomes of a page that cannot be factored: an error that names it, or NaN."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from xgpu._api.arithmetic.elementwise import isnan
from xgpu._api.array import Array
from xgpu._api.linalg.matrices import page_error
from xgpu._api.operands import compute
from xgpu._engine.primitive import Primitive
from xgpu._primitives.linalg.failures import MatrixError, first_failure
from xgpu._runtime.dtypes import UINT32

_giving_nan = ContextVar("sparing", default=False)


@contextmanager
def failed_pages_as_nan() -> Iterator[None]:
    """Within it, `checked` and `require_finite` neither raise nor wait."""
    token = _giving_nan.set(True)
    try:
        yield
    finally:
        _giving_nan.reset(token)


def require_finite(op: str, singular_values: Array) -> None:
    """Raises for the first page that was not finite, and so has NaN for its singular values."""
    if _giving_nan.get() or not singular_values.size:
        return
    failed = isnan(singular_values[..., 0])
    if failed.any():
        raise page_error(op, failed.shape, int(failed.argmax()), "contains infs or NaNs")


def checked(
    op: str,
    problem: str | Callable[[int], str],
    primitive: Primitive[..., Any],
    a: Array,
    *others: Any,
    small: bool = False,
) -> tuple[Array, ...]:
    """The results of a factorisation, or an error that names the first page with the `problem`.

    The primitive's last argument says whether to give NaN instead. See `place` for `small`.
    """
    gives_nan = _giving_nan.get()
    try:
        results = compute(op, primitive, a, *others, gives_nan, small=small and not gives_nan)
        if isinstance(results, Array):
            return (results,)
        # A kernel that gives NaN for failed matrices returns no flag.
        if results[-1].dtype != UINT32:
            return results
        if not (word := int(results[-1])):
            return results[:-1]
        page = first_failure(word)
    except MatrixError as error:
        page = error.args[0]
    raise page_error(op, a.shape[:-2], page, problem if isinstance(problem, str) else problem(page))
