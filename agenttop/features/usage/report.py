"""Prints spend across sessions as a table with notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from agenttop.model.session import Session
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, line, table
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, unpriced_note

_WIDTH_FOR_TITLES_AND_TOKENS = 100


def usage_report(
    by: str,
    rows: Mapping[str | int, Spend],
    names: Mapping[str, str],
    total: Spend,
    past: Sequence[Session],
    everywhere: bool,
    width: int,
) -> Iterator[Text]:
    """Yield the report's lines. `names` has the label of any row that is not shown by its key."""
    shows_tokens = by != "session" or width >= _WIDTH_FOR_TITLES_AND_TOKENS
    token_titles = ["input", "output", "read", "written"] if shows_tokens else []
    titles = [by, "requests", *token_titles, "cost", "share"]
    cells = [_cells(names.get(str(key), str(key)), spend, total, shows_tokens) for key, spend in rows.items()]
    cells.append(_cells(("total", "strong"), total, total, shows_tokens))
    yield from table(titles, cells, width)
    yield line()

    summary = f"{words.plural(len(past), 'session')}, at list prices."
    if shows_tokens:
        summary += " Read and written are cache tokens."
    notes = [summary]
    if by == "project" and not everywhere:
        notes.append("Add --all for every project.")
    notes += _caveats(total, past)
    for note in notes:
        yield line((note, "muted"))


def _cells(name: Part, spend: Spend, total: Spend, shows_tokens: bool) -> list[Part]:
    cells: list[Part] = [name, f"{spend.requests:,}"]
    if shows_tokens:
        tokens = spend.tokens
        written = tokens.cache_write_5m + tokens.cache_write_1h
        cells += map(words.count, (tokens.input, tokens.output, tokens.cache_read, written))
    share = words.percent(spend.priced / total.priced) if spend.priced else ""
    return [*cells, (words.lined_up(spend), "strong"), (share, "muted")]


def _caveats(total: Spend, past: Sequence[Session]) -> Iterator[str]:
    branches = sum(session.inheritance is not None for session in past)
    if branches:
        yield f"The inherited history of {words.plural(branches, 'branched session')} is counted once."
    if total.unpriced:
        yield unpriced_note({model for session in past for model in session.unpriced_models})
    if total.lower_bound:
        yield LOWER_BOUND_NOTE
    skipped = sum(session.skipped for session in past)
    if skipped:
        yield f"Skipped as damaged or unreadable: {skipped:,}."
