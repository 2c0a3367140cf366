"""This module draws an agent's context as a bar chart, request by request."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from agenttop.features.profile.misses import is_miss
from agenttop.features.profile.prompt_cost import prompt_size, turns_of
from agenttop.model.agent import Agent
from agenttop.model.usage import Request
from agenttop.text import words
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text

_HEIGHT = 4
_AXIS_WIDTH = 6
_WIDEST_BAR = 4
_BLOCKS = " ▁▂▃▄▅▆▇█"  # A block's index is its height in eighths.
# A bar's mark is one of these keys, which are also the names of styles, or is empty.
_GLYPHS = {"cache-miss": "✗", "compaction": "↓"}
_LEGEND = {"cache-miss": "cache miss", "compaction": "compacted"}


class _Bar(NamedTuple):
    """A bar stands for one turn, or for several if there is no room."""

    tokens: int
    mark: str


class _Cell(NamedTuple):
    """A cell is what one bar shows in one line."""

    glyph: str
    style: str


def context_chart(agent: Agent, width: int) -> Iterator[Text]:
    """Yield the chart's lines, or nothing if the agent has taken fewer than two turns."""
    turns = turns_of(agent)
    if len(turns) < 2:
        return
    marks = _marks(agent, turns)
    room = max(1, width - _AXIS_WIDTH)
    bars = _bars(turns, marks, count=min(len(turns), room))
    bar_width = min(_WIDEST_BAR, room // len(bars))
    top = max(bar.tokens for bar in bars)
    axis = {_HEIGHT - 1: words.count(top), 0: "0"}
    for level in reversed(range(_HEIGHT)):
        cells = [_Cell(_block(bar.tokens / top, level), bar.mark or "accent") for bar in bars]
        yield _row(axis.get(level, ""), cells, bar_width)
    if any(marks):
        yield _row("", [_Cell(_GLYPHS.get(bar.mark, " "), bar.mark) for bar in bars], bar_width)
        legend = [(f"{_GLYPHS[mark]} {_LEGEND[mark]} ×{marks.count(mark)}", mark) for mark in _GLYPHS if mark in marks]
        yield line(" " * _AXIS_WIDTH, joined(legend))


def _marks(agent: Agent, turns: list[Request]) -> list[str]:
    compactions = [entry.at for entry in agent.work.trail.entries if entry.kind in ("compaction", "summary")]
    marks = [""]
    for previous, turn in pairwise(turns):
        if any(previous.at <= at < turn.at for at in compactions):
            marks.append("compaction")
        elif is_miss(previous, turn, repeated=prompt_size(turn)):
            marks.append("cache-miss")
        else:
            marks.append("")
    return marks


def _bars(turns: list[Request], marks: list[str], count: int) -> list[_Bar]:
    """With more turns than bars, a bar shows the largest of its share, and any mark."""
    bars = []
    for index in range(count):
        share = slice(index * len(turns) // count, (index + 1) * len(turns) // count)
        bars.append(_Bar(tokens=max(map(prompt_size, turns[share])), mark=max(marks[share])))
    return bars


def _block(height: float, level: int) -> str:
    """Return what a bar of that height, from 0 to 1, shows in the line that is `level` above the lowest."""
    eighths = round(height * _HEIGHT * 8) - level * 8
    least = 1 if level == 0 else 0  # Even the smallest bar can be seen.
    return _BLOCKS[min(8, max(eighths, least))]


def _row(axis_label: str, cells: list[_Cell], bar_width: int) -> Text:
    parts = [(f"{axis_label:>{_AXIS_WIDTH - 1}} ", "muted")]
    filled = max(1, bar_width - 1)  # A gap follows each bar if there is room.
    for style, alike in groupby(cells, key=lambda cell: cell.style):
        parts.append(("".join((cell.glyph * filled).ljust(bar_width) for cell in alike), style))
    return line(*parts).rstrip()
