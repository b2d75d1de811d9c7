"""Adds calls of the templates of wgsl/ to a draft.

A template defines `fn run(group: u32, thread: u32)`. wgsl/prelude.wgsl gives it, for an access
`x`, the functions `x_load`, `x_store` and so on, and each parameter as `p.name`.
"""

from collections.abc import Hashable, Mapping

from xgpu._compiler.draft import THREADS, Access, Ends, Launch, Parameter, add
from xgpu._compiler.expression import Scalar
from xgpu._compiler.splitting import Walk, in_passes
from xgpu._compiler.view import View


def reads(view: View, *, wide: bool = False) -> Access:
    """Gives `x_load(i)`, where `i` counts elements from the view's offset and wraps when negative.

    `wide` adds `x_load4(i)`, for which the offset and `i` are multiples of 4.
    """
    return Access(view, "read", wide)


def writes(view: View, *, wide: bool = False) -> Access:
    """Gives the loads, and `x_store(i, value)`.

    `wide` adds `x_store4(i, values)`; each aligned group of four then belongs to one thread.
    """
    return Access(view, "write", wide)


def atomics(view: View) -> Access:
    """For uint32: also `x_atomic_add(i, value)`, which gives the old value; max, min, or, and."""
    return Access(view, "atomic", False)


def launch(
    template: str,
    constants: Mapping[str, Hashable],
    accesses: Mapping[str, Access],
    parameters: Mapping[str, Parameter],
    *,
    groups: int,
    threads: int = THREADS,
    scalars: Mapping[str, Scalar] | None = None,
    cost: int | None = None,
    trusted: bool = False,
    ends: Ends | None = None,
    walk: Walk | None = None,
) -> None:
    """Call wgsl/`template`.wgsl with `groups` workgroups.

    `constants` are the template's variables, and so part of its pipeline's key; `int64`, `fxc`
    and `threads` are always among them. An int parameter is the u32 `p.name`; a sequence is
    `p.name0`, `p.name1` and so on. A scalar is the function `name()`, of its dtype. `cost` is
    about the bytes moved plus a tenth of the arithmetic, and by default the views' bytes:
    a costly call is split into several dispatches. `trusted` drops the compiler's bounds
    checks, for kernels whose indices are proven in range. With a `walk`, its operands may span
    any number of buffers. A call that is refused adds nothing.
    """
    if not groups:
        return
    views = [access.view for access in accesses.values()]
    cost = sum([view.nbytes for view in views]) if cost is None else cost
    whole = Launch(
        template, constants, accesses, parameters, groups, cost, threads, scalars or {}, trusted
    )
    whole.ends = ends
    add_launch(whole, walk)


def add_launch(whole: Launch, walk: Walk | None = None) -> None:
    """Add a launch to the draft of its views, in passes if they span too many buffers."""
    for part in in_passes(whole, walk):
        add(whole.views()[0][0].target, part)
