"""This module makes the rows of the files report, for the screen and the command."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import partial
from typing import NamedTuple

from agenttop.features.files.history import FileAccess
from agenttop.features.files.survey import TouchedFile
from agenttop.model.edit import Diff
from agenttop.model.paths import is_windows, within
from agenttop.model.session import Session
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.items import Item, Place
from agenttop.text.lines import Part, first_that_fits, fit, fit_end, joined, line
from agenttop.text.styled import Text

SHELL_NOTE = "Changes made through the shell may be missing."
NO_FILES = "No file was read or changed with a file tool."
_NARROWEST_NAME = 12


class Subject(NamedTuple):
    """A row is about a file, or about one read or edit of it."""

    file: TouchedFile
    touch: FileAccess | None = None


def tally(files: Sequence[TouchedFile]) -> list[Part]:
    """Count the files that were changed, that collided and that were only read. A part with nothing to say is None."""
    changed = sum(1 for file in files if file.diffs)
    collided = sum(1 for file in files if file.colliding)
    only_read = len(files) - changed
    return [
        f"{changed:,} changed",
        (f"△ {words.plural(collided, 'collision')}", "warning") if collided else None,
        f"{only_read:,} only read" if only_read else None,
    ]


def line_counts(diffs: Iterable[Diff]) -> Text:
    """Sum up the lines that were added and removed."""
    diffs = list(diffs)
    if not diffs:
        return Text()
    added = _total([diff.added for diff in diffs])
    removed = _total([diff.removed for diff in diffs])
    return line((f"+{added}", "done"), " ", (f"−{removed}", "failed"))


def _total(counts: list[int | None]) -> str:
    """`?` is a count that is not known, and `3?` leaves some out."""
    known = [count for count in counts if count is not None]
    if not known:
        return "?"
    if len(known) < len(counts):
        return f"{sum(known)}?"
    return str(sum(known))


class FileItems:
    """This makes a row for each file, and under it one for each read and edit, with their columns lined up."""

    def __init__(self, session: Session, files: Sequence[TouchedFile], zone: tzinfo | None) -> None:
        self._session = session
        self._files = files
        self._zone = zone
        self._names = {file.path: line(self.name(file)) for file in files}
        self._counts = {file.path: line_counts(file.diffs.values()) for file in files if file.diffs}
        self._name_width = max((name.cell_len for name in self._names.values()), default=0)
        self._count_width = max((counts.cell_len for counts in self._counts.values()), default=0)
        self.subjects = {file.path: Subject(file) for file in files}  # The key is the row's id.

    def name(self, file: TouchedFile) -> str:
        """Return the file's path from the session's folder."""
        return within(self._session.cwd or "", file.path)

    def who(self, agent_id: str) -> str:
        """Return the agent's description."""
        return self._session.agents[agent_id].description

    def items(self) -> list[Item]:
        """Return the files' rows."""
        return [self._file_item(file) for file in self._files]

    def touch_row(self, file: TouchedFile, touch: FileAccess, indent: str, width: int) -> Text:
        """Draw one read or edit: when it was, what it did, and whose it is."""
        diff = file.diffs.get(touch.call.call)
        if indent:
            indent += "  "
        time = words.clock(touch.call.at, self._zone)
        counts = None
        if file.diffs:
            counts = fit(line_counts([diff] if diff else []), self._count_width + 1)
        row = line((indent, "muted"), (time, "muted"), " ", _verb(diff), " ", counts, self.who(touch.agent))
        return fit(row, width)

    def _file_item(self, file: TouchedFile) -> Item:
        is_absolute = file.path.startswith("/") or is_windows(file.path)
        return Item(
            id=file.path,
            draw=partial(self._file_row, file),
            children=partial(self._touch_items, file),
            file=file.path if is_absolute else None,
        )

    def _touch_items(self, file: TouchedFile) -> list[Item]:
        items = []
        for touch in file.touches:
            self.subjects[touch.id] = Subject(file, touch)
            place = Place(agent=touch.agent, tab="activity", step=touch.call.ref(touch.transcript, "input"))
            items.append(Item(id=touch.id, draw=partial(self.touch_row, file, touch), place=place))
        return items

    def _file_row(self, file: TouchedFile, indent: str, width: int) -> Text:
        name_room = max(_NARROWEST_NAME, width * 2 // 5)
        name = fit_end(self._names[file.path], min(self._name_width, name_room))
        if file.diffs:
            name = name.over("strong")
        counts = None
        if self._counts:
            counts = fit(self._counts.get(file.path, Text()), self._count_width + 2)
        warning = ("△ ", "warning") if file.colliding else "  "
        start = line((indent, "muted"), warning, name, "  ", counts)
        summaries = self._edit_summaries(file) if file.diffs else [self._read_summary(file)]
        return fit(line(start, first_that_fits(summaries, width - start.cell_len)), width)

    def _read_summary(self, file: TouchedFile) -> Text:
        if file.read_cost:
            return _shared_reads(file, file.read_cost)
        summary = f"read by {self.who(file.read_by[0])}"
        if file.reads > len(file.read_by):
            summary += f", {file.reads} times"
        return line((summary, "muted"))

    def _edit_summaries(self, file: TouchedFile) -> Iterable[Text]:
        """Yield ways to say who changed the file, from the longest to the shortest."""
        shared_reads = _shared_reads(file, file.read_cost) if file.read_cost else None
        if file.colliding:
            editors = file.colliding
            note = (": at the same time", "warning")
        else:
            editors = list(dict.fromkeys(touch.agent for touch in file.touches if touch.is_edit))
            note = None
        labels = [", ".join(map(self.who, editors))]
        if len(editors) > 1:
            labels.append(f"{len(editors)} agents")
        for label in labels:
            yield joined([line(label, note), shared_reads])
            yield line(label, note)


def _verb(diff: Diff | None) -> Part:
    if diff is None:
        return "read   ", "muted"
    if diff.deletes:
        return "deleted"
    if diff.creates:
        return "created"
    return "changed"


def _shared_reads(file: TouchedFile, cost: Spend) -> Text:
    return line((f"read by {len(file.read_by)} agents, ", "muted"), words.cost(cost))
