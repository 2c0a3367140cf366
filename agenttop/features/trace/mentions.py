"""Each place in an agent's context that holds a phrase."""

from __future__ import annotations

from agenttop.claude.tools import AGENT_TOOLS, FILE_ATTACHMENTS, INSTRUCTIONS
from agenttop.claude.transcripts.search_text import reports_in
from agenttop.features.trace.phrase import Phrase
from agenttop.model.agent import Agent
from agenttop.model.entry import NEVER, Entry, EntryKind, Trail, rewound_by
from agenttop.model.record import Record
from agenttop.model.text import GONE, Part, Ref, Sift

_AROUND = 120  # Characters on each side.
_PARTS: dict[EntryKind, Part] = {
    "message": "text",
    "command": "text",
    "notice": "text",
    "summary": "text",
    "aside": "text",
    "result": "output",
    "setup": "attached",
    "tools": "system",
    "text": "text",
    "call": "arguments",
}


class Quote(Record, frozen=True):
    before: str
    match: str
    after: str

    @classmethod
    def of(cls, text: str, span: tuple[int, int], reach: int = _AROUND) -> Quote:
        start, end = span
        before = "…" * (start > reach) + text[max(0, start - reach) : start]
        return cls(before, text[start:end], text[end : end + reach] + "…" * (end + reach < len(text)))


class Mention(Record, frozen=True, kw_only=True):
    agent: str
    index: int  # Among the agent's entries.
    entry: Entry
    ref: Ref
    quote: Quote
    call: Entry | None = None  # Of a result.
    until: int = NEVER  # The index of the rewind that took it out of the context.

    @property
    def is_said(self) -> bool:
        return self.entry.kind in ("text", "call")


class Mentions:
    """Of one phrase. No text is searched twice, however the session grows or is wound back."""

    def __init__(self, phrase: Phrase, sift: Sift) -> None:
        self._phrase, self._sift = phrase, sift
        self._agents: dict[str, tuple[Trail, list[Mention]]] = {}
        self._quotes: dict[Ref, Quote | None] = {}
        self._systems: dict[int, Ref] = {}  # Agents of one type share a system prompt.

    def of(self, agent: Agent) -> list[Mention]:
        trail = agent.work.trail
        if (known := self._agents.get(agent.id)) is None or known[0] is not trail:
            known = self._agents[agent.id] = trail, self._search(agent)
        return known[1]

    def in_copy(self, agent: Agent) -> list[Mention]:
        """In a result of which only Claude Code's copy is on disk, and which may have entered no context."""
        copies = [ref for ref in agent.result if ref.part not in ("text", "sent") or ref.path != agent.work.trail.path]
        entry = Entry(kind="result", at=agent.ended or 0, offset=0, length=0)
        quotes = ((ref, self._quote(read(), entry)) for ref, read in self._sift(copies, self._phrase.may_be_in))
        return [Mention(agent=agent.id, index=0, entry=entry, ref=ref, quote=quote) for ref, quote in quotes if quote]

    def _search(self, agent: Agent) -> list[Mention]:
        entries, quotes = agent.work.trail.entries, self._quotes
        calls = {entry.call: entry for entry in entries if entry.kind == "call"}
        places = {self._ref(entry, agent): index for index, entry in enumerate(entries) if entry.kind in _PARTS}
        new = [ref for ref in places if ref not in quotes]
        found: dict[Ref, Quote | None] = dict.fromkeys(new)
        rewinds = rewound_by(entries)
        is_set_up = False
        for ref, read in self._sift(new, self._phrase.may_be_in):
            entry = entries[places[ref]]
            is_listing = entry.kind == "setup" and entry.name not in (*INSTRUCTIONS, *FILE_ATTACHMENTS)
            if not (is_listing and is_set_up):  # Of Claude Code's own lists and reminders, one is enough.
                call = calls.get(entry.call) if entry.kind == "result" else None
                found[ref] = self._quote(read(), entry, is_numbered=call is not None and call.action == "read")
                is_set_up |= is_listing and found[ref] is not None and places[ref] not in rewinds
        quotes.update(found)
        return [
            Mention(
                agent=agent.id,
                index=index,
                entry=entries[index],
                ref=ref,
                quote=quote,
                call=calls.get(entries[index].call) if entries[index].kind == "result" else None,
                until=rewinds.get(index, NEVER),
            )
            for ref, index in places.items()
            if (quote := quotes[ref])
        ]

    def _ref(self, entry: Entry, agent: Agent) -> Ref:
        kind, path = entry.kind, agent.work.trail.path
        if kind == "call" and entry.name in AGENT_TOOLS:
            return entry.ref(path, "prompt")  # The child is not shown its description.
        ref = entry.ref(path, _PARTS[kind])
        return self._systems.setdefault(entry.digest, ref) if kind == "tools" and entry.digest else ref

    def _quote(self, text: str, entry: Entry, is_numbered: bool = False) -> Quote | None:
        if entry.kind == "notice":  # The reports in it are escaped.
            text = "\n".join([*(words for _, words in reports_in(text)), text])
        return Quote.of(text, span) if text != GONE and (span := self._phrase.find(text, is_numbered)) else None
