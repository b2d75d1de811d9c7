"""Runs the factorisations that can fail on a page, and names the first page that does."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from math import prod
from typing import Any

from xgpu._api.array import Array
from xgpu._api.linalg.matrices import LinAlgError, page_error
from xgpu._api.operands import compute
from xgpu._compiler.tape import replay
from xgpu._compiler.view import View
from xgpu._primitives.linalg.elimination import first_failure, flag_view
from xgpu._primitives.linalg.stacks import in_parts
from xgpu._runtime.dtypes import NDArray
from xgpu._runtime.memory import Storage

# Up to this order, one matrix is done sooner on the host, with the transfers both ways.
_HOST_ORDER = 64


def _is_small(a: Array, *others: Array) -> bool:
    single = 0 < a.size == a.shape[-1] ** 2
    return single and all(x.size <= _HOST_ORDER**2 for x in (a, *others))


class Fallible:
    """`kernel(flag, a, *others)` reports the pages of `a` that have the `problem`.

    `host` is NumPy's function, and `probe` one of `a` alone that fails on the same pages.
    """

    def __init__(
        self,
        problem: str,
        kernel: Callable[..., View],
        host: Callable[..., NDArray],
        probe: Callable[[NDArray], NDArray] | None = None,
    ) -> None:
        self._problem = problem
        self._kernel = kernel
        self._host = host
        self._probe = probe or host

    def run(self, op: str, *arrays: Array) -> Array:
        """The result, for arrays that are checked and promoted."""
        small = _is_small(*arrays)
        kernel, host = partial(self._on_device, op, small), partial(self._on_host, op)
        return compute(op, kernel, host, *arrays, small=small)

    def repeat(self, op: str, *values: Any) -> Array | None:
        """The result, if `run` has planned for arrays of just these layouts; or else None.

        The device is idle until the launch, so the checks and the placement are not repeated.
        """
        views = []
        for x in values:
            if type(x) is not Array or x._device is not values[0]._device:
                return None
            views.append(x._view)
        key, storages = self._describe(views, False)
        if storages[0].on_host:
            return None
        gpu = storages[0].gpu
        if (tape := gpu.plans.get(key)) is None:
            return None
        result, word = gpu.flags.watch(lambda flag: tape.play(gpu, [flag, *storages], ()))
        if word:
            raise page_error(op, views[0].shape[:-2], first_failure(word), self._problem)
        return Array(result, x._device)

    def _describe(self, views: Sequence[View], small: bool) -> tuple[Hashable, list[Storage]]:
        """Storage that is deferred or on the host has no buffers, and so matches no tape."""
        key: tuple[Hashable, ...] = self, small
        storages = []
        for x in views:
            if (storage := x.storage) not in storages:
                storages.append(storage)
            position = storages.index(storage)
            key += x.dtype, x.shape, x.strides, x.offset, position, len(storage.buffers)
        return key, storages

    def _on_device(self, op: str, small: bool, a: View, *others: View) -> View:
        gpu, done = a.gpu, 0

        def launch(views: Sequence[View], flag: Storage) -> View:
            key, storages = self._describe(views, small)
            work = partial(self._kernel, flag_view(flag), *views)
            return replay(gpu, key, [flag, *storages], (), work)

        def checked(*views: View) -> View:
            nonlocal done
            result, word = gpu.flags.watch(partial(launch, views))
            if word:
                raise page_error(op, a.shape[:-2], done + first_failure(word), self._problem)
            done += prod(views[0].shape[:-2])
            return result

        return in_parts(checked, a, *others)

    def _on_host(self, op: str, a: NDArray, *others: NDArray) -> NDArray:
        """NumPy does not say which page failed, so halves of the stack are tried."""
        try:
            return self._host(a, *others)
        except LinAlgError:
            pages = a.reshape(-1, *a.shape[-2:])
        low, high = 0, len(pages)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                self._probe(pages[low:middle])
                low = middle
            except LinAlgError:
                high = middle
        raise page_error(op, a.shape[:-2], low, self._problem)
