"""For the few functions where the standard and NumPy give the same call different meanings."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def numpy_form_of(function: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """Marks what runs in place of `function` when the call is made through NumPy."""

    def mark(form: _Function) -> _Function:
        function._numpy_form = form  # type: ignore[attr-defined]
        return form

    return mark
