"""This chart draws the agent tree as blocks, each as wide as its subtree's cost."""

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

_MAX_LEVELS = 7
_MIN_LABELLED_WIDTH = 5


class _Block(NamedTuple):
    """A block is an agent and the columns that it covers."""

    agent: Agent
    start: int
    end: int


class IcicleView(TextView, can_focus=False):
    """The chart has a line for each depth. A click on a block chooses its agent."""

    class Chosen(Message):
        """The user clicked on an agent's block."""

        def __init__(self, agent: str) -> None:
            super().__init__()
            self.agent = agent

    _levels: list[list[_Block]] = []

    def draw(self, session: Session, root: str) -> int:
        """Draw the session, dimmed outside the subtree of `root`, and return how many lines it takes."""

        def page(width: int) -> Iterator[Text]:
            levels = _levels(session, width)
            self._levels = levels
            root_agent = session.agents.get(root, session.main)
            inside = {agent.id for agent in session.subtree(root_agent)}
            return (_row(blocks, inside) for blocks in levels)

        self.show(session.path, (id(session), session.main.subtree, root), page)
        return min(_MAX_LEVELS, session.deepest + 1)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if not offset or offset.y >= len(self._levels):
            return
        for block in self._levels[offset.y]:
            if block.start < offset.x <= block.end:  # The text is drawn one cell in from the edge.
                self.post_message(self.Chosen(block.agent.id))


def _levels(session: Session, width: int) -> list[list[_Block]]:
    """Return the blocks of each depth."""
    cells_per_dollar = width / (session.main.subtree.priced or 1)
    levels = [[_Block(session.main, 0, width)]]
    while len(levels) < _MAX_LEVELS:
        level: list[_Block] = []
        for parent in levels[-1]:
            level += _child_blocks(session, parent, cells_per_dollar)
        if not level:
            break
        levels.append(level)
    return levels


def _child_blocks(session: Session, parent: _Block, cells_per_dollar: float) -> Iterator[_Block]:
    """Yield the children, dearest first. The gap left is the parent's own cost, and children too small for a cell."""
    position = float(parent.start)
    for child in sorted(session.children(parent.agent), key=lambda child: -child.subtree.priced):
        start = round(position)
        position += child.subtree.priced * cells_per_dollar
        end = min(round(position), parent.end)
        if end > start:
            yield _Block(child, start, end)


def _row(blocks: list[_Block], inside: set[str]) -> Text:
    text = Text()
    for number, block in enumerate(blocks):
        if block.agent.id not in inside:
            style = "block.outside"
        elif (number + block.agent.depth) % 2:  # Neighbours alternate, to stand apart.
            style = "block.next"
        else:
            style = "block"
        gap = " " * (block.start - text.cell_len)
        width = block.end - block.start
        text = line(text, gap, fit(_label(block.agent, width), width).over(style))
    return text


def _label(agent: Agent, width: int) -> Text:
    if width < _MIN_LABELLED_WIDTH:
        return line("▏")
    name = f"▏{agent.description}"
    with_cost = f"{name} {words.cost(agent.subtree)}"
    choices = [with_cost, name]
    if agent.children:
        choices.insert(0, f"{with_cost} · own {words.cost(agent.own)}")
    return first_that_fits(map(line, choices), width)
