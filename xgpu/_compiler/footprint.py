"""The workgroup memory that a linked kernel declares. wgpu does not hold it to the limit."""

import re
from collections.abc import Iterable

from xgpu._compiler.syntax.declarations import Declaration
from xgpu._compiler.syntax.tokens import made
from xgpu._compiler.syntax.types import Type, type_of
from xgpu._compiler.view import ceil_div

_VARIABLE = re.compile(r"var<workgroup> *\w+: *([^;]+);")


def holds_bool(kind: Type) -> bool:
    """NVIDIA gives a bool one byte of workgroup memory, and then stores four."""
    return any(inner.dtype is not None and inner.dtype.kind == "b" for inner in kind.within())


def bytes_of(variables: Iterable[Type]) -> int:
    """As WebGPU counts them: each variable takes a multiple of 16."""
    return sum([ceil_div(kind.size, 16) * 16 for kind in variables])


def workgroup_bytes(source: str) -> int:
    def find(name: str) -> Declaration | None:
        pattern = rf"(?:alias|const) {name}\b[^;]*;|struct {name}\b[^}}]*\}}"
        found = re.search(pattern, source)
        return Declaration({}, made(found[0])) if found else None

    variables = [type_of(made(kind), find) for kind in _VARIABLE.findall(source)]
    assert not any(map(holds_bool, variables)), "keep bools in workgroup memory as u32"
    return bytes_of(variables)
