"""The rows of the files report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import partial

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


def tally(files: Sequence[TouchedFile]) -> list[Part]:
    changed, collided = sum(bool(file.diffs) for file in files), sum(bool(file.colliding) for file in files)
    return [
        f"{changed:,} changed",
        (f"△ {words.plural(collided, 'collision')}", "warning") if collided else None,
        f"{len(files) - changed:,} only read" if len(files) > changed else None,
    ]


def line_counts(diffs: Iterable[Diff]) -> Text:
    """`?` is a count that is not known, and `+3?` leaves some out."""

    def total(sign: str, counts: list[int | None]) -> str:
        known = [count for count in counts if count is not None]
        return f"{sign}{sum(known) if known else ''}{'?' * (len(known) < len(counts))}"

    every = list(diffs)
    added, removed = total("+", [each.added for each in every]), total("−", [each.removed for each in every])
    return line((added, "done"), " ", (removed, "failed")) if every else Text()


class FileItems:
    def __init__(self, session: Session, files: Sequence[TouchedFile], zone: tzinfo | None) -> None:
        self._session, self._files, self._zone = session, files, zone
        self._names = {file.path: line(self.name(file)) for file in files}
        self._counts = {file.path: line_counts(file.diffs.values()) for file in files if file.diffs}
        self._name_width = max((name.cell_len for name in self._names.values()), default=0)
        self._count_width = max((counts.cell_len for counts in self._counts.values()), default=0)
        self.subjects: dict[str, tuple[TouchedFile, FileAccess | None]] = {
            file.path: (file, None) for file in files
        }  # By row.

    def name(self, file: TouchedFile) -> str:
        return within(self._session.cwd or "", file.path)

    def who(self, agent: str) -> str:
        return self._session.agents[agent].description

    def items(self) -> list[Item]:
        return [
            Item(
                id=file.path,
                draw=partial(self._file_row, file),
                children=partial(self._touches, file),
                file=file.path if file.path[0] == "/" or is_windows(file.path) else None,
            )
            for file in self._files
        ]

    def touch_row(self, file: TouchedFile, touch: FileAccess, indent: str, width: int) -> Text:
        diff = file.diffs.get(touch.call.call)
        verb = ("read   ", "muted") if diff is None else _verb(diff)
        start = line(
            (indent and f"{indent}  ", "muted"), (words.clock(touch.call.at, self._zone), "muted"), " ", verb, " "
        )
        counts = fit(line_counts([diff] if diff else []), self._count_width + 1) if file.diffs else None
        return fit(line(start, counts, self.who(touch.agent)), width)

    def _touches(self, file: TouchedFile) -> list[Item]:
        self.subjects.update((touch.id, (file, touch)) for touch in file.touches)
        return [
            Item(
                id=touch.id,
                draw=partial(self.touch_row, file, touch),
                place=Place(agent=touch.agent, tab="activity", step=touch.call.ref(touch.transcript, "input")),
            )
            for touch in file.touches
        ]

    def _file_row(self, file: TouchedFile, indent: str, width: int) -> Text:
        name = fit_end(self._names[file.path], min(self._name_width, max(12, width * 2 // 5)))
        start = line(
            (indent, "muted"),
            ("△ ", "warning") if file.colliding else "  ",
            name.over("strong") if file.diffs else name,
            "  ",
            fit(self._counts.get(file.path, Text()), self._count_width + 2) if self._counts else None,
        )
        return fit(line(start, first_that_fits(self._sayings(file), width - start.cell_len)), width)

    def _sayings(self, file: TouchedFile) -> Iterable[Text]:
        """From the longest to the shortest."""
        shared = _shared(file, file.read_cost) if file.read_cost else None
        if not file.diffs:
            times = f", {file.reads} times" * (file.reads > len(file.read_by))
            yield line(shared or (f"read by {self.who(file.read_by[0])}{times}", "muted"))
            return
        editors = file.colliding or list({touch.agent: None for touch in file.touches if touch.is_edit})
        note = (": at the same time", "warning") if file.colliding else None
        names = line(", ".join(map(self.who, editors)), note)
        yield from (joined([names, shared]), names)
        if len(editors) > 1:
            counted = line(f"{len(editors)} agents", note)
            yield from (joined([counted, shared]), counted)


def _verb(diff: Diff) -> str:
    if diff.deletes:
        return "deleted"
    return "created" if diff.creates else "changed"


def _shared(file: TouchedFile, cost: Spend) -> Text:
    return line((f"read by {len(file.read_by)} agents, ", "muted"), words.cost(cost))
