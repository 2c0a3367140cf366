"""How each agent stands. The first rule that applies decides."""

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


def went_on_in_another_session(case: AgentEvidence) -> Verdict | None:
    """A background agent outlives /clear and /branch, and a branch copies calls whose agents stay behind."""
    return case.around.continuations.get(case.node.id)


def never_started(case: AgentEvidence) -> Verdict | None:
    outcome = case.node.outcome
    if case.node.log or outcome is None or outcome.agent or not outcome.refusal:
        return None
    if outcome.state == "stopped":
        return Verdict(status=Status.STOPPED, at=outcome.at, reason="declined or interrupted by the user")
    return Verdict(status=Status.REFUSED, at=outcome.at, reason=outcome.refusal, why=outcome.result)


def ended_on_an_api_error(case: AgentEvidence) -> Verdict | None:
    """Whatever its parent was told."""
    log = case.log
    return Verdict(status=Status.FAILED, at=case.at, reason=log.error, why=log.why) if log.phase == "failed" else None


def cut_short_in_its_own_file(case: AgentEvidence) -> Verdict | None:
    """By the user, a hook or a limit. One that takes further turns only rests."""
    log, told = case.log, case.told
    if log.phase != "stopped" or case.stays:
        return None
    if told and told.status is Status.STOPPED and log.error == INTERRUPTION:
        return replace(told, at=case.at)  # Its parent knows by whom.
    return Verdict(status=Status.STOPPED, at=case.at, reason=log.error, why=log.why)


def parent_was_told_of_a_bad_end(case: AgentEvidence) -> Verdict | None:
    told = case.told
    return replace(told, at=max(case.at, told.at)) if told and told.reason else None


def stopped_with_its_parent(case: AgentEvidence) -> Verdict | None:
    """A foreground child runs inside its parent's call, and its own file may never say that this is over."""
    at = case.around.abandoned.get(case.node.id)
    if at is None or case.turn_is_over or case.log.woken_at > at or case.log.replied_at > at + SETTLE_SECONDS:
        return None
    return Verdict(status=Status.STOPPED, at=max(case.at, at), reason="its parent was stopped")


def on_a_call_of_its_own(case: AgentEvidence) -> Verdict | None:
    if case.turn_is_over:
        return None
    spawns = {child.spawn.id for child in case.node.children if child.spawn}
    for call in case.log.open_calls.values():
        if call.call not in spawns and call.name not in AGENT_TOOLS:
            return _unless_lost(case, Status.RUNNING, case.at, doing=Step.of(call, case.log.stream.path))
    return None


def inside_a_spawn_call(case: AgentEvidence) -> Verdict | None:
    if case.turn_is_over or not case.log.open_calls:
        return None
    if not any(verdict.status in ACTIVE or verdict.status is Status.LOST for _, verdict in case.children):
        return None
    return _unless_lost(case, Status.WAITING, max(case.at, *[verdict.at for _, verdict in case.children]))


def on_a_request(case: AgentEvidence) -> Verdict | None:
    return None if case.turn_is_over else _unless_lost(case, Status.RUNNING, case.at)


def children_are_at_work(case: AgentEvidence) -> Verdict | None:
    busy = [verdict.at for _, verdict in case.children if verdict.status in ACTIVE]
    return Verdict(status=Status.WAITING, at=max(case.at, *busy)) if busy else None


def paused_for_its_background_work(case: AgentEvidence) -> Verdict | None:
    if case.told is None or case.told.status is not Status.WAITING:
        return None
    return _unless_lost(case, Status.WAITING, case.at, awaited="its background work")


def its_workflow_is_open(case: AgentEvidence) -> Verdict | None:
    if not case.stays:
        return None
    launched = (each for each in case.log.stream.outcomes.values() if each.run and each.at >= case.around.restarted)
    is_open = any(each.task not in case.around.notices for each in launched)
    return Verdict(status=Status.WAITING, at=case.at) if is_open else None


def between_turns(case: AgentEvidence) -> Verdict | None:
    return Verdict(status=Status.IDLE, at=case.at) if case.stays else None


def waited_for_a_lost_child(case: AgentEvidence) -> Verdict | None:
    at, restarted = case.at, case.around.restarted
    lost = [verdict.at for _, verdict in case.children if verdict.status is Status.LOST]
    # One that went on after a restart, or long after, was not waiting.
    if awaited := [then for then in lost if not (at >= restarted > then or at - then > QUIET_SECONDS)]:
        return Verdict(status=Status.LOST, at=max(at, *awaited), reason="the session ended while it waited for a child")
    return None


def about_to_be_woken(case: AgentEvidence) -> Verdict | None:
    if case.told or not was_launched(case.node):
        return None
    unheard = [verdict.at for child, verdict in case.children if verdict.at > case.at and was_launched(child)]
    return _unless_lost(case, Status.WAITING, max(unheard)) if unheard else None


def only_reported_after_a_hook_stopped_it(case: AgentEvidence) -> Verdict | None:
    """A child's end wakes a stopped agent, which may then give an answer. Its work is still unfinished."""
    if case.log.halted_by is None:
        return None
    return Verdict(status=Status.STOPPED, at=case.at, reason=BY_A_HOOK, why=case.log.halted_by)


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


def judge(case: AgentEvidence) -> Verdict:
    """An agent to which no rule applies is done."""
    for rule in RULES:
        if verdict := rule(case):
            return verdict
    return Verdict(status=Status.DONE, at=case.at if case.node.log or not case.told else case.told.at)


def askers(agents: Iterable[Agent], waiting_for: str) -> dict[str, Agent]:
    """The files do not tell a blocked call from a slow one, so only a lone candidate is certain."""
    candidates = [agent for agent in agents if agent.doing and agent.status is Status.RUNNING]
    if len(candidates) == 1:
        return {agent.id: replace(agent, status=Status.ASKING, reason=waiting_for) for agent in candidates}
    return {agent.id: replace(agent, may_be_asking=True) for agent in candidates}


def _unless_lost(
    case: AgentEvidence, status: Status, at: float, doing: Step | None = None, awaited: str = "a child"
) -> Verdict:
    """Agents do not outlive the process that ran them."""
    if case.around.liveness.live and (case.node.id == MAIN or at >= case.around.restarted):
        return Verdict(status=status, at=at, doing=doing)
    during = f"during its {doing.tool} call" if doing else "before it finished"
    during = f"while it waited for {awaited}" if status is Status.WAITING else during
    return Verdict(status=Status.LOST, at=at, reason=f"the session ended {during}", doing=doing)
