"""Each file that a subtree read or changed. What has not changed since the last survey is not read again."""

from __future__ import annotations

from collections.abc import Callable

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
    path: str
    touches: list[FileAccess]
    diffs: dict[str, Diff]  # By call.
    read_by: list[str]
    colliding: list[str]
    read_cost: Spend | None  # Where several agents read it.

    @property
    def edits(self) -> list[tuple[FileAccess, Diff]]:
        return [(touch, self.diffs[touch.call.call]) for touch in self.touches if touch.is_edit]

    @property
    def reads(self) -> int:
        return len(self.touches) - len(self.diffs)


class FileSurvey:
    def __init__(self, read: ReadBody, profiler: Profiler) -> None:
        self._read, self._profiler = read, profiler
        self._touches: dict[str, tuple[Trail, list[FileAccess]]] = {}
        self._histories: dict[str, tuple[list[FileAccess], FileHistory, dict[str, Diff]]] = {}

    def of(self, session: Session, root: Agent, is_wanted: Callable[[], bool] = lambda: True) -> list[TouchedFile]:
        """Collisions first, then the changed, then the most read. Unfinished once it is no longer wanted."""
        inside = {agent.id: agent for agent in session.subtree(root)}
        clashes = collisions(session, session.agents.values())
        costs: dict[str, dict[str, float]] = {}
        files: list[TouchedFile] = []
        for path, every in self.touches(session).items():
            if not is_wanted():
                break
            if not (touches := [touch for touch in every if touch.agent in inside]):
                continue
            edits = [touch.call.call for touch in touches if touch.is_edit]
            diffs = self._diffs(path, every) if edits else {}
            readers = [inside[key] for key in {touch.agent: None for touch in touches if not touch.is_edit}]
            colliding = [agent.id for agent in agents_of(clashes.get(path, ()))]
            file = TouchedFile(
                path=path,
                touches=touches,
                diffs={call: diffs[call] for call in edits},
                read_by=[agent.id for agent in readers],
                colliding=colliding if any(key in inside for key in colliding) else [],
                read_cost=self._read_cost(path, readers, costs) if len(readers) > 1 else None,
            )
            files.append(file)
        return sorted(files, key=lambda f: (not f.colliding, not f.diffs, 0 if f.diffs else -len(f.read_by), f.path))

    def touches(self, session: Session) -> dict[str, list[FileAccess]]:
        """Of the whole session, by path. A call that several transcripts hold counts for the first."""
        by_call: dict[str, FileAccess] = {}
        for agent in session.agents.values():
            for touch in self._touches_of(agent) if agent.kind != "side" else ():
                by_call.setdefault(touch.id, touch)
        by_path: dict[str, list[FileAccess]] = {}
        for touch in in_order(list(by_call.values())):
            by_path.setdefault(touch.call.path, []).append(touch)
        return by_path

    def _touches_of(self, agent: Agent) -> list[FileAccess]:
        trail = agent.work.trail
        if (known := self._touches.get(agent.id)) is None or known[0] is not trail:
            touches = [
                FileAccess(agent=agent.id, transcript=trail.path, call=call, result=result)
                for call, result in trail.file_calls()
            ]
            known = self._touches[agent.id] = trail, touches
        return known[1]

    def _diffs(self, path: str, touches: list[FileAccess]) -> dict[str, Diff]:
        known = self._histories.get(path)
        if known and touches == known[0][: len(touches)]:  # As in a replay.
            return known[2]
        if known is None or known[0] != touches[: len(known[0])]:
            known = [], FileHistory(self._read), {}
        taken, history, diffs = known
        for touch in touches[len(taken) :]:
            if outcome := history.take(touch):
                diffs[touch.call.call] = outcome.diff
        self._histories[path] = touches, history, diffs
        return diffs

    def _read_cost(self, path: str, readers: list[Agent], costs: dict[str, dict[str, float]]) -> Spend:
        for agent in readers:
            if agent.id not in costs:
                its = costs[agent.id] = {}
                for sample in self._profiler.samples(agent) if agent.work.requests else ():
                    if sample.cause == "tool" and sample.entry and sample.entry.action == "read":
                        its[sample.path] = its.get(sample.path, 0.0) + sample.cost
        priced = sum([costs[agent.id].get(path, 0.0) for agent in readers])
        return Spend(priced=priced, lower_bound=any(agent.own.unpriced for agent in readers))
