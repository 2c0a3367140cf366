"""This module finds where a search matches in laid-out text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from rich.cells import cell_len

from agenttop.widgets.pages.blocks import Line

MAX_MATCHES = 10_000


class MatchSpan(NamedTuple):
    """A span is the part of a match that lies on one line. Its ends are columns."""

    match_number: int
    start: int
    end: int


class Matches(NamedTuple):
    """This record says where all the matches on a page are."""

    lines: Sequence[int] = ()  # The line on which each match starts.
    spans: Mapping[int, list[MatchSpan]] = {}  # By line.


def find_matches(lines: Sequence[Line], pattern: re.Pattern[str]) -> Matches:
    """Search the lines as one text, so that a match may run over a line break."""
    texts = [line if isinstance(line, str) else line.text for line in lines]
    line_offsets = list(accumulate((len(text) + 1 for text in texts), initial=0))

    def line_at(offset: int) -> int:
        return bisect_right(line_offsets, offset) - 1

    def column_at(index: int, offset: int) -> int:
        chars_before = max(0, offset - line_offsets[index])
        return cell_len(texts[index][:chars_before])

    first_lines: list[int] = []
    spans: dict[int, list[MatchSpan]] = {}
    matches = islice(pattern.finditer("\n".join(texts)), MAX_MATCHES)
    for number, match in enumerate(matches):
        first_line = line_at(match.start())
        first_lines.append(first_line)
        for index in range(first_line, line_at(match.end() - 1) + 1):
            span = MatchSpan(number, column_at(index, match.start()), column_at(index, match.end()))
            spans.setdefault(index, []).append(span)
    return Matches(first_lines, spans)
