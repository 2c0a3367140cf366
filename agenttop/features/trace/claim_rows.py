"""What a result claims: the line that sums up its marks, and the rows from which to choose a phrase to trace."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from agenttop.features.trace.claims import claims_in
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.unseen import Blind, Checked, Mark
from agenttop.model.session import Session
from agenttop.text.items import Item
from agenttop.text.lines import joined, line, spread
from agenttop.text.styled import Text

UNSEEN = "not seen in its input"
_MOST_NAMED, _MOST_LINES = 6, 500
_BLIND: dict[Blind, str] = {"images": "images", "prompt": "its prompt", "set-up": "CLAUDE.md and the system prompt"}
_KINDS = {"figure": "figure", "path": "path", "url": "URL", "name": "code name"}
_LEAD = re.compile(r"^(?:[\s#>*+|-]|\d+[.)] )+|[\s|.:;,!]+$|\*\*|`")
_CLAUSE_END = re.compile(r"[.,:;!?] | [-–—|] |[()]")
_MOST_WORDS = 6


def marks_summary(session: Session, found: Checked) -> Iterator[Text]:
    if "transcript" in found.blind:
        yield line(("Its input is not on disk, so nothing here was checked against it.", "muted"))
    if not found.marks:
        return
    own = [mark for mark in found.marks if not mark.child]
    taken = [mark for mark in found.marks if mark.child]
    if own:
        yield line((f"△ {len(own)} {UNSEEN}: ", "warning"), _listed(own))
    if taken:
        children = {mark.child or "" for mark in taken}
        who = (
            f'"{session.agents[min(children)].description}", {UNSEEN}'
            if len(children) == 1
            else "children, not seen in their input"
        )
        yield line((f"△ {len(taken)} from {who}: ", "warning"), _listed(taken))
    if blind := [words for key, words in _BLIND.items() if key in found.blind]:
        yield line((f"  Could not be searched: {'; '.join(blind)}.", "muted"))


def choices(found: Checked, result: str) -> list[Item]:
    """The marked claims, the other claims, then the lines."""
    marked = {mark.claim for mark in found.marks}
    rows = [
        (
            line((f"△ {mark.claim.text}", "warning")),
            "from a child who had no source" if mark.child else UNSEEN,
            mark.claim.text,
        )
        for mark in found.marks
    ]
    rows += [(line("  ", each.text), _KINDS[each.kind], each.text) for each in found.claims if each not in marked]
    items = [Item(id=f"claim:{phrase}", draw=partial(_claim, text, note), phrase=phrase) for text, note, phrase in rows]
    unseen = {claim.key for claim in marked}
    for number, text in enumerate([each for each in result.split("\n") if any(map(str.isalnum, each))][:_MOST_LINES]):
        if Phrase(phrase := gist(text, unseen)):
            items.append(Item(id=f"line:{number}", draw=partial(_line, text.strip(), phrase), phrase=phrase))
    return items


def gist(text: str, unseen: set[str]) -> str:
    """What of a line others are likely to have word for word: a claim, else the start of its longest clause."""
    if claims := claims_in(text):
        return min(claims, key=lambda claim: (claim.key not in unseen, claim.kind != "figure")).text
    clause = max(_CLAUSE_END.split(_LEAD.sub("", text[:1000])), key=len)
    return " ".join(clause.split()[:_MOST_WORDS])


def _listed(marks: Sequence[Mark]) -> Text:
    more = len(marks) - _MOST_NAMED
    return joined([*(mark.claim.text for mark in marks[:_MOST_NAMED]), f"{more} more" if more > 0 else None])


def _claim(text: Text, note: str, indent: str, width: int) -> Text:
    return spread(line(indent, text), line(" ", (note, "muted")), width)


def _line(text: str, phrase: str, indent: str, _: int) -> Text:
    return line(indent, ("│ ", "faint"), line(text).highlighted(re.compile(re.escape(phrase)), "accent"))
