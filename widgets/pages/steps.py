"""One step in full, and all of an agent's steps as one text."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec.structs import replace
from rich.console import Console

from agenttop.claude.calls import passages_of
from agenttop.claude.tools import ACTIONS
from agenttop.features.tree.step_rows import call_mark, step_row
from agenttop.model.agent import Agent
from agenttop.model.entry import Step
from agenttop.model.passage import Code, Passage, Printed, Prose, Remark
from agenttop.text import words
from agenttop.text.lines import fit, line
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, Body, Field, Line, Rendered, as_text, heading, lay_out
from agenttop.widgets.pages.passages import blocks_of
from agenttop.widgets.paint import RenderContext

# Lines that the transcript shows of each, on the screen.
_OF_INPUT, _OF_OUTPUT, _OF_WORDS = 16, 4, 400
# Markdown and highlighting take time, so of a long transcript only so many of the last characters get them.
_COLOURED, _A_STEP = 120_000, 150  # Each step counts for some.
_MAX_FIELD_CHARS = 2000
_OUTPUT = line(("→ output", "muted"))


def step_in_full(step: Step, around: RenderContext, width: int) -> Iterator[Block]:
    when = words.clock(step.at, around.zone)
    yield heading(f"{step.tool if step.kind == 'call' else step.kind.capitalize()}, {when}", width)
    if step.kind != "call":
        yield from blocks_of([_words(step, around)])
        return
    if step.error and step.output and not step.cancelled:  # The whole of it comes last, out of a low pane's sight.
        yield fit(line((f"✗ {around.excerpt(step.output) or 'It failed.'}", "failed")), width).rstrip()
    arguments, given, output = passages_of(step, around.read)
    yield from _fields(arguments) if arguments or given else [Body(around.read(step.body) or "No arguments.")]
    yield from blocks_of(given)
    if step.ended is None:
        yield from (Text(), line(("No output on disk.", "muted")))
    elif output:
        took = words.brief_duration(step.ended - step.at)
        yield from (Text(), heading(f"{'Error' if step.error else 'Output'}, after {took}", width))
        yield from blocks_of(output)


def transcript(agent: Agent, around: RenderContext, width: int, whole: bool = False) -> Iterator[Block]:
    """Long inputs and outputs are cut, unless it is wanted `whole`. A step is laid out once for a width."""
    steps = agent.work.steps
    if not steps:
        yield line(("Nothing in its transcript.", "muted"))
    if whole:
        yield from (block for step in steps for block in _entry(step, around, whole=True))
        return
    kept, plain_before = _kept(agent.work.trail.path, agent.id, around), _first_coloured(steps)
    for index, step in enumerate(steps):
        if (block := kept.get(step)) is None:
            block = kept[step] = _laid_out_once(_entry(step, around, is_plain=index < plain_before))
        yield block


@lru_cache(maxsize=2)
def _kept(path: str, agent: str, around: RenderContext) -> dict[Step, Rendered]:
    return {}


def _first_coloured(steps: tuple[Step, ...]) -> int:
    room = _COLOURED
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        if (room := room - _A_STEP - min(step.body.size, 4000 if step.kind == "text" else 400)) < 0:
            return index + 1
    return 0


def _laid_out_once(entry: Iterable[Block]) -> Rendered:
    blocks = list(entry)

    @lru_cache(maxsize=1)
    def lines(width: int, console: Console, code_theme: str) -> list[Line]:
        head, *rest = blocks
        assert isinstance(head, Text)
        return lay_out(lambda _: [fit(head, width).rstrip(), *rest], width, console, code_theme)

    return Rendered(lines, as_text(blocks))


def _entry(step: Step, around: RenderContext, whole: bool = False, is_plain: bool = False) -> Iterator[Block]:
    def shown(passages: list[Passage], most: int, is_error: bool = False) -> list[Block]:
        passages = list(map(_plain, passages)) if is_plain else passages
        return list(blocks_of(passages, None if whole else most, "failed" if is_error else ""))

    when = (f"{words.clock(step.at, around.zone)} ", "muted")
    if step.kind != "call":
        yield line(when, step_row(replace(step, summary=""), None)).rstrip()
        most = _OF_WORDS if step.kind in ("text", "message") else _OF_INPUT
        yield from shown([_words(step, around)], most, step.kind == "error")
        yield Body("")
        return
    arguments, given, output = passages_of(step, around.read)
    mark = ("…", "muted") if step.ended is None else call_mark(step, is_at_work=False)
    took = None if step.ended is None or step.ended - step.at < 1 else words.brief_duration(step.ended - step.at)
    is_said_below = given and ACTIONS.get(step.tool) != "change"
    subject = str(arguments.get("description") or "") if is_said_below else around.excerpt(step.body)
    yield line(when, mark, " ", (step.tool, "strong"), took and (f" {took}", "muted"), " ", subject)
    if whole:
        yield from _fields({name: value for name, value in arguments.items() if value != subject})
    yield from shown(given, _OF_INPUT)
    if not whole and output and isinstance(output[0], Code):
        output = [Remark(f"{words.plural(output[0].text.count(chr(10)) + 1, 'line')} read")]
    if blocks := shown(output, _OF_OUTPUT, bool(step.error)):
        yield from [_OUTPUT, *blocks] if given else blocks
    yield Body("")


def _plain(passage: Passage) -> Passage:
    return Printed(passage.text) if isinstance(passage, Prose | Code) else passage


def _words(step: Step, around: RenderContext) -> Passage:
    text = around.read(replace(step.body, part="reports") if step.body.part == "notices" else step.body)
    return Prose(text) if step.kind in ("text", "notice") else Printed(text)


def _fields(arguments: dict[str, object]) -> Iterator[Block]:
    indent = min(20, max(map(len, arguments), default=0) + 2)
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if (
            "\n" in text
            or len(text) > _MAX_FIELD_CHARS
            or len(name) >= indent
            or not (name.isascii() and name.isprintable())
        ):
            yield from (line((name, "muted")), Body(text))
        else:
            yield Field(name, text, indent)
