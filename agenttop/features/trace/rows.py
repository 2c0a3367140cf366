"""A trace as rows, for the screen and the command."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from agenttop.claude.tools import INSTRUCTIONS
from agenttop.features.trace.chains import Chain, Hop, Trace
from agenttop.features.trace.links import Arrival
from agenttop.features.trace.mentions import Mention, Quote
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.model.text import ReadExcerpt
from agenttop.text import words
from agenttop.text.items import Item, Place, plain_item
from agenttop.text.lines import fit, line
from agenttop.text.styled import Text

NO_PHRASE = "There is nothing to trace: give a word, a figure or a few words."
_UNRECORDED = "It may be from CLAUDE.md or the system prompt, which were not recorded."
_ARROWS = {"result": "↑", "prompt": "↓", "fork": "↓", "message": "→"}
_HOW = {"result": "a result", "prompt": "its prompt", "fork": "its parent's context", "message": "a message"}
_CUT_AT_THE_LINE = re.compile(r"(?s).*\n *(?:\d+[\t→])?|^ *\d+[\t→]")
_LINE_BREAK = re.compile(r"\n *\d+[\t→]|\s")


def nowhere(phrase: str) -> list[str]:
    return [f'"{phrase}" is nowhere in this session.', "Only whole words and numbers match."]


def origin_label(session: Session, origin: Arrival, excerpt: ReadExcerpt) -> str:
    entry, call = origin.got.entry, origin.got.call
    if origin.how == "model":
        return "a summary of earlier turns" if entry.kind == "summary" else "no source seen"
    if origin.how == "user":
        return "the user"
    if origin.how == "instructions":
        named = {"tools": "system prompt", "aside": "a reminder", "message": "a skill or prompt"}.get(entry.kind)
        return "CLAUDE.md" if entry.name in INSTRUCTIONS else named or f"set-up: {entry.name.replace('_', ' ')}"
    if call is None:
        return "a notification" if entry.kind == "notice" else "a result whose call is not on disk"
    if call.path:
        return within(session.cwd or "", call.path)
    return f"{call.name} {excerpt(call.ref(session.agents[origin.agent].work.trail.path, 'input'))}".strip()


def on_its_line(quote: Quote) -> Quote:
    """Without the lines before and after, or a file's line numbers."""
    before = quote.before[cut.end() :] if (cut := _CUT_AT_THE_LINE.match(quote.before)) else quote.before
    match = " ".join(_LINE_BREAK.sub(" ", quote.match).split())
    return Quote(before.lstrip(), match, quote.after.partition("\n")[0].rstrip())


def quoted(quote: Quote, width: int) -> Text:
    """Cut so that the phrase stays in view."""
    quote = on_its_line(quote)
    before, rest = line(quote.before), line((quote.match, "match"), quote.after)
    room = max(width - rest.cell_len, (width - line(quote.match).cell_len) * 2 // 3, 1)
    if before.cell_len > room:
        kept = before.plain[-room:]
        while kept and line(kept).cell_len >= room:
            kept = kept[1:]
        before = line("…", kept.partition(" ")[2] if " " in kept else kept)
    return fit(line(before, rest), width)


def summary(trace: Trace) -> str:
    if not any(chain[0].said for chain in trace.chains):
        return "nobody repeated it"
    origins = len({id(chain[0].arrival) for chain in trace.chains})
    agents = len({hop.arrival.agent for chain in trace.chains for hop in chain})
    return f"{words.plural(origins, 'origin')}, {words.plural(agents, 'agent')}"


class TraceItems:
    def __init__(self, session: Session, excerpt: ReadExcerpt) -> None:
        self._session, self._excerpt = session, excerpt
        self.shown: dict[str, tuple[str, Mention]] = {}  # By row: what happened there, and the text that shows it.

    def of(self, trace: Trace, most: int) -> list[Item]:
        items = [self._chain(chain) for chain in trace.chains[:most]]
        if (more := len(trace.chains) - most) > 0:
            items.append(plain_item("more", line((f"and {words.plural(more, 'more chain')}", "muted"))))
        if trace.only_got:
            text = line((f"{words.plural(len(trace.only_got), 'other agent')} got it and did not repeat it", "muted"))
            below = partial(self._only_got, trace.only_got[:most])
            items.append(Item(id="only-got", draw=plain_item("", text).draw, children=below))
        return items

    def _chain(self, chain: Chain) -> Item:
        origin, key = chain[0].arrival, "/".join([f"{hop.arrival.agent}:{hop.arrival.index}" for hop in chain])
        label = origin_label(self._session, origin, self._excerpt)
        hops = [self._hop(f"{key}#{number}", hop) for number, hop in enumerate(chain)]
        entries = self._session.agents[origin.agent].work.trail.entries
        if origin.how == "model" and not any(entry.kind == "tools" for entry in entries):
            hops.append(plain_item(f"{key}#unrecorded", line((_UNRECORDED, "muted"))))
        name = line((f"△ {label}", "warning") if origin.how == "model" else (label, "heading"))
        verb = "wrote it" if origin.how == "model" else "got it"
        row = self._row(key, name, origin.got, f"{self._name(origin.agent)} {verb}: {label}")
        return Item(id=key, draw=row.draw, place=row.place, children=lambda: hops, is_open=True)

    def _hop(self, key: str, hop: Hop) -> Item:
        how, name = hop.arrival.how, self._name(hop.arrival.agent)
        label = line((f"{_ARROWS.get(how, '·')} ", "accent"), name)
        if hop.said is None:
            row = self._row(key, label, hop.arrival.got, f"{name} did not repeat it")
            return Item(id=key, draw=partial(_columns, label, None), place=row.place)
        got = f"got it in {_HOW[how]}, and " if how in _HOW else ""
        return self._row(key, label, hop.said, f"{name} {got}{_deed(hop.said)}")

    def _only_got(self, arrivals: Sequence[Arrival]) -> list[Item]:
        named = ((each, self._name(each.agent)) for each in arrivals)
        return [self._row(f"got:{each.agent}", line(name), each.got, f"{name} got it") for each, name in named]

    def _row(self, key: str, label: Text, mention: Mention, title: str) -> Item:
        self.shown[key] = title, mention
        return Item(id=key, draw=partial(_columns, label, mention.quote), place=self._place(mention))

    def _place(self, mention: Mention) -> Place:
        agent, ref = self._session.agents[mention.agent], mention.ref
        if any((each.path, each.offset, each.block) == (ref.path, ref.offset, ref.block) for each in agent.result):
            return Place(agent=agent.id, tab="result")
        if mention.entry.kind in ("setup", "tools", "aside", "command"):  # These are no steps.
            return Place(agent=agent.id)
        return Place(agent=agent.id, tab="activity", step=ref)

    def _name(self, agent: str) -> str:
        return self._session.agents[agent].description


def _deed(said: Mention) -> str:
    entry = said.entry
    if not said.is_said:
        return "had it when it forked"
    if entry.kind == "text" or entry.action == "answer":
        return "said it"
    return "put it in a prompt" if said.ref.part == "prompt" else f"put it in a call of {entry.name}"


def _columns(label: Text, quote: Quote | None, indent: str, width: int) -> Text:
    start = fit(line((indent, "muted"), label), min(44, max(18, width * 3 // 8)))
    room = width - start.cell_len - 1
    return line(start, " ", quoted(quote, room) if quote else fit(line(("did not repeat it", "muted")), room))
