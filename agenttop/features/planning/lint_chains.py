"""These lint rules are about how definitions name one another."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from pathlib import PurePath

from msgspec.structs import replace

from agenttop.cost.model_names import FAMILIES, family
from agenttop.model.finding import LINT_RULES, Finding
from agenttop.model.types import DEPTH_VARIABLE, AgentType, Catalog, DepthLimit

_NAMES_SHOWN = 6


def at(definition: AgentType, key: str, rule: str, message: str, fix: str) -> Finding:
    """Make a finding on the line of a key in the front matter."""
    line = definition.lines.get(key, 1)
    return Finding(
        rule=rule,
        severity=LINT_RULES[rule].severity,
        message=message,
        fix=fix,
        agent=None,
        type=definition.name,
        path=definition.path,
        line=line,
    )


def findings(catalog: Catalog, limit: DepthLimit) -> Iterator[Finding]:
    parents = [definition for definition in catalog.types if definition.declared and definition.path]
    setting = catalog.settings.main_agent
    main = catalog.find(setting.value) if setting else None
    tops = _tops(catalog, parents, main)
    yield from _cycles(catalog, parents)
    yield from _too_deep(catalog, tops, main, limit)
    yield from _no_context(catalog, parents)
    for top in tops:
        yield from _root_allowlist(catalog, top, top is main)
    if not catalog.settings.forces_model:
        yield from _costlier(catalog, parents)
    yield from _unenforced_lists(catalog, parents, main)


def _tops(catalog: Catalog, parents: list[AgentType], main: AgentType | None) -> list[AgentType]:
    """Return the types where a set-up starts: nothing names them. A cycle starts at the one with most children."""
    reach = catalog.reach
    tops = [parent for parent in parents if parent is main]
    below = {name for top in tops for name in (top.name, *reach.below(top.name))}
    for parent in sorted(parents, key=lambda parent: (-reach.size(parent.name), -len(parent.declared or ()))):
        if parent.name not in below:
            tops.append(parent)
            below.update(reach.below(parent.name))
    return tops


def _unenforced_lists(catalog: Catalog, parents: list[AgentType], main: AgentType | None) -> Iterator[Finding]:
    subagents = [parent for parent in parents if parent is not main and parent.scope != "plugin"]
    if subagents and not any(guard.allowlists for guard in catalog.settings.guards):
        whose = _some([definition.name for definition in subagents])
        message = f"Claude Code does not enforce a subagent's Agent(...) list: {whose} can spawn any type."
        yield at(
            subagents[0],
            "tools",
            "allowlist-not-enforced",
            message,
            "`agenttop guard install --allowlists` enforces the lists.",
        )


def _some(names: list[str], separator: str = ", ") -> str:
    """Join the names, and cut a long list short."""
    more = len(names) - _NAMES_SHOWN
    return separator.join(names) if more < 2 else f"{separator.join(names[:_NAMES_SHOWN])} and {more} more"


def _cycles(catalog: Catalog, parents: list[AgentType]) -> Iterator[Finding]:
    groups = {name: number for number, group in enumerate(catalog.reach.groups) for name in group}
    reported: set[int] = set()
    for start in parents:
        if catalog.reach.leads(start.name, start.name) and groups[start.name] not in reported:
            reported.add(groups[start.name])
            message = f"{_some(_way_back(catalog, start.name), ' → ')}: only the depth limit ends this."
            yield at(start, "tools", "cycle", message, "Break the cycle, or say in the body when to stop.")


def _way_back(catalog: Catalog, start: str) -> list[str]:
    """Return the shortest chain from a type in a cycle back to itself."""
    paths = deque([[start]])
    seen = {start}
    while True:
        path = paths.popleft()
        children = catalog.children[path[-1]]
        if start in children:
            return [*path, start]
        paths.extend([*path, child] for child in children if child not in seen)
        seen.update(children)


def _too_deep(catalog: Catalog, tops: list[AgentType], main: AgentType | None, limit: DepthLimit) -> Iterator[Finding]:
    lengths: dict[str, int] = {}
    onward: dict[str, str | None] = {}
    for group in catalog.reach.groups:
        # Only children in the groups below have a length yet. Cycles have their own rule.
        for name in group:
            children = [child for child in catalog.children[name] if child in lengths]
            onward[name] = max(children, key=lengths.__getitem__, default=None)
        lengths |= {name: 1 + lengths.get(onward[name] or "", 0) for name in group}
    for top in tops:
        chain = [top.name]
        while child := onward[chain[-1]]:
            chain.append(child)
        depth = len(chain)
        if top is main:  # The main conversation is at depth 0.
            depth -= 1
        if limit.depth is not None and depth > limit.depth:
            last = chain[limit.depth - depth - 1]
            message = f"{_some(chain, ' → ')} needs depth {depth}. At the limit of {limit.depth}, {last} cannot spawn."
            fix = f'Set "{DEPTH_VARIABLE}": "{depth}" under env in settings, or shorten the chain.'
            yield at(top, "tools", "too-deep", message, fix)


def _no_context(catalog: Catalog, parents: list[AgentType]) -> Iterator[Finding]:
    nested = [definition for definition in parents if catalog.children[definition.name]]
    if nested and not catalog.has_claude_md:
        message = "This project has no CLAUDE.md, so a nested agent knows only what its parent's prompt tells it."
        yield at(nested[0], "tools", "no-claude-md", message, "Write one: /init in Claude Code starts it.")
    children = {name for definition in nested for name in catalog.children[definition.name]}
    for definition in catalog.types:
        if definition.omits_claude_md and definition.name in children:
            message = "This nested agent gets no CLAUDE.md, so it knows only what its parent's prompt tells it."
            yield at(
                definition,
                "omitClaudeMd",
                "no-claude-md",
                message,
                "Remove the key, or have its parent hand it context.",
            )


def _root_allowlist(catalog: Catalog, top: AgentType, is_main: bool) -> Iterator[Finding]:
    if refused := sorted(set(catalog.reach.below(top.name)) - {top.name, *catalog.children[top.name]}):
        setting = catalog.settings.main_agent
        when = f"Under `claude --agent {top.name}`"
        if is_main and setting:
            when = f"{PurePath(setting.path).name} makes {top.name} the main agent, so"
        message = f"{when} this list binds the whole tree, and every spawn of {_some(refused)} is refused."
        finding = at(top, "tools", "root-allowlist", message, f"Add {_some(refused)} to this Agent(...) list.")
        if is_main:
            finding = replace(finding, severity="error")
        yield finding


def _costlier(catalog: Catalog, parents: list[AgentType]) -> Iterator[Finding]:
    ranks = {}
    for definition in catalog.types:
        model_family = family(definition.model)
        ranks[definition.name] = FAMILIES.index(model_family) if model_family else -1
    for parent in parents:
        if dearer := [name for name in catalog.children[parent.name] if 0 <= ranks[parent.name] < ranks[name]]:
            message = f"This runs on {parent.model}, and spawns {_some(dearer)} on a costlier model."
            fix = "Agents multiply at each level, so put the cheaper model below, unless the hard work is there."
            yield at(parent, "model", "costlier-child", message, fix)
