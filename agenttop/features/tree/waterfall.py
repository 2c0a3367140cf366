"""This module draws the timeline's bars, with their axis and their legend."""

from __future__ import annotations

from itertools import groupby

from agenttop.features.tree.timeline import Scale, Timeline
from agenttop.model.agent import Agent, Status
from agenttop.text import words
from agenttop.text.lines import GLYPHS, first_that_fits, joined, line
from agenttop.text.styled import Text

# Each cell is a character and its style.
_EMPTY = (" ", "")
_WORKING = ("▒", "accent")
_WAITING = ("─", "muted")
_CRITICAL_WORKING = ("█", "warning")
_CRITICAL_WAITING = ("━", "warning")
_CRITICAL_SAMPLE = ("█━", "warning")
_GAP = ("┊", "muted")

_WIDTH_FOR_MIDDLE = 25  # A narrower axis labels only its ends.


def bars(agent: Agent, timeline: Timeline, scale: Scale) -> Text:
    """Draw one agent's life: when it worked, when it waited, and what ended it if something went wrong."""
    if agent.id in timeline.critical:
        working = _CRITICAL_WORKING
        waiting = _CRITICAL_WAITING
    else:
        working = _WORKING
        waiting = _WAITING
    cells = [_EMPTY] * scale.width
    if agent.started is not None:
        life = scale.cells(agent.started, agent.ended or scale.end)
        cells[life.start : life.stop] = [waiting] * len(life)
        for start, end in timeline.working[agent.id]:
            work = scale.cells(start, end)
            cells[work.start : work.stop] = [working] * len(work)
        if agent.reason and agent.status is not Status.ASKING:
            cells[life[-1]] = (GLYPHS[agent.status], agent.status.value)
    for column in scale.gap_columns:
        cells[column] = _GAP
    runs = [(character * len(list(run)), style) for (character, style), run in groupby(cells)]
    return line(*runs)


def axis(scale: Scale) -> Text:
    """Label both ends, and the middle where no gap bends the scale."""
    total = scale.end - scale.start
    end = f" {words.brief_duration(total)}"
    start = " 0 " + "─" * (len(end) - 2)
    middle = ""
    if not scale.folded_seconds and scale.width >= _WIDTH_FOR_MIDDLE:
        middle = f" {words.brief_duration(total / 2)} "
    rule = middle.center(scale.width - 2 * len(end), "─")
    return line((start + rule + end, "muted"))


def legend(width: int) -> Text:
    """Explain the cells, in as many words as fit."""
    full = _legend(critical="chain that set the total time", gap="idle gap, folded")
    brief = _legend(critical="critical", gap="gap")
    return first_that_fits([full, brief], width)


def _legend(critical: str, gap: str) -> Text:
    meanings = {_WORKING: "working", _WAITING: "waiting", _CRITICAL_SAMPLE: critical, _GAP: gap}
    entries = [line(cell, (f" {meaning}", "muted")) for cell, meaning in meanings.items()]
    return line(" ", joined(entries, "  "))
