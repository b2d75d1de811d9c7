"""A profile as text, as HTML, and in Chrome's trace format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape
from itertools import chain
from os.path import basename
from typing import TYPE_CHECKING, Any

from xgpu._engine.profiling import Label, Timeline

if TYPE_CHECKING:
    from xgpu._api.control.profile import Profile, ProfileRow

_MAX_ROWS = 15


def name_of(label: Label) -> str:
    return " + ".join(dict.fromkeys([call.name for call, _ in label]))


def _summary(profile: Profile) -> str:
    method = "" if profile.uses_timestamps else ", timed by waiting"
    note = " A ~ marks a part of a fused kernel." if any(r.fused for r in profile.rows) else ""
    gpu, wall = 1e3 * profile.gpu_seconds, 1e3 * profile.wall_seconds
    return f"{gpu:,.3f} ms on the GPU in {wall:,.3f} ms{method}.{note}"


def _table(
    title: str, rows: Sequence[ProfileRow], column: str, cell: Callable[[ProfileRow], str]
) -> list[list[str]]:
    """Its heads, and then its rows."""
    if len(rows) > _MAX_ROWS:
        rows, rest = rows[: _MAX_ROWS - 1], rows[_MAX_ROWS - 1 :]
        sums = {f: sum([getattr(row, f) for row in rest]) for f in ("calls", "seconds", "nbytes")}
        rows = [*rows, rest[0]._replace(name=f"{len(rest)} more", line="", fused=False, **sums)]
    table = [[title, "calls", "ms", column, "line"]]
    for row in rows:
        milliseconds = f"{'~' * row.fused}{1e3 * row.seconds:,.3f}"
        table.append([row.name, f"{row.calls:,}", milliseconds, cell(row), basename(row.line)])
    return table


def _tables(profile: Profile) -> list[list[list[str]]]:
    total = profile.gpu_seconds or 1.0
    gpu = _table("on the GPU", profile.rows, "share", lambda row: f"{row.seconds / total:.1%}")
    host = _table(
        "on the host", profile.host_rows, "bytes", lambda row: f"{row.nbytes:,}" * bool(row.nbytes)
    )
    return [table for table in (gpu, host) if len(table) > 1]


def text(profile: Profile) -> str:
    lines, tables = [_summary(profile)], _tables(profile)
    widths = [max(map(len, column)) for column in zip(*chain(*tables), strict=True)]
    for table in tables:
        formats = [f"{align}{width}" for align, width in zip("<>>><", widths, strict=True)]
        lines += ["", *["  ".join(map(format, row, formats)).rstrip() for row in table]]
    return "\n".join(lines)


def _html_row(tag: str, row: Sequence[str]) -> str:
    sides = zip(("left", "right", "right", "right", "left"), row, strict=True)
    cells = [f'<{tag} style="text-align: {side}">{escape(x)}</{tag}>' for side, x in sides]
    return f"<tr>{''.join(cells)}</tr>"


def html(profile: Profile) -> str:
    lines = [f"<p>{escape(_summary(profile))}</p>"]
    for heads, *rows in _tables(profile):
        lines.append(f"<table><thead>{_html_row('th', heads)}</thead><tbody>")
        lines += [*[_html_row("td", row) for row in rows], "</tbody></table>"]
    return "\n".join(lines)


def chrome_trace(timeline: Timeline) -> dict[str, Any]:
    """A track for each device and for each thread, in microseconds from the block's start."""
    events: list[dict[str, Any]] = []
    tracks: dict[object, int] = {}

    def add(track: object, title: str, start: float, seconds: float, **fields: Any) -> None:
        if track not in tracks:
            number = tracks[track] = len(tracks) + 1
            naming = {"name": "thread_name", "ph": "M", "ts": 0, "args": {"name": title}}
            events.append({**naming, "pid": 1, "tid": number})
        # Whole nanoseconds, so that rounding makes no neighbours overlap.
        first, last = (round(1e9 * (t - timeline.start)) for t in (start, start + seconds))
        times = {"ts": first / 1e3, "dur": (last - first) / 1e3}
        events.append({**fields, "ph": "X", **times, "pid": 1, "tid": tracks[track]})

    for gpu, track in timeline.tracks.items():
        for label, start, seconds, dispatches in track.laps:
            lines = ", ".join(dict.fromkeys([call.line for call, _ in label]))
            details = {"line": lines, "dispatches": dispatches}
            add(gpu, gpu.info.name, start, seconds, name=name_of(label), cat="gpu", args=details)
    for span in sorted(timeline.spans, key=lambda span: span.start):
        details = {"line": span.line} | ({"bytes": span.nbytes} if span.nbytes else {})
        fields = {"name": span.kind, "cat": "host", "args": details}
        add(span.thread, span.thread, span.start, span.seconds, **fields)
    return {"traceEvents": events, "displayTimeUnit": "ms"}
