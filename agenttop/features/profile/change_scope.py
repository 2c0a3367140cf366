"""This module works out which agents of a run some changes would have reached, and what would differ for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.tools import GIVEN_ANYWAY
from agenttop.cost.prices import Prices
from agenttop.cost.tokeniser import token_growth
from agenttop.features.profile.aliases import Aliases
from agenttop.features.profile.changes import EVERY_SUBAGENT, CannotForecast, Change
from agenttop.features.profile.course import Course
from agenttop.model.agent import MAIN, Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.types import MODEL_VARIABLE, Catalog, tool_of

_MOST_TYPES_NAMED = 12


class Variant(Record, frozen=True, kw_only=True):
    """A variant is what would be otherwise for one agent. A field that has its default stays as it was."""

    model: str | None = None
    lifetime: str | None = None
    tools: frozenset[str] | None = None
    omits_instructions: bool = False
    course: Course | None = None
    window: int | None = None  # Its `autoCompactWindow`, which `WhatIf` turns into a course.

    @property
    def changes_setup(self) -> bool:
        return self.tools is not None or self.omits_instructions


class RunKey(NamedTuple):
    """This names one agent among those of several sessions."""

    session_path: str
    agent_id: str


class _AgentInSession(NamedTuple):
    """A run is an agent that made requests, with its session."""

    session: Session
    agent: Agent


AS_IT_WAS = Variant()
Variants = dict[RunKey, Variant]


class ChangeScope:
    """This turns changes into variants. Where a change has no effect, or would alter the work, `notes` says so."""

    def __init__(self, sessions: Sequence[Session], catalog: Catalog, prices: Prices) -> None:
        self._catalog = catalog
        self._runs_by_type: dict[tuple[str | None, bool], list[_AgentInSession]] = {}
        self._unrecorded: list[Agent] = []  # These ran, but their transcripts are missing.
        for session in sessions:
            for agent in session.agents.values():
                if agent.work.requests:
                    is_main = agent.parent is None
                    self._runs_by_type.setdefault((agent.type, is_main), []).append(_AgentInSession(session, agent))
                elif agent.ran and agent.own.lower_bound:
                    self._unrecorded.append(agent)
        agents = [run.agent for runs in self._runs_by_type.values() for run in runs]
        last_at = max((session.last_at or 0 for session in sessions), default=0)
        self.aliases = Aliases(agents, catalog, prices, last_at)
        # These two are about the latest call of `variants`.
        self.notes: list[str] = []
        self._variants: Variants = {}

    def variants(self, changes: Sequence[Change]) -> Variants:
        """Return a variant for each agent that the changes reach, or raise CannotForecast."""
        self.notes = []
        self._variants = {}
        for change in changes:
            runs = self._runs_named_by(change)
            match change.key:
                case "model":
                    self._change_model(change, runs, [other for other in changes if other.key == "model"])
                case "cacheTtl":
                    self._change_lifetime(change, runs, changes)
                case "tools":
                    self._change_tools(change, runs)
                case "omitClaudeMd":
                    self._note_if_in_no_file(change)
                    self._vary(runs, omits_instructions=True)
                case "autoCompactWindow":
                    self._change_window(change, runs, changes)
                case "inline":  # `MovedWork` makes the variants for this, and for "delegate".
                    self._note_unrecorded(change)
        return self._variants

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _vary(self, runs: list[_AgentInSession], **fields: object) -> None:
        """Set these fields in each run's variant."""
        for session, agent in runs:
            key = RunKey(session.path, agent.id)
            self._variants[key] = replace(self._variants.get(key, AS_IT_WAS), **fields)

    def _runs_named_by(self, change: Change) -> list[_AgentInSession]:
        runs = []
        for runs_of_type in self._runs_by_type.values():
            if change.names(runs_of_type[0].agent):
                runs += runs_of_type
        if not runs and any(map(change.names, self._unrecorded)):
            raise CannotForecast(f"{change.type} ran, but its requests are not on record")
        if not runs:
            ran = ", ".join(sorted({name for name, _ in self._runs_by_type if name})[:_MOST_TYPES_NAMED])
            raise CannotForecast(f"no agent of type {change.type!r} ran; those that did are {ran or 'none'}")
        if all(run.agent.own.unpriced and not run.agent.own.priced for run in runs):
            raise CannotForecast(f"no price is known for {runs[0].agent.work.models[0]}, on which {change.type} ran")
        return runs

    def _note_unrecorded(self, change: Change) -> None:
        if count := sum(map(change.names, self._unrecorded)):
            self.note(f"{change} leaves out {count} of the runs, whose requests are not on record.")

    def _note_if_in_no_file(self, change: Change) -> None:
        if not change.is_to_a_definition:
            self.note(f"No one file makes the change {change}: it takes a definition.")

    def _change_tools(self, change: Change, runs: list[_AgentInSession]) -> None:
        self._note_if_in_no_file(change)
        used = {tool_of(tool) for run in runs for tool in run.agent.work.tools}
        lacking = used - change.tools - set(GIVEN_ANYWAY)
        if lacking:
            self.note(f"{change.type} used {', '.join(sorted(lacking))}, so its work would differ.")
        self._vary(runs, tools=change.tools)

    def _change_lifetime(self, change: Change, runs: list[_AgentInSession], changes: Sequence[Change]) -> None:
        """A variable comes before a setting, and a setting before a definition."""
        for other in changes:
            if change.is_to_a_definition and other.type == EVERY_SUBAGENT and other.key == "cacheTtl":
                self.note(f"{change} changes nothing: the setting behind {other} comes first.")
                return
        settings = self._catalog.settings
        rule = settings.lifetime_rule(is_main=runs[0].agent.parent is None)
        if rule:
            name, setting = rule
            if change.is_to_a_definition or name in settings.env:
                self.note(f"{change} changes nothing: {name} in {setting.path} comes first.")
                return
        self._vary(runs, lifetime=change.value)

    def _change_window(self, change: Change, runs: list[_AgentInSession], changes: Sequence[Change]) -> None:
        """The change for `main` is the setting, which also reaches each subagent that has no window of its own."""
        if change.type != MAIN:
            self._note_if_in_no_file(change)
        elif fixed_in := self._catalog.settings.window_fixed_in:
            self.note(f"{change} changes nothing: the window in {fixed_in} comes first.")
            return
        else:
            runs = []
            for runs_of_type in self._runs_by_type.values():
                if not self._has_own_window(runs_of_type[0].agent, changes):
                    runs += runs_of_type
        self._vary(runs, window=int(change.value))

    def _has_own_window(self, agent: Agent, changes: Sequence[Change]) -> bool:
        if agent.parent is None:
            return False
        definition = self._catalog.find(agent.type or "")
        if definition and definition.compact_window:
            return True
        return any(change.key == "autoCompactWindow" and change.names(agent) for change in changes)

    def _change_model(self, change: Change, runs: list[_AgentInSession], model_changes: Sequence[Change]) -> None:
        named = None if change.is_inherit else self._model_named(change.value)
        for run in runs:
            if run.agent.parent and self._catalog.settings.forces_model:
                self.note(f"{change} changes nothing: {MODEL_VARIABLE} is forced.")
            elif run.agent.asked_model:
                self.note(f"Where the call named a model for {change.type}, that comes first.")
            else:
                self._move_with_heirs(run, named or self._parents_model(run), model_changes)

    def _parents_model(self, run: _AgentInSession) -> str | None:
        latest = run.session.agents[run.agent.parent or run.agent.id].work.latest
        if latest is None or not latest.model:
            return None
        self.note(f"inherit is taken to be {latest.model}, on which the parent ran.")
        return latest.model

    def _move_with_heirs(self, run: _AgentInSession, model: str | None, model_changes: Sequence[Change]) -> None:
        """Move the agent to the model, and with it all those below it that inherit its model."""
        heirs = [run.agent]
        while heirs:
            heir = heirs.pop()
            if model:
                self._note_tokeniser(heir, model)
            self._vary([_AgentInSession(run.session, heir)], model=model)
            heirs += [child for child in run.session.children(heir) if self._inherits(child, heir, model_changes)]

    def _model_named(self, name: str) -> str:
        meaning = self.aliases.meaning_of(name)
        assumption = f"{name} is taken to be {meaning.model}, {meaning.evidence}"
        if not meaning.is_priced:
            message = f"no price is known for the model {meaning.model!r}"
            raise CannotForecast(f"{message}: {assumption}" if meaning.evidence else message)
        if meaning.evidence:
            self.note(f"{assumption}.")
        return meaning.model

    def _note_tokeniser(self, agent: Agent, model: str) -> None:
        for ran in agent.work.models:
            growth = token_growth(ran, model)
            if growth > 1:
                self.note(f"{model} makes about {growth - 1:.0%} more tokens of the same text. That is included.")
            elif growth < 1:
                self.note(f"{model} may make about {1 - growth:.0%} fewer tokens, which would save more.")

    def _inherits(self, child: Agent, parent: Agent, model_changes: Sequence[Change]) -> bool:
        """Say whether the child would follow its parent to another model."""
        if not child.asked_model:
            for change in reversed(model_changes):
                if change.names(child):
                    return change.is_inherit
        if not child.work.models or child.work.models[0] not in parent.work.models:
            return False
        if child.kind == "fork":
            return True
        settings = self._catalog.settings
        if settings.forces_model:
            return False
        definition = self._catalog.find(child.type or "")
        chosen = child.asked_model or (definition.model if definition else None)
        if chosen:
            return chosen == "inherit"
        return MODEL_VARIABLE not in settings.env
