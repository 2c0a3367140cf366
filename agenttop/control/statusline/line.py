"""Prints one line under Claude Code's prompt. It shows the last digest, and has that renewed in the background."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from agenttop.control.hook_event import HookEvent
from agenttop.control.state import holds, limits, plugin_marks
from agenttop.control.state.digest import Digest
from agenttop.control.state.folder import stamp_of
from agenttop.control.statusline.summary import StatusSummary
from agenttop.model.pause_words import held_notice
from agenttop.text.cold_cache import cold_cache_notice
from agenttop.text.safe import one_line

_MARGIN = 4  # Claude Code's own, around the line.
_DEFAULT_COLUMNS = 80
_MOST_COLUMN_DIGITS = 5
_TRUST_SECONDS = 15  # The line waits for a new digest in place of one that is older.
_AGEING_SECONDS = 10  # While agents work, the digest is renewed this often even if no file changes.
_REST_FACTOR = 10  # Between two readings, the line rests this many times as long as one took.
_NEAR_EXPIRY_SECONDS = 120
_ORDER = ("agents", "paused", "depth", "cost", "rate", "problem", "cache", "5h", "7d")
_DROPPED_FIRST = ("depth", "7d", "rate", "5h", "cache", "agents", "problem", "paused")


def main(arguments: Sequence[str]) -> None:
    """Print one line. This always returns, and a fault is shown in the line."""
    try:
        options = _parse_options(arguments)
        event = HookEvent(sys.stdin.buffer.read(), options.get("--config-dir"), options.get("--project"))
        parts = _parts(event)
    except Exception as error:
        parts = {"problem": _narrow(f"agenttop: {error or type(error).__name__}")}
    line = fitted(parts, _width())
    if "--json" in arguments:
        line = json.dumps({"schema": 1, "line": line, "parts": parts})
    sys.stdout.buffer.write(f"{line}\n".encode())


def _parse_options(arguments: Sequence[str]) -> dict[str, str]:
    """Return the value of each option but `--json`. This raises ValueError."""
    words = []
    for argument in arguments:
        if argument != "--json":
            words += argument.split("=", 1)
    names = words[::2]
    values = words[1::2]
    has_unknown_option = not {"--config-dir", "--project"}.issuperset(names)
    if len(names) != len(values) or has_unknown_option or sys.stdin.isatty():
        raise ValueError("it reads Claude Code's JSON; see `agenttop statusline --help`")
    if len(set(names)) < len(names):
        raise ValueError("--config-dir and --project can each be given only once")
    return dict(zip(names, values, strict=True))


def _width() -> int:
    text = os.environ.get("COLUMNS", "")
    columns = _DEFAULT_COLUMNS
    if text.isascii() and text.isdigit() and len(text) <= _MOST_COLUMN_DIGITS and int(text) > 0:
        columns = int(text)
    if columns <= 5 * _MARGIN:  # So narrow a terminal has no room to spare.
        return columns
    return columns - _MARGIN


def fitted(parts: dict[str, str], width: int) -> str:
    """Join the parts into a line of at most that width, dropping the least useful first."""
    shown = {name: parts[name] for name in _ORDER if parts.get(name)}
    for name in _DROPPED_FIRST:
        if len(shown) > 1 and len(" · ".join(shown.values())) > width:
            shown.pop(name, None)
    line = " · ".join(shown.values())
    if len(line) > width:
        return f"{line[: width - 1]}…"
    return line


def _parts(event: HookEvent) -> dict[str, str]:
    """Return the text of each part of the line, by its name."""
    now = time.time()
    uses = limits.uses_in(event.fields.get("rate_limits"), now)
    with suppress(OSError):
        limits.keep_from(event.fields, event.state, event.claude_dir, event.transcript, now)
    summary = _current_summary(event)
    parts = dict(summary.parts)
    parts["problem"] = _narrow(parts["problem"])
    if paused := _paused(event, now):
        parts["paused"] = paused
    for use in uses:
        parts[use.name] = f"{use.name} {use.percent:.0f}%"
    if summary.idle_expiry:
        expires_at, cost = summary.idle_expiry
        parts["cache"] = cold_cache_notice(expires_at - now, cost)
    for expires_at, cost in summary.expiries:
        if 0 < expires_at - now <= _NEAR_EXPIRY_SECONDS:
            minutes, seconds = divmod(int(expires_at - now), 60)
            parts["cache"] = f"cache expires in {minutes}m{seconds:02} ({cost})"
            break
    return parts


def _paused(event: HookEvent, now: float) -> str:
    """Say who is held and how to release them, unless the plugin does."""
    held = holds.held_in(event.state, event.session, now)
    if not held or plugin_marks.is_watching(event.state, event.session, now):
        return ""
    return _narrow(held_notice([hold.ordered for hold in held.values()], event.session))


def _current_summary(event: HookEvent) -> StatusSummary:
    def read() -> StatusSummary:
        from agenttop.control.statusline.parts import status_parts

        return status_parts(event)

    digest = Digest(event.state, "line", event.transcript, StatusSummary, read)
    if _is_due(digest):
        digest.renew_in_background(wait=digest.age > _TRUST_SECONDS)
    # If there is still none, the other process met a fault, which this one has to name.
    return digest.summary or digest.renew()


def _is_due(digest: Digest[StatusSummary]) -> bool:
    summary = digest.summary
    if summary is None or (summary.is_outdated_by_time and digest.age > _AGEING_SECONDS):
        return True
    has_news = any(stamp_of(path) != stamp for path, stamp in summary.watched.items())
    return has_news and digest.age > _REST_FACTOR * digest.seconds_taken


def _narrow(text: str) -> str:
    """Replace any character that may not fill exactly one cell, so that the text's length is its width."""
    return "".join([char if char < "\u0300" or char in "✗△…" else "?" for char in one_line(text)])
