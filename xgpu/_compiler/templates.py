"""Renders the templates in wgsl/. Jinja is loaded while the first device opens."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from xgpu._runtime import disk
from xgpu._runtime.dtypes import DTYPES
from xgpu._runtime.pipelines import WGSL
from xgpu._runtime.workers import Job

if TYPE_CHECKING:
    import jinja2

# What most kernels need, and then the library, which is on disk unless the cache is new.
_COMMON, _LIBRARY = ("prelude", "elementwise/*", "reduce/*"), ("types/*", "math/*")
_loads_ahead = True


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
    global _loads_ahead
    _loads_ahead = False  # From here on the thread would only take the GIL from the program.
    return _template(f"{template}.wgsl").render(constants)


def _load(*patterns: str) -> None:
    _environment()
    for pattern in patterns:
        for path in sorted(WGSL.glob(f"{pattern}.wgsl")):
            if not _loads_ahead:
                return
            _template(path.relative_to(WGSL).as_posix())


@contextmanager
def loading_ahead() -> Iterator[None]:
    """Load Jinja and templates on a thread, during a block that mostly waits for the driver.

    Otherwise the first kernel that is not on disk would pay for that, perhaps in a warm loop.
    """
    global _loads_ahead
    if _environment.cache_info().currsize:
        yield
    elif disk.load(key := disk.key_of("used")) is None:
        # Every kernel will be rendered, so the thread goes on until the first one is.
        disk.store(key, True)
        _environment()
        Job(lambda: _load(_LIBRARY[0], *_COMMON, *_LIBRARY[1:]))
        yield
    else:
        job = Job(lambda: _load(*_COMMON))
        try:
            yield
        finally:
            # A child that was forked during the import would find it half done.
            _loads_ahead = False
            job.wait()
