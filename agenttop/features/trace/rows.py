"""This module lays a trace out as rows, for the screen and the command."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from agenttop.claude.tools import INSTRUCTIONS
from agenttop.features.trace.chains import Chain, Hop, Trace
from agenttop.features.trace.links import Arrival
from agenttop.features.trace.mentions import Mention, Quote
from agenttop.features.trace.phrase import Phrase
from agenttop.model.entry import Entry
from agenttop.model.paths import within
from agenttop.model.session import Session
from agenttop.model.text import ReadExcerpt
from agenttop.text import words
from agenttop.text.items import Item, Place, plain_item, printed
from agenttop.text.lines import fit, joined, line
from agenttop.text.styled import Text

NO_PHRASE = "There is nothing to trace: give a word, a figure or a few words."
_UNRECORDED = "It may be from CLAUDE.md or the system prompt, which were not recorded."
_LEGEND = "Each agent's own words, after it got it in ↑ a result, ↓ a prompt, → a message."
_ARROWS = {"result": "↑", "prompt": "↓", "fork": "↓", "message": "→"}
_VIA_LABELS = {"result": "a result", "prompt": "its prompt", "fork": "its parent's context", "message": "a message"}
_INSTRUCTION_LABELS = {"tools": "system prompt", "aside": "a reminder", "message": "a skill or prompt"}
_UP_TO_THE_LAST_LINE = re.compile(r"(?s).*\n *(?:\d+[\t→])?|^ *\d+[\t→]")  # This takes that line's number too.
_LINE_BREAK = re.compile(r"\n *\d+[\t→]|\s")
_NARROWEST_LABEL = 18
_WIDEST_LABEL = 44


class Evidence(NamedTuple):
    """This is what the detail pane shows for a row: what happened there, and the text that shows it."""

    title: str
    mention: Mention


def trace_report(
    session: Session, phrase: Phrase, trace: Trace, most_chains: int, excerpt: ReadExcerpt, width: int
) -> Iterator[Text]:
    """Yield the lines that `agenttop trace` prints."""
    yield joined([(f'"{phrase.words}"', "heading"), summary(trace)])
    for item in TraceItems(session, excerpt).of(trace, most_chains):
        yield Text()
        yield from printed([item], width, lambda row: row.is_open)
    if any(len(chain) > 1 for chain in trace.chains):
        yield Text()
        yield line((_LEGEND, "muted"))


def nowhere(phrase: str) -> list[str]:
    """Return the sentences for a phrase that was not found."""
    return [f'"{phrase}" is nowhere in this session.', "Only whole words and numbers match."]


def summary(trace: Trace) -> str:
    """Count the trace's origins and agents."""
    if not any(chain[0].said for chain in trace.chains):
        return "nobody repeated it"
    origins = len({id(chain[0].arrival) for chain in trace.chains})
    agents = len({hop.arrival.agent for chain in trace.chains for hop in chain})
    return f"{words.plural(origins, 'origin')}, {words.plural(agents, 'agent')}"


def origin_label(session: Session, origin: Arrival, excerpt: ReadExcerpt) -> str:
    """Name the place where the phrase entered the session."""
    entry = origin.got.entry
    if origin.how == "model":
        return "a summary of earlier turns" if entry.kind == "summary" else "no source seen"
    if origin.how == "user":
        return "the user"
    if origin.how == "instructions":
        return _instructions_label(entry)
    call = origin.got.call
    if call is None:
        return "a notification" if entry.kind == "notice" else "a result whose call is not on disk"
    if call.path:
        return within(session.cwd or "", call.path)
    transcript = session.agents[origin.agent].work.trail.path
    return f"{call.name} {excerpt(call.ref(transcript, 'input'))}".strip()


def _instructions_label(entry: Entry) -> str:
    if entry.name in INSTRUCTIONS:
        return "CLAUDE.md"
    if entry.kind in _INSTRUCTION_LABELS:
        return _INSTRUCTION_LABELS[entry.kind]
    return f"set-up: {entry.name.replace('_', ' ')}"


def on_its_line(quote: Quote) -> Quote:
    """Return the quote without the lines before and after it, and without a file's line numbers."""
    before = quote.before
    if earlier_lines := _UP_TO_THE_LAST_LINE.match(before):
        before = before[earlier_lines.end() :]
    match = " ".join(_LINE_BREAK.sub(" ", quote.match).split())
    after = quote.after.partition("\n")[0]
    return Quote(before.lstrip(), match, after.rstrip())


class TraceItems:
    """This makes a trace's rows, and remembers the evidence behind each."""

    def __init__(self, session: Session, excerpt: ReadExcerpt) -> None:
        self._session = session
        self._excerpt = excerpt
        self.shown: dict[str, Evidence] = {}  # The key is the row's id.

    def of(self, trace: Trace, most: int) -> list[Item]:
        """Return a row for each of the first chains, and one for the agents that are in none."""
        items = [self._chain_item(chain) for chain in trace.chains[:most]]
        more = len(trace.chains) - most
        if more > 0:
            items.append(plain_item("more", line((f"and {words.plural(more, 'more chain')}", "muted"))))
        if trace.not_repeated:
            others = words.plural(len(trace.not_repeated), "other agent")
            text = line((f"{others} got it and did not repeat it", "muted"))
            children = partial(self._not_repeated_items, trace.not_repeated[:most])
            items.append(Item(id="only-got", draw=plain_item("", text).draw, children=children))
        return items

    def _chain_item(self, chain: Chain) -> Item:
        origin = chain[0].arrival
        key = "/".join([f"{hop.arrival.agent}:{hop.arrival.index}" for hop in chain])
        hops = [self._hop_item(f"{key}#{number}", hop) for number, hop in enumerate(chain)]
        source = origin_label(self._session, origin, self._excerpt)
        if origin.how == "model":
            label = line((f"△ {source}", "warning"))
            verb = "wrote it"
            if not self._is_set_up_recorded(origin.agent):
                hops.append(plain_item(f"{key}#unrecorded", line((_UNRECORDED, "muted"))))
        else:
            label = line((source, "heading"))
            verb = "got it"
        row = self._item(key, label, origin.got, f"{self._name(origin.agent)} {verb}: {source}")
        return Item(id=key, draw=row.draw, place=row.place, children=lambda: hops, is_open=True)

    def _is_set_up_recorded(self, agent_id: str) -> bool:
        return any(entry.kind == "tools" for entry in self._session.agents[agent_id].work.trail.entries)

    def _hop_item(self, key: str, hop: Hop) -> Item:
        how = hop.arrival.how
        name = self._name(hop.arrival.agent)
        label = line((f"{_ARROWS.get(how, '·')} ", "accent"), name)
        if hop.said is None:
            row = self._item(key, label, hop.arrival.got, f"{name} did not repeat it")
            return Item(id=key, draw=partial(_draw_row, label, None), place=row.place)
        what_it_did = _how_it_was_said(hop.said)
        if how in _VIA_LABELS:
            what_it_did = f"got it in {_VIA_LABELS[how]}, and {what_it_did}"
        return self._item(key, label, hop.said, f"{name} {what_it_did}")

    def _not_repeated_items(self, arrivals: Sequence[Arrival]) -> list[Item]:
        items = []
        for arrival in arrivals:
            name = self._name(arrival.agent)
            items.append(self._item(f"got:{arrival.agent}", line(name), arrival.got, f"{name} got it"))
        return items

    def _item(self, key: str, label: Text, mention: Mention, title: str) -> Item:
        self.shown[key] = Evidence(title, mention)
        return Item(id=key, draw=partial(_draw_row, label, mention.quote), place=self._place(mention))

    def _place(self, mention: Mention) -> Place:
        """Return where on the main screen the mention can be read."""
        agent = self._session.agents[mention.agent]
        ref = mention.ref
        if any((part.path, part.offset, part.block) == (ref.path, ref.offset, ref.block) for part in agent.result):
            return Place(agent=agent.id, tab="result")
        if mention.entry.kind in ("setup", "tools", "aside", "command"):  # These are no steps.
            return Place(agent=agent.id)
        return Place(agent=agent.id, tab="activity", step=ref)

    def _name(self, agent_id: str) -> str:
        return self._session.agents[agent_id].description


def _how_it_was_said(said: Mention) -> str:
    if not said.is_said:
        return "had it when it forked"
    if said.entry.kind == "text" or said.entry.action == "answer":
        return "said it"
    if said.ref.part == "prompt":
        return "put it in a prompt"
    return f"put it in a call of {said.entry.name}"


def _draw_row(label: Text, quote: Quote | None, indent: str, width: int) -> Text:
    label_width = min(_WIDEST_LABEL, max(_NARROWEST_LABEL, width * 3 // 8))
    start = fit(line((indent, "muted"), label), label_width)
    room = width - start.cell_len - 1
    if quote is None:
        return line(start, " ", fit(line(("did not repeat it", "muted")), room))
    return line(start, " ", _fitted_quote(quote, room))


def _fitted_quote(quote: Quote, width: int) -> Text:
    """Cut the quote so that the phrase stays in view."""
    quote = on_its_line(quote)
    before = line(quote.before)
    rest = line((quote.match, "match"), quote.after)
    # The words before the phrase get two thirds of the room around it, or all that the rest leaves.
    room_around = width - line(quote.match).cell_len
    room_before = max(width - rest.cell_len, room_around * 2 // 3, 1)
    if before.cell_len > room_before:
        before = line("…", _last_words(before.plain, room_before))
    return fit(line(before, rest), width)


def _last_words(text: str, room: int) -> str:
    """Return as much of the text's end as fits after an ellipsis, from the start of a word if there is one."""
    end = text[-room:]
    while end and line(end).cell_len >= room:
        end = end[1:]
    if " " in end:
        return end.partition(" ")[2]
    return end
