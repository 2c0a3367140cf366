"""Plays a run's requests, at their real times, through a cache of three layers: tools, system prompt, conversation.

Only the difference between two replays is used, so what the model of the cache does not know cancels out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import astuple, replace

from agenttop.claude.tools import GIVEN_ANYWAY, LISTS_OF_TOOLS
from agenttop.cost.prices import cost_at
from agenttop.cost.tokeniser import token_growth
from agenttop.features.profile.changes import AS_IT_WAS, CannotForecast, Variant, Variants
from agenttop.features.profile.misses import SECONDS, changes_effort, is_miss, lifetime_written
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_layout import Piece, PromptLayout, size_of
from agenttop.model.agent import Agent
from agenttop.model.profile import Preamble
from agenttop.model.session import Session
from agenttop.model.types import tool_of
from agenttop.model.usage import Request, Tokens

_TIER_TOKENS = 100_000  # Rates change at multiples of this.


class _Setup(Struct, gc=False, kw_only=True):
    """How one agent's prompts start, as they were or as they would be."""

    variant: Variant
    tools_key: object
    system_key: object
    tools: float
    head: float
    grown: float = 0.0  # The tools, by how many tokens.
    gone: Sequence[Piece] = ()


class _Run(Struct, gc=False, kw_only=True):
    agent: Agent
    layout: PromptLayout
    setup: _Setup
    cache: int  # Runs share only the cache with this number.


class _Spell(Struct, gc=False, kw_only=True):
    """Turns so close together that no change makes any but the first miss the cache."""

    key: tuple[str, str]
    run: _Run
    turns: range
    start: float
    last: float
    lifetime: str
    before: _Spell | None  # If its conversation can be read from that one's cache.
    first: Request
    rest: Tokens
    read: float = 0.0  # By its first request, in the replay of what really happened.
    cost: float | None = None


class CacheReplay:
    def __init__(self, sessions: Sequence[Session], profiler: Profiler) -> None:
        self._prices, self._since = profiler.prices, profiler.since
        self._runs: dict[tuple[str, str], _Run] = {}
        self._tool_sizes: dict[str, int] = {}
        self._names: dict[tuple[Preamble, frozenset[str] | None], tuple[frozenset[str], int]] = {}
        seen_shared: dict[object, int] = {}
        cache = 0
        for session in sorted(sessions, key=lambda session: session.main.started or 0):
            # A session that began by reading nothing is not known to share a cache with those before it.
            cache += not any(request.tokens.cache_read for request in session.main.work.requests[:1])
            for agent in session.agents.values():
                if agent.work.requests and (layout := profiler.layout(agent)).turns:
                    run = self._runs[session.path, agent.id] = _Run(
                        agent=agent, layout=layout, setup=self._setup(agent, layout), cache=cache
                    )
                    if layout.preamble is None:
                        read = layout.turns[0].tokens.cache_read
                        seen_shared[agent.type] = max(read, seen_shared.get(agent.type, 0))
        for run in self._runs.values():
            if run.layout.preamble is None:  # An older release's set-up is shared as far as it was seen to be.
                run.setup.head = min(run.setup.head, seen_shared[run.agent.type])
        spells = (spell for key, run in self._runs.items() for spell in _spells(key, run))
        self._spells = sorted(spells, key=attrgetter("start"))
        for spell, _, predicted in self._play({}):
            spell.read = predicted

    def unrecorded(self, variants: Variants) -> list[Agent]:
        """Those whose set-up would change, but is not known. Raises CannotForecast if none is known."""
        runs = [self._runs[key] for key, variant in variants.items() if key in self._runs and variant.changes_setup]
        left = [run.agent for run in runs if run.layout.preamble is None]
        if left and len(left) == len(runs):
            raise CannotForecast(f"this release of Claude Code does not record what {left[0].type}'s set-up held")
        return left

    def difference(self, variants: Variants) -> float:
        """In dollars. Raises CannotForecast."""
        runs = self._runs
        setups = {key: self._changed(runs[key], variant) for key, variant in variants.items() if key in runs}
        total = 0.0
        for spell, setup, read in self._play(setups):
            if (setup is not spell.run.setup or read != spell.read) and spell.first.at >= self._since:
                if spell.cost is None:
                    spell.cost = self._cost(spell, spell.run.setup, spell.read)
                total += self._cost(spell, setup, read) - spell.cost
        for key, setup in setups.items():
            if (model := setup.variant.model) is None:
                continue
            for request in runs[key].agent.work.requests:
                if request.compacts and request.cost is not None and request.at >= self._since:
                    total += (self._prices.of(_moved(request, model)) or 0) - request.cost
        return total

    def _play(self, setups: dict[tuple[str, str], _Setup]) -> Iterator[tuple[_Spell, _Setup, float]]:
        """Each spell, with what its first request would read."""
        cache: dict[object, list[float]] = {}  # An entry's last use, and its lifetime.
        for spell in self._spells:
            setup, before, start = setups.get(spell.key) or spell.run.setup, spell.before, spell.start
            model, lifetime = setup.variant.model or spell.first.model, setup.variant.lifetime
            read = 0.0
            is_warm = before and start - before.last < SECONDS[lifetime or before.lifetime]
            if before and is_warm and (setup.variant.model or before.first.model) == model:
                read = spell.run.layout.kept[spell.turns.start] + _change_in_kept(spell, setup)
            for layer, size in ((setup.system_key, setup.head), (setup.tools_key, setup.tools)):
                if (entry := cache.get((spell.run.cache, model, layer))) and start - entry[0] < entry[1]:
                    entry[0], read = max(entry[0], spell.last), max(read, size)
                elif not read:
                    cache[spell.run.cache, model, layer] = [spell.last, SECONDS[lifetime or spell.lifetime]]
            yield spell, setup, read

    def _cost(self, spell: _Spell, setup: _Setup, read: float) -> float:
        first, turns, variant = spell.first, spell.turns, setup.variant
        if first.cost is None:
            return 0.0
        if variant.model and variant.model != first.model:
            first = _moved(first, variant.model)
        if (rates := self._prices.rates(first) or self._prices.rates(replace(first, fast=False))) is None:
            raise CannotForecast(f"no price is known for {first.model} at the time of the run")
        tokens, rest = spell.first.tokens, spell.rest
        if read != spell.read or setup.grown or setup.gone:
            most = max(read, tokens.cache_read + _change_in_kept(spell, setup))
            read = max(0.0, min(tokens.cache_read + read - spell.read, most))
        else:
            read = tokens.cache_read
        sent = tokens.prompt + rest.prompt + setup.grown * len(turns)
        read += rest.cache_read + setup.grown * (len(turns) - 1)
        for piece in setup.gone:
            end = min(piece.end, turns.stop)
            sent -= piece.tokens * max(0, end - max(piece.first, turns.start))
            read -= piece.tokens * max(0, end - max(piece.first, turns.start) - 1)
        uncached = tokens.input + rest.input
        if uncached == tokens.prompt + rest.prompt:  # Nothing is cached here at all.
            uncached, read = round(sent), 0
        written, is_long = round(max(0.0, sent - uncached - read)), (variant.lifetime or spell.lifetime) == "1h"
        whole = Tokens(
            input=uncached,
            output=tokens.output + rest.output,
            cache_read=round(max(0.0, read)),
            cache_write_5m=0 if is_long else written,
            cache_write_1h=written if is_long else 0,
        )
        return cost_at(_moved(replace(spell.first, tokens=whole), first.model), rates)

    def _setup(self, agent: Agent, layout: PromptLayout) -> _Setup:
        if (preamble := layout.preamble) is None:
            return _Setup(variant=AS_IT_WAS, tools_key=None, system_key=agent.type, tools=0, head=layout.head)
        names, _ = self._loaded(preamble, None)
        system_key = names, preamble.system_digest
        return _Setup(variant=AS_IT_WAS, tools_key=names, system_key=system_key, tools=layout.tools, head=layout.head)

    def _changed(self, run: _Run, variant: Variant) -> _Setup:
        layout, setup, preamble = run.layout, replace(run.setup, variant=variant), run.layout.preamble
        if preamble is None or not variant.changes_setup:
            return setup
        had, characters = self._loaded(preamble, None)
        names, now = self._loaded(preamble, variant.tools)
        lists = [name for name, tool in LISTS_OF_TOOLS.items() if tool in had and tool not in names]
        setup.gone = [
            piece
            for piece in layout.pieces
            if piece.cause == "setup" and piece.entry
            if piece.entry.name in lists or (variant.omits_instructions and piece.part == "instructions")
        ]
        setup.grown = (now - characters) * layout.head / max(1, characters + preamble.system)
        setup.tools_key, setup.system_key = names, (names, preamble.system_digest)
        setup.tools, setup.head = setup.tools + setup.grown, setup.head + setup.grown
        return setup

    def _loaded(self, preamble: Preamble, wanted: frozenset[str] | None) -> tuple[frozenset[str], int]:
        """The tools in a prompt, and their characters. One that no agent had is taken to be of the usual size."""
        if (preamble, wanted) not in self._names:
            sizes = {tool_of(name): size for name, size in preamble.tools}
            self._tool_sizes |= sizes
            if wanted is not None:
                usual = sum(self._tool_sizes.values()) // max(1, len(self._tool_sizes))
                names = wanted | (sizes.keys() & GIVEN_ANYWAY)
                sizes = {name: sizes.get(name) or self._tool_sizes.get(name, usual) for name in names}
            self._names[preamble, wanted] = frozenset(sizes), sum(sizes.values())
        return self._names[preamble, wanted]


def _moved(request: Request, model: str) -> Request:
    """Return the request as that model would count it.

    How much a tokeniser changes a count depends on the text. So a forecast takes the dearer end: it counts on more
    tokens where they are likely, and never on fewer.
    """
    if model == request.model:
        return request
    growth = max(1.0, token_growth(request.model, model))
    tokens = Tokens(*[round(count * growth) for count in astuple(request.tokens)])
    return replace(request, model=model, tokens=tokens)


def _change_in_kept(spell: _Spell, setup: _Setup) -> float:
    turn = spell.turns.start
    return setup.grown - sum([piece.tokens for piece in setup.gone if piece.first < turn < piece.end])


def _spells(key: tuple[str, str], run: _Run) -> Iterator[_Spell]:
    layout, turns = run.layout, run.layout.turns
    start, before, lifetime = 0, None, "5m"
    for end in range(1, len(turns) + 1):
        last = turns[end - 1]
        lifetime = lifetime_written(last) or lifetime
        if end < len(turns) and end not in layout.rewritten and _goes_on(last, turns[end], layout.kept[end]):
            continue
        if start in layout.rewritten or (
            start and _loses_cache_anyway(turns[start - 1], turns[start], layout.kept[start])
        ):
            before = None
        before = _Spell(
            key=key,
            run=run,
            turns=range(start, end),
            start=turns[start].asked,
            last=last.asked,
            lifetime=lifetime,
            before=before,
            first=turns[start],
            rest=Tokens.sum([turn.tokens for turn in turns[start + 1 : end]]),
        )
        yield before
        start = end


def _loses_cache_anyway(before: Request, request: Request, kept: float) -> bool:
    """No longer lifetime would have prevented such a miss."""
    return (request.rewritten or changes_effort(before, request)) and is_miss(before, request, kept)


def _goes_on(before: Request, request: Request, kept: float) -> bool:
    is_alike = before.model == request.model and before.fast == request.fast
    is_alike = is_alike and size_of(before) // _TIER_TOKENS == size_of(request) // _TIER_TOKENS
    return is_alike and request.asked - before.asked < SECONDS["5m"] and not is_miss(before, request, kept)
