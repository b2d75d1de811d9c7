"""Links in the library declarations that a kernel uses.

WGSL has neither imports nor overloading. A kernel calls `add_float32` or `exp_complex64`, and
`link` appends them, and theirs in turn, from wgsl/types/, wgsl/math/ and wgsl/special/.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache

from xgpu._compiler.syntax.declarations import Declaration, declaration_of, texts_of
from xgpu._compiler.syntax.resolver import Scope
from xgpu._compiler.templates import render as render
from xgpu._runtime import disk
from xgpu._runtime.errors import Refusal, Refused
from xgpu._runtime.pipelines import WGSL

_FLOATING = ("_float32", "_float64", "_complex64", "_complex128")


@cache
def _texts(folder: str, int64: bool) -> dict[str, str]:
    found: dict[str, str] | None = disk.load(key := disk.key_of("library", folder, int64))
    if found is None:
        found = {}
        for path in sorted((WGSL / folder).glob("*.wgsl")):
            found |= texts_of(render(f"{folder}/{path.stem}", int64=int64))
        disk.store(key, found)
    return found


@lru_cache(maxsize=8192)
def declaration(name: str, int64: bool) -> Declaration | None:
    """The library's declaration of a name; `int64` says that 64-bit integers are native."""
    text = _texts("types", int64).get(name)
    # Every name of the math has an underscore, and no builtin of WGSL does.
    text = text or (_texts("math", int64).get(name) if "_" in name else None)
    text = text or (_texts("special", int64).get(name) if name.endswith(_FLOATING) else None)
    return declaration_of(text) if text else None


def mentions(name: str, int64: bool) -> list[str]:
    """The names that a declaration of the library may use.

    One of wgsl/types/ uses the math only by calling it, so its other names are not looked up there.
    """
    found, types = declaration(name, int64), _texts("types", int64)
    names = found.names if found else []
    return [x for x in names if name not in types or x in types or (found and x in found.calls)]


@cache
def scope(int64: bool) -> Scope:
    return Scope(lambda name: found.header if (found := declaration(name, int64)) else None)


def _unsupported(functions: Iterable[str]) -> Refused:
    return Refused(Refusal.UNSUPPORTED, f"no WGSL function {', '.join(sorted(functions))}")


def require(function: str, *, int64: bool) -> None:
    if declaration(function, int64) is None:
        raise _unsupported([function])


def link(
    source: str,
    *,
    int64: bool,
    entry: str | None = None,
    rewrite: Callable[[str, Declaration], Mapping[str, Declaration]] | None = None,
) -> str:
    """`source` with every library declaration that it needs; `int64` says those are native.

    With an `entry`, it keeps only what that function needs, and refuses a call of a function that
    the library lacks. `rewrite` gives the declarations that take the place of each.
    """
    own, known = texts_of(source), _texts("types", int64)
    wanted = [name for name in own if entry in (None, name) or not name.isidentifier()]
    linked: dict[str, Declaration] = {}
    for folder in ("math", "special", None):
        # Names that are met on the way join this list.
        for name in wanted:
            if name not in linked and (name in own or name in known):
                found = declaration_of(own[name]) if name in own else declaration(name, int64)
                assert found is not None
                made = rewrite(name, found) if rewrite else {name: found}
                linked.update(made)
                wanted += [used for new in made.values() for used in new.names]
        calls = {name for found in linked.values() for name in found.calls if "_" in name}
        missing = calls - linked.keys() - {"workgroup_size", "const_assert"}
        if not missing or folder is None:
            break
        # These are large, so only the programs that call them pay for rendering them.
        known = known | _texts(folder, int64)
    if missing and entry:
        raise _unsupported(missing)
    return "\n".join([found.text for found in linked.values()])


def uses_wide_division(linked: str) -> bool:
    """The library divides 64-bit integers in this one function."""
    return "quotient_uint64" in texts_of(linked)


def uses_float64(linked: str) -> bool:
    return any("f64" in declaration_of(text).wide for text in texts_of(linked).values())
