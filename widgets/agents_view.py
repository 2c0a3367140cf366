"""The live tree of agents, or the same agents grouped by depth."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from agenttop.analysis.frame import Frame
from agenttop.analysis.tally import Tally, by_depth, worst
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status
from agenttop.model.session import Session
from agenttop.present import words
from agenttop.present.agent_rows import agent_row, columns_for, titles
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
        if self.by_depth:
            levels = sorted(by_depth(session).items())
            self._groups = {f"group:{depth}": (f"depth {depth}", level) for depth, level in levels}
            self.set_tree(list(self._groups), self._members)
            return
        warm_ups = [agent for agent in session.children(session.main) if agent.kind == "warm-up"]
        self._groups = {_WARM_UPS: (words.plural(len(warm_ups), "warm-up"), warm_ups)} if warm_ups else {}
        top = [*self._groups, *(key for key in session.main.children if agents[key].kind != "warm-up")]

        def children(key: str) -> Sequence[str]:
            return top if key == MAIN else agents[key].children if key in agents else self._members(key)

        self.set_tree([MAIN], children)

    def _members(self, key: str) -> list[str]:
        return [agent.id for agent in self._groups[key][1]] if key in self._groups else []

    def starts_folded(self, key: str) -> bool:
        return key == _WARM_UPS

    def is_linked(self, row: Row) -> bool:
        if self.linked_type is None or self._frame is None or self.session is None:
            return row.id == self.cursor
        agent = self.session.agents.get(row.id)
        return agent is not None and self._frame.graph.name_of(agent.type or "") == self.linked_type

    def _columns(self) -> list[Column]:
        return columns_for(self.row_width, [self._longest], subtrees=not self.by_depth)

    def heads(self) -> Text:
        return titles(self._columns()) if self.rows else Text()

    def row_text(self, row: Row, width: int) -> Text:
        assert self.session is not None
        guide = guide_within(row, width // 3)
        if row.id in self._groups:
            name, members = self._groups[row.id]
            tally = Tally.of(members)
            left = line((guide, "faint"), ("▸ " if row.folded else "▾ ", "muted"), (name, "strong"), " ", counts(tally))
            return spread(left, line(" ", (words.cost(tally.spend), "strong")), width)
        agent = self.session.agents[row.id]
        return agent_row(agent, guide, self._marks(agent, row), self._columns(), width, self._now)

    def _marks(self, agent: Agent, row: Row) -> Text | None:
        if not row.folded or self.session is None:
            return None
        inside = worst({each.status for each in self.session.subtree(agent) if each is not agent})
        return line(
            " ", joined([(f"▸{agent.size - 1}", "muted"), None if inside is Status.DONE else glyph(inside)], " ")
        )
