"""Warns of siblings that do the same job."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import mode

from agenttop.features.findings.rules.common import RuleInput, by_cause, changed_between, finding
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.finding import Finding

# Two agents are alike if they made at least this many calls, and have this share of them in common.
SAME_CALLS = 5
SAME_CALLS_SHARE = 0.8


def duplicate_work(evidence: RuleInput) -> Iterator[Finding]:
    """Warn once for each type and each way in which siblings were alike."""
    found: dict[tuple[str | None, str], list[list[Agent]]] = {}
    for parent, children in evidence.families:
        # To try again after a failure is no waste.
        sound = [child for child in children if child.status is Status.DONE or child.status in ACTIVE]
        if len(sound) < 2:
            continue
        for likeness, twins in (*_same_prompts(sound), *_same_calls(sound)):
            if not changed_between(parent, twins):
                found.setdefault((twins[0].type, likeness), []).append(twins)
    for (_, likeness), groups in found.items():
        first_group = groups[0]
        message = f'{len(first_group)} siblings {likeness}, starting with "{first_group[0].description}".'
        if len(groups) > 1:
            message += f" That happened {len(groups)} times."
        repeaters = [agent for twins in groups for agent in twins[1:]]
        fix = "Give each its own part, or do the shared part once in the parent."
        yield finding("duplicate-work", repeaters, message, fix)


def _same_prompts(siblings: Sequence[Agent]) -> Iterator[tuple[str, list[Agent]]]:
    """Yield each group of siblings with one prompt, type and model, after the words that say so."""
    # A digest of None is no cause, so agents whose prompt is unknown are left out.
    groups = by_cause(
        siblings, lambda agent: agent.prompt_digest and (agent.prompt_digest, agent.type, agent.asked_model)
    )
    for twins in groups.values():
        if len(twins) > 1:
            yield "were given the same prompt", twins


def _same_calls(siblings: Sequence[Agent]) -> Iterator[tuple[str, list[Agent]]]:
    """Return each group of siblings that made mostly the same calls for different prompts."""
    by_type: dict[str | None, dict[int, int]] = {}  # Each call, with the first sibling that made it.
    groups: dict[int, list[Agent]] = {}
    for index, agent in enumerate(siblings):
        if len(agent.work.calls) < SAME_CALLS:
            continue
        calls = set(agent.work.calls)
        first_maker = by_type.setdefault(agent.type, {})
        shared = [first_maker[call] for call in first_maker.keys() & calls]
        first_maker.update(dict.fromkeys(calls.difference(first_maker), index))
        if len(shared) < SAME_CALLS_SHARE * len(calls):
            continue
        earlier = mode(shared)
        other = siblings[earlier]
        other_calls = other.work.calls
        alike = len(calls.intersection(other_calls)) >= SAME_CALLS_SHARE * max(len(calls), len(other_calls))
        if alike and agent.prompt_digest != other.prompt_digest:
            groups.setdefault(earlier, [other]).append(agent)
    return (("made mostly the same calls", twins) for twins in groups.values())


RULES = (duplicate_work,)
