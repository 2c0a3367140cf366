"""This module finds the long stretches in which an agent only read, which a subagent could have done for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from agenttop.claude.reading_calls import READING_TOOLS, only_reads
from agenttop.claude.tools import SHELL_TOOLS
from agenttop.features.profile.prompt_cost import prompt_size
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import ReadCommands
from agenttop.model.record import Record

_LEAST_TOKENS = 10_000  # Less than this hardly outweighs a subagent's set-up and answer.
_LEAST_CALLS = 3
_LEAST_TOKENS_AT_AN_END = 300  # A stretch neither starts nor ends with a turn that brought in less.


class Stretch(Record, frozen=True, kw_only=True):
    """A stretch is some turns in a row whose calls only read. The turn after them received the last results."""

    turns: range
    calls: list[Entry]  # These are the calls that a subagent could have made.
    kept_tokens: dict[int, float]  # For each turn, what it read of files that the agent went on to edit.


class _Turn(Record, frozen=True, kw_only=True):
    """This is what one turn called, and the tokens that came back."""

    index: int
    calls: list[Entry]
    movable_calls: list[Entry]
    movable_tokens: float
    kept_tokens: float


def stretches_of(agent: Agent, layout: PromptLayout, commands_at: ReadCommands) -> list[Stretch]:
    """Return the agent's long stretches of reading, in order."""
    stretches = []
    # Commands are read from the disk, so that is done only where they could make a stretch long.
    for candidate in _long_runs(_turns_that_may_read(agent, layout)):
        for turns in _long_runs(_reading_turns(candidate, agent.work.trail.path, commands_at)):
            stretch = Stretch(
                turns=range(turns[0].index, turns[-1].index + 1),
                calls=[call for turn in turns for call in turn.movable_calls],
                kept_tokens={turn.index: turn.kept_tokens for turn in turns},
            )
            stretches.append(stretch)
    return stretches


def _reading_turns(turns: list[_Turn], path: str, commands_at: ReadCommands) -> list[_Turn]:
    """Return those of the turns whose shell calls only read."""
    indexes = {}
    for turn in turns:
        for call in turn.calls:
            if call.name in SHELL_TOOLS:
                indexes[call.ref(path, "input")] = turn.index
    commands = commands_at(list(indexes))
    may_write = {index for ref, index in indexes.items() if not only_reads(commands.get(ref, ""))}
    return [turn for turn in turns if turn.index not in may_write]


def _turns_that_may_read(agent: Agent, layout: PromptLayout) -> list[_Turn]:
    """Return the turns that called only reading tools or a shell, and whose results were sent on as they were."""
    if not layout.turns or max(turn.context for turn in layout.turns) - layout.turns[0].context < _LEAST_TOKENS:
        return []
    calls_by_request = calls_of(agent)
    last_edits = {call.path: call.at for call, _ in agent.work.trail.file_calls() if call.action == "change"}
    result_tokens = _result_tokens(layout)
    interrupted = layout.rewritten | {piece.first_turn for piece in layout.pieces if piece.cause in ("prompt", "child")}
    turns = []
    for index, request in enumerate(layout.turns[:-1]):
        calls = calls_by_request.get(request.id, [])
        if _may_only_read(calls) and index + 1 not in interrupted:
            turns.append(_turn(index, calls, result_tokens, last_edits))
    return turns


def _may_only_read(calls: list[Entry]) -> bool:
    return bool(calls) and all(call.name in READING_TOOLS or call.name in SHELL_TOOLS for call in calls)


def _result_tokens(layout: PromptLayout) -> dict[str, float]:
    """Return the size of each call's result. One that a compaction sent anew is counted once."""
    tokens: dict[str, float] = defaultdict(float)
    for piece in layout.pieces:
        if piece.cause == "tool" and piece.entry and piece.first_turn not in layout.rewritten:
            tokens[piece.entry.call] += piece.tokens
    return tokens


def _turn(index: int, calls: list[Entry], result_tokens: dict[str, float], last_edits: dict[str, float]) -> _Turn:
    """`last_edits` has the time at which the agent last changed each file."""
    movable = [call for call in calls if last_edits.get(call.path, 0) < call.at]
    movable_tokens = sum([result_tokens[call.call] for call in movable])
    kept_tokens = sum([result_tokens[call.call] for call in calls]) - movable_tokens
    return _Turn(
        index=index, calls=calls, movable_calls=movable, movable_tokens=movable_tokens, kept_tokens=kept_tokens
    )


def emptied_turns(layout: PromptLayout) -> set[int]:
    """Return the turns before which most of the conversation was dropped, as by a compaction."""
    emptied = set()
    for index in layout.rewritten:
        if 0 < index < len(layout.turns):
            conversation = prompt_size(layout.turns[index - 1]) - layout.head_tokens
            if layout.repeated[index] - layout.head_tokens < conversation / 2:
                emptied.add(index)
    return emptied


def calls_of(agent: Agent) -> dict[str, list[Entry]]:
    """Return the agent's calls, by the id of the response that made them."""
    calls: dict[str, list[Entry]] = {}
    for entry in agent.work.trail.entries:
        if entry.kind == "call":
            calls.setdefault(entry.request, []).append(entry)
    return calls


def _long_runs(turns: list[_Turn]) -> Iterator[list[_Turn]]:
    """Yield the long runs of turns that follow each other, without the small turns at their ends."""
    runs: list[list[_Turn]] = []
    for turn in turns:
        if not runs or runs[-1][-1].index != turn.index - 1:
            runs.append([])
        runs[-1].append(turn)
    for run in runs:
        large = [place for place, turn in enumerate(run) if turn.movable_tokens >= _LEAST_TOKENS_AT_AN_END]
        if not large:
            continue
        trimmed = run[large[0] : large[-1] + 1]
        tokens = sum([turn.movable_tokens for turn in trimmed])
        calls = sum([len(turn.movable_calls) for turn in trimmed])
        if tokens >= _LEAST_TOKENS and calls >= _LEAST_CALLS:
            yield trimmed
