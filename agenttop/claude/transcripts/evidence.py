"""What the status rules go by: an agent's own last rows, what its parent was told, and whether the session lives."""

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
_NO_LOG = AgentLog(Stream(path="", agent=None, facts=StreamFacts()))


class Verdict(Record, frozen=True, kw_only=True):
    status: Status
    at: float  # The last sign of life, its children's included while it waits for them.
    reason: str | None = None  # In our words,
    why: Ref | None = None  # and in the transcript's.
    doing: Step | None = None
    result: tuple[Ref, ...] = ()  # An answer that was given in another session.


class Notifications:
    """The latest that any transcript was told of each task."""

    def __init__(self, tree: list[Node]) -> None:
        every = [notice for node in tree if node.log for notice in node.log.stream.notices if notice.task]
        every.sort(key=lambda notice: (notice.at, notice.word))
        self.results = {notice.task: notice.result for notice in every if notice.result}
        self.notices = _latest(every) if every else {}
        self.doubtful = [notice for notice in self.notices.values() if notice.word in ("stopped", "orphaned")]

    def changes_since(self, before: Notifications) -> set[str]:
        pairs = (self.notices.items() ^ before.notices.items(), self.results.items() ^ before.results.items())
        return {task for changed in pairs for task, _ in changed}


def _latest(every: list[Notified]) -> dict[str, Notified]:
    """A notification is written when it is queued and again when it is delivered, which can be much later."""
    queued = {notice.digest for notice in every if notice.source == "queued"}
    cut_off = {notice.digest for notice in every if notice.word == "cut-off"}  # Only one copy may say so.
    latest: dict[str, Notified] = {}
    for notice in every:
        if notice.source == "polled":
            latest.setdefault(notice.task, notice)
        elif notice.word != "reported" and (notice.source == "queued" or notice.digest not in queued):
            latest[notice.task] = replace(notice, word="cut-off") if notice.digest in cut_off else notice
    return latest


class SessionContext:
    """What holds for the whole session."""

    def __init__(
        self,
        nodes: Mapping[str, Node],
        parents: list[Node],
        words: Notifications,
        liveness: Liveness,
        now: float,
        continuations: Mapping[str, Verdict],
    ) -> None:
        self.words, self.notices, self.liveness, self.now, self.continuations = (
            words,
            words.notices,
            liveness,
            now,
            continuations,
        )
        main = nodes[MAIN].log or _NO_LOG
        # Those of which a later process found no record. It may say no more than that they stopped.
        self.orphans = {
            each.task: each.at
            for each in words.doubtful
            if each.word == "orphaned"
            or (each.task in nodes and each.at - _last_sign(nodes[each.task]) > QUIET_SECONDS)
        }
        back = max(main.resumed_at, main.back_at - QUIET_SECONDS, *self.orphans.values())
        self.restarted = liveness.process_started or back
        self.abandoned: dict[str, float] = {}
        for node in parents:
            if (at := self._stopped_at(node)) is not None:
                inside = (child for child in node.children if child.spawn and child.started <= at)
                self.abandoned |= {c.id: at for c in inside if not (c.outcome or c.sidecar.background)}

    def changes_since(self, before: SessionContext, nodes: Mapping[str, Node]) -> set[str]:
        """The agents that may stand otherwise than they did."""
        if (self.liveness.live, self.restarted, self.orphans) != (
            before.liveness.live,
            before.restarted,
            before.orphans,
        ):
            return set(nodes)
        pairs = (
            self.abandoned.items() ^ before.abandoned.items(),
            self.continuations.items() ^ before.continuations.items(),
        )
        return {MAIN, *(agent for changed in pairs for agent, _ in changed)}

    def _stopped_at(self, node: Node) -> float | None:
        if node.log and node.log.phase in ("failed", "stopped"):
            return node.log.last_at
        if node.log and not node.log.open_calls:
            return None
        told = told_of(node, self)
        return told.at if told and told.status in (Status.STOPPED, Status.FAILED) else self.abandoned.get(node.id)


def _last_sign(node: Node) -> float:
    return node.log.last_at if node.log else node.started


def was_launched(node: Node) -> bool:
    return node.outcome is not None and node.outcome.state == "launched" and not node.sidecar.run


def call_returned(node: Node, around: SessionContext) -> Verdict | None:
    outcome, log = node.outcome, node.log or _NO_LOG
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
    # A receipt in words that we do not know.
    is_receipt = node.sidecar.background and (outcome.state == "returned" or log.last_at > outcome.at)
    return None if is_receipt else Verdict(status=Status.DONE, at=outcome.at)


def notification_came(node: Node, around: SessionContext) -> Verdict | None:
    notices, log = around.notices, node.log or _NO_LOG
    names = (node.names[:2] if node.sidecar.run else node.names) if notices else ()
    if (notice := next(filter(None, map(notices.get, names)), None)) is None:
        return None
    if notice.word == "paused" and not log.handed_back:
        return Verdict(status=Status.WAITING, at=notice.at)
    if notice.word == "cut-off" and log.phase != "answered":
        return Verdict(status=Status.STOPPED, at=notice.at, reason=OUT_OF_TURNS)
    if notice.word in ("completed", "paused", "cut-off"):
        return Verdict(status=Status.DONE, at=notice.at)
    # Its own file outranks what a later process says of it.
    if notice.task in around.orphans or _last_sign(node) < around.restarted <= notice.at:
        return None
    if notice.word == "failed":
        return Verdict(status=Status.FAILED, at=notice.at, reason=_TOLD_OF_AN_ERROR, why=notice.summary)
    return Verdict(status=Status.STOPPED, at=notice.at, reason=notice.word, why=notice.summary)


def its_workflow_ended(node: Node, around: SessionContext) -> Verdict | None:
    notice = around.notices.get(node.outcome.task) if node.outcome and node.sidecar.run else None
    if notice and notice.word != "orphaned" and node.log and node.log.phase == "working":
        return Verdict(status=Status.STOPPED, at=notice.at, reason=f"its workflow ended first, as {notice.word}")
    return None


SOURCES: list[Callable[[Node, SessionContext], Verdict | None]] = [call_returned, notification_came, its_workflow_ended]


def told_of(node: Node, around: SessionContext) -> Verdict | None:
    """The latest word from outside that the agent has stopped, unless it has worked since."""
    told = None
    for source in SOURCES:
        if (word := source(node, around)) and (told is None or word.at > told.at):
            told = word
    log = node.log
    return None if told and log and (log.woken_at > told.at or log.replied_at > told.at + 1) else told


class AgentEvidence:
    """What holds for one agent."""

    __slots__ = ("around", "at", "children", "log", "node", "stays", "told", "turn_is_over")

    def __init__(self, node: Node, around: SessionContext, verdicts: Mapping[str, Verdict]) -> None:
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
            if child.kind not in ("warm-up", "side") and not (node.id == MAIN and child.id in around.continuations)
        ]
        self.turn_is_over = False
        for sign in SIGNS_OF_AN_ENDED_TURN:
            if sign(self):
                self.turn_is_over = True
                break

    @property
    def waits_on_the_clock(self) -> bool:
        """Whether its turn may come to be over with nothing written."""
        return self.log.phase == "spoke" or (self.node.log is None and self.node.kind == "teammate")


def its_file_says_so(case: AgentEvidence) -> bool:
    return case.log.phase in ("answered", "stopped")


def its_parent_was_told(case: AgentEvidence) -> bool:
    return case.told is not None


def nothing_was_asked_yet(case: AgentEvidence) -> bool:
    return case.node.id == MAIN and case.log.phase == "new"


def the_registry_says_idle(case: AgentEvidence) -> bool:
    idle_since = case.around.liveness.idle_since
    return case.node.id == MAIN and bool(idle_since and idle_since >= case.at) and not case.log.open_calls


def the_session_was_resumed_since(case: AgentEvidence) -> bool:
    return case.node.id == MAIN and case.stays and case.at < case.around.restarted


def a_teammate_has_no_file_to_go_by(case: AgentEvidence) -> bool:
    is_settled = not case.around.liveness.live or case.around.now - case.at > SETTLE_SECONDS
    return case.node.log is None and case.node.kind == "teammate" and is_settled


def a_warm_up_spoke(case: AgentEvidence) -> bool:
    return case.node.warm_up and case.log.phase == "spoke"


def its_last_word_has_settled(case: AgentEvidence) -> bool:
    """Old releases write no stop reason. For a subagent its parent would have been told."""
    node, liveness = case.node, case.around.liveness
    if case.log.phase != "spoke" or (node.id == MAIN and liveness.busy):
        return False
    if node.kind == "workflow" and node.outcome and (notice := case.around.notices.get(node.outcome.task)):
        return notice.word == "completed" or notice.at - case.at > SETTLE_SECONDS
    is_reported_on = node.spawn and node.kind not in ("teammate", "workflow")
    return not is_reported_on and (not liveness.live or case.around.now - case.at > SETTLE_SECONDS)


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
