"""The workgroup memory that a linked kernel declares. wgpu does not hold it to the limit."""

from collections.abc import Iterable

from xgpu._compiler.syntax.declarations import declarations_of, scope_of
from xgpu._compiler.syntax.types import Type
from xgpu._compiler.view import ceil_div


def holds_bool(kind: Type) -> bool:
    """NVIDIA gives a bool one byte of workgroup memory, and then stores four."""
    return any(inner.scalar == "bool" for inner in kind.within())


def bytes_of(variables: Iterable[Type]) -> int:
    """As WebGPU counts them: each variable takes a multiple of 16."""
    return sum([ceil_div(kind.size, 16) * 16 for kind in variables])


def workgroup_bytes(source: str) -> int:
    own = declarations_of(source)
    scope = scope_of(own)
    trees = [found.tree for found in own.values() if "workgroup" in found.names]
    variables = [scope.typed(tree).type for tree in trees if tree.space == ["workgroup"]]
    assert not any(map(holds_bool, variables)), "keep bools in workgroup memory as u32"
    return bytes_of(variables)
