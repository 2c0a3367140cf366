"""One line of safe text in named styles. It needs rich only for wide characters, and to be wrapped or painted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.segment import Segment
    from rich.text import Text as RichText

Piece = tuple[str, str]  # A text, and the names of its styles, with spaces between. A later style wins.

# Latin, Greek, Cyrillic, box drawing, shapes and our own marks: each is safe, and one cell wide.
is_narrow = re.compile("[ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2500-\u25fc–—‖†…›↑→↓←↻∅−≥⊘✓✗]*").fullmatch


def cell_len(text: str) -> int:
    """Return how many terminal cells the text takes."""
    if text.isascii() or is_narrow(text):
        return len(text)
    from rich import cells

    return cells.cell_len(text)


class Text:
    """One styled line. `lines.line` makes it, and it never changes, so lines can be shared and cached.

    It stands in for rich's `Text` because users would feel the difference. In CPU time, 1,200 rows of
    seven fitted cells take about 20 ms to build with this class and 100 ms with rich's, and to import
    rich's adds about 15 ms to every printed command.
    """

    __slots__ = ("cell_len", "pieces", "plain")

    def __init__(self, plain: str = "", pieces: Sequence[Piece] = (), width: int | None = None) -> None:
        self.plain = plain
        self.pieces = pieces
        self.cell_len = cell_len(plain) if width is None else width

    def __len__(self) -> int:
        return len(self.plain)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and self.plain == other.plain and list(self.pieces) == list(other.pieces)

    def __hash__(self) -> int:
        return hash(self.plain)

    def __repr__(self) -> str:
        return f"Text({self.plain!r}, {self.pieces!r})"

    def reworded(self, plain: str) -> Text:
        """Return other characters, no more than there are now, each in the style of the one that it replaces."""
        pieces = []
        start = 0
        for text, style in self.pieces:
            if start >= len(plain):
                break
            pieces.append((plain[start : start + len(text)], style))
            start += len(text)
        return Text(plain, pieces)

    def cut(self, width: int) -> Text:
        """Cut the line to a width less than its own, and end it with an ellipsis."""
        if is_narrow(self.plain):
            return self.reworded(self.plain[: width - 1] + "…")
        from rich.cells import set_cell_size

        return self.reworded(set_cell_size(self.plain, width - 1) + "…")

    def rstrip(self) -> Text:
        plain = self.plain.rstrip()
        return self if len(plain) == len(self.plain) else self.reworded(plain)

    def over(self, base: str) -> Text:
        """Return the line with a style beneath its own styles."""
        return Text(self.plain, [(text, f"{base} {style}".strip()) for text, style in self.pieces], self.cell_len)

    def highlighted(self, pattern: re.Pattern[str], style: str) -> Text:
        """Return the line with a style on top of whatever the pattern matches."""
        matched = {index for match in pattern.finditer(self.plain) for index in range(*match.span())}
        if not matched:
            return self
        pieces = []
        start = 0
        for text, own_style in self.pieces:
            indexes = range(start, start + len(text))
            for is_match, run in groupby(indexes, key=matched.__contains__):
                end = start + len(list(run))
                names = f"{own_style} {style}".strip() if is_match else own_style
                pieces.append((self.plain[start:end], names))
                start = end
        return Text(self.plain, pieces, self.cell_len)

    def render(self, console: Console) -> list[Segment]:
        from agenttop.text.painting import segments

        return segments(self.pieces, console)

    def wrap(self, console: Console, width: int) -> list[Text]:
        if self.cell_len <= width and is_narrow(self.plain):
            return [self]
        from agenttop.text.painting import pieces_of

        return [Text(row.plain, pieces_of(row)) for row in self.__rich__().wrap(console, width)]

    def __rich__(self) -> RichText:
        from agenttop.text.painting import rich_text

        return rich_text(self.pieces)
