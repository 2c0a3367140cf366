"""An agent's messages and tool calls, one a line."""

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
from agenttop.text.outline import Row
from agenttop.text.styled import Text
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.tree_view import TreeView

_WIDTH_FOR_CLOCK = 60


class ActivityView(TreeView):
    def __init__(self, around: RenderContext) -> None:
        super().__init__(id="activity")
        self.placeholder = [line(("Nothing in its transcript.", "muted"))]
        self._around = around
        self._agent: Agent | None = None
        self._now = 0.0
        self._excerpt = cache(around.excerpt)
        self._started: dict[str, list[Agent]] = {}  # By the call that started them.

    @property
    def step(self) -> Step | None:
        return self._agent.work.steps[self.index] if self._agent and self.rows else None

    def update(self, session: Session, agent: Agent, now: float) -> None:
        """With the cursor on the last step, it stays on the last."""
        follows = self._agent is None or self._agent.id != agent.id or self.index >= len(self.rows) - 1
        if self._agent and self._agent.work.trail.path != agent.work.trail.path:
            self._excerpt.cache_clear()
        self._agent, self._now = agent, now
        self._started = by_cause(session.children(agent), lambda child: child.call_id)
        if len(agent.work.steps) == len(self.rows):
            self.repaint()
        else:
            self.set_tree([str(index) for index in range(len(agent.work.steps))], lambda _: ())
        if follows and self.index < len(self.rows) - 1:
            self.move_to(len(self.rows))
            self.call_after_refresh(self.keep_in_view, self.index)

    def _matching(self) -> list[int]:
        if self._agent is None or (pattern := self.pattern) is None:
            return []
        steps = (step.in_words(self._excerpt) for step in self._agent.work.steps)
        return [index for index, step in enumerate(steps) if pattern.search(f"{step.tool} {step.summary} {step.error}")]

    def next_match(self, direction: int) -> None:
        if found := self._matching():
            place = bisect_right(found, self.index) if direction > 0 else bisect_left(found, self.index) - 1
            self.move_to(found[place % len(found)])

    def match_place(self) -> tuple[int, int]:
        """Which match the cursor is on, or 0, and how many there are."""
        found = self._matching()
        return found.index(self.index) + 1 if self.index in found else 0, len(found)

    def is_linked(self, row: Row) -> bool:
        return row.id == self.cursor

    def row_text(self, row: Row, width: int) -> Text:
        assert self._agent is not None
        step = self._agent.work.steps[int(row.id)].in_words(self._excerpt)
        clock = (words.clock(step.at, self._around.zone) + " ", "muted") if width >= _WIDTH_FOR_CLOCK else None
        latest = self._agent.work.latest
        at_work = self._agent.status in ACTIVE and latest is not None and step.at >= latest.asked
        mark: Part = call_mark(step, at_work)
        took = "" if step.ended is None else words.brief_duration(step.ended - step.at)
        if not step.error and (children := self._started.get(step.id)):
            # A spawn lasts as long as its agents do, though its call may have returned a receipt at once.
            busy = [child.status for child in children if child.status in ACTIVE]
            mark = glyph(worst(busy or [child.status for child in children]))
            seconds = max(child.ended or (self._now if busy else step.at) for child in children) - step.at
            took = words.duration(max(0, seconds)) if busy else words.brief_duration(seconds)
        elif step.kind == "call" and step.ended is None and at_work:
            took = words.duration(max(0, self._now - step.at))
        return spread(line(clock, step_row(step, mark)), line((f" {took}" * bool(took), "muted")), width)
