"""This module makes a change in the text of a definition or a settings file, and leaves the rest as it is written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from agenttop.claude.definitions import front_matter, json_edit
from agenttop.claude.values import as_dict
from agenttop.features.profile.changes import Change, tool_entries
from agenttop.model.types import Catalog

_CONTINUES_A_VALUE = re.compile(r"[\s#\]}]|- ")
_LIFETIME_VALUE = re.compile(r"""^[^#\n]*?\bcacheTtl["']?: +([^\s,}#]+)""", re.M)
_UP_TO_AN_OPENING_BRACE = re.compile(r"[^#\n]*?\{")
_INDENT = re.compile(r"^([ \t]+)[^\s#]", re.M)


def split_lines(text: str) -> list[str]:
    """Return the lines with their ends. Only a line feed ends one, as in git, and unlike in `str.splitlines`."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ways_to_set(text: str, key: str, value: str | int) -> Iterator[str]:
    """Yield the text of a settings file with that setting, the tidiest form first."""
    if not text.strip("\ufeff \t\r\n"):
        text = "{}\n"
    settings = json.loads(text.removeprefix("\ufeff"))
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    if key in settings:
        yield json_edit.replaced(text, (key,), value)
        return
    yield json_edit.appended(text, (), value, key)
    # The comma goes on the new line, so that the line before it, which may hold a secret, does not change.
    closing = text.rindex("}")
    newline = "\r\n" if "\r\n" in text else "\n"
    yield f'{text[:closing]}  , "{key}": {json.dumps(value)}{newline}{text[closing:]}'


def edited_definition(text: str, change: Change, catalog: Catalog) -> str:
    """Return the definition with the change in its front matter. Raise ValueError if that is not safe."""
    before = front_matter.parse(text.removeprefix("\ufeff"))
    if before.cut_at:
        raise ValueError("three dashes cut its front matter short")
    key = "experimental" if change.key == "cacheTtl" else change.key
    lines = split_lines(text)
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    span = _lines_of_field(lines, before.lines[key] if key in before.fields else None)
    options = as_dict(before.fields.get(key))

    if change.key == "cacheTtl":
        block = "".join(lines[span]) if options else ""
        field = _with_lifetime(block, change.value, newline)
    elif change.key == "tools":
        field = f"tools: {_tools_value(change, catalog)}{newline}"
    else:
        field = f"{key}: {change.value}{newline}"
    lines[span] = [field]
    edited = "".join(lines)

    # The result is parsed again, to be sure that nothing else has changed.
    after = front_matter.parse(edited.removeprefix("\ufeff"))
    expected = {**options, "cacheTtl": change.value} if change.key == "cacheTtl" else after.fields.get(key)
    if after.fields != {**before.fields, key: expected}:
        raise ValueError("its front matter is laid out in a way that agenttop cannot edit")
    return edited


def _lines_of_field(lines: list[str], line_number: int | None) -> slice:
    """Return the lines of the field that starts there. A new field, which has none, goes before the closing dashes."""
    closing = next(index for index in range(1, len(lines)) if lines[index].lstrip().startswith("---"))
    start = closing if line_number is None else line_number - 1
    if start >= closing:
        return slice(start, start)
    stop = start + 1
    while stop < closing and _CONTINUES_A_VALUE.match(lines[stop]):
        stop += 1
    while not lines[stop - 1].strip() or lines[stop - 1].startswith("#"):
        stop -= 1  # Blank lines and comments after the value stay.
    return slice(start, stop)


def _with_lifetime(block: str, value: str, newline: str) -> str:
    """Return the lines of `experimental` with that lifetime. Its other options and comments stay as they are."""
    if old := _LIFETIME_VALUE.search(block):
        return block[: old.start(1)] + value + block[old.end(1) :]
    if brace := _UP_TO_AN_OPENING_BRACE.match(block):
        return f"{brace[0]}cacheTtl: {value}, {block[brace.end() :]}"
    indented = _INDENT.search(block)
    indent = indented[1] if indented else "  "
    block = block or f"experimental:{newline}"
    return f"{block}{indent}cacheTtl: {value}{newline}"


def _tools_value(change: Change, catalog: Catalog) -> str:
    listed = ", ".join(tool_entries(change.tools, catalog.find(change.type)))
    if ": " in listed or " #" in listed:  # YAML would read a mapping or a comment.
        return json.dumps(listed, ensure_ascii=False)
    return listed
