"""This list shows an agent's messages and tool calls, one on each line."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import cache

from agenttop.features.findings.rules.common import by_cause
from agenttop.features.tree.step_rows import call_mark, step_row
from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.entry import Step
from agenttop.model.session import Session
from agenttop.model.tally import worst
from agenttop.text import words
from agenttop.text.lines import Part, glyph, line, spread
from agenttop.text.outline import OutlineRow
from agenttop.text.styled import Text
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.tree_view import TreeView

_WIDTH_FOR_CLOCK = 60


class ActivityView(TreeView):
    """Each row is one step of the agent. A row's id is the step's index."""

    def __init__(self, context: RenderContext) -> None:
        super().__init__(id="activity")
        self.placeholder = [line(("Nothing in its transcript.", "muted"))]
        self._zone = context.zone
        self._agent: Agent | None = None
        self._now = 0.0
        self._excerpt = cache(context.excerpt)
        self._children_by_call: dict[str, list[Agent]] = {}

    @property
    def step(self) -> Step | None:
        """Return the step under the cursor."""
        if self._agent is None or not self.rows:
            return None
        return self._agent.work.steps[self.index]

    def update(self, session: Session, agent: Agent, now: float) -> None:
        """Show an agent's steps. A cursor that was on the last step moves on to the new last one."""
        is_other_agent = self._agent is None or self._agent.id != agent.id
        follows_end = is_other_agent or self._is_at_end()
        if self._agent and self._agent.work.trail.path != agent.work.trail.path:
            self._excerpt.cache_clear()
        self._agent = agent
        self._now = now
        self._children_by_call = by_cause(session.children(agent), lambda child: child.call_id)
        step_count = len(agent.work.steps)
        if step_count == len(self.rows):
            self.repaint()
        else:
            self.set_tree([str(index) for index in range(step_count)], lambda _: ())
        if follows_end and not self._is_at_end():
            self.move_to(len(self.rows))
            self.call_after_refresh(self.keep_in_view, self.index)

    def _is_at_end(self) -> bool:
        return self.index >= len(self.rows) - 1

    def _matching(self) -> list[int]:
        """Return the indexes of the steps that match the search."""
        if self._agent is None or self.pattern is None:
            return []
        steps = (step.with_excerpts(self._excerpt) for step in self._agent.work.steps)
        texts = (f"{step.tool} {step.summary} {step.error}" for step in steps)
        return [index for index, text in enumerate(texts) if self.pattern.search(text)]

    def next_match(self, direction: int) -> None:
        """Move to the next match, or the previous one if the direction is negative. The ends wrap around."""
        matches = self._matching()
        if not matches:
            return
        after = bisect_right(matches, self.index)
        before = bisect_left(matches, self.index) - 1
        place = after if direction > 0 else before
        self.move_to(matches[place % len(matches)])

    def match_place(self) -> tuple[int, int]:
        """Return which match the cursor is on (0 for none), and how many there are."""
        matches = self._matching()
        if self.index not in matches:
            return 0, len(matches)
        return matches.index(self.index) + 1, len(matches)

    def is_linked(self, row: OutlineRow) -> bool:
        return row.id == self.cursor

    def row_text(self, row: OutlineRow, width: int) -> Text:
        assert self._agent is not None
        step = self._agent.work.steps[int(row.id)].with_excerpts(self._excerpt)
        children = self._children_by_call.get(step.id)
        if children and not step.error:
            mark, duration = self._spawn_progress(step, children)
        else:
            mark, duration = self._step_progress(step, self._agent)
        left = step_row(step, mark)
        if width >= _WIDTH_FOR_CLOCK:
            left = line((words.clock(step.at, self._zone) + " ", "muted"), left)
        right = line((f" {duration}", "muted")) if duration else Text()
        return spread(left, right, width)

    def _step_progress(self, step: Step, agent: Agent) -> tuple[Part, str]:
        """Return a step's mark, and how long it took or has taken so far."""
        latest = agent.work.latest
        is_at_work = agent.status in ACTIVE and latest is not None and step.at >= latest.asked
        mark = call_mark(step, is_at_work)
        if step.ended is not None:
            return mark, words.brief_duration(step.ended - step.at)
        if step.kind == "call" and is_at_work:
            return mark, words.duration(max(0, self._now - step.at))
        return mark, ""

    def _spawn_progress(self, step: Step, children: list[Agent]) -> tuple[Part, str]:
        """Return a spawn's mark and duration. It lasts as long as its agents, though its call may return at once."""
        active_statuses = [child.status for child in children if child.status in ACTIVE]
        if active_statuses:
            end = max(child.ended or self._now for child in children)
            return glyph(worst(active_statuses)), words.duration(max(0, end - step.at))
        end = max(child.ended or step.at for child in children)
        return glyph(worst([child.status for child in children])), words.brief_duration(end - step.at)
