"""This module divides each of an agent's responses into thinking, text, edits and other calls.

The bill gives only a response's total, and most transcripts hide the thinking. So what can be seen is measured by its
characters, and the thinking is what is left.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from agenttop.claude.tools import TO_DO_TOOLS, WAITING_TOOLS
from agenttop.model.entry import Entry
from agenttop.model.profile import OutputPart, Overhead
from agenttop.model.token_sizes import CHARACTERS_PER_JSON_TOKEN, CHARACTERS_PER_TOKEN, FRAMING_TOKENS_PER_CALL
from agenttop.model.usage import Request

# The usual sizes count for so many tokens of evidence, so that one short response cannot set an agent's scale.
_WEIGHT_OF_THE_USUAL = 200


class Response(Struct, gc=False):
    """A response is what the model wrote in one turn."""

    tokens: dict[OutputPart, float]  # These are sizes by characters at first, and then shares of the billed output.
    largest: dict[OutputPart, Entry]  # For each part, the entry that stands for it.
    calls: list[Entry]
    overhead: Overhead | None = None


def part_of(entry: Entry) -> OutputPart:
    if entry.kind == "thinking":
        return "thinking"
    if entry.kind == "text" or entry.action == "answer":
        return "text"
    return "edits" if entry.action == "change" else "calls"


def usual_tokens(entry: Entry) -> float:
    """Return how many tokens it usually takes to write this entry."""
    if entry.kind == "call":
        return entry.size / CHARACTERS_PER_JSON_TOKEN + FRAMING_TOKENS_PER_CALL
    return entry.size / CHARACTERS_PER_TOKEN


def responses_of(entries: Sequence[Entry], turns: Sequence[Request]) -> dict[str, Response]:
    """Return each turn's response by the turn's id. Its parts add up to the output that was billed."""
    responses = {turn.id: Response({}, {}, []) for turn in turns}
    failed_calls = set()
    for entry in entries:
        if entry.request in responses:
            _add(responses[entry.request], entry)
        elif entry.kind == "result" and entry.note:
            failed_calls.add(entry.call)
    scale = _scale(responses, turns)
    for turn in turns:
        response = responses[turn.id]
        _fit_to_bill(response.tokens, turn, scale)
        response.overhead = _overhead(response.calls, failed_calls)
    return responses


def _add(response: Response, entry: Entry) -> None:
    if entry.kind == "call":
        response.calls.append(entry)
    elif not entry.size and (entry.kind == "text" or response.tokens):
        return  # It only ends the response. Hidden thinking is empty too, but comes first.
    part = part_of(entry)
    response.tokens[part] = response.tokens.get(part, 0.0) + usual_tokens(entry)
    if part not in response.largest or entry.size > response.largest[part].size:
        response.largest[part] = entry


def _scale(responses: dict[str, Response], turns: Sequence[Request]) -> float:
    """Return this agent's tokens for each usual token. Responses without thinking show it, since all is seen there."""
    billed = usual = float(_WEIGHT_OF_THE_USUAL)
    for turn in turns:
        tokens = responses[turn.id].tokens
        seen = sum(tokens.values())
        if "thinking" in tokens or turn.lower_bound or not seen:
            continue
        billed += turn.tokens.output
        usual += seen
    return billed / usual


def _fit_to_bill(tokens: dict[OutputPart, float], turn: Request, scale: float) -> None:
    billed = turn.tokens.output
    if "thinking" in tokens and not turn.lower_bound:
        shown_thinking = tokens["thinking"]  # It may be only a summary of the thinking.
        seen = sum(tokens.values()) - shown_thinking
        tokens["thinking"] = max(shown_thinking, billed / scale - seen)
    total = sum(tokens.values())
    if not total:  # Nothing that it wrote reached the disk.
        tokens["thinking" if tokens else "text"] = total = 1.0
    for part in tokens:
        tokens[part] *= billed / total


def _overhead(calls: list[Entry], failed_calls: set[str]) -> Overhead | None:
    if not calls:
        return None
    if all(call.call in failed_calls for call in calls):
        return "failed"
    tools = {call.name for call in calls}
    if tools <= TO_DO_TOOLS:
        return "to-do"
    if tools <= WAITING_TOOLS:
        return "poll"
    return None
