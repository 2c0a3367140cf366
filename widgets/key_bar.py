"""The bottom line: the keys that matter now. A click on one presses it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from textual import events

from agenttop.text.lines import line
from agenttop.text.styled import Text
from agenttop.widgets.bar import Bar


class Hint(NamedTuple):
    key: str
    label: str
    action: str


class KeyBar(Bar):
    _ends: list[tuple[int, str]] = []

    def update(self, hints: Sequence[Hint], kept: int = 2) -> None:
        """In a narrow window hints are dropped from the right, but for the last `kept`."""

        def draw(width: int) -> Text:
            shown = list(hints)
            while len(shown) > kept and sum(len(hint.key) + len(hint.label) + 3 for hint in shown) > width + 1:
                del shown[-kept - 1]
            text, self._ends = line(" "), []
            for hint in shown:
                text = line(text, (hint.key, "key"), (f" {hint.label}  ", "muted"))
                self._ends.append((text.cell_len, hint.action))
            return text

        self.show(draw)

    async def on_click(self, event: events.Click) -> None:
        if action := next((action for end, action in self._ends if event.x < end), None):
            await self.screen.run_action(action)
