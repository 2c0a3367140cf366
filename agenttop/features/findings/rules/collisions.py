"""Warns of agents that are in each other's way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.features.files.collisions import EditSpell, agents_of, collisions
from agenttop.features.findings.rules.common import RuleInput, finding
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.paths import within

_FIX = "Give each agent its own files or its own worktree, or run them in turn. `agenttop files` shows the edits."


def edit_collision(evidence: RuleInput) -> Iterator[Finding]:
    """Warn once for each set of agents that changed the same files at the same time."""
    files_by_agents: dict[frozenset[str], list[list[EditSpell]]] = {}
    for spells in collisions(evidence.session, evidence.subagents).values():
        files_by_agents.setdefault(frozenset(spell.agent.id for spell in spells), []).append(spells)
    for files in files_by_agents.values():
        spells = files[0]
        agents = agents_of(spells)
        # A file's name comes from a call, which not every reader of a finding may see.
        name = evidence.texts.quote(within(evidence.session.cwd or "", spells[0].call.path))
        message = f"{_name_agents(agents)} each changed {_name_files(name, len(files))} while at work at the same time."
        yield finding("edit-collision", agents, message, _FIX)


def _name_agents(agents: Sequence[Agent]) -> str:
    first, second, *others = agents
    if others:
        return f'"{first.description}", "{second.description}" and {len(others)} more'
    return f'"{first.description}" and "{second.description}"'


def _name_files(first_name: str, count: int) -> str:
    if count == 1:
        return first_name or "the same file"
    if first_name:
        return f"{first_name} and {count - 1} more"
    return f"the same {count} files"


RULES = (edit_collision,)
