"""Finding a phrase, whatever its case, white space, Markdown and thousands separators."""

from __future__ import annotations

import json
import re
from itertools import pairwise

UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff\uff00-\uffef"  # Scripts in which a word may end at any character.
_SPACED = re.compile(rf"[^\W\d_{UNSPACED}]")
_LINK_END = r"\]\([^)\s]*\)"
_TOKEN = re.compile(rf"\d\d?\d?(?:,\d\d\d)+(?!\d)|\d+|{_SPACED.pattern}+|(?<=[^\W_])_++(?=[^\W_])|[^\s*`_~\[\]|]")
_MARK = rf"{_LINK_END}|\x1b\[[\d;]*m|[*`_~\[\]|]|\\(?=[^\w\s\\]|_)"
# A line may start with its number in a file, and with the mark of a quote, a comment, a heading or a list.
_SPACE = r"\n(?: *\d+[\t→])?(?:[ \t]*(?:[>#]+|//|[-+](?= )))?|\s"
_GAP = rf"(?:{_MARK}|{_SPACE})*+"
_LOOSE_GAP = rf"(?:{_MARK}|\s){{0,40}}?"  # Before a sign, which may itself be one of the marks.
_REAL_GAP = rf"(?:{_MARK})*+(?=\s){_GAP}"
# All that can stand between two runs of ASCII letters of a match, in the JSON of its row.
_RAW_GAP = rb"(?:\\u001b\[[\d;]*m|\\u[0-9a-f]{4}|\\.|\]\([^)\s]*\)|&(?:amp|lt|gt|quot|apos);|[^a-z])*+"
_IN_A_NUMBER = re.compile(r"(?<=\d)|(?<=\d[.,])")
_NUMBER_GOES_ON = re.compile(r"\d|\.\d|,\d{3}(?!\d)")
_ESCAPE = re.compile(r"(?:\\[nrt]|\x1b\[[\d;]*m)\Z")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+[\t→]")
_HEAD, _EDGE = 600, 20  # Characters.


def folded(text: str) -> str:
    """In lower case, with every character where it was."""
    return text.lower() if text.isascii() else text.replace("İ", "ı").lower().replace("ς", "σ").replace("’", "'")


class Phrase:
    """False if it has nothing to look for."""

    def __init__(self, words: str) -> None:
        self.words = " ".join(words.split())
        bare = re.sub(rf"^(?:(?:#+|[-+>]) )+|{_LINK_END}|\\(?=[*_`\[\]|])", "", folded(self.words))
        tokens = list(_TOKEN.finditer(bare))
        gaps = ["", *(_gap(before, after) for before, after in pairwise(tokens))]
        source = "".join([gap + _source(token[0]) for gap, token in zip(gaps, tokens, strict=False)])
        self._pattern = re.compile(source and _with_rough_edges(source, tokens[-1][0][-1]))
        runs = [run.encode() for run in re.findall("[a-z]+", bare)]
        digits = [token[0][-3:].encode() for token in tokens if token[0].isascii() and token[0][0].isdigit()]
        self._needles = sorted({*runs, *digits}, key=len, reverse=True)[:3]
        self._runs = re.compile(_RAW_GAP.join(runs[:6])) if len(runs) > 1 and "&" not in bare else None
        letter = next((each for each in bare if each.isalpha() and not each.isascii() and each not in "ıσ"), "")
        cases = {letter, letter.upper(), letter.title()}
        self._spellings = {form.encode() for case in cases for form in (case, json.dumps(case)[1:-1])}

    def __bool__(self) -> bool:
        return bool(self._pattern.pattern)

    def may_be_in(self, row: bytes) -> bool:
        """A quick test of a row's JSON, which spares decoding nearly all of them."""
        row = row.lower()
        return (
            all(map(row.__contains__, self._needles))
            and any(map(row.__contains__, self._spellings))
            and (self._runs is None or self._runs.search(row) is not None)
        )

    def find(self, text: str, is_numbered: bool = False) -> tuple[int, int] | None:
        """Its first place as whole words and numbers. The numbers of a file's lines are no part of the file."""
        # To fold a long text takes longer than to find a common phrase near its start.
        if len(text) > 2 * _HEAD and (span := self.find(text[:_HEAD], is_numbered)) and span[1] < _HEAD - _EDGE:
            return span
        text, position = folded(text), 0
        while self and (match := self._pattern.search(text, position)):
            start, end = match.span()
            if _starts(text, start) and _ends(text, end) and not (is_numbered and _is_line_number(text, start)):
                return start, end
            position = start + 1
        return None


def _source(token: str) -> str:
    if not token[0].isdecimal():
        return re.escape(token)
    digits = token.replace(",", "")
    return ",?".join(reversed([digits[max(0, end - 3) : end] for end in range(len(digits), 0, -3)]))


def _with_rough_edges(source: str, last: str) -> str:
    """Rules out most parts of words and numbers. A pattern is quick only while it starts with a plain character."""
    if source[0].isdecimal():
        source = rf"{source[0]}(?<!\d\d){source[1:]}"
    return source + (r"(?!\d)" if last.isdecimal() else "(?![a-z])" if _is_spaced(last) else "")


def _gap(before: re.Match[str], after: re.Match[str]) -> str:
    last, first = before[0][-1], after[0][0]
    if "_" in (last, first):
        return r"\\?"
    if not first.isalnum():
        return _LOOSE_GAP
    is_alike = (_is_spaced(last) and _is_spaced(first)) or (last.isdecimal() and first.isdecimal())
    if is_alike and " " in before.string[before.end() : after.start()]:
        return _REAL_GAP
    is_decimal = last == "." and first.isdecimal() and before.end() == after.start()
    return "" if is_decimal else _GAP


def _is_spaced(character: str) -> bool:
    return _SPACED.match(character) is not None


def _starts(text: str, start: int) -> bool:
    before = text[start - 1 : start] if start else ""
    if text[start].isdecimal():
        is_inside = _is_spaced(before) or _IN_A_NUMBER.match(text, start) is not None
        is_inside |= before == "_" and text[max(0, start - 2) : start - 1].isalnum()  # Part of a name.
        if before == "," and not _NUMBER_GOES_ON.match(text, start - 1):
            return True  # The next value of a list.
    else:
        is_inside = _is_spaced(text[start]) and _is_spaced(before)
    return not is_inside or _ESCAPE.search(text, max(0, start - 16), start) is not None


def _ends(text: str, end: int) -> bool:
    if text[end - 1].isdecimal():
        return not _NUMBER_GOES_ON.match(text, end)
    return not (_is_spaced(text[end - 1]) and _is_spaced(text[end : end + 1]))


def _is_line_number(text: str, start: int) -> bool:
    number = _LINE_NUMBER.match(text, text.rfind("\n", 0, start) + 1)
    return number is not None and number.end() > start
