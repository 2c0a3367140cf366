"""This module forecasts what a change would cost, by replaying a run's requests at their real times.

They go through a model of the prompt cache that has three layers: tools, system prompt and conversation. Only the
difference between two replays is used, so what the model does not know cancels out.

A forecast has three steps:
1. `Setups.changed` turns each agent's `Variant` into the way that its prompts would start.
2. `CacheReplay._play` predicts what each burst of turns would first read from the cache.
3. `_tokens_under` turns that into the burst's bill, which `CacheReplay._cost` prices.

A variant may also give an agent a `Course` (see `course.py`): another sequence of turns, in which prompts are larger or
smaller and requests are added or dropped. Its bursts are played in place of the agent's real ones, and so are those of
any subagent that it adds. An empty course takes the agent out of the run. Every forecast about context is made so:

    turns = [turn.resized(-5000) for turn in real_turns(layout)]
    added = what_if.added_by({RunKey(session.path, agent.id): Variant(course=Course(turns=turns))})
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple, replace

from agenttop.cost.prices import cost_at
from agenttop.cost.tokeniser import token_growth
from agenttop.features.profile.bursts import Burst, bursts_of
from agenttop.features.profile.change_scope import RunKey, Variants
from agenttop.features.profile.changes import CannotForecast
from agenttop.features.profile.course import Course, Turn, bursts_of_course
from agenttop.features.profile.misses import outlasts_cache
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.features.profile.setups import Setup, Setups
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.usage import Request, Tokens


class _Run(Struct, kw_only=True):
    """A run is one agent's work, as it really was."""

    key: RunKey
    agent: Agent
    layout: PromptLayout
    setup: Setup
    cache_number: int  # Only runs with the same number share a cache.
    steps: Sequence[_Step] = ()


class _Step(Struct, kw_only=True):
    """A step of the replay is one burst, with its figures in the replay of what really happened."""

    run: _Run
    burst: Burst
    baseline_read: float = 0.0
    baseline_cost: float | None = None  # It is worked out when it is first needed.
    opening: Turn | None = None  # Only a step of a course has this, which is its first turn. It has no baseline.


class _CacheEntry(Struct, gc=False):
    """An entry holds a layer that several agents may read."""

    last_used: float
    lifetime: str


class CacheReplay:
    """A replay is prepared once for some sessions, and can then forecast any number of changes."""

    def __init__(self, sessions: Sequence[Session], profiler: Profiler) -> None:
        self._prices = profiler.prices
        self._since = profiler.since
        self._setups = Setups()
        self._runs = {run.key: run for run in _runs_of(sessions, profiler, self._setups)}
        _limit_unrecorded_heads(list(self._runs.values()))
        for run in self._runs.values():
            run.steps = [_Step(run=run, burst=burst) for burst in bursts_of(run.layout, self._since)]
        self._steps = sorted([step for run in self._runs.values() for step in run.steps], key=_time_of)
        for step, _, read in self._play(self._steps, {}):
            step.baseline_read = read

    def unrecorded(self, variants: Variants) -> list[Agent]:
        """Return the agents whose set-up would change, but is not known. Raise CannotForecast if none is known."""
        runs = [self._runs[key] for key, variant in variants.items() if key in self._runs and variant.changes_setup]
        unknown = [run.agent for run in runs if run.layout.preamble is None]
        if unknown and len(unknown) == len(runs):
            raise CannotForecast(f"this release of Claude Code does not record what {unknown[0].type}'s set-up held")
        return unknown

    def difference(self, variants: Variants) -> float:
        """Return the dollars that the variants would add to the cost, or raise CannotForecast."""
        setups = {}
        for key, variant in variants.items():
            if run := self._runs.get(key):
                setups[key] = self._setups.changed(run.setup, run.layout, variant)
        return self._difference_in_turns(setups) + self._difference_in_compactions(variants)

    def _difference_in_turns(self, setups: dict[RunKey, Setup]) -> float:
        courses = {key: setup.variant.course for key, setup in setups.items() if setup.variant.course}
        total = -sum([self._baseline_cost(step) for key in courses for step in self._runs[key].steps])
        for step, setup, read in self._play(self._steps_with(courses), setups):
            if step.opening:
                total += self._cost(step, setup, read)
            elif setup is not step.run.setup or read != step.baseline_read:
                total += self._cost(step, setup, read) - self._baseline_cost(step)
        return total

    def _baseline_cost(self, step: _Step) -> float:
        if step.baseline_cost is None:
            step.baseline_cost = self._cost(step, step.run.setup, step.baseline_read)
        return step.baseline_cost

    def _steps_with(self, courses: dict[RunKey, Course]) -> list[_Step]:
        """Return the steps in order, with those of the courses in place of the real ones."""
        if not courses:
            return self._steps
        steps = [step for step in self._steps if step.run.key not in courses]
        for key, course in courses.items():
            run = self._runs[key]
            steps += self._steps_of(run, course.turns)
            for turns in course.spawned:
                steps += self._steps_of(_added_subagent_of(run), turns)
        return sorted(steps, key=_time_of)

    def _steps_of(self, run: _Run, turns: Sequence[Turn]) -> list[_Step]:
        return [_Step(run=run, burst=burst, opening=first) for burst, first in bursts_of_course(turns, self._since)]

    def _difference_in_compactions(self, variants: Variants) -> float:
        """An agent that runs on another model compacts on that model too, unless its course drops the request."""
        total = 0.0
        for key, variant in variants.items():
            dropped = variant.course.dropped if variant.course else ()
            total -= sum([request.cost or 0 for request in dropped if request.at >= self._since])
            if variant.model and key in self._runs:
                requests = self._runs[key].agent.work.requests
                kept = [request for request in requests if request.compacts and request not in dropped]
                total += sum([self._added_on(variant.model, request) for request in kept])
        return total

    def _added_on(self, model: str, request: Request) -> float:
        """Return how much more a request that is no turn would cost on that model."""
        if request.cost is None or request.at < self._since:
            return 0.0
        return (self._prices.of(_on_model(request, model)) or 0) - request.cost

    def _play(self, steps: list[_Step], setups: dict[RunKey, Setup]) -> Iterator[tuple[_Step, Setup, float]]:
        """Yield each step, its set-up, and the tokens that its first turn would read from the cache."""
        cache: dict[Hashable, _CacheEntry] = {}
        for step in steps:
            burst = step.burst
            setup = setups.get(step.run.key) or step.run.setup
            model = setup.variant.model or burst.first.model
            read = _conversation_read(step, setup)
            for layer, size in ((setup.head_key, setup.head_tokens), (setup.tools_key, setup.tools_tokens)):
                key = (step.run.cache_number, model, layer)
                entry = cache.get(key)
                if entry and not outlasts_cache(burst.first.asked - entry.last_used, entry.lifetime):
                    entry.last_used = max(entry.last_used, burst.last_asked)
                    read = max(read, size)
                elif not read:  # A turn writes a layer only if it has read nothing longer.
                    cache[key] = _CacheEntry(burst.last_asked, setup.variant.lifetime or burst.lifetime)
            yield step, setup, read

    def _cost(self, step: _Step, setup: Setup, read: float) -> float:
        """Return what the burst would cost with that set-up, if the replay predicts that read."""
        first = step.burst.first
        if first.cost is None or first.at < self._since:
            return 0.0
        model = setup.variant.model or first.model
        moved = _on_model(first, model)
        rates = self._prices.rates(moved) or self._prices.rates(replace(moved, fast=False))
        if rates is None:
            raise CannotForecast(f"no price is known for {model} at the time of the run")
        tokens = _tokens_under(step.burst, setup, _calibrated_read(step, setup, read))
        return cost_at(_on_model(replace(first, tokens=tokens, searches=0), model), rates)


def _runs_of(sessions: Sequence[Session], profiler: Profiler, setups: Setups) -> Iterator[_Run]:
    cache_number = 0
    for session in sorted(sessions, key=lambda session: session.main.started or 0):
        requests = session.main.work.requests
        # A session that began by reading nothing is not known to share a cache with those before it.
        if not requests or not requests[0].tokens.cache_read:
            cache_number += 1
        for agent in session.agents.values():
            if not agent.work.requests:
                continue
            layout = profiler.layout(agent)
            if layout.turns:
                yield _Run(
                    key=RunKey(session.path, agent.id),
                    agent=agent,
                    layout=layout,
                    setup=setups.actual(agent, layout),
                    cache_number=cache_number,
                )


def _time_of(step: _Step) -> float:
    return step.burst.first.asked


def _added_subagent_of(parent: _Run) -> _Run:
    """Return a run for a subagent that a course adds. It shares no layer, so its first turn says what it reads."""
    setup = Setup(tools_key=None, head_key=None, tools_tokens=0, head_tokens=0)
    return replace(parent, key=RunKey(parent.key.session_path, ""), setup=setup, cache_number=-1, steps=())


def _limit_unrecorded_heads(runs: list[_Run]) -> None:
    """An older release does not record the head. It is shared as far as a first turn of that type was seen to read."""
    unrecorded = [run for run in runs if run.layout.preamble is None]
    most_read: dict[str | None, int] = {}
    for run in unrecorded:
        most_read[run.agent.type] = max(run.layout.turns[0].tokens.cache_read, most_read.get(run.agent.type, 0))
    for run in unrecorded:
        run.setup.head_tokens = min(run.setup.head_tokens, most_read[run.agent.type])


def _conversation_read(step: _Step, setup: Setup) -> float:
    """Return the tokens that the burst's first turn would read from the cache of the agent's own previous burst."""
    burst = step.burst
    previous = burst.continues
    if previous is None:
        return 0.0
    stays_warm = step.opening and step.opening.stays_warm and not setup.variant.lifetime
    lifetime = setup.variant.lifetime or previous.lifetime
    if outlasts_cache(burst.first.asked - previous.last_asked, lifetime) and not stays_warm:
        return 0.0
    if not setup.variant.model and previous.first.model != burst.first.model:
        return 0.0
    return burst.repeated + setup.change_in_repeated(burst.turns.start)


def _calibrated_read(step: _Step, setup: Setup, predicted: float) -> float:
    """Return what the first turn really read, moved by as much as the change moves the prediction."""
    if step.opening:
        return _read_in_a_course(step, step.opening, setup, predicted)
    really_read = step.burst.first.tokens.cache_read
    if predicted == step.baseline_read and not setup.added_tokens and not setup.removed:
        return really_read
    most = max(predicted, really_read + setup.change_in_repeated(step.burst.turns.start))
    return max(0.0, min(really_read + predicted - step.baseline_read, most))


def _read_in_a_course(step: _Step, turn: Turn, setup: Setup, predicted: float) -> float:
    """A turn that cannot read the one before it reads what its real bill shows, if there is one."""
    read = _conversation_read(step, setup)
    if not read:
        is_known = turn.cold_read is not None and not setup.variant.changes_setup and not setup.variant.model
        read = (turn.cold_read or 0.0) if is_known else predicted
    return min(read, turn.size + setup.added_tokens - turn.uncached) + turn.earlier_passes


def _tokens_under(burst: Burst, setup: Setup, first_read: float) -> Tokens:
    """Return the tokens that the whole burst would be billed for with that set-up."""
    first = burst.first.tokens
    later = burst.later_tokens
    turns = burst.turns
    sent = first.prompt + later.prompt + setup.added_tokens * len(turns)
    read = first_read + (later.cache_read + setup.added_tokens * (len(turns) - 1))
    for piece in setup.removed:
        times_sent = min(piece.end_turn, turns.stop) - max(piece.first_turn, turns.start)
        if times_sent > 0:
            sent -= piece.tokens * times_sent
            read -= piece.tokens * (times_sent - 1)
    uncached = first.input + later.input
    if uncached == first.prompt + later.prompt:  # Nothing is cached here at all.
        uncached = round(sent)
        read = 0
    written = round(max(0.0, sent - uncached - read))
    tokens = Tokens(input=uncached, output=first.output + later.output, cache_read=round(max(0.0, read)))
    if (setup.variant.lifetime or burst.lifetime) == "1h":
        return replace(tokens, cache_write_1h=written)
    return replace(tokens, cache_write_5m=written)


def _on_model(request: Request, model: str) -> Request:
    """Return the request as that model would count it.

    How much a tokeniser changes a count depends on the text. So a forecast takes the dearer end: it counts on more
    tokens where they are likely, and never on fewer.
    """
    if model == request.model:
        return request
    growth = max(1.0, token_growth(request.model, model))
    tokens = Tokens(*[round(count * growth) for count in astuple(request.tokens)])
    return replace(request, model=model, tokens=tokens)
