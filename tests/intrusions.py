"""Runs code at each point of an action where a finalizer or a signal handler could run."""

import dis
import sys
from functools import cache
from itertools import pairwise

# Signals are handled after these. Python 3.11 also collects garbage before those that allocate.
CALLS = ("CALL", "JUMP_BACKWARD", "POP_JUMP_BACKWARD")
ALLOCATIONS = ("BUILD_TUPLE", "BUILD_LIST", "BUILD_MAP", "BUILD_SET", "BUILD_SLICE", "GET_ITER")
ENGINE = ("xgpu._engine", "xgpu._runtime")


@cache
def _points(code):
    """For each instruction, the one that must have come before it, or None if any may."""
    instructions = list(dis.get_instructions(code))
    points = {x.offset: None for x in instructions if x.opname in ALLOCATIONS}
    for before, x in pairwise(instructions):
        if before.opname.startswith(CALLS) or before.opname == "RESUME":
            is_jump = "JUMP" in before.opname
            points.setdefault(
                before.argval if is_jump else x.offset, before.offset if is_jump else None
            )
    return points


def _traced(action, is_chosen, at_point):
    def on_call(frame, event, _):
        if not is_chosen(frame):
            return None
        points, previous = _points(frame.f_code), None

        def on_opcode(frame, event, _):
            nonlocal previous
            if event == "opcode":
                if points.get(frame.f_lasti, -1) in (None, previous):
                    at_point(frame.f_code, frame.f_lasti)
                previous = frame.f_lasti
            return on_opcode

        frame.f_trace, frame.f_trace_lines = on_opcode, False
        frame.f_trace_opcodes = True
        return on_opcode

    # Early releases of Python 3.12 report opcodes only if some frame asked before tracing began.
    sys._getframe().f_trace_opcodes = True
    sys.settrace(on_call)
    try:
        action()
    finally:
        sys.settrace(None)


def points_of(action, packages):
    found = {}
    _traced(
        action,
        lambda frame: frame.f_globals.get("__name__", "").startswith(packages),
        lambda *point: found.setdefault(point),
    )
    return list(found)


def intrude(action, point, intruder):
    """Run an action, and the intruder when that first comes to a point. Says whether it did."""
    left = [intruder]

    def at_point(*here):
        if here == point and left:
            left.pop()()

    try:
        _traced(action, lambda frame: left and frame.f_code is point[0], at_point)
    except BaseException as error:
        line = max(
            x.positions.lineno or 0 for x in dis.get_instructions(point[0]) if x.offset == point[1]
        )
        error.add_note(f"after {intruder.__name__} at line {line} of {point[0].co_qualname}")
        raise
    return not left
