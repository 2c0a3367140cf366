"""How each agent stands, from its own last rows, what its parent was told, and whether the session lives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from agenttop.claude.events import Notified
from agenttop.claude.link import Node
from agenttop.claude.liveness import QUIET_SECONDS
from agenttop.claude.log import Log
from agenttop.claude.rows import AGENT_TOOLS
from agenttop.model.agent import ACTIVE, MAIN, Ref, Status, Step
from agenttop.model.pause import Pause
from agenttop.model.session import Inheritance, Liveness

SETTLE_SECONDS = 30  # How long a last word with no stop reason may still be followed by more.
_NOTIFIED = {"completed": Status.DONE, "failed": Status.FAILED, "killed": Status.STOPPED, "stopped": Status.STOPPED}
_RETURNED = {"completed": Status.DONE, "failed": Status.FAILED, "stopped": Status.STOPPED}


class Verdict(NamedTuple):
    status: Status
    reason: str | None = None
    at: float = 0.0  # The last sign of life, its children's included while it waits for them.
    doing: Step | None = None
    may_be_asking: bool = False
    result: Ref | None = None  # The answer as the parent got it.


class Judge:
    def __init__(
        self, tree: list[Node], liveness: Liveness, now: float, inheritance: Inheritance | None, pause: Pause
    ) -> None:
        self._liveness = liveness
        self._now = now
        self._notices = _latest_notices(node.log for node in tree if node.log)
        main = tree[0].log
        # Agents do not outlive the process that ran them.
        self._restarted = liveness.process_started or (
            max(main.resumed_at, main.back_at - QUIET_SECONDS) if main else 0
        )
        self._elsewhere = inheritance.endings if inheritance else {}
        self.verdicts: dict[str, Verdict] = {}
        for node in reversed(tree):
            pause()
            self.verdicts[node.id] = self._by_log(node, node.log) if node.log else self._by_call(node)
        if liveness.waiting_for:
            self._find_asker(liveness.waiting_for)

    def _ending(self, node: Node) -> Verdict | None:
        """The latest word from outside that the agent has stopped, unless it has worked since."""
        endings = []
        outcome, log = node.outcome, node.log
        if outcome and outcome.state in _RETURNED and not node.sidecar.run:
            reason = "interrupted by the user" if outcome.state == "stopped" else outcome.error or None
            result = None if outcome.error else outcome.result
            if not (node.sidecar.background and outcome.state == "completed" and log and log.last_at > outcome.at):
                endings.append(Verdict(_RETURNED[outcome.state], reason, outcome.at, result=result))
        if notice := self._notices.get(node.id):
            status = _NOTIFIED[notice.status]
            reason = None if status is Status.DONE else notice.summary or notice.status
            endings.append(Verdict(status, reason, notice.at, result=notice.result if not reason else None))
        if outcome and (notice := self._notices.get(outcome.task)) and log and log.phase == "working":
            endings.append(Verdict(Status.STOPPED, f"its workflow ended first, as {notice.status}", notice.at))
        if not endings:
            return None
        ending = max(endings, key=lambda verdict: verdict.at)
        return None if log and (log.woken_at > ending.at or log.replied_at > ending.at + 1) else ending

    def _by_call(self, node: Node) -> Verdict:
        """A spawn with no transcript."""
        outcome = node.outcome
        if outcome and outcome.error and not outcome.agent:
            if outcome.state == "stopped":
                return Verdict(Status.STOPPED, "declined or interrupted by the user", outcome.at)
            return Verdict(Status.REFUSED, outcome.error, outcome.at)
        if ending := self._ending(node):
            return ending
        if status := self._elsewhere.get(node.started):
            return Verdict(status, None if status is Status.DONE else "in the earlier session", node.started)
        if node.kind == "teammate" and self._now - node.started > SETTLE_SECONDS:
            return Verdict(Status.IDLE if self._liveness.live else Status.DONE, None, node.started)
        return self._unless_lost(node, Verdict(Status.RUNNING, None, node.started))

    def _by_log(self, node: Node, log: Log) -> Verdict:
        at = log.last_at
        ending = self._ending(node)
        stays = self._liveness.live and (node.id == MAIN or (node.kind == "teammate" and at >= self._restarted))
        if log.phase == "failed":
            return Verdict(Status.FAILED, log.error, at)
        if ending and (ending.status is Status.STOPPED or (ending.reason and log.phase != "interrupted")):
            return ending._replace(at=at if log.phase == "interrupted" else max(at, ending.at))
        if log.phase == "interrupted" and not stays:
            return Verdict(Status.STOPPED, "interrupted", at)
        children = [
            (child, self.verdicts[child.id]) for child in node.children if child.kind not in ("warm-up", "side")
        ]
        if ending is None and not self._turn_is_over(node, log):
            return self._unless_lost(node, self._at_work(log, children))
        if busy := [verdict.at for _, verdict in children if verdict.status in ACTIVE]:
            return Verdict(Status.WAITING, None, max(at, *busy))
        if stays:
            return Verdict(Status.WAITING if self._workflow_is_open(log) else Status.IDLE, None, at)
        if lost := [v.at for _, v in children if v.status is Status.LOST and not self._moved_on(log, v.at)]:
            return Verdict(Status.LOST, "the session ended while it waited for a child", max(at, *lost))
        unheard = [verdict.at for child, verdict in children if verdict.at > at and _was_launched(child)]
        if unheard and ending is None and _was_launched(node):
            return self._unless_lost(node, Verdict(Status.WAITING, None, max(unheard)))  # About to be woken.
        return Verdict(Status.DONE, None, at, result=ending.result if ending else None)

    def _turn_is_over(self, node: Node, log: Log) -> bool:
        if log.phase in ("answered", "interrupted"):
            return True
        if node.id == MAIN:
            idle_since = self._liveness.idle_since
            if log.phase == "new" or (idle_since and idle_since >= log.last_at and not log.open_calls):
                return True
            if self._liveness.live and log.last_at < self._restarted:
                return True
        if log.phase != "spoke" or (node.id == MAIN and self._liveness.busy):
            return False
        if node.warm_up:
            return True
        if node.kind == "workflow" and node.outcome and (notice := self._notices.get(node.outcome.task)):
            return notice.status == "completed" or notice.at - log.last_at > SETTLE_SECONDS
        if node.spawn and node.kind not in ("teammate", "workflow"):
            return False  # Its parent would have been told.
        return not self._liveness.live or self._now - log.last_at > SETTLE_SECONDS

    def _at_work(self, log: Log, children: list[tuple[Node, Verdict]]) -> Verdict:
        calls = {child.spawn.id: verdict for child, verdict in children if child.spawn}
        own = [log.steps[place] for call, place in log.open_calls.items() if call not in calls]
        if own := [step for step in own if step.tool not in AGENT_TOOLS]:
            return Verdict(Status.RUNNING, None, log.last_at, own[0])
        if log.open_calls and any(verdict.status in (*ACTIVE, Status.LOST) for _, verdict in children):
            return Verdict(Status.WAITING, None, max(log.last_at, *(verdict.at for _, verdict in children)))
        return Verdict(Status.RUNNING, None, log.last_at)

    def _unless_lost(self, node: Node, verdict: Verdict) -> Verdict:
        if self._liveness.live and (node.id == MAIN or verdict.at >= self._restarted):
            return verdict
        during = f"during its {verdict.doing.tool} call" if verdict.doing else "before it finished"
        during = "while it waited for a child" if verdict.status is Status.WAITING else during
        return Verdict(Status.LOST, f"the session ended {during}", verdict.at, verdict.doing)

    def _moved_on(self, log: Log, child_lost_at: float) -> bool:
        return log.last_at >= self._restarted > child_lost_at or log.last_at - child_lost_at > QUIET_SECONDS

    def _workflow_is_open(self, log: Log) -> bool:
        launched = (outcome for outcome in log.outcomes.values() if outcome.run and outcome.at >= self._restarted)
        return any(outcome.task not in self._notices for outcome in launched)

    def _find_asker(self, waiting_for: str) -> None:
        """The files do not tell a blocked call from a slow one, so only a lone candidate is certain."""
        candidates = {agent: v for agent, v in self.verdicts.items() if v.status is Status.RUNNING and v.doing}
        for agent, verdict in candidates.items():
            if len(candidates) == 1:
                self.verdicts[agent] = verdict._replace(status=Status.ASKING, reason=waiting_for)
            else:
                self.verdicts[agent] = verdict._replace(may_be_asking=True)


def _was_launched(node: Node) -> bool:
    return node.outcome is not None and node.outcome.state == "launched" and not node.sidecar.run


def _latest_notices(logs: Iterable[Log]) -> dict[str, Notified]:
    """A notification is written when it is queued and again when it is delivered, which can be much later."""
    every = [notice for log in logs for notice in log.notices if notice.status in _NOTIFIED]
    queued = {notice.digest for notice in every if notice.queued}
    firsts = (notice for notice in every if notice.queued or notice.digest not in queued)
    return {notice.task: notice for notice in sorted(firsts, key=lambda notice: (notice.at, notice.status))}
