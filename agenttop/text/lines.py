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

_GAP = "  "  # Between the columns of a table.
_LEAST_FLEXIBLE_WIDTH = 8

GLYPHS = {
    Status.RUNNING: "●",
    Status.WAITING: "◐",
    Status.ASKING: "?",
    Status.PAUSED: "‖",
    Status.IDLE: "○",
    Status.DONE: "✓",
    Status.FAILED: "✗",
    Status.STOPPED: "■",
    Status.REFUSED: "⊘",
    Status.LOST: "†",
}


def line(*parts: Part) -> Text:
    """Join parts into a line. Each is a string, a string with a style's name, a line made here, or None.

    Every row passes through here, so it calls no helper for plain ASCII.
    """
    plain = ""
    width = 0
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, Text):
            plain += part.plain
            pieces += part.pieces
            width += part.cell_len
        elif part:
            if isinstance(part, str):
                text = part
                style = ""
            else:
                text, style = part
            if text.isascii() and text.isprintable():
                width += len(text)
            else:
                text = one_line(text)
                width += cell_len(text)
            if text:
                plain += text
                pieces.append((text, style))
    # A joiner or a variation selector changes the width of its neighbour, which may be in another part.
    if "\u200d" in plain or "\ufe0f" in plain:
        return Text(plain, pieces)
    return Text(plain, pieces, width)


def joined(parts: Iterable[Part], separator: str = " · ") -> Text:
    """Join the parts that are not empty, with a faint separator between them."""
    between = line((separator, "faint"))
    texts: list[Text] = []
    for part in parts:
        if not part:
            continue
        text = line(part)
        if text.plain:
            texts += (between, text)
    return line(*texts[1:])


def fit(text: Text, width: int) -> Text:
    """Cut or pad the text to exactly this width."""
    if width <= 0:
        return Text()
    if text.cell_len > width:
        return text.cut(width)
    if text.cell_len == width:
        return text
    return line(text, " " * (width - text.cell_len))


def fit_end(path: Text, width: int) -> Text:
    """Fit a path to the width, and cut it at its start if it is too long."""
    if path.cell_len <= width:
        return fit(path, width)
    ends = (line("…", path.plain[-length:]) for length in range(width - 1, 0, -1))
    return fit(first_that_fits(ends, width), width)


def spread(left: Text, right: Text, width: int) -> Text:
    """Put one text at each end of a line. If they do not fit, the left one is cut."""
    gap = width - left.cell_len - right.cell_len
    if gap > 0:
        return fit(line(left, " " * gap, right), width)
    return fit(line(fit(left, width - right.cell_len), right), width)


def first_that_fits(choices: Iterable[Text], width: int) -> Text:
    """Return the first choice that is narrow enough, or else the last."""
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
    """Return each status's glyph with its number of agents."""
    return joined(((f"{GLYPHS[status]}{number}", status.value) for status, number in tally.statuses), separator)


def _steps_filled(share: float, steps: int) -> int:
    """Round to whole steps. Any share above zero gets at least one, so that it shows."""
    if share <= 0:
        return 0
    return max(1, round(share * steps))


def bar(share: float, width: int, style: str = "accent") -> Text:
    filled = min(width, _steps_filled(share, width))
    return line(("━" * filled, style), ("─" * (width - filled), "faint"))


def solid_bar(share: float, width: int, style: str) -> Text:
    """Return a bar of blocks that is exact to an eighth of a cell."""
    whole, eighths = divmod(_steps_filled(share * width, 8), 8)
    blocks = "█" * whole + " ▏▎▍▌▋▊▉"[eighths]
    return line((blocks[:width].ljust(width), style))


def sparkline(values: Sequence[float], width: int) -> str:
    """Draw the values as small bars. With more values than cells, each cell shows the highest of its share."""
    cells = min(len(values), max(width, 1))
    peaks = []
    for cell in range(cells):
        start = cell * len(values) // cells
        end = (cell + 1) * len(values) // cells
        peaks.append(max(values[start:end]))
    top = max(peaks, default=0) or 1
    return "".join("▁▂▃▄▅▆▇█"[round(peak / top * 7)] for peak in peaks)


class Column(Record, frozen=True):
    """A column of fixed width, which is aligned to the right unless `left` is set."""

    title: str
    width: int
    left: bool = False

    def cell(self, part: Part) -> Text:
        """Return the aligned cell with the gap before it. A number is never cut."""
        return _cell(part, self.width, self.left)


@lru_cache(maxsize=2048)  # Down a column, most values come again and again.
def _cell(part: Part, width: int, left: bool) -> Text:
    text = line(part)
    if left:
        return line(" ", fit(text, width))
    return line(" " * max(1, width + 1 - text.cell_len), text)


def table(titles: Sequence[str], rows: Sequence[Sequence[Part]], width: int, left: Sequence[int] = (0,)) -> list[Text]:
    """Lay out columns as wide as their content. If that is too wide, the last of those in `left` is cut."""
    heads = [(title, "muted") for title in titles]
    columns = list(zip(heads, *rows, strict=True))
    # Down a column most values repeat, so each distinct one is made into a line and aligned once.
    texts = [{part: line(part) for part in dict.fromkeys(column)} for column in columns]
    widths = [max(text.cell_len for text in distinct.values()) for distinct in texts]
    excess = max(0, sum(widths) + len(_GAP) * (len(widths) - 1) - width)
    flexible = left[-1]
    widths[flexible] = max(_LEAST_FLEXIBLE_WIDTH, widths[flexible] - excess)

    cells = []
    for index, column in enumerate(columns):
        gap = _GAP if index else ""
        aligned = {part: _aligned(text, gap, widths[index], index in left) for part, text in texts[index].items()}
        cells.append([aligned[part] for part in column])
    return [line(*row).rstrip() for row in zip(*cells, strict=True)]


def _aligned(text: Text, gap: str, width: int, is_left: bool) -> Text:
    if is_left:
        return line(gap, fit(text, width))
    return line(gap + " " * (width - text.cell_len), text)
