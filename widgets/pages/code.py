"""Code and diffs in colour. What is too large for that is plain text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from agenttop.model.edit import Diff
from agenttop.model.passage import Code
from agenttop.text.safe import safe
from agenttop.widgets.pages.blocks import Block, Body, Rendered

if TYPE_CHECKING:
    from rich.syntax import SyntaxTheme

MAX_LEXED_CHARS, MAX_COLOURED_LINES = 60_000, 10_000
_MAX_LEXED_LINE = 1000  # Some lexers take quadratic time in a line's length.
_MARK_STYLES = {"+": "done", "-": "failed", "@": "accent", "\\": "muted"}
_HUNK_HEAD = re.compile(r"^@@+ -\d+(?:,\d+)? .*@@", re.M)
_FILE_HEAD = ("diff --", "index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")

Row = tuple[str, str, str]  # What stands in the margin, a safe line, and its style's name.


def code_block(code: Code) -> Block:
    lines = _safe_lines(code.text)
    first, room = code.first, len(str((code.first or 0) + len(lines) - 1))
    margins = ["" if first is None else f"{first + index:>{room}} " for index in range(len(lines))]
    text = "\n".join(map(str.__add__, margins, lines))
    if len(code.text) > MAX_LEXED_CHARS or max(map(len, lines)) > _MAX_LEXED_LINE:
        return Body(text)

    def laid_out(width: int, console: Console, theme: str) -> Iterator[Strip]:
        muted = console.get_style("muted")
        for margin, segments in zip(margins, _lexed(lines, code.path, theme), strict=True):
            yield from _folded(Segment(margin, muted), segments, width)

    return Rendered(laid_out, text)


def diff_rows(diff: Diff) -> list[Row]:
    """A removed line has its old number, and any other its new one."""
    rows: list[Row] = []
    room = len(str(max((max(hunk.starts) + len(hunk.lines) for hunk in diff.hunks if hunk.starts), default=0)))
    for hunk in diff.hunks:
        rows += [("", "…", "muted")] if rows else []
        old, new = hunk.starts or (0, 0)
        for text in hunk.lines:
            mark = text[0]
            number = "" if mark == "\\" else old if mark == "-" else new
            old, new = old + (mark in " -"), new + (mark in " +")
            shown = " ".join(_safe_lines(text[1:].removesuffix("\r")))
            rows.append((f"{number:>{room}} " if hunk.starts else "", f"{mark} {shown}", _MARK_STYLES.get(mark, "")))
    return rows


def printed_block(text: str, style: str = "") -> Block:
    """What a program printed. Diffs in it are coloured."""
    if not style and not _HUNK_HEAD.search(text):
        return Body(text)
    rows: list[Row] = []
    in_hunk = False
    for each in _safe_lines(text):
        is_head = each.startswith(_FILE_HEAD)
        in_hunk = not is_head and (bool(_HUNK_HEAD.match(each)) or (in_hunk and each[:1] in " +-\\"))
        rows.append(("", each, "strong" if is_head else _MARK_STYLES.get(each[:1], "") if in_hunk else style))
    return rows_block(rows)


def rows_block(rows: Sequence[Row]) -> Block:
    text = "\n".join([margin + each for margin, each, _ in rows])
    if len(rows) > MAX_COLOURED_LINES or len(text) > 100 * MAX_COLOURED_LINES:
        return Body(text)

    def laid_out(width: int, console: Console, _: str) -> Iterator[Strip]:
        styles = {name: console.get_style(name) for name in {"muted", *(row[2] for row in rows)} if name}
        for margin, each, style in rows:
            yield from _folded(Segment(margin, styles["muted"]), [Segment(each, styles.get(style))], width)

    return Rendered(laid_out, text)


def _safe_lines(text: str) -> list[str]:
    return safe(text).expandtabs(4).removesuffix("\n").split("\n")


def _lexed(lines: list[str], path: str, theme: str) -> list[list[Segment]]:
    if (tokens_of := _lexer(re.split(r"[./\\]", path)[-1].lower()[:20])) is None:
        return [[Segment(each)] for each in lines]
    found: list[list[Segment]] = [[]]
    style_of = _theme(theme).get_style_for_token
    for token, text in tokens_of("\n".join(lines) + "\n"):
        style = style_of(token) if token[:1] != ("Error",) else Style.null()  # A part of a file may start anywhere.
        first, *others = text.split("\n")
        found[-1].append(Segment(first, style))
        found += [[Segment(each, style)] for each in others]
    return found[:-1] if len(found) == len(lines) + 1 else [[Segment(each)] for each in lines]


@lru_cache(maxsize=256)
def _lexer(ending: str) -> Callable[[str], Iterable[tuple[Any, str]]] | None:
    from rich.syntax import Syntax  # Slow to import.

    lexer = Syntax("", ending).lexer or Syntax("", Syntax.guess_lexer(f"file.{ending}", " ")).lexer
    return lexer.get_tokens if lexer else None


@lru_cache(maxsize=4)
def _theme(name: str) -> SyntaxTheme:
    from rich.syntax import Syntax

    return Syntax.get_theme(name)


def _folded(margin: Segment, segments: list[Segment], width: int) -> Iterator[Strip]:
    """Code keeps its spaces, so a long line goes on in the next wherever the edge falls."""
    plain, room = "".join([segment.text for segment in segments]), max(2, width - len(margin.text))
    if (len(plain) if plain.isascii() else cell_len(plain)) <= room:
        yield Strip([margin, *segments])
        return
    rest = segments[::-1]
    for piece in chop_cells(plain, room):
        taken, wanted = [margin], len(piece)
        while wanted > 0 and rest:
            text, style, _ = rest.pop()
            taken.append(Segment(text[:wanted], style))
            rest += [Segment(text[wanted:], style)] if len(text) > wanted else []
            wanted -= len(text)
        yield Strip(taken)
        margin = Segment(" " * len(margin.text))
