"""What the main screen shows, as one record. `tui/state.py` owns it, and widgets only read it."""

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


@dataclass(frozen=True, kw_only=True)
class Find:
    query: str = ""
    pattern: re.Pattern[str] | None = None
    in_text: bool = False  # Whether it is the inspector's text that is searched, and not the agents.
    matching: Mapping[str, str] | None = None  # The agents to narrow the tree to, each with where it matched.
    hits: tuple[Hit, ...] = ()
    hit: Hit | None = None
    searching: bool = False


@dataclass(frozen=True, kw_only=True)
class OpenReport:
    name: str  # Its key in the table of reports, `tui/reports/table.py`.
    root: str  # The agent whose subtree it is about.
    by: Grouping = "cause"
    phrase: str = ""


class Problem(NamedTuple):
    kind: str
    agent: str
    step: int | None
    number: int  # Among those of its kind,
    total: int  # of which there are so many.


# Compared by identity: to compare two frames would walk every agent.
@dataclass(frozen=True, kw_only=True, eq=False)
class ViewState:
    frame: Frame | None = None
    now: float = 0.0
    pinned: bool = False  # The user chose this session.
    from_board: bool = False  # And did so on the board, where `esc` leads in the end.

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
        return self.session.agents.get(self.agent_row or "") if self.session else None

    @property
    def at_types(self) -> bool:
        return self.source == "types" or self.session is None

    @property
    def shows_whole(self) -> bool:
        return self.whole and self.tab == "activity" and self.open_step is None and not self.at_types

    @property
    def inspected_type(self) -> TypeNode | None:
        return self.frame.types.nodes.get(self.type_row or "") if self.frame and self.at_types else None

    @property
    def file_to_edit(self) -> tuple[str, int] | None:
        """The inspected type's definition, and the line of its first finding."""
        node = self.inspected_type
        file = (node.skipped or node.type) if node else None
        if node is None or file is None or file.path is None or self.frame is None:
            return None
        return file.path, next((finding.line or 1 for finding in self.frame.lint_on(node)), 1)

    @property
    def found(self) -> str:
        find = self.find
        if not find.query:
            return ""
        place, total = self.text_match
        if not find.in_text:
            place, total = find.hits.index(find.hit) + 1 if find.hit in find.hits else 0, len(find.hits)
        found = f"{place} of {total}" if place else words.plural(total, "match", "matches")
        return f"{found}, searching…" if find.searching else found

    def is_same_moment(self, other: ViewState) -> bool:
        return self.frame is other.frame and self.now == other.now


class Bound(Widget):
    """A widget that is handed each new state by `data_bind`, and draws it in `watch_state`.

    Name it last among the bases: Textual inherits styles through the first.
    """

    state = var(ViewState(), init=False)
