"""One line of safe text in named styles. It needs rich only for wide characters, and to be wrapped or painted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.segment import Segment
    from rich.text import Text as RichText

Piece = tuple[str, str]  # A text, and the names of its styles, with spaces between. A later style wins.

# Latin, Greek, Cyrillic, box drawing, shapes and our own marks: each is safe, and one cell wide.
is_narrow = re.compile("[ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2500-\u25fc–—‖†…›↑→↓←↻∅−≥⊘✓✗]*").fullmatch


def cell_len(text: str) -> int:
    if text.isascii() or is_narrow(text):
        return len(text)
    from rich import cells

    return cells.cell_len(text)


class Text:
    """Made by `lines.line`, and never changed, so lines can be shared."""

    __slots__ = ("cell_len", "pieces", "plain")

    def __init__(self, plain: str = "", pieces: Sequence[Piece] = (), width: int | None = None) -> None:
        self.plain, self.pieces = plain, pieces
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
        """Other characters, no more of them than there are now, each in the style of the one that it replaces."""
        pieces, start = [], 0
        for text, style in self.pieces:
            if start >= len(plain):
                break
            pieces.append((plain[start : start + len(text)], style))
            start += len(text)
        return Text(plain, pieces)

    def cut(self, width: int) -> Text:
        """To a width less than its own, the last cell of which is an ellipsis."""
        if is_narrow(self.plain):
            return self.reworded(self.plain[: width - 1] + "…")
        from rich.cells import set_cell_size

        return self.reworded(set_cell_size(self.plain, width - 1) + "…")

    def rstrip(self) -> Text:
        plain = self.plain.rstrip()
        return self if len(plain) == len(self.plain) else self.reworded(plain)

    def over(self, base: str) -> Text:
        """With a style beneath its own."""
        return Text(self.plain, [(text, f"{base} {style}".strip()) for text, style in self.pieces], self.cell_len)

    def highlighted(self, pattern: re.Pattern[str], style: str) -> Text:
        matched = {index for match in pattern.finditer(self.plain) for index in range(*match.span())}
        if not matched:
            return self
        pieces, start = [], 0
        for text, own in self.pieces:
            for end in range(start + 1, (last := start + len(text)) + 1):
                if end == last or (end in matched) != (start in matched):
                    pieces.append((self.plain[start:end], f"{own} {style}".strip() if start in matched else own))
                    start = end
        return Text(self.plain, pieces, self.cell_len)

    def render(self, console: Console) -> list[Segment]:
        from agenttop.text.painting import segments

        return segments(self.pieces, console)

    def wrap(self, console: Console, width: int) -> list[Text]:
        if self.cell_len <= width and is_narrow(self.plain):
            return [self]
        from agenttop.text.painting import pieces_of

        return [Text(each.plain, pieces_of(each)) for each in self.__rich__().wrap(console, width)]

    def __rich__(self) -> RichText:
        from agenttop.text.painting import rich_text

        return rich_text(self.pieces)
