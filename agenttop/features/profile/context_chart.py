"""An agent's context, request by request."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, pairwise

from agenttop.features.profile.misses import is_miss
from agenttop.features.profile.prompt_layout import size_of
from agenttop.model.agent import Agent
from agenttop.text import words
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text

_HEIGHT, _AXIS, _WIDEST_BAR = 4, 6, 4
_MARKS = {"cache-miss": ("✗", "cache miss"), "compaction": ("↓", "compacted")}


def context_chart(agent: Agent, width: int) -> Iterator[Text]:
    """With more requests than cells, a cell shows the largest of its share, and any mark."""
    turns = [request for request in agent.work.requests if request.role == "turn" and size_of(request)]
    if len(turns) < 2:
        return
    compactions = [entry.at for entry in agent.work.trail.entries if entry.kind in ("compaction", "summary")]
    marks = [""]
    for before, turn in pairwise(turns):
        is_missed = is_miss(before, turn, size_of(turn))
        marks.append("compaction" if any(before.at <= at < turn.at for at in compactions) else "cache-miss" * is_missed)
    count = min(len(turns), max(1, width - _AXIS))
    shares = [slice(n * len(turns) // count, (n + 1) * len(turns) // count) for n in range(count)]
    bars = [(max(map(size_of, turns[share])), max(marks[share])) for share in shares]
    top, cells = max(size for size, _ in bars), min(_WIDEST_BAR, max(1, (width - _AXIS) // count))

    def row(axis: str, parts: list[tuple[str, str]]) -> Text:
        wide = ((mark * max(1, cells - 1) + " " * (cells > 1), style) for mark, style in parts)
        runs = (("".join(text for text, _ in same), style) for style, same in groupby(wide, key=lambda part: part[1]))
        return line((f"{axis:>{_AXIS - 1}} ", "muted"), *runs).rstrip()

    for level in reversed(range(_HEIGHT)):
        eighths = (min(8, max(round(size / top * _HEIGHT * 8) - level * 8, not level)) for size, _ in bars)
        parts = [(" ▁▂▃▄▅▆▇█"[n], mark or "accent") for n, (_, mark) in zip(eighths, bars, strict=True)]
        yield row(words.count(top) if level == _HEIGHT - 1 else "" if level else "0", parts)
    if shown := [name for name in _MARKS if name in marks]:
        yield row("", [(_MARKS[mark][0] if mark else " ", mark) for _, mark in bars])
        yield line(
            " " * _AXIS, joined((f"{_MARKS[name][0]} {_MARKS[name][1]} ×{marks.count(name)}", name) for name in shown)
        )
