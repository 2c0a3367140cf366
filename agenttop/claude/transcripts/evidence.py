"""This module gathers what the status rules go by.

That is an agent's own last rows, what its parent was told, and whether the session's process lives.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from agenttop.claude.liveness import QUIET_SECONDS, SETTLE_SECONDS
from agenttop.claude.transcripts.agent_log import AgentLog
from agenttop.claude.transcripts.framing import OUT_OF_TURNS
from agenttop.claude.transcripts.link import Node
from agenttop.claude.transcripts.records import Notified, Stream, StreamFacts
from agenttop.model.agent import MAIN, Status
from agenttop.model.entry import Step
from agenttop.model.record import Record
from agenttop.model.session import Liveness
from agenttop.model.text import Ref

_TOLD_OF_AN_ERROR = "its parent was told of an error"
_LATE_REPLY_SECONDS = 1  # A reply that is written so soon after the news of its end is no new work.
_NO_LOG = AgentLog(Stream(path="", agent=None, facts=StreamFacts()))


class Verdict(Record, frozen=True, kw_only=True):
    """A verdict says how an agent stands, since when, and why."""

    status: Status
    at: float  # The last sign of life, its children's included while it waits for them.
    reason: str | None = None  # In our words,
    why: Ref | None = None  # and in the transcript's.
    doing: Step | None = None
    result: tuple[Ref, ...] = ()  # An answer that was given in another session.


class Notifications:
    """This holds the latest that any transcript was told of each task."""

    def __init__(self, tree: list[Node]) -> None:
        notices: list[Notified] = []
        for node in tree:
            if node.log:
                notices += [notice for notice in node.log.stream.notices if notice.task]
        notices.sort(key=lambda notice: (notice.at, notice.word))
        self.results = {notice.task: notice.result for notice in notices if notice.result}
        self.notices = _latest(notices)
        # These may come from a later process, which only found no record of the task's end.
        self.doubtful = [notice for notice in self.notices.values() if notice.word in ("stopped", "orphaned")]

    def changes_since(self, before: Notifications) -> set[str]:
        """Return the tasks of which there is news."""
        return _changed_keys(before.notices, self.notices) | _changed_keys(before.results, self.results)


def _changed_keys(before: Mapping[str, object], after: Mapping[str, object]) -> set[str]:
    return {key for key, _ in before.items() ^ after.items()}


def _latest(notices: list[Notified]) -> dict[str, Notified]:
    """Return each task's latest notice.

    A notification is written when it is queued and again when it is delivered, which can be much later.
    """
    queued = {notice.digest for notice in notices if notice.source == "queued"}
    cut_off = {notice.digest for notice in notices if notice.word == "cut-off"}  # Only one copy may say so.
    latest: dict[str, Notified] = {}
    for notice in notices:
        if notice.source == "polled":
            latest.setdefault(notice.task, notice)
        elif notice.word != "reported" and (notice.source == "queued" or notice.digest not in queued):
            latest[notice.task] = replace(notice, word="cut-off") if notice.digest in cut_off else notice
    return latest


class SessionContext:
    """This holds the evidence that bears on the whole session."""

    def __init__(
        self,
        nodes: Mapping[str, Node],
        parents: list[Node],
        notifications: Notifications,
        liveness: Liveness,
        now: float,
        continuations: Mapping[str, Verdict],
    ) -> None:
        self.notifications = notifications
        self.notices = notifications.notices
        self.liveness = liveness
        self.now = now
        self.continuations = continuations
        self.orphans = _orphans(notifications, nodes)
        main = nodes[MAIN].log or _NO_LOG
        guessed_restart = max(main.resumed_at, main.back_at - QUIET_SECONDS, *self.orphans.values())
        self.restarted = liveness.process_started or guessed_restart  # When the latest process began.
        self.abandoned: dict[str, float] = {}  # The foreground children of stopped parents, each with when.
        for parent in parents:
            self._note_abandoned(parent)

    def _note_abandoned(self, parent: Node) -> None:
        stopped_at = self._stopped_at(parent)
        if stopped_at is None:
            return
        for child in parent.children:
            is_in_open_call = child.spawn and not child.outcome and not child.sidecar.background
            if is_in_open_call and child.started <= stopped_at:
                self.abandoned[child.id] = stopped_at

    def changes_since(self, before: SessionContext, nodes: Mapping[str, Node]) -> set[str]:
        """Return the agents that may stand otherwise than they did."""
        is_same_process = self.liveness.live == before.liveness.live and self.restarted == before.restarted
        if not is_same_process or self.orphans != before.orphans:
            return set(nodes)
        abandoned = _changed_keys(before.abandoned, self.abandoned)
        continued = _changed_keys(before.continuations, self.continuations)
        return {MAIN} | abandoned | continued

    def _stopped_at(self, node: Node) -> float | None:
        if node.log and node.log.phase in ("failed", "stopped"):
            return node.log.last_at
        if node.log and not node.log.open_calls:
            return None
        told = told_of(node, self)
        if told and told.status in (Status.STOPPED, Status.FAILED):
            return told.at
        return self.abandoned.get(node.id)


def _orphans(notifications: Notifications, nodes: Mapping[str, Node]) -> dict[str, float]:
    """Return the tasks of which a later process found no record, each with when it said so.

    It may say no more than that they stopped, but then it says so long after their last sign of life.
    """
    orphans = {}
    for notice in notifications.doubtful:
        node = nodes.get(notice.task)
        came_late = node is not None and notice.at - _last_sign(node) > QUIET_SECONDS
        if came_late or notice.word == "orphaned":
            orphans[notice.task] = notice.at
    return orphans


def _last_sign(node: Node) -> float:
    return node.log.last_at if node.log else node.started


def was_launched(node: Node) -> bool:
    """Say whether the agent's call returned at once, and left it to run in the background."""
    return node.outcome is not None and node.outcome.state == "launched" and not node.sidecar.run


def call_returned(node: Node, context: SessionContext) -> Verdict | None:
    """Return what the result of the agent's spawn call says of its end."""
    outcome = node.outcome
    log = node.log or _NO_LOG
    if outcome is None or outcome.state in ("launched", "teammate") or node.sidecar.run:
        return None
    if outcome.state == "cut-off" and log.phase != "answered":
        return Verdict(status=Status.STOPPED, at=outcome.at, reason=OUT_OF_TURNS)
    if outcome.state == "stopped":
        return Verdict(status=Status.STOPPED, at=outcome.at, reason="interrupted by the user")
    if outcome.state == "cancelled":
        return Verdict(status=Status.STOPPED, at=outcome.at, reason="a call beside it failed", why=outcome.result)
    if outcome.state == "failed":
        return Verdict(status=Status.FAILED, at=outcome.at, reason=_TOLD_OF_AN_ERROR, why=outcome.result)
    if node.sidecar.background and (outcome.state == "returned" or log.last_at > outcome.at):
        return None  # The result is a receipt, in words that we do not know.
    return Verdict(status=Status.DONE, at=outcome.at)


def _notice_about(node: Node, notices: Mapping[str, Notified]) -> Notified | None:
    names = node.names
    if node.sidecar.run:
        names = (node.id, node.teammate)  # The task's id stands for the whole workflow.
    for name in names:
        if name in notices:
            return notices[name]
    return None


def notification_came(node: Node, context: SessionContext) -> Verdict | None:
    """Return what the latest notification about the agent says of its end."""
    notice = _notice_about(node, context.notices)
    if notice is None:
        return None
    log = node.log or _NO_LOG
    if notice.word == "paused" and not log.handed_back:
        return Verdict(status=Status.WAITING, at=notice.at)
    if notice.word == "cut-off" and log.phase != "answered":
        return Verdict(status=Status.STOPPED, at=notice.at, reason=OUT_OF_TURNS)
    if notice.word in ("completed", "paused", "cut-off"):
        return Verdict(status=Status.DONE, at=notice.at)
    # Its own file outranks what a later process says of it.
    if notice.task in context.orphans or _last_sign(node) < context.restarted <= notice.at:
        return None
    if notice.word == "failed":
        return Verdict(status=Status.FAILED, at=notice.at, reason=_TOLD_OF_AN_ERROR, why=notice.summary)
    return Verdict(status=Status.STOPPED, at=notice.at, reason=notice.word, why=notice.summary)


def its_workflow_ended(node: Node, context: SessionContext) -> Verdict | None:
    """Return a stop for an agent that was still at work when its workflow ended."""
    if node.outcome is None or not node.sidecar.run:
        return None
    notice = context.notices.get(node.outcome.task)
    if notice and notice.word != "orphaned" and node.log and node.log.phase == "working":
        return Verdict(status=Status.STOPPED, at=notice.at, reason=f"its workflow ended first, as {notice.word}")
    return None


SOURCES: list[Callable[[Node, SessionContext], Verdict | None]] = [call_returned, notification_came, its_workflow_ended]


def told_of(node: Node, context: SessionContext) -> Verdict | None:
    """Return the latest word from outside that the agent has stopped, unless it has worked since."""
    latest = None
    for source in SOURCES:
        verdict = source(node, context)
        if verdict and (latest is None or verdict.at > latest.at):
            latest = verdict
    if latest is None or node.log is None:
        return latest
    if node.log.woken_at > latest.at or node.log.replied_at > latest.at + _LATE_REPLY_SECONDS:
        return None
    return latest


class AgentEvidence:
    """This holds the evidence that bears on one agent, whose children have been judged already."""

    __slots__ = ("at", "children", "context", "log", "node", "stays", "told", "turn_is_over")

    def __init__(self, node: Node, context: SessionContext, verdicts: Mapping[str, Verdict]) -> None:
        self.node = node
        self.context = context
        self.log = node.log or _NO_LOG
        self.at = _last_sign(node)
        self.told = told_of(node, context)
        is_current_teammate = node.kind == "teammate" and self.at >= context.restarted
        # Such an agent takes further turns for as long as its process lives.
        self.stays = context.liveness.live and (node.id == MAIN or is_current_teammate)
        self.children = [(child, verdicts[child.id]) for child in node.children if self._may_wait_for(child)]
        self.turn_is_over = any(sign(self) for sign in SIGNS_OF_AN_ENDED_TURN)

    def _may_wait_for(self, child: Node) -> bool:
        if child.kind in ("warm-up", "side"):
            return False
        return self.node.id != MAIN or child.id not in self.context.continuations

    @property
    def waits_on_the_clock(self) -> bool:
        """Say whether its turn may come to be over with nothing written."""
        return self.log.phase == "spoke" or (self.node.log is None and self.node.kind == "teammate")


def its_file_says_so(evidence: AgentEvidence) -> bool:
    return evidence.log.phase in ("answered", "stopped")


def its_parent_was_told(evidence: AgentEvidence) -> bool:
    return evidence.told is not None


def nothing_was_asked_yet(evidence: AgentEvidence) -> bool:
    return evidence.node.id == MAIN and evidence.log.phase == "new"


def the_registry_says_idle(evidence: AgentEvidence) -> bool:
    idle_since = evidence.context.liveness.idle_since
    return evidence.node.id == MAIN and bool(idle_since and idle_since >= evidence.at) and not evidence.log.open_calls


def the_session_was_resumed_since(evidence: AgentEvidence) -> bool:
    return evidence.node.id == MAIN and evidence.stays and evidence.at < evidence.context.restarted


def a_teammate_has_no_file_to_go_by(evidence: AgentEvidence) -> bool:
    is_settled = not evidence.context.liveness.live or evidence.context.now - evidence.at > SETTLE_SECONDS
    return evidence.node.log is None and evidence.node.kind == "teammate" and is_settled


def a_warm_up_spoke(evidence: AgentEvidence) -> bool:
    return evidence.node.warm_up and evidence.log.phase == "spoke"


def its_last_word_has_settled(evidence: AgentEvidence) -> bool:
    """Old releases write no stop reason. For a subagent its parent would have been told."""
    node = evidence.node
    liveness = evidence.context.liveness
    if evidence.log.phase != "spoke" or (node.id == MAIN and liveness.busy):
        return False
    if node.kind == "workflow" and node.outcome and node.outcome.task in evidence.context.notices:
        notice = evidence.context.notices[node.outcome.task]
        return notice.word == "completed" or notice.at - evidence.at > SETTLE_SECONDS
    is_reported_on = node.spawn and node.kind not in ("teammate", "workflow")
    return not is_reported_on and (not liveness.live or evidence.context.now - evidence.at > SETTLE_SECONDS)


SIGNS_OF_AN_ENDED_TURN: list[Callable[[AgentEvidence], bool]] = [
    its_file_says_so,
    its_parent_was_told,
    nothing_was_asked_yet,
    the_registry_says_idle,
    the_session_was_resumed_since,
    a_teammate_has_no_file_to_go_by,
    a_warm_up_spoke,
    its_last_word_has_settled,
]
