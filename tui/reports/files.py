"""`F`: who read and changed which files in the selected subtree."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from agenttop.features.files.history import FileAccess
from agenttop.features.files.rows import NO_FILES, SHELL_NOTE, FileItems, line_counts, tally
from agenttop.features.files.survey import FileSurvey, TouchedFile
from agenttop.features.profile.profiler import Profiler
from agenttop.live.frame import Frame
from agenttop.model.session import Session
from agenttop.sessions.bodies import GAUGES, read_body, read_excerpt
from agenttop.text import words
from agenttop.text.items import Item
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, heading
from agenttop.widgets.pages.passages import diff_blocks
from agenttop.widgets.pages.steps import step_in_full
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.report_view import Detail, Listing, ReportPage
from agenttop.widgets.view_state import OpenReport
from agenttop.world import World

_MOST_NAMES = 6
_MOST_DIFFS = 100  # On a file's page. Each edit has a row of its own too.


class FilesReport:
    """Of one session. What has not changed since the last frame is not worked out again."""

    def __init__(self, world: World, frame: Frame, session: Session) -> None:
        self._survey = FileSurvey(read_body, Profiler(frame.prices, GAUGES))
        self._around = RenderContext(read_body, read_excerpt, world.zone, world.root, world.home)

    def __call__(self, frame: Frame, session: Session, report: OpenReport, is_wanted: Callable[[], bool]) -> ReportPage:
        root = session.agents.get(report.root, session.main)
        files = self._survey.of(session, root, is_wanted)
        rows, counts = FileItems(session, files, self._around.zone), tally(files) if files else []

        def title(width: int) -> Text:
            start = ["Files", root.description if root.parent else None]
            note = ("may miss shell changes", "muted")
            choices = ([*counts, note], [*counts[:2], note], counts[:2])
            return first_that_fits((joined([*start, *parts]) for parts in choices), width)

        def detail(item: Item) -> Detail | None:
            if item.id not in rows.subjects:
                return None
            file, touch = rows.subjects[item.id]
            name = joined([rows.name(file), rows.who(touch.agent) if touch else None])
            if touch and not touch.is_edit:
                return Detail(name, lambda width: step_in_full(touch.step, self._around, width), touch)
            version = touch or (file.touches, file.colliding, file.read_cost)
            return Detail(name, lambda width: self._page(rows, file, touch, width), version)

        empty = [line((NO_FILES, "muted")), line((SHELL_NOTE, "muted"))]
        return ReportPage(upper=Listing(title=title, items=rows.items(), empty=empty), detail=detail)

    def _page(self, rows: FileItems, file: TouchedFile, only: FileAccess | None, width: int) -> Iterator[Block]:
        if file.colliding and not only:
            names = ", ".join(map(rows.who, file.colliding[:_MOST_NAMES]))
            more = f" and {len(file.colliding) - _MOST_NAMES} more" * (len(file.colliding) > _MOST_NAMES)
            yield line((f"△ At work at the same time: {names}{more}", "warning"))
        edits = [(touch, diff) for touch, diff in file.edits if only in (None, touch)]
        for touch, diff in edits[:_MOST_DIFFS]:
            when = words.clock(touch.call.at, self._around.zone)
            yield heading(f"{when} {touch.call.name} {line_counts([diff]).plain} · {rows.who(touch.agent)}", width)
            yield from diff_blocks(diff)
        if len(edits) > _MOST_DIFFS:
            yield line((f"… {words.plural(len(edits) - _MOST_DIFFS, 'more edit')}: unfold the file", "muted"))
        if file.read_by and not only:
            cost = f", which cost about {words.cost(file.read_cost)}" if file.read_cost else ""
            readers = words.plural(len(file.read_by), "agent")
            yield heading(f"{words.plural(file.reads, 'read')} by {readers}{cost}", width)
            yield from (rows.touch_row(file, each, "", width).rstrip() for each in file.touches if not each.is_edit)
