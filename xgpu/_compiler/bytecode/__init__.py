"""Turns a lowered kernel into bytecode, and a short kernel that interprets it.

Compilers inline every call, and FXC takes time that grows with the square of the result: minutes
for the sine of a software float64. In wgsl/interpreter.wgsl each operation occurs once.
"""

from xgpu._compiler import library
from xgpu._compiler.bytecode.statements import Translation
from xgpu._compiler.syntax.declarations import declarations_of


def interpreted(source: str, binding: int) -> tuple[str, bytes]:
    """The kernel with an interpreter as its `run`, and the code that it expects at a binding.

    Raises `KernelError` for a source that the interpreter cannot run.
    """
    declarations = declarations_of(source)
    program = Translation(declarations).entry()
    run = library.render("interpreter", binding=binding, **program._asdict())
    others = [found.text for name, found in declarations.items() if name != "run"]
    return library.link("\n".join([*others, run]), int64=False, entry="main"), program.code
