"""Styled lines. Every string goes in through `line`, so none is ever markup or a control."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.text import Text

from agenttop.insight.tally import Tally
from agenttop.model.agent import Status
from agenttop.text.safe import one_line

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


def line(*parts: Part, style: str = "") -> Text:
    """Each part is a string, a string with a style's name, or a line made here."""
    text = Text(style=style, tab_size=4)
    for part in parts:
        if isinstance(part, Text):
            text.append_text(part)
        elif isinstance(part, str):
            text.append(one_line(part))
        elif part:
            text.append(one_line(part[0]), part[1])
    return text


def joined(parts: Iterable[Part], separator: str = " · ") -> Text:
    return line((separator, "faint")).join(text for part in parts if (text := line(part)))


def fit(text: Text, width: int) -> Text:
    """Exactly that wide."""
    if width <= 0:
        return Text()
    text = text.copy()
    text.truncate(width, overflow="ellipsis", pad=True)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """One text at each end. The left one gives way."""
    return fit(line(fit(left, width - right.cell_len), right), width)


def first_that_fits(choices: Iterable[Text], width: int) -> Text:
    text = Text()
    for text in choices:
        if text.cell_len <= width:
            break
    return text


def glyph(status: Status) -> Text:
    return line((GLYPHS[status], status.value))


def status_word(status: Status) -> Text:
    return line((f"{GLYPHS[status]} {status.value}", status.value))


def counts(tally: Tally) -> Text:
    return joined(((f"{GLYPHS[status]}{number}", status.value) for status, number in tally.statuses), " ")


def bar(share: float, width: int, style: str = "accent") -> Text:
    filled = min(width, max(round(share * width), share > 0))
    return line(("━" * filled, style), ("─" * (width - filled), "faint"))


def sparkline(values: Sequence[float], width: int) -> str:
    """With more values than cells, each cell shows the highest of its share."""
    cells = min(len(values), max(width, 1))
    peaks = [max(values[i * len(values) // cells : (i + 1) * len(values) // cells]) for i in range(cells)]
    top = max(peaks, default=0) or 1
    return "".join("▁▂▃▄▅▆▇█"[round(peak / top * 7)] for peak in peaks)


class Column(NamedTuple):
    title: str
    width: int
    left: bool = False

    def cell(self, part: Part) -> Text:
        """With the gap before it. A number is never cut."""
        text = line(part)
        if self.left:
            return line(" ", fit(text, self.width))
        return line(" " * max(1, self.width + 1 - text.cell_len), text)


def table(titles: Sequence[str], rows: Sequence[Sequence[Part]], width: int, left: Sequence[int] = (0,)) -> list[Text]:
    """Columns as wide as their content. If that is too wide, the last left-aligned one gives way."""
    cells = [[line((title, "muted")) for title in titles], *([line(part) for part in row] for row in rows)]
    widths = [max(row[index].cell_len for row in cells) for index in range(len(titles))]
    widths[left[-1]] = max(8, widths[left[-1]] - max(0, sum(widths) + 2 * len(widths) - 2 - width))
    columns = [Column(title, widths[index], index in left) for index, title in enumerate(titles)]
    lines = [line(" ").join(c.cell(text) for c, text in zip(columns, row, strict=True))[1:] for row in cells]
    for each in lines:
        each.rstrip()
    return lines
