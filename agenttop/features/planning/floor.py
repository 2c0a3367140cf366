"""A floor is the least that an agent can cost: its set-up, with all that can be shared read from the cache."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from agenttop.claude.definitions import first_request as sizes
from agenttop.claude.tools import AGENT_TOOL
from agenttop.cost.model_names import FAMILIES, OPEN_ALIASES, bare_name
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


class _PastSetup(Record, frozen=True, kw_only=True):
    """This records the size of one past agent's set-up."""

    is_main: bool
    has_every_tool: bool
    preamble: Preamble
    reminders: int  # Characters of set-up in its conversation, CLAUDE.md apart.


class Floors:
    """This works out each type's floor, from past set-ups where there are any and from known sizes otherwise."""

    def __init__(
        self, graph: TypeGraph, sessions: Sequence[Session], profiler: Profiler, instructions: int, now: float
    ) -> None:
        """`sessions` are newest first, and `instructions` is the size of CLAUDE.md in tokens."""
        self._graph = graph
        self._sessions = sessions
        self._profiler = profiler
        self._instructions = instructions
        self._now = now
        agents = (agent for session in sessions for agent in session.agents.values())
        self._aliases = Aliases(agents, graph.catalog, profiler.prices, now)
        latest = (session.main.work.latest for session in sessions)
        self.main_model = next((request.model for request in latest if request), None)

    def model_of(self, definition: AgentType, parent: str | None, is_main: bool = False) -> str | None:
        """Return the model that the type runs on under this parent, or None if that is not known."""
        settings = self._graph.catalog.settings
        named = definition.model
        variable = settings.env.get(MODEL_VARIABLE)
        if variable and not is_main and (settings.forces_model or not named):
            named = variable.value
        if named is None and not (definition.path or definition.name in (MAIN, DEFAULT_TYPE, "fork")):
            return None  # It may name one where we do not see it.
        if named is None or bare_name(named) == "inherit":
            return parent
        if bare_name(named) in OPEN_ALIASES:
            return None
        return named

    def _priced_model(self, model: str | None) -> str | None:
        if not model:
            return self._profiler.prices.model_for(FAMILIES[0], (), self._now)
        meaning = self._aliases.meaning_of(model)
        return meaning.model if meaning.is_priced else None

    def least_cost(self, definition: AgentType, model: str | None, spawns: bool, is_main: bool = False) -> float | None:
        """Return the floor, or None if the model has no price. A model that is not known counts as the cheapest."""
        prices = self._profiler.prices
        if (name := self._priced_model(model)) is None:
            return None
        shared, own = self._tokens(definition, spawns, is_main)

        def price(tokens: Tokens) -> float:
            return prices.of(Request(id="", model=name, at=self._now, tokens=tokens)) or 0.0

        # A sibling or an earlier run may have cached the tools and the system prompt. A short prompt is never cached.
        first = min(price(Tokens(cache_read=shared, cache_write_5m=own)), price(Tokens(input=shared + own)))
        if spawns:  # A second request takes its children's answers.
            return first + price(Tokens(cache_read=shared + own))
        return first

    def _tokens(self, definition: AgentType, spawns: bool, is_main: bool) -> tuple[int, int]:
        """Return the tokens that agents can share, and those that each writes for itself."""
        alike = []
        if sizes.sure_tools(definition) is None:
            alike = [setup for setup in self._past_setups if setup.has_every_tool and setup.is_main == is_main]
        shared = self._tool_tokens(definition, alike, spawns) + _system_tokens(definition, alike, is_main)
        own = sizes.REMINDER_TOKENS
        if spawns and alike:
            own = min(setup.reminders for setup in alike) // _CHARACTERS_PER_TOKEN
        if definition.name == "fork":
            return shared + own, 0
        if sizes.gets_instructions(definition):
            own += self._instructions
        return shared, own

    def _tool_tokens(self, definition: AgentType, alike: Sequence[_PastSetup], spawns: bool) -> int:
        names = sizes.sure_tools(definition)
        if names is not None:
            tokens = sum(self._tool(name) for name in names)
        elif alike:
            tokens = min(sum(size for _, size in setup.preamble.tools) for setup in alike) // _CHARACTERS_PER_TOKEN
        else:
            tokens = sizes.EVERY_TOOL_TOKENS
        if not spawns and (names is None or AGENT_TOOL in names):
            return max(0, tokens - self._tool(AGENT_TOOL))  # At the depth limit it is taken away.
        return tokens

    def _tool(self, name: str) -> int:
        """Return the fewest tokens that this tool's description has taken."""
        seen = (size for setup in self._past_setups for tool, size in setup.preamble.tools if tool == name)
        return min((size // _CHARACTERS_PER_TOKEN for size in seen), default=sizes.TOOL_TOKENS.get(name, 0))

    @cached_property
    def _past_setups(self) -> list[_PastSetup]:
        return [seen for session in self._sessions[:_SESSIONS] for seen in self._setups_in(session)]

    def _setups_in(self, session: Session) -> Iterator[_PastSetup]:
        """Yield one set-up for each type. A fork has the main conversation's, and a teammate more than a subagent."""
        agents = [agent for agent in session.agents.values() if agent.kind in ("main", "subagent")]
        first_of_type = {agent.type: agent for agent in reversed(agents) if agent.own.requests}
        for name, agent in first_of_type.items():
            definition = self._graph.types.get(self._graph.name_of(name or ""))
            if definition and (preamble := self._profiler.preamble(agent)):
                yield _PastSetup(
                    is_main=not agent.depth,
                    has_every_tool=sizes.sure_tools(definition) is None,
                    preamble=preamble,
                    reminders=_reminders(agent),
                )


def _system_tokens(definition: AgentType, alike: Sequence[_PastSetup], is_main: bool) -> int:
    if definition.name == MAIN:
        past = (setup.preamble.system // _CHARACTERS_PER_TOKEN for setup in alike)
        return min(past, default=sizes.MAIN_SYSTEM_TOKENS)
    tokens = sizes.least_tokens(definition.body)
    if not is_main:
        tokens += sizes.SYSTEM_TOKENS
    return tokens


def _reminders(agent: Agent) -> int:
    """Count the characters of set-up before the first request, CLAUDE.md apart."""
    opening = takewhile(lambda entry: not entry.request, agent.work.trail.entries)
    return sum(entry.size for entry in opening if entry.kind == "setup" and entry.name != "instructions")
