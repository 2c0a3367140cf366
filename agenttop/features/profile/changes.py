"""A change to a definition or setting, and which agents of a run it would have reached."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from typing import Literal, get_args

from msgspec.structs import replace

from agenttop.claude.tools import GIVEN_ANYWAY
from agenttop.cost.prices import Prices
from agenttop.cost.tokeniser import token_growth
from agenttop.features.profile.aliases import Aliases
from agenttop.model.agent import MAIN, Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.types import MODEL_VARIABLE, AgentType, Catalog, loose, tool_of

Key = Literal["model", "cacheTtl", "tools", "omitClaudeMd"]
EVERY_SUBAGENT = "*"
FORMS = "TYPE.model=sonnet, TYPE.cacheTtl=1h, TYPE.tools=Agent,Read or TYPE.omitClaudeMd=true"

_VALUES = {"cacheTtl": ("5m", "1h"), "omitClaudeMd": ("true",)}


class CannotForecast(Exception):
    """The message names the cause."""


class Change(Record, frozen=True, kw_only=True):
    type: str
    key: Key
    value: str

    def __str__(self) -> str:
        return f"{self.type}.{self.key}={self.value}"

    @classmethod
    def parse(cls, text: str) -> Change:
        """Raises ValueError."""
        name, _, value = text.partition("=")
        kind, _, word = name.strip().replace(".experimental.", ".").rpartition(".")
        key = next((each for each in get_args(Key) if each.lower() == word.lower()), None)
        if not (kind and key and (value := value.strip())):
            raise ValueError(f"{text!r} is none of {FORMS}")
        if key in _VALUES and (value := value.lower()) not in _VALUES[key]:
            raise ValueError(f"{key} must be {' or '.join(_VALUES[key])}")
        change = cls(type=kind, key=key, value=value)
        if key == "tools" and (value == "*" or not change.tools):
            raise ValueError("name the tools: a transcript does not tell what * would hold")
        return change

    @property
    def tools(self) -> frozenset[str]:
        return frozenset(map(tool_of, re.findall(r"[^\s,]+", re.sub(r"\([^)]*\)", "", self.value))))

    def names(self, agent: Agent) -> bool:
        if self.type == EVERY_SUBAGENT:
            return agent.parent is not None
        return loose(self.type) == loose(agent.type or "") or (self.type == MAIN and agent.parent is None)


class Variant(Record, frozen=True, kw_only=True):
    """What would be otherwise for one agent."""

    model: str | None = None
    lifetime: str | None = None
    tools: frozenset[str] | None = None
    omits_instructions: bool = False

    @property
    def changes_setup(self) -> bool:
        return self.tools is not None or self.omits_instructions


AS_IT_WAS = Variant()
Variants = dict[tuple[str, str], Variant]  # By session and agent.


class ChangeScope:
    """Which agents a change reaches. Where it does not, or would change the work, `notes` says so."""

    def __init__(self, sessions: Sequence[Session], catalog: Catalog, prices: Prices) -> None:
        self.notes: dict[str, None] = {}
        self._catalog = catalog
        self._runs: dict[tuple[str | None, bool], list[tuple[Session, Agent]]] = {}
        for session in sessions:
            for agent in session.agents.values():
                if agent.work.requests:
                    self._runs.setdefault((agent.type, agent.parent is None), []).append((session, agent))
        agents = (agent for runs in self._runs.values() for _, agent in runs)
        last_at = max((session.last_at or 0 for session in sessions), default=0)
        self.aliases = Aliases(agents, catalog, prices, last_at)

    def variants(self, changes: Sequence[Change]) -> Variants:
        """Raises CannotForecast."""
        found: Variants = {}
        self.notes = {}
        for change in changes:
            if not (runs := [run for its in self._runs.values() if change.names(its[0][1]) for run in its]):
                ran = ", ".join(sorted({name for name, _ in self._runs if name})[:12])
                raise CannotForecast(f"no agent of type {change.type!r} ran; those that did are {ran or 'none'}")
            if all(agent.own.unpriced and not agent.own.priced for _, agent in runs):
                raise CannotForecast(f"no price is known for {runs[0][1].work.models[0]}, on which {change.type} ran")
            for key, fields in self._effects(change, runs, changes):
                found[key] = replace(found.get(key, AS_IT_WAS), **fields)
        return found

    def _effects(
        self, change: Change, runs: list[tuple[Session, Agent]], changes: Sequence[Change]
    ) -> Iterator[tuple[tuple[str, str], dict[str, object]]]:
        if change.key == "model":
            yield from self._model_effects(change, runs, [each for each in changes if each.key == "model"])
            return
        if change.key != "cacheTtl" and change.type in (MAIN, EVERY_SUBAGENT):
            self.notes[f"No one file makes the change {change}: it takes a definition."] = None
        fields: dict[str, object] = {"omits_instructions": True}
        if change.key == "tools":
            fields, used = {"tools": change.tools}, {tool for _, agent in runs for tool in agent.work.tools}
            if lacking := set(map(tool_of, used)) - change.tools - {*GIVEN_ANYWAY}:
                self.notes[f"{change.type} used {', '.join(sorted(lacking))}, so its work would differ."] = None
        elif change.key == "cacheTtl":
            fields, rule = {"lifetime": change.value}, self._catalog.settings.lifetime_rule(runs[0][1].parent is None)
            setting = next((each for each in changes if (each.type, each.key) == (EVERY_SUBAGENT, "cacheTtl")), None)
            if setting and change.type not in (MAIN, EVERY_SUBAGENT):
                self.notes[f"{change} changes nothing: the setting behind {setting} comes first."] = None
                return
            if rule and (change.type not in (MAIN, EVERY_SUBAGENT) or rule[0] in self._catalog.settings.env):
                self.notes[f"{change} changes nothing: {rule[0]} in {rule[1].path} comes first."] = None
                return
        yield from (((session.path, agent.id), fields) for session, agent in runs)

    def _model_effects(
        self, change: Change, runs: list[tuple[Session, Agent]], changes: Sequence[Change]
    ) -> Iterator[tuple[tuple[str, str], dict[str, object]]]:
        inherits = change.value.lower() == "inherit"
        named = None if inherits else self._model_named(change.value)
        for session, agent in runs:
            if agent.parent and self._catalog.settings.forces_model:
                self.notes[f"{change} changes nothing: {MODEL_VARIABLE} is forced."] = None
            elif agent.asked_model:
                self.notes[f"Where the call named a model for {change.type}, that comes first."] = None
            else:
                above = session.agents[agent.parent or agent.id].work.latest
                model = named or (above.model if above else None)
                if inherits and model:
                    self.notes[f"inherit is taken to be {model}, on which the parent ran."] = None
                heirs = [agent]
                while heirs:
                    heir = heirs.pop()
                    if model:
                        self._note_tokeniser(heir, model)
                    yield (session.path, heir.id), {"model": model}
                    heirs += (child for child in session.children(heir) if self._inherits(child, heir, changes))

    def _model_named(self, name: str) -> str:
        meaning = self.aliases.meaning_of(name)
        assumption = f"{name} is taken to be {meaning.model}, {meaning.evidence}"
        if not meaning.is_priced:
            message = f"no price is known for the model {meaning.model!r}"
            raise CannotForecast(f"{message}: {assumption}" if meaning.evidence else message)
        if meaning.evidence:
            self.notes[f"{assumption}."] = None
        return meaning.model

    def _note_tokeniser(self, agent: Agent, model: str) -> None:
        for ran in agent.work.models:
            growth = token_growth(ran, model)
            if growth > 1:
                self.notes[f"{model} makes about {growth - 1:.0%} more tokens of the same text. That is included."] = (
                    None
                )
            elif growth < 1:
                self.notes[f"{model} may make about {1 - growth:.0%} fewer tokens, which would save more."] = None

    def _inherits(self, child: Agent, parent: Agent, changes: Sequence[Change]) -> bool:
        if named := [change for change in changes if change.names(child) and not child.asked_model]:
            return named[-1].value.lower() == "inherit"
        definition, settings = self._catalog.find(child.type or ""), self._catalog.settings
        chosen = child.asked_model or (definition and definition.model)
        is_open = chosen == "inherit" or not (chosen or MODEL_VARIABLE in settings.env)
        is_alike = bool(child.work.models) and child.work.models[0] in parent.work.models
        return is_alike and (child.kind == "fork" or (is_open and not settings.forces_model))


def file_for(change: Change, catalog: Catalog) -> str | None:
    """Where the user would make it. None if that is not theirs to change, or a variable comes first."""
    settings = catalog.settings
    if change.type not in (MAIN, EVERY_SUBAGENT):
        found = catalog.find(change.type)
        return found.path if found and found.scope in ("project", "user") else None
    key, setting = settings.lifetime_rule(change.type == MAIN) or ("", None)
    if change.key != "cacheTtl" or key in settings.env or (setting and setting.path in settings.managed_files):
        return None
    return setting.path if setting and setting.path != settings.user_file else settings.local_file or None


def entries_for(tools: Set[str], definition: AgentType | None) -> list[str]:
    """An entry such as `Agent(a, b)` stays as it is."""
    kept = [entry for entry in (definition and definition.tools) or () if tool_of(entry) in tools]
    return [*kept, *sorted(tools - set(map(tool_of, kept)))]
