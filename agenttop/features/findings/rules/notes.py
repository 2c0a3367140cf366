"""Notes ways in which a run's nesting could be better. Each rule speaks once for each cause."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from agenttop.features.findings.rules.common import RuleInput, and_others, by_cause, changed_between, finding
from agenttop.model.agent import Agent, Status
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.shape import span
from agenttop.model.types import DEPTH_VARIABLE
from agenttop.text import words

THIN_PROMPT = 60  # Characters.
THIN_SPAWNING_PROMPT = 120
SERIAL_CHILDREN = 3
NOISY_CHARACTERS = 4000
LEAST_NOISY_SHARE = 0.8  # Of what the agent read.
MOST_NOISY_SHARE = 1.5  # An answer far longer than what was read is its own writing.
_WORTH_COUNTING = 1.5  # Bytes of output, to each byte of the answer's rows.


def needless_nesting(evidence: RuleInput) -> Iterator[Finding]:
    """Note subagents that only pass their job on to one child."""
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
    """Note agents whose prompt is too short to say what the job is."""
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
        if first.children:
            message += " Its children inherit that vagueness."
        message += and_others(agents)
        yield finding("thin-prompt", agents, message, "Have parents state the goal, what is known, and what to return.")


def no_project_context(evidence: RuleInput) -> Iterator[Finding]:
    """Note agents that got no CLAUDE.md, in a project that has one."""
    session = evidence.session
    is_recorded = any(agent.work.has_instructions for agent in session.agents.values())
    is_only_on_disk = evidence.catalog.has_claude_md and session.main.work.has_instructions is None
    if not is_recorded and not is_only_on_disk:
        return  # There was none to get.

    def got_none(agent: Agent) -> bool:
        if agent.kind == "fork" or not agent.work.requests or not agent.prompt:
            return False
        if agent.work.has_instructions is None:
            return is_recorded  # Silence counts only where other transcripts record their instructions.
        return not agent.work.has_instructions

    agents = list(filter(got_none, evidence.subagents))
    if agents:
        fix = "Put what it must know in its prompt: Explore, Plan and types with omitClaudeMd get no CLAUDE.md."
        yield finding("no-project-context", agents, f"No CLAUDE.md reached it.{and_others(agents)}", fix)


def serial(evidence: RuleInput) -> Iterator[Finding]:
    """Note parents whose children ran one after another, and might have run at once."""
    rows = {parent.id: _longest_row(evidence.session, parent, children) for parent, children in evidence.families}
    parents = [parent for parent, _ in evidence.families if len(rows[parent.id]) >= SERIAL_CHILDREN]
    parents = [parent for parent in parents if not changed_between(parent, rows[parent.id])]
    for same in by_cause(parents, lambda agent: agent.type or "").values():
        times = [child.seconds(evidence.now) or 0.0 for child in rows[same[0].id]]
        message = (
            f"{len(times)} children of one type, which edited nothing, ran one after another: "
            f"{words.duration(sum(times))} in all, {words.duration(max(times))} the longest."
        )
        fix = "If none needs another's answer, have them started in one message."
        yield finding("serial", same, message + and_others(same), fix)


def _longest_row(session: Session, parent: Agent, children: Sequence[Agent]) -> list[Agent]:
    """Return the longest run of children that each worked alone, with no new message to the parent in between.

    Only children that succeeded count, since a retry has to come after. An edit or a change of type ends the run,
    since those are the stages of one job, such as to implement and then to review.
    """
    if len(children) < SERIAL_CHILDREN:
        return []
    message_times = parent.work.message_times
    rows: list[list[Agent]] = [[]]
    latest_end = float("-inf")
    previous_start = span(children[0])[0]
    for child, following in zip_longest(children, children[1:]):
        start, end = span(child)
        is_alone = start >= latest_end and (following is None or span(following)[0] >= end)
        has_new_message = bisect_left(message_times, start) != bisect_left(message_times, previous_start)
        may_overlap = is_alone and not _has_edited(session, child)
        is_new_stage = bool(rows[-1]) and rows[-1][-1].type != child.type
        if has_new_message or is_new_stage or not may_overlap:
            rows.append([])
        if may_overlap and child.status is Status.DONE:
            rows[-1].append(child)
        latest_end = max(latest_end, end)
        previous_start = start
    return max(rows, key=len)


def _has_edited(session: Session, child: Agent) -> bool:
    return any(agent.work.changes for agent in session.subtree(child))


def noisy_result(evidence: RuleInput) -> Iterator[Finding]:
    """Note agents that hand back about as much as they read."""
    noisy = [agent for agent in evidence.subagents if _is_noisy(evidence, agent)]
    for agents in by_cause(noisy, lambda agent: agent.type or "").values():
        returned = _characters_returned(agents[0])
        read = _characters_read(evidence, agents[0])
        message = f"It handed back {returned:,} characters after reading {read:,}, which spared its parent little."
        yield finding("noisy-result", agents, message + and_others(agents), "Ask for a conclusion of a set length.")


def _is_noisy(evidence: RuleInput, agent: Agent) -> bool:
    if agent.status is not Status.DONE:
        return False
    returned = _characters_returned(agent)
    if returned < NOISY_CHARACTERS:
        return False
    # To count the outputs' characters means reading them, so their size in bytes rules most agents out first.
    answer_bytes = sum(ref.length for ref in agent.result)
    if not returned / MOST_NOISY_SHARE <= agent.work.output_bytes <= _WORTH_COUNTING * answer_bytes:
        return False
    read = _characters_read(evidence, agent)
    return LEAST_NOISY_SHARE * read <= returned <= MOST_NOISY_SHARE * read


def _characters_returned(agent: Agent) -> int:
    return sum(ref.size for ref in agent.result)


def _characters_read(evidence: RuleInput, agent: Agent) -> int:
    return sum(evidence.texts.length(step.output) for step in agent.work.steps if step.output)


def at_depth_limit(evidence: RuleInput) -> Iterator[Finding]:
    """Note agents that are meant to spawn, but that ran too deep to do so."""
    depth = evidence.limit.depth
    if depth is None or (depth == 1 and evidence.limit.source == "default"):
        return  # Releases with no nesting at all would raise it for every agent.
    agents = [agent for agent in evidence.subagents if agent.depth == depth and _is_meant_to_spawn(evidence, agent)]
    if agents:
        message = (
            f"{agents[0].type} is meant to spawn, but at depth {depth} it has lost the Agent tool.{and_others(agents)}"
        )
        yield finding("at-depth-limit", agents, message, f"Start the chain higher up, or raise {DEPTH_VARIABLE}.")


def _is_meant_to_spawn(evidence: RuleInput, agent: Agent) -> bool:
    """A type that merely inherits every tool does not count, unless the agent tried to spawn."""
    definition = evidence.definition(agent)
    if definition is None or not definition.can_spawn:
        return False
    return bool(definition.declared or definition.tools or agent.children)


RULES = (needless_nesting, thin_prompt, no_project_context, serial, noisy_result, at_depth_limit)
