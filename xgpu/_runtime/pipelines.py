"""Pipelines, which compile on threads, and their cache."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from xgpu._runtime import disk
from xgpu._runtime.adapters import DeviceInfo
from xgpu._runtime.counters import totals
from xgpu._runtime.errors import DeviceError, Refusal, Refused
from xgpu._runtime.pace import Pace
from xgpu._runtime.workers import Job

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
    key: str = ""
    """Where the cache on disk keeps it, once it has compiled."""
    is_proven: bool = False
    """Whether it comes from there."""


def _load(key: str) -> Shader | None:
    if (entry := disk.load(key)) is None:
        return None
    name, source, writable, immediate_bytes, trusted, float64, table = entry
    fields = name, source, tuple(writable), immediate_bytes, trusted, float64, bytes.fromhex(table)
    return Shader(*fields, key, is_proven=True)


def _store(shader: Shader) -> None:
    if not shader.is_proven:
        disk.store(shader.key, [*shader[:6], shader.table.hex()])


@contextmanager
def _refusing(native: NativeDevice, shader: Shader) -> Iterator[None]:
    """An error of wgpu's in the block is a refusal, unless it is the device's or the memory's."""
    try:
        yield
    except DeviceError as error:
        if native.lost is not None or isinstance(error, MemoryError):
            raise
        raise Refused(Refusal.FAILED, f"the {shader.name} shader was refused: {error}") from None


class Pipeline:
    """It can be bound and queued at once. Its handle is None until the driver has compiled it."""

    def __init__(self, handle: Any, layout: Any, immediates: bool, pace: Pace) -> None:
        self.handle = handle
        self.layout = layout
        self.immediates = immediates
        self.pace = pace
        self.key = self.source = ""
        """Its shader's key in the cache on disk, and its WGSL."""
        self.refusal: tuple[Refusal, str] | None = None
        self._origin: tuple[NativeDevice, Shader] | None = None
        self._job: Job | None = None

    def start(self, native: NativeDevice, shader: Shader, aside: Callable[[], Any] | None) -> None:
        """`aside` gives the handle, or None, on another thread. Without it, compile now."""

        def compile_aside() -> None:
            if aside is not None and (handle := aside()) is not None:
                self.handle, self._origin = self.handle or handle, None
                _store(shader)

        self.key, self.source, self._origin = shader.key, shader.source, (native, shader)
        if aside is None:
            self.finish()
        else:
            self._job = Job(compile_aside)

    @property
    def is_compiling(self) -> bool:
        return self.handle is None and self._job is not None and not self._job.is_over

    @property
    def is_doubtful(self) -> bool:
        """Whether the driver may yet refuse it, as far as is known."""
        origin = self._origin
        return origin is not None and not origin[1].is_proven

    def finish(self) -> Any:
        """Wait for the handle. The caller holds the device's lock. May raise `Refused`."""
        if self.handle is None and self._job is not None:
            self._job.wait()
        if self.refusal is not None:
            raise Refused(*self.refusal)
        # What failed on a thread is tried again here, where its errors can be handled.
        if (origin := self._origin) is not None:
            native, shader = origin
            try:
                with _refusing(native, shader):
                    handle = native.create_pipeline(
                        shader.source, self.layout, shader.immediate_bytes, shader.trusted
                    )
            except Refused as refused:
                self.refusal = refused.refusal, refused.reason
                raise
            self.handle, self._origin = self.handle or handle, None
            _store(shader)
        return self.handle


class PipelineCache:
    """The most recently used pipelines. Callers hold the device's lock."""

    def __init__(
        self, native: NativeDevice, info: DeviceInfo, context: Callable[[], object]
    ) -> None:
        """`context` gives all that a shader depends on, apart from its key and the code."""
        self._native, self._kind, self._context = native, info.kind, context
        self._entries: OrderedDict[Hashable, Pipeline | tuple[Refusal, str]] = OrderedDict()
        self._named: dict[str, Pipeline] = {}
        """The same, by their keys on disk."""
        self._layouts: dict[tuple[tuple[bool, ...], bytes], Any] = {}
        # OpenGL has one context, which a compile would keep from the submissions.
        self.uses_threads = native.compiles_aside and info.backend != "OpenGL"
        self.parses_at_once = True
        """Whether a new shader that is no valid WGSL is refused by `get`, and not only later."""
        self.unfinished: list[Pipeline] = []
        """All that have no handle, and perhaps some that have got it since `sweep`."""
        self.provisional: list[Pipeline] = []
        """Those that `confirm` waits for."""
        self.disproved: Pipeline | None = None
        """The latest of them that was refused."""

    def __len__(self) -> int:
        return len(self._entries)

    def disk_key(self, *parts: object) -> str:
        return disk.key_of(self._context(), *parts)

    def get(self, key: Hashable, generate: Callable[[], Shader]) -> Pipeline:
        """The pipeline for `key`, which may still be compiling. Refusals are kept too.

        `generate` gives the shader, unless an earlier process has left it on disk. The `repr` of
        the key must show all that it depends on.
        """
        entry = self._entries.get(key)
        if entry is None:
            name = self.disk_key(key)
            try:
                entry = self.stored(name) or self._compile(generate()._replace(key=name))
            except Refused as refused:
                entry = refused.refusal, refused.reason
            self._entries.pop(name, None)
            self._keep(key, entry)
        else:
            with suppress(KeyError):  # A finalizer or a signal handler may have evicted it.
                self._entries.move_to_end(key)
        if isinstance(entry, tuple):
            raise Refused(*entry)
        if entry.refusal is not None:
            raise Refused(*entry.refusal)
        return entry

    def stored(self, name: str) -> Pipeline | None:
        """The pipeline of a key on disk, if this process or an earlier one has generated it."""
        pipeline = self._named.get(name)
        if pipeline is None and (shader := _load(name)) is not None:
            self._keep(name, pipeline := self._compile(shader))
        return pipeline

    def _keep(self, key: Hashable, entry: Pipeline | tuple[Refusal, str]) -> None:
        self._entries[key] = entry
        if isinstance(entry, Pipeline) and entry.key:
            self._named[entry.key] = entry
        if len(self._entries) > _CAPACITY:
            _, oldest = self._entries.popitem(last=False)
            if isinstance(oldest, Pipeline):
                self._named.pop(oldest.key, None)

    def sweep(self) -> bool:
        """Says whether some pipeline has no handle."""
        unfinished = self.unfinished
        while unfinished and (last := unfinished[-1]).handle is not None:
            if unfinished and unfinished[-1] is last:
                del unfinished[-1]
        return bool(unfinished)

    def confirm(self) -> None:
        while firsts := self.provisional[:1]:
            first = firsts[0]
            try:
                first.finish()
            except Refused:
                self.disproved = first
            self.provisional = [other for other in self.provisional if other is not first]

    def complaint(self, source: str) -> str | None:
        """What the compiler has against a source whose `main` binds nothing."""
        try:
            self._build(Shader("user's", source, (), 0, trusted=False), at_once=True)
        except Refused as refused:
            return refused.reason
        return None

    def _compile(self, shader: Shader) -> Pipeline:
        totals.compiles += 1
        return self._build(shader, at_once=not self.uses_threads)

    def _build(self, shader: Shader, at_once: bool) -> Pipeline:
        native, aside = self._native, None
        native.collect()
        with _refusing(native, shader):
            bindings = shader.writable, shader.table
            if bindings not in self._layouts:
                self._layouts[bindings] = native.create_layout(*bindings)
            layout = self._layouts[bindings]
            if not at_once:
                parses = self.parses_at_once and not shader.is_proven
                aside = native.prepare_pipeline(
                    shader.source, layout, shader.immediate_bytes, shader.trusted, parses
                )
        pace = Pace(self._kind, shader.float64)
        pipeline = Pipeline(None, layout, shader.immediate_bytes > 0, pace)
        pipeline.start(native, shader, aside)
        self.unfinished.append(pipeline)
        return pipeline
