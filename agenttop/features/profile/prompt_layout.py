"""This module works out what lay where in each of an agent's prompts.

It walks the transcript's entries in order. Each becomes an unsent piece, measured in characters. When a turn sends
them, its bill says by how many tokens the prompt grew, and those tokens are shared out among the pieces.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse

from msgspec.structs import replace

from agenttop.claude.tools import AGENT_TOOLS, INSTRUCTIONS, MENTIONED_FILE
from agenttop.features.profile.pieces import Piece, share_out, token_density
from agenttop.features.profile.prompt_cost import prompt_size, turns_of
from agenttop.features.profile.responses import part_of
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry, rewound_by
from agenttop.model.profile import Preamble
from agenttop.model.text import Ref
from agenttop.model.token_sizes import CHARACTERS_PER_TOKEN
from agenttop.model.usage import Request

_IMAGE_CHARACTERS = 6000
_LONG_RESULT_BYTES = 2000
_ROUNDING_TOKENS = 1e-6


class PromptLayout:
    """A layout has the pieces of one agent's prompts. Its turns are known by their indexes in `turns`."""

    def __init__(
        self, agent: Agent, preamble_of: Callable[[Entry], Preamble | None], specimen: Callable[[Ref], bytes]
    ) -> None:
        self.turns: list[Request] = []
        self.repeated: list[float] = []  # For each turn, the tokens at its start that the turn before had sent too.
        self.rewritten: set[int] = set()  # The turns before which something was taken out or changed.
        self.waited_for: dict[int, Entry] = {}  # For a turn, the call that returned last before it.
        self.pieces: list[Piece] = []
        self.preamble: Preamble | None = None
        self.tools_tokens = 0.0  # The tool definitions.
        self.head_tokens = 0.0  # The tool definitions and the system prompt.

        self._preamble_of = preamble_of
        self._specimen = specimen
        self._path = agent.work.trail.path
        self._starts_as_a_copy = agent.kind in ("fork", "side")

        # The rest is the state of the walk.
        self._in_prompt: list[Piece] = []
        self._prompt_tokens = 0.0
        self._unsent: list[Piece] = []
        self._long_results: list[tuple[Piece, Entry]] = []  # These are among the unsent pieces.
        self._response_tokens = 0.0  # The last response, which the next turn sends back.
        self._response_starts: list[Entry] = []  # The first entry of each turn's response.
        self._turn_ids: dict[int, str] = {}  # The keys are the identities of those entries.
        self._calls: dict[str, Entry] = {}
        self._preserved: list[Piece] = []  # What a compaction kept of that which had been sent, in tokens.
        self._is_restoring = False  # After a compaction, Claude Code attaches the latest files by itself.
        self._before_compactions: list[tuple[Entry, list[Piece]]] = []  # A rewind can bring these back.
        self._walk(agent)

    def _walk(self, agent: Agent) -> None:
        turns_to_come = {turn.id: turn for turn in turns_of(agent)}
        if not turns_to_come:
            return
        billed = set(turns_to_come)
        response_characters = 0
        entries = agent.work.trail.entries
        dropped_by = _dropped_by_rewinds(entries)
        for entry in _calls_first(entries):
            if entry.kind == "rewind":
                self._rewind(dropped_by[id(entry)])
                continue
            if not entry.request:
                self._add_input(entry)
                continue
            if entry.request in turns_to_come:  # A response starts here, so all before it has been sent.
                self._send(turns_to_come.pop(entry.request), response_characters)
                self._response_starts.append(entry)
                self._turn_ids[id(entry)] = entry.request
                response_characters = 0
            if entry.kind == "call":
                self._calls[entry.call] = entry
            if entry.request in billed:
                response_characters += entry.size
            elif entry.size:
                self._unsent.append(Piece("output", part_of(entry), None, entry.size))
        # No entry names these, as when a copy of them was all that reached the disk.
        for request in turns_to_come.values():
            self._send(request, response_characters=0)

    def _add_input(self, entry: Entry) -> None:
        """Take in an entry that the model did not write."""
        if entry.kind == "setup":
            self._add_attachment(entry)
        elif entry.kind == "result":
            self._add_result(entry)
        elif entry.kind == "tools":
            self._add_preamble(self._preamble_of(entry))
        elif entry.kind in ("compaction", "summary"):
            self._compact(entry)
        elif entry.kind in ("message", "notice", "command", "interrupt", "aside"):
            self._add_message(entry)

    def _add_result(self, result: Entry) -> None:
        call = self._calls.get(result.call, result)
        self.waited_for[len(self.turns)] = call
        if call.name in AGENT_TOOLS:
            piece = Piece("child", "", call, result.size)
        else:
            piece = Piece("tool", call.name, call, result.size)
        self._unsent.append(piece)
        if result.size > _LONG_RESULT_BYTES:
            self._long_results.append((piece, result))

    def _add_attachment(self, entry: Entry) -> None:
        if entry.name == MENTIONED_FILE and entry.path and not self._is_restoring:
            # Older releases do not record what was sent, but the file is most of its row.
            self._unsent.append(Piece("prompt", "", entry, entry.size or entry.length))
        else:
            part = "instructions" if entry.name in INSTRUCTIONS else "system"
            self._unsent.append(Piece("setup", part, entry, entry.size))

    def _add_message(self, entry: Entry) -> None:
        if entry.kind == "message":
            self._is_restoring = False
        if entry.note == "reminder":
            self._unsent.append(Piece("setup", "system", entry, entry.size))
            return
        size = _IMAGE_CHARACTERS if entry.note == "media" else entry.size
        self._unsent.append(Piece("child" if entry.kind == "notice" else "prompt", "", entry, size))

    def _add_preamble(self, preamble: Preamble | None) -> None:
        if preamble is None or preamble == self.preamble:
            return
        previous = self.preamble
        self.preamble = preamble
        tools = _tool_characters(preamble)
        system = preamble.system
        if not self.turns:  # It replaces any preamble that was never sent.
            self._unsent = [piece for piece in self._unsent if piece.cause != "setup" or piece.entry]
        else:  # Only its growth is new, and that is known only if the previous one was recorded.
            self.rewritten.add(len(self.turns))
            previous = previous or preamble
            tools = max(0, tools - _tool_characters(previous))
            system = max(0, system - previous.system)
        self._unsent = [Piece("setup", "tools", None, tools), Piece("setup", "system", None, system), *self._unsent]

    def _compact(self, entry: Entry) -> None:
        """A compaction is a boundary and then a summary, but either may be missing."""
        if entry.kind == "compaction" or not self._is_restoring:
            self._drop_conversation(entry)
        if entry.size:
            self._unsent.append(Piece("prompt", "", entry, entry.size))

    def _drop_conversation(self, compaction: Entry) -> None:
        """Only the head of the prompt stays cached. The messages that the compaction kept are sent anew."""
        self._before_compactions.append((compaction, [replace(piece) for piece in self._in_prompt]))
        kept_turns = self._turns_kept_by(compaction)
        self._preserved = [
            replace(piece)
            for piece in self._in_prompt
            # A response is first sent in the turn after its own.
            if _keeps(compaction, piece.entry) or (piece.cause == "output" and piece.first_turn - 1 in kept_turns)
        ]
        if len(self.turns) - 1 not in kept_turns:
            self._response_tokens = 0
        self._unsent = [piece for piece in self._unsent if piece.cause == "setup" or _keeps(compaction, piece.entry)]
        self._long_results = [
            (piece, result) for piece, result in self._long_results if _keeps(compaction, piece.entry)
        ]
        self._cut_to(self.head_tokens)
        self.rewritten.add(len(self.turns))
        self._is_restoring = True

    def _turns_kept_by(self, compaction: Entry) -> set[int]:
        if not compaction.kept:
            return set()
        return {turn for turn, start in enumerate(self._response_starts) if _keeps(compaction, start)}

    def _rewind(self, dropped: set[int]) -> None:
        """The user went back. The entries with these identities were paid for, but no later turn carries them."""
        dropped_turns = {self._turn_ids[start] for start in dropped if start in self._turn_ids}

        def stays(piece: Piece) -> bool:
            return id(piece.entry) not in dropped and piece.request not in dropped_turns

        if self.turns and self.turns[-1].id in dropped_turns:
            self._response_tokens = 0
        self._unsent = list(filter(stays, self._unsent))
        self._long_results = [(piece, result) for piece, result in self._long_results if stays(piece)]
        self._undo_compaction(dropped, stays)
        first_to_go = next(filterfalse(stays, self._in_prompt), None)
        if first_to_go:
            self._cut_to(first_to_go.start)
            self.rewritten.add(len(self.turns))

    def _undo_compaction(self, dropped: set[int], stays: Callable[[Piece], bool]) -> None:
        """If a rewind went back past a compaction, what that had summed up is sent anew."""
        for compaction, pieces in self._before_compactions:
            if id(compaction) in dropped:
                self._preserved = [replace(piece) for piece in filter(stays, pieces) if piece.start >= self.head_tokens]
                self._cut_to(self.head_tokens)
                self.rewritten.add(len(self.turns))
                return

    def _take_preserved(self, room: float) -> list[Piece]:
        """The bill has the last word: the kept pieces shrink if they do not fit into `room` tokens."""
        preserved = self._preserved
        self._preserved = []
        tokens = sum([piece.tokens for piece in preserved])
        if tokens > room:
            for piece in preserved:
                piece.tokens *= max(0.0, room) / tokens
        return preserved

    def _send(self, request: Request, response_characters: int) -> None:
        """Add a turn, whose prompt gains the last response and the unsent pieces."""
        size = prompt_size(request)
        turn = len(self.turns)
        response_tokens = self._fit_response(size, response_characters)
        response = Piece("output", "", None, response_tokens, request=self.turns[-1].id if self.turns else "")
        self.repeated.append(self._prompt_tokens)
        self.turns.append(request)

        new_tokens = size - self._prompt_tokens - response_tokens
        preserved = self._take_preserved(new_tokens) if self._preserved else []
        for piece in preserved:
            new_tokens = max(0.0, new_tokens - piece.tokens)
        self._weigh_long_results(turn)
        self._measure_unsent(new_tokens, turn)
        self._append_to_prompt([*preserved, response, *self._unsent], turn)

        self._unsent.clear()
        self._is_restoring = False
        self._prompt_tokens = size
        self._response_tokens = request.tokens.output

    def _fit_response(self, size: int, response_characters: int) -> float:
        """Return how many tokens of the last response a prompt of this size holds. If it shrank, cut the layout."""
        response_tokens = self._response_tokens
        if response_tokens and self.turns[-1].lower_bound:
            response_tokens = max(response_tokens, response_characters / CHARACTERS_PER_TOKEN)
        if size - self._prompt_tokens >= response_tokens:
            return response_tokens
        # Thinking was cleared, results were trimmed, or the user went back. The latest is the likeliest to have gone.
        unsent_tokens = sum([piece.tokens for piece in self._unsent]) / CHARACTERS_PER_TOKEN
        if size < self._prompt_tokens:
            self._cut_to(max(size - unsent_tokens, min(size, self.head_tokens)))
            self.rewritten.add(len(self.turns))
        return max(0.0, size - self._prompt_tokens - unsent_tokens)

    def _weigh_long_results(self, turn: int) -> None:
        """A long result is weighed against the others, or against the prose of a summary."""
        if len(self._long_results) > 1 or turn in self.rewritten:
            for piece, result in self._long_results:
                piece.tokens *= token_density(self._specimen(result.ref(self._path, "output")))
        self._long_results.clear()

    def _measure_unsent(self, tokens: float, turn: int) -> None:
        """Share the tokens out among the unsent pieces, and add a piece for those that are left."""
        unsent = self._unsent
        sends_head = turn == 0 and not self._starts_as_a_copy
        if sends_head and self.preamble is None:  # Older releases do not record the head, so it is what is left.
            self.head_tokens = share_out(tokens, unsent, has_unseen_part=True)
            unsent.insert(0, Piece("setup", "system", None, self.head_tokens))
            return
        left = share_out(tokens, unsent, has_unseen_part=False)
        if left:
            is_parents_conversation = turn == 0 and self._starts_as_a_copy
            unsent.append(Piece("prompt" if is_parents_conversation else "other", "", None, left))
        if sends_head:
            tools, system = unsent[:2]
            self.tools_tokens = tools.tokens
            self.head_tokens = tools.tokens + system.tokens

    def _append_to_prompt(self, pieces: list[Piece], turn: int) -> None:
        start = self._prompt_tokens
        for piece in pieces:
            if piece.tokens:
                piece.start = start
                piece.first_turn = turn
                start += piece.tokens
                self._in_prompt.append(piece)
                self.pieces.append(piece)

    def _cut_to(self, size: float) -> None:
        """End all that lies past the prompt's first `size` tokens. A piece that lies across the cut is split."""
        turn = len(self.turns)
        while self._in_prompt and self._in_prompt[-1].start >= size:
            self._in_prompt.pop().end_turn = turn
        if self._in_prompt:
            last = self._in_prompt[-1]
            excess = last.start + last.tokens - size
            if excess > _ROUNDING_TOKENS:
                self.pieces.append(replace(last, start=size, tokens=excess, end_turn=turn))
                last.tokens -= excess
        self._prompt_tokens = min(self._prompt_tokens, size)


def _calls_first(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Older releases can write a result's row before its call's. This yields each result after its call."""
    to_come = {entry.call for entry in entries if entry.kind == "call"}
    early: dict[str, Entry] = {}
    for entry in entries:
        if entry.kind == "result" and entry.call in to_come:
            early[entry.call] = entry
            continue
        yield entry
        if entry.kind == "call":
            to_come.discard(entry.call)
            if entry.call in early:
                yield early.pop(entry.call)


def _dropped_by_rewinds(entries: Sequence[Entry]) -> dict[int, set[int]]:
    """Map the identity of each rewind to the identities of the entries that it took out of the context."""
    dropped: dict[int, set[int]] = defaultdict(set)
    for index, rewind in rewound_by(entries).items():
        dropped[id(entries[rewind])].add(id(entries[index]))
    return dropped


def _keeps(compaction: Entry, entry: Entry | None) -> bool:
    """Say whether the entry is among the rows that the compaction kept word for word."""
    if entry is None or compaction.kept is None or entry.file != compaction.file:
        return False
    first, last = compaction.kept
    return first <= entry.offset <= last


def _tool_characters(preamble: Preamble) -> int:
    return sum([size for _, size in preamble.tools])
