"""These pages show one step in full, and all of an agent's steps as one transcript."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace
from rich.console import Console

from agenttop.claude.calls import passages_of
from agenttop.claude.tools import ACTIONS
from agenttop.features.tree.step_rows import call_mark, step_row
from agenttop.model.agent import Agent
from agenttop.model.entry import Step
from agenttop.model.passage import Code, Passage, Printed, Prose, Remark
from agenttop.text import words
from agenttop.text.lines import Part, fit, line
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, Body, Field, Line, Rendered, as_text, heading, lay_out
from agenttop.widgets.pages.passages import blocks_of
from agenttop.widgets.paint import RenderContext

# On the screen, the transcript cuts each part of a step to this many lines.
_INPUT_LINES = 16
_OUTPUT_LINES = 4
_MESSAGE_LINES = 400
# Markdown and highlighting take time, so of a long transcript only so many of the last characters get them.
_COLOURED_CHARS = 120_000
_CHARS_PER_STEP = 150  # Every step counts for this many, beside its body.
_MAX_CHARS_PER_TEXT = 4000
_MAX_CHARS_PER_OTHER_STEP = 400

_MAX_FIELD_INDENT = 20
_MAX_FIELD_CHARS = 2000
_OUTPUT_LABEL = line(("→ output", "muted"))


def step_in_full(step: Step, context: RenderContext, width: int) -> Iterator[Block]:
    """Yield the page of one step, with nothing cut."""
    clock = words.clock(step.at, context.zone)
    if step.kind == "call":
        yield heading(f"{step.tool}, {clock}", width)
        yield from _call_in_full(step, context, width)
    else:
        yield heading(f"{step.kind.capitalize()}, {clock}", width)
        yield from blocks_of([_message_passage(step, context)])


def _call_in_full(step: Step, context: RenderContext, width: int) -> Iterator[Block]:
    if step.error and step.output and not step.cancelled:
        # The whole error comes last, out of a low pane's sight, so its start is repeated at the top.
        error = context.excerpt(step.output) or "It failed."
        yield fit(line((f"✗ {error}", "failed")), width).rstrip()
    arguments, inputs, outputs = passages_of(step, context.read)
    if arguments or inputs:
        yield from _argument_fields(arguments)
        yield from blocks_of(inputs)
    else:
        yield Body(context.read(step.body) or "No arguments.")
    if step.ended is None:
        yield Text()
        yield line(("No output on disk.", "muted"))
    elif outputs:
        title = "Error" if step.error else "Output"
        yield Text()
        yield heading(f"{title}, after {words.brief_duration(step.ended - step.at)}", width)
        yield from blocks_of(outputs)


def transcript(agent: Agent, context: RenderContext, width: int, whole: bool = False) -> Iterator[Block]:
    """Yield all of an agent's steps. Long inputs and outputs are cut, unless `whole` is set."""
    steps = agent.work.steps
    if not steps:
        yield line(("Nothing in its transcript.", "muted"))
    if whole:
        for step in steps:
            yield from _step_blocks(step, context, _Presentation(whole=True))
        return
    cache = _block_cache(agent.work.trail.path, agent.id, context)
    first_coloured = _first_coloured(steps)
    for index, step in enumerate(steps):
        block = cache.get(step)
        if block is None:
            presentation = _Presentation(coloured=index >= first_coloured)
            block = _laid_out_once(_step_blocks(step, context, presentation))
            cache[step] = block
        yield block


@lru_cache(maxsize=2)
def _block_cache(path: str, agent: str, context: RenderContext) -> dict[Step, Rendered]:
    """Return the cache of one agent's steps. The arguments are only its key."""
    return {}


def _first_coloured(steps: tuple[Step, ...]) -> int:
    """Return the index of the first step that gets Markdown and highlighting."""
    chars_left = _COLOURED_CHARS
    for index in reversed(range(len(steps))):
        step = steps[index]
        limit = _MAX_CHARS_PER_TEXT if step.kind == "text" else _MAX_CHARS_PER_OTHER_STEP
        chars_left -= _CHARS_PER_STEP + min(step.body.size, limit)
        if chars_left < 0:
            return index + 1
    return 0


def _laid_out_once(entry: Iterable[Block]) -> Rendered:
    """Join a step's blocks into one that keeps its lines for as long as the width stays the same."""
    blocks = list(entry)

    @lru_cache(maxsize=1)
    def lines(width: int, console: Console, code_theme: str) -> list[Line]:
        head, *rest = blocks
        assert isinstance(head, Text)
        return lay_out(lambda _: [fit(head, width).rstrip(), *rest], width, console, code_theme)

    return Rendered(lines, as_text(blocks))


class _Presentation(NamedTuple):
    """This record says how the transcript shows a step's passages."""

    whole: bool = False
    coloured: bool = True

    def blocks(self, passages: list[Passage], max_lines: int, is_error: bool = False) -> list[Block]:
        if not self.coloured:
            passages = [_uncoloured(passage) for passage in passages]
        limit = None if self.whole else max_lines
        return list(blocks_of(passages, limit, "failed" if is_error else ""))


def _step_blocks(step: Step, context: RenderContext, presentation: _Presentation) -> Iterator[Block]:
    """Yield one step of the transcript: a head line, its passages and a blank line."""
    clock = (f"{words.clock(step.at, context.zone)} ", "muted")
    if step.kind == "call":
        yield from _call_blocks(step, clock, context, presentation)
    else:
        yield line(clock, step_row(replace(step, summary=""), None)).rstrip()
        max_lines = _MESSAGE_LINES if step.kind in ("text", "message") else _INPUT_LINES
        yield from presentation.blocks([_message_passage(step, context)], max_lines, is_error=step.kind == "error")
    yield Body("")


def _call_blocks(step: Step, clock: Part, context: RenderContext, presentation: _Presentation) -> Iterator[Block]:
    arguments, inputs, outputs = passages_of(step, context.read)
    if inputs and ACTIONS.get(step.tool) != "change":  # The excerpt would only repeat the input below it.
        subject = str(arguments.get("description") or "")
    else:
        subject = context.excerpt(step.body)
    yield line(clock, _call_head(step), " ", subject)
    if presentation.whole:
        yield from _argument_fields({name: value for name, value in arguments.items() if value != subject})
    yield from presentation.blocks(inputs, _INPUT_LINES)
    if not presentation.whole and outputs and isinstance(outputs[0], Code):
        line_count = outputs[0].text.count("\n") + 1
        outputs = [Remark(f"{words.plural(line_count, 'line')} read")]
    output_blocks = presentation.blocks(outputs, _OUTPUT_LINES, is_error=bool(step.error))
    if inputs and output_blocks:
        yield _OUTPUT_LABEL
    yield from output_blocks


def _call_head(step: Step) -> Text:
    """Return a call's mark and tool, and how long it took if that was a second or more."""
    tool = (step.tool, "strong")
    if step.ended is None:
        return line(("…", "muted"), " ", tool)
    seconds = step.ended - step.at
    duration = (f" {words.brief_duration(seconds)}", "muted") if seconds >= 1 else None
    return line(call_mark(step, is_at_work=False), " ", tool, duration)


def _uncoloured(passage: Passage) -> Passage:
    return Printed(passage.text) if isinstance(passage, Prose | Code) else passage


def _message_passage(step: Step, context: RenderContext) -> Passage:
    """Return the text of a step that is not a call."""
    body = step.body
    if body.part == "notices":
        body = replace(body, part="reports")
    text = context.read(body)
    if step.kind in ("text", "notice"):
        return Prose(text)
    return Printed(text)


def _argument_fields(arguments: dict[str, object]) -> Iterator[Block]:
    """Yield each argument beside its name, or below it if either would not fit a field."""
    longest_name = max(map(len, arguments), default=0)
    indent = min(_MAX_FIELD_INDENT, longest_name + 2)
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        name_fits = len(name) < indent and name.isascii() and name.isprintable()
        text_fits = "\n" not in text and len(text) <= _MAX_FIELD_CHARS
        if name_fits and text_fits:
            yield Field(name, text, indent)
        else:
            yield line((name, "muted"))
            yield Body(text)
