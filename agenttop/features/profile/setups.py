"""This module says how an agent's prompts started, and how they would start with other tools or without CLAUDE.md."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agenttop.claude.tools import GIVEN_ANYWAY, LISTS_OF_TOOLS
from agenttop.features.profile.change_scope import AS_IT_WAS, Variant
from agenttop.features.profile.pieces import Piece
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.model.agent import Agent
from agenttop.model.profile import Preamble
from agenttop.model.types import tool_of


class Setup(Struct, gc=False, kw_only=True):
    """A set-up is the start of one agent's prompts under a variant. Agents with equal keys share that cache layer."""

    variant: Variant = AS_IT_WAS
    tools_key: Hashable
    head_key: Hashable
    tools_tokens: float
    head_tokens: float  # The tool definitions and the system prompt.
    added_tokens: float = 0.0  # By how much the variant grows the tool definitions. It is negative if they shrink.
    removed: Sequence[Piece] = ()  # The pieces that the variant leaves out.

    def change_in_repeated(self, turn: int) -> float:
        """Return how many more tokens that turn would repeat of the one before."""
        removed = [piece.tokens for piece in self.removed if piece.first_turn < turn < piece.end_turn]
        return self.added_tokens - sum(removed)


class _Toolset(NamedTuple):
    """A toolset is the tools in a prompt, and the length of their definitions."""

    names: frozenset[str]
    characters: int


class Setups:
    """This makes set-ups. It learns each tool's size from the agents that had it, for those that would gain it."""

    def __init__(self) -> None:
        self._tool_sizes: dict[str, int] = {}
        self._toolsets: dict[tuple[Preamble, frozenset[str] | None], _Toolset] = {}

    def actual(self, agent: Agent, layout: PromptLayout) -> Setup:
        if layout.preamble is None:
            return Setup(tools_key=None, head_key=agent.type, tools_tokens=0, head_tokens=layout.head_tokens)
        tools = self._toolset(layout.preamble, None).names
        return Setup(
            tools_key=tools,
            head_key=(tools, layout.preamble.system_digest),
            tools_tokens=layout.tools_tokens,
            head_tokens=layout.head_tokens,
        )

    def changed(self, actual: Setup, layout: PromptLayout, variant: Variant) -> Setup:
        preamble = layout.preamble
        if preamble is None or not variant.changes_setup:
            return replace(actual, variant=variant)
        old = self._toolset(preamble, None)
        new = self._toolset(preamble, variant.tools)
        # The head's own ratio of tokens to characters converts the growth.
        added = (new.characters - old.characters) * layout.head_tokens / max(1, old.characters + preamble.system)
        return Setup(
            variant=variant,
            tools_key=new.names,
            head_key=(new.names, preamble.system_digest),
            tools_tokens=actual.tools_tokens + added,
            head_tokens=actual.head_tokens + added,
            added_tokens=added,
            removed=_removed_pieces(layout, old.names - new.names, variant.omits_instructions),
        )

    def _toolset(self, preamble: Preamble, wanted: frozenset[str] | None) -> _Toolset:
        """Return the preamble's own tools, or the wanted ones. One that no agent had is taken to be of average size."""
        if (preamble, wanted) not in self._toolsets:
            sizes = {tool_of(name): size for name, size in preamble.tools}
            self._tool_sizes |= sizes
            if wanted is not None:
                average = sum(self._tool_sizes.values()) // max(1, len(self._tool_sizes))
                names = wanted | (sizes.keys() & GIVEN_ANYWAY)
                sizes = {name: sizes.get(name) or self._tool_sizes.get(name, average) for name in names}
            self._toolsets[preamble, wanted] = _Toolset(frozenset(sizes), sum(sizes.values()))
        return self._toolsets[preamble, wanted]


def _removed_pieces(layout: PromptLayout, dropped_tools: frozenset[str], omits_instructions: bool) -> list[Piece]:
    """A list that serves one tool, such as the list of skills, goes when that tool goes."""
    dropped_lists = [name for name, tool in LISTS_OF_TOOLS.items() if tool in dropped_tools]
    removed = []
    for piece in layout.pieces:
        if piece.cause != "setup" or piece.entry is None:
            continue
        if piece.entry.name in dropped_lists or (omits_instructions and piece.part == "instructions"):
            removed.append(piece)
    return removed
