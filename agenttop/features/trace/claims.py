"""This module finds a text's claims: the figures, paths, URLs and code names that can be looked up in another text."""

from __future__ import annotations

import re
from typing import Literal

from msgspec.structs import replace

from agenttop.features.trace.figures import Figure, figure_at
from agenttop.features.trace.phrase import folded
from agenttop.features.trace.statements import sentences_in
from agenttop.model.record import Record

Kind = Literal["figure", "path", "url", "name"]

# The patterns stay strings, so that none is compiled at start-up.
_FILE_ENDINGS = (
    "py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|rb|java|kt|swift|c|h|cc|cpp|hpp|cs|php|sh|sql|html|css|scss|"
    "md|mdx|rst|txt|json|jsonl|yaml|yml|toml|ini|cfg|conf|env|lock|xml|csv|log|pdf|png|jpg|svg|tf|proto"
)
_UNITS = (
    r"%|[kmgt]i?b|[nµm]?s|secs?|seconds?|mins?|minutes?|hours?|days?|weeks?|months?|years?|[km]|[x×]|px|"
    r"bytes|lines|files|tests|tokens|rows|errors|requests|users"
)
_URL = r"(?P<url>https?://[^\s<>\"'`*|)\]]*[\w/])"
_FILE_PATH = rf"[\w.@~/-]*[\w-]\.(?:{_FILE_ENDINGS})"  # As in src/app.py
_ROOTED_PATH = r"(?:~|\.\.?)?(?:/[\w.@-]*\w){2,}"  # As in /usr/bin or ../a/b
_PATH = rf"(?<![\w./@~-])(?P<path>{_FILE_PATH}|{_ROOTED_PATH})(?![\w/(-]|\.\w)"
_NAME = r"(?<![\w.-])(?P<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)"
_NUMBER = r"(?P<number>\d+(?:,\d{3}(?!\d))*(?:\.\d+)*)"  # As in 1,024.5 or 2.1.0
_FIGURE = rf"(?<![\w.,#])(?P<figure>[$€£]?{_NUMBER}(?P<unit> ?(?i:{_UNITS}))?)(?!\w)"
_CLAIM = f"{_URL}|{_PATH}|{_NAME}|{_FIGURE}"

_SNAKE_OR_CAMEL_CASE = r"[a-zA-Z\d]_[a-zA-Z\d]|^[a-z]{2,}[A-Z]"
_MIXED_CASE_OR_DOTTED = r"[a-z][A-Z]|\w\.\w"  # Products have such names too, so these count only between backticks.
_PRODUCT = r"[A-Z][a-z]+\.js"  # Node.js is no file.
_URL_EXTRAS = r"^https?://(www\.)?|/?(#.*)?$"
_PLACEHOLDER_START = r"<[\w-]*$"  # As in <old-name>
_PLACEHOLDER_END = r"(?:<[\w .-]+>|\{[\w.,-]+\}|\[[\w.-]+\]|/\*+)$"  # As in <id>, ${name}, [slug] or logs/*
_WORDS_REACH = 40
_LONGEST_NUMBER = 19


class Claim(Record, frozen=True, kw_only=True):
    """A claim is something in a text that must have come from somewhere."""

    kind: Kind
    text: str  # This is as it was written.
    key: str  # This is the part of it that a source must have, in lower case.
    is_supposed: bool = False  # It stands only in proposals, examples, estimates or sums.
    figure: Figure | None = None

    def is_in(self, text: str) -> bool:
        """Say whether a folded text has this claim. The answer errs towards yes, so that the marks stay few."""
        if self.figure:
            return self.figure.is_in(text)
        return all(map(text.__contains__, self.key.split()))


def claims_in(text: str) -> list[Claim]:
    """Return each of the text's claims once, in order."""
    claims: dict[str, Claim] = {}
    for sentence in sentences_in(text):
        for match in re.finditer(_CLAIM, sentence.text):
            claim = _claim_of(match)
            if claim is None:
                continue
            if match.start() >= sentence.stated_chars or re.search(_PLACEHOLDER_START, _words_before(match)):
                claim = replace(claim, is_supposed=True)
            identity = claim.text if claim.figure else claim.key  # Line 45 is not 45 seconds.
            earlier = claims.get(identity)
            if earlier is None or (earlier.is_supposed and not claim.is_supposed):
                claims[identity] = claim
    return list(claims.values())


def _words_before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _WORDS_REACH) : match.start()]


def _claim_of(match: re.Match[str]) -> Claim | None:
    text = match[0]
    if match["url"]:
        return Claim(kind="url", text=text, key=re.sub(_URL_EXTRAS, "", folded(text)))
    if match["path"] and _is_path(match):
        # A listing shows a folder and its files apart, so they are looked up as two words.
        folder_and_file = folded(text).strip("~./").split("/")[-2:]
        return Claim(kind="path", text=text, key=" ".join(folder_and_file))
    if match["name"] and _is_code_name(match):
        return Claim(kind="name", text=text, key=folded(text).replace(".", " "))
    if match["figure"] and _is_figure(match):
        return _figure_of(match)
    return None


def _figure_of(match: re.Match[str]) -> Claim:
    after = match.string[match.end() : match.end() + _WORDS_REACH]
    figure = figure_at(match["figure"], match["number"], _words_before(match), after)
    return Claim(kind="figure", text=match[0], key=figure.number, figure=figure, is_supposed=figure.role == "estimate")


def _is_path(match: re.Match[str]) -> bool:
    """The end of a template, as in `<id>/notes.md`, names no file."""
    ends_template = match[0][0] in "/._-" and re.search(_PLACEHOLDER_END, _words_before(match))
    return not ends_template and not re.fullmatch(_PRODUCT, match[0])


def _is_code_name(match: re.Match[str]) -> bool:
    if match[0].isalpha() and match[0].islower():
        return False  # Most matches are such plain words, and this spares them two searches.
    if re.search(_SNAKE_OR_CAMEL_CASE, match[0]):
        return True
    if not re.search(_MIXED_CASE_OR_DOTTED, match[0]):
        return False
    backticks_before = match.string.count("`", 0, match.start())
    return backticks_before % 2 == 1


def _is_figure(match: re.Match[str]) -> bool:
    """A single digit with no unit is mostly a count of what the answer itself lists."""
    number = match["number"]
    is_bare_digit = len(match[0]) == 1
    return len(number) <= _LONGEST_NUMBER and number.isascii() and not is_bare_digit
