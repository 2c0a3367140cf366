"""This module finds a text's claims: the figures, paths, URLs and code names that can be looked up in another text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from agenttop.features.trace.phrase import UNSPACED, folded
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
_CODE_BLOCK = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
# This matches the number of a list's item or of a heading.
_COUNTER = r"(?m)(?:^[ \t>*|-]*|(?<=# ))(?:(?:Step|Phase|Option|Part) )?\d+(?:\.\d+)*[.):](?!\d)|(?<=# )\d[\d.]*"
_PRODUCT = r"[A-Z][a-z]+\.js"  # Node.js is no file.
_URL_EXTRAS = r"^https?://(www\.)?|/?(#.*)?$"
# A proposal or an example names what does not exist yet, and so claims nothing.
_SUPPOSING = r"(?i)\b(?:e\.g\.|for (?:example|instance)|such as|like\b(?! the)|could|would|consider|suggest|recommend)"
_SUPPOSING_HEADING = r"(?i)recommend|suggest|propos|next steps|examples?\b|how to|to add|adding|future|considerations"
_MOST_CHARS = 200_000
_LONGEST_NUMBER = 19


class Claim(Record, frozen=True, kw_only=True):
    """A claim is something in a text that must have come from somewhere."""

    kind: Kind
    text: str  # This is as it was written.
    key: str  # This is the part of it that a source must have, in lower case.
    is_supposed: bool = False  # It stands only in proposals or examples.

    def is_in(self, text: str) -> bool:
        """Say whether a folded text has this claim. The answer errs towards yes, so that the marks stay few."""
        if self.kind != "figure":
            return all(map(text.__contains__, self.key.split()))
        whole, point, decimals = self.key.partition(".")
        spellings = {whole, f"{int(whole):,}"}
        return any(_has_number(text, spelling + point + decimals) for spelling in spellings)


def _has_number(text: str, number: str) -> bool:
    """Say whether the number stands by itself in the text. One with decimals may have more of them there."""
    start = text.find(number)
    while start >= 0:
        end = start + len(number)
        before = text[max(0, start - 2) : start].removesuffix(".")
        starts_earlier = before[-1:].isdigit()
        goes_on = "." not in number and text[end : end + 1].isdigit()
        if not starts_earlier and not goes_on:
            return True
        start = text.find(number, start + 1)
    return False


def claims_in(text: str) -> list[Claim]:
    """Return each of the text's claims once, in order."""
    claims: dict[str, Claim] = {}
    for line, is_in_proposals in _prose_lines(text):
        hedge = re.search(_SUPPOSING, line)
        for match in re.finditer(_CLAIM, line):
            claim = _claim_of(match)
            if claim is None:
                continue
            is_hedged = hedge is not None and hedge.start() < match.start()
            if claim.kind in ("name", "path") and (is_in_proposals or is_hedged):
                claims.setdefault(claim.key, replace(claim, is_supposed=True))
            elif claim.key not in claims or claims[claim.key].is_supposed:
                claims[claim.key] = claim
    return list(claims.values())


def _prose_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is in a section of proposals.

    Blocks of code are passed over: most are examples or proposals.
    """
    text = re.sub(_CODE_BLOCK, "", text[:_MOST_CHARS])
    text = re.sub(_COUNTER, "", text)
    text = re.sub(f"[{UNSPACED}]", " ", text)
    proposals_level = 0  # This is the level of the heading that opened such a section.
    for line in text.split("\n"):
        heading_level = len(line) - len(line.lstrip("#"))
        is_subsection = 0 < proposals_level < heading_level
        if heading_level and not is_subsection:
            proposals_level = heading_level if re.search(_SUPPOSING_HEADING, line) else 0
        yield line, proposals_level > 0


def _claim_of(match: re.Match[str]) -> Claim | None:
    text = match[0]
    if match["url"]:
        return Claim(kind="url", text=text, key=re.sub(_URL_EXTRAS, "", folded(text)))
    if match["path"] and not re.fullmatch(_PRODUCT, text):
        # A listing shows a folder and its files apart, so they are looked up as two words.
        folder_and_file = folded(text).strip("~./").split("/")[-2:]
        return Claim(kind="path", text=text, key=" ".join(folder_and_file))
    if match["name"] and _is_code_name(match):
        return Claim(kind="name", text=text, key=folded(text).replace(".", " "))
    if match["figure"] and _is_figure(match):
        return Claim(kind="figure", text=text, key=match["number"].replace(",", ""))
    return None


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
