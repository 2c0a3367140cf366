"""This module marks the claims of a result that are in nothing that its agent read or was told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agenttop.claude.tools import MESSAGE_TOOL, NOTHING_FOUND_BYTES, POLL_TOOLS, SEARCH_TOOLS
from agenttop.features.trace.claims import Claim, claims_in
from agenttop.features.trace.phrase import folded
from agenttop.model.agent import Agent
from agenttop.model.entry import RECEIVED_PARTS, Entry, EntryKind, rewound_by
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import GONE, Part, ReadBody, Ref

Blind = Literal["transcript", "prompt", "images", "set-up"]  # These are kinds of input that we could not search.

_INPUT_PARTS: dict[EntryKind, Part] = {**RECEIVED_PARTS, "tools": "preamble", "call": "arguments"}
_MEDIA_PLACEHOLDERS = ("[image]", "[document]")
_MOST_LEVELS = 50
_MOST_CACHED = 4096


class Mark(Record, frozen=True):
    """A mark says that no source was seen for a claim."""

    claim: Claim
    child: str | None = None  # The claim was taken from this child, which had no source either.


class Checked(Record, frozen=True, kw_only=True):
    """This is the outcome of checking one agent's result."""

    claims: Sequence[Claim] = ()
    marks: Sequence[Mark] = ()
    blind: frozenset[Blind] = frozenset()


class _Input(NamedTuple):
    """An input is one text that an agent had when it answered."""

    ref: Ref
    entry: Entry | None = None  # The prompt has none.
    is_report: bool = False  # A child's report is a source only if the child had one.


_cache: dict[object, Checked] = {}  # A page is laid out for each width, and findings are made for each frame.


def checked(session: Session, agent: Agent, read: ReadBody) -> Checked:
    """Return the claims of the agent's result, with a mark on each that has no source."""
    entry_counts = tuple(member.work.trail.count for member in session.subtree(agent))
    key = (read, agent.result, agent.prompt, agent.ended, entry_counts)
    outcome = _cache.get(key)
    if outcome is None:
        if len(_cache) >= _MOST_CACHED:
            _cache.clear()
        outcome = _check_result(session, agent, read)
        _cache[key] = outcome
    return outcome


def result_of(agent: Agent, read: ReadBody) -> str:
    """Return as much of the agent's result as is still on disk."""
    return "\n".join([text for text in map(read, agent.result) if text != GONE])


def _check_result(session: Session, agent: Agent, read: ReadBody) -> Checked:
    claims = claims_in(result_of(agent, read))
    folder = folded(session.cwd or "")  # Every agent is told its folder.
    doubtful = [claim for claim in claims if not claim.is_supposed and not claim.is_in(folder)]
    # A warm-up speaks of its set-up, which the releases that have warm-ups do not record.
    if not doubtful or agent.kind == "warm-up":
        return Checked(claims=claims, marks=[])
    marks, blind = _SourceSearch(session, read).marks(agent, doubtful)
    return Checked(claims=claims, marks=marks, blind=frozenset(blind))


class _SourceSearch:
    """This looks for claims in an agent's input, and follows those in a child's report into that child's input."""

    def __init__(self, session: Session, read: ReadBody) -> None:
        self._session = session
        self._read = read

    def marks(self, agent: Agent, claims: Sequence[Claim], level: int = 0) -> tuple[list[Mark], set[Blind]]:
        """Return a mark for each claim that has no source, and the kinds of input that could not be searched."""
        if not any(entry.request for entry in agent.work.trail.entries):
            return [], {"transcript"}
        unsourced = list(claims)
        reported: set[Claim] = set()
        blind: set[Blind] = {"set-up"} if agent.prompt else {"set-up", "prompt"}
        for source in self._inputs(agent):
            text = self._read(source.ref)
            if text == GONE:
                return [], {"transcript"}
            _update_blind(blind, source.entry, text)
            seen = _claims_found(unsourced, text)
            if source.is_report:
                reported.update(seen)
            elif seen:
                unsourced = [claim for claim in unsourced if claim not in seen]
                if not unsourced:
                    return [], set()
        return self._marks_after_children(agent, unsourced, reported, level, blind), blind

    def _marks_after_children(
        self, agent: Agent, unsourced: list[Claim], reported: set[Claim], level: int, blind: set[Blind]
    ) -> list[Mark]:
        """Mark the claims that no child reported, and those that only children without a source did."""
        from_children = [claim for claim in unsourced if claim in reported]
        blamed = self._children_without_source(agent, from_children, level, blind)
        return [Mark(claim, blamed.get(claim)) for claim in unsourced if claim not in reported or claim in blamed]

    def _children_without_source(
        self, agent: Agent, claims: list[Claim], level: int, blind: set[Blind]
    ) -> dict[Claim, str]:
        """Return the first child to report each claim for which none had a source. Add their images to `blind`."""
        if not claims or level >= _MOST_LEVELS:
            return {}
        blamed: dict[Claim, str] = {}
        sourced: set[Claim] = set()
        for child in self._session.children(agent):
            child_claims = _claims_found(claims, result_of(child, self._read))
            if not child_claims:
                continue
            marks, child_blind = self.marks(child, list(child_claims), level + 1)
            if "images" in child_blind:
                blind.add("images")
            for mark in marks:
                blamed.setdefault(mark.claim, child.id)
            sourced |= child_claims - {mark.claim for mark in marks}
        return {claim: child_id for claim, child_id in blamed.items() if claim not in sourced}

    def _inputs(self, agent: Agent) -> Iterator[_Input]:
        """Yield the prompt, then the agent's context from its answer backwards, then the contexts that it forked."""
        if agent.prompt:
            yield _Input(agent.prompt)
        yield from self._context(agent, _entries_before_answer(agent))
        while agent.kind in ("fork", "side") and agent.parent:
            forked_at = agent.started or 0
            agent = self._session.agents[agent.parent]
            yield from self._context(agent, [entry for entry in agent.work.trail.entries if entry.at <= forked_at])

    def _context(self, agent: Agent, entries: Sequence[Entry]) -> Iterator[_Input]:
        """Yield the inputs among these entries, the latest first."""
        rewound = rewound_by(entries)
        entries = [entry for index, entry in enumerate(entries) if index not in rewound]
        reporting_calls = {child.call_id for child in self._session.children(agent)}
        reporting_calls.update(entry.call for entry in entries if entry.name in POLL_TOOLS)
        worked = _calls_that_worked(entries) - reporting_calls
        for entry in reversed(entries):
            if entry.kind not in _INPUT_PARTS:
                continue
            if entry.kind == "call" and not _is_deed(entry, worked):
                continue
            is_report = entry.kind == "notice" or (entry.kind == "result" and entry.call in reporting_calls)
            yield _Input(entry.ref(agent.work.trail.path, _INPUT_PARTS[entry.kind]), entry, is_report)


def _claims_found(claims: Sequence[Claim], text: str) -> set[Claim]:
    text = folded(text)
    return {claim for claim in claims if claim.is_in(text)}


def _update_blind(blind: set[Blind], entry: Entry | None, text: str) -> None:
    """Note that the set-up is on disk after all, or that the agent saw an image."""
    if entry is None:
        return
    if entry.kind == "tools":
        blind.discard("set-up")
    elif entry.note == "media" or (entry.kind == "result" and any(mark in text for mark in _MEDIA_PLACEHOLDERS)):
        blind.add("images")


def _entries_before_answer(agent: Agent) -> Sequence[Entry]:
    trail = agent.work.trail
    answers = {(ref.path, ref.offset) for ref in agent.result}
    answer_indexes = [
        index for index, entry in enumerate(trail.entries) if (entry.file or trail.path, entry.offset) in answers
    ]
    return trail.entries[: max(answer_indexes, default=trail.count)]


def _calls_that_worked(entries: Sequence[Entry]) -> set[str]:
    """Return the ids of the calls that did not fail. A search that found nothing counts as failed."""
    searches = {entry.call for entry in entries if entry.name in SEARCH_TOOLS}
    results = [entry for entry in entries if entry.kind == "result" and not entry.note]
    return {result.call for result in results if result.call not in searches or result.size > NOTHING_FOUND_BYTES}


def _is_deed(call: Entry, worked: set[str]) -> bool:
    """What an agent wrote into a file or a command that worked is so, because the agent made it so."""
    return call.call in worked and call.action != "answer" and call.name != MESSAGE_TOOL
