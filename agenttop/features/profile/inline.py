"""This module works out the turns that an agent would have taken, had it done its subagents' work itself.

That agent is the host, and the subagents are its guests. What was new to a guest enters the host's context instead, at
the time that it really did, and stays until the host compacts. The guests' set-ups, prompts and answers go.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from agenttop.claude.context_window import compaction_point
from agenttop.cost.tokeniser import token_growth
from agenttop.features.profile.course import Course, Turn, real_turns
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_cost import prompt_size, turns_of
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.features.profile.stretches import calls_of, emptied_turns
from agenttop.model.agent import CLAUDE_CODES_OWN, Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.token_sizes import CHARACTERS_PER_TOKEN
from agenttop.model.usage import Request


class Inlined(Record, frozen=True, kw_only=True):
    """This is the outcome of moving some subagents' work into one host."""

    courses: dict[str, Course]  # They are by agent id. A guest's is empty.
    peak: float  # The tokens in the host's largest prompt.
    room: float  # The tokens that the host can hold without compacting.

    @property
    def fits(self) -> bool:
        return self.peak <= self.room


class _Move(Struct, gc=False, kw_only=True):
    """A move is what one real turn, of the host or of a guest, does to the host's conversation."""

    request: Request
    growth: float  # The tokens that it adds to the context, beyond those that the host really had.
    output: float
    is_sent: bool = True  # Otherwise the next turn takes over its growth and its output.
    host_index: int | None = None  # Only the host's own turns have this.


class _Handovers(Record, frozen=True, kw_only=True):
    """This is what an agent spent on handing work to guests, in tokens by the index of its turn."""

    prompts: dict[int, float] = {}  # They are in that turn's output.
    answers: dict[int, float] = {}  # They are new in that turn's prompt.
    idle_turns: frozenset[int] = frozenset()  # In these it only said that it was waiting for a guest.


def can_be_a_guest(agent: Agent) -> bool:
    return agent.parent is not None and agent.ran and agent.kind not in CLAUDE_CODES_OWN


def guests_of(session: Session, host: Agent, is_guest: Callable[[Agent], bool]) -> list[Agent]:
    """Return the host's children that are guests, then theirs, and so on."""
    family = [host]
    for agent in family:
        family += [child for child in session.children(agent) if can_be_a_guest(child) and is_guest(child)]
    return family[1:]


def inline(host: Agent, guests: list[Agent], profiler: Profiler, window: int | None) -> Inlined:
    """Move the guests' work into the host. The host and every guest must have taken a turn.

    `window` is the host's `autoCompactWindow`, if the user has set one.
    """
    children: dict[str | None, list[Agent]] = defaultdict(list)
    for guest in guests:
        children[guest.parent].append(guest)
    layout = profiler.layout(host)
    real = real_turns(layout)
    moves = list(_host_moves(real, _handovers(host, children[host.id], profiler)))
    courses = {}
    for guest in guests:
        handovers = _handovers(guest, children[guest.id], profiler)
        moves += _guest_moves(guest, handovers, layout.turns[-1].model)
        courses[guest.id] = Course(turns=(), dropped=[request for request in guest.work.requests if request.compacts])
    moves.sort(key=lambda move: move.request.asked)

    turns = _played(moves, real, emptied_turns(layout))
    courses[host.id] = Course(turns=turns)
    room = max(compaction_point(host, window, on_api_key=False) or 0, *[turn.size for turn in real])
    return Inlined(courses=courses, peak=max([turn.size for turn in turns]), room=room)


def _handovers(agent: Agent, guests: list[Agent], profiler: Profiler) -> _Handovers:
    if not guests:
        return _Handovers()
    layout = profiler.layout(agent)
    calls = calls_of(agent)
    spawns = {guest.call_id for guest in guests}
    prompts = {}
    for index, request in enumerate(layout.turns):
        characters = sum([call.size for call in calls.get(request.id, ()) if call.call in spawns])
        prompts[index] = min(request.tokens.output, characters / CHARACTERS_PER_TOKEN)

    answers = _answers(layout, guests)
    with_other_news = {piece.first_turn for piece in layout.pieces if piece.cause in ("prompt", "tool")}
    only_answered = answers.keys() - with_other_news
    idle = [index for index in only_answered if index + 1 in only_answered and layout.turns[index].id not in calls]
    return _Handovers(prompts=prompts, answers=answers, idle_turns=frozenset(idle))


def _answers(layout: PromptLayout, guests: list[Agent]) -> dict[int, float]:
    """Return the tokens of the guests' answers, by the index of the turn that first sent them."""
    # Where a guest took a single turn, its answer is its work, which the host would have written and kept.
    reporting = {guest.call_id for guest in guests if len(turns_of(guest)) > 1}
    if any(guest.background for guest in guests):
        reporting.add("")  # A notice may name no call.
    answers: dict[int, float] = defaultdict(float)
    for piece in layout.pieces:
        if piece.cause == "child" and piece.entry and piece.entry.call in reporting:
            answers[piece.first_turn] += piece.tokens
    return answers


def _spared(handovers: _Handovers, index: int) -> float:
    """Return the tokens that were new in that turn's prompt only because the agent had guests."""
    return handovers.prompts.get(index - 1, 0) + handovers.answers.get(index, 0)


def _host_moves(real: list[Turn], handovers: _Handovers) -> Iterator[_Move]:
    for index, turn in enumerate(real):
        is_idle = index in handovers.idle_turns
        yield _Move(
            request=turn.like,
            growth=-_spared(handovers, index),
            output=0 if is_idle else turn.output - handovers.prompts.get(index, 0),
            is_sent=not is_idle,
            host_index=index,
        )


def _guest_moves(guest: Agent, handovers: _Handovers, host_model: str) -> Iterator[_Move]:
    """The turn that spawned the guest stands in for its first turn, and the one that heard its answer for its last."""
    turns = turns_of(guest)
    last = len(turns) - 1
    scale = max(1.0, token_growth(turns[0].model, host_model))
    previous_size = prompt_size(turns[0])
    for index, request in enumerate(turns):
        size = prompt_size(request)
        is_answer = 0 < index == last
        yield _Move(
            request=request,
            growth=scale * max(0.0, size - previous_size - _spared(handovers, index)),
            output=0 if is_answer else scale * (request.tokens.output - handovers.prompts.get(index, 0)),
            is_sent=0 < index < last and index not in handovers.idle_turns,
        )
        previous_size = size


def _played(moves: list[_Move], real: list[Turn], compacted: set[int]) -> list[Turn]:
    """Return the host's turns. `compacted` has the indexes of its real turns that began with an emptied context."""
    turns: list[Turn] = []
    latest = real[0]  # The host's last real turn so far.
    carried = 0.0
    output = 0.0
    for move in moves:
        index = move.host_index
        carried += move.growth
        output += move.output
        if index is not None:
            latest = real[index]
        if index in compacted:
            carried = 0.0
        if not move.is_sent:
            continue
        turn = replace(latest.resized(carried), output=round(output))
        output = 0.0
        if index is None:
            turn = _in_a_guests_place(turn, move.request, turns)
        elif turns and latest.repeated and index not in compacted:
            unread = max(0.0, real[index - 1].size - latest.repeated)
            turn = replace(turn, repeated=max(0.0, turns[-1].size - unread))
        turns.append(turn)
    turns[-1] = replace(turns[-1], output=turns[-1].output + round(output))
    return turns


def _in_a_guests_place(turn: Turn, request: Request, before: list[Turn]) -> Turn:
    """Return a turn like the host's, at the time of the guest's request, which goes on from those before it."""
    return Turn(
        like=replace(turn.like, at=request.at, asked=request.asked),
        size=turn.size,
        repeated=before[-1].size - before[-1].uncached if before else 0.0,
        output=turn.output,
        lifetime=turn.lifetime,
        uncached=turn.uncached,
    )
