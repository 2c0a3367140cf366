"""A call's input and output as blocks, whole or cut to a few lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from agenttop.features.files.diffs import outcome_of
from agenttop.model.edit import Diff, Edit
from agenttop.model.passage import Code, Passage, Printed, Prose, Question, Remark, Tasks
from agenttop.text import words
from agenttop.text.lines import line
from agenttop.widgets.pages.blocks import Block, Body, Field
from agenttop.widgets.pages.code import code_block, diff_rows, printed_block, rows_block

_TASKS = {"done": ("✓", "muted"), "doing": ("●", "running"), "open": ("○", "")}
_CHARS_A_LINE = 200  # A text is cut by its size too: one line may hold megabytes.
_MARKDOWN = re.compile(r"[`*#|]|\]\(|^\s*(?:[->]|\d+\.) ", re.M)


def blocks_of(passages: Iterable[Passage], most: int | None = None, style: str = "") -> Iterator[Block]:
    """With `most`, each is cut to about so many lines, and says so."""
    for passage in passages:
        match passage:
            case Edit():
                yield from diff_blocks(outcome_of(passage).diff, most)
            case Tasks(tasks):
                for task in tasks:
                    mark, task_style = _TASKS[task.state]
                    yield Field(mark, (task.text, task_style), 2)
            case Question():
                yield from _question(passage)
            case Remark(text):
                yield from blocks_of([Printed(text)], most, "muted")
            case Code() | Printed() | Prose() if passage.text.strip():
                text, left = _cut(passage.text, most)
                if isinstance(passage, Code):
                    yield code_block(replace(passage, text=text))
                else:
                    yield prose(text) if isinstance(passage, Prose) else printed_block(text, style)
                yield from [_more(left)] if left else ()


def prose(text: str) -> Body:
    return Body(text, markdown=not text.startswith("{") and bool(_MARKDOWN.search(text)))


def diff_blocks(diff: Diff, most: int | None = None) -> Iterator[Block]:
    rows = diff_rows(diff)
    if not rows:
        yield line((f"No diff: {diff.lacks}." if diff.lacks else "No line changed.", "muted"))
        return
    if most is None:
        yield rows_block(rows)
    else:
        cut = [(margin, _start_of(text), style) for margin, text, style in rows[:most]]
        yield from [rows_block(cut), _more(len(rows) - most)] if len(rows) > most else [rows_block(cut)]
    if diff.removed is None:
        yield line((f"{diff.lacks.capitalize()}.", "muted"))


def _question(question: Question) -> Iterator[Block]:
    yield Field("?", (question.text, "strong"), 2)
    picked = {question.answer, *question.answer.split(", ")}
    for label, meaning in question.options:
        mark, style = ("  ●", "done") if label in picked else ("  ○", "")
        yield Field(mark, line((label, style), (meaning and f"  {meaning}", "muted")), 4)
    if question.answer:
        yield Field("  Answer", (question.answer, "done"), 10)


def _cut(text: str, most: int | None) -> tuple[str, int]:
    """Its start, and how many lines are not shown in full."""
    text = text.rstrip("\n")
    if most is None:
        return text, 0
    lines = text[: most * _CHARS_A_LINE].split("\n")[:most]
    start = "\n".join(lines)
    left = text.count("\n", len(start)) + (text[len(start) : len(start) + 1] not in ("", "\n"))
    return start, left


def _start_of(text: str) -> str:
    return text if len(text) <= 2 * _CHARS_A_LINE else text[: 2 * _CHARS_A_LINE] + "…"


def _more(lines: int) -> Block:
    return line((f"… {words.plural(lines, 'more line')}: open the step in Activity", "muted"))
