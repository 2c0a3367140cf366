"""Where a search matches in laid-out text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from rich.cells import cell_len

from agenttop.widgets.pages.blocks import Line

MAX_MATCHES = 10_000


class Matches(NamedTuple):
    lines: Sequence[int] = ()  # Where each match starts.
    cells: Mapping[int, list[tuple[int, int, int]]] = {}  # For a line: each match's number, and its columns there.

    @classmethod
    def of(cls, lines: Sequence[Line], pattern: re.Pattern[str]) -> Matches:
        texts = [line if isinstance(line, str) else line.text for line in lines]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        firsts: list[int] = []
        cells: dict[int, list[tuple[int, int, int]]] = {}
        for number, match in enumerate(islice(pattern.finditer("\n".join(texts)), MAX_MATCHES)):
            firsts.append(bisect_right(starts, match.start()) - 1)
            for index in range(firsts[-1], bisect_right(starts, match.end() - 1)):
                start, end = (cell_len(texts[index][: max(0, at - starts[index])]) for at in match.span())
                cells.setdefault(index, []).append((number, start, end))
        return cls(firsts, cells)
