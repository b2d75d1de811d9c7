"""What some adapters need of a kernel that holds users' modules."""

from functools import lru_cache

from xgpu._compiler.syntax.declarations import Declaration, declarations_of
from xgpu._compiler.syntax.tokens import edited
from xgpu._compiler.syntax.tree import Node
from xgpu._compiler.user.module import Module
from xgpu._runtime.adapters import DeviceInfo

_BEYOND_THE_INTERPRETER = ("mat", "modf", "frexp", "atomicCompare", "subgroup", "quad")


def for_backend(source: str, info: DeviceInfo) -> str:
    """On Direct3D 12, naga defines a helper twice for a type that has two names.

    A user may spell out a type that the library has an alias for, so every one is spelt out.
    """
    if info.backend != "D3D12":
        return source
    declarations = declarations_of(source)
    aliases = {name: x for name, x in declarations.items() if x.tree.kind == "alias"}

    def spelt(found: Declaration, whole: Node, start: int = 0) -> str:
        named = [
            (x, aliases[x.text]) for x in whole.walk() if x.kind == "name" and x.text in aliases
        ]
        edits = [(x.at, x.end, spelt(y, y.tree.parts[2], y.tree.parts[2].at)) for x, y in named]
        return edited(found.text, edits, start, whole.end)

    return "\n".join([spelt(x, x.tree) for name, x in declarations.items() if name not in aliases])


@lru_cache(maxsize=256)
def is_interpretable(module: Module, info: DeviceInfo) -> bool:
    """Whether it may become bytecode.

    The interpreter checks no index into a thread's own variables. Each of its instructions is a
    turn of a loop, of which lavapipe allows few; and there it stops at the first barrier of a
    workgroup of four threads.
    """
    memory = {x.text for x in module.variables("storage")}
    for node in [node for declaration in module.declarations for node in declaration.walk()]:
        is_unchecked = node.kind == "index" and not (
            node.parts[0].text in memory or node.parts[1].kind == "literal"
        )
        is_name = node.kind == "name"
        if (
            is_unchecked
            or (node.kind == "loop" and info.kind == "software")
            or (
                is_name
                and (node.text.startswith(_BEYOND_THE_INTERPRETER) or "Barrier" in node.text)
            )
        ):
            return False
    return not module.variables("workgroup")
