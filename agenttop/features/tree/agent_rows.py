"""An agent as one row, with as many columns as the width allows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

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

_ORDER = (TYPE, MODEL, CONTEXT, TOKENS, TIME, OWN, TREE)
# Each column with the room that must be left for the task, beyond what its description needs.
_PRIORITY = ((TIME, -4), (OWN, 0), (TYPE, 4), (TOKENS, 4), (MODEL, 4), (CONTEXT, 4))
_LONGEST_TASK = 44
USUAL_TASK = 36  # What the screen reckons with, so that its columns do not come and go as agents arrive.
_LEAST_TASK, _LONGEST_TOOL = 10, 12
_NO_SPEND, _NOTHING = Spend(), Text()


def columns_for(width: int, task_widths: Iterable[int], subtrees: bool = True) -> list[Column]:
    """The description is the last thing to be cut."""
    needed = min(max(task_widths, default=0), _LONGEST_TASK)
    chosen = [TREE if subtrees else OWN]
    room = width - chosen[0].width - 1
    for column, spare in _PRIORITY:
        if column not in chosen:
            room -= column.width + 1
            if room < (_LONGEST_TASK if spare > 0 else needed) + spare:
                break
            chosen.append(column)
    return sorted(chosen, key=_ORDER.index)


def titles(columns: Sequence[Column]) -> Text:
    return line(*(column.cell((column.title, "muted")) for column in columns))


def activity(agent: Agent, with_reason: bool = True) -> Text:
    """What it is doing now, or what went wrong."""
    if agent.doing and agent.status in ACTIVE:
        doing = f"{agent.doing.tool} {agent.doing.summary}"
        if agent.status is Status.ASKING or agent.may_be_asking:
            return line((f"{'may be asking' if agent.may_be_asking else 'asks'}: {doing}", "asking"))
        return line((doing, "muted"))
    if agent.inherited:
        return line(("inherited", "note"))
    if agent.reason and with_reason:
        return line((agent.reason, agent.status.value))
    note = agent.group or ("" if agent.linked else "parent not known yet")
    return line((note, "muted")) if note else _NOTHING


def agent_row(
    agent: Agent, guide: str, marks: Part, columns: Sequence[Column], width: int, now: float, with_reason: bool = True
) -> Text:
    """`marks` follow the description, and are kept when it is cut."""
    cells = list(map(Column.cell, columns, _figures(agent, columns, now)))
    style = "muted" if agent.inherited else "asking" if agent.status is Status.ASKING else ""
    start, after = _start(guide, agent.status, agent.may_be_asking), line(marks) if marks else _NOTHING
    left, right = line(start, (agent.description, style)), line(*cells)
    room = width - right.cell_len - after.cell_len
    if agent.status not in (Status.RUNNING, Status.ASKING):
        detail = ("  ", activity(agent, with_reason)) if room - left.cell_len >= 14 else ()
        return spread(line(fit(left, min(room, left.cell_len)), after, *detail), right, width)
    what, since = _at_work(agent)
    time = f" {words.duration(max(0, now - since))}" if since else ""
    least = 1 + min(_LONGEST_TOOL, len(agent.doing.tool) if agent.doing else what.cell_len) + len(time)
    left = fit(left, min(left.cell_len, max(room - least, start.cell_len + _LEAST_TASK)))
    spare = room - left.cell_len - len(time) - 1
    if what.cell_len >= spare and agent.doing and spare < len(agent.doing.tool) + 8:
        what = line((agent.doing.tool, what.pieces[0][1]))
    gap = "  " if what.cell_len < spare else " "
    return spread(line(left, after, gap, fit(what, min(what.cell_len, spare)), (time, "running")), right, width)


def _at_work(agent: Agent) -> tuple[Text, float | None]:
    """On what, and since when."""
    if agent.doing:
        return activity(agent), agent.doing.at
    return line(("thinking" if agent.linked else "parent not known yet", "muted")), agent.work.last_at or agent.started


@lru_cache(maxsize=256)
def _start(guide: str, status: Status, may_be_asking: bool) -> Text:
    return line((guide, "faint"), glyph(status), ("?", "asking") if may_be_asking else " ")


def _figures(agent: Agent, columns: Sequence[Column], now: float) -> Iterator[Part]:
    started = agent.status is not Status.REFUSED
    spent = started and agent.subtree != _NO_SPEND
    for column in columns:
        if column is TYPE:
            yield agent.type or "", "muted"
        elif column is TIME and started:
            yield words.duration(agent.seconds(now)), "" if agent.status in ACTIVE else "muted"
        elif not spent:
            yield None
        elif column is MODEL:
            yield (words.model(latest.model), "muted") if (latest := agent.work.latest) else None
        elif column is CONTEXT:
            yield words.percent(context_fill(agent)), "muted"
        elif column is TOKENS:
            yield words.tokens(agent.own), "muted"
        elif column is OWN:
            yield words.lined_up(agent.own)
        elif agent.children:
            yield words.lined_up(agent.subtree), "strong"
        else:
            yield None if OWN in columns else words.lined_up(agent.subtree)
