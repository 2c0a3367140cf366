"""The pieces that a page is made of, and how they become lines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console
from textual.strip import Strip

from agenttop.text.lines import Part, line
from agenttop.text.safe import safe
from agenttop.text.styled import Text

MAX_MARKDOWN_CHARS = 50_000


class Body(NamedTuple):
    """Text from a file, of any size."""

    text: str
    markdown: bool = False


class Field(NamedTuple):
    label: str
    value: Part
    indent: int = 8


Line = Strip | str  # A string is already safe, and has no style.


class Rendered(NamedTuple):
    """A block that lays itself out, and makes its text safe."""

    lines: Callable[[int, Console, str], Iterable[Line]]  # For a width, a console and a code theme.
    text: str  # For the clipboard and the pager.


Block = Text | Body | Field | Rendered


def heading(title: str, width: int) -> Text:
    text = line((title, "heading"), " ")
    return line(text, ("─" * (width - text.cell_len), "faint"))


def lay_out(page: Callable[[int], Iterable[Block]], width: int, console: Console, code_theme: str) -> list[Line]:
    lines: list[Line] = []
    for block in page(width):
        if isinstance(block, Rendered):
            lines += block.lines(width, console, code_theme)
        elif not isinstance(block, Body):
            lines += (Strip(text.render(console)) for text in _wrapped(block, width, console))
        elif block.markdown and len(block.text) <= MAX_MARKDOWN_CHARS:
            from agenttop.widgets.pages.markdown import markdown_lines  # Slow to import.

            lines += markdown_lines(block.text, width, console, code_theme)
        else:
            lines += _plain_lines(block.text, width)
    return lines


def as_text(blocks: Iterable[Block]) -> str:
    """For the clipboard and the pager: unwrapped, and Markdown as its source."""

    def text_of(block: Block) -> str:
        if isinstance(block, Field):
            return block.label.ljust(block.indent) + line(block.value).plain
        return safe(block.text) if isinstance(block, Body | Rendered) else block.plain.rstrip("─ ")

    return "\n".join(map(text_of, blocks))


def _wrapped(block: Text | Field, width: int, console: Console) -> Iterable[Text]:
    if isinstance(block, Text):
        return block.wrap(console, width)
    pieces = line(block.value).wrap(console, max(4, width - block.indent))
    labels = [block.label, *[""] * (len(pieces) - 1)]
    return (line((label.ljust(block.indent), "muted"), piece) for label, piece in zip(labels, pieces, strict=True))


def _plain_lines(text: str, width: int) -> Iterator[str]:
    """Word wrap that keeps up with a 20 MB tool result, which rich's does not."""
    for source in safe(text).expandtabs(4).split("\n"):
        start = 0
        while True:
            piece = source[start : start + width]
            if not piece.isascii() and cell_len(piece) > width:
                piece = chop_cells(piece, width)[0] or piece[0]
            if start + len(piece) >= len(source):
                yield piece
                break
            if source[start + len(piece)] != " " and (space := piece.rfind(" ")) > 0:
                piece = piece[:space]
            yield piece
            start += len(piece) + (source[start + len(piece)] == " ")
