"""The claims of a result that are in nothing that its agent read or was told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from agenttop.claude.tools import MESSAGE_TOOL, NOTHING_FOUND_BYTES, POLL_TOOLS, SEARCH_TOOLS
from agenttop.features.trace.claims import Claim, claims_in
from agenttop.features.trace.phrase import folded
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry, EntryKind, rewound_by
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import GONE, Part, ReadBody, Ref

Blind = Literal["transcript", "prompt", "images", "set-up"]  # Input that we cannot search.

_PARTS: dict[EntryKind, Part] = {
    **dict.fromkeys(("message", "command", "notice", "summary", "aside"), "text"),
    "result": "output",
    "setup": "attached",
    "tools": "preamble",
    "call": "arguments",
}
_MEDIA = ("[image]", "[document]")
_MOST_LEVELS = 50
_MOST_KEPT = 4096


class Mark(Record, frozen=True):
    claim: Claim
    child: str | None = None  # Who it was taken from, and had no source either.


class Checked(Record, frozen=True, kw_only=True):
    claims: Sequence[Claim] = ()
    marks: Sequence[Mark] = ()
    blind: frozenset[Blind] = frozenset()


_kept: dict[object, Checked] = {}  # A page is laid out for each width, and findings are made for each frame.


def checked(session: Session, agent: Agent, read: ReadBody) -> Checked:
    key = read, agent.result, agent.prompt, agent.ended, *(each.work.trail.count for each in session.subtree(agent))
    if (known := _kept.get(key)) is None:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        claims = claims_in(result_of(agent, read))
        # Every agent is told its folder. A warm-up speaks of its set-up, which releases that have them do not record.
        folder = folded(session.cwd or "")
        open_to_doubt = [claim for claim in claims if not (claim.is_supposed or claim.is_in(folder))]
        is_checked = open_to_doubt and agent.kind != "warm-up"
        marks, blind = _Check(session, read).of(agent, open_to_doubt) if is_checked else ([], set())
        known = _kept[key] = Checked(claims=claims, marks=marks, blind=frozenset(blind))
    return known


def result_of(agent: Agent, read: ReadBody) -> str:
    return "\n".join([text for text in map(read, agent.result) if text != GONE])


class _Check:
    def __init__(self, session: Session, read: ReadBody) -> None:
        self._session, self._read = session, read

    def of(self, agent: Agent, claims: Sequence[Claim], level: int = 0) -> tuple[list[Mark], set[Blind]]:
        if not any(entry.request for entry in agent.work.trail.entries):
            return [], {"transcript"}
        left, reported = list(claims), set[Claim]()
        blind: set[Blind] = {"set-up"} if agent.prompt else {"set-up", "prompt"}
        for entry, ref, is_report in self._inputs(agent):
            if (text := self._read(ref)) == GONE:
                return [], {"transcript"}
            if entry and entry.kind == "tools":
                blind.discard("set-up")
            elif entry and (entry.note == "media" or (entry.kind == "result" and any(map(text.__contains__, _MEDIA)))):
                blind.add("images")
            text = folded(text)
            seen = {claim for claim in left if claim.is_in(text)}
            if is_report:
                reported |= seen
            elif seen and not (left := [claim for claim in left if claim not in seen]):
                return [], set()
        taken = self._from_children(agent, [claim for claim in left if claim in reported], level, blind)
        return [Mark(claim, taken.get(claim)) for claim in left if claim not in reported or claim in taken], blind

    def _from_children(self, agent: Agent, claims: list[Claim], level: int, blind: set[Blind]) -> dict[Claim, str]:
        """Those that no child who reported them had a source for."""
        unsourced: dict[Claim, str] = {}
        sourced: set[Claim] = set()
        for child in self._session.children(agent) if claims and level < _MOST_LEVELS else ():
            result = folded(result_of(child, self._read))
            if its := [claim for claim in claims if claim.is_in(result)]:
                marks, its_blind = self.of(child, its, level + 1)
                blind |= its_blind & {"images"}
                unsourced = {mark.claim: child.id for mark in marks} | unsourced
                sourced |= set(its) - {mark.claim for mark in marks}
        return {claim: child for claim, child in unsourced.items() if claim not in sourced}

    def _inputs(self, agent: Agent) -> Iterator[tuple[Entry | None, Ref, bool]]:
        """What it had when it answered, the latest first. Each with whether it is a child's report."""
        if agent.prompt:
            yield None, agent.prompt, False
        answers = {(ref.path, ref.offset) for ref in agent.result}
        trail = agent.work.trail
        places = (i for i, entry in enumerate(trail.entries) if (entry.file or trail.path, entry.offset) in answers)
        yield from self._context(agent, trail.entries[: max(places, default=trail.count)])
        while agent.kind in ("fork", "side") and agent.parent:
            started, agent = agent.started or 0, self._session.agents[agent.parent]
            yield from self._context(agent, [entry for entry in agent.work.trail.entries if entry.at <= started])

    def _context(self, agent: Agent, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Ref, bool]]:
        rewound = rewound_by(entries)
        entries = [entry for index, entry in enumerate(entries) if index not in rewound]
        spawns = {child.call_id for child in self._session.children(agent)}
        spawns |= {entry.call for entry in entries if entry.name in POLL_TOOLS}
        searches = {entry.call for entry in entries if entry.name in SEARCH_TOOLS}
        worked = (entry for entry in entries if entry.kind == "result" and not entry.note)
        done = {each.call for each in worked if each.call not in searches or each.size > NOTHING_FOUND_BYTES} - spawns
        for entry in reversed(entries):
            # What it wrote into a file or a command that worked is so, because it made it so.
            is_deed = entry.call in done and entry.action != "answer" and entry.name != MESSAGE_TOOL
            if entry.kind in _PARTS and (entry.kind != "call" or is_deed):
                is_report = entry.kind == "notice" or (entry.kind == "result" and entry.call in spawns)
                yield entry, entry.ref(agent.work.trail.path, _PARTS[entry.kind]), is_report
