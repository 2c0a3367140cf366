"""What the calls and results of Claude Code's file tools say of a file."""

from __future__ import annotations

import re

import orjson
from msgspec.structs import replace

from agenttop.claude.values import Json, as_count, as_dict, as_list, as_str, as_strings
from agenttop.model.edit import UNSEEN, Edit, Hunk, Replacement
from agenttop.model.entry import Step
from agenttop.model.paths import absolute
from agenttop.model.text import Part, ReadBody, Ref

_NUMBERED = re.compile(r" *(\d{1,9})(?:[\t→]|$)")
_MOST_READ = 2000  # Read may cut a file at so many lines, and a line at so many characters.
_MOST_LINES = 1_000_000  # A line further down than this is not given a place.
_DISPLAYED_TAB = "  "


def arguments_of(step: Step, read: ReadBody) -> Json:
    return _object(step.body, "json", read)


def record_of(step: Step, read: ReadBody) -> Json:
    """What Claude Code kept of a result beside its text. A subagent's transcript often has none."""
    return _object(step.output, "record", read) if step.output else {}


def output_of(step: Step, read: ReadBody) -> str:
    return read(replace(step.output, part="bare")) if step.output else ""


def edit_of(step: Step, read: ReadBody) -> Edit | None:
    """None if the call is no longer on disk, or does not say what it changes."""
    arguments, record = arguments_of(step, read), record_of(step, read)
    if step.tool == "NotebookEdit":
        return _of_notebook(arguments, record) if arguments else None
    before = _text(record, "originalFile", "originalFileContents")
    hunks = _hunks(record["structuredPatch"]) if "structuredPatch" in record else None
    if step.tool == "Write":
        if (content := _text(record, "content")) is None and (content := _text(arguments, "content")) is None:
            return None
        if record.get("type") == "create" or (not record and output_of(step, read).startswith("File created")):
            return Edit(content=content, before="", creates=True)
        return Edit(content=content, before=before or None, hunks=hunks)
    swaps = tuple(
        Replacement(old=old, new=as_str(each.get("new_string")), everywhere=each.get("replace_all") in (True, "true"))
        for each in map(as_dict, as_list(arguments.get("edits")) or [arguments])
        if (old := _text(each, "old_string")) is not None
    )
    if swaps and not swaps[0].old:  # That is how these tools make a file.
        return Edit(swaps=swaps, before="", creates=True)
    return Edit(swaps=swaps, before=before or None, hunks=hunks or None) if swaps or hunks else None


def numbered(output: str) -> tuple[int, list[str], str]:
    """Read's output: the number of its first line, the lines without their numbers, and what follows them."""
    rows, first, lines = output.split("\n"), 0, list[str]()
    for row in rows:
        if not (match := _NUMBERED.match(row)) or (lines and int(match[1]) != first + len(lines)):
            break
        first = first if lines else int(match[1])
        lines.append(row[match.end() :])
    return first, lines, "\n".join(rows[len(lines) :]).strip()


def text_read(step: Step, read: ReadBody) -> str | None:
    """Return the file as a Read showed it, with a placeholder for each line that it did not show in full."""
    first, lines, rest = numbered(output_of(step, read))
    if not 0 < first <= _MOST_LINES:
        return None
    most = min(as_count(arguments_of(step, read).get("limit")) or _MOST_READ, _MOST_READ)
    shown = [line if len(line) < _MOST_READ else UNSEEN for line in lines]
    if rest or len(lines) >= most:
        if not shown[-1]:  # This may be a blank line, or only what follows the file's last line end.
            shown.pop()
        shown.append(UNSEEN)
    return "\n".join([UNSEEN] * (first - 1) + shown)


def as_displayed(line: str) -> str:
    """Return a line as Claude Code's diff of an edit has it."""
    rest = line.lstrip("\t")
    return _DISPLAYED_TAB * (len(line) - len(rest)) + rest


def may_hide_tabs(displayed: str) -> bool:
    return displayed.startswith(_DISPLAYED_TAB)


def with_tabs(displayed: str) -> str:
    """Return what a displayed line is if it is indented with tabs as far as it can be."""
    tabs = (len(displayed) - len(displayed.lstrip(" "))) // len(_DISPLAYED_TAB)
    return "\t" * tabs + displayed[tabs * len(_DISPLAYED_TAB) :]


def shell_edit_of(step: Step, path: str, read: ReadBody) -> Edit | None:
    """Return what a shell call did to that file, or None if only the file's name is recorded."""
    files = map(as_dict, as_list(as_dict(record_of(step, read).get("bashEditDiff")).get("files")))
    file = next((each for each in files if absolute("", as_str(each.get("filePath")) or ".") == path), {})
    hunks = _hunks(file.get("hunks"))
    if not hunks:
        return None
    creates = file.get("created") is True
    deletes = file.get("deleted") is True
    return Edit(hunks=hunks, before="" if creates else None, is_verbatim=True, creates=creates, deletes=deletes)


def _of_notebook(arguments: Json, record: Json) -> Edit:
    if (before := _text(record, "original_file")) and (after := _text(record, "updated_file")):
        return Edit(content=after, before=before)
    mode = arguments.get("edit_mode")
    source = "" if mode == "delete" else as_str(arguments.get("new_source"))
    return Edit(content=source, before="" if mode == "insert" else _text(record, "old_source"), is_cell=True)


def _hunks(patch: object) -> list[Hunk] | None:
    hunks = [
        Hunk(
            lines=as_strings(each.get("lines")), starts=(as_count(each.get("oldStart")), as_count(each.get("newStart")))
        )
        for each in map(as_dict, as_list(patch))
    ]
    lines = (line for hunk in hunks for line in hunk.lines or [""])
    is_sound = type(patch) is list and all(
        line.startswith((" ", "+", "-", "\\")) and "\n" not in line for line in lines
    )
    is_near = all(max(hunk.starts or (0,)) <= _MOST_LINES for hunk in hunks)
    return hunks if is_sound and is_near else None


def _text(fields: Json, *names: str) -> str | None:
    return next((value for value in map(fields.get, names) if type(value) is str), None)


def _object(ref: Ref, part: Part, read: ReadBody) -> Json:
    try:
        return as_dict(orjson.loads(read(replace(ref, part=part)) or "{}"))
    except ValueError:
        return {}
