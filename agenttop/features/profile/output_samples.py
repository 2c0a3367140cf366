"""This module makes a sample for each part of each response: what it cost to write, and then to carry."""

from __future__ import annotations

from msgspec import Struct

from agenttop.features.profile.responses import Response
from agenttop.model.entry import Entry
from agenttop.model.profile import OutputPart, Sample, Writing
from agenttop.model.usage import Request


class OutputCost(Struct, gc=False):
    """This is what one response has cost, while it is being added up."""

    writing: float = 0.0
    carrying: float = 0.0
    carried_tokens: float = 0.0  # Its tokens, times the requests that sent them.
    sent_back: float = 0.0  # So many of its tokens were in the next prompt.


def output_samples(agent_id: str, turn: Request, response: Response, cost: OutputCost) -> list[Sample]:
    carried = _carried_parts(response.tokens, cost.sent_back)
    all_carried = sum(carried.values()) or 1.0
    all_written = turn.tokens.output or 1
    samples = []
    for part, tokens in response.tokens.items():
        carried_share = carried[part] / all_carried
        writing_cost = cost.writing * tokens / all_written
        part_cost = writing_cost + cost.carrying * carried_share
        if not part_cost:
            continue
        written_tokens = tokens if cost.writing else 0.0  # It may have been written before the time asked about.
        writing = Writing(
            request=turn.id,
            entry=_entry_for(part, response),
            tokens=written_tokens,
            cost=writing_cost,
            lower_bound=turn.lower_bound,
            effort=turn.effort,
            overhead=response.overhead,
            request_cost=(turn.cost or 0.0) if cost.writing else 0.0,
        )
        sample = Sample(
            agent=agent_id,
            cause="output",
            part=part,
            writing=writing,
            at=turn.at,
            cost=part_cost,
            tokens=written_tokens + cost.carried_tokens * carried_share,
        )
        samples.append(sample)
    return samples


def _carried_parts(written: dict[OutputPart, float], sent_back: float) -> dict[OutputPart, float]:
    """Where less was sent back than was written, it is the thinking that was left out."""
    left_out = sum(written.values()) - sent_back
    if left_out <= 0 or not sent_back or "thinking" not in written:
        return written
    return {**written, "thinking": max(0.0, written["thinking"] - left_out)}


def _entry_for(part: OutputPart, response: Response) -> Entry | None:
    """Thinking is seldom on record, so it is known by what it led to."""
    if part != "thinking":
        return response.largest.get(part)
    if response.calls:
        return response.calls[0]
    return response.largest.get("text")
