"""A report as a tree of lines, which the screen folds and a command prints."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.text.lines import line
from agenttop.text.styled import Text


class Place(Record, frozen=True, kw_only=True):
    """An agent's tab, or one of its steps, to which `enter` leads."""

    agent: str
    tab: str = "overview"
    step: Ref | None = None  # Any text of the step to open.


class Item(Record, frozen=True, kw_only=True):
    """One row of a report. Its text and its children are made only when they are shown."""

    id: str
    draw: Callable[[str, int], Text]  # It is given the indent and the width.
    children: Callable[[], Sequence[Item]] | None = None
    is_open: bool = False
    place: Place | None = None
    file: str | None = None  # What `e` opens in the editor.
    phrase: str = ""  # What `enter` traces.


def plain_item(key: str, text: Text, place: Place | None = None, file: str | None = None) -> Item:
    """Return a row with no children, whose text is the same at any width."""
    return Item(id=key, draw=lambda indent, _: line((indent, "muted"), text), place=place, file=file)


def printed(items: Sequence[Item], width: int, unfolds: Callable[[Item], bool], indent: str = "") -> Iterator[Text]:
    """Yield the rows as a command prints them. `unfolds` decides for these items, and `is_open` for those below."""
    for item in items:
        yield item.draw(indent, width)
        if item.children and unfolds(item):
            yield from printed(item.children(), width, lambda below: below.is_open, indent + "  ")
