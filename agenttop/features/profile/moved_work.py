"""This module turns the changes that move work between agents, `inline` and `delegate`, into courses for the replay."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.context_window import chosen_window
from agenttop.cost.model_names import bare_name
from agenttop.features.profile.change_scope import AS_IT_WAS, ChangeScope, RunKey, Variants
from agenttop.features.profile.changes import CannotForecast, Change
from agenttop.features.profile.course import Course
from agenttop.features.profile.delegate import LONG_ANSWER_TOKENS, SHORT_ANSWER_TOKENS, Reader, delegate, setup_of
from agenttop.features.profile.inline import can_be_a_guest, guests_of, inline
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_cost import turns_of
from agenttop.features.profile.stretches import Stretch, stretches_of
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.types import MODEL_VARIABLE, AgentType, Catalog, loose_name
from agenttop.text import words


class Delegation(NamedTuple):
    """A delegation is one agent's long stretches of reading, and its course without them."""

    session: Session
    agent: Agent
    stretches: list[Stretch]
    reader: Reader
    course: Course

    @property
    def key(self) -> RunKey:
        return RunKey(self.session.path, self.agent.id)


class MovedWork:
    """This gives courses to the agents of some sessions. It leaves what it assumes in the scope's notes."""

    def __init__(self, sessions: Sequence[Session], catalog: Catalog, profiler: Profiler, scope: ChangeScope) -> None:
        self.has_many_sessions = len(sessions) > 1
        self._sessions = sessions
        self._catalog = catalog
        self._profiler = profiler
        self._scope = scope
        self._delegations: dict[tuple[Change, int], list[Delegation]] = {}
        self._stretches: dict[RunKey, list[Stretch]] = {}

    def add_courses(self, changes: Sequence[Change], variants: Variants, long_answers: bool) -> bool:
        """Add the courses that the changes lead to, and say whether all fit their windows. Or raise CannotForecast."""
        fits = True
        if inlined := [change for change in changes if change.key == "inline"]:
            for session in self._sessions:
                fits &= self._inline(session, inlined, variants)
        if not fits:
            self._scope.note("The work would not have fitted in the parent's window. It is priced as if it had.")
        for change in changes:
            if change.key == "delegate":
                self._delegate(change, variants, LONG_ANSWER_TOKENS if long_answers else SHORT_ANSWER_TOKENS)
        return fits

    def _inline(self, session: Session, changes: list[Change], variants: Variants) -> bool:
        def is_guest(agent: Agent) -> bool:
            return can_be_a_guest(agent) and any(change.names(agent) for change in changes) and bool(turns_of(agent))

        fits = True
        for host in session.agents.values():
            if not host.children or is_guest(host) or not turns_of(host):
                continue
            guests = guests_of(session, host, is_guest)
            if not guests:
                continue
            inlined = inline(host, guests, self._profiler, chosen_window(host, self._catalog))
            compacts_sooner = variants.get(RunKey(session.path, host.id), AS_IT_WAS).window is not None
            fits &= inlined.fits or compacts_sooner
            for agent_id, course in inlined.courses.items():
                _give_course(variants, RunKey(session.path, agent_id), course)
        return fits

    def _delegate(self, change: Change, variants: Variants, answer_tokens: int) -> None:
        delegations = self.delegations(change, answer_tokens)
        for delegation in delegations:
            _give_course(variants, delegation.key, delegation.course)
        count = sum([len(delegation.stretches) for delegation in delegations])
        if not count:
            self._scope.note(f"{change} changes nothing: {change.type} had no long stretch of reading.")
            return
        models = sorted({turns[0].like.model for each in delegations for turns in each.course.spawned})
        self._scope.note(
            f"Reading moves to {words.plural(count, 'subagent')} on {', '.join(models)}. "
            f"Each is taken to answer in {answer_tokens:,} tokens, and the parent to need no more."
        )

    def delegations(self, change: Change, answer_tokens: int = SHORT_ANSWER_TOKENS) -> list[Delegation]:
        """Return what a `delegate` change does to each agent that it reaches, or raise CannotForecast."""
        key = (change, answer_tokens)
        if key not in self._delegations:
            self._delegations[key] = list(self._find_delegations(change, self._reader(change.value, answer_tokens)))
        return self._delegations[key]

    def _find_delegations(self, change: Change, reader: Reader) -> Iterator[Delegation]:
        for session in self._sessions:
            for agent in session.agents.values():
                if not agent.work.requests or not change.names(agent):
                    continue
                layout = self._profiler.layout(agent)
                key = RunKey(session.path, agent.id)
                if key not in self._stretches:
                    self._stretches[key] = stretches_of(agent, layout, self._profiler.commands_at)
                if stretches := self._stretches[key]:
                    yield Delegation(session, agent, stretches, reader, delegate(layout, stretches, reader))

    def _reader(self, name: str, answer_tokens: int) -> Reader:
        past_runs = [
            agent
            for session in self._sessions
            for agent in session.subagents
            if agent.work.models and loose_name(agent.type or "") == loose_name(name)
        ]
        definition = self._catalog.find(name)
        if definition is None and not past_runs:
            raise CannotForecast(f"no agent type {name!r} is defined here, and none ran")
        definition = definition or AgentType(name=name, description="", scope="session")
        model = self._model_of(definition, past_runs)
        return Reader(model=model, setup=setup_of(definition, past_runs), answer_tokens=answer_tokens)

    def _model_of(self, definition: AgentType, past_runs: list[Agent]) -> str | None:
        """Return the model that the type would run on, or None for its parent's."""
        settings = self._catalog.settings
        named = definition.model
        variable = settings.env.get(MODEL_VARIABLE)
        if variable and (settings.forces_model or not named):
            named = variable.value
        if not named and not definition.path:  # We cannot see what a built-in type names, but only what it ran on.
            return next((agent.work.models[0] for agent in reversed(past_runs) if not agent.asked_model), None)
        if not named or bare_name(named) == "inherit":
            return None
        meaning = self._scope.aliases.meaning_of(named)
        if not meaning.is_priced:
            raise CannotForecast(f"no price is known for {meaning.model!r}, on which {definition.name} runs")
        return meaning.model


def _give_course(variants: Variants, key: RunKey, course: Course) -> None:
    variant = variants.get(key, AS_IT_WAS)
    if variant.course:
        raise CannotForecast("two of these changes rearrange the same agent's context; ask about one at a time")
    variants[key] = replace(variant, course=course)
