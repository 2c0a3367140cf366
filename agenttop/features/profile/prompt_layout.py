"""What lay where in each of an agent's prompts. Sizes come from the bill, and are shared out by characters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from agenttop.claude.tools import AGENT_TOOLS, INSTRUCTIONS, MENTIONED_FILE
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import Cause, Preamble
from agenttop.model.text import Ref
from agenttop.model.usage import Request

_USUAL_CHARACTERS, _MOST_CHARACTERS = 4, 5  # A token. An image's bytes would otherwise crowd out the text beside it.
_MOST_TOKENS, _FRAMING_TOKENS = 0.75, 60  # A character, and an entry. What is billed beyond that is unexplained.
_IMAGE_CHARACTERS = 6000
_LONG_RESULT = 2000  # Bytes.
_CLASSES = b"".join(
    b"0" if (each := bytes([n])).isdigit() else b"a" if each.isalpha() or each == b" " else b"." for n in range(256)
)
_OPEN = 1 << 60


class Piece(Struct, gc=False):
    cause: Cause
    part: str
    entry: Entry | None
    tokens: float  # Characters, until a request has sent it.
    start: float = 0.0
    first: int = 0  # The turns that sent it.
    end: int = _OPEN


class PromptLayout:
    def __init__(
        self, agent: Agent, preamble_of: Callable[[Entry], Preamble | None], specimen: Callable[[Ref], bytes]
    ) -> None:
        self.turns: list[Request] = []
        self.kept: list[float] = []  # Of each turn's prompt, how much the turn before had sent.
        self.rewritten: set[int] = set()  # The turns before which something was taken out or changed.
        self.waited_for: dict[int, Entry] = {}  # Before a turn, the call that returned last.
        self.pieces: list[Piece] = []
        self.preamble: Preamble | None = None
        self.tools = self.head = 0.0  # Tokens of tool definitions; and of those and the system prompt.
        self._is_copy = agent.kind in ("fork", "side")
        self._specimen, self._path = specimen, agent.work.trail.path
        self._long: list[tuple[Piece, Entry]] = []  # The long results among what is unsent.
        self._live: list[Piece] = []
        self._size = 0.0
        self._unsent: list[Piece] = []
        self._carried = 0.0  # The last response, in tokens.
        self._turn_starts: list[Entry] = []  # The first entry of each turn's response.
        self._preserved: list[Piece] = []  # What a compaction kept of that which had been sent, in tokens.
        self._is_restoring = False  # After a compaction, Claude Code attaches the latest files by itself.
        self._fold(agent, preamble_of)

    def _fold(self, agent: Agent, preamble_of: Callable[[Entry], Preamble | None]) -> None:
        due = {each.id: each for each in agent.work.requests if each.role == "turn" and size_of(each)}
        billed, calls = set(due), {}
        written, unsent = 0, self._unsent
        for entry in _calls_first(agent.work.trail.entries) if due else ():
            kind = entry.kind
            if entry.request:
                if (request := due.pop(entry.request, None)) is not None:
                    self._send(request, written)
                    self._turn_starts.append(entry)
                    written = 0
                if kind == "call":
                    calls[entry.call] = entry
                if entry.request in billed:
                    written += entry.size
                elif entry.size:
                    unsent.append(Piece("output", "", None, entry.size))
            elif kind == "setup":
                self._attach(entry)
            elif kind == "result":
                call = self.waited_for[len(self.turns)] = calls.get(entry.call, entry)
                is_child = call.name in AGENT_TOOLS
                unsent.append(Piece("child" if is_child else "tool", "" if is_child else call.name, call, entry.size))
                if entry.size > _LONG_RESULT:
                    self._long.append((unsent[-1], entry))
            elif kind == "tools":
                self._take_preamble(preamble_of(entry))
            elif kind in ("compaction", "summary"):
                self._compact(entry)
            elif kind in ("message", "notice", "command", "interrupt", "aside"):
                self._hear(entry)
        for request in due.values():  # No entry names them, as when a copy of them was all that reached the disk.
            self._send(request, 0)

    def _attach(self, entry: Entry) -> None:
        if entry.name == MENTIONED_FILE and entry.path and not self._is_restoring:
            # Older releases do not record what was sent, but the file is most of its row.
            self._unsent.append(Piece("prompt", "", entry, entry.size or entry.length))
        else:
            part = "instructions" if entry.name in INSTRUCTIONS else "system"
            self._unsent.append(Piece("setup", part, entry, entry.size))

    def _hear(self, entry: Entry) -> None:
        if entry.kind == "message":
            self._is_restoring = False
        if entry.note == "reminder":
            self._unsent.append(Piece("setup", "system", entry, entry.size))
            return
        size = _IMAGE_CHARACTERS if entry.note == "media" else entry.size
        self._unsent.append(Piece("child" if entry.kind == "notice" else "prompt", "", entry, size))

    def _take_preamble(self, preamble: Preamble | None) -> None:
        if preamble is None or preamble == self.preamble:
            return
        before, self.preamble = self.preamble, preamble
        tools, system = _characters(preamble)
        if self.turns:
            self.rewritten.add(len(self.turns))
            tools, system = (tools - _characters(before)[0], system - before.system) if before else (0, 0)
        else:
            self._unsent[:] = [piece for piece in self._unsent if piece.cause != "setup" or piece.entry]
        self._unsent[:0] = Piece("setup", "tools", None, max(0, tools)), Piece("setup", "system", None, max(0, system))

    def _compact(self, entry: Entry) -> None:
        """A compaction is a boundary and then a summary, but either may be missing."""
        if entry.kind == "compaction" or not self._is_restoring:
            self._drop_conversation(entry)
        if entry.size:
            self._unsent.append(Piece("prompt", "", entry, entry.size))

    def _drop_conversation(self, compaction: Entry) -> None:
        """Only the head of the prompt stays cached. The messages that the compaction kept are sent anew."""
        kept_turns = {turn for turn, start in enumerate(self._turn_starts) if _keeps(compaction, start)}
        self._preserved = [
            replace(piece)
            for piece in self._live
            # A response is first sent in the turn after its own.
            if _keeps(compaction, piece.entry) or (piece.cause == "output" and piece.first - 1 in kept_turns)
        ]
        if len(self.turns) - 1 not in kept_turns:
            self._carried = 0
        self._unsent[:] = [piece for piece in self._unsent if piece.cause == "setup" or _keeps(compaction, piece.entry)]
        self._long = [(piece, result) for piece, result in self._long if _keeps(compaction, piece.entry)]
        self._cut_to(self.head)
        self.rewritten.add(len(self.turns))
        self._is_restoring = True

    def _take_preserved(self, room: float) -> list[Piece]:
        """The bill has the last word: the kept pieces shrink if they do not fit into `room` tokens."""
        preserved = self._preserved
        self._preserved = []
        tokens = sum([piece.tokens for piece in preserved])
        if tokens > room:
            for piece in preserved:
                piece.tokens *= max(0.0, room) / tokens
        return preserved

    def _send(self, request: Request, written: int) -> None:
        """`written` is the last response's characters."""
        size, unsent, turn = size_of(request), self._unsent, len(self.turns)
        if self._carried and self.turns[-1].lower_bound:
            self._carried = max(self._carried, written / _USUAL_CHARACTERS)
        if (growth := size - self._size) >= self._carried:
            carried = self._carried
        else:  # Thinking was cleared, results trimmed, or the user went back. The latest is the likeliest to have gone.
            usual = sum([piece.tokens for piece in unsent]) / _USUAL_CHARACTERS
            if growth < 0:
                self._cut_to(max(size - usual, min(size, self.head)))
                self.rewritten.add(turn)
                growth = size - self._size
            carried = max(0.0, growth - usual)
        self.kept.append(self._size)
        self.turns.append(request)
        # A long result is weighed against the others, or against the prose of a summary.
        is_weighed = len(self._long) > 1 or turn in self.rewritten
        for piece, result in self._long if is_weighed else ():
            piece.tokens *= _density(self._specimen(result.ref(self._path, "output")))
        self._long.clear()
        is_lump = not turn and self.preamble is None and not self._is_copy
        new_tokens = growth - carried
        preserved = self._take_preserved(new_tokens) if self._preserved else []
        for piece in preserved:
            new_tokens = max(0.0, new_tokens - piece.tokens)
        left = _share(unsent, new_tokens, is_lump)
        if is_lump:
            unsent.insert(0, Piece("setup", "system", None, left))
        elif left:
            unsent.append(Piece("prompt" if self._is_copy and not turn else "other", "", None, left))
        if not turn and not self._is_copy:
            self.tools = unsent[0].tokens if self.preamble else 0.0
            self.head = self.tools + unsent[bool(self.preamble)].tokens
        start = self._size
        for piece in (*preserved, Piece("output", "", None, carried), *unsent):
            if piece.tokens:
                piece.start, piece.first = start, turn
                start += piece.tokens
                self._live.append(piece)
                self.pieces.append(piece)
        unsent.clear()
        self._is_restoring = False
        self._size, self._carried = size, request.tokens.output

    def _cut_to(self, size: float) -> None:
        live, turn = self._live, len(self.turns)
        while live and live[-1].start >= size:
            live.pop().end = turn
        if live and (over := live[-1].start + live[-1].tokens - size) > 1e-6:
            self.pieces.append(replace(live[-1], start=size, tokens=over, end=turn))
            live[-1].tokens -= over
        self._size = min(self._size, size)


def size_of(request: Request) -> int:
    """Of the prompt in its last pass. Earlier passes are billed on top."""
    return min(request.context, request.tokens.prompt)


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


def _keeps(compaction: Entry, entry: Entry | None) -> bool:
    if entry is None or compaction.kept is None or entry.file != compaction.file:
        return False
    first, last = compaction.kept
    return first <= entry.offset <= last


def _characters(preamble: Preamble) -> tuple[int, int]:
    return sum([size for _, size in preamble.tools]), preamble.system


def _density(text: bytes) -> float:
    """Tokens a character, against prose. Figures and marks take several times what words do."""
    classes = text.translate(_CLASSES)
    return 1 + (2.5 * classes.count(b"0") + 2 * classes.count(b".")) / max(1, len(text))


def _share(pieces: list[Piece], tokens: float, has_unseen_part: bool) -> float:
    """Turns the pieces' characters into tokens, and returns the tokens that they cannot account for."""
    largest, characters = tokens * _MOST_CHARACTERS, 0.0
    for piece in pieces:
        if piece.tokens > largest and piece.entry and piece.cause != "setup":
            piece.tokens = largest
        characters += piece.tokens
    if not characters:
        return tokens
    most = (
        characters / _USUAL_CHARACTERS if has_unseen_part else characters * _MOST_TOKENS + len(pieces) * _FRAMING_TOKENS
    )
    each = min(tokens, most) / characters
    for piece in pieces:
        piece.tokens *= each
    return max(0.0, tokens - most)
