"""This module works out the course that an agent would have taken under a smaller `autoCompactWindow`.

The work stays the same, so each turn adds to the context what it really added. When the context would pass the point at
which Claude Code compacts, a call for the summary comes first, and the turn goes on from a small context.
docs/profile.md says how the sizes below were measured.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from agenttop.claude.compaction import LEFT_TOKENS, READ_AGAIN_TOKENS, SUMMARY_TOKENS
from agenttop.claude.context_window import point_under
from agenttop.features.profile.change_scope import Variants
from agenttop.features.profile.course import Course, Turn, real_turns
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_cost import prompt_size
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Request
from agenttop.text import words

_MOST_UNEXPLAINED_START = 50_000  # A larger first prompt holds an earlier conversation, unless its set-up explains it.
_INSTRUCTION_TOKENS = 1_300  # These ask for the summary.


class Windows:
    """This turns the window in a variant into a course."""

    def __init__(self, sessions: Sequence[Session], profiler: Profiler) -> None:
        self._sessions = {session.path: session for session in sessions}
        self._profiler = profiler

    def apply(self, variants: Variants, reads_again: bool) -> int:
        """Give a course to each variant whose window would be reached, and return how many compactions they have."""
        read_again = READ_AGAIN_TOKENS if reads_again else 0
        times = 0
        for key, variant in variants.items():
            if variant.window is None:
                continue
            agent = self._sessions[key.session_path].agents[key.agent_id]
            point = point_under(variant.window)
            before = variant.course or self._real_course(agent, point)
            if before is None or not before.turns:
                continue
            compacted = _compacted_at(point, agent, before, _lasting_start(self._profiler.layout(agent)) + read_again)
            if compacted.times:
                variants[key] = replace(variant, course=compacted.course)
                times += compacted.times
        return times

    def _real_course(self, agent: Agent, point: int) -> Course | None:
        """Return the agent's turns as they were, or None if its context never passed the point."""
        if all(request.context <= point for request in agent.work.requests):
            return None
        return Course(turns=real_turns(self._profiler.layout(agent)))


def compactions_note(times: int) -> str:
    if not times:
        return "That window adds no compaction. Those that happened stay, since only a sooner one can be forecast."
    return (
        f"That is {words.plural(times, 'compaction')} at that window. Reading files again is left out: "
        f"expect about {words.count(READ_AGAIN_TOKENS)} tokens more after each."
    )


class _Compacted(Record, frozen=True, kw_only=True):
    """This is a course, and how many times it compacts at the new point."""

    course: Course
    times: int


def _compacted_at(point: int, agent: Agent, before: Course, fixed: float) -> _Compacted:
    """Return the agent's course if it compacted at `point` tokens. No compaction saves the `fixed` tokens."""
    real = _real_compactions(agent)
    least = fixed + LEFT_TOKENS
    turns = [before.turns[0]]
    dropped = list(before.dropped)
    times = 0
    for previous, turn in zip(before.turns, before.turns[1:], strict=False):
        last = turns[-1]
        shed = previous.size - last.size  # So many of the real context's tokens are gone by now.
        compaction = real.get(turn.like.id)
        if not shed:
            changed = turn
        elif compaction is None:
            changed = turn.resized(-min(shed, max(0.0, turn.size - least)))
        elif compaction.is_automatic:  # The context would not have been full, so this one would not have come.
            dropped += compaction.calls
            changed = replace(turn, size=last.size + last.output, repeated=last.size - last.uncached, cold_read=None)
        else:
            changed = turn

        # The latest results are kept word for word, however large they are.
        left = max(least, fixed + SUMMARY_TOKENS + changed.size - last.size)
        if changed.size > point and left < min(point, changed.size):
            turns.append(_summary_call(last, changed))
            changed = replace(changed.resized(left - changed.size), repeated=0.0, cold_read=None, earlier_passes=0)
            times += 1
        turns.append(changed)
    return _Compacted(course=replace(before, turns=turns, dropped=dropped), times=times)


def _lasting_start(layout: PromptLayout) -> float:
    """Return the tokens of the agent's first prompt that are sent again after a compaction."""
    first = prompt_size(layout.turns[0])
    if first <= _MOST_UNEXPLAINED_START:
        return first
    if layout.preamble is None:
        return _MOST_UNEXPLAINED_START
    setup = [piece.tokens for piece in layout.pieces if piece.cause == "setup" and piece.first_turn == 0]
    return max(_MOST_UNEXPLAINED_START, sum(setup))


def _summary_call(last: Turn, turn: Turn) -> Turn:
    """Return the call that is made in the turn's place. It reads the conversation so far, and caches nothing new."""
    size = last.size + last.output + _INSTRUCTION_TOKENS
    repeated = min(turn.repeated, last.size)
    uncached = size if turn.uncached == turn.size else size - last.size
    return replace(turn, size=size, repeated=repeated, uncached=uncached, output=SUMMARY_TOKENS, earlier_passes=0)


class _RealCompaction(Record, frozen=True, kw_only=True):
    """This is a compaction that happened."""

    is_automatic: bool
    calls: Sequence[Request]  # Older releases record none.


def _real_compactions(agent: Agent) -> dict[str, _RealCompaction]:
    """Return the compactions that happened, each under the id of the turn that came next."""
    boundaries = [entry for entry in agent.work.trail.entries if entry.kind == "compaction"]
    if not boundaries:
        return {}
    turns = [request for request in agent.work.requests if request.role == "turn"]
    calls = [request for request in agent.work.requests if request.compacts]
    compactions = {}
    for boundary in boundaries:
        index = bisect_right(turns, boundary.at, key=lambda turn: turn.at)
        if 0 < index < len(turns):
            compactions[turns[index].id] = _RealCompaction(
                is_automatic=boundary.name != "manual",
                calls=[call for call in calls if turns[index - 1].at <= call.at < turns[index].at],
            )
    return compactions
