"""Rewrites a user's source so that it can share a kernel with xgpu's code and with other users'."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping

from xgpu._compiler import library
from xgpu._compiler.syntax.declarations import Declaration, declarations_of
from xgpu._compiler.syntax.tokens import Token, closing, made, tokens_of

SCALAR_SPACES = ("uniform", "immediate", "push_constant")
PREFIX = re.compile(r"user[0-9a-f]{12}_")
# The library holds these as bits or as pairs of words, on which WGSL's operators would be wrong.
_OWN_TYPES = {"float16": "f32", "int64": "i64", "uint64": "u64"}
_RETURNS_PAIR = re.compile(r"fn [^{]*-> *(u?int64) *\{")


def prefix_of(*identity: object) -> str:
    return f"user{hashlib.sha256(repr(identity).encode()).hexdigest()[:12]}_"


def _renamed(tokens: list[Token], prefix: str, names: Collection[str]) -> list[Token]:
    """Locals of the same names are renamed too, which keeps their meaning."""
    texts, in_struct, renamed = ["", "", *[token.text for token in tokens], ""], False, []
    for index, token in enumerate(tokens):
        earlier, last, _, following = texts[index : index + 4]
        in_struct = token.text == "struct" or (in_struct and token.text != "}")
        is_own_word = (
            last in (".", "@")
            or (earlier, last) in [("builtin", "("), ("var", "<"), ("ptr", "<"), ("storage", ",")]
            or (in_struct and following == ":")
        )
        if token.text in names and not is_own_word:
            token = token._replace(text=prefix + token.text)
        elif token.text in _OWN_TYPES and not is_own_word:
            token = token._replace(text=_OWN_TYPES[token.text])
        renamed.append(token)
    return renamed


def _in_library_terms(tokens: list[Token]) -> Iterator[Token]:
    ends: set[int] = set()
    for at, token in enumerate(tokens):
        following = "".join([x.text for x in tokens[at + 1 : at + 2]])
        if token.text in ("++", "--") and following in (";", ")"):
            # This is the form that lowering knows.
            yield from token.replaced(f"{token.text[0]}= 1")
            continue
        is_call = following == "(" and "_" in token.text and not PREFIX.match(token.text)
        declared = library.declaration(token.text) if is_call else None
        if declared and (pair := _RETURNS_PAIR.match(declared)):
            yield from token.replaced(f"bitcast<{_OWN_TYPES[pair[1]]}>(")
            ends.add(closing(tokens, at + 1))
        # The linker takes a name that touches its bracket for one of the library's.
        yield token._replace(is_tight=declared is not None)
        if at in ends:
            yield token


def _as_constant(declaration: Declaration, value: str | None) -> list[Token]:
    """Until it is given, an override with no default is 1."""
    keyword, *rest = declaration.tokens
    if value is None and declaration.value:
        return [*keyword.replaced("const"), *rest]
    given = made(value) if value else [*declaration.type, *made("(1)")]
    return [*keyword.replaced("const"), declaration.name, *made("="), *given, rest[-1]]


def _with_no_length(tokens: list[Token], empty: Collection[str]) -> Iterator[Token]:
    at = 0
    while at < len(tokens):
        match [token.text for token in tokens[at : at + 5]]:
            case ["arrayLength", "(", "&", name, ")"] if name in empty:
                yield from tokens[at].replaced("hidden_zero")
                at += 5
            case _:
                yield tokens[at]
                at += 1


def adapted(
    source: str, prefix: str, overrides: Mapping[str, str], empty: Collection[str]
) -> list[Declaration]:
    """The declarations under the prefix. Those of `overrides` get these values.

    The arrays that are `empty` have a length of 0, which no binding can.
    """
    tokens = tokens_of(source)
    written = declarations_of(tokens)
    for declaration in written:
        if declaration.keyword == "enable" and declaration.tokens[1].text != "subgroups":
            raise declaration.tokens[1].error(
                "xgpu enables no extension of WGSL; for half precision, use the type `float16`"
            )
    names = {
        x.name.text for x in written if x.name.text != x.keyword and x.name.text.isidentifier()
    }
    tokens = _renamed(list(_with_no_length(tokens, empty)), prefix, names)
    declarations = []
    for declaration in declarations_of(list(_in_library_terms(tokens))):
        if declaration.keyword == "override":
            tokens = _as_constant(declaration, overrides.get(declaration.name.written))
            declaration = Declaration({"override": [declaration.value, declaration.type]}, tokens)
        if declaration.keyword not in ("enable", "requires", "diagnostic"):
            declarations.append(declaration)
    return declarations
