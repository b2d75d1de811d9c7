"""The workgroup memory that a linked kernel declares. wgpu does not hold it to the limit."""

import re
from math import prod

from xgpu._compiler.view import ceil_div

_VARIABLE = re.compile(r"var<workgroup> *\w+: *([^;]+);")
_GENERIC = re.compile(r"(array|atomic|vec[234])<(.+?)(?:, *([^,<>]+))?>")
_SCALAR_BYTES = {"i32": 4, "u32": 4, "f32": 4, "i64": 8, "u64": 8, "f64": 8}


def _find(pattern: str, source: str) -> str | None:
    found = re.search(pattern, source)
    return found[1] if found else None


def _number(text: str, source: str) -> int:
    """A product of literals and named constants."""
    factors = [factor.strip() for factor in text.split("*")]
    return prod(
        int(factor.rstrip("u"))
        if factor[0].isdigit()
        else _number(_find(rf"const {factor} *= *([^;]+);", source) or "", source)
        for factor in factors
    )


def _layout(kind: str, source: str) -> tuple[int, int]:
    """The size and the alignment of a type."""
    # NVIDIA gives a bool one byte of workgroup memory, and then stores four.
    assert kind != "bool", "keep bools in workgroup memory as u32"
    if kind in _SCALAR_BYTES:
        return _SCALAR_BYTES[kind], _SCALAR_BYTES[kind]
    if generic := _GENERIC.fullmatch(kind):
        size, alignment = _layout(generic[2], source)
        if generic[1] == "array":
            return size * _number(generic[3], source), alignment
        size *= {"atomic": 1, "vec2": 2}.get(generic[1], 4)
        return size, size
    if alias := _find(rf"alias {kind} *= *([^;]+);", source):
        return _layout(alias, source)
    fields = _find(rf"struct {kind} *\{{([^}}]*)\}}", source)
    assert fields, f"{kind} is not a type"
    end, widest = 0, 1
    for field in re.split(r",? *\w+:", fields.strip(" ,\n"))[1:]:
        size, alignment = _layout(field.strip(" ,\n"), source)
        end, widest = ceil_div(end, alignment) * alignment + size, max(widest, alignment)
    return ceil_div(end, widest) * widest, widest


def workgroup_bytes(source: str) -> int:
    """As WebGPU counts them: each variable takes a multiple of 16."""
    return sum([ceil_div(_layout(kind, source)[0], 16) * 16 for kind in _VARIABLE.findall(source)])
