"""Ways in which a run's nesting could be better. Each rule speaks once for each cause."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from agenttop.features.findings.rules.common import RuleInput, and_others, by_cause, finding
from agenttop.model.agent import Agent, Status
from agenttop.model.finding import Finding
from agenttop.model.shape import span
from agenttop.model.types import DEPTH_VARIABLE

THIN_PROMPT, THIN_SPAWNING_PROMPT = 60, 120  # Characters.
SERIAL_CHILDREN = 3
NOISY_CHARACTERS, NOISY_SHARE = 4000, (0.8, 1.5)  # An answer far longer than what was read is its own writing.
_WORTH_COUNTING = 1.5  # Bytes of output, to each byte of the answer's rows.


def needless_nesting(evidence: RuleInput) -> Iterator[Finding]:
    agents = [
        parent
        for parent, _ in evidence.families
        if parent.kind == "subagent" and parent.prompt and parent.status is Status.DONE
        if len(parent.children) == 1 and len(parent.work.calls) == 1
    ]
    for same in by_cause(agents, lambda agent: agent.type or "").values():
        message = f"It passed its job to one child and did nothing else.{and_others(same)}"
        yield finding("needless-nesting", same, message, "Have its parent spawn that child directly.")


def thin_prompt(evidence: RuleInput) -> Iterator[Finding]:
    agents = [
        agent
        for agent in evidence.subagents
        if agent.kind in ("subagent", "teammate", "workflow") and agent.prompt
        if agent.prompt.size < (THIN_SPAWNING_PROMPT if agent.children else THIN_PROMPT)
    ]
    if agents:
        agents.sort(key=lambda agent: -agent.size)
        first = agents[0]
        assert first.prompt is not None
        message = f"Its prompt is {first.prompt.size} characters, and it sees nothing of its parent's conversation."
        message += " Its children inherit that vagueness." * bool(first.children) + and_others(agents)
        yield finding("thin-prompt", agents, message, "Have parents state the goal, what is known, and what to return.")


def no_project_context(evidence: RuleInput) -> Iterator[Finding]:
    recorded = any(agent.work.has_instructions for agent in evidence.session.agents.values())
    if not (recorded or (evidence.catalog.has_claude_md and evidence.session.main.work.has_instructions is None)):
        return  # There was none to get.
    agents = [
        agent
        for agent in evidence.subagents
        if agent.kind != "fork" and agent.work.requests and agent.prompt
        if agent.work.has_instructions is False or (agent.work.has_instructions is None and recorded)
    ]
    if agents:
        fix = "Put what it must know in its prompt: Explore, Plan and types with omitClaudeMd get no CLAUDE.md."
        yield finding("no-project-context", agents, f"No CLAUDE.md reached it.{and_others(agents)}", fix)


def serial(evidence: RuleInput) -> Iterator[Finding]:
    rows = {parent.id: _longest_row(parent, children) for parent, children in evidence.families}
    parents = [parent for parent, _ in evidence.families if len(rows[parent.id]) >= SERIAL_CHILDREN]
    for same in by_cause(parents, lambda agent: agent.type or "").values():
        times = [child.seconds(evidence.now) or 0.0 for child in rows[same[0].id]]
        message = (
            f"{len(times)} children ran one after another: {sum(times):.0f}s in all, {max(times):.0f}s the longest."
        )
        fix = "If none needs another's answer, have them started in one message."
        yield finding("serial", same, message + and_others(same), fix)


def _longest_row(parent: Agent, children: Sequence[Agent]) -> list[Agent]:
    """Children that each ran alone, with no new request to the parent in between. A retry has to come after."""
    if len(children) < SERIAL_CHILDREN:
        return []
    messages = parent.work.told_at
    rows: list[list[Agent]] = [[]]
    until = float("-inf")
    for index, child in enumerate(children):
        start, end = span(child)
        alone = start >= until and all(span(after)[0] >= end for after in children[index + 1 : index + 2])
        if bisect_left(messages, start) != bisect_left(messages, span(children[max(index - 1, 0)])[0]) or not alone:
            rows.append([])
        if alone and child.status is Status.DONE:
            rows[-1].append(child)
        until = max(until, end)
    return max(rows, key=len)


def noisy_result(evidence: RuleInput) -> Iterator[Finding]:
    def sizes(agent: Agent) -> tuple[int, int]:
        outputs = (step.output for step in agent.work.steps if step.output)
        return sum(ref.size for ref in agent.result), sum(map(evidence.texts.length, outputs))

    def cause(agent: Agent) -> str | None:
        if agent.status is not Status.DONE or (returned := sum([ref.size for ref in agent.result])) < NOISY_CHARACTERS:
            return None
        if (
            not returned / NOISY_SHARE[1]
            <= agent.work.output_bytes
            <= _WORTH_COUNTING * sum(r.length for r in agent.result)
        ):
            return None  # Not worth reading the outputs to count their characters.
        returned, read = sizes(agent)
        return agent.type or "" if NOISY_SHARE[0] * read <= returned <= NOISY_SHARE[1] * read else None

    for agents in by_cause(evidence.subagents, cause).values():
        message = "It handed back {:,} characters after reading {:,}, which spared its parent little.".format(
            *sizes(agents[0])
        )
        yield finding("noisy-result", agents, message + and_others(agents), "Ask for a conclusion of a set length.")


def at_depth_limit(evidence: RuleInput) -> Iterator[Finding]:
    depth = evidence.limit.depth
    if depth is None or (depth == 1 and evidence.limit.source == "default"):
        return  # Releases with no nesting at all would raise it for every agent.
    agents = [
        agent
        for agent in evidence.subagents
        if agent.depth == depth and (found := evidence.definition(agent)) and found.can_spawn
        if found.declared or agent.children or found.tools
    ]
    if agents:
        message = (
            f"{agents[0].type} is meant to spawn, but at depth {depth} it has lost the Agent tool.{and_others(agents)}"
        )
        yield finding("at-depth-limit", agents, message, f"Start the chain higher up, or raise {DEPTH_VARIABLE}.")


RULES = (needless_nesting, thin_prompt, no_project_context, serial, noisy_result, at_depth_limit)
