"""This module finds a phrase, whatever its case, white space, Markdown and thousands separators.

The phrase is cut into tokens: runs of letters, numbers and single signs. Its pattern is those tokens, with a gap
between each two that takes whatever formatting can stand there.
"""

from __future__ import annotations

import json
import re
from itertools import pairwise

UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff\uff00-\uffef"  # In these scripts, a word may end at any character.
_SPACED_LETTER = re.compile(rf"[^\W\d_{UNSPACED}]")  # This is a letter of any other script.
_LINK_END = r"\]\([^)\s]*\)"
_PHRASE_MARKDOWN = rf"^(?:(?:#+|[-+>]) )+|{_LINK_END}|\\(?=[*_`\[\]|])"
_TOKEN = re.compile(
    r"\d\d?\d?(?:,\d\d\d)+(?!\d)"  # A number with thousands separators,
    r"|\d+"  # any other run of digits,
    rf"|{_SPACED_LETTER.pattern}+"  # a run of letters,
    r"|(?<=[^\W_])_++(?=[^\W_])"  # underscores inside a name,
    r"|[^\s*`_~\[\]|]"  # or one character that is not formatting.
)

# Formatting is Markdown's marks and escapes, and a terminal's colours.
_FORMATTING = rf"{_LINK_END}|\x1b\[[\d;]*m|[*`_~\[\]|]|\\(?=[^\w\s\\]|_)"
# A line may start with its number in a file, and with the mark of a quote, a comment, a heading or a list.
_SPACE = r"\n(?: *\d+[\t→])?(?:[ \t]*(?:[>#]+|//|[-+](?= )))?|\s"
_GAP = rf"(?:{_FORMATTING}|{_SPACE})*+"
_GAP_BEFORE_SIGN = rf"(?:{_FORMATTING}|\s){{0,40}}?"  # This is lazy, because the sign may itself look like formatting.
_GAP_WITH_SPACE = rf"(?:{_FORMATTING})*+(?=\s){_GAP}"
# This is all that can stand between two runs of ASCII letters of a match, in the JSON of its row.
_GAP_IN_JSON = rb"(?:\\u001b\[[\d;]*m|\\u[0-9a-f]{4}|\\.|\]\([^)\s]*\)|&(?:amp|lt|gt|quot|apos);|[^a-z])*+"

_IN_A_NUMBER = re.compile(r"(?<=\d)|(?<=\d[.,])")
_NUMBER_GOES_ON = re.compile(r"\d|\.\d|,\d{3}(?!\d)")
_ENDS_IN_ESCAPE = re.compile(r"(?:\\[nrt]|\x1b\[[\d;]*m)\Z")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+[\t→]")

_LONGEST_ESCAPE = 16
_HEAD_CHARS = 600  # So much of a long text is searched first.
_HEAD_MARGIN = 20  # A match that ends nearer to the cut may be only a part of a word.
_MOST_NEEDLES = 3
_MOST_RUNS = 6


def folded(text: str) -> str:
    """Return the text in lower case, with every character where it was."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "ı").lower().replace("ς", "σ").replace("’", "'")


class Phrase:
    """A phrase is what the user wants traced. It is false if it has nothing to look for."""

    def __init__(self, words: str) -> None:
        self.words = " ".join(words.split())
        bare = re.sub(_PHRASE_MARKDOWN, "", folded(self.words))
        tokens = list(_TOKEN.finditer(bare))
        self._pattern = re.compile(_phrase_pattern(tokens))
        # The rest serves `may_be_in`.
        letter_runs = [run.encode() for run in re.findall("[a-z]+", bare)]
        self._needles = _needles(letter_runs, tokens)
        self._spellings = _spellings_of_a_non_ascii_letter(bare)
        self._runs_in_order = None
        if len(letter_runs) > 1 and "&" not in bare:
            self._runs_in_order = re.compile(_GAP_IN_JSON.join(letter_runs[:_MOST_RUNS]))

    def __bool__(self) -> bool:
        return bool(self._pattern.pattern)

    def may_be_in(self, row: bytes) -> bool:
        """Test a row's JSON quickly, which spares decoding nearly all rows. It never rules out a match."""
        row = row.lower()
        return (
            all(map(row.__contains__, self._needles))
            and any(map(row.__contains__, self._spellings))
            and (self._runs_in_order is None or self._runs_in_order.search(row) is not None)
        )

    def find(self, text: str, is_numbered: bool = False) -> tuple[int, int] | None:
        """Return the start and end of its first match as whole words and numbers.

        With `is_numbered`, the text is a file with line numbers, which are no part of the file.
        """
        if not self:
            return None
        # To fold a long text takes longer than to find a common phrase near its start.
        if len(text) > 2 * _HEAD_CHARS:
            span = self._first_match(folded(text[:_HEAD_CHARS]), is_numbered)
            if span and span[1] < _HEAD_CHARS - _HEAD_MARGIN:
                return span
        return self._first_match(folded(text), is_numbered)

    def _first_match(self, text: str, is_numbered: bool) -> tuple[int, int] | None:
        position = 0
        while match := self._pattern.search(text, position):
            start, end = match.span()
            is_whole = _starts_word(text, start) and _ends_word(text, end)
            if is_whole and not (is_numbered and _is_line_number(text, start)):
                return start, end
            position = start + 1
        return None


def _needles(letter_runs: list[bytes], tokens: list[re.Match[str]]) -> list[bytes]:
    """Return the longest pieces that a row must have, however it formats the phrase."""
    needles = set(letter_runs)
    for token in tokens:
        text = token[0]
        if text.isascii() and text[0].isdigit():
            needles.add(text[-3:].encode())  # No thousands separator can fall among the last three digits.
    return sorted(needles, key=len, reverse=True)[:_MOST_NEEDLES]


def _spellings_of_a_non_ascii_letter(phrase: str) -> set[bytes]:
    """Return each way that JSON can spell the first such letter. With none, return the text that every row has."""
    for letter in phrase:
        # Folding maps other letters to "ı" and "σ", so a row may match without them.
        if letter.isalpha() and not letter.isascii() and letter not in "ıσ":
            cases = {letter, letter.upper(), letter.title()}
            escaped = {json.dumps(case).strip('"') for case in cases}
            return {spelling.encode() for spelling in cases | escaped}
    return {b""}


def _phrase_pattern(tokens: list[re.Match[str]]) -> str:
    if not tokens:
        return ""
    pattern = _token_pattern(tokens[0][0])
    for before, after in pairwise(tokens):
        pattern += _gap_pattern(before, after) + _token_pattern(after[0])
    last_token = tokens[-1][0]
    return _with_rough_edges(pattern, last_character=last_token[-1])


def _token_pattern(token: str) -> str:
    """A number matches with or without its thousands separators."""
    if not token[0].isdecimal():
        return re.escape(token)
    digits = token.replace(",", "")
    groups = [digits[max(0, end - 3) : end] for end in range(len(digits), 0, -3)]
    return ",?".join(reversed(groups))


def _with_rough_edges(pattern: str, last_character: str) -> str:
    """Rule out most parts of words and numbers. A pattern is quick only while it starts with a plain character."""
    if pattern[0].isdecimal():
        pattern = rf"{pattern[0]}(?<!\d\d){pattern[1:]}"
    if last_character.isdecimal():
        return pattern + r"(?!\d)"
    if _is_spaced_letter(last_character):
        return pattern + "(?![a-z])"
    return pattern


def _gap_pattern(before: re.Match[str], after: re.Match[str]) -> str:
    """Return the pattern for what may stand between two tokens."""
    last = before[0][-1]
    first = after[0][0]
    between = before.string[before.end() : after.start()]
    if "_" in (last, first):
        return r"\\?"  # Markdown may escape an underscore.
    if not first.isalnum():
        return _GAP_BEFORE_SIGN
    are_words = _is_spaced_letter(last) and _is_spaced_letter(first)
    are_numbers = last.isdecimal() and first.isdecimal()
    if (are_words or are_numbers) and " " in between:
        return _GAP_WITH_SPACE
    if last == "." and first.isdecimal() and not between:
        return ""  # Nothing comes after a decimal point.
    return _GAP


def _is_spaced_letter(character: str) -> bool:
    return _SPACED_LETTER.match(character) is not None


def _starts_word(text: str, start: int) -> bool:
    """Say whether a word or a number starts here. The letter that ends an escape, as in `\\n`, is part of none."""
    if start == 0:
        return True
    if text[start].isdecimal():
        is_inside = _continues_name_or_number(text, start)
    else:
        is_inside = _is_spaced_letter(text[start]) and _is_spaced_letter(text[start - 1])
    return not is_inside or _ENDS_IN_ESCAPE.search(text, max(0, start - _LONGEST_ESCAPE), start) is not None


def _continues_name_or_number(text: str, digit_at: int) -> bool:
    before = text[digit_at - 1]
    if before == "," and not _NUMBER_GOES_ON.match(text, digit_at - 1):
        return False  # It is the next value of a list.
    if before == "_":
        return digit_at >= 2 and text[digit_at - 2].isalnum()
    return _is_spaced_letter(before) or _IN_A_NUMBER.match(text, digit_at) is not None


def _ends_word(text: str, end: int) -> bool:
    if text[end - 1].isdecimal():
        return not _NUMBER_GOES_ON.match(text, end)
    return not (_is_spaced_letter(text[end - 1]) and _is_spaced_letter(text[end : end + 1]))


def _is_line_number(text: str, start: int) -> bool:
    line_start = text.rfind("\n", 0, start) + 1
    number = _LINE_NUMBER.match(text, line_start)
    return number is not None and number.end() > start
