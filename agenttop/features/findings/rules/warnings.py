"""Signs that a run is going wrong. A false alarm teaches people to ignore us, so each rule errs towards silence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath
from statistics import mode

from agenttop.claude.context_window import compaction_point, context_size
from agenttop.claude.tools import LOOK_ONLY, WAIT_BY_DESIGN
from agenttop.cost.model_names import is_available, may_be_same
from agenttop.features.findings.rules.common import RuleInput, and_others, by_cause, finding
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.entry import Step
from agenttop.model.finding import Finding
from agenttop.model.shape import span
from agenttop.model.types import DEFAULT_TYPE, MODEL_VARIABLE

RUNAWAY_AGENTS = 30
RUNAWAY_DOLLARS_A_MINUTE = 4.0
LOOP_REPEATS = 3
SAME_CALLS, SAME_CALLS_SHARE = 5, 0.8
STALLED_SECONDS, STALLED_CALL_SECONDS = 5 * 60, 11 * 60  # A shell call may take ten minutes.
FULL_CONTEXT = 0.85  # Of the size at which it is compacted.
_NEVER_FULL = 25_000

_RUNAWAY_FIX = "Take the Agent tool from types that should do the work themselves, or cap it with `agenttop guard`."


def runaway(evidence: RuleInput) -> Iterator[Finding]:
    session = evidence.session
    tops = next((children for parent, children in evidence.families if parent is session.main), ())
    for burst in _overlapping(tops) if len(evidence.subagents) >= RUNAWAY_AGENTS else ():
        below = (agent for top in burst for agent in session.subtree(top) if agent.ran)
        levels = [number for _, number in sorted(Counter(agent.depth for agent in below).items())]
        doubles = any(c >= 2 * b >= 4 * a for a, b, c in zip(levels, levels[1:], levels[2:], strict=False))
        if doubles and sum(levels) >= RUNAWAY_AGENTS:
            message = f"Agents multiply with each level: {' → '.join(map(str, levels[:8]))}, {sum(levels)} in all."
            yield finding("runaway", [burst[0] if len(burst) == 1 else session.main], message, _RUNAWAY_FIX)
            return
    if session.main.subtree.priced - session.main.own.priced < RUNAWAY_DOLLARS_A_MINUTE:
        return
    minutes: dict[float, float] = {}
    start = session.main.started or 0.0
    for request in (request for agent in evidence.subagents for request in agent.work.requests):
        minute = (request.at - start) // 60
        minutes[minute] = minutes.get(minute, 0.0) + (request.cost or 0.0)
    for minute in sorted(minutes):
        costs = [minutes.get(minute - back, 0.0) for back in (3, 2, 1, 0)]
        if costs[0] and costs[-1] >= RUNAWAY_DOLLARS_A_MINUTE and all(b >= 2 * a for a, b in pairwise(costs)):
            message = f"Subagents' spend doubled each minute: {' → '.join(f'${cost:.2f}' for cost in costs)}."
            yield finding("runaway", [session.main], message, _RUNAWAY_FIX)
            return


def _overlapping(agents: Sequence[Agent]) -> list[list[Agent]]:
    """Separate jobs in one long session do not add up to a runaway."""
    bursts: list[list[Agent]] = []
    until = float("-inf")
    for agent in agents:
        if span(agent)[0] > until:
            bursts.append([])
        bursts[-1].append(agent)
        until = max(until, span(agent)[1])
    return bursts


def off_allowlist(evidence: RuleInput) -> Iterator[Finding]:
    def cause(agent: Agent) -> tuple[str, str] | None:
        parent = evidence.definition(evidence.parent(agent)) if agent.linked and agent.depth > 1 else None
        if parent and parent.declared and agent.type and agent.kind in ("subagent", "fork", "teammate"):
            return None if parent.allows(agent.type) else (parent.name, agent.type)
        return None

    for (parent, child), agents in by_cause(evidence.subagents, cause).items():
        message = f"{parent} spawned {child}, which its Agent(...) does not name.{and_others(agents)}"
        fix = "Claude Code does not enforce a subagent's list. `agenttop guard install --allowlists` does."
        yield finding("off-allowlist", agents, message, fix)


def refused_by_root(evidence: RuleInput) -> Iterator[Finding]:
    """Claude Code says only that the type was not found, though its file is there."""
    root = evidence.definition(evidence.session.main)
    if root is None or root.declared is None:
        return
    file = PurePath(root.path or "").name
    refused = (agent for agent in evidence.session.agents.values() if agent.status is Status.REFUSED)
    for name, agents in by_cause(refused, lambda agent: agent.type).items():
        if evidence.catalog.find(name) and not root.allows(name) and "not found" in (agents[0].reason or ""):
            message = f"Under `claude --agent`, the list of {root.name} binds the whole tree, and {name} is not on it."
            yield finding(
                "refused-by-root", agents, message + and_others(agents), f"Add {name} to Agent(...) in {file}."
            )


def model_mismatch(evidence: RuleInput) -> Iterator[Finding]:
    settings = evidence.catalog.settings

    def choice(agent: Agent) -> tuple[str, str] | None:
        """The model that it should run on, and who says so."""
        variable = settings.env.get(MODEL_VARIABLE)
        default = (variable.value, f"{MODEL_VARIABLE} in {PurePath(variable.path).name}") if variable else None
        if settings.forces_model:
            return default
        if agent.asked_model:
            return agent.asked_model, "its call"
        if (definition := evidence.definition(agent)) and definition.model:
            return definition.model, "its definition"
        # Skills, workflows and the other built-in types can name a model where we do not see it.
        is_plain = agent.kind == "subagent" and definition and (definition.path or definition.name == DEFAULT_TYPE)
        return default if is_plain else None

    def cause(agent: Agent) -> str | None:
        if (latest := agent.work.latest) is None:
            return None
        asked = None if agent.kind in ("fork", "side", "warm-up") else choice(agent)
        if asked and not may_be_same(asked[0], latest.model):
            return f"{agent.type} ran on {latest.model}, but {asked[1]} asks for {asked[0]}."
        if not is_available(latest.model, settings.available_models):
            return f"{latest.model} answered, though it is not in availableModels."
        return None

    fix = f"Check {MODEL_VARIABLE}, availableModels and any gateway, and whether the definition changed since."
    for message, agents in by_cause(evidence.subagents, cause).items():
        yield finding("model-mismatch", agents, message + and_others(agents), fix)


def duplicate_work(evidence: RuleInput) -> Iterator[Finding]:
    found: dict[tuple[str | None, str], list[list[Agent]]] = {}
    for parent, children in evidence.families:
        # To try again after a failure is no waste.
        sound = [child for child in children if child.status is Status.DONE or child.status in ACTIVE]
        for what, twins in (*_same_prompts(sound), *_same_calls(sound)) if len(sound) > 1 else ():
            if not _changed_between(parent, twins):
                found.setdefault((twins[0].type, what), []).append(twins)
    for (_, what), groups in found.items():
        first, *later = groups[0]
        message = f'{len(later) + 1} siblings {what}, starting with "{first.description}".'
        message += f" That happened {len(groups)} times." * (len(groups) > 1)
        agents = [agent for twins in groups for agent in twins[1:]]
        yield finding(
            "duplicate-work", agents, message, "Give each its own part, or do the shared part once in the parent."
        )


def _same_prompts(siblings: Sequence[Agent]) -> Iterator[tuple[str, list[Agent]]]:
    for twins in by_cause(siblings, lambda a: a.prompt_digest and (a.prompt_digest, a.type, a.asked_model)).values():
        if len(twins) > 1:
            yield "were given the same prompt", twins


def _same_calls(siblings: Sequence[Agent]) -> Iterator[tuple[str, list[Agent]]]:
    by_type: dict[str | None, dict[int, int]] = {}  # Each call, with the first sibling that made it.
    groups: dict[int, list[Agent]] = {}
    for index, agent in enumerate(siblings):
        if len(agent.work.calls) < SAME_CALLS:
            continue
        calls = set(agent.work.calls)
        first_by = by_type.setdefault(agent.type, {})
        shared = [first_by[call] for call in first_by.keys() & calls]
        first_by.update(dict.fromkeys(calls.difference(first_by), index))
        if len(shared) < SAME_CALLS_SHARE * len(calls):
            continue
        earlier = mode(shared)
        other = siblings[earlier]
        theirs = other.work.calls
        alike = len(calls.intersection(theirs)) >= SAME_CALLS_SHARE * max(len(calls), len(theirs))
        if alike and agent.prompt_digest != other.prompt_digest:
            groups.setdefault(earlier, [other]).append(agent)
    return (("made mostly the same calls", twins) for twins in groups.values())


def _changed_between(parent: Agent, twins: Sequence[Agent]) -> bool:
    """The same job is worth doing again once the parent has been told or has done something."""
    start, end, spawns = span(twins[0])[1], span(twins[-1])[0], {twin.call_id for twin in twins}
    if start >= end or any(start <= at < end for at in parent.work.told_at):
        return start < end
    calls = (entry for entry in parent.work.trail.entries if entry.kind == "call" and start <= entry.at < end)
    return any(call.call not in spawns and call.name not in LOOK_ONLY for call in calls)


def looping(evidence: RuleInput) -> Iterator[Finding]:
    loops = {agent.id: loop for agent in evidence.session.agents.values() if (loop := _loop(agent))}
    looped = (evidence.session.agents[key] for key in loops)
    for agents in by_cause(looped, lambda agent: loops[agent.id][0].digest).values():
        step, times = loops[agents[0].id]
        step = step.in_words(evidence.texts.excerpt)
        message = (
            f"{step.tool} {step.summary}".strip()
            + f" failed {times} times with nothing changed in between: {step.error[:120]}"
        )
        fix = "Mend what the call needs, or tell the agent to report a failure and stop."
        yield finding("looping", agents, message.rstrip(".") + "." + and_others(agents), fix)


def _loop(agent: Agent) -> tuple[Step, int] | None:
    if agent.work.failed_calls < LOOP_REPEATS:
        return None
    steps = [step for step in agent.work.steps if not step.cancelled]
    # The guard often ends a loop, and its refusal must not stand in for the error that caused that loop.
    return _longest_loop([step for step in steps if not step.guarded]) or _longest_loop(_without_real_errors(steps))


def _without_real_errors(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.guarded or not step.error]


def _longest_loop(steps: list[Step]) -> tuple[Step, int] | None:
    failures: Counter[int] = Counter()
    worst: tuple[Step, int] | None = None
    for step in steps:
        if step.error:
            failures[step.digest] += 1
            if failures[step.digest] >= (worst[1] if worst else LOOP_REPEATS):
                worst = step, failures[step.digest]
        elif step.kind == "message" or (step.output and (step.tool not in LOOK_ONLY or step.digest in failures)):
            failures.clear()  # To fail again after an edit is ordinary work.
    return worst


def stalled(evidence: RuleInput) -> Iterator[Finding]:
    def silence(agent: Agent) -> float:
        return evidence.now - (agent.work.last_at or agent.started or evidence.now)

    agents = [
        agent
        for agent in evidence.session.agents.values()
        if agent.status is Status.RUNNING
        and not evidence.session.liveness.waiting_for
        and silence(agent) > (STALLED_CALL_SECONDS if agent.doing else STALLED_SECONDS)
        and not (agent.doing and agent.doing.tool in WAIT_BY_DESIGN)
    ]
    if agents:
        first = agents[0]
        during = f"its {first.doing.tool} call" if first.doing else "a request to the model"
        message = f"Nothing written for {silence(first) // 60:.0f} minutes, during {during}.{and_others(agents)}"
        yield finding("stalled", agents, message, "Look in Claude Code for a retry, a rate limit or a hung command.")


def context_full(evidence: RuleInput) -> Iterator[Finding]:
    def point(agent: Agent) -> int:
        definition = evidence.definition(agent)
        chosen = (definition and definition.compact_window) or evidence.catalog.settings.compact_window
        return compaction_point(agent, chosen, evidence.session.on_api_key) or 0

    def cause(agent: Agent) -> str | None:
        size = context_size(agent) or 0
        return agent.type or "" if size > _NEVER_FULL and size >= FULL_CONTEXT * point(agent) else None

    for agents in by_cause(evidence.session.agents.values(), cause).values():
        size, limit = (context_size(agents[0]) or 0) // 1000, point(agents[0]) // 1000
        message = (
            f"Its context holds {size}k tokens, and Claude Code compacts it at about {limit}k.{and_others(agents)}"
        )
        fix = "Split the job, or have it search instead of reading whole files."
        yield finding("context-full", agents, message, fix)


RULES = (runaway, off_allowlist, refused_by_root, model_mismatch, duplicate_work, looping, stalled, context_full)
