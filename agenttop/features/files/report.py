"""This module lays out the files report that the command prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from agenttop.features.files.rows import NO_FILES, SHELL_NOTE, FileItems, tally
from agenttop.features.files.survey import TouchedFile
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.text.lines import fit, joined, line
from agenttop.text.styled import Text


def files_report(
    session: Session, root: Agent, files: Sequence[TouchedFile], zone: tzinfo | None, width: int
) -> Iterator[Text]:
    """Yield a title, each file with its edits, and notes on how to read them."""
    subject = session.title or session.id[:8]
    if root.parent:
        subject = root.description
    counts = tally(files) if files else []
    yield fit(joined([("Files", "heading"), *counts, (subject, "strong")]), width)
    rows = FileItems(session, files, zone)
    for file, item in zip(files, rows.items(), strict=True):
        yield item.draw("", width)
        for touch, _ in file.edits:
            yield rows.touch_row(file, touch, "  ", width)
    for note in _notes(files):
        yield line((note, "muted"))


def _notes(files: Sequence[TouchedFile]) -> Iterator[str]:
    yield "" if files else NO_FILES
    diffs = [diff for file in files for diff in file.diffs.values()]
    if diffs:
        yield f"{SHELL_NOTE} --patch prints the edits."
    else:
        yield SHELL_NOTE
    if any(diff.removed is None for diff in diffs):
        yield "? stands for lines that the transcript does not record."
    if any(file.read_cost for file in files):
        yield "A cost is an estimate: of those reads, and of carrying them in later requests."
