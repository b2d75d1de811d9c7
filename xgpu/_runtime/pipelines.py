"""Compiled shaders and their cache."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from xgpu._runtime.counters import totals
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.pace import Pace

if TYPE_CHECKING:
    from xgpu._runtime.native import NativeDevice

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the templates inside the package; a checkout holds them beside it.
WGSL = _PACKAGE / "wgsl" if (_PACKAGE / "wgsl").is_dir() else _PACKAGE.parent / "wgsl"
_CAPACITY = 2048


class Shader(NamedTuple):
    name: str
    source: str
    writable: tuple[bool, ...]
    """One flag per storage binding."""
    immediate_bytes: int
    """Zero when the parameters come from the uniform ring."""
    trusted: bool
    """Compile without naga's bounds and loop checks."""
    float64: bool = False
    table: bytes = b""
    """Constants that it reads from one more binding."""


class Pipeline:
    __slots__ = ("handle", "immediates", "layout", "pace")

    def __init__(self, handle: Any, layout: Any, immediates: bool, pace: Pace) -> None:
        self.handle = handle
        self.layout = layout
        self.immediates = immediates
        self.pace = pace


class PipelineCache:
    """The most recently used pipelines. Callers hold the device's lock."""

    def __init__(self, native: NativeDevice, kind: str) -> None:
        self._native, self._kind = native, kind
        self._entries: OrderedDict[Hashable, Pipeline | tuple[Refusal, str]] = OrderedDict()
        self._layouts: dict[tuple[tuple[bool, ...], bytes], Any] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable, generate: Callable[[], Shader]) -> Pipeline:
        """The pipeline for `key`, compiled from `generate()` if new. Refusals are kept too."""
        entry = self._entries.get(key)
        if entry is None:
            try:
                entry = self._compile(generate())
            except Refused as refused:
                entry = refused.refusal, refused.reason
            self._entries[key] = entry
            if len(self._entries) > _CAPACITY:
                self._entries.popitem(last=False)
        else:
            self._entries.move_to_end(key)
        if isinstance(entry, tuple):
            raise Refused(*entry)
        return entry

    def complaint(self, source: str) -> str | None:
        """What the compiler has against a source whose `main` binds nothing."""
        try:
            self._build(Shader("user's", source, (), 0, trusted=False))
        except Refused as refused:
            return refused.reason
        return None

    def _compile(self, shader: Shader) -> Pipeline:
        totals.compiles += 1
        return self._build(shader)

    def _build(self, shader: Shader) -> Pipeline:
        self._native.collect()
        try:
            bindings = shader.writable, shader.table
            if bindings not in self._layouts:
                self._layouts[bindings] = self._native.create_layout(*bindings)
            layout = self._layouts[bindings]
            handle = self._native.create_pipeline(
                shader.source, layout, shader.immediate_bytes, shader.trusted
            )
        except DeviceError as error:
            if self._native.lost is not None or isinstance(error, MemoryError):
                raise
            raise Refused(
                Refusal.FAILED, f"the {shader.name} shader was refused: {error}"
            ) from None
        return Pipeline(
            handle, layout, shader.immediate_bytes > 0, Pace(self._kind, shader.float64)
        )
