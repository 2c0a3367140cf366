"""This module colours code and diffs. Whatever is too large for that becomes plain text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from agenttop.model.edit import Diff, Hunk
from agenttop.model.passage import Code
from agenttop.text.safe import safe
from agenttop.widgets.pages.blocks import TAB_WIDTH, Block, Body, Rendered

if TYPE_CHECKING:
    from rich.syntax import SyntaxTheme

MAX_LEXED_CHARS = 60_000
MAX_COLOURED_LINES = 10_000
_MAX_COLOURED_CHARS = 100 * MAX_COLOURED_LINES
_MAX_EXTENSION_CHARS = 20
_MAX_LEXED_LINE = 1000  # Some lexers take quadratic time in a line's length.
_MARK_STYLES = {"+": "done", "-": "failed", "@": "accent", "\\": "muted"}
_HUNK_HEAD = re.compile(r"^@@+ -\d+(?:,\d+)? .*@@", re.M)
_FILE_HEAD = ("diff --", "index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")


class CodeRow(NamedTuple):
    """A code row is one line of a diff or of a program's output."""

    margin: str  # The line's number, if it has one.
    text: str  # It is already safe.
    style: str


def code_block(code: Code) -> Block:
    """Return a block of highlighted code, with line numbers if the first one is known."""
    lines = _safe_lines(code.text)
    margins = _line_numbers(code.first, len(lines))
    text = "\n".join([margin + source for margin, source in zip(margins, lines, strict=True)])
    if len(code.text) > MAX_LEXED_CHARS or max(map(len, lines)) > _MAX_LEXED_LINE:
        return Body(text)

    def laid_out(width: int, console: Console, theme: str) -> Iterator[Strip]:
        muted = console.get_style("muted")
        for margin, segments in zip(margins, _lexed(lines, code.path, theme), strict=True):
            yield from _folded(Segment(margin, muted), segments, width)

    return Rendered(laid_out, text)


def _line_numbers(first: int | None, count: int) -> list[str]:
    if first is None:
        return [""] * count
    digits = len(str(first + count - 1))
    return [f"{number:>{digits}} " for number in range(first, first + count)]


def diff_rows(diff: Diff) -> list[CodeRow]:
    """Return the rows of a diff, with an ellipsis between its hunks."""
    hunk_ends = [max(hunk.starts) + len(hunk.lines) for hunk in diff.hunks if hunk.starts]
    digits = len(str(max(hunk_ends, default=0)))
    rows: list[CodeRow] = []
    for hunk in diff.hunks:
        if rows:
            rows.append(CodeRow("", "…", "muted"))
        rows += _hunk_rows(hunk, digits)
    return rows


def _hunk_rows(hunk: Hunk, digits: int) -> Iterator[CodeRow]:
    """Yield a hunk's rows. A removed line has its old number, and any other line its new one."""
    old_number, new_number = hunk.starts or (0, 0)
    for source in hunk.lines:
        mark = source[0]
        if not hunk.starts:
            margin = ""
        elif mark == "\\":  # "No newline at end of file" is not a line of the file.
            margin = " " * (digits + 1)
        elif mark == "-":
            margin = f"{old_number:>{digits}} "
        else:
            margin = f"{new_number:>{digits}} "
        text = " ".join(_safe_lines(source[1:].removesuffix("\r")))
        yield CodeRow(margin, f"{mark} {text}", _MARK_STYLES.get(mark, ""))
        if mark in " -":
            old_number += 1
        if mark in " +":
            new_number += 1


def printed_block(text: str, style: str = "") -> Block:
    """Return a block of what a program printed, with any diffs in it coloured."""
    if not style and not _HUNK_HEAD.search(text):
        return Body(text)
    rows: list[CodeRow] = []
    in_hunk = False
    for source in _safe_lines(text):
        mark = source[:1]
        if source.startswith(_FILE_HEAD):
            in_hunk = False
            row_style = "strong"
        elif _HUNK_HEAD.match(source) or (in_hunk and mark in " +-\\"):
            in_hunk = True
            row_style = _MARK_STYLES.get(mark, "")
        else:
            in_hunk = False
            row_style = style
        rows.append(CodeRow("", source, row_style))
    return rows_block(rows)


def rows_block(rows: Sequence[CodeRow]) -> Block:
    """Return a block that draws each row in its own style."""
    text = "\n".join([row.margin + row.text for row in rows])
    if len(rows) > MAX_COLOURED_LINES or len(text) > _MAX_COLOURED_CHARS:
        return Body(text)

    def laid_out(width: int, console: Console, _: str) -> Iterator[Strip]:
        muted = console.get_style("muted")
        style_names = {row.style for row in rows if row.style}
        styles = {name: console.get_style(name) for name in style_names}
        for row in rows:
            yield from _folded(Segment(row.margin, muted), [Segment(row.text, styles.get(row.style))], width)

    return Rendered(laid_out, text)


def _safe_lines(text: str) -> list[str]:
    return safe(text).expandtabs(TAB_WIDTH).removesuffix("\n").split("\n")


def _lexed(lines: list[str], path: str, theme: str) -> list[list[Segment]]:
    """Return each line as segments, highlighted for the language that the path names."""
    extension = re.split(r"[./\\]", path)[-1].lower()[:_MAX_EXTENSION_CHARS]
    tokenize = _lexer(extension)
    if tokenize is None:
        return _unstyled(lines)
    lexed: list[list[Segment]] = [[]]
    style_of = _theme(theme).get_style_for_token
    for token, text in tokenize("\n".join(lines) + "\n"):
        # A part of a file may start anywhere, so what the lexer calls an error may be none.
        style = Style.null() if token[:1] == ("Error",) else style_of(token)
        first, *later_lines = text.split("\n")
        lexed[-1].append(Segment(first, style))
        lexed += [[Segment(later, style)] for later in later_lines]
    lexed.pop()  # The final newline opened one line too many.
    if len(lexed) != len(lines):
        return _unstyled(lines)
    return lexed


def _unstyled(lines: list[str]) -> list[list[Segment]]:
    return [[Segment(text)] for text in lines]


@lru_cache(maxsize=256)
def _lexer(extension: str) -> Callable[[str], Iterable[tuple[Any, str]]] | None:
    from rich.syntax import Syntax  # Slow to import.

    lexer = Syntax("", extension).lexer or Syntax("", Syntax.guess_lexer(f"file.{extension}", " ")).lexer
    return lexer.get_tokens if lexer else None


@lru_cache(maxsize=4)
def _theme(name: str) -> SyntaxTheme:
    from rich.syntax import Syntax

    return Syntax.get_theme(name)


def _folded(margin: Segment, segments: list[Segment], width: int) -> Iterator[Strip]:
    """Break a long line wherever the edge falls. Code keeps its spaces, so it is not wrapped by words."""
    plain = "".join([segment.text for segment in segments])
    room = max(2, width - len(margin.text))
    cells = len(plain) if plain.isascii() else cell_len(plain)
    if cells <= room:
        yield Strip([margin, *segments])
        return
    pending = segments[::-1]  # The next segment is the last, where it is cheap to pop.
    for piece in chop_cells(plain, room):
        taken = [margin]
        chars_left = len(piece)
        while chars_left > 0 and pending:
            text, style, _ = pending.pop()
            taken.append(Segment(text[:chars_left], style))
            if len(text) > chars_left:
                pending.append(Segment(text[chars_left:], style))
            chars_left -= len(text)
        yield Strip(taken)
        margin = Segment(" " * len(margin.text))
