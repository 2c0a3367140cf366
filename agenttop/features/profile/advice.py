"""This module searches the changes that a user could make, and keeps those that pay.

Each search proposes changes of one kind, `WhatIf` prices them, and `Advisor.advice` chooses among them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from agenttop.cost.model_names import FAMILIES, family, is_available, may_be_same
from agenttop.features.profile.changes import EVERY_SUBAGENT, Change, editable_definition, file_for
from agenttop.features.profile.fewer_tools import fewer_tools
from agenttop.features.profile.misses import lifetime_of
from agenttop.features.profile.moved_work_advice import delegations, inlinings
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_cost import MILLION
from agenttop.features.profile.savings import EditableType, Saving
from agenttop.features.profile.smaller_window import smaller_windows
from agenttop.features.profile.what_if import WhatIf
from agenttop.model.agent import MAIN, Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.workers import is_long_work, run_aside

_LEAST_SHARE = 0.01  # A saving below this share of the run's cost is within a forecast's error.
_LEAST_DOLLARS = 1e-4
_MOST_TYPES = 12  # The costliest are searched.
_NEXT_CHEAPER_FAMILY = dict(zip(FAMILIES[1:], FAMILIES, strict=False))


class Advice(Record, frozen=True, kw_only=True):
    """Advice is the changes that would have made some sessions cheaper."""

    savings: list[Saving] = []  # The largest comes first.
    together: float = 0.0  # What those for the same work save, if all are made.
    together_points: float | None = None  # What they save of the five-hour limit, where that is known.

    def with_points(self, weight: float | None) -> Advice:
        """Return the advice with its savings in points too, at so many a dollar."""
        if not weight:
            return self
        savings = [replace(saving, points=saving.saves * weight) for saving in self.savings]
        return replace(self, savings=savings, together_points=self.together * weight)


class Advisor:
    """This works out the advice for some sessions of one project."""

    def __init__(self, sessions: Sequence[Session], catalog: Catalog, profiler: Profiler) -> None:
        self._catalog = catalog
        self._profiler = profiler
        self._what_if = WhatIf(sessions, catalog, profiler)
        self._agents = [agent for session in sessions for agent in session.agents.values() if agent.work.requests]
        self._types = _costliest_editable_types(self._agents, catalog)

    def advice(
        self, cost: float, others: Callable[[], Iterable[Session]], meanwhile: Callable[[], object] = lambda: None
    ) -> Advice:
        """`others` gives the project's other sessions. It is called only if a shorter list of tools would pay.

        `meanwhile` is other work of the caller's, which is done while other processes search.
        """
        least = max(cost * _LEAST_SHARE, _LEAST_DOLLARS)
        is_long = is_long_work(self._agents)
        if is_long:
            self._what_if.prepare()
        with (
            run_aside(self._of_windows, list[Saving], is_long) as wait_for_windows,
            run_aside(lambda: self._of_moved_work_and_models(least), list[Saving], is_long) as wait_for_the_rest,
        ):
            lifetimes = self._in_files([*self._lifetimes_in_definitions(), *self._lifetimes_in_settings()])
            same_work = self._compatible(lifetimes, least)
            tool_lists = fewer_tools(self._types, self._what_if, self._profiler, self._catalog, others, least)
            savings = [*same_work, *self._compatible(tool_lists, least)]
            meanwhile()
            savings += [*wait_for_windows(), *wait_for_the_rest()]
        return Advice(
            savings=_largest_first(saving for saving in savings if saving.saves >= least),
            together=self._saved_together(same_work),
        )

    def _of_windows(self) -> list[Saving]:
        return list(smaller_windows(self._agents, self._types, self._what_if, self._catalog))

    def _of_moved_work_and_models(self, least: float) -> list[Saving]:
        return [
            *delegations(self._types, self._what_if, self._profiler, least),
            *inlinings(self._agents, self._what_if),
            *self._in_files(self._models_and_instructions()),
            *self._in_no_file(self._cheaper_models()),
        ]

    def _compatible(self, candidates: Iterable[Saving], least: float) -> list[Saving]:
        """Return the largest savings that can be made side by side."""
        chosen: list[Saving] = []
        for saving in _largest_first(candidates):
            already_set = {(change.type, change.key) for change in _changes_of(chosen)}
            if saving.saves < least or any((change.type, change.key) in already_set for change in saving.changes):
                continue
            # One change can take away what another would save.
            gain = self._saved_together([*chosen, saving]) - self._saved_together(chosen)
            if gain >= least / 2:
                chosen.append(saving)
        return chosen

    def _saved_together(self, savings: list[Saving]) -> float:
        if not savings:
            return 0.0
        return self._what_if.saves(_changes_of(savings))

    def _in_files(self, changes: Iterable[Change]) -> Iterator[Saving]:
        """Price those of the changes that the user can make in a file."""
        for change in changes:
            if path := file_for(change, self._catalog):
                yield self._saving(change, path)

    def _in_no_file(self, changes: Iterable[Change]) -> Iterator[Saving]:
        """Price those of the changes that only a command or a spawn can make."""
        for change in changes:
            if file_for(change, self._catalog) is None:
                yield self._saving(change, path="")

    def _saving(self, change: Change, path: str) -> Saving:
        model = self._what_if.model_meant_by(change.value) if change.key == "model" else None
        return Saving(changes=(change,), paths=(path,), saves=self._what_if.saves((change,)), model=model)

    def _lifetimes_in_definitions(self) -> Iterator[Change]:
        if self._catalog.settings.lifetime_rule(is_main=False):
            return  # A setting comes before any definition.
        for editable in self._types:
            configured = editable.definition.options.get("experimental.cacheTtl")
            yield from self._other_lifetime(editable.definition.name, editable.agents, configured)

    def _lifetimes_in_settings(self) -> Iterator[Change]:
        mains = [agent for agent in self._agents if agent.parent is None]
        yield from self._other_lifetime(MAIN, mains, self._lifetime_setting(is_main=True))

        subagents = [agent for agent in self._agents if agent.parent is not None]
        configured = self._lifetime_setting(is_main=False)
        if configured is None:  # A new setting is only for subagents whose definitions cannot say it.
            defined = {id(agent) for editable in self._types for agent in editable.agents}
            subagents = [agent for agent in subagents if id(agent) not in defined]
        yield from self._other_lifetime(EVERY_SUBAGENT, subagents, configured)

    def _lifetime_setting(self, is_main: bool) -> str | None:
        rule = self._catalog.settings.lifetime_rule(is_main)
        if rule is None:
            return None
        _, setting = rule
        return setting.value

    def _other_lifetime(self, name: str, agents: list[Agent], configured: str | None) -> Iterator[Change]:
        """Propose the lifetime that the agents did not have.

        Nothing is proposed if what is configured is not what last ran: it has been changed since, or the shell
        overrides it.
        """
        last_ran = _latest_lifetime(agents)
        if configured == "1h":
            if last_ran == "1h":
                yield Change(type=name, key="cacheTtl", value="5m")
        elif last_ran == "5m" and any(sample.miss for agent in agents for sample in self._profiler.samples(agent)):
            yield Change(type=name, key="cacheTtl", value="1h")

    def _models_and_instructions(self) -> Iterator[Change]:
        """Propose a cheaper model, and no CLAUDE.md, for each type that the user can edit."""
        for editable in self._types:
            definition = editable.definition
            model = editable.agents[0].work.models[0]
            cheaper = self._cheaper_than(model)
            if cheaper and may_be_same(definition.model or "", model):
                yield Change(type=definition.name, key="model", value=cheaper)
            if not definition.omits_claude_md and any(agent.work.has_instructions for agent in editable.agents):
                yield Change(type=definition.name, key="omitClaudeMd", value="true")

    def _cheaper_models(self) -> Iterator[Change]:
        """Propose a cheaper model for any type, since most runs have only the main conversation and built-in types."""
        spent_by_model: dict[str, Counter[str]] = defaultdict(Counter)
        for agent in self._agents:
            if agent.parent is None:
                name = MAIN
            elif agent.kind == "subagent" and agent.type:
                name = agent.type
            else:
                continue
            spent_by_model[name][agent.work.models[0]] += round(agent.own.priced * MILLION)
        for name in sorted(spent_by_model, key=lambda name: -spent_by_model[name].total())[:_MOST_TYPES]:
            costliest_model, _ = spent_by_model[name].most_common(1)[0]
            cheaper = self._cheaper_than(costliest_model)
            puts_main_on_the_smallest = name == MAIN and cheaper == FAMILIES[0]
            if cheaper and not puts_main_on_the_smallest:
                yield Change(type=name, key="model", value=cheaper)

    def _cheaper_than(self, model: str) -> str | None:
        cheaper = _NEXT_CHEAPER_FAMILY.get(family(model) or "")
        if cheaper and is_available(cheaper, self._catalog.settings.available_models):
            return cheaper
        return None


def _costliest_editable_types(agents: list[Agent], catalog: Catalog) -> list[EditableType]:
    types: dict[str, EditableType] = {}
    for agent in agents:
        definition = editable_definition(agent.type or "", catalog)
        if agent.parent and definition:
            types.setdefault(definition.name, EditableType(definition=definition, agents=[])).agents.append(agent)
    costliest_first = sorted(types.values(), key=lambda editable: -sum([agent.own.priced for agent in editable.agents]))
    return costliest_first[:_MOST_TYPES]


def _latest_lifetime(agents: list[Agent]) -> str | None:
    for agent in sorted(agents, key=lambda agent: -(agent.started or 0)):
        if lifetime := lifetime_of(agent.work.requests):
            return lifetime
    return None


def _changes_of(savings: list[Saving]) -> tuple[Change, ...]:
    return tuple(change for saving in savings for change in saving.changes)


def _largest_first(savings: Iterable[Saving]) -> list[Saving]:
    return sorted(savings, key=lambda saving: -saving.saves)
