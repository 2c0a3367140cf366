"""This view shows the live tree of agents, or the same agents grouped by depth."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from agenttop.features.findings.rows import row_marks
from agenttop.features.profile.misses import coming_expiry
from agenttop.features.tree import waterfall
from agenttop.features.tree.agent_rows import TIME, USUAL_TASK, AgentColumn, agent_row, columns_for, titles
from agenttop.features.tree.timeline import Scale, Timeline
from agenttop.live.frame import Frame
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status
from agenttop.model.session import Session
from agenttop.model.tally import Tally
from agenttop.text import words
from agenttop.text.lines import Part, counts, line, spread
from agenttop.text.outline import OutlineRow, guide_within
from agenttop.text.styled import Text
from agenttop.widgets.below_marks import BelowMarks, below_marks, looks_well
from agenttop.widgets.groups import WARM_UPS, AgentGroup, groups_of
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.session_diff import changed_in_place, with_ancestors
from agenttop.widgets.tree_view import TreeView, fold_mark
from agenttop.widgets.view_state import Bound, ViewState

_SCREENS_BEFORE_FOLDING = 3
_MIN_SCREEN_ROWS = 10  # The view has no height yet when the first frame comes.
_INDENT = 2  # Each level of the tree takes this many cells.
_MIN_TIMELINE_WIDTH = 4
_ACTIVITY_WIDTH = 12  # A running agent's task is followed by such words as "thinking 5s".


class _CachedScale(NamedTuple):
    """This record holds the timeline's scale, with the arguments that it was made from."""

    arguments: object
    scale: Scale


class AgentsView(TreeView, Bound):
    """A row is an agent or a group of agents. Its id is the agent's, or the group's key in `groups_of`."""

    def __init__(self, context: RenderContext, transcripts: PurePath) -> None:
        super().__init__(id="agents")
        self.borrowed_width = 0  # The types pane gave up these cells for the tasks, so no column may take them.
        self._render_context = context
        self._transcripts = transcripts
        self._groups: dict[str, AgentGroup] = {}
        self._longest_task = 0  # In cells, with its indent.
        self._finding_marks: dict[str | None, Text] = {}
        self._below_marks: dict[str, BelowMarks] = {}
        self._has_initial_folds = False
        self._visible: set[str] | None = None  # During a search, the agents that it leaves in the tree.
        self._folds_before_search: dict[str, bool] = {}
        self._cached_scale: _CachedScale | None = None

    @property
    def session(self) -> Session | None:
        return self.state.session

    @property
    def agent(self) -> Agent | None:
        """Return the agent under the cursor."""
        if self.session is None:
            return None
        return self.session.agents.get(self.cursor or "")

    @property
    def task_width(self) -> int:
        """Return the cells that the longest task needs. In a live session that includes room for its activity."""
        if self.session and self.session.liveness.live:
            return self._longest_task + _ACTIVITY_WIDTH
        return self._longest_task

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        old_pattern = self.pattern
        self.pattern = None if state.find.in_text else state.find.pattern
        if state.frame and state.frame is not before.frame:
            self._show_frame(state.frame, before.frame)
        # The test of identity comes first, to spare a comparison of every match.
        if state.find.matching is not before.find.matching and state.find.matching != before.find.matching:
            self._narrow(was_narrow=before.find.matching is not None)
        if state.by_depth != before.by_depth or state.order != before.order:
            self._regroup()
            self.move_to(self.index)
        rows_look_different = (
            state.now != before.now or state.inspected_type != before.inspected_type or self.pattern != old_pattern
        )
        if rows_look_different and state.frame is before.frame:
            self.repaint()

    def _show_frame(self, frame: Frame, last_frame: Frame | None) -> None:
        """Show a new frame. The tree is built again only if its shape or its order may have changed."""
        session = frame.session
        last_session = last_frame.session if last_frame else None
        changed = None
        if session and last_session and session.path == last_session.path:
            changed = changed_in_place(last_session, session)
        else:
            self.reset()
            self._has_initial_folds = False
        if last_frame is None or frame.findings != last_frame.findings:
            self._finding_marks = row_marks(frame.findings)
            self._below_marks = {}
        if session is None:
            context = self._render_context._replace(project=Path(frame.project))
            self.placeholder = _waiting_message(context, self._transcripts)
        else:
            self.placeholder = ()
            if not self._has_initial_folds and frame.progress is None:
                self._has_initial_folds = True
                self._fold_finished(session)
                changed = None
        self._update_rows(session, changed)

    def _update_rows(self, session: Session | None, changed: list[Agent] | None) -> None:
        """Update the rows of the agents that changed in place, or with None the whole tree."""
        if session is None or changed is None:
            self._below_marks = {}
            self._regroup()
            return
        for key in with_ancestors(session, (agent.id for agent in changed)):
            self._below_marks.pop(key, None)
        if self.state.order:
            self._regroup()
        else:
            self.repaint()

    def _fold_finished(self, session: Session) -> None:
        """Fold the subtrees in which no agent is at work, if the tree is several screens long."""
        if len(session.agents) <= _SCREENS_BEFORE_FOLDING * max(self.size.height, _MIN_SCREEN_ROWS):
            return
        busy = {MAIN}
        for agent in reversed(list(session.agents.values())):  # Children come before their parents.
            if agent.status in ACTIVE or agent.id in busy:
                busy.add(agent.parent or MAIN)
            elif agent.children:
                self.folds.setdefault(agent.id, True)

    def _regroup(self) -> None:
        """Build the tree again, for the current grouping, order and search."""
        session = self.session
        if session is None:
            self.set_tree((), lambda _: ())
            return
        by_depth = self.state.by_depth
        self._longest_task = _longest_task(session, by_depth)
        self._visible = _visible_agents(session, self.state)
        self._groups = groups_of(session, by_depth)
        group_keys = [key for key in self._groups if self._members(key)]
        if by_depth:
            self.set_tree(group_keys, self._members)
        else:
            self._set_spawn_tree(session, group_keys)

    def _set_spawn_tree(self, session: Session, group_keys: list[str]) -> None:
        """Put each agent under its parent. The main agent's warm-ups go under a row of their own."""
        agents = session.agents
        warm_ups = {agent.id for agent in self._groups[WARM_UPS].members}
        others = [key for key in session.main.children if key not in warm_ups]
        under_main = [*group_keys, *self._arranged(others)]

        def children(key: str) -> Sequence[str]:
            if key == MAIN:
                return under_main
            agent = agents.get(key)
            if agent is None:
                return self._members(key)
            if not agent.children:
                return ()
            return self._arranged(agent.children)

        self.set_tree([MAIN], children)

    def _arranged(self, keys: Sequence[str]) -> Sequence[str]:
        """Return siblings narrowed to the search, and in the chosen order."""
        if self._visible is not None:
            keys = [key for key in keys if key in self._visible]
        if self.state.order is None or len(keys) < 2 or self.session is None:
            return keys
        agents = self.session.agents
        if self.state.order == "time":
            return sorted(keys, key=lambda key: -(agents[key].seconds(self.state.now) or 0))
        if self.state.by_depth:
            return sorted(keys, key=lambda key: -agents[key].own.priced)
        return sorted(keys, key=lambda key: -agents[key].subtree.priced)

    def _narrow(self, was_narrow: bool) -> None:
        """Follow a change of the search. A search has folds of its own, and the old ones return after it."""
        cursor = self.cursor
        is_narrow = self.state.find.matching is not None
        if is_narrow and not was_narrow:
            self._folds_before_search = self.folds
            self.folds = {}
        elif was_narrow and not is_narrow:
            self.folds = self._folds_before_search
            self._folds_before_search = {}
        self._regroup()
        if not is_narrow and cursor:
            self.reveal(cursor)

    def _members(self, key: str) -> Sequence[str]:
        if key not in self._groups:
            return []
        return self._arranged([agent.id for agent in self._groups[key].members])

    def starts_folded(self, key: str) -> bool:
        return key == WARM_UPS and self.state.find.matching is None

    def is_linked(self, row: OutlineRow) -> bool:
        node = self.state.inspected_type
        if node is None or self.state.frame is None or self.session is None:
            return row.id == self.cursor
        agent = self.session.agents.get(row.id)
        return agent is not None and self.state.frame.graph.name_of(agent.type or "") == node.label

    def _columns(self, width: int) -> list[AgentColumn]:
        return columns_for(width - self.borrowed_width, [USUAL_TASK], subtrees=not self.state.by_depth)

    def heads(self) -> Text:
        """Return the column heads, or the timeline's axis, for the pane's top edge."""
        if self.state.frame and self.state.frame.timeline:
            return waterfall.axis(self._scale(self.state.frame.timeline))
        return titles(self._columns(self.row_width)) if self.rows else Text()

    def _scale(self, timeline: Timeline) -> Scale:
        """Return the scale for the timeline's bars. They get what the tasks and the time column leave."""
        assert self.session is not None
        task_width = min(self._longest_task + 2, self.row_width * 2 // 5)
        width = max(_MIN_TIMELINE_WIDTH, self.row_width - task_width - TIME.width - 2)
        end = self.state.now
        if self.session.main.status not in ACTIVE and self.session.last_at:
            end = self.session.last_at
        arguments = (timeline.busy, end, width)
        if self._cached_scale is None or self._cached_scale.arguments != arguments:
            self._cached_scale = _CachedScale(arguments, Scale(*arguments))
        return self._cached_scale.scale

    def row_text(self, row: OutlineRow, width: int) -> Text:
        frame = self.state.frame
        assert frame is not None and frame.session is not None
        guide = guide_within(row, width // 3)
        if row.id in self._groups:
            group = self._groups[row.id]
            return _group_row(row, guide, group.name, self._tally(group, frame, frame.session), width)
        agent = frame.session.agents[row.id]
        marks = line(
            self._finding_marks.get(agent.id),
            self._below_mark(row, frame, frame.session),
            (" ■ stopping", "stopped") if agent.id in frame.stopping else None,
            (" ‖ pausing", "paused") if agent.id in frame.pausing else None,
            _expiry_warning(agent, frame, self.state.now),
        )
        if self.state.find.matching:
            where = self.state.find.matching.get(agent.id)
            if where and self._has_room_for(where, guide, agent, marks, width):
                marks = line(marks, (f"  {where}", "note"))
        if frame.timeline:
            bars = waterfall.bars(agent, frame.timeline, self._scale(frame.timeline))
            return line(agent_row(agent, guide, marks, [TIME], width - bars.cell_len - 1, self.state.now), " ", bars)
        return agent_row(agent, guide, marks, self._columns(width), width, self.state.now, prices=frame.prices)

    def _has_room_for(self, note: str, guide: str, agent: Agent, marks: Text, width: int) -> bool:
        """Return whether a note fits in an agent's row without cutting its task."""
        used = len(guide) + len(agent.description) + marks.cell_len + titles(self._columns(width)).cell_len
        return used + len(note) + 4 <= width  # The status glyph and the gaps take four cells.

    def _tally(self, group: AgentGroup, frame: Frame, session: Session) -> Tally:
        """Return a group's figures from the frame. The group itself is kept while its members change."""
        if self.state.by_depth:
            return frame.levels[group.members[0].depth]
        return Tally.of([session.agents[member.id] for member in group.members])

    def _below_mark(self, row: OutlineRow, frame: Frame, session: Session) -> Text | None:
        agent = session.agents[row.id]
        if not agent.children or not (row.folded or looks_well(agent)):
            return None
        if agent.id not in self._below_marks:
            self._below_marks[agent.id] = below_marks(agent, frame, session)
        marks = self._below_marks[agent.id]
        return marks.folded if row.folded else marks.unfolded


def _longest_task(session: Session, by_depth: bool) -> int:
    """Return how many cells the longest task takes, with its indent and its status glyph."""
    agents = session.agents.values()
    if by_depth:
        lengths = [_INDENT + len(agent.description) for agent in agents]
    else:
        lengths = [_INDENT * agent.depth + len(agent.description) for agent in agents]
    return 2 + max(lengths)


def _visible_agents(session: Session, state: ViewState) -> set[str] | None:
    """Return the ids of the agents that a search leaves in view, or None if there is no search."""
    matching = state.find.matching
    if matching is None:
        return None
    if state.by_depth:
        return set(matching)
    return with_ancestors(session, matching)


def _group_row(row: OutlineRow, guide: str, name: str, tally: Tally, width: int) -> Text:
    left = line((guide, "faint"), (fold_mark(row), "muted"), (name, "strong"), " ", counts(tally))
    return spread(left, line(" ", (words.lined_up(tally.spend), "strong")), width)


def _expiry_warning(agent: Agent, frame: Frame, now: float) -> Part:
    """Return a countdown if the agent is waiting while its cache is about to expire."""
    if agent.status is not Status.WAITING:
        return None
    expiry = coming_expiry(agent, frame.prices)
    if expiry and expiry.at > now and expiry.is_near(now):
        return (f" cache {words.duration(expiry.at - now)}", "warning")
    return None


def _waiting_message(context: RenderContext, transcripts: PurePath) -> list[Text]:
    return [
        line(("Waiting for a Claude Code session", "strong")),
        line(("of ", "muted"), context.short(str(context.project))),
        line(("in ", "muted"), context.short(str(transcripts))),
        line(),
        line("Start ", ("claude", "accent"), " in this project and it shows up here."),
        line("For a tour, run ", ("agenttop demo", "accent"), "."),
    ]
