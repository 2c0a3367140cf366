"""Lint finds faults in a project's definitions before a run pays for them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from pathlib import PurePath

from agenttop.cost import model_names, prices
from agenttop.features.planning import lint_chains, lint_keys, lint_tools
from agenttop.features.planning.lint_chains import at
from agenttop.model.finding import Finding, in_order
from agenttop.model.types import AgentType, Catalog, DepthLimit, loose_name

_MAX_COMPARISONS = 10_000  # Of names, in search of the one that was meant.


def lint(
    catalog: Catalog, limit: DepthLimit, listed: Iterable[str] = (), ignored: Collection[str] = ()
) -> list[Finding]:
    """Return the findings in order. `listed` are types that a session had, though no file defines them."""
    found = [*_skipped(catalog), *_shadowed(catalog), *lint_chains.findings(catalog, limit)]
    fixes = _unknown_names(catalog, set(map(loose_name, listed)))
    for definition in catalog.types:
        if definition.path:
            found += [*_children(definition, fixes), *_model(definition, catalog), *_denials(definition, catalog)]
            found += [*lint_tools.findings(definition), *lint_keys.findings(definition)]
    # What a plugin's author might tidy up is of no use to the plugin's user.
    plugin_files = {definition.path for definition in catalog.types if definition.scope == "plugin"}
    found = [
        finding
        for finding in found
        if finding.path not in plugin_files or (finding.severity != "note" and finding.rule != "unknown-key")
    ]
    return in_order([finding for finding in found if finding.rule not in ignored])


def _skipped(catalog: Catalog) -> Iterator[Finding]:
    for file in (*catalog.settings.unreadable, *catalog.skipped):
        if file.meant_as_agent:
            yield Finding(
                rule="not-loaded",
                severity="error",
                message=f"Skipped, because {file.reason}.",
                fix=file.fix,
                agent=None,
                type=None,
                path=file.path,
                line=file.line,
            )


def _shadowed(catalog: Catalog) -> Iterator[Finding]:
    for loser in catalog.shadowed:
        winner = catalog.find(loser.name)
        assert winner is not None
        if loser.path is None:
            message = f"This replaces the built-in {loser.name}."
            yield at(winner, "name", "shadowed", message, "Rename it, unless that is the intent.")
        elif loser.source == winner.source:
            other = PurePath(winner.path or "").relative_to(winner.source).as_posix()
            message = f"{other} is also named {loser.name}, and its path sorts later, so this one is not used."
            yield at(loser, "name", "duplicate-name", message, "Rename or remove one.")
        else:
            message = f"Not used here: the {winner.scope} definition of {loser.name} comes first."
            yield at(loser, "name", "shadowed", message, "Rename one to have both.")


def _unknown_names(catalog: Catalog, known: set[str]) -> dict[str, str]:
    """Return each declared name that is no type's, with its fix."""
    declared = {name: None for definition in catalog.types for name in definition.declared or ()}
    unknown = [name for name in declared if catalog.find(name) is None and loose_name(name) not in known]
    names = [definition.name for definition in catalog.types]
    files = {loose_name(PurePath(file.path).stem): PurePath(file.path).name for file in reversed(catalog.skipped)}
    full_names = _by_ending(names)
    fixes = {}
    for number, name in enumerate(unknown):
        if file := files.get(loose_name(name)):
            fixes[name] = f"Mend {file}, which is not loaded."
            continue
        meant = full_names.get(name)
        if not meant and number * len(names) < _MAX_COMPARISONS:
            meant = _closest(name, names, cutoff=0.8)
        if meant:
            fixes[name] = f"Did you mean {meant}?"
        else:
            fixes[name] = f"Define {name}, or take it off the list."
    return fixes


def _by_ending(names: list[str]) -> dict[str, str]:
    """Map what follows each colon in a plugin's `plugin:folder:name` to the first such name."""
    full_names: dict[str, str] = {}
    for name in names:
        ending = name
        while ":" in ending:
            ending = ending.partition(":")[2]
            full_names.setdefault(ending, name)
    return full_names


def _closest(name: str, names: Iterable[str], cutoff: float) -> str | None:
    matches = get_close_matches(name, names, n=1, cutoff=cutoff)
    return matches[0] if matches else None


def _children(parent: AgentType, fixes: dict[str, str]) -> Iterator[Finding]:
    for name in parent.declared or ():
        if fix := fixes.get(name):
            yield at(parent, "tools", "unknown-child", f"No type is named {name}, so spawning it is refused.", fix)


def _model(definition: AgentType, catalog: Catalog) -> Iterator[Finding]:
    model = definition.model
    available = catalog.settings.available_models
    if model is None or model in (available or ()):
        return
    name = model_names.bare_name(model)
    if not (name in model_names.ALIASES or name.startswith("arn:") or prices.is_claude_model(name)):
        close = model_names.family(name) or _closest(name, model_names.ALIASES, cutoff=0.6)
        fix = f"Did you mean {close}?" if close else "Use opus, sonnet, haiku, fable, inherit or a full model id."
        yield at(
            definition, "model", "unknown-model", f"{model} is no alias, and no Claude model that agenttop knows.", fix
        )
    elif not model_names.is_available(model, available):
        message = f"{model} is not in availableModels ({', '.join(available or ()) or 'empty'}), which binds subagents."
        yield at(definition, "model", "model-not-available", message, "Choose an available model, or add this one.")


def _denials(definition: AgentType, catalog: Catalog) -> Iterator[Finding]:
    if definition.cancels_spawning:
        message = (
            f"disallowedTools: {definition.cancels_spawning} takes away the whole Agent tool: this type cannot spawn."
        )
        fix = "Remove the entry. To block one type, put Agent(name) under permissions.deny in settings."
        yield at(definition, "disallowedTools", "deny-removes-spawning", message, fix)
    deniers = {name: catalog.settings.denying_file(name) for name in definition.declared or ()}
    denied = {name: path for name, path in deniers.items() if path}
    if denied:
        message = f"permissions.deny in {PurePath(min(denied.values())).name} refuses {', '.join(denied)}."
        yield at(
            definition, "tools", "deny-removes-spawning", message, "Lift the denial, or take the name off the list."
        )
