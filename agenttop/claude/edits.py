"""This module reads what the calls and results of Claude Code's file tools say of a file."""

from __future__ import annotations

import re
from typing import NamedTuple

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
_EMPTY_FILE = "the file exists but the contents are empty"
_DISPLAYED_TAB = "  "  # Claude Code's diffs have this in place of each leading tab.


class NumberedLines(NamedTuple):
    """This is the output of Read, taken apart."""

    first: int  # The number of the first line.
    lines: list[str]  # The lines, without their numbers.
    remark: str  # Whatever follows them.


def arguments_of(step: Step, read: ReadBody) -> Json:
    return _json_object(step.body, "json", read)


def record_of(step: Step, read: ReadBody) -> Json:
    """Return what Claude Code kept of a result beside its text. A subagent's transcript often has nothing."""
    return _json_object(step.output, "record", read) if step.output else {}


def output_of(step: Step, read: ReadBody) -> str:
    """Return a result's text, without Claude Code's framing."""
    return read(replace(step.output, part="bare")) if step.output else ""


def writes_whole_file(tool: str | None) -> bool:
    """Say whether the tool replaces all of a file's text, and not a part of it."""
    return tool == "Write"


def edit_of(step: Step, read: ReadBody) -> Edit | None:
    """Return a call's change to a file, or None if the call is no longer on disk or does not say what it changes."""
    arguments = arguments_of(step, read)
    record = record_of(step, read)
    if step.tool == "NotebookEdit":
        return _notebook_edit(arguments, record) if arguments else None
    if not writes_whole_file(step.tool):
        return _replacing_edit(arguments, record)
    content = _text(record, "content")
    if content is None:
        content = _text(arguments, "content")
    if content is None:
        return None
    if _created_file(step, record, read):
        return Edit(content=content, before="", creates=True)
    return Edit(content=content, before=_original_text(record), hunks=_hunks(record.get("structuredPatch")))


def _created_file(write: Step, record: Json, read: ReadBody) -> bool:
    if record:
        return record.get("type") == "create"
    return output_of(write, read).startswith("File created")


def _original_text(record: Json) -> str | None:
    return _text(record, "originalFile", "originalFileContents") or None


def _replacing_edit(arguments: Json, record: Json) -> Edit | None:
    replacements = _replacements(arguments)
    if replacements and not replacements[0].old:  # That is how these tools make a file.
        return Edit(replacements=replacements, before="", creates=True)
    hunks = _hunks(record.get("structuredPatch"))
    if not replacements and not hunks:
        return None
    return Edit(replacements=replacements, before=_original_text(record), hunks=hunks or None)


def _replacements(arguments: Json) -> tuple[Replacement, ...]:
    """MultiEdit has a list of replacements, and Edit's arguments are one."""
    replacements = []
    for item in map(as_dict, as_list(arguments.get("edits")) or [arguments]):
        old = _text(item, "old_string")
        if old is not None:
            everywhere = item.get("replace_all") in (True, "true")
            replacements.append(Replacement(old=old, new=as_str(item.get("new_string")), everywhere=everywhere))
    return tuple(replacements)


def numbered_lines(output: str) -> NumberedLines:
    """Take the lines from the start of Read's output, for as long as their numbers follow one another."""
    rows = output.split("\n")
    first = 0
    lines: list[str] = []
    for row in rows:
        match = _NUMBERED.match(row)
        if match is None:
            break
        if not lines:
            first = int(match[1])
        elif int(match[1]) != first + len(lines):
            break
        lines.append(row[match.end() :])
    return NumberedLines(first, lines, remark="\n".join(rows[len(lines) :]).strip())


def text_read(step: Step, read: ReadBody) -> str | None:
    """Return the file as a Read showed it, with a placeholder for each line that it did not show in full."""
    first, lines, remark = numbered_lines(output_of(step, read))
    if not 0 < first <= _MOST_LINES:
        return None
    limit = min(as_count(arguments_of(step, read).get("limit")) or _MOST_READ, _MOST_READ)
    shown = [line if len(line) < _MOST_READ else UNSEEN for line in lines]
    if remark or len(lines) >= limit:  # The file may go on.
        if not shown[-1]:  # This may be a blank line, or only what follows the file's last line end.
            shown.pop()
        shown.append(UNSEEN)
    return "\n".join([UNSEEN] * (first - 1) + shown)


def read_an_empty_file(step: Step, read: ReadBody) -> bool:
    """Say whether a Read found the file empty. A Write to such a file claims to have created it."""
    output = read(step.output) if step.output else ""
    return _EMPTY_FILE in output and not numbered_lines(output).lines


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
    file = _file_in_shell_diff(record_of(step, read), path)
    hunks = _hunks(file.get("hunks"))
    if not hunks:
        return None
    creates = file.get("created") is True
    deletes = file.get("deleted") is True
    return Edit(hunks=hunks, before="" if creates else None, is_verbatim=True, creates=creates, deletes=deletes)


def _file_in_shell_diff(record: Json, path: str) -> Json:
    diff = as_dict(record.get("bashEditDiff"))
    for file in map(as_dict, as_list(diff.get("files"))):
        if absolute("", as_str(file.get("filePath")) or ".") == path:
            return file
    return {}


def _notebook_edit(arguments: Json, record: Json) -> Edit:
    """Return the change to the whole notebook where that is recorded, and else to one cell."""
    before = _text(record, "original_file")
    after = _text(record, "updated_file")
    if before and after:
        return Edit(content=after, before=before)
    mode = arguments.get("edit_mode")
    new_source = "" if mode == "delete" else as_str(arguments.get("new_source"))
    old_source = "" if mode == "insert" else _text(record, "old_source")
    return Edit(content=new_source, before=old_source, is_cell=True)


def _hunks(patch: object) -> list[Hunk] | None:
    """Return the hunks of a recorded diff, or None if it is missing or any part of it is unsound."""
    if not isinstance(patch, list):
        return None
    hunks = []
    for item in map(as_dict, patch):
        lines = as_strings(item.get("lines"))
        starts = (as_count(item.get("oldStart")), as_count(item.get("newStart")))
        if not lines or not all(map(_is_diff_line, lines)) or max(starts) > _MOST_LINES:
            return None
        hunks.append(Hunk(lines=lines, starts=starts))
    return hunks


def _is_diff_line(line: str) -> bool:
    return line.startswith((" ", "+", "-", "\\")) and "\n" not in line


def _text(fields: Json, *names: str) -> str | None:
    """Return the first of these fields that holds a text, even an empty one."""
    return next((value for value in map(fields.get, names) if type(value) is str), None)


def _json_object(ref: Ref, part: Part, read: ReadBody) -> Json:
    try:
        return as_dict(orjson.loads(read(replace(ref, part=part)) or "{}"))
    except ValueError:
        return {}
