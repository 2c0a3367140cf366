"""Styled lines. Every string goes in through `line`, so none is ever markup or a control."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from agenttop.model.agent import Status
from agenttop.model.record import Record
from agenttop.model.tally import Tally
from agenttop.text.safe import one_line
from agenttop.text.styled import Piece, Text, cell_len

Part = str | tuple[str, str] | Text | None

GLYPHS = {
    Status.RUNNING: "●",
    Status.WAITING: "◐",
    Status.ASKING: "?",
    Status.IDLE: "○",
    Status.DONE: "✓",
    Status.FAILED: "✗",
    Status.STOPPED: "■",
    Status.REFUSED: "⊘",
    Status.LOST: "†",
}


def line(*parts: Part) -> Text:
    """Each part is a string, a string with a style's name, or a line made here."""
    plain, width = "", 0
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, Text):
            plain += part.plain
            pieces += part.pieces
            width += part.cell_len
        elif part:
            text, style = (part, "") if isinstance(part, str) else part
            if text.isascii() and text.isprintable():
                width += len(text)
            else:
                width += cell_len(text := one_line(text))
            if text:
                plain += text
                pieces.append((text, style))
    # A joiner or a variation selector changes the width of its neighbour, which may be in another part.
    return Text(plain, pieces, None if "\u200d" in plain or "\ufe0f" in plain else width)


def joined(parts: Iterable[Part], separator: str = " · ") -> Text:
    between = line((separator, "faint"))
    return line(*[each for part in parts if part and (text := line(part)).plain for each in (between, text)][1:])


def fit(text: Text, width: int) -> Text:
    """Exactly that wide."""
    if width <= 0:
        return Text()
    if text.cell_len > width:
        return text.cut(width)
    return text if text.cell_len == width else line(text, " " * (width - text.cell_len))


def fit_end(path: Text, width: int) -> Text:
    """A path gives way at its start."""
    if path.cell_len <= width:
        return fit(path, width)
    ends = (line("…", path.plain[-kept:]) for kept in range(width - 1, 0, -1))
    return fit(first_that_fits(ends, width), width)


def spread(left: Text, right: Text, width: int) -> Text:
    """One text at each end. The left one gives way."""
    gap = width - left.cell_len - right.cell_len
    return fit(line(left, " " * gap, right) if gap > 0 else line(fit(left, width - right.cell_len), right), width)


def first_that_fits(choices: Iterable[Text], width: int) -> Text:
    text = Text()
    for text in choices:
        if text.cell_len <= width:
            break
    return text


@cache
def glyph(status: Status) -> Text:
    return line((GLYPHS[status], status.value))


def status_word(status: Status) -> Text:
    return line((f"{GLYPHS[status]} {status.value}", status.value))


def counts(tally: Tally, separator: str = " ") -> Text:
    return joined(((f"{GLYPHS[status]}{number}", status.value) for status, number in tally.statuses), separator)


def bar(share: float, width: int, style: str = "accent") -> Text:
    filled = min(width, max(round(share * width), share > 0))
    return line(("━" * filled, style), ("─" * (width - filled), "faint"))


def solid_bar(share: float, width: int, style: str) -> Text:
    """To an eighth of a cell."""
    whole, eighths = divmod(max(round(share * width * 8), share > 0), 8)
    return line((("█" * whole + " ▏▎▍▌▋▊▉"[eighths])[:width].ljust(width), style))


def sparkline(values: Sequence[float], width: int) -> str:
    """With more values than cells, each cell shows the highest of its share."""
    cells = min(len(values), max(width, 1))
    peaks = [max(values[i * len(values) // cells : (i + 1) * len(values) // cells]) for i in range(cells)]
    top = max(peaks, default=0) or 1
    return "".join("▁▂▃▄▅▆▇█"[round(peak / top * 7)] for peak in peaks)


class Column(Record, frozen=True):
    title: str
    width: int
    left: bool = False

    def cell(self, part: Part) -> Text:
        """With the gap before it. A number is never cut."""
        return _cell(part, self.width, self.left)


@lru_cache(maxsize=2048)  # Down a column, most values come again and again.
def _cell(part: Part, width: int, left: bool) -> Text:
    text = line(part)
    return line(" ", fit(text, width)) if left else line(" " * max(1, width + 1 - text.cell_len), text)


def table(titles: Sequence[str], rows: Sequence[Sequence[Part]], width: int, left: Sequence[int] = (0,)) -> list[Text]:
    """Columns as wide as their content. If that is too wide, the last left-aligned one gives way."""
    columns = list(zip([(title, "muted") for title in titles], *rows, strict=True))
    texts = [{part: line(part) for part in dict.fromkeys(column)} for column in columns]
    widths = [max(text.cell_len for text in distinct.values()) for distinct in texts]
    widths[left[-1]] = max(8, widths[left[-1]] - max(0, sum(widths) + 2 * len(widths) - 2 - width))

    def cells(index: int) -> Iterable[Text]:
        gap, room = "  " * bool(index), widths[index]
        aligned = {
            part: line(gap, fit(text, room)) if index in left else line(gap + " " * (room - text.cell_len), text)
            for part, text in texts[index].items()
        }
        return map(aligned.__getitem__, columns[index])

    return [line(*row).rstrip() for row in zip(*map(cells, range(len(titles))), strict=True)]
