"""One step in full."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.model.entry import Step
from agenttop.text import words
from agenttop.text.lines import line
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, Body, heading
from agenttop.widgets.paint import Surroundings


def step_in_full(step: Step, around: Surroundings, width: int) -> Iterator[Block]:
    when = words.clock(step.at, around.zone)
    yield heading(f"{step.tool if step.kind == 'call' else step.kind.capitalize()}, {when}", width)
    yield Body(around.read(step.body), markdown=step.kind == "text")
    if step.output and step.ended is not None:
        yield Text()
        yield heading(
            f"{'Error' if step.error else 'Output'}, after {words.brief_duration(step.ended - step.at)}", width
        )
        yield Body(around.read(step.output))
    elif step.kind == "call":
        yield from (Text(), line(("No output on disk.", "muted")))
