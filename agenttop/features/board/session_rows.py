"""The table that `agenttop sessions` prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agenttop.features.board.table import AGENTS, column_cells, column_heads, short_id
from agenttop.model.session import Session
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Column, Part, line, spread
from agenttop.text.styled import Text
from agenttop.text.summary import liveness_label

_STATE = Column("state", 8, left=True)
_AGE = Column("age", 4)
_WRONG = Column("wrong", 5)
_DEPTH = Column("depth", 5)
_COST = Column("cost ", 8)

_LEAST_WIDTH_FOR_DEPTH = 64


def session_table(sessions: Iterable[Session], width: int, now: float, with_project: bool) -> Iterator[Text]:
    """Yield the headings, and then a line for each session. The unused ones share the last line."""
    columns = [_STATE, _AGE, AGENTS, _WRONG, _DEPTH, _COST]
    if width < _LEAST_WIDTH_FOR_DEPTH:
        columns.remove(_DEPTH)
    yield spread(line(("id       title", "muted")), column_heads(columns), width)
    unused = []
    for session in sessions:
        if _is_unused(session):
            unused.append(session)
        else:
            yield spread(_name(session, with_project), column_cells(columns, _figures(session, now)), width)
    if unused:
        count = words.plural(len(unused), "session")
        spend = Spend.sum([session.main.subtree for session in unused])
        cost = column_cells([_COST], {_COST: words.lined_up(spend)})
        yield spread(line((f"{count} with no prompt, which --json lists", "muted")), cost, width)


def _is_unused(session: Session) -> bool:
    """Say whether nothing was asked or done in a session. Claude Code's warm-ups may still have cost something."""
    return not (session.title_ref or session.main.own.requests or session.spawned or session.damage)


def _name(session: Session, with_project: bool) -> Text:
    parts: list[Part] = [(f"{short_id(session.id)} ", "muted")]
    if with_project and session.cwd:
        parts.append((f"{words.folder_name(session.cwd)} ", "accent"))
    if session.inheritance:
        parts.append((f"branch of {short_id(session.inheritance.origin)} ", "note"))
    parts.append((session.title, "" if session.title_ref else "muted"))
    return line(*parts)


def _figures(session: Session, now: float) -> dict[Column, Part]:
    figures: dict[Column, Part] = {
        _STATE: liveness_label(session),
        AGENTS: str(session.spawned),
        _DEPTH: str(session.deepest),
        _COST: words.lined_up(session.main.subtree),
    }
    if session.last_at:
        figures[_AGE] = (words.age(now - session.last_at), "muted")
    if session.went_wrong:
        figures[_WRONG] = (f"✗ {session.went_wrong}", "failed")
    return figures
