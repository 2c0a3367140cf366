"""The figures, paths, URLs and code names in a text: what can be looked up in another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from agenttop.features.trace.phrase import UNSPACED, folded
from agenttop.model.record import Record

Kind = Literal["figure", "path", "url", "name"]

_ENDINGS = (
    "py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|rb|java|kt|swift|c|h|cc|cpp|hpp|cs|php|sh|sql|html|css|scss|"
    "md|mdx|rst|txt|json|jsonl|yaml|yml|toml|ini|cfg|conf|env|lock|xml|csv|log|pdf|png|jpg|svg|tf|proto"
)
_UNITS = (
    r"%|[kmgt]i?b|[nµm]?s|secs?|seconds?|mins?|minutes?|hours?|days?|weeks?|months?|years?|[km]|[x×]|px|"
    r"bytes|lines|files|tests|tokens|rows|errors|requests|users"
)
_CLAIM = (
    r"(?P<url>https?://[^\s<>\"'`*|)\]]*[\w/])"
    rf"|(?<![\w./@~-])(?P<path>(?:[\w.@~/-]*[\w-]\.(?:{_ENDINGS})|(?:~|\.\.?)?(?:/[\w.@-]*\w){{2,}}))(?![\w/(-]|\.\w)"
    r"|(?<![\w.-])(?P<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)"
    rf"|(?<![\w.,#])(?P<figure>[$€£]?(?P<number>\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)*)(?P<unit> ?(?i:{_UNITS}))?)(?!\w)"
)
_CODE_NAME = r"[a-zA-Z\d]_[a-zA-Z\d]|^[a-z]{2,}[A-Z]"
_FENCE = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
_COUNTER = r"(?m)(?:^[ \t>*|-]*|(?<=# ))(?:(?:Step|Phase|Option|Part) )?\d+(?:\.\d+)*[.):](?!\d)|(?<=# )\d[\d.]*"
_PRODUCT = r"[A-Z][a-z]+\.js"
# A proposal or an example names what does not exist yet, and so claims nothing.
_SUPPOSING = r"(?i)\b(?:e\.g\.|for (?:example|instance)|such as|like\b(?! the)|could|would|consider|suggest|recommend)"
_SUPPOSING_HEADING = r"(?i)recommend|suggest|propos|next steps|examples?\b|how to|to add|adding|future|considerations"
_MOST_CHARS = 200_000


class Claim(Record, frozen=True, kw_only=True):
    kind: Kind
    text: str  # As it was written.
    key: str  # The part of it that a source must have, in lower case.
    is_supposed: bool = False

    def is_in(self, text: str) -> bool:
        """In a folded text. It errs towards yes, so that the marks stay few."""
        if self.kind != "figure":
            return all(map(text.__contains__, self.key.split()))
        whole, point, decimals = self.key.partition(".")
        for form in {whole, f"{int(whole):,}"}:
            start = -1
            while (start := text.find(form + point + decimals, start + 1)) >= 0:
                end = start + len(form + point + decimals)
                is_inside = text[max(0, start - 2) : start].removesuffix(".")[-1:].isdigit()
                if not is_inside and (point or not text[end : end + 1].isdigit()):
                    return True
        return False


def claims_in(text: str) -> list[Claim]:
    """Each once, in order. Blocks of code are passed over: most are examples or proposals."""
    text = re.sub(_COUNTER, "", re.sub(_FENCE, "", text[:_MOST_CHARS]))
    found: dict[str, Claim] = {}
    supposing = 0  # The level of the heading that opened a section of proposals.
    for line in re.sub(f"[{UNSPACED}]", " ", text).split("\n"):
        if (level := len(line) - len(line.lstrip("#"))) and not 0 < supposing < level:
            supposing = level if re.search(_SUPPOSING_HEADING, line) else 0
        hedge = re.search(_SUPPOSING, line)
        for start, claim in _in_line(line):
            if claim.kind in ("name", "path") and (supposing or (hedge and hedge.start() < start)):
                found.setdefault(claim.key, replace(claim, is_supposed=True))
            elif claim.key not in found or found[claim.key].is_supposed:
                found[claim.key] = claim
    return list(found.values())


def _in_line(line: str) -> Iterator[tuple[int, Claim]]:
    for match in re.finditer(_CLAIM, line):
        words, key = match[0], folded(match[0])
        if match["url"]:
            yield match.start(), Claim(kind="url", text=words, key=re.sub(r"^https?://(www\.)?|/?(#.*)?$", "", key))
        elif match["path"]:
            if not re.fullmatch(_PRODUCT, words):
                # A listing shows a folder and its files apart.
                yield match.start(), Claim(kind="path", text=words, key=" ".join(key.strip("~./").split("/")[-2:]))
        elif match["name"]:
            is_code = re.search(r"[a-z][A-Z]|\w\.\w", words) and line.count("`", 0, match.start()) % 2
            if is_code or re.search(_CODE_NAME, words):
                yield match.start(), Claim(kind="name", text=words, key=key.replace(".", " "))
        elif _is_figure(match):
            yield match.start(), Claim(kind="figure", text=words, key=match["number"].replace(",", ""))


def _is_figure(match: re.Match[str]) -> bool:
    """A small number alone is mostly a count of what the answer itself lists."""
    number = match["number"]
    return len(number) < 20 and number.isascii() and (len(number) > 1 or match[0] != number)
