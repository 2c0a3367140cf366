"""`$`: why the selected subtree cost what it did, and what would make the run cheaper."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from agenttop.control.saving_edits import Proposal, propose
from agenttop.features.limits.wording import points_of_limit
from agenttop.features.profile.advice import Advice, Advisor
from agenttop.features.profile.advice_rows import NOTHING_PAYS, advice_items, headline, saving_id, together_words
from agenttop.features.profile.groups import GROUPINGS
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.rows import ProfileItems
from agenttop.live.frame import Frame
from agenttop.model.session import Session
from agenttop.sessions.all_sessions import other_sessions
from agenttop.sessions.bodies import PROFILE_LOOKUPS, read_excerpt
from agenttop.sessions.repository import SessionRepository
from agenttop.text import words
from agenttop.text.items import Item, plain_item
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.styled import Text
from agenttop.tui.reports.table import PageRequest
from agenttop.tui.screens.saving import SavingScreen
from agenttop.widgets.report_view import Listing, ReportPage
from agenttop.world import World

_MOST_ROWS = 200


class ProfileReport:
    """Profiles one session. What has not changed since the last frame is not worked out again."""

    def __init__(self, world: World, frame: Frame) -> None:
        self._world = world
        self._profiler = Profiler(frame.prices, PROFILE_LOOKUPS)
        self._advice: Advice | None = None
        self._advised_frame: Frame | None = None
        self._others: list[Session] | None = None
        self._applied: dict[str, Proposal] = {}  # By the saving's id. These stay in the list, so they can be undone.

    def page(self, request: PageRequest) -> ReportPage:
        advice = self._advice_for(request.frame, request.session).with_points(request.frame.outlook.weight)
        return ReportPage(
            upper=self._costs(request),
            lower=self._savings(request, advice),
            has_icicle=True,
            screen_for=partial(self._saving_screen, request.frame, advice),
        )

    def _saving_screen(self, frame: Frame, advice: Advice, item: Item) -> SavingScreen | None:
        """Return the screen of the saving in this row, if the row is one."""
        savings = {saving_id(saving): saving for saving in advice.savings}
        if item.id in self._applied:
            proposal = self._applied[item.id]
        elif item.id in savings:
            proposal = propose(savings[item.id], frame.graph.catalog, self._world, Path(frame.project))
        else:
            return None
        return SavingScreen(proposal, self._applied, partial(self._short_path, frame))

    def _short_path(self, frame: Frame, path: str) -> str:
        return words.short_path(path, Path(frame.project), self._world.home)

    def _costs(self, request: PageRequest) -> Listing:
        """Return the upper list: what the subtree cost, in the chosen grouping."""
        session = request.session
        root = request.root
        grouping = request.report.by
        weight = request.frame.outlook.weight
        samples = [(session, sample) for sample in self._profiler.of(session, session.subtree(root))]

        def title(width: int) -> Text:
            in_points = points_of_limit(root.subtree.priced, weight)
            start = [f"Why {words.cost(root.subtree)}", in_points, root.description if root.parent else None]
            all_groupings = joined(((name, "tab" if name == grouping else "muted") for name in GROUPINGS), " ")
            choices = (joined([*start, line(("by ", "muted"), by)]) for by in (all_groupings, grouping))
            return first_that_fits(choices, width)

        items = ProfileItems(samples, read_excerpt, _MOST_ROWS, weight).by(grouping, _MOST_ROWS)
        return Listing(title=title, items=items, empty=[line(("Nothing with a price has been billed.", "muted"))])

    def _savings(self, request: PageRequest, advice: Advice) -> Listing:
        """Return the lower list: what would make the whole run cheaper."""
        total = request.session.main.subtree.priced

        def title(width: int) -> Text:
            start = ["Try", "whole run" if request.root.parent else None, (together_words(advice, total), "done")]
            notes = ("shares and savings are estimates", "estimates")
            return first_that_fits((joined([*start, (note, "muted")]) for note in notes), width)

        applied = self._applied.copy()  # The screen's thread may change it meanwhile.
        items = [_applied_item(proposal) for proposal in applied.values()]
        items += [
            item for item in advice_items(advice, partial(self._short_path, request.frame)) if item.id not in applied
        ]
        return Listing(title=title, items=items, empty=[line((NOTHING_PAYS, "muted"))])

    def _advice_for(self, frame: Frame, session: Session) -> Advice:
        if self._advice is None or self._advised_frame is not frame:
            forecaster = Advisor([session], frame.graph.catalog, self._profiler)
            self._advice = forecaster.advice(session.main.subtree.priced, partial(self._other_sessions, session))
            self._advised_frame = frame
        return self._advice

    def _other_sessions(self, session: Session) -> list[Session]:
        """Return the other sessions of this session's project. They are read once, and only if advice needs them."""
        if self._others is None:
            repository = SessionRepository(self._world)
            world = self._world
            if session.path not in repository.project().transcripts():
                world = repository.world_of(session.path)
            self._others = list(other_sessions(repository, world, {session.path}))
        return self._others


def _applied_item(proposal: Proposal) -> Item:
    text = line(("✓ applied ", "done"), headline(proposal.saving))
    return plain_item(saving_id(proposal.saving), text, file=str(proposal.edits[0].path))
