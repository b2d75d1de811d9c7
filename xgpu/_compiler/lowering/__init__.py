"""Rewrites WGSL that has 64-bit types into WGSL that has none.

Templates are written with `f64`, `u64` and `i64` and their bare operators. This holds each such
value as a pair of words, and turns each operation on one into a call of wgsl/types/binary64.wgsl
or of the integer pairs. All other text stays as it is.
"""

from functools import cache

from xgpu._compiler import library
from xgpu._compiler.lowering.operations import Lowering
from xgpu._compiler.syntax.declarations import (
    Declaration,
    declaration_of,
    declarations_of,
    scope_of,
)
from xgpu._compiler.syntax.resolver import Scope
from xgpu._compiler.syntax.tokens import SourceError
from xgpu._runtime.errors import Refusal, Refused


def _lowered(
    name: str, found: Declaration, uses: list[str], scope: Scope
) -> dict[str, Declaration]:
    """The declaration, and the helpers that it now calls."""
    meanings = map(scope.meaning, uses)
    if not (found.wide or any(meaning and meaning.has_wide for meaning in meanings)):
        return {name: found}
    lowering = Lowering(found.text)
    text = found.text[: found.tree.at] + lowering.text(scope.typed(found.tree))
    return {own: declaration_of(x) for own, x in {name: text, **lowering.helpers}.items()}


@cache
def _lowered_from_library(name: str, found: Declaration) -> dict[str, Declaration]:
    return _lowered(name, found, library.mentions(name, False), library.scope(False))


def lower(source: str, entry: str | None = None) -> str:
    """Links a source as `library.link` does, for an adapter with no 64-bit type."""
    own = declarations_of(source)
    scope = scope_of(own, library.scope(False))

    def rewrite(name: str, found: Declaration) -> dict[str, Declaration]:
        if name in own:
            return _lowered(name, found, found.tree.uses(), scope)
        return _lowered_from_library(name, found)

    try:
        return library.link(source, int64=False, entry=entry, rewrite=rewrite)
    except SourceError as error:
        raise Refused(Refusal.UNSUPPORTED, str(error)) from None
