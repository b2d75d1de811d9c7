"""Rewrites linked WGSL that has 64-bit types into WGSL that has none.

Templates are written with `f64`, `u64` and `i64` and their bare operators. This infers the type
of every expression, holds each such value as a pair of words, and turns each operation on one
into a call of wgsl/types/binary64.wgsl or of the integer pairs, which the linker then adds.
"""

from xgpu._compiler.lowering.declarations import Lowering


def lower(source: str) -> str:
    """The source must have no comments, and be linked for an adapter without 64-bit integers."""
    return Lowering(source).module()
