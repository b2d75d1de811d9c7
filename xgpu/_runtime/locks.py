"""The lock that xgpu uses: one that a finalizer may take again, and that Ctrl-C never leaks."""

import sys
from _thread import RLock

if sys.version_info < (3, 14):
    Lock = RLock
else:

    class Lock(RLock):
        """Python 3.14 looks for signals between an `__enter__` in C and the block that it guards.

        It does not look after reading a property, nor after a function in Python has returned.
        """

        __slots__ = ()
        _acquired = property(RLock.acquire)

        def __enter__(self) -> bool:
            return self._acquired
