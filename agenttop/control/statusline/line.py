"""`agenttop statusline`: one line under Claude Code's prompt. It prints the last digest, and has that renewed apart."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Sequence

from agenttop.control.hook_event import Event
from agenttop.control.state import limits
from agenttop.control.state.digest import Digest
from agenttop.control.state.folder import stamp_of
from agenttop.control.statusline.summary import StatusSummary
from agenttop.text.safe import one_line

_MARGIN = 4  # Claude Code's own, around the line.
_TRUST_SECONDS, _AGEING_SECONDS, _NEAR_SECONDS = 15, 10, 120
_ORDER = ("agents", "depth", "cost", "rate", "problem", "cache", "5h", "7d")
_DROPPED_FIRST = ("depth", "7d", "rate", "5h", "cache", "agents", "problem")


def main(arguments: Sequence[str]) -> None:
    """Always prints one line, and returns."""
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isascii() and columns.isdigit() and len(columns) < 6 and int(columns) else 80
    width -= _MARGIN * (width > 5 * _MARGIN)
    try:
        words = [word for argument in arguments if argument != "--json" for word in argument.split("=", 1)]
        options = dict(zip(words[::2], words[1::2], strict=False))
        if len(words) % 2 or options.keys() - {"--config-dir", "--project"} or sys.stdin.isatty():
            raise ValueError("it reads Claude Code's JSON; see `agenttop statusline --help`")
        if 2 * len(options) < len(words):
            raise ValueError("--config-dir and --project can each be given only once")
        parts = _parts(Event(sys.stdin.buffer.read(), options.get("--config-dir"), options.get("--project")))
    except Exception as error:
        parts = {"problem": _narrow(f"agenttop: {error or type(error).__name__}")}
    line = fitted(parts, width)
    if "--json" in arguments:
        line = json.dumps({"schema": 1, "line": line, "parts": parts})
    sys.stdout.buffer.write(f"{line}\n".encode())


def fitted(parts: dict[str, str], width: int) -> str:
    shown, droppable = [name for name in _ORDER if parts.get(name)], list(_DROPPED_FIRST)
    while len(line := " · ".join([parts[name] for name in shown])) > width and len(shown) > 1:
        gone = droppable.pop(0)
        shown = [name for name in shown if name != gone]
    return line if len(line) <= width else f"{line[: width - 1]}…"


def _parts(event: Event) -> dict[str, str]:
    now = time.time()
    uses = limits.uses_in(event.fields.get("rate_limits"), now)
    try:
        if uses and event.state:
            limits.keep(event.state, event.claude_dir, uses, now, event.transcript)
    except OSError:
        pass
    summary = _current(event)
    parts = {**summary.parts, **{use.name: f"{use.name} {use.percent:.0f}%" for use in uses}}
    parts["problem"] = _narrow(parts["problem"])
    if soon := [(at - now, cost) for at, cost in summary.expiries if 0 < at - now <= _NEAR_SECONDS]:
        minutes, seconds = divmod(int(soon[0][0]), 60)
        parts["cache"] = f"cache expires in {minutes}m{seconds:02} ({soon[0][1]})"
    return parts


def _current(event: Event) -> StatusSummary:
    def read() -> StatusSummary:
        from agenttop.control.statusline.parts import status_parts

        return status_parts(event)

    digest = Digest(event.state, "line", event.transcript, StatusSummary, read)
    if _is_due(digest):
        digest.renew_apart(wait=digest.age > _TRUST_SECONDS)
    # If there is still none, the other process met a fault, which this one has to name.
    return digest.summary or digest.renew()


def _is_due(digest: Digest[StatusSummary]) -> bool:
    summary = digest.summary
    if summary is None or (summary.ages and digest.age > _AGEING_SECONDS):
        return True
    has_news = any(stamp_of(path) != stamp for path, stamp in summary.watched.items())
    return has_news and digest.age > 10 * digest.seconds_taken


def _narrow(text: str) -> str:
    """One cell a character, so that its length is its width."""
    return "".join([each if each < "\u0300" or each in "✗△…" else "?" for each in one_line(text)])
