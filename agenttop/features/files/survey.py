"""This module lists each file that a subtree read or changed."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from agenttop.features.files.collisions import agents_of, collisions
from agenttop.features.files.history import FileAccess, FileHistory, in_order
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import Agent
from agenttop.model.edit import Diff
from agenttop.model.entry import Trail
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody
from agenttop.model.usage import Spend


class TouchedFile(Record, frozen=True, kw_only=True):
    """This is what one subtree did with one file."""

    path: str
    touches: list[FileAccess]
    diffs: dict[str, Diff]  # The key is the call's id.
    read_by: list[str]
    colliding: list[str]
    read_cost: Spend | None  # This is worked out only where several agents read the file.

    @property
    def edits(self) -> list[tuple[FileAccess, Diff]]:
        return [(touch, self.diffs[touch.call.call]) for touch in self.touches if touch.is_edit]

    @property
    def reads(self) -> int:
        return len(self.touches) - len(self.diffs)


class _AgentTouches(NamedTuple):
    """These touches hold for as long as the agent has this very trail."""

    trail: Trail
    touches: list[FileAccess]


class _FileProgress(NamedTuple):
    """A file's history has taken these touches so far, and they gave these diffs."""

    touches: list[FileAccess]
    history: FileHistory
    diffs: dict[str, Diff]


class _ReadCosts:
    """This says what reading a file cost, and profiles each agent at most once."""

    def __init__(self, profiler: Profiler) -> None:
        self._profiler = profiler
        self._by_agent: dict[str, dict[str, float]] = {}

    def total(self, path: str, readers: list[Agent]) -> Spend:
        for agent in readers:
            if agent.id not in self._by_agent:
                self._by_agent[agent.id] = self._costs_by_path(agent)
        priced = sum(self._by_agent[agent.id].get(path, 0.0) for agent in readers)
        return Spend(priced=priced, lower_bound=any(agent.own.unpriced for agent in readers))

    def _costs_by_path(self, agent: Agent) -> dict[str, float]:
        if not agent.work.requests:
            return {}
        costs: dict[str, float] = {}
        for sample in self._profiler.samples(agent):
            if sample.cause == "tool" and sample.entry and sample.entry.action == "read":
                costs[sample.path] = costs.get(sample.path, 0.0) + sample.cost
        return costs


class FileSurvey:
    """A survey follows one session. What has not changed since it last looked is not read again."""

    def __init__(self, read: ReadBody, profiler: Profiler) -> None:
        self._read = read
        self._profiler = profiler
        self._by_agent: dict[str, _AgentTouches] = {}
        self._by_path: dict[str, _FileProgress] = {}

    def of(self, session: Session, root: Agent, is_wanted: Callable[[], bool] = lambda: True) -> list[TouchedFile]:
        """Return the subtree's files. The list is unfinished if `is_wanted` says to give up."""
        subtree = {agent.id: agent for agent in session.subtree(root)}
        colliding_spells = collisions(session, session.agents.values())
        read_costs = _ReadCosts(self._profiler)
        files = []
        for path, all_touches in self.touches(session).items():
            if not is_wanted():
                break
            touches = [touch for touch in all_touches if touch.agent in subtree]
            if not touches:
                continue
            readers = _readers(touches, subtree)
            colliding = [agent.id for agent in agents_of(colliding_spells.get(path, ()))]
            if subtree.keys().isdisjoint(colliding):
                colliding = []
            file = TouchedFile(
                path=path,
                touches=touches,
                diffs=self._diffs_of(path, touches, all_touches),
                read_by=[agent.id for agent in readers],
                colliding=colliding,
                read_cost=read_costs.total(path, readers) if len(readers) > 1 else None,
            )
            files.append(file)
        return sorted(files, key=_rank)

    def touches(self, session: Session) -> dict[str, list[FileAccess]]:
        """Return the whole session's touches by path. A call that several transcripts hold counts for the first."""
        by_call: dict[str, FileAccess] = {}
        for agent in session.agents.values():
            if agent.kind == "side":
                continue
            for touch in self._touches_of(agent):
                by_call.setdefault(touch.id, touch)
        by_path: dict[str, list[FileAccess]] = {}
        for touch in in_order(list(by_call.values())):
            by_path.setdefault(touch.call.path, []).append(touch)
        return by_path

    def _touches_of(self, agent: Agent) -> list[FileAccess]:
        trail = agent.work.trail
        known = self._by_agent.get(agent.id)
        if known is None or known.trail is not trail:
            touches = [
                FileAccess(agent=agent.id, transcript=trail.path, call=call, result=result)
                for call, result in trail.file_calls()
            ]
            known = _AgentTouches(trail, touches)
            self._by_agent[agent.id] = known
        return known.touches

    def _diffs_of(self, path: str, touches: list[FileAccess], all_touches: list[FileAccess]) -> dict[str, Diff]:
        """Return the diffs of the edits among `touches`. Other agents' touches help to place them."""
        calls = [touch.call.call for touch in touches if touch.is_edit]
        if not calls:
            return {}
        diffs = self._all_diffs(path, all_touches)
        return {call: diffs[call] for call in calls}

    def _all_diffs(self, path: str, touches: list[FileAccess]) -> dict[str, Diff]:
        progress = self._by_path.get(path)
        if progress and _starts_with(progress.touches, touches):  # Nothing is new, or a replay was wound back.
            return progress.diffs
        if progress is None or not _starts_with(touches, progress.touches):
            progress = _FileProgress(touches=[], history=FileHistory(self._read), diffs={})
        for touch in touches[len(progress.touches) :]:
            if outcome := progress.history.take(touch):
                progress.diffs[touch.call.call] = outcome.diff
        self._by_path[path] = progress._replace(touches=touches)
        return progress.diffs


def _readers(touches: list[FileAccess], agents: dict[str, Agent]) -> list[Agent]:
    """Return each agent that read the file once, in order."""
    reader_ids = dict.fromkeys(touch.agent for touch in touches if not touch.is_edit)
    return [agents[agent_id] for agent_id in reader_ids]


def _starts_with(touches: list[FileAccess], start: list[FileAccess]) -> bool:
    return touches[: len(start)] == start


def _rank(file: TouchedFile) -> tuple[bool, bool, int, str]:
    """Sort collisions first, then the changed files, then the most read."""
    readers = 0 if file.diffs else len(file.read_by)
    return not file.colliding, not file.diffs, -readers, file.path
