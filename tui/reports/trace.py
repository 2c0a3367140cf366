"""`v`: where a phrase came from and through whom it went. With no phrase, a result from which to choose one."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.features.trace.chains import Tracer
from agenttop.features.trace.claim_rows import choices
from agenttop.features.trace.mentions import Mention, Quote
from agenttop.features.trace.phrase import Phrase
from agenttop.features.trace.rows import NO_PHRASE, TraceItems, nowhere, summary
from agenttop.features.trace.unseen import checked, result_of
from agenttop.live.frame import Frame
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.bodies import matching_rows, read_body, read_excerpt
from agenttop.text.items import Item
from agenttop.text.lines import first_that_fits, joined, line
from agenttop.text.safe import safe
from agenttop.text.styled import Text
from agenttop.tui.reports.table import PageRequest
from agenttop.widgets.report_view import Detail, Listing, ReportPage
from agenttop.world import World

_MOST_CHAINS = 200
_DETAIL_CHARS = 2000
_LINES_BEFORE = 2


class TraceReport:
    """Traces a phrase in one session. While the phrase stays the same, only new texts are searched."""

    def __init__(self, world: World, frame: Frame) -> None:
        self._tracer: Tracer | None = None

    def page(self, request: PageRequest) -> ReportPage:
        if not request.report.phrase:
            return _choice_of_phrase(request.session, request.root)
        phrase = Phrase(request.report.phrase)
        if not phrase:
            return ReportPage(Listing(title=lambda _: line("Trace"), empty=[line((NO_PHRASE, "muted"))]))
        if self._tracer is None or self._tracer.phrase.words != phrase.words:
            self._tracer = Tracer(phrase, matching_rows, read_body)
        trace = self._tracer.trace(request.session, request.is_wanted)
        rows = TraceItems(request.session, read_excerpt)
        name = line(f'Trace "{phrase.words}"')
        counts = ""
        legend = ""
        if trace.chains:
            counts = summary(trace)
            legend = "↑ result ↓ prompt → message"

        def title(width: int) -> Text:
            return first_that_fits([joined([name, counts, (legend, "muted")]), joined([name, counts]), name], width)

        def detail(item: Item) -> Detail | None:
            if item.id not in rows.shown:
                return None
            label, mention = rows.shown[item.id]
            version = (mention.ref, phrase.words)
            return Detail(title=line(label), page=lambda _: _lines_around(mention, phrase), version=version)

        empty = _why_no_mention(phrase, request.frame)
        return ReportPage(Listing(title=title, items=rows.of(trace, _MOST_CHAINS), empty=empty), detail=detail)


def _why_no_mention(phrase: Phrase, frame: Frame) -> list[Text]:
    if frame.replay is not None and not frame.replay.at_end:
        return [line((f'"{phrase.words}" has not come up by this point of the replay.', "muted"))]
    return [line((sentence, "muted")) for sentence in nowhere(phrase.words)]


def _choice_of_phrase(session: Session, agent: Agent) -> ReportPage:
    """Return a page that offers the phrases of the agent's result, to trace one of them."""
    result = result_of(agent, read_body)
    items = choices(checked(session, agent, read_body), result)

    def title(width: int) -> Text:
        return first_that_fits(
            [joined(["Trace what?", f"the result of {agent.description}"]), line("Trace what?")], width
        )

    empty = [line(("It has no result to choose from. Search with / for a phrase, and trace that.", "muted"))]
    return ReportPage(Listing(title=title, items=items, empty=empty))


def _lines_around(mention: Mention, phrase: Phrase) -> Iterator[Text]:
    """Yield the text around a mention. The phrase stands near the top, so that a low pane shows it."""
    text = read_body(mention.ref)
    span = phrase.find(text, is_numbered=mention.call is not None and mention.call.action == "read")
    near = far = mention.quote
    if span:
        near = Quote.of(text, span)
        far = Quote.of(text, span, _DETAIL_CHARS)
    *earlier, start = safe(near.before).split("\n")
    end, *later = safe(far.after).split("\n")
    yield from map(line, earlier[-_LINES_BEFORE:])
    yield line(start, (far.match, "match"), end)
    yield from map(line, later)
