"""This module works out the turns that an agent would have taken, had a subagent done its long stretches of reading."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.definitions import first_request
from agenttop.claude.reading_calls import READER_HEAD_TOKENS, READER_REMINDER_TOKENS, READER_TYPE
from agenttop.cost.tokeniser import token_growth
from agenttop.features.profile.course import Course, Turn, real_turns
from agenttop.features.profile.misses import DEFAULT_LIFETIME, outlasts_cache
from agenttop.features.profile.prompt_cost import prompt_size, turns_of
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.features.profile.stretches import Stretch, emptied_turns
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.types import AgentType, tool_of

PROMPT_TOKENS = 300
SHORT_ANSWER_TOKENS = 1000  # The advice tells the user to ask for a short summary.
LONG_ANSWER_TOKENS = 3000  # Real answers of Explore are about this long.


class ReaderSetup(NamedTuple):
    """This is the size of a subagent's first prompt, without its task."""

    tokens: float
    shared_tokens: float  # The start of it, which a later subagent of the type finds in the cache.


class Reader(Record, frozen=True, kw_only=True):
    """A reader is the kind of subagent that takes over the reading."""

    model: str | None  # If None, it runs on its parent's.
    setup: ReaderSetup | None  # If None, it is as large as its parent's.
    answer_tokens: int


def setup_of(definition: AgentType, past_runs: Sequence[Agent]) -> ReaderSetup | None:
    """Return the size of the type's set-up: as it was seen to be, or else as its definition suggests."""
    first_turns = [turns[0] for turns in map(turns_of, past_runs) if turns]
    if first_turns:
        tokens = median(map(prompt_size, first_turns))
        return ReaderSetup(tokens, min(tokens, max([turn.tokens.cache_read for turn in first_turns])))
    if definition.name == READER_TYPE and definition.scope == "built-in":
        return ReaderSetup(READER_HEAD_TOKENS + READER_REMINDER_TOKENS, READER_HEAD_TOKENS)
    if definition.tools is None:
        return None
    tools = sum([first_request.TOOL_TOKENS.get(tool_of(entry), 0) for entry in definition.tools])
    head = tools + first_request.SYSTEM_TOKENS + first_request.least_tokens(definition.body)
    return ReaderSetup(head + first_request.REMINDER_TOKENS, head)


def delegate(layout: PromptLayout, stretches: Sequence[Stretch], reader: Reader) -> Course:
    """Return the course in which each stretch is one turn that spawns a reader, whose answer is carried instead."""
    real = real_turns(layout)
    starting_at = {stretch.turns.start: stretch for stretch in stretches}
    compacted = emptied_turns(layout)
    turns: list[Turn] = []
    spared = 0.0
    index = 0
    has_waited = False
    while index < len(real):
        if index in compacted:
            spared = 0.0
        turn = real[index]
        if spared:
            conversation = max(0.0, turn.size - real[0].size)
            turn = turn.resized(-min(spared, conversation))
        if has_waited:
            turn = replace(turn, repeated=turns[-1].size - turns[-1].uncached, stays_warm=False)
        stretch = starting_at.get(index)
        has_waited = stretch is not None
        if stretch:
            turn = replace(turn, output=PROMPT_TOKENS)
            kept = PROMPT_TOKENS + reader.answer_tokens + sum(stretch.kept_tokens.values())
            spared += real[stretch.turns.stop].size - real[index].size - kept
        turns.append(turn)
        index = stretch.turns.stop if stretch else index + 1
    return Course(turns=turns, spawned=_spawned(real, stretches, reader))


def _spawned(real: list[Turn], stretches: Sequence[Stretch], reader: Reader) -> list[list[Turn]]:
    """Return each reader's turns. One that soon follows another finds the start of its set-up in the cache."""
    setup = reader.setup or ReaderSetup(real[0].size, 0)
    spawned: list[list[Turn]] = []
    for stretch in stretches:
        turns = _readers_turns(real, stretch, reader, setup.tokens)
        if spawned and not outlasts_cache(turns[0].like.asked - spawned[-1][-1].like.asked, DEFAULT_LIFETIME):
            turns[0] = replace(turns[0], cold_read=setup.shared_tokens)
        spawned.append(turns)
    return spawned


def _readers_turns(real: list[Turn], stretch: Stretch, reader: Reader, setup_tokens: float) -> list[Turn]:
    """The reader takes the stretch's turns, and one more to answer."""
    first = real[stretch.turns.start]
    model = reader.model or first.like.model
    scale = max(1.0, token_growth(first.like.model, model))
    size = setup_tokens + PROMPT_TOKENS
    repeated = 0.0
    turns = []
    for index in range(stretch.turns.start, stretch.turns.stop + 1):
        is_answer = index == stretch.turns.stop
        turn = Turn(
            like=replace(real[index].like, model=model),
            size=size,
            repeated=repeated,
            output=reader.answer_tokens if is_answer else round(scale * real[index].output),
            lifetime=DEFAULT_LIFETIME,
            uncached=size if first.uncached == first.size else 0.0,
            cold_read=0.0,
        )
        turns.append(turn)
        if not is_answer:
            repeated = size
            size += scale * max(0.0, real[index + 1].size - real[index].size - stretch.kept_tokens[index])
    return turns
