"""This module finds each place in an agent's context that holds a phrase."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agenttop.claude.tools import AGENT_TOOLS, FILE_ATTACHMENTS, INSTRUCTIONS
from agenttop.claude.transcripts.search_text import reports_in
from agenttop.features.trace.phrase import Phrase
from agenttop.model.agent import Agent
from agenttop.model.entry import NEVER, RECEIVED_PARTS, Entry, EntryKind, Trail, rewound_by
from agenttop.model.record import Record
from agenttop.model.text import GONE, Part, Ref, Sift

_QUOTE_REACH = 120  # A quote has so many characters on each side of the phrase.
_SEARCHED_PARTS: dict[EntryKind, Part] = {**RECEIVED_PARTS, "tools": "system", "text": "text", "call": "arguments"}


class Quote(Record, frozen=True):
    """A quote is the phrase as one text spells it, with the words around it."""

    before: str
    match: str
    after: str

    @classmethod
    def of(cls, text: str, span: tuple[int, int], reach: int = _QUOTE_REACH) -> Quote:
        start, end = span
        before = text[max(0, start - reach) : start]
        if start > reach:
            before = "…" + before
        after = text[end : end + reach]
        if end + reach < len(text):
            after += "…"
        return cls(before, text[start:end], after)


class Mention(Record, frozen=True, kw_only=True):
    """A mention is one of an agent's entries whose text has the phrase."""

    agent: str
    index: int  # This is the entry's index among the agent's entries.
    entry: Entry
    ref: Ref
    quote: Quote
    call: Entry | None = None  # If the entry is a result, this is its call.
    until: int = NEVER  # This is the index of the rewind that took it out of the context.

    @property
    def is_said(self) -> bool:
        """Say whether the agent wrote it, as opposed to receiving it."""
        return self.entry.kind in ("text", "call")


class _SearchedTrail(NamedTuple):
    """These mentions hold for as long as the agent has this very trail."""

    trail: Trail
    mentions: list[Mention]


class Mentions:
    """This finds one phrase's mentions. No text is searched twice, however the session grows or is wound back."""

    def __init__(self, phrase: Phrase, sift: Sift) -> None:
        self._phrase = phrase
        self._sift = sift
        self._by_agent: dict[str, _SearchedTrail] = {}
        self._quotes: dict[Ref, Quote | None] = {}  # None stands for a text that lacks the phrase.
        self._system_prompts: dict[int, Ref] = {}  # Agents of one type share one, so the key is its digest.

    def of(self, agent: Agent) -> list[Mention]:
        """Return the agent's mentions in order."""
        searched = self._by_agent.get(agent.id)
        if searched is None or searched.trail is not agent.work.trail:
            searched = _SearchedTrail(agent.work.trail, self._search(agent))
            self._by_agent[agent.id] = searched
        return searched.mentions + self._in_unrecorded_answer(agent)

    def _in_unrecorded_answer(self, agent: Agent) -> list[Mention]:
        """Older releases relay a child's calls but not its answer. The parent's copy then stands for its last words."""
        if not agent.work.requests:
            return []  # With none of its work on disk, nobody can say where the child got the phrase.
        return self._in_copies(agent, kind="text", index=agent.work.trail.count)

    def in_copy(self, agent: Agent) -> list[Mention]:
        """Search a result of which only Claude Code's copy is on disk, and which may have entered no context."""
        return self._in_copies(agent, kind="result", index=0)

    def _in_copies(self, agent: Agent, kind: EntryKind, index: int) -> list[Mention]:
        """Search the copies of the agent's result, as if each were an entry of that kind at that index."""
        own_path = agent.work.trail.path
        copies = [ref for ref in agent.result if ref.part not in ("text", "sent") or ref.path != own_path]
        entry = Entry(kind=kind, at=agent.ended or 0, offset=0, length=0)
        if unsearched := [ref for ref in copies if ref not in self._quotes]:
            self._quotes.update(dict.fromkeys(unsearched))
            for ref, read in self._sift(unsearched, self._phrase.may_be_in):
                self._quotes[ref] = self._quote(read(), entry)
        mentions = []
        for ref in copies:
            if quote := self._quotes[ref]:
                mentions.append(Mention(agent=agent.id, index=index, entry=entry, ref=ref, quote=quote))
        return mentions

    def _search(self, agent: Agent) -> list[Mention]:
        entries = agent.work.trail.entries
        calls = {entry.call: entry for entry in entries if entry.kind == "call"}
        indexes = {
            self._ref(entry, agent): index for index, entry in enumerate(entries) if entry.kind in _SEARCHED_PARTS
        }
        rewinds = rewound_by(entries)
        self._quotes.update(self._new_quotes(entries, indexes, calls, rewinds))
        mentions = []
        for ref, index in indexes.items():
            quote = self._quotes[ref]
            if quote is None:
                continue
            mention = Mention(
                agent=agent.id,
                index=index,
                entry=entries[index],
                ref=ref,
                quote=quote,
                call=_call_of(entries[index], calls),
                until=rewinds.get(index, NEVER),
            )
            mentions.append(mention)
        return mentions

    def _new_quotes(
        self,
        entries: Sequence[Entry],
        indexes: Mapping[Ref, int],
        calls: Mapping[str, Entry],
        rewinds: Mapping[int, int],
    ) -> dict[Ref, Quote | None]:
        """Search the texts that have not been searched yet."""
        unsearched = [ref for ref in indexes if ref not in self._quotes]
        quotes: dict[Ref, Quote | None] = dict.fromkeys(unsearched)
        found_in_listing = False
        for ref, read in self._sift(unsearched, self._phrase.may_be_in):
            entry = entries[indexes[ref]]
            is_listing = entry.kind == "setup" and entry.name not in (*INSTRUCTIONS, *FILE_ATTACHMENTS)
            if is_listing and found_in_listing:
                continue  # Of Claude Code's own lists and reminders, one is enough.
            call = _call_of(entry, calls)
            quotes[ref] = self._quote(read(), entry, is_numbered=call is not None and call.action == "read")
            if is_listing and quotes[ref] is not None and indexes[ref] not in rewinds:
                found_in_listing = True
        return quotes

    def _ref(self, entry: Entry, agent: Agent) -> Ref:
        """Return where the part of the entry lies that is to be searched."""
        path = agent.work.trail.path
        if entry.kind == "call" and entry.name in AGENT_TOOLS:
            return entry.ref(path, "prompt")  # The child is not shown its description.
        ref = entry.ref(path, _SEARCHED_PARTS[entry.kind])
        if entry.kind == "tools" and entry.digest:
            return self._system_prompts.setdefault(entry.digest, ref)
        return ref

    def _quote(self, text: str, entry: Entry, is_numbered: bool = False) -> Quote | None:
        if text == GONE:
            return None
        if entry.kind == "notice":  # The reports in it are escaped.
            reports = [report for _, report in reports_in(text)]
            text = "\n".join([*reports, text])
        span = self._phrase.find(text, is_numbered)
        if span is None:
            return None
        return Quote.of(text, span)


def _call_of(entry: Entry, calls: Mapping[str, Entry]) -> Entry | None:
    return calls.get(entry.call) if entry.kind == "result" else None
