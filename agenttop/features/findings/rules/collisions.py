"""Agents in each other's way."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.features.files.collisions import EditSpell, agents_of, collisions
from agenttop.features.findings.rules.common import RuleInput, finding
from agenttop.model.finding import Finding
from agenttop.model.paths import within

_FIX = "Give each agent its own files or its own worktree, or run them in turn. `agenttop files` shows the edits."


def edit_collision(evidence: RuleInput) -> Iterator[Finding]:
    by_agents: dict[frozenset[str], list[list[EditSpell]]] = {}
    for claims in collisions(evidence.session, evidence.subagents).values():
        by_agents.setdefault(frozenset(claim.agent.id for claim in claims), []).append(claims)
    for claims, *more in by_agents.values():
        first, second, *others = agents = agents_of(claims)
        who = f'"{first.description}", "{second.description}" and {len(others)} more'
        who = who if others else f'"{first.description}" and "{second.description}"'
        # A file's name comes from a call, which not every reader of a finding may see.
        name = evidence.texts.quote(within(evidence.session.cwd or "", claims[0].call.path))
        if not more:
            what = name or "the same file"
        else:
            what = f"{name} and {len(more)} more" if name else f"the same {len(more) + 1} files"
        yield finding("edit-collision", agents, f"{who} each changed {what} while at work at the same time.", _FIX)


RULES = (edit_collision,)
