"""`v`: where a phrase came from and through whom it went. With no phrase, a result from which to choose one."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from agenttop.features.trace.chains import Tracer
from agenttop.features.trace.claim_rows import choices
from agenttop.features.trace.mentions import Mention, Quote
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.rows import NO_PHRASE, TraceItems, nowhere, summary
from agenttop.features.trace.unseen import checked, result_of
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_body, read_excerpt, sift
from agenttop.text.items import Item
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.safe import safe
from agenttop.text.styled import Text
from agenttop.widgets.report_view import Detail, Listing, ReportPage
from agenttop.widgets.view_state import OpenReport
from agenttop.world import World

_MOST_CHAINS = 200
_DETAIL_CHARS, _LINES_BEFORE = 2000, 2


class TraceReport:
    """Of one session. While the phrase stays the same, only new texts are searched."""

    def __init__(self, world: World, frame: Frame, session: Session) -> None:
        self._tracer: Tracer | None = None

    def __call__(self, frame: Frame, session: Session, report: OpenReport, is_wanted: Callable[[], bool]) -> ReportPage:
        if not report.phrase:
            return _choosing(session, session.agents.get(report.root, session.main))
        if not (phrase := Phrase(report.phrase)):
            return ReportPage(Listing(title=lambda _: line("Trace"), empty=[line((NO_PHRASE, "muted"))]))
        if self._tracer is None or self._tracer.phrase.words != phrase.words:
            self._tracer = Tracer(phrase, sift, read_body)
        trace, rows = self._tracer.trace(session, is_wanted), TraceItems(session, read_excerpt)
        name, counted = line(f'Trace "{phrase.words}"'), summary(trace) if trace.chains else ""

        def title(width: int) -> Text:
            legend = ("↑ result ↓ prompt → message" if trace.chains else "", "muted")
            return first_that_fits([joined([name, counted, legend]), joined([name, counted]), name], width)

        def detail(item: Item) -> Detail | None:
            if item.id not in rows.shown:
                return None
            what, mention = rows.shown[item.id]
            return Detail(
                title=line(what), page=lambda _: _around(mention, phrase), version=(mention.ref, phrase.words)
            )

        is_early = frame.replay is not None and not frame.replay.at_end
        sentences = (
            [f'"{phrase.words}" has not come up by this point of the replay.'] if is_early else nowhere(phrase.words)
        )
        empty = [line((sentence, "muted")) for sentence in sentences]
        return ReportPage(Listing(title=title, items=rows.of(trace, _MOST_CHAINS), empty=empty), detail=detail)


def _choosing(session: Session, agent: Agent) -> ReportPage:
    result = result_of(agent, read_body)
    items = choices(checked(session, agent, read_body), result)

    def title(width: int) -> Text:
        return first_that_fits(
            [joined(["Trace what?", f"the result of {agent.description}"]), line("Trace what?")], width
        )

    empty = [line(("It has no result to choose from. Search with / for a phrase, and trace that.", "muted"))]
    return ReportPage(Listing(title=title, items=items, empty=empty))


def _around(mention: Mention, phrase: Phrase) -> Iterator[Text]:
    """The phrase stands near the top, so that a low pane shows it."""
    text = read_body(mention.ref)
    span = phrase.find(text, is_numbered=mention.call is not None and mention.call.action == "read")
    near, far = (Quote.of(text, span), Quote.of(text, span, _DETAIL_CHARS)) if span else (mention.quote, mention.quote)
    *earlier, start = safe(near.before).split("\n")
    end, *later = safe(far.after).split("\n")
    yield from map(line, earlier[-_LINES_BEFORE:])
    yield line(start, (far.match, "match"), end)
    yield from map(line, later)
