"""This module searches for types that would cost less if they had only the tools that they use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from agenttop.claude.tools import GIVEN_ANYWAY, MEMORY_TOOLS
from agenttop.features.profile.changes import Change, tool_entries
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.savings import EditableType, Saving
from agenttop.features.profile.what_if import WhatIf
from agenttop.model.agent import ACTIVE, Agent, Status
from agenttop.model.session import Session
from agenttop.model.types import AgentType, Catalog, tool_of


class _ToolUse(Struct, kw_only=True):
    """This says which tools one type was given, and which of them its runs used."""

    definition: AgentType
    model: str
    given: frozenset[str]
    used: set[str]
    finished_runs: int = 0

    def add_run(self, agent: Agent) -> None:
        self.used.update(tool_of(tool) for tool in agent.work.tools)
        if agent.status is Status.DONE:
            self.finished_runs += 1

    def needed(self) -> set[str]:
        """Return the tools that its definition must list."""
        tools = set(self.used)
        if "memory" in self.definition.lines:
            tools.update(MEMORY_TOOLS)
        return tools - set(GIVEN_ANYWAY)

    def can_drop_to(self, wanted: set[str]) -> bool:
        """Say whether that list drops a tool, and adds none that the definition withholds."""
        given = self.given - set(GIVEN_ANYWAY)
        if not wanted or given <= wanted:
            return False
        # If the definition no longer gives all that the run had, it has been changed since.
        required = given | wanted
        if not required.isdisjoint(self.definition.disallowed):
            return False
        listed = self.definition.tools
        return listed is None or required <= {tool_of(entry) for entry in listed}


def fewer_tools(
    types: Sequence[EditableType],
    what_if: WhatIf,
    profiler: Profiler,
    catalog: Catalog,
    other_sessions: Callable[[], Iterable[Session]],
    least: float,
) -> list[Saving]:
    """Return the shorter lists of tools that save at least `least` dollars, and would have served every stored run."""
    uses = {}
    for editable in types:
        if use := _tool_use(editable, profiler):
            uses[editable.definition.name] = use
    # The other sessions are slow to read, and can only add to the tools that are needed.
    if not _search(uses.values(), what_if, least):
        return []
    for session in other_sessions():
        for agent in session.agents.values():
            definition = catalog.find(agent.type or "")
            if agent.own.requests and definition and definition.name in uses:
                uses[definition.name].add_run(agent)
    return _search(uses.values(), what_if, least)


def _tool_use(editable: EditableType, profiler: Profiler) -> _ToolUse | None:
    """Return None if the runs do not show which tools the type needs."""
    agents = editable.agents
    if editable.definition.scope != "project":
        return None  # A user's own type serves other projects too.
    if any(agent.status in ACTIVE for agent in agents):
        return None  # A run that has not finished may yet need any tool.
    if not any(agent.status is Status.DONE for agent in agents):
        return None
    preambles = {preamble for preamble in map(profiler.preamble, agents) if preamble}
    if not preambles:
        return None
    given = frozenset(tool_of(name) for preamble in preambles for name, _ in preamble.tools)
    use = _ToolUse(definition=editable.definition, model=agents[0].work.models[0], given=given, used=set())
    for agent in agents:
        use.add_run(agent)
    return use


def _search(uses: Iterable[_ToolUse], what_if: WhatIf, least: float) -> list[Saving]:
    """Types that share their tools' cache are tried alone, together, and together with one list."""
    sharing: dict[tuple[str, frozenset[str]], list[_ToolUse]] = {}
    for use in uses:
        sharing.setdefault((use.model, use.given), []).append(use)
    tries = []
    for group in sharing.values():
        tries += [_try([use], what_if, with_one_list=False) for use in group]
    for group in sharing.values():
        if len(group) > 1:
            tries.append(_try(group, what_if, with_one_list=False))
            tries.append(_try(group, what_if, with_one_list=True))
    return [saving for saving in tries if saving and saving.saves >= least]


def _try(group: Sequence[_ToolUse], what_if: WhatIf, with_one_list: bool) -> Saving | None:
    needed_by_any = {tool for use in group for tool in use.needed()}
    changes = []
    for use in group:
        wanted = needed_by_any if with_one_list else use.needed()
        if not use.can_drop_to(wanted):
            return None
        value = ",".join(tool_entries(wanted, use.definition))
        changes.append(Change(type=use.definition.name, key="tools", value=value))
    return Saving(
        changes=tuple(changes),
        paths=tuple(use.definition.path or "" for use in group),
        saves=what_if.saves(tuple(changes)),
        runs=sum(use.finished_runs for use in group),
    )
