"""This module tells what a text states as found from what it only proposes, supposes or gives as an example.

It goes by Markdown's structure and by English words. The patterns stay strings, so that none is compiled at start-up.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agenttop.features.trace.phrase import UNSPACED

_MOST_CHARS = 200_000
_CODE_BLOCK = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
# This matches the number of a list's item or of a heading.
_COUNTER = r"(?m)(?:^[ \t>*|-]*|(?<=# ))(?:(?:Step|Phase|Option|Part) )?\d+(?:\.\d+)*[.):](?!\d)|(?<=# )\d[\d.]*"
_LIST_ITEM = r"\s*(?:[-*+|]|\d+[.)])\s|\s+\S"
_SENTENCE_END = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?=\s+[A-Z*`])"
_CODE_SPAN = r"`[^`]*`"
_TABLE_RULE = r"[\s:-]*\|[\s:|-]*"  # This stands under a table's headings.
_LINE_HEADING = r"(?i)\blines?\b"

# A plan's steps are often headings of the plan's own level, so all that follows its title is proposed.
_PLAN_TITLE = r"(?i)^#+ (?:.*\b(?:plan|proposal)\b(?! mode)|design\b|.*\b(?:design:|design$))"
_PROPOSING_TITLE = (
    r"(?i)\b(?:recommend|suggest|propos|next steps|examples?\b|how to|to (?:add|create|fix)\b|adding|future|"
    r"considerations|options?\b|alternative|estimate|new files|scenario)"
)
_SUPPOSING = (
    r"(?i)\b(?:e\.g\.|(?:examples?|for instance|such as|like(?! the)|could(?!n| not)|would|should|might|will|if|"
    r"imagine|suppose|consider|you can|needs? to|a new)\b|suggest|recommend|propos)|'ll\b"
)
_INSTRUCTION = (
    r"(?i)(?:^[\W\d]*|:\W+|\s[-–—]+\s)(?:fix\W*:|(?:add|create|introduce|extract|implement|rename|replace|move|store|"
    r"use|write|define|try|put|make|change|set|run)\s(?!(?:is|was|has|of|took|failed|passed)\b))"
)


class Sentence(NamedTuple):
    """This is a sentence of prose, or a line that has none."""

    text: str
    stated_chars: int  # So many of its first characters are stated as found. The rest are supposed.


def sentences_in(text: str) -> Iterator[Sentence]:
    """Yield the text's sentences without the numbers of lists. Blocks of code, mostly examples, are passed over."""
    text = re.sub(_CODE_BLOCK, "", text[:_MOST_CHARS])
    text = re.sub(f"[{UNSPACED}]", " ", text)
    outline = _Outline()
    for line in _with_line_columns_named(text.split("\n")):
        if not line.strip():
            continue
        is_proposed = outline.is_proposed(line)
        for sentence in re.split(_SENTENCE_END, re.sub(_COUNTER, "", line)):
            yield Sentence(sentence, 0 if is_proposed else _stated_chars(sentence))


def _with_line_columns_named(lines: list[str]) -> Iterator[str]:
    """Put "line" before each cell of a table's column of line numbers, since a row is read without its headings."""
    columns: set[int] = set()
    for previous, line in pairwise(["", *lines]):
        if "|" not in line:
            columns = set()
        elif re.fullmatch(_TABLE_RULE, line):
            headings = enumerate(previous.split("|"))
            columns = {column for column, heading in headings if re.search(_LINE_HEADING, heading)}
        cells = line.split("|")
        for column in columns.intersection(range(len(cells))):
            cells[column] = f" line {cells[column].strip()} "
        yield "|".join(cells)


def _stated_chars(sentence: str) -> int:
    words = re.sub(_CODE_SPAN, lambda span: "x" * len(span[0]), sentence)  # An `if` in code supposes nothing.
    hedges = [re.search(_SUPPOSING, words), re.search(_INSTRUCTION, words)]
    return min([hedge.start() for hedge in hedges if hedge], default=len(sentence))


class _Outline:
    """This follows the headings and the lines that open lists, to know which lines stand under a proposal."""

    def __init__(self) -> None:
        self._is_in_plan = False
        self._section_level = 0  # This is the level of the heading that opened a section of proposals.
        self._is_in_list = False

    def is_proposed(self, line: str) -> bool:
        """Take the next line that is not blank, and say whether all of it is a proposal."""
        if line.startswith("#"):
            self._enter_section(line)
        elif not re.match(_LIST_ITEM, line):
            self._is_in_list = _opens_proposals(line)
            return self._is_in_plan or self._section_level > 0
        return self._is_in_plan or self._section_level > 0 or self._is_in_list

    def _enter_section(self, heading: str) -> None:
        self._is_in_list = False
        if re.search(_PLAN_TITLE, heading):
            self._is_in_plan = True
        level = len(heading) - len(heading.lstrip("#"))
        is_subsection = 0 < self._section_level < level
        if not is_subsection:
            self._section_level = level if re.search(_PROPOSING_TITLE, heading) else 0


def _opens_proposals(line: str) -> bool:
    """Say whether the line is the title or the lead-in of a list of proposals."""
    if not line.rstrip().endswith((":", "**")):
        return False
    last_sentence = re.split(_SENTENCE_END, line)[-1]
    is_hedged = _stated_chars(last_sentence) < len(last_sentence)
    return is_hedged or re.search(_PROPOSING_TITLE, last_sentence) is not None
