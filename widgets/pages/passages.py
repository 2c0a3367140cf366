"""This module turns a call's input and output into blocks, whole or cut to a few lines."""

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
from agenttop.widgets.pages.code import CodeRow, code_block, diff_rows, printed_block, rows_block

_TASK_MARKS = {"done": ("✓", "muted"), "doing": ("●", "running"), "open": ("○", "")}
_CHARS_PER_LINE = 200  # A text is cut by its size too: one line may hold megabytes.
_MAX_DIFF_ROW_CHARS = 2 * _CHARS_PER_LINE
_MARKDOWN = re.compile(r"[`*#|]|\]\(|^\s*(?:[->]|\d+\.) ", re.M)


def blocks_of(passages: Iterable[Passage], max_lines: int | None = None, style: str = "") -> Iterator[Block]:
    """Yield the passages' blocks. With `max_lines`, each passage is cut to about that many, and says so."""
    for passage in passages:
        match passage:
            case Edit():
                yield from diff_blocks(outcome_of(passage).diff, max_lines)
            case Tasks(tasks):
                for task in tasks:
                    mark, task_style = _TASK_MARKS[task.state]
                    yield Field(mark, (task.text, task_style), indent=2)
            case Question():
                yield from _question(passage)
            case Remark(text):
                yield from blocks_of([Printed(text)], max_lines, "muted")
            case Code() | Printed() | Prose() if passage.text.strip():
                yield from _text_blocks(passage, max_lines, style)


def _text_blocks(passage: Code | Printed | Prose, max_lines: int | None, style: str) -> Iterator[Block]:
    text, lines_left = _cut(passage.text, max_lines)
    if isinstance(passage, Code):
        yield code_block(replace(passage, text=text))
    elif isinstance(passage, Prose):
        yield _prose(text)
    else:
        yield printed_block(text, style)
    if lines_left:
        yield _more_lines_note(lines_left)


def _prose(text: str) -> Body:
    """Return prose as Markdown only if it has some, since rendering that is slow."""
    is_json = text.startswith("{")
    return Body(text, markdown=not is_json and bool(_MARKDOWN.search(text)))


def diff_blocks(diff: Diff, max_lines: int | None = None) -> Iterator[Block]:
    """Yield a diff, or the reason why there is none."""
    rows = diff_rows(diff)
    if not rows:
        reason = f"No diff: {diff.lacks}." if diff.lacks else "No line changed."
        yield line((reason, "muted"))
        return
    if max_lines is None:
        yield rows_block(rows)
    else:
        yield rows_block([_shortened(row) for row in rows[:max_lines]])
        if len(rows) > max_lines:
            yield _more_lines_note(len(rows) - max_lines)
    if diff.removed is None:
        yield line((f"{diff.lacks.capitalize()}.", "muted"))


def _question(question: Question) -> Iterator[Block]:
    yield Field("?", (question.text, "strong"), indent=2)
    picked = {question.answer, *question.answer.split(", ")}
    for label, meaning in question.options:
        explanation = (f"  {meaning}", "muted") if meaning else None
        if label in picked:
            yield Field("  ●", line((label, "done"), explanation), indent=4)
        else:
            yield Field("  ○", line(label, explanation), indent=4)
    if question.answer:
        yield Field("  Answer", (question.answer, "done"), indent=10)


def _cut(text: str, max_lines: int | None) -> tuple[str, int]:
    """Return the start of a text, and how many of its lines are not shown in full."""
    text = text.rstrip("\n")
    if max_lines is None:
        return text, 0
    lines = text[: max_lines * _CHARS_PER_LINE].split("\n")[:max_lines]
    start = "\n".join(lines)
    end = len(start)
    lines_left = text.count("\n", end)
    if end < len(text) and text[end] != "\n":  # The cut fell inside a line.
        lines_left += 1
    return start, lines_left


def _shortened(row: CodeRow) -> CodeRow:
    if len(row.text) <= _MAX_DIFF_ROW_CHARS:
        return row
    return row._replace(text=row.text[:_MAX_DIFF_ROW_CHARS] + "…")


def _more_lines_note(lines: int) -> Block:
    return line((f"… {words.plural(lines, 'more line')}: open the step in Activity", "muted"))
