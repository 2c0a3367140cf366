"""This module says what a figure stands for, and looks it up in a text.

Any file that was read has the numbers of its lines, and small numbers are everywhere. So the number is not enough.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from agenttop.features.trace.phrase import folded
from agenttop.model.record import Record

# A "place" is a line's number or a small number with no unit, and a "length" is a count of lines.
Role = Literal["quantity", "length", "place", "estimate"]

# These patterns match the words just before a figure, or just after it.
_BEFORE_LINE_NUMBER = r"(?i)(?:\w:|\.\w+`?: ?|`:|\blines?\W{1,4}|\bL)(?:\d+(?:[-–,/]| and |, and | to ) ?)*$"
_BEFORE_ESTIMATE = (
    r"(?i)(?:[~≈<>≤≥=]|\b(?:about|around|roughly|approximately|nearly|almost|over|under|than|total(?: of)?|all))"
    r"[\s*:|]*[$€£]?$"
)
_AFTER_ESTIMATE = r"(?i)\+|[\w\s*]{0,20}\b(?:total|altogether|combined)\b"
_TALLY_OF_EDITS = r"(?i)\b(?:added|removed|deleted|new file)\b"
_BEFORE_SHARE = r"\d[\w\s*]*\($"  # As in: 12 tests (40%)
_BEFORE_RANGE_END = r"\d[-–]$"
_AFTER_RANGE_START = r"[-–][$€£]?\d"

_GUTTER = r"[ \t]*\d+[\t→]"  # A file that was read has its line's number at the start of each line.
_GUTTER_REACH = 12
_COMMON_WORDS = ("that", "this", "with", "from", "have", "were", "which", "there", "when", "only")
_STEM_CHARS = 4
_STEM_REACH = 40
_FEWEST_DIGITS_ALONE = 3


class Figure(Record, frozen=True):
    """A figure is a number, with what the words around it say of it."""

    number: str  # This has no thousands separators.
    role: Role
    stems: tuple[str, ...] = ()  # A source must have one of these near a small number.

    def is_in(self, text: str) -> bool:
        """Say whether a folded text has this figure."""
        if self.role == "length" and _ends_at_line(text, self.number):
            return True
        for start, end in _places(text, self.number):
            if self.role == "place":
                return True
            near = text[max(0, start - _STEM_REACH) : end + _STEM_REACH]
            is_about_it = not self.stems or any(stem in near for stem in self.stems)
            if is_about_it and not _is_gutter(text, start, end):
                return True
        return False


def figure_at(written: str, digits: str, before: str, after: str) -> Figure:
    """Return the figure that is `written` so between these words. Its number is spelled as `digits`."""
    number = digits.replace(",", "")
    unit = folded(written.replace(digits, "")).strip()
    is_in_range = bool(re.search(_BEFORE_RANGE_END, before) or re.match(_AFTER_RANGE_START, after))
    if not unit and re.search(_BEFORE_LINE_NUMBER, before):
        return Figure(digits.partition(",")[0], "place")  # A comma here parts the numbers of two lines.
    if is_in_range or _is_worked_out(unit, before, after):
        return Figure(number, "estimate")
    role: Role = "length" if unit == "lines" else "quantity"
    if len(number) >= _FEWEST_DIGITS_ALONE:
        return Figure(number, role)
    if not unit:
        return Figure(number, "place")
    return Figure(number, role, _stems(number, unit, f"{before} {after}"))


def _is_worked_out(unit: str, before: str, after: str) -> bool:
    """Say whether the words show a figure to be an estimate, a sum or a share."""
    if unit == "%" and re.search(_BEFORE_SHARE, before):
        return True
    if unit == "lines" and re.search(_TALLY_OF_EDITS, before + after):
        return True
    return bool(re.search(_BEFORE_ESTIMATE, before) or re.match(_AFTER_ESTIMATE, after))


def _stems(number: str, unit: str, sentence: str) -> tuple[str, ...]:
    """Return the starts of the words that say what a small number measures, and its spellings with a short unit."""
    words = re.findall("[a-z]{4,}", folded(f"{unit} {sentence}"))
    stems = [word[:_STEM_CHARS] for word in words if word not in _COMMON_WORDS]
    return (*stems, number + unit[0], f"{number} {unit[0]}", unit + number)


def _ends_at_line(text: str, number: str) -> bool:
    """Say whether the text is a file of about so many lines. Its last line may be empty, and may not be counted."""
    if not number.isdigit():
        return False
    last = int(number)
    return _has_line(text, max(1, last - 1)) and not _has_line(text, last + 2)


def _has_line(text: str, line: int) -> bool:
    return any(_is_gutter(text, start, end) for start, end in _places(text, str(line)))


def _places(text: str, number: str) -> Iterator[tuple[int, int]]:
    """Yield where the number stands by itself. One with decimals may have more of them there."""
    whole, point, decimals = number.partition(".")
    for spelling in {whole, f"{int(whole):,}"}:
        wanted = spelling + point + decimals
        start = text.find(wanted)
        while start >= 0:
            end = start + len(wanted)
            before = text[max(0, start - 2) : start].removesuffix(".")
            starts_earlier = before[-1:].isdigit()
            goes_on = not point and text[end : end + 1].isdigit()
            if not starts_earlier and not goes_on and not _is_in_hash(text, start, end):
                yield start, end
            start = text.find(wanted, start + 1)


def _is_in_hash(text: str, start: int, end: int) -> bool:
    """Say whether the digits are part of a hash or an id, as in `a1f347c9`."""
    before = text[max(0, start - 2) : start]
    after = text[end : end + 2]
    return bool(re.fullmatch(r"[\da-f][a-f]", before) or re.fullmatch(r"[a-f][\da-f]", after))


def _is_gutter(text: str, start: int, end: int) -> bool:
    if text[end : end + 1] not in ("\t", "→"):
        return False
    line_end = text[max(0, start - _GUTTER_REACH) : end + 1].rpartition("\n")[2]
    return re.fullmatch(_GUTTER, line_end) is not None
