"""An agent at a glance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from agenttop.cost.prices import Prices
from agenttop.features.profile.labels import expiry_words
from agenttop.features.profile.misses import coming_expiry
from agenttop.features.tree.agent_rows import activity
from agenttop.features.tree.shape_lines import shape_fields
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.finding import Finding
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.model.shape import SubtreeShape, shapes
from agenttop.model.tally import Tally
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import counts, joined, line, status_word
from agenttop.text.styled import Text
from agenttop.text.summary import caveats, damage_notes
from agenttop.widgets.pages.blocks import Block, Field
from agenttop.widgets.pages.findings import finding_fields
from agenttop.widgets.paint import RenderContext

_MAX_FILES = 200
_MAX_PATH = 12


class Subtrees:
    """Works out each subtree's figures once for a session's state: a page is drawn far more often."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._known: dict[str, tuple[Tally, SubtreeShape]] = {}

    def of(self, agent: Agent) -> tuple[Tally, SubtreeShape]:
        if agent.id not in self._known:
            below = list(self.session.subtree(agent))[1:]
            self._known[agent.id] = Tally.of_spawns(below), shapes(self.session, agent)[agent.id]
        return self._known[agent.id]


def overview(
    subtrees: Subtrees,
    agent: Agent,
    findings: Sequence[Finding],
    notes_first: bool,
    prices: Prices,
    now: float,
    around: RenderContext,
) -> Iterator[Block]:
    session, is_main = subtrees.session, agent.parent is None
    yield Field("status", _status(session, agent, now))
    if expiry := coming_expiry(agent, prices):
        yield Field("cache", (expiry_words(expiry, now), "warning" if expiry.is_near(now) else ""))
    findings = [_as_seen_from(agent, each, session) for each in findings]
    # Notes come first only for one who came here for them.
    urgent = [each for each in findings if each.severity != "note" or notes_first]
    yield from finding_fields(urgent)
    yield Field("task", (session.title if is_main else agent.description, "strong"))
    traits = [
        agent.type or "unknown type",
        ", ".join(map(words.model, agent.work.models)),
        f"Claude Code {session.version}" if is_main and session.version else f"depth {agent.depth}",
        "background" if agent.background else None,
        None if agent.kind in ("main", "subagent") else agent.kind,
        agent.group,
        "inherited, and counted in the earlier session" if agent.inherited else None,
    ]
    yield Field("agent", joined(traits))
    if not is_main:
        above = [each.description for each in session.path_to(agent)[:-1]]
        above = above if len(above) <= _MAX_PATH else [above[0], "…", *above[2 - _MAX_PATH :]]
        yield Field("under", line(joined(above, " › "), None if agent.linked else (" (parent not known yet)", "muted")))
    if agent.status is not Status.REFUSED:
        failed = agent.work.failed_calls and (words.plural(agent.work.failed_calls, "failed call"), "failed")
        yield Field("own", joined([spend_line(agent.own), failed or None]))
    below, shape = subtrees.of(agent) if agent.children else (None, None)
    if below:
        yield Field("tree", joined([spend_line(agent.subtree), line("below ", counts(below))]))
    if shape and shape.depth:
        yield from (Field(name, text) for name, text in shape_fields(shape).items())
    yield from finding_fields(each for each in findings if each not in urgent)
    if is_main:
        yield from (Field("skipped", (note, "warning")) for note in damage_notes(session))
        yield from (Field("note", (note, "muted")) for note in caveats(session))
    if agent.started is not None:
        end = "now" if agent.ended is None else words.clock(agent.ended, around.zone)
        yield Field("time", f"{words.clock(agent.started, around.zone, '%Y-%m-%d %H:%M:%S')} to {end}")
    for label, files in (("changed", agent.work.trail.files("change")), ("read", agent.work.trail.files("read"))):
        if files := [within(session.cwd or "", path) for path in files]:
            more = f"and {len(files) - _MAX_FILES} more" if len(files) > _MAX_FILES else None
            yield Field(label, joined([*files[:_MAX_FILES], more], ", "))
    yield Field("id", (session.id if is_main else agent.id, "muted"))


def group_overview(members: Sequence[Agent]) -> Iterator[Block]:
    yield from tally_fields(Tally.of(members))
    yield Field("types", joined({agent.type or "unknown": None for agent in members}, ", "))


def tally_fields(tally: Tally) -> Iterator[Block]:
    if tally.statuses:
        yield Field("agents", joined(line(status_word(status), f" {number}") for status, number in tally.statuses))
    yield Field("spend", spend_line(tally.spend))


def spend_line(spend: Spend) -> Text:
    cost = words.cost(spend, exact=0 < spend.priced < 0.01)
    return joined([(cost, "strong"), f"{words.tokens(spend)} tokens", words.plural(spend.requests, "request")])


def _status(session: Session, agent: Agent, now: float) -> Text:
    took = words.duration(agent.seconds(now))
    time = f" · {took} so far" if agent.status in ACTIVE else f" after {took}"
    detail = activity(agent) if agent.reason or agent.doing else Text()
    if agent.status is Status.WAITING:
        busy = [child for child in session.children(agent) if child.status in ACTIVE]
        detail = line((f"for {busy[0].description if len(busy) == 1 else f'{len(busy)} agents'}" * bool(busy), "muted"))
    shows_time = took and agent.status not in (Status.REFUSED, Status.IDLE)
    return joined([line(status_word(agent.status), time if shows_time else None), detail])


def _as_seen_from(agent: Agent, finding: Finding, session: Session) -> Finding:
    """A finding's evidence is about its first agent."""
    first = session.agents[finding.agent or agent.id]
    return (
        finding
        if first.id == agent.id
        else replace(finding, message=f'As for "{first.description}": {finding.message}')
    )
