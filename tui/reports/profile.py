"""`$`: why the selected subtree cost what it did, and what would make the run cheaper."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

from agenttop.features.profile.advice import Advice, Forecaster
from agenttop.features.profile.advice_rows import NOTHING_PAYS, advice_items, together_words
from agenttop.features.profile.groups import GROUPINGS
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.rows import ProfileItems
from agenttop.live.frame import Frame
from agenttop.model.session import Session
from agenttop.sessions.all_sessions import other_sessions
from agenttop.sessions.bodies import GAUGES, read_excerpt
from agenttop.sessions.repository import SessionRepository
from agenttop.text import words
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.styled import Text
from agenttop.widgets.report_view import Listing, ReportPage
from agenttop.widgets.view_state import OpenReport
from agenttop.world import World

_MOST_ROWS = 200


class ProfileReport:
    """Of one session. What has not changed since the last frame is not worked out again."""

    def __init__(self, world: World, frame: Frame, session: Session) -> None:
        self._world, self._profiler = world, Profiler(frame.prices, GAUGES)
        self._advised: tuple[Frame, Advice] | None = None

        @cache
        def others() -> list[Session]:
            repository = SessionRepository(world)
            is_ours = session.path in repository.project().transcripts()
            return list(
                other_sessions(repository, world if is_ours else repository.world_of(session.path), {session.path})
            )

        self._others = others

    def __call__(self, frame: Frame, session: Session, report: OpenReport, _: Callable[[], bool]) -> ReportPage:
        root = session.agents.get(report.root, session.main)
        samples = [(session, sample) for sample in self._profiler.of(session, session.subtree(root))]
        whole = session.main.subtree.priced
        if self._advised is None or self._advised[0] is not frame:
            forecaster = Forecaster([session], frame.graph.catalog, self._profiler)
            self._advised = frame, forecaster.advice(whole, self._others)
        advice = self._advised[1]

        def title(width: int) -> Text:
            start = [f"Why {words.cost(root.subtree)}", root.description if root.parent else None]
            every = joined(((each, "tab" if each == report.by else "muted") for each in GROUPINGS), " ")
            return first_that_fits((joined([*start, line(("by ", "muted"), by)]) for by in (every, report.by)), width)

        def try_title(width: int) -> Text:
            parts = ["Try", "whole run" if root.parent else None, (together_words(advice, whole), "done")]
            return first_that_fits(
                [
                    joined([*parts, ("shares and savings are estimates", "muted")]),
                    joined([*parts, ("estimates", "muted")]),
                ],
                width,
            )

        return ReportPage(
            upper=Listing(
                title=title,
                items=ProfileItems(samples, read_excerpt, _MOST_ROWS).by(report.by, _MOST_ROWS),
                empty=[line(("Nothing with a price has been billed.", "muted"))],
            ),
            lower=Listing(
                title=try_title,
                items=advice_items(advice, lambda path: words.short_path(path, Path(frame.project), self._world.home)),
                empty=[line((NOTHING_PAYS, "muted"))],
            ),
            has_icicle=True,
        )
