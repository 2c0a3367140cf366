"""Warns of agents that are getting nowhere: they loop, have fallen silent or are out of room."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agenttop.claude.context_window import chosen_window, compaction_point, context_size
from agenttop.claude.tools import LOOK_ONLY, WAIT_BY_DESIGN
from agenttop.features.findings.rules.common import RuleInput, and_others, as_note, by_cause, finding
from agenttop.features.profile.prompt_cost import turns_of
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.entry import Step
from agenttop.model.finding import Finding
from agenttop.model.session import seems_live

LOOP_REPEATS = 3
STALLED_SECONDS = 5 * 60
STALLED_CALL_SECONDS = 11 * 60  # A shell call may take ten minutes.
FULL_CONTEXT = 0.85  # Of the size at which it is compacted.
_NEVER_FULL = 25_000  # Tokens.
_MOST_ERROR_CHARS = 120


class _Loop(NamedTuple):
    """A loop is a failed call, with the number of times that it failed."""

    step: Step
    times: int


def looping(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of agents that repeat a failing call with nothing changed in between."""
    agents_by_id = evidence.session.agents
    loops = {}
    for agent in agents_by_id.values():
        if loop := _loop(agent):
            loops[agent.id] = loop
    in_a_loop = [agents_by_id[agent_id] for agent_id in loops]
    for agents in by_cause(in_a_loop, lambda agent: loops[agent.id].step.digest).values():
        step, times = loops[agents[0].id]
        step = step.with_excerpts(evidence.texts.excerpt)
        call = f"{step.tool} {step.summary}".strip()
        message = f"{call} failed {times} times with nothing changed in between: {step.error[:_MOST_ERROR_CHARS]}"
        fix = "Mend what the call needs, or tell the agent to report a failure and stop."
        yield finding("looping", agents, f"{message.rstrip('.')}.{and_others(agents)}", fix)


def _loop(agent: Agent) -> _Loop | None:
    if agent.work.failed_calls < LOOP_REPEATS:
        return None
    steps = [step for step in agent.work.steps if not step.cancelled]
    # The guard often ends a loop, and its refusal must not stand in for the error that caused that loop.
    return _longest_loop([step for step in steps if not step.guarded]) or _longest_loop(_without_real_errors(steps))


def _without_real_errors(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.guarded or not step.error]


def _longest_loop(steps: list[Step]) -> _Loop | None:
    failures: Counter[int] = Counter()  # By the digest of the call.
    longest = None
    times_needed = LOOP_REPEATS
    for step in steps:
        if step.error:
            failures[step.digest] += 1
            if failures[step.digest] >= times_needed:
                times_needed = failures[step.digest]
                longest = _Loop(step, times_needed)
        elif step.kind == "message" or (step.output and (step.tool not in LOOK_ONLY or step.digest in failures)):
            failures.clear()  # To fail again after a message, an edit or a success is ordinary work.
    return longest


def stalled(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of running agents that have written nothing for long, unless the session waits for the user."""
    if evidence.session.liveness.waiting_for:
        return
    agents = [agent for agent in evidence.session.agents.values() if _is_stalled(agent, evidence.now)]
    if agents:
        first = agents[0]
        minutes = _silent_seconds(first, evidence.now) // 60
        during = f"its {first.doing.tool} call" if first.doing else "a request to the model"
        message = f"Nothing written for {minutes:.0f} minutes, during {during}.{and_others(agents)}"
        yield finding("stalled", agents, message, "Look in Claude Code for a retry, a rate limit or a hung command.")


def _is_stalled(agent: Agent, now: float) -> bool:
    if agent.status is not Status.RUNNING:
        return False
    if not agent.doing:
        return _silent_seconds(agent, now) > STALLED_SECONDS
    return agent.doing.tool not in WAIT_BY_DESIGN and _silent_seconds(agent, now) > STALLED_CALL_SECONDS


def _silent_seconds(agent: Agent, now: float) -> float:
    return now - (agent.work.last_at or agent.started or now)


def context_full(evidence: RuleInput) -> Iterator[Finding]:
    """Warn of agents whose context is about to be compacted."""
    full = [agent for agent in (evidence.session.main, *evidence.subagents) if _is_nearly_full(evidence, agent)]
    for agents in by_cause(full, lambda agent: agent.type or "").values():
        size = (context_size(agents[0]) or 0) // 1000
        limit = _compacted_at(evidence, agents[0]) // 1000
        message = f"Its context holds {size}k tokens, and Claude Code compacts it at about {limit}k."
        fix = "Split the job, or have it search instead of reading whole files."
        may_grow = any(agent.status in ACTIVE for agent in agents)
        if agents[0].kind == "main":
            may_grow = seems_live(evidence.session)
            fix = "If the work goes on, run /compact first and say what to keep. For a new task, run /clear."
        found = finding("context-full", agents, message + and_others(agents), fix)
        yield found if may_grow else as_note(found)


def _is_nearly_full(evidence: RuleInput, agent: Agent) -> bool:
    size = context_size(agent) or 0
    if size <= _NEVER_FULL:
        return False
    limit = _compacted_at(evidence, agent)
    return size >= FULL_CONTEXT * limit and not _has_passed(agent, limit)


def _has_passed(agent: Agent, limit: int) -> bool:
    """Return whether it went on growing beyond the limit, which shows that its real limit is another."""
    return any(limit < turn.context <= following.context for turn, following in pairwise(turns_of(agent)))


def _compacted_at(evidence: RuleInput, agent: Agent) -> int:
    window = chosen_window(agent, evidence.catalog)
    return compaction_point(agent, window, evidence.session.on_api_key) or 0


RULES = (looping, stalled, context_full)
