"""Spend across sessions, printed."""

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
    def cells(name: Part, spend: Spend) -> list[Part]:
        tokens = spend.tokens
        counts = (tokens.input, tokens.output, tokens.cache_read, tokens.cache_write_5m + tokens.cache_write_1h)
        share = words.percent(spend.priced / total.priced) if spend.priced else ""
        return [
            name,
            f"{spend.requests:,}",
            *map(words.count, counts),
            (words.lined_up(spend), "strong"),
            (share, "muted"),
        ]

    lines = [cells(names.get(str(key), str(key)), spend) for key, spend in rows.items()]
    titles = [by, "requests", "input", "output", "read", "written", "cost", "share"]
    lines.append(cells(("total", "strong"), total))
    if by == "session" and width < _WIDTH_FOR_TITLES_AND_TOKENS:
        titles, lines = titles[:2] + titles[-2:], [each[:2] + each[-2:] for each in lines]
    yield from table(titles, lines, width)
    notes = [f"{words.plural(len(past), 'session')}, at list prices."]
    notes[0] += " Read and written are cache tokens." * ("read" in titles)
    if by == "project" and not everywhere:
        notes.append("Add --all for every project.")
    if branches := sum(session.inheritance is not None for session in past):
        notes.append(f"The inherited history of {words.plural(branches, 'branched session')} is counted once.")
    if total.unpriced:
        notes.append(unpriced_note({model for session in past for model in session.unpriced_models}))
    if total.lower_bound:
        notes.append(LOWER_BOUND_NOTE)
    if skipped := sum(session.skipped for session in past):
        notes.append(f"Skipped as damaged or unreadable: {skipped:,}.")
    yield from (line(), *(line((note, "muted")) for note in notes))
