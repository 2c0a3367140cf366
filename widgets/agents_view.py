"""The live tree of agents, or the same agents grouped by depth."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from rich.text import Text

from agenttop.analysis.frame import Frame
from agenttop.analysis.tally import Tally, by_depth, worst
from agenttop.analysis.timeline import Scale, Timeline
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status
from agenttop.model.session import Session
from agenttop.present import waterfall, words
from agenttop.present.agent_rows import TIME, agent_row, columns_for, titles
from agenttop.present.findings import row_mark, worst_mark
from agenttop.present.lines import Column, counts, glyph, joined, line, spread
from agenttop.present.outline import Row, guide_within
from agenttop.widgets.tree_view import TreeView

_WARM_UPS = "group:warm-ups"
_SCREENS_BEFORE_FOLDING = 3


class AgentsView(TreeView):
    def __init__(self) -> None:
        super().__init__(id="agents")
        self.by_depth = False
        self.linked_type: str | None = None
        self._frame: Frame | None = None
        self._now = 0.0
        self._groups: dict[str, tuple[str, list[Agent]]] = {}
        self._longest = 0
        self._opened = False
        self.order: Literal["cost", "time"] | None = None
        self.matching: Mapping[str, str] | None = None
        self._kept: set[str] | None = None
        self._folds_before: dict[str, bool] = {}
        self._scaled: tuple[object, Scale] | None = None

    @property
    def session(self) -> Session | None:
        return self._frame.session if self._frame else None

    @property
    def agent(self) -> Agent | None:
        return self.session.agents.get(self.cursor or "") if self.session else None

    @property
    def group(self) -> tuple[str, list[Agent]] | None:
        return self._groups.get(self.cursor or "")

    def update(self, frame: Frame, now: float) -> None:
        before, self._frame, self._now = self._frame, frame, now
        if before is frame:
            self.repaint()
            return
        session = frame.session
        if not (before and before.session and session and before.session.path == session.path):
            self.rows, self.index, self.folds, self._opened = [], 0, {}, False
        if session and not self._opened and frame.progress is None:
            self._opened = True
            self._fold_finished(session)
        self.regroup()

    def _fold_finished(self, session: Session) -> None:
        if len(session.agents) > _SCREENS_BEFORE_FOLDING * max(self.size.height, 10):
            busy = {MAIN}
            for agent in reversed(list(session.agents.values())):
                if agent.status in ACTIVE or agent.id in busy:
                    busy.add(agent.parent or MAIN)
                elif agent.children:
                    self.folds.setdefault(agent.id, True)

    def regroup(self) -> None:
        session = self.session
        if session is None:
            self.set_tree((), lambda _: ())
            return
        agents = session.agents
        self._longest = max(2 * (1 if self.by_depth else a.depth) + 2 + len(a.description) for a in agents.values())
        self._kept = None if self.matching is None else _with_ancestors(session, self.matching, self.by_depth)
        if self.by_depth:
            levels = sorted(by_depth(session).items())
            self._groups = {f"group:{depth}": (f"depth {depth}", level) for depth, level in levels}
            self.set_tree([key for key in self._groups if self._members(key)], self._members)
            return
        warm_ups = [agent for agent in session.children(session.main) if agent.kind == "warm-up"]
        self._groups = {_WARM_UPS: (words.plural(len(warm_ups), "warm-up"), warm_ups)}
        top = [_WARM_UPS] * bool(self._members(_WARM_UPS))
        top += self._arranged([key for key in session.main.children if agents[key].kind != "warm-up"])

        def children(key: str) -> Sequence[str]:
            return top if key == MAIN else self._arranged(agents[key].children) if key in agents else self._members(key)

        self.set_tree([MAIN], children)

    def _arranged(self, keys: Sequence[str]) -> Sequence[str]:
        """Siblings, narrowed to a search and sorted."""
        if self._kept is not None:
            keys = [key for key in keys if key in self._kept]
        if self.order is None or len(keys) < 2 or self.session is None:
            return keys
        agents = self.session.agents
        if self.order == "time":
            return sorted(keys, key=lambda key: -(agents[key].seconds(self._now) or 0))
        return sorted(keys, key=lambda key: -(agents[key].own if self.by_depth else agents[key].subtree).priced)

    def narrow(self, matching: Mapping[str, str] | None) -> None:
        """Show only these agents, each with where it matched. A search has folds of its own."""
        cursor = self.cursor
        if (matching is None) != (self.matching is None):
            self.folds, self._folds_before = (self._folds_before, {}) if matching is None else ({}, self.folds)
        if matching != self.matching:
            self.matching = matching
            self.regroup()
            if matching is None and cursor:
                self.reveal(cursor)

    def _members(self, key: str) -> Sequence[str]:
        return self._arranged([agent.id for agent in self._groups[key][1]]) if key in self._groups else []

    def starts_folded(self, key: str) -> bool:
        return key == _WARM_UPS and self.matching is None

    def is_linked(self, row: Row) -> bool:
        if self.linked_type is None or self._frame is None or self.session is None:
            return row.id == self.cursor
        agent = self.session.agents.get(row.id)
        return agent is not None and self._frame.graph.name_of(agent.type or "") == self.linked_type

    def _columns(self) -> list[Column]:
        return columns_for(self.row_width, [self._longest], subtrees=not self.by_depth)

    def heads(self) -> Text:
        if self._frame and self._frame.timeline:
            return waterfall.axis(self._scale(self._frame.timeline))
        return titles(self._columns()) if self.rows else Text()

    def _scale(self, timeline: Timeline) -> Scale:
        assert self.session is not None
        width = max(4, self.row_width - min(self._longest + 2, self.row_width * 2 // 5) - TIME.width - 2)
        end = self._now if self.session.main.status in ACTIVE else self.session.last_at or self._now
        if self._scaled is None or self._scaled[0] != (timeline.busy, end, width):
            self._scaled = (timeline.busy, end, width), Scale(timeline.busy, end, width)
        return self._scaled[1]

    def row_text(self, row: Row, width: int) -> Text:
        assert self._frame is not None and self.session is not None
        guide = guide_within(row, width // 3)
        if row.id in self._groups:
            name, members = self._groups[row.id]
            tally = Tally.of(members)
            left = line((guide, "faint"), ("▸ " if row.folded else "▾ ", "muted"), (name, "strong"), " ", counts(tally))
            return spread(left, line(" ", (words.cost(tally.spend), "strong")), width)
        agent = self.session.agents[row.id]
        marks = line(
            row_mark(self._frame.findings, agent.id), self._hidden(agent, self.session) if row.folded else None
        )
        if where := self.matching and self.matching.get(agent.id):
            taken = len(guide) + len(agent.description) + marks.cell_len + titles(self._columns()).cell_len
            marks = line(marks, (f"  {where}", "note") if taken + len(where) + 4 <= width else None)
        if timeline := self._frame.timeline:
            bars = waterfall.bars(agent, timeline, self._scale(timeline))
            return line(agent_row(agent, guide, marks, [TIME], width - bars.cell_len - 1, self._now), " ", bars)
        return agent_row(agent, guide, marks, self._columns(), width, self._now)

    def _hidden(self, agent: Agent, session: Session) -> Text:
        """What a folded row holds: how many, the worst status, and any warning."""
        assert self._frame is not None
        inside = {each.id: each.status for each in session.subtree(agent) if each is not agent}
        status = worst(set(inside.values()))
        warnings = worst_mark(f for f in self._frame.findings if f.agent in inside and f.severity != "note")
        return line(
            " ", joined([(f"▸{len(inside)}", "muted"), None if status is Status.DONE else glyph(status), warnings], " ")
        )


def _with_ancestors(session: Session, keys: Collection[str], alone: bool) -> set[str]:
    kept: set[str] = set()
    for key in keys:
        above: str | None = key
        while above and above in session.agents and above not in kept:
            kept.add(above)
            above = None if alone else session.agents[above].parent
    return kept
