"""This module decides how each agent stands. The first of the `RULES` that applies gives the verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from agenttop.claude.liveness import QUIET_SECONDS, SETTLE_SECONDS
from agenttop.claude.tools import AGENT_TOOLS
from agenttop.claude.transcripts.evidence import AgentEvidence, Verdict, was_launched
from agenttop.claude.transcripts.framing import BY_A_HOOK, INTERRUPTION
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status
from agenttop.model.entry import Step

Rule = Callable[[AgentEvidence], Verdict | None]


def went_on_in_another_session(evidence: AgentEvidence) -> Verdict | None:
    """A background agent outlives /clear and /branch, and a branch copies calls whose agents stay behind."""
    return evidence.context.continuations.get(evidence.node.id)


def never_started(evidence: AgentEvidence) -> Verdict | None:
    outcome = evidence.node.outcome
    if evidence.node.log or outcome is None or outcome.agent or not outcome.refusal:
        return None
    if outcome.state == "stopped":
        return Verdict(status=Status.STOPPED, at=outcome.at, reason="declined or interrupted by the user")
    return Verdict(status=Status.REFUSED, at=outcome.at, reason=outcome.refusal, why=outcome.result)


def ended_on_an_api_error(evidence: AgentEvidence) -> Verdict | None:
    """This holds whatever the agent's parent was told."""
    if evidence.log.phase != "failed":
        return None
    return Verdict(status=Status.FAILED, at=evidence.at, reason=evidence.log.error, why=evidence.log.why)


def cut_short_in_its_own_file(evidence: AgentEvidence) -> Verdict | None:
    """The user, a hook or a limit stopped it. An agent that takes further turns then only rests."""
    log = evidence.log
    told = evidence.told
    if log.phase != "stopped" or evidence.stays:
        return None
    if told and told.status is Status.STOPPED and log.error == INTERRUPTION:
        return replace(told, at=evidence.at)  # Its parent knows by whom.
    return Verdict(status=Status.STOPPED, at=evidence.at, reason=log.error, why=log.why)


def parent_was_told_of_a_bad_end(evidence: AgentEvidence) -> Verdict | None:
    told = evidence.told
    if told is None or not told.reason:
        return None
    return replace(told, at=max(evidence.at, told.at))


def stopped_with_its_parent(evidence: AgentEvidence) -> Verdict | None:
    """A foreground child runs inside its parent's call, and its own file may never say that this is over."""
    at = evidence.context.abandoned.get(evidence.node.id)
    if (
        at is None
        or evidence.turn_is_over
        or evidence.log.woken_at > at
        or evidence.log.replied_at > at + SETTLE_SECONDS
    ):
        return None
    return Verdict(status=Status.STOPPED, at=max(evidence.at, at), reason="its parent was stopped")


def on_a_call_of_its_own(evidence: AgentEvidence) -> Verdict | None:
    if evidence.turn_is_over:
        return None
    spawns = {child.spawn.id for child in evidence.node.children if child.spawn}
    for call in evidence.log.open_calls.values():
        if call.call not in spawns and call.name not in AGENT_TOOLS:
            return _unless_lost(evidence, Status.RUNNING, evidence.at, doing=Step.of(call, evidence.log.stream.path))
    return None


def inside_a_spawn_call(evidence: AgentEvidence) -> Verdict | None:
    if evidence.turn_is_over or not evidence.log.open_calls:
        return None
    if not any(verdict.status in ACTIVE or verdict.status is Status.LOST for _, verdict in evidence.children):
        return None
    return _unless_lost(evidence, Status.WAITING, max(evidence.at, *[verdict.at for _, verdict in evidence.children]))


def on_a_request(evidence: AgentEvidence) -> Verdict | None:
    if evidence.turn_is_over:
        return None
    return _unless_lost(evidence, Status.RUNNING, evidence.at)


def children_are_at_work(evidence: AgentEvidence) -> Verdict | None:
    busy = [verdict.at for _, verdict in evidence.children if verdict.status in ACTIVE]
    if not busy:
        return None
    return Verdict(status=Status.WAITING, at=max(evidence.at, *busy))


def paused_for_its_background_work(evidence: AgentEvidence) -> Verdict | None:
    if evidence.told is None or evidence.told.status is not Status.WAITING:
        return None
    return _unless_lost(evidence, Status.WAITING, evidence.at, awaited="its background work")


def its_workflow_is_open(evidence: AgentEvidence) -> Verdict | None:
    if not evidence.stays:
        return None
    for outcome in evidence.log.stream.outcomes.values():
        is_current_workflow = outcome.run and outcome.at >= evidence.context.restarted
        if is_current_workflow and outcome.task not in evidence.context.notices:
            return Verdict(status=Status.WAITING, at=evidence.at)
    return None


def between_turns(evidence: AgentEvidence) -> Verdict | None:
    if not evidence.stays:
        return None
    return Verdict(status=Status.IDLE, at=evidence.at)


def waited_for_a_lost_child(evidence: AgentEvidence) -> Verdict | None:
    lost_at = []
    for _, verdict in evidence.children:
        if verdict.status is Status.LOST and not _went_on_after(evidence, verdict.at):
            lost_at.append(verdict.at)
    if not lost_at:
        return None
    return Verdict(
        status=Status.LOST, at=max(evidence.at, *lost_at), reason="the session ended while it waited for a child"
    )


def _went_on_after(evidence: AgentEvidence, lost_at: float) -> bool:
    """Say whether the agent went on after a restart, or long after its child was lost, and so was not waiting."""
    return evidence.at >= evidence.context.restarted > lost_at or evidence.at - lost_at > QUIET_SECONDS


def about_to_be_woken(evidence: AgentEvidence) -> Verdict | None:
    """A background child ended after this agent's last row, and the news of that will start another turn."""
    if evidence.told or not was_launched(evidence.node):
        return None
    unheard = [verdict.at for child, verdict in evidence.children if verdict.at > evidence.at and was_launched(child)]
    if not unheard:
        return None
    return _unless_lost(evidence, Status.WAITING, max(unheard))


def only_reported_after_a_hook_stopped_it(evidence: AgentEvidence) -> Verdict | None:
    """A child's end wakes a stopped agent, which may then give an answer. Its work is still unfinished."""
    if evidence.log.halted_by is None:
        return None
    return Verdict(status=Status.STOPPED, at=evidence.at, reason=BY_A_HOOK, why=evidence.log.halted_by)


RULES: list[Rule] = [
    went_on_in_another_session,
    never_started,
    ended_on_an_api_error,
    cut_short_in_its_own_file,
    parent_was_told_of_a_bad_end,
    stopped_with_its_parent,
    on_a_call_of_its_own,
    inside_a_spawn_call,
    on_a_request,
    children_are_at_work,
    paused_for_its_background_work,
    its_workflow_is_open,
    between_turns,
    waited_for_a_lost_child,
    about_to_be_woken,
    only_reported_after_a_hook_stopped_it,
]


def judge(evidence: AgentEvidence) -> Verdict:
    """Return the verdict of the first rule that applies. An agent to which none applies is done."""
    for rule in RULES:
        if verdict := rule(evidence):
            return verdict
    if evidence.node.log is None and evidence.told:
        return Verdict(status=Status.DONE, at=evidence.told.at)
    return Verdict(status=Status.DONE, at=evidence.at)


def askers(agents: Iterable[Agent], waiting_for: str) -> dict[str, Agent]:
    """Return the agents that may be the one that waits for the user, marked as such.

    The files do not tell a blocked call from a slow one, so only a lone candidate is certain.
    """
    candidates = [agent for agent in agents if agent.doing and agent.status is Status.RUNNING]
    if len(candidates) == 1:
        return {agent.id: replace(agent, status=Status.ASKING, reason=waiting_for) for agent in candidates}
    return {agent.id: replace(agent, may_be_asking=True) for agent in candidates}


def _unless_lost(
    evidence: AgentEvidence, status: Status, at: float, doing: Step | None = None, awaited: str = "a child"
) -> Verdict:
    """Return a verdict with this status, or a lost one, since agents do not outlive the process that ran them."""
    if evidence.context.liveness.live and (evidence.node.id == MAIN or at >= evidence.context.restarted):
        return Verdict(status=status, at=at, doing=doing)
    if status is Status.WAITING:
        during = f"while it waited for {awaited}"
    elif doing:
        during = f"during its {doing.tool} call"
    else:
        during = "before it finished"
    return Verdict(status=Status.LOST, at=at, reason=f"the session ended {during}", doing=doing)
