"""These records hold the answer to a question about spend. The answers for several groups of sessions add up."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable
from datetime import date

from msgspec.structs import replace

from agenttop.features.usage.grouping import PERIODS, Grouping, Key, Keys, UsageQuery, period_of
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Spend

DETAIL = ("day", "project", "type", "model", "depth")
_IN_ORDER = (*PERIODS, "depth")


class UsageRow(Record, frozen=True):
    """A row is the spend that has these keys."""

    keys: Keys
    spend: Spend
    is_gone: bool  # Some of it is known only from the history.


class Totals(Record, frozen=True, kw_only=True):
    """These are the rows, with the counts that the notes below them need."""

    rows: list[UsageRow]
    sessions: int
    branches: int
    skipped: int
    unpriced_models: set[str]


def totals_of(sessions: Iterable[tuple[Session, Container[str]]], question: UsageQuery) -> Totals:
    """Add up sessions, each of which comes with the ids of the agents whose transcripts are gone."""
    grouping = Grouping(question)
    rows = []
    counted = []
    for session, gone_agents in sessions:
        own_rows = []
        for agent in session.agents.values():
            own_rows += [
                UsageRow(keys, spend, agent.id in gone_agents) for keys, spend in grouping.shares(session, agent)
            ]
        rows += own_rows
        if own_rows or _wrote_in(session, question):
            counted.append(session)
    return Totals(
        rows=_joined(rows),
        sessions=len(counted),
        branches=sum([session.inheritance is not None for session in counted]),
        skipped=sum([session.skipped for session in counted]),
        unpriced_models={model for session in counted for model in session.unpriced_models},
    )


def sum_of(parts: Collection[Totals]) -> Totals:
    return Totals(
        rows=_joined([row for part in parts for row in part.rows]),
        sessions=sum([part.sessions for part in parts]),
        branches=sum([part.branches for part in parts]),
        skipped=sum([part.skipped for part in parts]),
        unpriced_models={model for part in parts for model in part.unpriced_models},
    )


def regrouped(detailed: Totals, by: tuple[str, ...]) -> Totals:
    """Join rows that are grouped in `DETAIL` into those of any groupings but "session"."""
    rows = []
    for row in detailed.rows:
        keys = dict(zip(DETAIL, row.keys, strict=True))
        day = date.fromisoformat(str(keys["day"]))
        wanted = [keys[name] if name in keys else period_of(name, day) for name in by]
        rows.append(UsageRow(tuple(wanted), row.spend, row.is_gone))
    return replace(detailed, rows=_joined(rows))


def arranged(rows: list[UsageRow], by: tuple[str, ...], root_of: Callable[[str], str]) -> list[UsageRow]:
    """Join each project's folders, and sort. Periods and depths come in order, and all else by falling cost."""
    if "project" in by:
        at = by.index("project")
        rows = _joined([_with_key(row, at, root_of(str(row.keys[at]))) for row in rows])
    costs: dict[Keys, float] = defaultdict(float)
    for row in rows:
        for length in range(1, len(by) + 1):
            costs[row.keys[:length]] += row.spend.priced

    def place(row: UsageRow) -> list[tuple[float, Key]]:
        ranks = []
        for index, key in enumerate(row.keys):
            # Without rounding, the order of adding would decide a tie.
            cost = 0 if by[index] in _IN_ORDER else round(costs[row.keys[: index + 1]], 9)
            ranks.append((-cost, key))
        return ranks

    return sorted(rows, key=place)


def _with_key(row: UsageRow, index: int, key: Key) -> UsageRow:
    return UsageRow((*row.keys[:index], key, *row.keys[index + 1 :]), row.spend, row.is_gone)


def _wrote_in(session: Session, question: UsageQuery) -> bool:
    if session.last_at is None:
        return not question.is_limited
    return session.last_at >= question.since and (session.main.started or 0) < question.until


def _joined(rows: list[UsageRow]) -> list[UsageRow]:
    """Return one row for all that have the same keys."""
    spends: dict[Keys, list[Spend]] = defaultdict(list)
    for row in rows:
        spends[row.keys].append(row.spend)
    gone = {row.keys for row in rows if row.is_gone}
    return [UsageRow(keys, Spend.sum(parts), keys in gone) for keys, parts in spends.items()]
