"""Renders the templates in wgsl/. A process that finds its kernels on disk never loads Jinja."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from xgpu._runtime import disk
from xgpu._runtime.dtypes import DTYPES
from xgpu._runtime.pipelines import WGSL
from xgpu._runtime.workers import Job

if TYPE_CHECKING:
    import jinja2

# What most programs need, in the order in which they do.
_COMMON = "types/*", "prelude", "elementwise/*", "reduce/*", "math/*"
_has_rendered = False


@cache
def _environment() -> jinja2.Environment:
    import jinja2

    # Compiling the templates takes longer than compiling a program's shaders, so Jinja keeps them
    # in a private temporary folder. It raises RuntimeError if that folder is not safe.
    compiled = None
    with suppress(OSError, RuntimeError):
        compiled = jinja2.FileSystemBytecodeCache() if disk.location() else None
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WGSL),
        bytecode_cache=compiled,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        cache_size=-1,
    )
    environment.globals.update(
        dtypes=[(dtype.name, dtype.kind) for dtype in DTYPES],
        integers=[(d.name, 8 * d.itemsize, d.kind == "i") for d in DTYPES if d.kind in "iu"],
        zip=zip,
    )
    return environment


def _template(name: str) -> jinja2.Template:
    environment = _environment()
    try:
        return environment.get_template(name)
    except Exception:
        if environment.bytecode_cache is None:
            raise
    # Jinja does not survive every damaged file of its cache, nor a full disk.
    environment.bytecode_cache = None
    return environment.get_template(name)


def render(template: str, **constants: Any) -> str:
    """The text of wgsl/`template`.wgsl."""
    global _has_rendered
    _has_rendered = True
    return _template(f"{template}.wgsl").render(constants)


def _load_common() -> None:
    for pattern in _COMMON:
        for path in sorted(WGSL.glob(f"{pattern}.wgsl")):
            if _has_rendered:
                return  # From here on it would only take the GIL from the program.
            _template(path.relative_to(WGSL).as_posix())


@cache
def load_ahead() -> None:
    """If the cache is new, have a thread load templates while the driver opens a device."""
    if disk.load(key := disk.key_of("used")) is None:
        disk.store(key, True)
        _environment()  # An import on the thread would be left half done in a forked child.
        Job(_load_common)
