"""The live tree of agents, or the same agents grouped by depth."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PurePath

from agenttop.features.findings.rows import row_marks, worst_mark
from agenttop.features.profile.misses import coming_expiry
from agenttop.features.tree import waterfall
from agenttop.features.tree.agent_rows import TIME, USUAL_TASK, agent_row, columns_for, titles
from agenttop.features.tree.timeline import Scale, Timeline
from agenttop.live.frame import Frame
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status
from agenttop.model.session import Session
from agenttop.model.tally import Tally, worst
from agenttop.text import words
from agenttop.text.lines import Column, counts, glyph, joined, line, spread
from agenttop.text.outline import Row, guide_within
from agenttop.text.styled import Text
from agenttop.widgets.groups import WARM_UPS, Group, groups_of
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.session_diff import changed_in_place, with_ancestors
from agenttop.widgets.tree_view import TreeView
from agenttop.widgets.view_state import Bound, ViewState

_SCREENS_BEFORE_FOLDING = 3


class AgentsView(TreeView, Bound):
    def __init__(self, around: RenderContext, transcripts: PurePath) -> None:
        super().__init__(id="agents")
        self._around, self._transcripts = around, transcripts
        self._groups: dict[str, Group] = {}
        self._longest = 0
        self._marks: dict[str | None, Text] = {}
        self._holds: dict[str, Text] = {}  # What each folded row says of the agents in it.
        self._opened = False
        self._kept: set[str] | None = None
        self._folds_before: dict[str, bool] = {}
        self._scaled: tuple[object, Scale] | None = None

    @property
    def session(self) -> Session | None:
        return self.state.session

    @property
    def agent(self) -> Agent | None:
        return self.session.agents.get(self.cursor or "") if self.session else None

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        pattern, self.pattern = self.pattern, None if state.find.in_text else state.find.pattern
        if state.frame and state.frame is not before.frame:
            self._take(state.frame, before.frame)
        if state.find.matching is not before.find.matching and state.find.matching != before.find.matching:
            self._narrow(was_narrow=before.find.matching is not None)
        if (state.by_depth, state.order) != (before.by_depth, before.order):
            self._regroup()
            self.move_to(self.index)
        looks_other = (state.now, state.inspected_type, self.pattern) != (before.now, before.inspected_type, pattern)
        if looks_other and state.frame is before.frame:
            self.repaint()

    def _take(self, frame: Frame, last: Frame | None) -> None:
        session, before = frame.session, last.session if last else None
        changed = None
        if before and session and before.path == session.path:
            changed = changed_in_place(before, session)
        else:
            self.rows, self.index, self.folds, self._opened = [], 0, {}, False
        if last is None or frame.findings != last.findings:
            self._marks, self._holds = row_marks(frame.findings), {}
        around = self._around._replace(project=Path(frame.project))
        self.placeholder = () if session else _waiting(around, self._transcripts)
        if session and not self._opened and frame.progress is None:
            self._opened, changed = True, None
            self._fold_finished(session)
        if session is None or changed is None:
            self._holds = {}
            self._regroup()
            return
        for key in with_ancestors(session, (agent.id for agent in changed)):
            self._holds.pop(key, None)
        self._regroup() if self.state.order else self.repaint()

    def _fold_finished(self, session: Session) -> None:
        if len(session.agents) > _SCREENS_BEFORE_FOLDING * max(self.size.height, 10):
            busy = {MAIN}
            for agent in reversed(list(session.agents.values())):
                if agent.status in ACTIVE or agent.id in busy:
                    busy.add(agent.parent or MAIN)
                elif agent.children:
                    self.folds.setdefault(agent.id, True)

    def _regroup(self) -> None:
        session, by_depth, matching = self.session, self.state.by_depth, self.state.find.matching
        if session is None:
            self.set_tree((), lambda _: ())
            return
        agents = session.agents
        self._longest = 2 + max([2 * (1 if by_depth else a.depth) + len(a.description) for a in agents.values()])
        self._kept = None if matching is None else with_ancestors(session, matching, by_depth)
        self._groups = groups_of(session, by_depth)
        top = [key for key in self._groups if self._members(key)]
        if by_depth:
            self.set_tree(top, self._members)
            return
        warm_ups = {agent.id for agent in self._groups[WARM_UPS].members}
        top += self._arranged([key for key in session.main.children if key not in warm_ups])

        def children(key: str) -> Sequence[str]:
            if key == MAIN:
                return top
            if (agent := agents.get(key)) is None:
                return self._members(key)
            return agent.children and self._arranged(agent.children)

        self.set_tree([MAIN], children)

    def _arranged(self, keys: Sequence[str]) -> Sequence[str]:
        """Siblings, narrowed to a search and sorted."""
        if self._kept is not None:
            keys = [key for key in keys if key in self._kept]
        if self.state.order is None or len(keys) < 2 or self.session is None:
            return keys
        agents = self.session.agents
        if self.state.order == "time":
            return sorted(keys, key=lambda key: -(agents[key].seconds(self.state.now) or 0))
        alone = self.state.by_depth
        return sorted(keys, key=lambda key: -(agents[key].own if alone else agents[key].subtree).priced)

    def _narrow(self, was_narrow: bool) -> None:
        """A search has folds of its own."""
        cursor, is_narrow = self.cursor, self.state.find.matching is not None
        if is_narrow != was_narrow:
            self.folds, self._folds_before = ({}, self.folds) if is_narrow else (self._folds_before, {})
        self._regroup()
        if not is_narrow and cursor:
            self.reveal(cursor)

    def _members(self, key: str) -> Sequence[str]:
        return self._arranged([agent.id for agent in self._groups[key].members]) if key in self._groups else []

    def starts_folded(self, key: str) -> bool:
        return key == WARM_UPS and self.state.find.matching is None

    def is_linked(self, row: Row) -> bool:
        if (node := self.state.inspected_type) is None or self.state.frame is None or self.session is None:
            return row.id == self.cursor
        agent = self.session.agents.get(row.id)
        return agent is not None and self.state.frame.graph.name_of(agent.type or "") == node.label

    def _columns(self, width: int) -> list[Column]:
        return columns_for(width, [USUAL_TASK], subtrees=not self.state.by_depth)

    def heads(self) -> Text:
        if self.state.frame and self.state.frame.timeline:
            return waterfall.axis(self._scale(self.state.frame.timeline))
        return titles(self._columns(self.row_width)) if self.rows else Text()

    def _scale(self, timeline: Timeline) -> Scale:
        assert self.session is not None
        width = max(4, self.row_width - min(self._longest + 2, self.row_width * 2 // 5) - TIME.width - 2)
        end = self.state.now if self.session.main.status in ACTIVE else self.session.last_at or self.state.now
        if self._scaled is None or self._scaled[0] != (timeline.busy, end, width):
            self._scaled = (timeline.busy, end, width), Scale(timeline.busy, end, width)
        return self._scaled[1]

    def row_text(self, row: Row, width: int) -> Text:
        assert self.state.frame is not None and self.session is not None
        guide = guide_within(row, width // 3)
        if row.id in self._groups:
            name, tally = self._groups[row.id].name, self._tally(self._groups[row.id], self.state.frame, self.session)
            left = line((guide, "faint"), ("▸ " if row.folded else "▾ ", "muted"), (name, "strong"), " ", counts(tally))
            return spread(left, line(" ", (words.lined_up(tally.spend), "strong")), width)
        agent = self.session.agents[row.id]
        marks = line(self._marks.get(agent.id), self._held_by(agent, self.session) if row.folded else None)
        if agent.id in self.state.frame.stopping:
            marks = line(marks, (" ■ stopping", "stopped"))
        expiry = coming_expiry(agent, self.state.frame.prices) if agent.status is Status.WAITING else None
        if expiry and expiry.at > self.state.now and expiry.is_near(self.state.now):
            marks = line(marks, (f" cache {words.duration(expiry.at - self.state.now)}", "warning"))
        if where := self.state.find.matching and self.state.find.matching.get(agent.id):
            taken = len(guide) + len(agent.description) + marks.cell_len + titles(self._columns(width)).cell_len
            marks = line(marks, (f"  {where}", "note") if taken + len(where) + 4 <= width else None)
        if timeline := self.state.frame.timeline:
            bars = waterfall.bars(agent, timeline, self._scale(timeline))
            return line(agent_row(agent, guide, marks, [TIME], width - bars.cell_len - 1, self.state.now), " ", bars)
        return agent_row(agent, guide, marks, self._columns(width), width, self.state.now)

    def _tally(self, group: Group, frame: Frame, session: Session) -> Tally:
        """A group is kept while its members change in place, so their figures come from the frame."""
        if self.state.by_depth:
            return frame.levels[group.members[0].depth]
        return Tally.of([session.agents[member.id] for member in group.members])

    def _held_by(self, agent: Agent, session: Session) -> Text:
        if agent.id not in self._holds:
            self._holds[agent.id] = self._hidden(agent, session)
        return self._holds[agent.id]

    def _hidden(self, agent: Agent, session: Session) -> Text:
        """What a folded row holds: how many, the worst status, and any warning."""
        assert self.state.frame is not None
        inside = {each.id: each.status for each in session.subtree(agent) if each is not agent}
        status = worst(set(inside.values()))
        warnings = worst_mark(f for f in self.state.frame.findings if f.agent in inside and f.severity != "note")
        return line(
            " ", joined([(f"▸{len(inside)}", "muted"), None if status is Status.DONE else glyph(status), warnings], " ")
        )


def _waiting(around: RenderContext, transcripts: PurePath) -> list[Text]:
    return [
        line(("Waiting for a Claude Code session", "strong")),
        line(("of ", "muted"), around.short(str(around.project))),
        line(("in ", "muted"), around.short(str(transcripts))),
        line(),
        line("Start ", ("claude", "accent"), " in this project and it shows up here."),
        line("For a tour, run ", ("agenttop demo", "accent"), "."),
    ]
