"""This module words a result's claims: its marks, and the rows from which to choose a phrase."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from agenttop.features.trace.claims import claims_in
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.unseen import Blind, Checked, Mark
from agenttop.text.items import Item, plain_item
from agenttop.text.lines import line, spread
from agenttop.text.styled import Text

_MOST_LINES = 500
_GIST_WORDS = 6
_GIST_SEARCH_CHARS = 1000
_BLIND_LABELS: dict[Blind, str] = {
    "images": "images",
    "prompt": "its prompt",
    "set-up": "CLAUDE.md and the system prompt",
}
_KIND_LABELS = {"figure": "figure", "path": "path", "url": "URL", "name": "code name"}
_DECORATION = re.compile(r"^(?:[\s#>*+|-]|\d+[.)] )+|[\s|.:;,!]+$|\*\*|`")  # Markdown, and a line's last punctuation.
_CLAUSE_END = re.compile(r"[.,:;!?] | [-–—|] |[()]")


def unsearched_note(found: Checked) -> str:
    """Return a sentence on the input that could not be searched, or nothing if no mark depends on it."""
    if "transcript" in found.blind:
        return "Its input is not on disk, so nothing here was checked against it."
    unsearched = [label for blind, label in _BLIND_LABELS.items() if blind in found.blind]
    if found.marks and unsearched:
        return f"Could not be searched: {'; '.join(unsearched)}."
    return ""


def mark_item(mark: Mark) -> Item:
    note = "from a child who had no source" if mark.child else "not seen in its input"
    return _claim_item(mark.claim.text, line((f"△ {mark.claim.text}", "warning")), note)


def choices(found: Checked, result: str) -> list[Item]:
    """Return rows for the marked claims, then the other claims, then the result's lines."""
    items = [mark_item(mark) for mark in found.marks]
    marked = {mark.claim for mark in found.marks}
    for claim in found.claims:
        if claim not in marked:
            items.append(_claim_item(claim.text, line("  ", claim.text), _KIND_LABELS[claim.kind]))
    if note := unsearched_note(found):
        items.append(plain_item("unsearched", line((f"  {note}", "muted"))))
    items.extend(_line_items(result, unseen_keys={claim.key for claim in marked}))
    return items


def _claim_item(phrase: str, label: Text, note: str) -> Item:
    return Item(id=f"claim:{phrase}", draw=partial(_draw_claim, label, note), phrase=phrase)


def _line_items(result: str, unseen_keys: set[str]) -> Iterator[Item]:
    worded_lines = [text for text in result.split("\n") if any(map(str.isalnum, text))]
    for number, text in enumerate(worded_lines[:_MOST_LINES]):
        phrase = _gist(text, unseen_keys)
        if Phrase(phrase):
            yield Item(id=f"line:{number}", draw=partial(_draw_line, text.strip(), phrase), phrase=phrase)


def _gist(text: str, unseen_keys: set[str]) -> str:
    """Return what of a line others are likely to have word for word: a claim, else the start of its longest clause."""
    if claims := claims_in(text):
        # A claim without a source comes first, and then a figure.
        return min(claims, key=lambda claim: (claim.key not in unseen_keys, claim.kind != "figure")).text
    bare = _DECORATION.sub("", text[:_GIST_SEARCH_CHARS])
    clause = max(_CLAUSE_END.split(bare), key=len)
    return " ".join(clause.split()[:_GIST_WORDS])


def _draw_claim(label: Text, note: str, indent: str, width: int) -> Text:
    return spread(line(indent, label), line(" ", (note, "muted")), width)


def _draw_line(text: str, phrase: str, indent: str, _width: int) -> Text:
    highlighted = line(text).highlighted(re.compile(re.escape(phrase)), "accent")
    return line(indent, ("│ ", "faint"), highlighted)
