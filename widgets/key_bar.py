"""The key bar is the bottom line, with the keys that matter now."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from textual import events

from agenttop.text.lines import line
from agenttop.text.styled import Text
from agenttop.widgets.bar import Bar


class Hint(NamedTuple):
    """A hint names a key, says what it does, and holds the action that a click on it runs."""

    key: str
    label: str
    action: str


class _ClickTarget(NamedTuple):
    """A click left of column `end`, and right of the target before it, runs this action."""

    end: int
    action: str


class KeyBar(Bar):
    """The bar shows as many hints as fit. A click on one presses its key."""

    _targets: Sequence[_ClickTarget] = ()

    def update(self, hints: Sequence[Hint], kept: int = 2) -> None:
        """Show the hints. A narrow window drops them from the right, but never the last `kept` of them."""

        def draw(width: int) -> Text:
            shown = list(hints)
            while len(shown) > kept and _width_of(shown) > width:
                del shown[-kept - 1]
            text = line(" ")
            targets = []
            for hint in shown:
                text = line(text, (hint.key, "key"), (f" {hint.label}  ", "muted"))
                targets.append(_ClickTarget(text.cell_len, hint.action))
            self._targets = targets
            return text

        self.show(draw)

    async def on_click(self, event: events.Click) -> None:
        target = next((target for target in self._targets if event.x < target.end), None)
        if target and target.action:
            await self.screen.run_action(target.action)


def _width_of(hints: Sequence[Hint]) -> int:
    """Return the cells that the hints take, from the left margin to the end of the last label."""
    return len(" " + "  ".join([f"{hint.key} {hint.label}" for hint in hints]))
