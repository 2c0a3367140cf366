"""This module draws an agent as one row, with as many columns as the width allows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agenttop.claude.context_window import context_fill
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Column, Part, fit, glyph, line, spread
from agenttop.text.styled import Text

TYPE = Column("type", 18, left=True)
MODEL = Column("model", 10, left=True)
CONTEXT = Column("ctx", 4)
TOKENS = Column("tokens", 6)
TIME = Column("time", 5)
OWN = Column("own ", 7)
TREE = Column("tree ", 7)

USUAL_TASK = 36  # The screen reckons with this width, so that its columns do not come and go as agents arrive.
_LONGEST_TASK = 44
_SHORTEST_TASK = 10
_LONGEST_TOOL = 12
_ROOM_FOR_NOTE = 14  # With fewer free cells, an agent that is not at work gets no note.
_ROOM_FOR_ARGUMENTS = 8  # With fewer cells after a tool's name, what it was called with is left out.
_LEFT_TO_RIGHT = (TYPE, MODEL, CONTEXT, TOKENS, TIME, OWN, TREE)
_NO_SPEND = Spend()
_NOTHING = Text()
_UNLINKED = "parent not known yet"


class _Candidate(NamedTuple):
    """This column is shown if it leaves so much room for the task."""

    column: Column
    task_room: int


def columns_for(width: int, task_widths: Iterable[int], subtrees: bool = True) -> list[Column]:
    """Choose the columns that fit. The task's description is the last thing to be cut."""
    task_width = min(max(task_widths, default=0), _LONGEST_TASK)
    ample = _LONGEST_TASK + 4
    by_priority = (
        _Candidate(TIME, task_width - 4),
        _Candidate(OWN, task_width),
        _Candidate(TYPE, ample),
        _Candidate(TOKENS, ample),
        _Candidate(MODEL, ample),
        _Candidate(CONTEXT, ample),
    )
    cost_column = TREE if subtrees else OWN
    chosen = [cost_column]
    room = width - cost_column.width - 1
    for column, task_room in by_priority:
        if column is cost_column:
            continue
        room -= column.width + 1
        if room < task_room:
            break
        chosen.append(column)
    return sorted(chosen, key=_LEFT_TO_RIGHT.index)


def titles(columns: Sequence[Column]) -> Text:
    """Draw the columns' headings."""
    return line(*(column.cell((column.title, "muted")) for column in columns))


def activity(agent: Agent, with_reason: bool = True) -> Text:
    """Say what the agent is doing now, or what went wrong."""
    if agent.doing and agent.status in ACTIVE:
        doing = f"{agent.doing.tool} {agent.doing.summary}"
        if agent.may_be_asking:
            return line((f"may be asking: {doing}", "asking"))
        if agent.status is Status.ASKING:
            return line((f"asks: {doing}", "asking"))
        return line((doing, "muted"))
    if agent.inherited:
        return line(("inherited", "note"))
    if agent.reason and with_reason:
        return line((agent.reason, agent.status.value))
    if agent.group:
        return line((agent.group, "muted"))
    if not agent.linked:
        return line((_UNLINKED, "muted"))
    return _NOTHING


def agent_row(
    agent: Agent, guide: str, marks: Part, columns: Sequence[Column], width: int, now: float, with_reason: bool = True
) -> Text:
    """Draw the row. `marks` follow the description, and are kept when it is cut."""
    figures = line(*map(Column.cell, columns, _figures(agent, columns, now)))
    start = _guide_and_glyph(guide, agent.status, agent.may_be_asking)
    task = line(start, (agent.description, _description_style(agent)))
    mark_text = line(marks) if marks else _NOTHING
    room = width - figures.cell_len - mark_text.cell_len
    if agent.status in (Status.RUNNING, Status.ASKING):
        left = _task_at_work(agent, task, mark_text, room, start.cell_len + _SHORTEST_TASK, now)
    elif room - task.cell_len >= _ROOM_FOR_NOTE:
        left = line(task, mark_text, "  ", activity(agent, with_reason))
    else:
        left = line(_cut(task, room), mark_text)
    return spread(left, figures, width)


def _task_at_work(agent: Agent, task: Text, marks: Text, room: int, least_task_width: int, now: float) -> Text:
    """Follow the task with what the agent is doing and for how long. The task gives way to the tool's name."""
    doing, since = _current_work(agent)
    tool = agent.doing.tool if agent.doing else ""
    time = f" {words.duration(max(0, now - since))}" if since else ""
    name_width = len(tool) if agent.doing else doing.cell_len
    reserved = 1 + min(_LONGEST_TOOL, name_width) + len(time)
    task = _cut(task, max(room - reserved, least_task_width))
    spare = room - task.cell_len - len(time) - 1
    if agent.doing and doing.cell_len >= spare and spare < len(tool) + _ROOM_FOR_ARGUMENTS:
        _, style = doing.pieces[0]
        doing = line((tool, style))
    gap = "  " if doing.cell_len < spare else " "
    return line(task, marks, gap, _cut(doing, spare), (time, "running"))


def _current_work(agent: Agent) -> tuple[Text, float | None]:
    """Return what the agent is at work on, and since when."""
    if agent.doing:
        return activity(agent), agent.doing.at
    label = "thinking" if agent.linked else _UNLINKED
    return line((label, "muted")), agent.work.last_at or agent.started


def _cut(text: Text, room: int) -> Text:
    """Shorten the text if it is too long, but never pad it."""
    return fit(text, min(room, text.cell_len))


def _description_style(agent: Agent) -> str:
    if agent.inherited:
        return "muted"
    if agent.status is Status.ASKING:
        return "asking"
    return ""


@lru_cache(maxsize=256)
def _guide_and_glyph(guide: str, status: Status, may_be_asking: bool) -> Text:
    return line((guide, "faint"), glyph(status), ("?", "asking") if may_be_asking else " ")


def _figures(agent: Agent, columns: Sequence[Column], now: float) -> Iterator[Part]:
    """Yield what stands in each column."""
    has_started = agent.status is not Status.REFUSED
    has_spent = has_started and agent.subtree != _NO_SPEND
    for column in columns:
        if column is TYPE:
            yield agent.type or "", "muted"
        elif column is TIME and has_started:
            style = "" if agent.status in ACTIVE else "muted"
            yield words.duration(agent.seconds(now)), style
        elif has_spent:
            yield _usage_figure(agent, column, columns)
        else:
            yield None


def _usage_figure(agent: Agent, column: Column, columns: Sequence[Column]) -> Part:
    if column is MODEL:
        latest = agent.work.latest
        return (words.model(latest.model), "muted") if latest else None
    if column is CONTEXT:
        return words.percent(context_fill(agent)), "muted"
    if column is TOKENS:
        return words.tokens(agent.own), "muted"
    if column is OWN:
        return words.lined_up(agent.own)
    # What is left is the subtree's cost, which for an agent without children would only repeat its own.
    if agent.children:
        return words.lined_up(agent.subtree), "strong"
    if OWN in columns:
        return None
    return words.lined_up(agent.subtree)
