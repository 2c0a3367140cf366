"""A session reduced to its figures. It holds no prompt, result or tool output."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.model.agent import Ref, Status
from agenttop.model.run import Run, runs_of
from agenttop.model.session import Liveness, Session
from agenttop.model.usage import Spend


class Summary(NamedTuple):
    id: str
    path: str
    cwd: str | None
    title: Ref | None
    opened: float | None
    last_at: float | None
    liveness: Liveness
    runs: tuple[Run, ...]
    listed_types: tuple[tuple[str, bool], ...]
    skipped: int  # Damaged lines and unreadable files.
    origin: str | None = None  # The session that this one was branched from.
    inherited: Spend = Spend()  # What it copies from there. That is in none of its other figures.
    panes: tuple[str, ...] = ()  # The transcripts of its teammates, which are no sessions of their own.
    forked: bool = False

    @classmethod
    def of(cls, session: Session) -> Summary:
        return cls(
            session.id,
            session.path,
            session.cwd,
            session.title_ref,
            session.opened,
            session.last_at,
            session.liveness,
            tuple(runs_of(session)),
            session.listed_types,
            sum(damage.times for damage in session.damage),
            forked=session.forked,
        )

    @property
    def spend(self) -> Spend:
        return Spend.sum([run.own for run in self.runs])

    @property
    def depth(self) -> int:
        return max(run.depth for run in self.runs if run.status is not Status.REFUSED)


class Listed(NamedTuple):
    """A row of the list of sessions."""

    id: str
    path: str
    cwd: str | None
    title: str
    last_at: float
    summary: Summary | None  # None until it has been read.
