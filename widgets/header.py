"""The header is the top line. It says which session is shown, whether it is live, and what it has cost."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.features.findings.large_context import idle_expiry
from agenttop.features.tree.budget import against_budget
from agenttop.live.frame import Frame
from agenttop.model.session import Session, seems_live
from agenttop.model.tally import burn_rate
from agenttop.text import words
from agenttop.text.cold_cache import cold_cache_notice
from agenttop.text.lines import Part, first_that_fits, joined, line, spread
from agenttop.text.styled import Text
from agenttop.text.summary import liveness_label
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState

_MIN_TITLE_WIDTH = 18
_IDLE_TITLE_WIDTH = 28  # The notice of a cold cache is long, and displaces the time and the tokens before the title.


class Header(Bar, Bound):
    """The session's name is on the left, and as many of its figures as fit are on the right."""

    def __init__(self, budget: float | None) -> None:
        super().__init__()
        self._budget = budget

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.frame is None:
            self.show(lambda _: line((" agenttop", "heading")))
        elif not state.is_same_moment(before):
            self._update(state.frame, state.now)

    def _update(self, frame: Frame, now: float) -> None:
        session = frame.session
        title_width = _MIN_TITLE_WIDTH
        if session and _cache_label(frame, session, now):
            title_width = _IDLE_TITLE_WIDTH
        if session:
            folder = session.cwd or frame.project
            title = session.title
            choices = _figures(frame, session, now, self._budget)
        else:
            folder = frame.project
            title = ""
            choices = [line(("  no session yet ", "muted"))]
        name = words.folder_name(folder) or "agenttop"
        left = line(" ", joined([(name, "heading"), (title, "strong")]))
        self.show(lambda width: spread(left, first_that_fits(choices, width - title_width), width))


def _figures(frame: Frame, session: Session, now: float, budget: float | None) -> list[Text]:
    """Return the ways to show the session's figures, from the fullest to the shortest."""
    total = session.main.subtree
    if frame.progress is not None and not frame.failure:
        total = replace(total, lower_bound=True)  # Not everything has been read yet.
    damage = (f"{session.skipped} skipped", "warning") if session.skipped else None
    state = _state_label(frame, session)
    duration = words.duration(session.main.seconds(now))
    tokens = words.tokens(total)
    if budget:
        cost, meter = against_budget(total, budget)
        full_cost = line(cost, " ", meter)
    else:
        cost = line((words.cost(total), "strong"))
        full_cost = cost
    cache = _cache_label(frame, session, now)
    trend = cache or _burn_label(frame, session, now)
    choices: list[list[Part]] = [
        [damage, line(state, " ", duration), line(tokens, (" tok", "muted")), full_cost, trend],
        [damage, state, tokens, full_cost, trend],
        [damage, state, cost, cache] if cache else [damage, state, tokens, cost],
        [damage, state, cost],
    ]
    return [line("  ", joined(parts, "  "), " ") for parts in choices]


def _state_label(frame: Frame, session: Session) -> Text:
    if frame.failure:
        return line(("✗ stale", "error"))
    if frame.progress is not None:
        return line((f"reading {frame.progress:.0%}", "note"))
    if frame.replay:
        return line(("« replay", "note"))
    return liveness_label(session)


def _cache_label(frame: Frame, session: Session, now: float) -> Part:
    """Return when an idle session's cache goes cold, and what it then costs to come back."""
    if frame.failure or frame.progress is not None or not session.liveness.live:
        return None
    expiry = idle_expiry(session.main, frame.prices)
    if expiry is None:
        return None
    notice = cold_cache_notice(expiry.at - now, words.dollars(expiry.cost))
    return (notice, "warning" if expiry.is_near(now) else "muted")


def _burn_label(frame: Frame, session: Session, now: float) -> Part:
    """Return what the session costs a minute, if it is live and its figures are up to date."""
    if frame.failure or frame.progress is not None or not seems_live(session):
        return None
    rate = burn_rate(session, now)
    if not rate:
        return None
    return (f"{words.dollars(rate)}/min", "muted")
