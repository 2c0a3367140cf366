"""One record holds what the main screen shows. `tui/state.py` owns it, and widgets only read it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from textual.reactive import var
from textual.widget import Widget

from agenttop.features.planning.type_tree import TypeNode
from agenttop.features.profile.groups import Grouping
from agenttop.features.tree.search import Hit
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.items import Place

Focus = Literal["agents", "types", "text", "activity", "find", "report", "feed"]
FIRST_TAB = "overview"
LINT_ERROR = "lint error"  # This is the one kind of problem that lies in the types pane.


@dataclass(frozen=True, kw_only=True)
class Find:
    """This record holds the search: what was typed, and what has been found so far."""

    query: str = ""
    pattern: re.Pattern[str] | None = None
    in_text: bool = False  # Whether it is the inspector's text that is searched, and not the agents.
    matching: Mapping[str, str] | None = None  # The agents to narrow the tree to, each with where it matched.
    hits: tuple[Hit, ...] = ()
    hit: Hit | None = None
    searching: bool = False


@dataclass(frozen=True, kw_only=True)
class OpenReport:
    """This record says which report is open, and what it is about."""

    name: str  # Its key in the table of reports, `tui/reports/table.py`.
    root: str  # The agent whose subtree it is about.
    by: Grouping = "cause"
    phrase: str = ""


class Problem(NamedTuple):
    """This record says which problem the `!` key last went to."""

    kind: str
    row: str  # This is an agent's id, or for a lint error the id of a type's row.
    step: int | None
    number: int  # This is its place among the problems of its kind.
    total: int  # This is how many of that kind there are.


@dataclass(frozen=True, kw_only=True, eq=False)
class ViewState:
    """The main screen's state is compared by identity, since comparing frames would walk every agent."""

    frame: Frame | None = None
    now: float = 0.0
    pinned: bool = False  # The user chose this session.
    from_board: bool = False  # The user came from the board, so `esc` leads there in the end.

    focus: Focus = "agents"
    source: Literal["agents", "types"] = "agents"  # The pane whose row the inspector shows.
    agent_row: str | None = None
    type_row: str | None = None

    timeline: bool = False
    by_depth: bool = False
    order: Literal["cost", "time"] | None = None
    following: bool = False
    problem: Problem | None = None  # Where `!` last went.
    hides_types: bool = False

    zoomed: bool = False
    tab: str = FIRST_TAB
    open_step: int | None = None
    whole: bool = False  # The activity is one text, and not a list.

    report: OpenReport | None = None  # In place of the panes.
    way_back: tuple[OpenReport | Place, ...] = ()  # Where `esc` leads, the next last.

    find: Find = Find()
    text_match: tuple[int, int] = (0, 0)  # Which match in the inspector is the current one, and of how many.

    replay_at: float | None = None  # Ahead of the frame when keys come fast.
    playing: bool = False

    @property
    def session(self) -> Session | None:
        return self.frame.session if self.frame else None

    @property
    def agent(self) -> Agent | None:
        """Return the agent under the cursor of the agents pane."""
        if self.session is None:
            return None
        return self.session.agents.get(self.agent_row or "")

    @property
    def at_types(self) -> bool:
        """Return whether the inspector shows a type, and not an agent."""
        return self.source == "types" or self.session is None

    @property
    def shows_whole(self) -> bool:
        """Return whether the inspector shows an agent's whole transcript."""
        return self.whole and self.tab == "activity" and self.open_step is None and not self.at_types

    @property
    def inspected_type(self) -> TypeNode | None:
        if self.frame is None or not self.at_types:
            return None
        return self.frame.types.nodes.get(self.type_row or "")

    @property
    def file_to_edit(self) -> tuple[str, int] | None:
        """Return the path of the inspected type's definition, and the line of its first finding."""
        node = self.inspected_type
        if node is None or self.frame is None:
            return None
        file = node.skipped or node.type
        if file is None or file.path is None:
            return None
        lines = [finding.line or 1 for finding in self.frame.lint_on(node)]
        return file.path, lines[0] if lines else 1

    @property
    def found(self) -> str:
        """Return what the find bar says of the search, such as "2 of 5"."""
        find = self.find
        if not find.query:
            return ""
        if find.in_text:
            place, total = self.text_match
        else:
            place = find.hits.index(find.hit) + 1 if find.hit in find.hits else 0
            total = len(find.hits)
        outcome = f"{place} of {total}" if place else words.plural(total, "match", "matches")
        if find.searching:
            return f"{outcome}, searching…"
        return outcome

    def is_same_moment(self, other: ViewState) -> bool:
        """Return whether both states have the same frame and the same time."""
        return self.frame is other.frame and self.now == other.now


class Bound(Widget):
    """A bound widget is handed each new state by `data_bind`, and draws it in `watch_state`.

    Name it last among the bases: Textual inherits styles through the first.
    """

    state = var(ViewState(), init=False)
