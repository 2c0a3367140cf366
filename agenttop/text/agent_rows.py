"""An agent as one row, with as many columns as the width allows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.text import Text

from agenttop.insight.context import context_fill
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Column, Part, fit, glyph, line, spread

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


def activity(agent: Agent) -> Text:
    """What it is doing now, or what went wrong."""
    if agent.doing and agent.status in ACTIVE:
        doing = f"{agent.doing.tool} {agent.doing.summary}"
        if agent.status is Status.ASKING or agent.may_be_asking:
            return line((f"{'may be asking' if agent.may_be_asking else 'asks'}: {doing}", "asking"))
        return line((doing, "muted"))
    if agent.inherited:
        return line(("inherited", "note"))
    if agent.reason:
        return line((agent.reason, agent.status.value))
    return line((agent.group or ("" if agent.linked else "parent not known yet"), "muted"))


def label(agent: Agent) -> Text:
    style = "asking" if agent.status is Status.ASKING else ""
    style = "muted" if agent.inherited else style
    return line(glyph(agent.status), ("?", "asking") if agent.may_be_asking else " ", (agent.description, style))


def agent_row(agent: Agent, guide: str, marks: Part, columns: Sequence[Column], width: int, now: float) -> Text:
    """`marks` follow the description, and are kept when it is cut."""
    right = line(*(column.cell(_cell(agent, column, OWN in columns, now)) for column in columns))
    left, after = line((guide, "faint"), label(agent)), line(marks)
    room = width - right.cell_len - after.cell_len
    if left.cell_len > room:
        left = fit(left, room)
    detail = line("  ", activity(agent)) if room - left.cell_len >= 14 else None
    return spread(line(left, after, detail), right, width)


def _cell(agent: Agent, column: Column, shows_own: bool, now: float) -> Part:
    if column is TYPE:
        return agent.type or "", "muted"
    if agent.status is Status.REFUSED:
        return None
    if column is not TIME and agent.subtree == Spend():
        return None
    if column is MODEL:
        return (words.model(agent.work.latest.model), "muted") if agent.work.latest else None
    if column is CONTEXT:
        return words.percent(context_fill(agent)), "muted"
    if column is TOKENS:
        return words.tokens(agent.own), "muted"
    if column is TIME:
        return words.duration(agent.seconds(now)), "" if agent.status in ACTIVE else "muted"
    if column is OWN:
        return words.cost(agent.own)
    return (words.cost(agent.subtree), "strong" if agent.children else "") if agent.children or not shows_own else None
