"""A result in which what was not seen in its agent's input stands out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from agenttop.features.trace.claim_rows import marks_summary
from agenttop.features.trace.unseen import Mark, checked
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.text import ReadBody
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, Body, Line, Rendered, lay_out
from agenttop.widgets.pages.matches import Matches

_MOST_MARKS = 200


def marked_result(session: Session, agent: Agent, read: ReadBody) -> Iterator[Block]:
    found = checked(session, agent, read)
    if summary := list(marks_summary(session, found)):
        yield from (*summary, Text())
    for text in map(read, agent.result):
        body = Body(text, markdown=not text.startswith("{"))
        yield Rendered(lines=partial(_lines, body, _pattern(found.marks)), text=text) if found.marks else body


def _pattern(marks: Sequence[Mark]) -> re.Pattern[str]:
    """A long path may be wrapped anywhere."""
    texts = sorted((mark.claim.text.replace(" ", "") for mark in marks[:_MOST_MARKS]), key=len, reverse=True)
    either = "|".join([r"(?: | *\n *)?".join(map(re.escape, text)) for text in texts])
    return re.compile(rf"(?<!\w)(?<!\d[.,])(?:{either})(?!\w|[.,]\d)")


def _lines(body: Body, pattern: re.Pattern[str], width: int, console: Console, code_theme: str) -> list[Line]:
    lines = lay_out(lambda _: [body], width, console, code_theme)
    style = console.get_style("warning") + Style(underline=True)
    for index, spans in Matches.of(lines, pattern).cells.items():
        strip = Strip([Segment(content)]) if isinstance(content := lines[index], str) else content
        for _, start, end in spans:
            mark = Strip(Segment.apply_style(strip.crop(start, end), post_style=style))
            strip = Strip.join([strip.crop(0, start), mark, strip.crop(end)])
        lines[index] = strip
    return lines
