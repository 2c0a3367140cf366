"""How each agent stands. The first rule that applies decides."""

from __future__ import annotations

from collections.abc import Callable

from agenttop.claude.liveness import QUIET_SECONDS
from agenttop.claude.transcripts.evidence import SETTLE_SECONDS, Case, Circumstances, Verdict, was_launched
from agenttop.claude.transcripts.link import Node
from agenttop.claude.transcripts.rows import AGENT_TOOLS
from agenttop.model.agent import ACTIVE, MAIN, Status

Rule = Callable[[Case], Verdict | None]


def went_on_in_another_session(case: Case) -> Verdict | None:
    """A background agent outlives /clear and /branch, and a branch copies calls whose agents stay behind."""
    return case.around.sequels.get(case.node.id)


def never_started(case: Case) -> Verdict | None:
    outcome = case.node.outcome
    if case.node.log or outcome is None or outcome.agent or not outcome.error:
        return None
    if outcome.state == "stopped":
        return Verdict(Status.STOPPED, "declined or interrupted by the user", outcome.at)
    return Verdict(Status.REFUSED, outcome.error, outcome.at)


def ended_on_an_api_error(case: Case) -> Verdict | None:
    """Whatever its parent was told."""
    return Verdict(Status.FAILED, case.log.error, case.at) if case.log.phase == "failed" else None


def cut_short_in_its_own_file(case: Case) -> Verdict | None:
    """By the user, a hook or a limit. One that takes further turns only rests."""
    if case.log.phase != "stopped" or case.stays:
        return None
    told = case.told
    is_fuller = told and told.status is Status.STOPPED and case.log.error == "interrupted"
    return Verdict(Status.STOPPED, told.reason if told and is_fuller else case.log.error, case.at)


def parent_was_told_of_a_bad_end(case: Case) -> Verdict | None:
    told = case.told
    return told._replace(at=max(case.at, told.at)) if told and told.status in (Status.STOPPED, Status.FAILED) else None


def stopped_with_its_parent(case: Case) -> Verdict | None:
    """A foreground child runs inside its parent's call, and its own file may never say that this is over."""
    at = case.around.abandoned.get(case.node.id)
    if at is None or case.turn_is_over or case.log.woken_at > at or case.log.replied_at > at + SETTLE_SECONDS:
        return None
    return Verdict(Status.STOPPED, "its parent was stopped", max(case.at, at))


def on_a_call_of_its_own(case: Case) -> Verdict | None:
    if case.turn_is_over:
        return None
    spawns = {child.spawn.id for child in case.node.children if child.spawn}
    calls = (case.log.steps[place] for call, place in case.log.open_calls.items() if call not in spawns)
    doing = next((step for step in calls if step.tool not in AGENT_TOOLS), None)
    return doing and _unless_lost(case, Verdict(Status.RUNNING, None, case.at, doing))


def inside_a_spawn_call(case: Case) -> Verdict | None:
    if case.turn_is_over or not case.log.open_calls:
        return None
    if not any(verdict.status in ACTIVE or verdict.status is Status.LOST for _, verdict in case.children):
        return None
    return _unless_lost(case, Verdict(Status.WAITING, None, max(case.at, *(v.at for _, v in case.children))))


def on_a_request(case: Case) -> Verdict | None:
    return None if case.turn_is_over else _unless_lost(case, Verdict(Status.RUNNING, None, case.at))


def children_are_at_work(case: Case) -> Verdict | None:
    busy = [verdict.at for _, verdict in case.children if verdict.status in ACTIVE]
    return Verdict(Status.WAITING, None, max(case.at, *busy)) if busy else None


def paused_for_its_background_work(case: Case) -> Verdict | None:
    if case.told is None or case.told.status is not Status.WAITING:
        return None
    return _unless_lost(case, Verdict(Status.WAITING, None, case.at), "its background work")


def its_workflow_is_open(case: Case) -> Verdict | None:
    if not case.stays:
        return None
    launched = (each for each in case.log.outcomes.values() if each.run and each.at >= case.around.restarted)
    is_open = any(each.task not in case.around.notices for each in launched)
    return Verdict(Status.WAITING, None, case.at) if is_open else None


def between_turns(case: Case) -> Verdict | None:
    return Verdict(Status.IDLE, None, case.at) if case.stays else None


def waited_for_a_lost_child(case: Case) -> Verdict | None:
    def moved_on(lost_at: float) -> bool:
        return case.at >= case.around.restarted > lost_at or case.at - lost_at > QUIET_SECONDS

    lost = [v.at for _, v in case.children if v.status is Status.LOST and not moved_on(v.at)]
    return Verdict(Status.LOST, "the session ended while it waited for a child", max(case.at, *lost)) if lost else None


def about_to_be_woken(case: Case) -> Verdict | None:
    if case.told or not was_launched(case.node):
        return None
    unheard = [verdict.at for child, verdict in case.children if verdict.at > case.at and was_launched(child)]
    return _unless_lost(case, Verdict(Status.WAITING, None, max(unheard))) if unheard else None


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
]


def judge(node: Node, around: Circumstances, verdicts: dict[str, Verdict]) -> Verdict:
    """`verdicts` holds its children's. An agent to which no rule applies is done."""
    case = Case(node, around, verdicts)
    for rule in RULES:
        if verdict := rule(case):
            return verdict
    return Verdict(Status.DONE, None, case.at if node.log or not case.told else case.told.at)


def askers(verdicts: dict[str, Verdict], waiting_for: str) -> dict[str, Verdict]:
    """The files do not tell a blocked call from a slow one, so only a lone candidate is certain."""
    candidates = {agent: v for agent, v in verdicts.items() if v.status is Status.RUNNING and v.doing}
    if len(candidates) == 1:
        return {agent: v._replace(status=Status.ASKING, reason=waiting_for) for agent, v in candidates.items()}
    return {agent: v._replace(may_be_asking=True) for agent, v in candidates.items()}


def _unless_lost(case: Case, verdict: Verdict, awaited: str = "a child") -> Verdict:
    """Agents do not outlive the process that ran them."""
    if case.around.liveness.live and (case.node.id == MAIN or verdict.at >= case.around.restarted):
        return verdict
    during = f"during its {verdict.doing.tool} call" if verdict.doing else "before it finished"
    if verdict.status is Status.WAITING:
        during = f"while it waited for {awaited}"
    return Verdict(Status.LOST, f"the session ended {during}", verdict.at, verdict.doing)
