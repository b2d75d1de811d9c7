"""Finds which call of the user's, on which line, xgpu is working for."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import FrameType

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"


class Call:
    """One call into xgpu. All the primitives of a composed function have the same."""

    __slots__ = ("line", "name")

    def __init__(self, name: str, line: str) -> None:
        self.name, self.line = name, line


def _frames() -> tuple[list[FrameType], str]:
    """xgpu's own, innermost first, and the line that called the last of them."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        path = frame.f_code.co_filename
        if path.startswith(_PACKAGE):
            frames.append(frame)
        elif frame.f_globals.get("__name__") != "contextlib":
            return frames, sys.intern(f"{path}:{frame.f_lineno}")
        frame = frame.f_back
    return frames, ""


def calling_line() -> str:
    return _frames()[1]


class Callers:
    def __init__(self, names: Mapping[int, str]) -> None:
        """`names` are those of the public functions, by the identity of their code."""
        self._names = names
        self._calls: dict[int, Call] = {}

    def current(self, op: str) -> Call:
        """The call that is under way. It is named after its outermost public function, or `op`."""
        frames, line = _frames()
        outermost = frames[-1]
        # Keeping a frame would keep its arrays alive, and so change what is fused. Its id is soon
        # reused, so a frame that has been seen is marked by clearing its `f_trace_lines`.
        call = None if outermost.f_trace_lines else self._calls.get(id(outermost))
        if call is None:
            for frame in frames:
                op = self._names.get(id(frame.f_code), op)
            call = self._calls[id(outermost)] = Call(op, line)
            outermost.f_trace_lines = False
        return call
