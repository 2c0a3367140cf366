"""This page shows an agent, or a group of agents, at a glance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.cost.prices import Prices
from agenttop.features.limits.wording import points_of_limit
from agenttop.features.profile.labels import expiry_words
from agenttop.features.profile.misses import coming_expiry
from agenttop.features.profile.nesting import nesting_line, nesting_profiler
from agenttop.features.profile.profiler import Profiler
from agenttop.features.tree.agent_rows import activity
from agenttop.features.tree.shape_lines import shape_fields
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.finding import Finding
from agenttop.model.paths import within
from agenttop.model.pause_words import FOR_THE_LIMIT
from agenttop.model.session import Session
from agenttop.model.shape import SubtreeShape, shapes
from agenttop.model.tally import Tally
from agenttop.model.types import Catalog
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, counts, joined, line, status_word
from agenttop.text.styled import Text
from agenttop.text.summary import caveats, damage_notes
from agenttop.widgets.pages.blocks import Block, Field
from agenttop.widgets.pages.findings import finding_fields
from agenttop.widgets.paint import RenderContext

_MAX_FILES = 200
_MAX_ANCESTORS = 12
_CENT = 0.01
_DAY_AND_TIME = "%Y-%m-%d %H:%M:%S"


class Descendants(NamedTuple):
    """This record has the figures of the agents below one agent."""

    tally: Tally
    shape: SubtreeShape
    nesting: Text


class Subtrees:
    """This cache works out each subtree's figures once for a session's state. A page is drawn far more often."""

    def __init__(self, session: Session, prices: Prices, catalog: Catalog, earlier: Subtrees | None = None) -> None:
        """`earlier` is the cache for the state before, from which the agents that have not changed are taken."""
        self.session = session
        self.catalog = catalog
        self._profiler: Profiler = nesting_profiler(prices)
        if earlier and earlier.session.path == session.path and earlier._profiler.prices is prices:
            self._profiler = earlier._profiler
        self._by_agent: dict[str, Descendants] = {}

    def below(self, agent: Agent) -> Descendants:
        if agent.id not in self._by_agent:
            descendants = list(self.session.subtree(agent))[1:]
            shape = shapes(self.session, agent)[agent.id]
            nesting = nesting_line(self.session, agent, self._profiler, self.catalog)
            self._by_agent[agent.id] = Descendants(Tally.of_spawns(descendants), shape, nesting)
        return self._by_agent[agent.id]


def overview(
    subtrees: Subtrees,
    agent: Agent,
    findings: Sequence[Finding],
    notes_first: bool,
    prices: Prices,
    weight: float | None,
    now: float,
    context: RenderContext,
) -> Iterator[Block]:
    """Yield an agent's overview. `notes_first` is for a user who came here to read its notes.

    `weight` is the points of the five-hour limit that a dollar takes, where that is known.
    """
    session = subtrees.session
    is_main = agent.parent is None
    findings = [_as_seen_from(agent, finding, session) for finding in findings]
    urgent = [finding for finding in findings if finding.severity != "note" or notes_first]

    yield Field("status", _status(session, agent, now))
    if expiry := coming_expiry(agent, prices):
        style = "warning" if expiry.is_near(now) else ""
        yield Field("cache", (expiry_words(expiry, now), style))
    yield from finding_fields(urgent)
    yield from _identity_fields(session, agent)
    yield from _spend_fields(subtrees, agent, weight)
    yield from finding_fields(finding for finding in findings if finding not in urgent)
    if is_main:
        yield from _session_notes(session)
    yield from _time_field(agent, context)
    yield from _files_field("changed", agent.work.trail.files("change"), session)
    yield from _files_field("read", agent.work.trail.files("read"), session)
    yield Field("id", (session.id if is_main else agent.id, "muted"))


def _identity_fields(session: Session, agent: Agent) -> Iterator[Block]:
    is_main = agent.parent is None
    task = session.title if is_main else agent.description
    yield Field("task", (task, "strong"))
    yield Field("agent", _traits(session, agent))
    if not is_main:
        yield Field("under", _ancestors(session, agent))


def _traits(session: Session, agent: Agent) -> Text:
    traits: list[Part] = [agent.type or "unknown type", ", ".join(map(words.model, agent.work.models))]
    if agent.parent is None and session.version:
        traits.append(f"Claude Code {session.version}")
    else:
        traits.append(f"depth {agent.depth}")
    if agent.background:
        traits.append("background")
    if agent.kind not in ("main", "subagent"):
        traits.append(agent.kind)
    traits.append(agent.group)
    if agent.inherited:
        traits.append("inherited, and counted in the earlier session")
    return joined(traits)


def _ancestors(session: Session, agent: Agent) -> Text:
    names = [ancestor.description for ancestor in session.path_to(agent)[:-1]]
    if len(names) > _MAX_ANCESTORS:
        nearest = names[-(_MAX_ANCESTORS - 2) :]
        names = [names[0], "…", *nearest]
    path = joined(names, " › ")
    if agent.linked:
        return path
    return line(path, (" (parent not known yet)", "muted"))


def _spend_fields(subtrees: Subtrees, agent: Agent, weight: float | None) -> Iterator[Block]:
    if agent.status is not Status.REFUSED:
        own: list[Part] = [spend_line(agent.own, weight)]
        if agent.work.failed_calls:
            own.append((words.plural(agent.work.failed_calls, "failed call"), "failed"))
        yield Field("own", joined(own))
    if not agent.children:
        return
    below = subtrees.below(agent)
    yield Field("tree", joined([spend_line(agent.subtree, weight), line("below ", counts(below.tally))]))
    if below.shape.depth:
        for name, text in shape_fields(below.shape, below.nesting).items():
            yield Field(name, text)


def _session_notes(session: Session) -> Iterator[Block]:
    for note in damage_notes(session):
        yield Field("skipped", (note, "warning"))
    for note in caveats(session):
        yield Field("note", (note, "muted"))


def _time_field(agent: Agent, context: RenderContext) -> Iterator[Block]:
    if agent.started is None:
        return
    start = words.clock(agent.started, context.zone, _DAY_AND_TIME)
    end = "now"
    if agent.ended is not None:
        first_day = start.partition(" ")[0]
        end = words.clock(agent.ended, context.zone, _DAY_AND_TIME).removeprefix(f"{first_day} ")
    yield Field("time", f"{start} to {end}")


def _files_field(label: str, paths: Sequence[str], session: Session) -> Iterator[Block]:
    if not paths:
        return
    names = [within(session.cwd or "", path) for path in paths[:_MAX_FILES]]
    if len(paths) > _MAX_FILES:
        names.append(f"and {len(paths) - _MAX_FILES} more")
    yield Field(label, joined(names, ", "))


def group_overview(members: Sequence[Agent]) -> Iterator[Block]:
    """Yield the overview of a row that stands for several agents."""
    yield from tally_fields(Tally.of(members))
    distinct_types = dict.fromkeys(agent.type or "unknown" for agent in members)
    yield Field("types", joined(distinct_types, ", "))


def tally_fields(tally: Tally) -> Iterator[Block]:
    """Yield how many agents have each status, and what they spent."""
    if tally.statuses:
        yield Field("agents", joined(line(status_word(status), f" {number}") for status, number in tally.statuses))
    yield Field("spend", spend_line(tally.spend))


def spend_line(spend: Spend, weight: float | None = None) -> Text:
    cost = words.cost(spend, exact=0 < spend.priced < _CENT)
    points = points_of_limit(spend.priced, weight)
    return joined([(cost, "strong"), points, f"{words.tokens(spend)} tokens", words.plural(spend.requests, "request")])


def _status(session: Session, agent: Agent, now: float) -> Text:
    status = line(status_word(agent.status))
    if agent.status is Status.PAUSED and agent.paused_at:
        held_for = words.duration(max(0, now - agent.paused_at))
        cause = "until the 5h limit resets" if agent.doing and agent.reason == FOR_THE_LIMIT else None
        return joined([line(status, f" for {held_for}"), cause, _status_detail(session, agent)])
    duration = words.duration(agent.seconds(now))
    if duration and agent.status not in (Status.REFUSED, Status.IDLE):
        elapsed = f" · {duration} so far" if agent.status in ACTIVE else f" after {duration}"
        status = line(status, elapsed)
    return joined([status, _status_detail(session, agent)])


def _status_detail(session: Session, agent: Agent) -> Part:
    """Say whom the agent waits for, what it is doing, or why it ended."""
    if agent.status is Status.WAITING:
        busy = [child for child in session.children(agent) if child.status in ACTIVE]
        if not busy:
            return None
        whom = busy[0].description if len(busy) == 1 else f"{len(busy)} agents"
        return (f"for {whom}", "muted")
    if agent.reason or agent.doing:
        return activity(agent)
    return None


def _as_seen_from(agent: Agent, finding: Finding, session: Session) -> Finding:
    """A finding's evidence is about its first agent, so name that agent on the pages of the others."""
    first = session.agents[finding.agent or agent.id]
    if first.id == agent.id:
        return finding
    return replace(finding, message=f'As for "{first.description}": {finding.message}')
