"""The least that an agent of a type can cost: its set-up, with all that can be shared read from the cache."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from agenttop.claude.definitions import first_request as sizes
from agenttop.claude.tools import AGENT_TOOL
from agenttop.cost.model_names import FAMILIES, OPEN_ALIASES, bare
from agenttop.features.planning.type_graph import TypeGraph
from agenttop.features.profile.aliases import Aliases
from agenttop.features.profile.profiler import Profiler
from agenttop.model.agent import MAIN, Agent
from agenttop.model.profile import Preamble
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.types import DEFAULT_TYPE, MODEL_VARIABLE, AgentType
from agenttop.model.usage import Request, Tokens

_CHARACTERS_PER_TOKEN = 5  # More than set-up text has, so that a size comes out low.
_SESSIONS = 3  # The newest tell most of what Claude Code sends now, and each may have to be read again.


class _Seen(Record, frozen=True, kw_only=True):
    """One past agent's set-up."""

    is_main: bool
    has_every_tool: bool
    preamble: Preamble
    reminders: int  # Characters of set-up in its conversation, CLAUDE.md apart.


class Floors:
    def __init__(
        self, graph: TypeGraph, sessions: Sequence[Session], profiler: Profiler, instructions: int, now: float
    ) -> None:
        """`sessions` are newest first, and `instructions` is the size of CLAUDE.md in tokens."""
        self._graph, self._sessions, self._profiler = graph, sessions, profiler
        self._instructions, self._now = instructions, now
        agents = (agent for each in sessions for agent in each.agents.values())
        self._aliases = Aliases(agents, graph.catalog, profiler.prices, now)
        latest = (each.main.work.latest for each in sessions)
        self.main_model = next((request.model for request in latest if request), None)

    def model_of(self, definition: AgentType, parent: str | None, is_main: bool = False) -> str | None:
        """None where it inherits a model that is not known."""
        settings, named = self._graph.catalog.settings, definition.model
        if not is_main and (variable := settings.env.get(MODEL_VARIABLE)):
            named = variable.value if settings.forces_model else named or variable.value
        if named is None and not (definition.path or definition.name in (MAIN, DEFAULT_TYPE, "fork")):
            return None  # It may name one where we do not see it.
        return parent if named is None or bare(named) == "inherit" else None if bare(named) in OPEN_ALIASES else named

    def _priced_model(self, model: str | None) -> str | None:
        if not model:
            return self._profiler.prices.model_for(FAMILIES[0], (), self._now)
        meaning = self._aliases.meaning_of(model)
        return meaning.model if meaning.is_priced else None

    def of(self, definition: AgentType, model: str | None, spawns: bool, is_main: bool = False) -> float | None:
        """None if the model has no price. A model that is not known counts as the cheapest."""
        prices = self._profiler.prices
        if (name := self._priced_model(model)) is None:
            return None
        shared, own = self._tokens(definition, spawns, is_main)

        def price(tokens: Tokens) -> float:
            return prices.of(Request(id="", model=name, at=self._now, tokens=tokens)) or 0.0

        # A sibling or an earlier run may have cached the tools and the system prompt. A short prompt is never cached.
        first = min(price(Tokens(cache_read=shared, cache_write_5m=own)), price(Tokens(input=shared + own)))
        return first + spawns * price(Tokens(cache_read=shared + own))  # It takes its children's answers.

    def _tokens(self, definition: AgentType, spawns: bool, is_main: bool) -> tuple[int, int]:
        """What agents can share, and what each writes for itself."""
        names = sizes.sure_tools(definition)
        alike = [each for each in self._seen if each.has_every_tool and each.is_main == is_main and names is None]
        if alike:
            tools = min(sum(size for _, size in each.preamble.tools) for each in alike) // _CHARACTERS_PER_TOKEN
        else:
            tools = sizes.EVERY_TOOL_TOKENS if names is None else sum(map(self._tool, names))
        if not spawns and (names is None or AGENT_TOOL in names):
            tools = max(0, tools - self._tool(AGENT_TOOL))  # At the depth limit it is taken away.
        system = sizes.least_tokens(definition.body) + (0 if is_main else sizes.SYSTEM_TOKENS)
        if definition.name == MAIN:
            seen = (each.preamble.system // _CHARACTERS_PER_TOKEN for each in alike)
            system = min(seen, default=sizes.MAIN_SYSTEM_TOKENS)
        seen = (each.reminders // _CHARACTERS_PER_TOKEN for each in alike if spawns)
        reminders = min(seen, default=sizes.REMINDER_TOKENS)
        if definition.name == "fork":
            return tools + system + reminders, 0
        return tools + system, reminders + self._instructions * sizes.gets_instructions(definition)

    def _tool(self, name: str) -> int:
        seen = (size for each in self._seen for tool, size in each.preamble.tools if tool == name)
        return min((size // _CHARACTERS_PER_TOKEN for size in seen), default=sizes.TOOL_TOKENS.get(name, 0))

    @cached_property
    def _seen(self) -> list[_Seen]:
        return [seen for session in self._sessions[:_SESSIONS] for seen in self._seen_in(session)]

    def _seen_in(self, session: Session) -> Iterator[_Seen]:
        """One agent of each type. A fork has the main conversation's set-up, and a teammate more than a subagent."""
        agents = (each for each in session.agents.values() if each.kind in ("main", "subagent") and each.own.requests)
        for name, agent in {each.type: each for each in reversed(list(agents))}.items():
            definition = self._graph.types.get(self._graph.name_of(name or ""))
            if definition and (preamble := self._profiler.preamble(agent)):
                yield _Seen(
                    is_main=not agent.depth,
                    has_every_tool=sizes.sure_tools(definition) is None,
                    preamble=preamble,
                    reminders=_reminders(agent),
                )


def _reminders(agent: Agent) -> int:
    opening = takewhile(lambda entry: not entry.request, agent.work.trail.entries)
    return sum(entry.size for entry in opening if entry.kind == "setup" and entry.name != "instructions")
