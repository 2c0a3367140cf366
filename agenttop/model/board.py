"""The board shows every session at one moment, each as a row."""

from typing import Literal

from agenttop.model.event import Event
from agenttop.model.record import Record
from agenttop.model.usage import Spend

# "recent" and "quiet" are live and ended by the records alone, where no process can be seen.
State = Literal["asking", "paused", "working", "idle", "recent", "failed", "lost", "ended", "quiet"]


class SessionSummary(Record, frozen=True, kw_only=True):
    """A summary says how one session stands."""

    path: str  # Its main transcript.
    id: str
    cwd: str  # The folder where it began.
    title: str
    project: str = ""  # The project that it counts towards.
    branch_of: str = ""  # The session that it was branched from.
    state: State
    live: bool
    doing: str = ""  # What it asks for, works on, or failed of.
    since: float  # When that began. For a session that has ended, it is when it last wrote.
    started: float
    running: int  # How many subagents are at work.
    agents: int  # How many subagents ran.
    went_wrong: int  # How many subagents failed, were lost or were refused.
    warnings: tuple[str, ...] = ()  # The names of the rules that warn of a live session.
    spend: Spend
    rate: float = 0.0  # Dollars a minute.
    pane: str = ""  # Its pane in tmux, such as `%3`.
    pid: int = 0  # The process in that pane.
    today: Spend = Spend()  # The part of `spend` that fell today.
    week: Spend = Spend()  # The part of `spend` that fell in the week.
    shares: tuple[float, ...] = ()  # Its share of all the spend in each of the board's windows.


class LimitWindow(Record, frozen=True, kw_only=True):
    """A window is the period of one of a subscription's limits."""

    name: str
    percent: float  # How much of the limit is used.
    resets_at: float | None
    read_at: float  # When Claude Code reported these figures.
    types: tuple[tuple[str, float], ...] = ()  # Each agent type with its share of the spend, the largest first.


class DeletedSpend(Record, frozen=True, kw_only=True):
    """This is what some sessions spent whose transcripts are gone."""

    is_here: bool  # They were this project's.
    today: Spend
    week: Spend


class Board(Record, frozen=True, kw_only=True):
    """This is all that the board shows. It fills up while the sessions are read."""

    rows: tuple[SessionSummary, ...] = ()  # Those that need the user come first.
    deleted: tuple[DeletedSpend, ...] = ()  # It is in the totals, and in no row.
    windows: tuple[LimitWindow, ...] = ()
    events: tuple[Event, ...] = ()  # They wait until the board is whole.
    here: frozenset[str] | None = None  # The paths of this project's sessions, once the first rows are on show.
    unread: int = 0  # How many sessions are in no row yet.
    has_totals: bool = False  # No unread session can add to what was spent today or in the week.
    is_whole: bool = False  # All have been read and examined.
    history_fault: str = ""  # Why the totals lack the sessions whose transcripts are gone.
    failure: str | None = None  # Why the reader stopped.
