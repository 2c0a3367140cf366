"""Prints spend across sessions as a table with notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from agenttop.features.usage.totals import Totals, UsageRow
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, line, solid_bar, table
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, unpriced_note

_WIDTH_FOR_LONG_NAMES_AND_TOKENS = 100
_NARROWEST_BAR = 4
_WIDEST_BAR = 24
_GONE_MARK = "†"

Names = Mapping[str, Mapping[str, str]]  # For a grouping, this has the label of any row that is not shown by its key.


def usage_report(
    by: tuple[str, ...], rows: Sequence[UsageRow], names: Names, totals: Totals, everywhere: bool, width: int
) -> Iterator[Text]:
    total = Spend.sum(row.spend for row in rows)
    has_long_names = "session" in by or len(by) > 1
    shows_tokens = not has_long_names or width >= _WIDTH_FOR_LONG_NAMES_AND_TOKENS
    head, *lines, foot = _table(by, rows, names, total, shows_tokens, width)
    yield head
    yield from _with_bars(lines, rows, width)
    yield foot
    yield line()

    summary = f"{words.plural(totals.sessions, 'session')}, at list prices."
    if shows_tokens:
        summary += " Read and written are cache tokens."
    notes = [summary]
    if "week" in by:
        notes.append("A week goes by the date of its Monday.")
    if "project" in by and not everywhere:
        notes.append("Add --all for every project.")
    notes += _caveats(total, rows, totals)
    for note in notes:
        yield line((note, "muted"))


def _table(
    by: tuple[str, ...], rows: Sequence[UsageRow], names: Names, total: Spend, shows_tokens: bool, width: int
) -> list[Text]:
    token_titles = ["input", "output", "read", "written"] if shows_tokens else []
    titles = [*by, "requests", *token_titles, "cost", "share"]
    cells = [[*_labels(row, by, names), *_figures(row.spend, total, shows_tokens)] for row in rows]
    blanks = [""] * (len(by) - 1)
    cells.append([("total", "strong"), *blanks, *_figures(total, total, shows_tokens)])
    if any(row.is_gone for row in rows):
        titles.append("")
        for row, row_cells in zip(rows, cells, strict=False):
            row_cells.append((_GONE_MARK, "muted") if row.is_gone else "")
        cells[-1].append("")

    def longest_label(column: int) -> int:
        return max([len(str(row_cells[column])) for row_cells in cells[:-1]], default=0)

    # The table cuts the last of its left-aligned columns if it must.
    return table(titles, cells, width, left=sorted(range(len(by)), key=longest_label))


def _labels(row: UsageRow, by: tuple[str, ...], names: Names) -> list[Part]:
    return [names.get(grouping, {}).get(str(key), str(key)) for grouping, key in zip(by, row.keys, strict=True)]


def _figures(spend: Spend, total: Spend, shows_tokens: bool) -> list[Part]:
    cells: list[Part] = [f"{spend.requests:,}"]
    if shows_tokens:
        tokens = spend.tokens
        written = tokens.cache_write_5m + tokens.cache_write_1h
        cells += map(words.count, (tokens.input, tokens.output, tokens.cache_read, written))
    share = words.percent(spend.priced / total.priced) if spend.priced else ""
    return [*cells, (words.lined_up(spend), "strong"), (share, "muted")]


def _with_bars(lines: Sequence[Text], rows: Sequence[UsageRow], width: int) -> Iterator[Text]:
    """Draw each row's cost in the room that the table leaves. The costliest row fills it."""
    start = max([text.cell_len for text in lines], default=0) + 1
    room = min(_WIDEST_BAR, width - start)
    highest = max([row.spend.priced for row in rows], default=0)
    for text, row in zip(lines, rows, strict=True):
        if room < _NARROWEST_BAR or not row.spend.priced:
            yield text
        else:
            yield line(text, " " * (start - text.cell_len), solid_bar(row.spend.priced / highest, room, "accent"))


def _caveats(total: Spend, rows: Sequence[UsageRow], totals: Totals) -> Iterator[str]:
    if any(row.is_gone for row in rows):
        yield f"{_GONE_MARK} Some or all of the row's transcripts are gone. agenttop kept their figures."
    if totals.branches:
        yield f"The inherited history of {words.plural(totals.branches, 'branched session')} is counted once."
    if total.unpriced:
        yield unpriced_note(totals.unpriced_models)
    if total.lower_bound:
        yield LOWER_BOUND_NOTE
    if totals.skipped:
        yield f"Skipped as damaged or unreadable: {totals.skipped:,}."
