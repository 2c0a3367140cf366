"""A report as a tree of lines, which the screen folds and a command prints."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.text.lines import line
from agenttop.text.styled import Text


class Place(Record, frozen=True, kw_only=True):
    """Where `enter` leads."""

    agent: str
    tab: str = "overview"
    step: Ref | None = None  # Any text of the step to open.


class Item(Record, frozen=True, kw_only=True):
    id: str
    draw: Callable[[str, int], Text]  # After that indent, for that width.
    children: Callable[[], Sequence[Item]] | None = None
    is_open: bool = False
    place: Place | None = None
    file: str | None = None  # For the editor.
    phrase: str = ""  # Which `enter` traces.


def plain_item(key: str, text: Text, place: Place | None = None, file: str | None = None) -> Item:
    return Item(id=key, draw=lambda indent, _: line((indent, "muted"), text), place=place, file=file)


def printed(items: Sequence[Item], width: int, unfolds: Callable[[Item], bool], indent: str = "") -> Iterator[Text]:
    for item in items:
        yield item.draw(indent, width)
        if item.children and unfolds(item):
            yield from printed(item.children(), width, lambda below: below.is_open, indent + "  ")
