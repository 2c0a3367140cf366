"""A page is a sequence of blocks. This module defines the blocks and lays them out as lines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment
from textual.strip import Strip

from agenttop.text.lines import Part, line
from agenttop.text.safe import safe
from agenttop.text.styled import Text

MAX_MARKDOWN_CHARS = 50_000
TAB_WIDTH = 4
_MIN_VALUE_WIDTH = 4


class Body(NamedTuple):
    """A body is text from a file, of any size."""

    text: str
    markdown: bool = False


class Field(NamedTuple):
    """A field is a label with a value beside it. The value wraps within its own column."""

    label: str
    value: Part
    indent: int = 8


Line = Strip | str  # A string is already safe, and has no style.


class Rendered(NamedTuple):
    """A rendered block lays itself out, and makes its own text safe."""

    lines: Callable[[int, Console, str], Iterable[Line]]  # For a width, a console and a code theme.
    text: str  # For the clipboard and the pager.


Block = Text | Body | Field | Rendered


def heading(title: str, width: int) -> Text:
    """Return a title followed by a rule that fills the width."""
    text = line((title, "heading"), " ")
    return line(text, ("─" * (width - text.cell_len), "faint"))


def as_strip(content: Line) -> Strip:
    """Return a laid-out line in the form that Textual draws."""
    if isinstance(content, str):
        return Strip([Segment(content)])
    return content


def lay_out(page: Callable[[int], Iterable[Block]], width: int, console: Console, code_theme: str) -> list[Line]:
    """Return the lines of a page at the given width."""
    lines: list[Line] = []
    for block in page(width):
        if isinstance(block, Rendered):
            lines += block.lines(width, console, code_theme)
        elif isinstance(block, Body):
            lines += _body_lines(block, width, console, code_theme)
        else:
            lines += (Strip(text.render(console)) for text in _wrapped(block, width, console))
    return lines


def as_text(blocks: Iterable[Block]) -> str:
    """Return blocks as text for the clipboard and the pager: unwrapped, and with Markdown as its source."""
    return "\n".join(map(_block_text, blocks))


def _block_text(block: Block) -> str:
    if isinstance(block, Field):
        return block.label.ljust(block.indent) + line(block.value).plain
    if isinstance(block, Body | Rendered):
        return safe(block.text)
    return block.plain.rstrip("─ ")  # A heading loses its rule.


def _body_lines(body: Body, width: int, console: Console, code_theme: str) -> Iterable[Line]:
    if body.markdown and len(body.text) <= MAX_MARKDOWN_CHARS:
        from agenttop.widgets.pages.markdown import markdown_lines  # Slow to import.

        return markdown_lines(body.text, width, console, code_theme)
    return _plain_lines(body.text, width)


def _wrapped(block: Text | Field, width: int, console: Console) -> Iterator[Text]:
    if isinstance(block, Text):
        yield from block.wrap(console, width)
        return
    label = block.label
    for piece in line(block.value).wrap(console, max(_MIN_VALUE_WIDTH, width - block.indent)):
        yield line((label.ljust(block.indent), "muted"), piece)
        label = ""  # Only the first line is labelled.


def _plain_lines(text: str, width: int) -> Iterator[str]:
    """Wrap text at spaces. This keeps up with a 20 MB tool result, which rich's wrapping does not."""
    for source in safe(text).expandtabs(TAB_WIDTH).split("\n"):
        start = 0
        while True:
            piece = source[start : start + width]
            if not piece.isascii() and cell_len(piece) > width:
                piece = chop_cells(piece, width)[0] or piece[0]
            end = start + len(piece)
            if end >= len(source):
                yield piece
                break
            if source[end] != " ":  # The edge falls inside a word.
                last_space = piece.rfind(" ")
                if last_space > 0:
                    piece = piece[:last_space]
            yield piece
            start += len(piece)
            if source[start] == " ":
                start += 1
