"""Changes to definitions and settings, as a diff. No file is written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agenttop.claude.definitions import front_matter, json_edit, private_lines
from agenttop.claude.definitions.definition import MAX_DEFINITION_BYTES
from agenttop.claude.values import as_dict, cause_of, read_bytes
from agenttop.features.profile.changes import Change, tool_entries
from agenttop.features.profile.discreet_diff import WouldDisclose, hunks
from agenttop.model.agent import MAIN
from agenttop.model.types import LIFETIME_SETTINGS, Catalog


def patch(
    changes: Iterable[tuple[Change, str]], catalog: Catalog, root: Path, here: Path, left_out: list[str]
) -> tuple[str, Path]:
    """With the folder to apply it in. Each change comes with its file. What cannot go in is explained in `left_out`."""
    texts: dict[Path, tuple[str, str]] = {}
    root = root.resolve()
    for change, name in changes:
        path = Path(name).resolve()
        try:
            if not path.is_relative_to(root):
                raise ValueError(f"it lies outside {root}")
            if path not in texts:
                old = read_bytes(path, MAX_DEFINITION_BYTES).decode() if path.exists() else ""
                texts[path] = old, old
            old, new = texts[path]
            texts[path] = old, _changed(path, old, new, change, catalog)
        except (OSError, ValueError, front_matter.Unloadable) as error:
            left_out.append(f"{change} is not in the patch, so change {name} yourself: {cause_of(error)}")
    folder = here if here.is_relative_to(root) and all(path.is_relative_to(here) for path in texts) else root
    lines: list[str] = []
    for path, (old, new) in texts.items():
        name = path.relative_to(folder).as_posix()
        # With git's own header, `git apply` in a folder below skips the file, and does not make a stray one there.
        if folder != here and old != new:
            lines += [f"diff --git a/{name} b/{name}\n", *["new file mode 100644\n"] * (not path.exists())]
        lines += _diff(path, name, old, new)
    return "".join(lines), folder


def _diff(path: Path, name: str, old: str, new: str) -> list[str]:
    if old == new:
        return []
    if " " in name:
        name += "\t"  # Or `patch` takes the name to end at the space.
    source = f"a/{name}" if path.exists() else "/dev/null"
    return [f"--- {source}\n", f"+++ b/{name}\n", *_hunks(path, old, new)]


def _hunks(path: Path, old: str, new: str) -> list[str]:
    find_private = private_lines.in_settings if path.suffix == ".json" else private_lines.in_definition
    return hunks(_lines(old), _lines(new), find_private(_lines(old)))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _changed(path: Path, on_disk: str, text: str, change: Change, catalog: Catalog) -> str:
    """Returns `text`, which is the file after earlier changes, with this one too, in a form that a diff may show."""
    if path.suffix != ".json":
        edited = _in_definition(text, change, catalog)
        _hunks(path, on_disk, edited)  # Raises here, so that only this change is left out.
        return edited
    key = LIFETIME_SETTINGS[change.type == MAIN]
    for edited in _ways_to_set(text, key, change.value):
        with suppress(WouldDisclose):
            _hunks(path, on_disk, edited)
            return edited
    raise ValueError(f'set "{key}": "{change.value}", since {WouldDisclose()}')


def _ways_to_set(text: str, key: str, value: str) -> Iterator[str]:
    """Yields the text with that setting, the tidiest form first."""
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
    yield f'{text[:closing]}  , "{key}": "{value}"{newline}{text[closing:]}'


def _in_definition(text: str, change: Change, catalog: Catalog) -> str:
    before = front_matter.parse(text.removeprefix("\ufeff"))
    if before.cut_at:
        raise ValueError("three dashes cut its front matter short")
    key = "experimental" if change.key == "cacheTtl" else change.key
    lines = _lines(text)
    end = next(number for number, line in enumerate(lines) if number and line.lstrip().startswith("---"))
    start = stop = before.lines[key] - 1 if key in before.fields else end
    if start < end:
        rest = (n for n in range(start + 1, end) if not re.match(r"[\s#\]}]|- ", lines[n]))
        stop = next(rest, end)
        while not lines[stop - 1].strip() or lines[stop - 1].startswith("#"):
            stop -= 1
    newline, options = "\r\n" if lines[0].endswith("\r\n") else "\n", as_dict(before.fields.get(key))
    if change.key == "cacheTtl":
        written = _with_lifetime("".join(lines[start:stop]) if options else "", change.value, newline)
    else:
        written = f"{key}: {_tools(change, catalog) if key == 'tools' else change.value}{newline}"
    new = "".join([*lines[:start], written, *lines[stop:]])
    after = front_matter.parse(new.removeprefix("\ufeff"))
    wanted = {**options, "cacheTtl": change.value} if change.key == "cacheTtl" else after.fields.get(key)
    if after.fields != {**before.fields, key: wanted}:
        raise ValueError("its front matter is laid out in a way that agenttop cannot edit")
    return new


def _with_lifetime(block: str, value: str, newline: str) -> str:
    """The lines of `experimental`, whose other options and comments stay as they are written."""
    if old := re.search(r"""^[^#\n]*?\bcacheTtl["']?: +([^\s,}#]+)""", block, re.M):
        return block[: old.start(1)] + value + block[old.end(1) :]
    if brace := re.match(r"[^#\n]*?\{", block):
        return f"{brace[0]}cacheTtl: {value}, {block[brace.end() :]}"
    indent = found[1] if (found := re.search(r"^([ \t]+)[^\s#]", block, re.M)) else "  "
    return f"{block or f'experimental:{newline}'}{indent}cacheTtl: {value}{newline}"


def _tools(change: Change, catalog: Catalog) -> str:
    listed = ", ".join(tool_entries(change.tools, catalog.find(change.type)))
    return json.dumps(listed, ensure_ascii=False) if re.search(r": | #", listed) else listed
