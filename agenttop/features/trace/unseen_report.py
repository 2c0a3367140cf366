"""This module words the marks of a whole session, for `agenttop trace --unseen`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from agenttop.features.trace.claim_rows import mark_item, unsearched_note
from agenttop.features.trace.unseen import Checked
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import fit, joined, line
from agenttop.text.styled import Text

_CAVEAT = "A mark is no verdict: the agent may have known it, or worked it out."
_WIDEST = 100  # In a wider line, a note is too far from its claim.


def unseen_report(session: Session, checks: Mapping[str, Checked], width: int) -> Iterator[Text]:
    """Yield a count of the marks, and then each agent's. `checks` has the outcome of each result, by agent."""
    width = min(width, _WIDEST)
    marks = sum(len(check.marks) for check in checks.values())
    unchecked = sum("transcript" in check.blind for check in checks.values())
    results = words.plural(len(checks) - unchecked, "result")
    yield joined([f"{words.plural(marks, 'claim')} with no source", f"{results} checked"])
    if unchecked:
        yield line((f"Not checked, since the input is not on disk: {words.plural(unchecked, 'result')}.", "muted"))
    for agent_id, check in checks.items():
        if not check.marks:
            continue
        yield Text()
        description = session.agents[agent_id].description
        shown_id = "" if agent_id == description else agent_id
        yield fit(joined([(description, "heading"), (shown_id, "muted")]), width)
        for mark in check.marks:
            yield mark_item(mark).draw("  ", width)
        if note := unsearched_note(check):
            yield line((f"  {note}", "muted"))
    if marks:
        yield Text()
        yield line((_CAVEAT, "muted"))
