"""The edits that make a user's source a module."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping

from xgpu._compiler.lowering.operations import literal
from xgpu._compiler.syntax.tokens import BLANKS, Edit, without_comments
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.user.limits import check_length, check_structure
from xgpu._compiler.user.module import PREFIX, Module

# The library holds these as bits or as pairs of words, on which WGSL's operators would be wrong.
_OWN_TYPES = {"float16": "float16_value", "int64": "i64", "uint64": "u64"}
_SAME_NAMES = "exp exp2 log log2 pow sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh"
ELEMENTARY = {name: name for name in [*_SAME_NAMES.split(), "atanh"]}
"""The builtins that naga accepts and no driver has for float64, and their names in the library."""
ELEMENTARY |= {"degrees": "rad2deg", "radians": "deg2rad"}


def prefix_of(source: str) -> str:
    return f"user{hashlib.sha256(repr((source,)).encode()).hexdigest()[:12]}_"


def _renamings(module: Module) -> Iterator[Edit]:
    """Local names get the prefix too, so that none hides a name that lowering brings in."""
    prefix = prefix_of(module.source)
    for node in [node for declaration in module.declarations for node in declaration.walk()]:
        end = node.at + len(node.text)
        if node.kind == "local" or (node.kind == "name" and node.text in module.named):
            yield node.at, end, prefix + node.text
        elif node.kind == "name" and node.text in _OWN_TYPES:
            yield node.at, end, _OWN_TYPES[node.text]
        elif node.kind == "directive" and node.text == "enable":
            for word in [word for word in node.parts if word.text != "subgroups"]:
                raise module.place(word).error(
                    "xgpu enables no extension of WGSL; for half precision, use the type `float16`"
                )


def module_of(source: str) -> Module:
    """With names of its own, and no comments."""
    check_length(source)
    origins = range(len(source) + 1)
    with Module(source, source, origins).reading():
        text = without_comments(source, keep_offsets=True)
    # naga's reports count lines by newlines, and expand tabs.
    module = Module(source, re.sub(f"(?!\n)[{BLANKS}]", " ", text), origins)
    check_structure(module)
    return module.edited(_renamings(module))


def with_overrides(module: Module, values: Mapping[str, str]) -> Module:
    """With each override as a constant. One with no default and no value is 1."""
    edits = []
    for x in [x for x in module.declarations if x.kind == "override"]:
        kind, default = module.type_of(x).spelling, x.parts[2]
        value = values.get(module.place(x).written, f"{kind}(1)" * (default is NOTHING))
        end = x.end - 1 if value else default.at
        edits.append((x.at, end, f"const {x.text}: {kind} = {value}"))
    return module.edited(edits)


def _calls(module: Module, functions: Collection[str]) -> Iterator[Node]:
    """The typed calls of some functions. Only the declarations that have one are typed."""
    for declaration in module.declarations:
        if any(name in functions for name in declaration.uses()):
            nodes = module.typed(declaration).walk()
            yield from (x for x in nodes if x.kind == "call" and x.text in functions)


def measured_arrays(module: Module) -> list[tuple[Node, str]]:
    """Each call of `arrayLength`, and the variable that it measures, if that is known."""
    return [(x, x.parts[1].type.name) for x in _calls(module, ["arrayLength"]) if x.parts[1:]]


def with_no_length(module: Module, empty: Collection[str]) -> Module:
    """The arrays that are `empty` have a length of 0, which no binding can."""
    calls = [call for call, name in measured_arrays(module) if PREFIX.sub("", name) in empty]
    return module.edited([(call.at, call.end, "hidden_zero") for call in calls])


def with_library_calls(module: Module) -> Module:
    """Elementary functions of float64 call the library, whose int64 and uint64 are i64 and u64."""
    if not module.has_wide_types:
        return module
    used = {name for x in module.declarations for name in x.uses()} - module.named.keys()
    edits: list[Edit] = []
    for call in _calls(module, {name for name in used if name in ELEMENTARY or "int64" in name}):
        if call.text not in ELEMENTARY:
            for node in [call, *[x for x in call.parts if x.kind == "convert"]]:
                if node.type.spelling in ("i64", "u64"):
                    cast = f"bitcast<{node.type.scalar}>" if node is call else node.type.scalar
                    edits += [(node.at, node.at, f"{cast}("), (node.end, node.end, ")")]
        elif call.type.scalar == "f64" and call.value is not None:
            edits.append((call.at, call.end, literal(call.type, call.value, lambda x: x.spelling)))
        elif call.type.scalar == "f64":
            edits.append((call.at, call.parts[0].end, f"{ELEMENTARY[call.text]}_float64"))
    return module.edited(edits)
