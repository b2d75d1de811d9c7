"""Threads for calls that release the GIL, such as a driver's compiler. None outlives its job.

A job may not finish. A caller that finds no result after `wait` does the work itself.
"""

import _thread
import atexit
import gc
import os
from collections import OrderedDict
from collections.abc import Callable
from queue import SimpleQueue

_MAX_THREADS = 16
_POLL_SECONDS = 0.05

_jobs: set["Job"] = set()
_is_exiting = False
_turns: SimpleQueue[None] = SimpleQueue()
"""Used as a semaphore: it holds one item for each job that may still start."""
for _ in range(min(_MAX_THREADS, os.cpu_count() or 1)):
    _turns.put(None)

# The collector's latest phase is the last key. A callback in Python would swallow Ctrl-C.
_phases = OrderedDict.fromkeys(["start", "stop"])
gc.callbacks.append(_phases.move_to_end)  # type: ignore[arg-type]


class Job:
    """Calls a function on a thread of its own."""

    def __init__(self, function: Callable[[], object]) -> None:
        self.is_over, self._process = False, os.getpid()
        self._running = _thread.allocate_lock()
        self._running.acquire()
        try:
            # `threading` would wait for the thread to start, and for it to end at exit.
            _thread.start_new_thread(self._run, (function,))
        except RuntimeError:
            self.is_over = True  # The system has no more threads, or Python is shutting down.

    def _run(self, function: Callable[[], object]) -> None:
        _turns.get()
        _jobs.add(self)
        try:
            if not _is_exiting:
                function()
        finally:
            self.is_over = True
            _jobs.discard(self)
            _turns.put(None)
            self._running.release()

    def wait(self) -> None:
        """Until the job is over, or may be stuck.

        The collector can run a finalizer on the job's thread, and that may need a lock that the
        caller holds. A forked child does not have the thread at all.
        """
        was_collecting = False
        while not self.is_over and self._process == os.getpid():
            if self._running.acquire(timeout=_POLL_SECONDS):
                self._running.release()
            try:
                is_collecting = next(reversed(_phases)) == "start"
            except RuntimeError:  # The phase has just changed, so nothing is stuck.
                is_collecting = False
            if was_collecting and is_collecting:
                return
            was_collecting = is_collecting


@atexit.register
def _finish() -> None:
    """A driver that is unloaded while it compiles may crash. Jobs that wait are dropped."""
    global _is_exiting
    _is_exiting = True
    for job in list(_jobs):
        job.wait()
