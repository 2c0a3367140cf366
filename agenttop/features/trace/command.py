"""`agenttop trace`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import replace

from agenttop.cli.common import fail, json_option, place_options, print_json, print_lines, say, session_argument
from agenttop.cli.json_parts import iso
from agenttop.cli.reading import locate, one_session
from agenttop.features.trace.chains import Chain, Trace, Tracer
from agenttop.features.trace.mentions import Mention
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.rows import NO_PHRASE, TraceItems, nowhere, on_its_line, origin_label, summary
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_body, read_excerpt, sift
from agenttop.sessions.text_resolver import TextResolver
from agenttop.text.items import printed
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text

_MOST_CHAINS = 20


@click.command()
@click.argument("phrase")
@session_argument
@click.option("--every-chain", is_flag=True, help=f"List all chains, not the {_MOST_CHAINS} that reach highest.")
@place_options
@json_option
def trace(
    phrase: str, session: str | None, every_chain: bool, config_dir: str | None, project: str | None, as_json: bool
) -> None:
    """Show where a phrase came from, and through which agents it went."""
    if not (wanted := Phrase(phrase)):
        fail(NO_PHRASE)
    repository, _, transcript = locate(session, config_dir, project)
    read = one_session(repository, transcript)
    found = Tracer(wanted, sift, read_body).trace(read)
    if as_json:
        print_json(_document(read, wanted, found))
    elif found.chains:
        most = len(found.chains) if every_chain else _MOST_CHAINS
        shown = {hop.arrival.agent: read.agents[hop.arrival.agent] for chain in found.chains[:most] for hop in chain}
        worded = TextResolver().of(replace(read, agents=shown))
        print_lines(lambda width: _report(worded, wanted, found, most, width))
    if not found.chains:
        say(" ".join(nowhere(wanted.words)))
        sys.exit(1)


def _report(session: Session, phrase: Phrase, found: Trace, most: int, width: int) -> Iterator[Text]:
    yield joined([(f'"{phrase.words}"', "heading"), summary(found)])
    for item in TraceItems(session, read_excerpt).of(found, most):
        yield Text()
        yield from printed([item], width, lambda each: each.is_open)
    if any(len(chain) > 1 for chain in found.chains):
        yield Text()
        yield line(("Each agent's own words, after it got it in ↑ a result, ↓ a prompt, → a message.", "muted"))


def _document(session: Session, phrase: Phrase, found: Trace) -> dict[str, Any]:
    places: dict[tuple[str, int], dict[str, Any]] = {}  # Chains share most of their hops.

    def place(mention: Mention) -> dict[str, Any]:
        if (key := (mention.agent, mention.index)) not in places:
            quote, entry = on_its_line(mention.quote), mention.entry
            words = quote.before + quote.match + quote.after
            places[key] = {"call": entry.call or None, "at": iso(entry.at or None), "words": words}
        return places[key]

    def chain_json(chain: Chain) -> dict[str, Any]:
        origin = chain[0].arrival
        label = origin_label(session, origin, read_excerpt)
        return {
            "origin": {"source": origin.how, "agent": origin.agent, "label": label, **place(origin.got)},
            "agents": [hop.arrival.agent for hop in chain],
            "hops": [
                {"agent": hop.arrival.agent, "via": hop.arrival.how, **place(hop.said)} for hop in chain if hop.said
            ],
        }

    chains, others = list(map(chain_json, found.chains)), [each.agent for each in found.only_got]
    return {"phrase": phrase.words, "chains": chains, "not_repeated_by": others}
