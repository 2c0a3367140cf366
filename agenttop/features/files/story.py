"""This module finds the file that a user names, and tells its story: each read and each edit, in order."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from datetime import tzinfo

from agenttop.features.files.rows import SHELL_NOTE, FileItems
from agenttop.features.files.survey import TouchedFile
from agenttop.model.edit import Diff
from agenttop.model.paths import absolute
from agenttop.model.session import Session
from agenttop.text.lines import line
from agenttop.text.styled import Text

_DIFF_STYLES = {"#": "muted", "@": "accent", "+": "done", "-": "failed", "d": "strong"}  # By a line's first character.


def paths_named(name: str, paths: Collection[str], session_folder: str) -> list[str]:
    """Return the path that the name gives from here or from the session's folder, or else all that end in it."""
    name = os.path.expanduser(name)
    for whole in (os.path.abspath(name), os.path.realpath(name), absolute(session_folder, name)):
        if whole in paths:
            return [whole]
    ending = _with_slashes(f"/{os.path.normpath(name)}")
    return sorted(path for path in paths if _with_slashes(f"/{path}").endswith(ending))


def file_story(session: Session, file: TouchedFile, zone: tzinfo | None, width: int) -> Iterator[Text]:
    """Yield the file's row, and then a row for each read and edit, with each edit's diff below it."""
    rows = FileItems(session, [file], zone)
    yield rows.items()[0].draw("", width)
    for touch in file.touches:
        yield rows.touch_row(file, touch, "", width)
        if touch.is_edit:
            yield from _diff_lines(file.diffs[touch.call.call])
    yield line((SHELL_NOTE, "muted"))


def coloured(diff_line: str) -> Text:
    """Return a line of a unified diff in the style of its kind."""
    style = _DIFF_STYLES.get(diff_line[:1], "")
    return line((diff_line.rstrip("\r").expandtabs(4), style))


def _diff_lines(diff: Diff) -> Iterator[Text]:
    for hunk in diff.hunks:
        yield line("  ", coloured(f"@@ line {hunk.starts[1]}" if hunk.starts else "@@"))
        for text in hunk.lines:
            yield line("  ", coloured(text))
    if diff.lacks:
        yield line("  ", (diff.lacks, "muted"))


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")
