"""`F`: who read and changed which files in the selected subtree."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from agenttop.features.files.history import FileAccess
from agenttop.features.files.rows import NO_FILES, SHELL_NOTE, FileItems, line_counts, tally
from agenttop.features.files.survey import FileSurvey, TouchedFile
from agenttop.features.profile.profiler import Profiler
from agenttop.live.frame import Frame
from agenttop.sessions.bodies import PROFILE_LOOKUPS, read_body, read_excerpt
from agenttop.text import words
from agenttop.text.items import Item
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.styled import Text
from agenttop.tui.reports.table import PageRequest
from agenttop.widgets.pages.blocks import Block, heading
from agenttop.widgets.pages.passages import diff_blocks
from agenttop.widgets.pages.steps import step_in_full
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.report_view import Detail, Listing, ReportPage
from agenttop.world import World

_MOST_NAMES = 6
_MOST_DIFFS = 100  # On a file's page. Each edit has a row of its own too.


class FilesReport:
    """Lists one session's files. What has not changed since the last frame is not worked out again."""

    def __init__(self, world: World, frame: Frame) -> None:
        self._survey = FileSurvey(read_body, Profiler(frame.prices, PROFILE_LOOKUPS))
        self._render_context = RenderContext(read_body, read_excerpt, world.zone, world.root, world.home)

    def page(self, request: PageRequest) -> ReportPage:
        files = self._survey.of(request.session, request.root, request.is_wanted)
        rows = FileItems(request.session, files, self._render_context.zone)
        counts = tally(files) if files else []

        def title(width: int) -> Text:
            start = ["Files", request.root.description if request.root.parent else None]
            note = ("may miss shell changes", "muted")
            choices = ([*counts, note], [*counts[:2], note], counts[:2])
            return first_that_fits((joined([*start, *parts]) for parts in choices), width)

        empty = [line((NO_FILES, "muted")), line((SHELL_NOTE, "muted"))]
        listing = Listing(title=title, items=rows.items(), empty=empty)
        return ReportPage(upper=listing, detail=partial(self._detail, rows))

    def _detail(self, rows: FileItems, item: Item) -> Detail | None:
        """Return the text for the row under the cursor, which is a file or one access to it."""
        if item.id not in rows.subjects:
            return None
        file, access = rows.subjects[item.id]
        if access is None:
            version = (file.touches, file.colliding, file.read_cost)
            return Detail(joined([rows.name(file)]), partial(self._file_page, rows, file), version)
        title = joined([rows.name(file), rows.who(access.agent)])
        if access.is_edit:
            return Detail(title, partial(self._edits, rows, file, access), access)
        return Detail(title, partial(step_in_full, access.step, self._render_context), access)

    def _file_page(self, rows: FileItems, file: TouchedFile, width: int) -> Iterator[Block]:
        if file.colliding:
            yield _collision_warning(rows, file)
        yield from self._edits(rows, file, None, width)
        if file.read_by:
            yield from _reads(rows, file, width)

    def _edits(self, rows: FileItems, file: TouchedFile, only: FileAccess | None, width: int) -> Iterator[Block]:
        """Yield the diff of each edit to the file, or of only one."""
        edits = [(access, diff) for access, diff in file.edits if only in (None, access)]
        for access, diff in edits[:_MOST_DIFFS]:
            when = words.clock(access.call.at, self._render_context.zone)
            yield heading(f"{when} {access.call.name} {line_counts([diff]).plain} · {rows.who(access.agent)}", width)
            yield from diff_blocks(diff)
        if len(edits) > _MOST_DIFFS:
            yield line((f"… {words.plural(len(edits) - _MOST_DIFFS, 'more edit')}: unfold the file", "muted"))


def _collision_warning(rows: FileItems, file: TouchedFile) -> Text:
    names = ", ".join(map(rows.who, file.colliding[:_MOST_NAMES]))
    if len(file.colliding) > _MOST_NAMES:
        names += f" and {len(file.colliding) - _MOST_NAMES} more"
    return line((f"△ At work at the same time: {names}", "warning"))


def _reads(rows: FileItems, file: TouchedFile, width: int) -> Iterator[Block]:
    title = f"{words.plural(file.reads, 'read')} by {words.plural(len(file.read_by), 'agent')}"
    if file.read_cost:
        title += f", which cost about {words.cost(file.read_cost)}"
    yield heading(title, width)
    for access in file.touches:
        if not access.is_edit:
            yield rows.touch_row(file, access, "", width).rstrip()
