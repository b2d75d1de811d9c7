"""The one cache of a device's plans."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

MAX_BYTES = 16 << 20


class Cached:
    __slots__ = ()
    nbytes: int
    """About what it takes of host memory."""

    def evicted(self) -> None:
        """Let go of what only the cache's key kept."""


class Cache:
    """Holds the most recently used entries, up to `MAX_BYTES`. Callers hold the device's lock."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Cached, int]] = OrderedDict()
        self.nbytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> Any:
        found = self._entries.get(key)
        if found is None:
            return None
        try:  # noqa: SIM105, as `suppress` is slow.
            self._entries.move_to_end(key)
        except KeyError:
            pass  # A finalizer or a signal handler has evicted it.
        return found[0]

    def put(self, key: Hashable, entry: Cached) -> None:
        """Also for an entry that has grown."""
        entries = self._entries
        _, old_bytes = entries.pop(key, (entry, 0))
        entries[key] = entry, entry.nbytes
        self.nbytes += entry.nbytes - old_bytes
        while self.nbytes > MAX_BYTES and len(entries) > 1:
            _, (oldest, nbytes) = entries.popitem(last=False)
            self.nbytes -= nbytes
            oldest.evicted()
