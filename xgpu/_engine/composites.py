"""Runs a composite primitive: one that calls others, and may read their results in between."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xgpu._compiler.view import View, checked_size
from xgpu._engine.devices import Device
from xgpu._engine.forms import kinds_of
from xgpu._engine.host import item_of, uploaded
from xgpu._engine.primitive import Primitive
from xgpu._engine.recording import record, require_one_device
from xgpu._engine.residence import WAIT_COST, Streak, cost_of, require_on_device
from xgpu._engine.tensors import AnyTensor, Contents, Layout, Tensor, Version, layout_of
from xgpu._engine.trace import Trace
from xgpu._runtime.dtypes import NDArray


class Composite:
    """The target of a composite primitive. It records each inner call as a call of its own."""

    def __init__(self, trace: Trace, op: str, device: Device) -> None:
        self.trace, self._op, self._device = trace, op, device
        self.info, self.segment_bytes = trace.gpu.info, trace.gpu.pool.segment_bytes
        self._disproved = trace.gpu.pipelines.disproved

    def confirm(self) -> None:
        """Raise `Refused` unless the inner calls so far can run, before anything relies on them.

        Until then their shaders compile side by side. The host cannot take over only one of them.
        """
        pipelines = self.trace.gpu.pipelines
        if pipelines.provisional:
            pipelines.confirm()
        if (disproved := pipelines.disproved) is not self._disproved and disproved is not None:
            self.trace.check_each_call()
            self.trace.flush(None)
            disproved.finish()

    def view(self, x: Tensor) -> View:
        view = x._view
        view.base = _Base(
            x._contents, self, x._layout if x._layout.writable and view.shape else None
        )
        return view

    def tensor(self, view: View, kind: type[AnyTensor]) -> AnyTensor:
        base, offset = view.base, view.offset * view.dtype.itemsize
        layout = base.layout
        # Most views are passed on as they came, and finding a layout takes long.
        is_same = layout and view.shape is layout.shape and view.strides is layout.strides
        if not is_same or view.dtype is not layout.dtype:
            layout = layout_of(self._device, view)
        return kind._at(base.contents, layout, offset)

    def allocate(self, nbytes: int) -> _Base:
        return _Base(self.trace.allocate(nbytes), self)

    def upload(self, array: NDArray) -> View:
        return self.adopt(uploaded(self.trace, array))

    def adopt(self, view: View) -> View:
        """From a view of contents."""
        return view.on(_Base(view.base, self))

    def version_of(self, view: View) -> Version:
        """Stands for the present values, which are on the device from now on."""
        if view.base.contents.on_host:
            require_on_device(self.trace, self.tensor(view, Tensor))
        return view.base.contents.current_version()

    def record_inner(self, primitive: Primitive[..., Any], arguments: Sequence[Any]) -> Any:
        given = [
            self.tensor(x, Tensor) if isinstance(x, View) else self._device if x is self else x
            for x in arguments
        ]
        results = record(self.trace, Tensor, self._op, primitive, self._device, given)
        if isinstance(results, tuple):
            return tuple(map(self.view, results))
        return results and self.view(results)

    def run(
        self, kind: type[Tensor], primitive: Primitive[..., Any], arguments: Sequence[Any]
    ) -> Any:
        require_one_device(self._op, self._device, arguments)
        given, trace = [], self.trace
        for x in arguments:
            if isinstance(x, Tensor):
                checked_size(x._layout.shape)
            given.append(
                self.view(x) if isinstance(x, Tensor) else self if x is self._device else x
            )
        with trace.lock:
            # It counts as one call, since the host could run it only as a whole.
            streak, trace.streak = trace.streak, Streak()
            try:
                results = primitive(*given)
                self.confirm()
            finally:
                trace.streak = streak
            streak.count(cost_of(primitive, kinds_of(primitive, arguments)) and WAIT_COST)
        if isinstance(results, tuple):
            return tuple([self._result(view, kind) for view in results])
        return results and self._result(results, kind)

    def _result(self, view: View, kind: type[AnyTensor]) -> AnyTensor:
        result = self.tensor(view, kind)
        if not view.shape:
            result._layout = result._layout.table.scalar
        return result


class _Base:
    __slots__ = ("contents", "layout", "target")

    def __init__(self, contents: Contents, target: Composite, layout: Layout | None = None) -> None:
        self.contents, self.target, self.layout = contents, target, layout


def read_item(view: View) -> Any:
    """In a composite primitive: the only element of a view, as a Python scalar."""
    composite = view.base.target
    # The read itself starts the kernels that are still only recorded, and waits for them all.
    item = item_of(composite.tensor(view, Tensor))
    composite.confirm()
    return item
