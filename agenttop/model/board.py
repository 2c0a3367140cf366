"""Every session at one moment, each as a row."""

from typing import Literal

from agenttop.model.record import Record
from agenttop.model.usage import Spend

# "recent" and "quiet" are live and ended by the records alone, where no process can be seen.
State = Literal["asking", "working", "idle", "recent", "failed", "lost", "ended", "quiet"]


class SessionSummary(Record, frozen=True, kw_only=True):
    """How one session stands."""

    path: str
    id: str
    cwd: str
    title: str
    project: str = ""
    branch_of: str = ""
    state: State
    live: bool
    doing: str = ""  # What it asks for, is at, or failed of.
    since: float  # When that began. For one that has ended, when it last wrote.
    started: float
    running: int  # Subagents at work,
    agents: int  # of so many.
    went_wrong: int
    warnings: tuple[str, ...] = ()  # The rules, for a live session.
    spend: Spend
    rate: float = 0.0  # Dollars a minute.
    pane: str = ""
    today: Spend = Spend()
    week: Spend = Spend()
    shares: tuple[float, ...] = ()  # Of all the spend in each of the board's windows.


class LimitWindow(Record, frozen=True, kw_only=True):
    """One of a subscription's limits."""

    name: str
    percent: float
    resets_at: float | None
    read_at: float
    types: tuple[tuple[str, float], ...] = ()  # Each one's share of the spend in it, the largest first.


class Board(Record, frozen=True, kw_only=True):
    rows: tuple[SessionSummary, ...] = ()  # Those that need the user first.
    windows: tuple[LimitWindow, ...] = ()
    here: frozenset[str] | None = None  # The paths of this project's, once the first rows are on show.
    unread: int = 0  # Sessions that are in no row yet.
    is_whole: bool = False  # All have been read and examined.
    failure: str | None = None  # Why the reader stopped.
