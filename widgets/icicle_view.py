"""The agent tree as blocks, each as wide as its subtree's cost. A click chooses one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from textual import events
from textual.message import Message

from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import first_that_fits, fit, line
from agenttop.text.styled import Text
from agenttop.widgets.text_view import TextView

_MOST_LEVELS = 7


class _Block(NamedTuple):
    agent: Agent
    start: int
    end: int


class IcicleView(TextView, can_focus=False):
    class Chosen(Message):
        def __init__(self, agent: str) -> None:
            super().__init__()
            self.agent = agent

    _levels: list[list[_Block]] = []

    def draw(self, session: Session, root: str) -> int:
        """Returns how many lines it takes."""

        def page(width: int) -> Iterator[Text]:
            self._levels = levels = _levels(session, width)
            inside = {agent.id for agent in session.subtree(session.agents.get(root, session.main))}
            return (_row(blocks, inside) for blocks in levels)

        self.show(session.path, (id(session), session.main.subtree, root), page)
        return min(_MOST_LEVELS, session.deepest + 1)

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) and at.y < len(self._levels):
            for block in self._levels[at.y]:
                if block.start < at.x <= block.end:
                    self.post_message(self.Chosen(block.agent.id))


def _levels(session: Session, width: int) -> list[list[_Block]]:
    """What is left under a block is that agent's own cost, and children too small for a cell."""
    scale = width / (session.main.subtree.priced or 1)
    levels = [[_Block(session.main, 0, width)]]
    while len(levels) < _MOST_LEVELS:
        below = []
        for parent in levels[-1]:
            place = float(parent.start)
            for child in sorted(session.children(parent.agent), key=lambda child: -child.subtree.priced):
                start, place = round(place), place + child.subtree.priced * scale
                if (end := min(round(place), parent.end)) > start:
                    below.append(_Block(child, start, end))
        if not below:
            break
        levels.append(below)
    return levels


def _row(blocks: list[_Block], inside: set[str]) -> Text:
    text = Text()
    for number, (agent, start, end) in enumerate(blocks):
        style = ("block.next" if (number + agent.depth) % 2 else "block") if agent.id in inside else "block.outside"
        name, cost = f"▏{agent.description}", words.cost(agent.subtree)
        own = f" · own {words.cost(agent.own)}" * bool(agent.children)
        label = first_that_fits(map(line, (f"{name} {cost}{own}", f"{name} {cost}", name)), end - start)
        text = line(
            text, " " * (start - text.cell_len), fit(label if end - start > 4 else line("▏"), end - start).over(style)
        )
    return text
