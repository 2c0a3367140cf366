"""Faults in a project's definitions, found before a run pays for them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from pathlib import PurePath

from agenttop.cost import model_names, prices
from agenttop.features.planning import lint_chains, lint_keys, lint_tools
from agenttop.features.planning.lint_chains import at
from agenttop.model.finding import Finding, in_order
from agenttop.model.types import AgentType, Catalog, DepthLimit, loose

_MAX_COMPARISONS = 10_000  # Of names, in search of the one that was meant.


def lint(
    catalog: Catalog, limit: DepthLimit, listed: Iterable[str] = (), ignored: Collection[str] = ()
) -> list[Finding]:
    """`listed` are types that a session had, though no file defines them."""
    found = [*_skipped(catalog), *_shadowed(catalog), *lint_chains.findings(catalog, limit)]
    fixes = _unknown_names(catalog, set(map(loose, listed)))
    for each in catalog.types:
        if each.path:
            found += [*_children(each, fixes), *_model(each, catalog), *_denials(each, catalog)]
            found += [*lint_tools.findings(each), *lint_keys.findings(each)]
    # What a plugin's author might tidy up is of no use to the plugin's user.
    theirs = {each.path for each in catalog.types if each.scope == "plugin"}
    found = [f for f in found if f.path not in theirs or (f.severity != "note" and f.rule != "unknown-key")]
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
    """Each declared name that is no type's, with its fix."""
    declared = {name: None for each in catalog.types for name in each.declared or ()}
    unknown = [name for name in declared if catalog.find(name) is None and loose(name) not in known]
    names = [each.name for each in catalog.types]
    files = {loose(PurePath(file.path).stem): PurePath(file.path).name for file in reversed(catalog.skipped)}
    endings = {name[index + 1 :]: name for name in reversed(names) for index, mark in enumerate(name) if mark == ":"}
    fixes = {}
    for number, name in enumerate(unknown):
        compared = names if number * len(names) < _MAX_COMPARISONS else []
        if file := files.get(loose(name)):
            fixes[name] = f"Mend {file}, which is not loaded."
        elif close := endings.get(name) or next(iter(get_close_matches(name, compared, 1, 0.8)), None):
            fixes[name] = f"Did you mean {close}?"
        else:
            fixes[name] = f"Define {name}, or take it off the list."
    return fixes


def _children(parent: AgentType, fixes: dict[str, str]) -> Iterator[Finding]:
    for name in parent.declared or ():
        if fix := fixes.get(name):
            yield at(parent, "tools", "unknown-child", f"No type is named {name}, so spawning it is refused.", fix)


def _model(each: AgentType, catalog: Catalog) -> Iterator[Finding]:
    model, available = each.model, catalog.settings.available_models
    if model is None or model in (available or ()):
        return
    name = model_names.bare(model)
    if not (name in model_names.ALIASES or name.startswith("arn:") or prices.is_claude_model(name)):
        close = model_names.family(name) or next(iter(get_close_matches(name, model_names.ALIASES, 1)), None)
        fix = f"Did you mean {close}?" if close else "Use opus, sonnet, haiku, fable, inherit or a full model id."
        yield at(each, "model", "unknown-model", f"{model} is no alias, and no Claude model that agenttop knows.", fix)
    elif not model_names.is_available(model, available):
        message = f"{model} is not in availableModels ({', '.join(available or ()) or 'empty'}), which binds subagents."
        yield at(each, "model", "model-not-available", message, "Choose an available model, or add this one.")


def _denials(each: AgentType, catalog: Catalog) -> Iterator[Finding]:
    if each.cancels_spawning:
        message = f"disallowedTools: {each.cancels_spawning} takes away the whole Agent tool: this type cannot spawn."
        fix = "Remove the entry. To block one type, put Agent(name) under permissions.deny in settings."
        yield at(each, "disallowedTools", "deny-removes-spawning", message, fix)
    if denied := {name: path for name in each.declared or () if (path := catalog.settings.denier(name))}:
        message = f"permissions.deny in {PurePath(min(denied.values())).name} refuses {', '.join(denied)}."
        yield at(each, "tools", "deny-removes-spawning", message, "Lift the denial, or take the name off the list.")
