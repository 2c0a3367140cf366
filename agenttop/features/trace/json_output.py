"""This module writes a trace as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from agenttop.cli.json_parts import iso
from agenttop.features.trace.chains import Chain, Trace
from agenttop.features.trace.mentions import Mention
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.rows import on_its_line, origin_label
from agenttop.features.trace.unseen import Checked
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_excerpt

Json = dict[str, Any]


def trace_json(session: Session, phrase: Phrase, trace: Trace) -> Json:
    """Return the document that `agenttop trace --json` prints."""
    places = _Places()
    return {
        "phrase": phrase.words,
        "chains": [_chain_json(session, chain, places) for chain in trace.chains],
        "not_repeated_by": [arrival.agent for arrival in trace.not_repeated],
    }


def unseen_json(checks: Mapping[str, Checked]) -> Json:
    """Return the document that `agenttop trace --unseen --json` prints. The keys of `checks` are agents' ids."""
    claims = []
    for agent_id, check in checks.items():
        for mark in check.marks:
            claims.append({"agent": agent_id, "kind": mark.claim.kind, "text": mark.claim.text, "child": mark.child})
    unchecked = [agent_id for agent_id, check in checks.items() if "transcript" in check.blind]
    return {"claims": claims, "not_checked": unchecked}


class _Places:
    """This describes each mention only once, because chains share most of their hops."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], Json] = {}

    def json(self, mention: Mention) -> Json:
        key = (mention.agent, mention.index)
        if key not in self._known:
            quote = on_its_line(mention.quote)
            self._known[key] = {
                "call": mention.entry.call or None,
                "at": iso(mention.entry.at or None),
                "words": quote.before + quote.match + quote.after,
            }
        return self._known[key]


def _chain_json(session: Session, chain: Chain, places: _Places) -> Json:
    origin = chain[0].arrival
    label = origin_label(session, origin, read_excerpt)
    return {
        "origin": {"source": origin.how, "agent": origin.agent, "label": label, **places.json(origin.got)},
        "agents": [hop.arrival.agent for hop in chain],
        "hops": [
            {"agent": hop.arrival.agent, "via": hop.arrival.how, **places.json(hop.said)} for hop in chain if hop.said
        ],
    }
