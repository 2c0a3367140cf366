"""Searches the changes that a user could make, and keeps those that pay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from agenttop.claude.tools import GIVEN_ANYWAY, MEMORY_TOOLS
from agenttop.cost.model_names import FAMILIES, family, is_available, may_be_same
from agenttop.features.profile.changes import (
    EVERY_SUBAGENT,
    CannotForecast,
    Change,
    ChangeScope,
    Key,
    entries_for,
    file_for,
)
from agenttop.features.profile.misses import lifetime_of
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.replay import CacheReplay
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.types import AgentType, Catalog, tool_of

LEAST_SHARE = 0.01  # Of the run's cost. A smaller saving is within a forecast's error.
_MOST_TYPES = 12  # The costliest are searched.


class Saving(Record, frozen=True, kw_only=True):
    changes: tuple[Change, ...]
    paths: tuple[str, ...]  # The file for each change. Empty where only a command or a spawn can make it.
    saves: float  # If it alone is made.
    runs: int = 0  # For tools, how many stored runs finished, and used no other.
    model: str | None = None  # For a change of model, the one that its alias is taken for.

    @property
    def same_work(self) -> bool:
        """Fewer tools can change the work, because the next run may need one that no earlier run did."""
        return self.changes[0].key == "cacheTtl"


class Advice(Record, frozen=True, kw_only=True):
    savings: list[Saving] = []  # The largest first.
    together: float = 0.0  # What those for the same work save, if all are made.


class Forecaster:
    def __init__(self, sessions: Sequence[Session], catalog: Catalog, profiler: Profiler) -> None:
        self._sessions, self._catalog, self._profiler = sessions, catalog, profiler
        self.reach = ChangeScope(sessions, catalog, profiler.prices)
        self._known: dict[tuple[Change, ...], float] = {}

    @cached_property
    def _replay(self) -> CacheReplay:
        return CacheReplay(self._sessions, self._profiler)

    def difference(self, changes: Sequence[Change]) -> float:
        """What the changes would add to the cost. Raises CannotForecast."""
        variants = self.reach.variants(changes)
        if left := self._replay.unrecorded(variants):
            note = f"Tools and CLAUDE.md stay as they were in {len(left)} of the runs, whose set-up is not recorded."
            self.reach.notes[note] = None
        return self._replay.difference(variants)

    def advice(self, cost: float, others: Callable[[], Iterable[Session]]) -> Advice:
        """`others` are the project's other sessions. They are asked for only if a shorter list of tools would pay."""
        least, types = max(cost * LEAST_SHARE, 1e-4), self._types()
        kept, together = self._compatible(self._lifetimes(types), least)
        kept += self._compatible(self._tool_lists(types, others, least), least)[0]
        kept += (saving for saving in (*self._other_work(types), *self._models_in_no_file()) if saving.saves >= least)
        return Advice(savings=sorted(kept, key=lambda saving: -saving.saves), together=together)

    def _compatible(self, candidates: Iterable[Saving], least: float) -> tuple[list[Saving], float]:
        """Returns the largest savings that can be made side by side, and what they save together."""
        kept: list[Saving] = []
        together = 0.0
        for saving in sorted(candidates, key=lambda saving: -saving.saves):
            changes = (*(change for each in kept for change in each.changes), *saving.changes)
            is_new = len({(change.type, change.key) for change in changes}) == len(changes)
            # One change can take away what another would save.
            if saving.saves >= least and is_new and (both := self._saves(changes)) - together >= least / 2:
                kept.append(saving)
                together = both
        return kept, together

    def _saves(self, changes: tuple[Change, ...]) -> float:
        if changes not in self._known:
            try:
                self._known[changes] = -self.difference(changes)
            except CannotForecast:
                self._known[changes] = 0.0
        return self._known[changes]

    def _saving(self, name: str, key: Key, value: str) -> Iterator[Saving]:
        change = Change(type=name, key=key, value=value)
        if path := file_for(change, self._catalog):
            yield self._saving_of(change, path)

    def _saving_of(self, change: Change, path: str) -> Saving:
        model = self.reach.aliases.meaning_of(change.value).model if change.key == "model" else None
        return Saving(changes=(change,), paths=(path,), saves=self._saves((change,)), model=model)

    def _agents(self) -> Iterator[Agent]:
        return (agent for session in self._sessions for agent in session.agents.values() if agent.work.requests)

    def _types(self) -> list[tuple[AgentType, list[Agent]]]:
        """Those whose definitions are the user's to change, with their subagents."""
        runs: dict[str, tuple[AgentType, list[Agent]]] = {}
        for agent in self._agents():
            found = self._catalog.find(agent.type or "") if agent.parent else None
            if found and found.path and found.scope in ("project", "user"):
                runs.setdefault(found.name, (found, []))[1].append(agent)
        return sorted(runs.values(), key=lambda pair: -sum([agent.own.priced for agent in pair[1]]))[:_MOST_TYPES]

    def _lifetimes(self, types: list[tuple[AgentType, list[Agent]]]) -> Iterator[Saving]:
        settings = self._catalog.settings
        for definition, agents in () if settings.lifetime_rule(is_main=False) else types:
            if value := self._other_lifetime(agents, definition.options.get("experimental.cacheTtl")):
                yield from self._saving(definition.name, "cacheTtl", value)
        defined = {id(agent) for _, agents in types for agent in agents}
        for is_main, name in ((True, MAIN), (False, EVERY_SUBAGENT)):
            agents = [agent for agent in self._agents() if (agent.parent is None) == is_main]
            _, setting = settings.lifetime_rule(is_main) or ("", None)
            # The setting is for subagents only where no definition can say it.
            reached = agents if is_main or setting else [agent for agent in agents if id(agent) not in defined]
            if value := self._other_lifetime(reached, setting.value if setting else None):
                yield from self._saving(name, "cacheTtl", value)

    def _other_lifetime(self, agents: list[Agent], written: str | None) -> str | None:
        """None where what is written is not what last ran: it has been changed since, or the shell overrides it."""
        latest_first = sorted(agents, key=lambda agent: -(agent.started or 0))
        ran = next(filter(None, (lifetime_of(agent.work.requests) for agent in latest_first)), None)
        if written == "1h":
            return "5m" if ran == "1h" else None
        waited = any(sample.miss for agent in agents for sample in self._profiler.samples(agent))
        return "1h" if ran == "5m" and waited else None

    def _tool_lists(
        self, types: list[tuple[AgentType, list[Agent]]], others: Callable[[], Iterable[Session]], least: float
    ) -> Iterator[Saving]:
        """Types that share their tools' cache are tried alone, together, and together with one list."""
        used = {each.name: {tool for agent in agents for tool in agent.work.tools} for each, agents in types}
        runs = {each.name: sum([agent.status is Status.DONE for agent in agents]) for each, agents in types}
        sharing: dict[object, list[AgentType]] = {}
        had: dict[str, set[str]] = {}
        for definition, agents in types:
            # A run that has not finished may yet need any tool, and a user's own type serves other projects too.
            is_known = definition.scope == "project" and not any(agent.status in ACTIVE for agent in agents)
            if is_known and runs[definition.name] and (preambles := {*map(self._profiler.preamble, agents)} - {None}):
                had[definition.name] = {tool_of(name) for each in preambles if each for name, _ in each.tools}
                sharing.setdefault((agents[0].work.models[0], frozenset(had[definition.name])), []).append(definition)

        def saving(group: Sequence[AgentType], pooled: bool) -> Saving | None:
            wanted = {each.name: _needed(each, used[each.name]) for each in group}
            wanted = dict.fromkeys(wanted, set().union(*wanted.values())) if pooled else wanted
            if not all(_can_drop_to(each, had[each.name], wanted[each.name]) for each in group):
                return None
            changes = tuple(
                Change(type=name, key="tools", value=",".join(entries_for(its, self._catalog.find(name))))
                for name, its in wanted.items()
            )
            paths = tuple(each.path or "" for each in group)
            return Saving(
                changes=changes, paths=paths, saves=self._saves(changes), runs=sum(map(runs.__getitem__, wanted))
            )

        def savings() -> list[Saving]:
            tries = [([each], False) for group in sharing.values() for each in group]
            tries += [(group, pooled) for group in sharing.values() if len(group) > 1 for pooled in (False, True)]
            return [found for group, pooled in tries if (found := saving(group, pooled)) and found.saves >= least]

        if not savings():
            return
        for agent in (agent for session in others() for agent in session.agents.values() if agent.own.requests):
            if (found := self._catalog.find(agent.type or "")) and found.name in used:
                used[found.name].update(agent.work.tools)
                runs[found.name] += agent.status is Status.DONE
        yield from savings()

    def _other_work(self, types: list[tuple[AgentType, list[Agent]]]) -> Iterator[Saving]:
        for definition, agents in types:
            name, ran = definition.name, agents[0].work.models[0]
            if (cheaper := self._cheaper_than(ran)) and may_be_same(definition.model or "", ran):
                yield from self._saving(name, "model", cheaper)
            if not definition.omits_claude_md and any(agent.work.has_instructions for agent in agents):
                yield from self._saving(name, "omitClaudeMd", "true")

    def _models_in_no_file(self) -> Iterator[Saving]:
        """Most runs have only the main conversation and built-in types."""
        spent: dict[str, Counter[str]] = {}
        for agent in self._agents():
            if name := MAIN if agent.parent is None else agent.kind == "subagent" and agent.type:
                spent.setdefault(name, Counter())[agent.work.models[0]] += round(agent.own.priced * 1e6)
        for name in sorted(spent, key=lambda name: -spent[name].total())[:_MOST_TYPES]:
            cheaper = self._cheaper_than(spent[name].most_common(1)[0][0])
            if cheaper and (name, cheaper) != (MAIN, FAMILIES[0]):
                change = Change(type=name, key="model", value=cheaper)
                if file_for(change, self._catalog) is None:
                    yield self._saving_of(change, "")

    def _cheaper_than(self, model: str) -> str | None:
        cheaper = dict(zip(FAMILIES[1:], FAMILIES, strict=False)).get(family(model) or "")
        return cheaper if cheaper and is_available(cheaper, self._catalog.settings.available_models) else None


def _needed(definition: AgentType, used: set[str]) -> set[str]:
    return {*map(tool_of, used), *(MEMORY_TOOLS if "memory" in definition.lines else ())} - {*GIVEN_ANYWAY}


def _can_drop_to(definition: AgentType, had: set[str], wanted: set[str]) -> bool:
    """Only if the definition still gives all that the run had: else it has been changed since."""
    had = had - {*GIVEN_ANYWAY}
    listed = had | wanted if definition.tools is None else set(map(tool_of, definition.tools))
    return bool(wanted and had - wanted) and had | wanted <= listed - {*definition.disallowed}
