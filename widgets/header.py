"""The top line: which session, whether it lives, and what it has cost."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.features.tree.budget import against_budget
from agenttop.live.frame import Frame
from agenttop.model.session import Session, seems_live
from agenttop.model.tally import burn_rate
from agenttop.text import words
from agenttop.text.lines import first_that_fits, joined, line, spread
from agenttop.text.styled import Text
from agenttop.text.summary import liveness_label
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState

_TITLE_WIDTH = 18


class Header(Bar, Bound):
    def __init__(self, budget: float | None) -> None:
        super().__init__()
        self._budget = budget

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.frame is None:
            self.show(lambda _: line((" agenttop", "heading")))
        elif not state.is_same_moment(before):
            self._update(state.frame, state.now, self._budget)

    def _update(self, frame: Frame, now: float, budget: float | None) -> None:
        session = frame.session
        name = words.folder_name(session.cwd if session and session.cwd else frame.project)
        left = line(" ", joined([(name or "agenttop", "heading"), (session.title, "strong") if session else None]))
        choices = _figures(frame, session, now, budget) if session else [line(("  no session yet ", "muted"))]
        self.show(lambda width: spread(left, first_that_fits(choices, width - _TITLE_WIDTH), width))


def _figures(frame: Frame, session: Session, now: float, budget: float | None) -> list[Text]:
    total, live = session.main.subtree, seems_live(session) and not frame.failure
    state = liveness_label(session)
    if frame.failure:
        state = line(("✗ stale", "error"))
    elif frame.progress is not None:
        state, total = line((f"reading {frame.progress:.0%}", "note")), replace(total, lower_bound=True)
    elif frame.replay:
        state = line(("« replay", "note"))
    damage = (f"{session.skipped} skipped", "warning") if session.skipped else None
    time = words.duration(session.main.seconds(now))
    cost, meter = line((words.cost(total), "strong")), None
    if budget:
        cost, progress = against_budget(total, budget)
        meter = line(cost, " ", progress)
    rate = burn_rate(session, now) if live and frame.progress is None else 0
    burn = (f"{words.dollars(rate)}/min", "muted") if rate else None
    choices = (
        [damage, line(state, " ", time), line(words.tokens(total), (" tok", "muted")), meter or cost, burn],
        [damage, state, words.tokens(total), meter or cost, burn],
        [damage, state, words.tokens(total), cost],
        [damage, state, cost],
    )
    return [line("  ", joined(parts, "  "), " ") for parts in choices]
