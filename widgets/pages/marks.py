"""This module shows an agent's result, and underlines the claims that were not seen in its input."""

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
from agenttop.widgets.pages.blocks import Block, Body, Line, Rendered, as_strip, lay_out
from agenttop.widgets.pages.matches import find_matches

_MAX_MARKS = 200


def marked_result(session: Session, agent: Agent, read: ReadBody) -> Iterator[Block]:
    """Yield a summary of the unseen claims, and then the result with each of them marked."""
    check = checked(session, agent, read)
    summary = list(marks_summary(session, check))
    if summary:
        yield from summary
        yield Text()
    for text in map(read, agent.result):
        is_json = text.startswith("{")
        body = Body(text, markdown=not is_json)
        if check.marks:
            yield Rendered(lines=partial(_marked_lines, body, _pattern(check.marks)), text=text)
        else:
            yield body


def _pattern(marks: Sequence[Mark]) -> re.Pattern[str]:
    """Return a pattern that finds the claims in wrapped text, though not inside a longer word or number."""
    claims = [mark.claim.text.replace(" ", "") for mark in marks[:_MAX_MARKS]]
    claims.sort(key=len, reverse=True)  # Of two claims that start alike, the longer one must win.
    optional_break = r"(?: | *\n *)?"  # A long path may be wrapped anywhere.
    any_claim = "|".join([optional_break.join(map(re.escape, claim)) for claim in claims])
    return re.compile(rf"(?<!\w)(?<!\d[.,])(?:{any_claim})(?!\w|[.,]\d)")


def _marked_lines(body: Body, pattern: re.Pattern[str], width: int, console: Console, code_theme: str) -> list[Line]:
    lines = lay_out(lambda _: [body], width, console, code_theme)
    style = console.get_style("warning") + Style(underline=True)
    for index, spans in find_matches(lines, pattern).spans.items():
        strip = as_strip(lines[index])
        for span in spans:
            marked = Strip(Segment.apply_style(strip.crop(span.start, span.end), post_style=style))
            strip = Strip.join([strip.crop(0, span.start), marked, strip.crop(span.end)])
        lines[index] = strip
    return lines
