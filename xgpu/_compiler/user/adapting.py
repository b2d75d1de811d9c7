"""The edits that make a user's source a module."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from xgpu._compiler.lowering.operations import literal
from xgpu._compiler.syntax.tokens import BLANKS, Edit, without_comments
from xgpu._compiler.syntax.tree import NOTHING, Node
from xgpu._compiler.user.limits import MAX_CHARACTERS, check_structure
from xgpu._compiler.user.module import PREFIX, Module
from xgpu._runtime.errors import KernelError

# The library holds these as bits or as pairs of words, on which WGSL's operators would be wrong.
_OWN_TYPES = {"float16": "float16_value", "int64": "i64", "uint64": "u64"}
_SHIFTS = ("<<", ">>", "<<=", ">>=")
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
    """The source as a module: its names get a prefix of their own, and its comments go."""
    if len(source) > MAX_CHARACTERS:
        raise KernelError(f"a source may have {MAX_CHARACTERS:,} characters, not {len(source):,}")
    origins = range(len(source) + 1)
    with Module(source, source, origins).reading():
        text = without_comments(source, keep_offsets=True)
    # naga's reports count lines by newlines, and expand tabs.
    module = Module(source, re.sub(f"(?!\n)[{BLANKS}]", " ", text), origins)
    check_structure(module)
    return module.edited(_renamings(module))


def with_overrides(module: Module, values: Mapping[str, str]) -> Module:
    """Turns each override into a constant. One with no default and no value becomes 1."""
    edits = []
    for x in [x for x in module.declarations if x.kind == "override"]:
        kind, default = module.type_of(x).spelling, x.parts[2]
        value = values.get(module.place(x).written, f"{kind}(1)" * (default is NOTHING))
        end = x.end - 1 if value else default.at
        edits.append((x.at, end, f"const {x.text}: {kind} = {value}"))
    return module.edited(edits)


def measured_arrays(module: Module) -> list[tuple[Node, str]]:
    """Each call of `arrayLength`, and the variable that it measures, if that is known."""
    typed = [module.typed(x) for x in module.declarations if "arrayLength" in x.uses()]
    calls = [x for whole in typed for x in whole.walk() if x.kind == "call" and x.parts[1:]]
    return [(x, x.parts[1].type.name) for x in calls if x.text == "arrayLength"]


def with_no_length(module: Module, empty: Collection[str]) -> Module:
    """Makes `arrayLength` give 0 for the arrays that are `empty`, since no binding is empty."""
    calls = [call for call, name in measured_arrays(module) if PREFIX.sub("", name) in empty]
    return module.edited([(call.at, call.end, "hidden_zero") for call in calls])


def _wide_edits(node: Node) -> Iterator[Edit]:
    scalar, is_call = node.type.scalar, node.kind == "call"
    is_computed = node.kind in ("call", "binary", "convert") and node.value is not None
    if is_computed and node.type.is_numeric and scalar not in ("i64", "u64"):
        # naga folds few expressions of f64, and takes some of abstract floats for f32.
        if np.isfinite(node.value).all():
            yield node.at, node.end, literal(node.type, node.value, lambda kind: kind.spelling)
    elif node.text in _SHIFTS and node.parts[0].type.has_wide and node.parts[1].value is None:
        # WGSL takes the count modulo 64, but naga's SPIR-V does not, and NVIDIA then gives 0.
        count = node.parts[1]
        yield count.at, count.at, f"({count.type.spelling}(63) & ("
        yield count.end, count.end, "))"
    elif is_call and scalar == "f64" and node.text in ELEMENTARY:
        yield node.at, node.parts[0].end, f"{ELEMENTARY[node.text]}_float64"
    elif is_call and "int64" in node.text and not PREFIX.match(node.text):
        # The library's 64-bit integers may be pairs of words.
        for x in [node, *[x for x in node.parts if x.kind == "convert"]]:
            if x.type.spelling in ("i64", "u64"):
                cast = f"bitcast<{x.type.scalar}>" if x is node else x.type.scalar
                yield from [(x.at, x.at, f"{cast}("), (x.end, x.end, ")")]


def with_wide_types(module: Module) -> Module:
    """Rewrites the 64-bit operations that wgpu or a driver lacks or gets wrong."""
    typed = map(module.typed, module.declarations if module.has_wide_types else ())
    nodes = [node for declaration in typed for node in declaration.walk() if node.has_wide]
    return module.edited([edit for node in nodes for edit in _wide_edits(node)])
