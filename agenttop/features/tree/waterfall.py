"""The timeline's bars."""

from __future__ import annotations

from itertools import groupby

from agenttop.features.tree.timeline import Scale, Timeline
from agenttop.model.agent import Agent, Status
from agenttop.text import words
from agenttop.text.lines import GLYPHS, first_that_fits, joined, line
from agenttop.text.styled import Text

_WORKING = {True: ("█", "warning"), False: ("▒", "accent")}  # By whether it is on the deciding chain.
_WAITING = {True: ("━", "warning"), False: ("─", "muted")}
_GAP = ("┊", "muted")


def bars(agent: Agent, timeline: Timeline, scale: Scale) -> Text:
    cells = [(" ", "")] * scale.width
    critical = agent.id in timeline.critical
    if agent.started is not None:
        life = scale.cells(agent.started, agent.ended or scale.end)
        cells[life.start : life.stop] = [_WAITING[critical]] * len(life)
        for work in (scale.cells(*span) for span in timeline.working[agent.id]):
            cells[work.start : work.stop] = [_WORKING[critical]] * len(work)
        if agent.reason and agent.status is not Status.ASKING:
            cells[life[-1]] = GLYPHS[agent.status], agent.status.value
    for column in scale.gap_columns:
        cells[column] = _GAP
    return line(*((mark * len(list(same)), style) for (mark, style), same in groupby(cells)))


def axis(scale: Scale) -> Text:
    """Both ends, and the middle where no gap bends the scale."""
    total = scale.end - scale.start
    end, middle = f" {words.brief_duration(total)}", f" {words.brief_duration(total / 2)} "
    rule = (middle if not scale.folded_seconds and scale.width > 24 else "").center(scale.width - 2 * len(end), "─")
    return line((" 0 " + "─" * (len(end) - 2) + rule + end, "muted"))


def legend(width: int) -> Text:
    def entries(chain: str, gap: str) -> Text:
        parts = (
            (_WORKING[False], "working"),
            (_WAITING[False], "waiting"),
            (("█━", _WORKING[True][1]), chain),
            (_GAP, gap),
        )
        return line(" ", joined((line(mark, (f" {meaning}", "muted")) for mark, meaning in parts), "  "))

    return first_that_fits(
        [entries("chain that set the total time", "idle gap, folded"), entries("critical", "gap")], width
    )
