"""This module draws an agent as one row, with as many columns as the width allows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agenttop.claude.context_window import context_fill
from agenttop.claude.limit_notice import LIMIT_REACHED
from agenttop.cost.prices import Prices
from agenttop.features.tree.paused_note import paused_note
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Column, Part, first_that_fits, fit, glyph, line, spread
from agenttop.text.styled import Text

USUAL_TASK = 36  # The screen reckons with this width, so that its columns do not come and go as agents arrive.
_LONGEST_TASK = 44
_SHORTEST_TASK = 10
_LONGEST_TOOL = 12
_ROOM_FOR_NOTE = 14  # With fewer free cells, an agent that is not at work gets no note.
_ROOM_FOR_ARGUMENTS = 8  # With fewer cells after a tool's name, what it was called with is left out.
_NO_SPEND = Spend()
_NOTHING = Text()
_UNLINKED = "parent not known yet"


class _Row(NamedTuple):
    """A row has all that a column's figure may depend on."""

    agent: Agent
    columns: Sequence[AgentColumn]
    now: float


class AgentColumn(Column, frozen=True, kw_only=True):
    """A column of an agent's row knows what stands in it."""

    figure: Callable[[_Row], Part]
    needs_spend: bool = False  # It stays empty until the agent or one below it has spent something.


def _type(row: _Row) -> Part:
    return row.agent.type or "", "muted"


def _model(row: _Row) -> Part:
    latest = row.agent.work.latest
    return (words.model(latest.model), "muted") if latest else None


def _context(row: _Row) -> Part:
    return words.percent(context_fill(row.agent)), "muted"


def _tokens(row: _Row) -> Part:
    return words.tokens(row.agent.own), "muted"


def _time(row: _Row) -> Part:
    if row.agent.status is Status.REFUSED:
        return None
    style = "" if row.agent.status in ACTIVE else "muted"
    return words.duration(row.agent.seconds(row.now)), style


def _own_cost(row: _Row) -> Part:
    return words.lined_up(row.agent.own)


def _subtree_cost(row: _Row) -> Part:
    if row.agent.children:
        return words.lined_up(row.agent.subtree), "strong"
    if OWN in row.columns:
        return None  # It would only repeat the agent's own cost.
    return words.lined_up(row.agent.subtree)


TYPE = AgentColumn("type", 18, left=True, figure=_type)
MODEL = AgentColumn("model", 10, left=True, figure=_model, needs_spend=True)
CONTEXT = AgentColumn("ctx", 4, figure=_context, needs_spend=True)
TOKENS = AgentColumn("tokens", 6, figure=_tokens, needs_spend=True)
TIME = AgentColumn("time", 5, figure=_time)
OWN = AgentColumn("own ", 7, figure=_own_cost, needs_spend=True)
TREE = AgentColumn("tree ", 7, figure=_subtree_cost, needs_spend=True)
_LEFT_TO_RIGHT = (TYPE, MODEL, CONTEXT, TOKENS, TIME, OWN, TREE)


class _Candidate(NamedTuple):
    """This column is shown if it leaves so much room for the task."""

    column: AgentColumn
    task_room: int


def columns_for(width: int, task_widths: Iterable[int], subtrees: bool = True) -> list[AgentColumn]:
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


def titles(columns: Sequence[AgentColumn]) -> Text:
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
    agent: Agent,
    guide: str,
    marks: Part,
    columns: Sequence[AgentColumn],
    width: int,
    now: float,
    with_reason: bool = True,
    prices: Prices | None = None,
) -> Text:
    """Draw the row. `marks` follow the description, and are kept when it is cut."""
    figures = line(*map(Column.cell, columns, _figures(agent, columns, now)))
    start = _guide_and_glyph(guide, agent.status, agent.may_be_asking)
    task = line(start, (agent.description, _description_style(agent)))
    mark_text = line(marks) if marks else _NOTHING
    room = width - figures.cell_len - mark_text.cell_len
    if agent.status in (Status.RUNNING, Status.ASKING):
        left = _task_at_work(agent, task, mark_text, room, start.cell_len + _SHORTEST_TASK, now)
    elif note := _kept_note(agent, with_reason, prices, now, room - task.cell_len - 1):
        task = _cut(task, max(room - note.cell_len - 1, start.cell_len + _SHORTEST_TASK))
        left = line(task, mark_text, " ", note)
    elif room - task.cell_len >= _ROOM_FOR_NOTE:
        left = line(task, mark_text, "  ", activity(agent, with_reason))
    else:
        left = line(_cut(task, room), mark_text)
    return spread(left, figures, width)


def _kept_note(agent: Agent, with_reason: bool, prices: Prices | None, now: float, room: int) -> Text | None:
    """Return the note to which the task gives way: that of a paused agent, or of one that failed on a limit."""
    if agent.status is Status.PAUSED:
        return paused_note(agent, prices, now, room)
    if agent.status is not Status.FAILED or not with_reason or agent.inherited:
        return None
    limit = re.search(LIMIT_REACHED, agent.reason or "")
    if limit is None or not limit["time"]:
        return None
    wordings = (limit[0], f"limit resets {limit['time']}")
    return first_that_fits([line((wording, "failed")) for wording in wordings], room)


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


def _figures(agent: Agent, columns: Sequence[AgentColumn], now: float) -> Iterator[Part]:
    """Yield what stands in each column."""
    row = _Row(agent, columns, now)
    has_spent = agent.status is not Status.REFUSED and agent.subtree != _NO_SPEND
    for column in columns:
        if has_spent or not column.needs_spend:
            yield column.figure(row)
        else:
            yield None
