"""Turns a lowered kernel into bytecode, and a short kernel that interprets it.

Compilers inline every call, and FXC takes time that grows with the square of the result: minutes
for the sine of a software float64. In wgsl/interpreter.wgsl each operation occurs once.
"""

from xgpu._compiler import library
from xgpu._compiler.bytecode.statements import Translation


def interpreted(source: str, binding: int) -> tuple[str, bytes]:
    """The kernel with an interpreter as its `run`, and the code that it expects at a binding."""
    translation = Translation(source)
    program = translation.entry()
    run = library.render("interpreter", binding=binding, **program._asdict())
    return translation.needed_by(run), program.code
