"""An agent as one row, with as many columns as the width allows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from agenttop.insight.context import context_fill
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
OWN = Column("own", 6)
TREE = Column("tree", 6)

_ORDER = (TYPE, MODEL, CONTEXT, TOKENS, TIME, OWN, TREE)
# Each column with the room that must be left for the task, beyond what its description needs.
_PRIORITY = ((TIME, -4), (OWN, 0), (TYPE, 4), (TOKENS, 6), (MODEL, 8), (CONTEXT, 8))
_LONGEST_TASK = 44
_NO_SPEND, _NOTHING = Spend(), Text()


def columns_for(width: int, task_widths: Iterable[int], subtrees: bool = True) -> list[Column]:
    """The description is the last thing to be cut."""
    needed = min(max(task_widths, default=0), _LONGEST_TASK)
    chosen = [TREE if subtrees else OWN]
    room = width - chosen[0].width - 1
    for column, spare in _PRIORITY:
        if column not in chosen:
            room -= column.width + 1
            # The columns of a wide screen do not come and go as agents arrive.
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
    right = line(*map(Column.cell, columns, _figures(agent, columns, now)))
    style = "muted" if agent.inherited else "asking" if agent.status is Status.ASKING else ""
    left = line(_start(guide, agent.status, agent.may_be_asking), (agent.description, style))
    after = line(marks) if marks else _NOTHING
    room = width - right.cell_len - after.cell_len
    if left.cell_len > room:
        left = fit(left, room)
    detail = ("  ", activity(agent, with_reason)) if room - left.cell_len >= 14 else ()
    return spread(line(left, after, *detail), right, width)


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
            yield words.cost(agent.own)
        elif agent.children:
            yield words.cost(agent.subtree), "strong"
        else:
            yield None if OWN in columns else words.cost(agent.subtree)
