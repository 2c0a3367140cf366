"""What the status rules go by: an agent's own last rows, what its parent was told, and whether the session lives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from agenttop.claude.liveness import QUIET_SECONDS
from agenttop.claude.transcripts.events import Notified
from agenttop.claude.transcripts.framing import OUT_OF_TURNS
from agenttop.claude.transcripts.link import Node
from agenttop.claude.transcripts.log import Log
from agenttop.model.agent import MAIN, Ref, Status, Step
from agenttop.model.session import Liveness

SETTLE_SECONDS = 30  # How long a last word with no stop reason may still be followed by more.
_NO_LOG = Log(lambda _: None)


class Verdict(NamedTuple):
    status: Status
    reason: str | None = None
    at: float = 0.0  # The last sign of life, its children's included while it waits for them.
    doing: Step | None = None
    may_be_asking: bool = False
    result: tuple[Ref, ...] = ()  # An answer that was given in another session.


class Circumstances:
    """What holds for the whole session."""

    def __init__(
        self,
        tree: list[Node],
        liveness: Liveness,
        now: float,
        sequels: Mapping[str, Verdict],
    ) -> None:
        self.liveness, self.now, self.sequels = liveness, now, sequels
        main = tree[0].log or _NO_LOG
        every = sorted((n for node in tree if node.log for n in node.log.notices), key=lambda n: (n.at, n.word))
        self.results = {notice.task: notice.result for notice in every if notice.result}
        self.notices = _latest(every)
        for node in tree:
            notice = self.notices.get(node.id)
            if notice and notice.word == "stopped" and notice.at - _last_sign(node) > QUIET_SECONDS:
                self.notices[node.id] = notice._replace(word="orphaned")
        orphaned = [notice.at for notice in self.notices.values() if notice.word == "orphaned"]
        self.restarted = liveness.process_started or max(main.resumed_at, main.back_at - QUIET_SECONDS, *orphaned)
        self.abandoned: dict[str, float] = {}
        for node in tree:
            if node.children and (at := self._stopped_at(node)) is not None:
                inside = (child for child in node.children if child.spawn and child.started <= at)
                self.abandoned |= {c.id: at for c in inside if not (c.outcome or c.sidecar.background)}

    def _stopped_at(self, node: Node) -> float | None:
        if node.log and node.log.phase in ("failed", "stopped"):
            return node.log.last_at
        told = told_of(node, self)
        return told.at if told and told.status in (Status.STOPPED, Status.FAILED) else self.abandoned.get(node.id)


def _latest(every: list[Notified]) -> dict[str, Notified]:
    """A notification is written when it is queued and again when it is delivered, which can be much later."""
    queued = {notice.digest for notice in every if notice.source == "queued"}
    cut_off = {notice.digest for notice in every if notice.word == "cut-off"}  # Only one copy may say so.
    latest: dict[str, Notified] = {}
    for notice in every:
        if notice.source == "polled":
            latest.setdefault(notice.task, notice)
        elif notice.word != "reported" and (notice.source == "queued" or notice.digest not in queued):
            latest[notice.task] = notice._replace(word="cut-off") if notice.digest in cut_off else notice
    return latest


def _last_sign(node: Node) -> float:
    return node.log.last_at if node.log else node.started


def was_launched(node: Node) -> bool:
    return node.outcome is not None and node.outcome.state == "launched" and not node.sidecar.run


def call_returned(node: Node, around: Circumstances) -> Verdict | None:
    outcome, log = node.outcome, node.log or _NO_LOG
    if outcome is None or outcome.state in ("launched", "teammate") or node.sidecar.run:
        return None
    if outcome.state == "cut-off" and log.phase != "answered":
        return Verdict(Status.STOPPED, OUT_OF_TURNS, outcome.at)
    if outcome.state in ("stopped", "cancelled"):
        by_user = outcome.state == "stopped"
        return Verdict(Status.STOPPED, "interrupted by the user" if by_user else outcome.error, outcome.at)
    if outcome.error:
        return Verdict(Status.FAILED, outcome.error, outcome.at)
    # A receipt in words that we do not know.
    is_receipt = node.sidecar.background and (outcome.state == "returned" or log.last_at > outcome.at)
    return None if is_receipt else Verdict(Status.DONE, None, outcome.at)


def notification_came(node: Node, around: Circumstances) -> Verdict | None:
    notices, log = around.notices, node.log or _NO_LOG
    names = (node.id, node.teammate, node.outcome.task if node.outcome and not node.sidecar.run else "")
    if (notice := next((notices[name] for name in names if name and name in notices), None)) is None:
        return None
    if notice.word == "paused" and not log.handed_back:
        return Verdict(Status.WAITING, None, notice.at)
    if notice.word == "cut-off" and log.phase != "answered":
        return Verdict(Status.STOPPED, OUT_OF_TURNS, notice.at)
    if notice.word in ("completed", "paused", "cut-off"):
        return Verdict(Status.DONE, None, notice.at)
    # Its own file outranks what a later process says of it.
    if notice.word == "orphaned" or _last_sign(node) < around.restarted <= notice.at:
        return None
    status = Status.FAILED if notice.word == "failed" else Status.STOPPED
    return Verdict(status, notice.summary or notice.word, notice.at)


def its_workflow_ended(node: Node, around: Circumstances) -> Verdict | None:
    notice = around.notices.get(node.outcome.task) if node.outcome and node.sidecar.run else None
    if notice and notice.word != "orphaned" and node.log and node.log.phase == "working":
        return Verdict(Status.STOPPED, f"its workflow ended first, as {notice.word}", notice.at)
    return None


SOURCES: list[Callable[[Node, Circumstances], Verdict | None]] = [call_returned, notification_came, its_workflow_ended]


def told_of(node: Node, around: Circumstances) -> Verdict | None:
    """The latest word from outside that the agent has stopped, unless it has worked since."""
    told = None
    for source in SOURCES:
        if (word := source(node, around)) and (told is None or word.at > told.at):
            told = word
    log = node.log
    return None if told and log and (log.woken_at > told.at or log.replied_at > told.at + 1) else told


class Case:
    """What holds for one agent."""

    __slots__ = ("around", "at", "children", "log", "node", "stays", "told", "turn_is_over")

    def __init__(self, node: Node, around: Circumstances, verdicts: Mapping[str, Verdict]) -> None:
        self.node, self.around, self.log = node, around, node.log or _NO_LOG
        self.at = _last_sign(node)
        self.told = told_of(node, around)
        # It takes further turns for as long as its process lives.
        self.stays = around.liveness.live and (
            node.id == MAIN or (node.kind == "teammate" and self.at >= around.restarted)
        )
        self.children = [
            (child, verdicts[child.id])
            for child in node.children
            if child.kind not in ("warm-up", "side") and not (node.id == MAIN and child.id in around.sequels)
        ]
        self.turn_is_over = any(sign(self) for sign in SIGNS_OF_AN_ENDED_TURN)


def its_file_says_so(case: Case) -> bool:
    return case.log.phase in ("answered", "stopped")


def its_parent_was_told(case: Case) -> bool:
    return case.told is not None


def nothing_was_asked_yet(case: Case) -> bool:
    return case.node.id == MAIN and case.log.phase == "new"


def the_registry_says_idle(case: Case) -> bool:
    idle_since = case.around.liveness.idle_since
    return case.node.id == MAIN and bool(idle_since and idle_since >= case.at) and not case.log.open_calls


def the_session_was_resumed_since(case: Case) -> bool:
    return case.node.id == MAIN and case.stays and case.at < case.around.restarted


def a_teammate_has_no_file_to_go_by(case: Case) -> bool:
    return case.node.log is None and case.node.kind == "teammate" and case.around.now - case.at > SETTLE_SECONDS


def a_warm_up_spoke(case: Case) -> bool:
    return case.node.warm_up and case.log.phase == "spoke"


def its_last_word_has_settled(case: Case) -> bool:
    """Old releases write no stop reason. For a subagent its parent would have been told."""
    node, liveness = case.node, case.around.liveness
    if case.log.phase != "spoke" or (node.id == MAIN and liveness.busy):
        return False
    if node.kind == "workflow" and node.outcome and (notice := case.around.notices.get(node.outcome.task)):
        return notice.word == "completed" or notice.at - case.at > SETTLE_SECONDS
    is_reported_on = node.spawn and node.kind not in ("teammate", "workflow")
    return not is_reported_on and (not liveness.live or case.around.now - case.at > SETTLE_SECONDS)


SIGNS_OF_AN_ENDED_TURN: list[Callable[[Case], bool]] = [
    its_file_says_so,
    its_parent_was_told,
    nothing_was_asked_yet,
    the_registry_says_idle,
    the_session_was_resumed_since,
    a_teammate_has_no_file_to_go_by,
    a_warm_up_spoke,
    its_last_word_has_settled,
]
