"""Claude Code notes some of the files that a shell command changed. This module finds those notes in a result."""

from __future__ import annotations

import re

from msgspec import Raw, Struct
from msgspec.json import Decoder

from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.texts import text_in
from agenttop.model.paths import absolute

_HAS_DIFF = re.compile(rb'"bashEditDiff"')
_HAS_HINT = re.compile(rb"\[This command modified ")
_HINT = re.compile(
    r"^\[This command modified \d+ files? you've previously read: (.+?)(?:,? and \d+ more)?"
    r"\. Call Read before editing\.\]\s*(?:<system-reminder>|\Z)",
    re.MULTILINE,
)


class _File(Struct, rename="camel"):
    """This is one file of a diff."""

    file_path: str = ""


class _Diff(Struct, rename="camel"):
    """This lists what a shell command changed."""

    files: tuple[_File, ...] = ()
    changed_files: tuple[str, ...] = ()  # This also names the files whose hunks were left out.


class _Record(Struct, rename="camel"):
    """This is the `toolUseResult` of a shell call."""

    bash_edit_diff: _Diff | None = None


_RECORD = Decoder(_Record)


def changed_by_shell(output: Raw, record: Raw, cwd: str) -> list[str]:
    """Return the absolute paths that a shell call's result names as changed."""
    names = [*_in_record(record), *_in_output(output)]
    if not names:  # Nearly every result has none.
        return []
    return list(dict.fromkeys(absolute(cwd, name) for name in names if name))


def _in_record(record: Raw) -> list[str]:
    """In auto mode, the main conversation's results come with a diff."""
    if not _HAS_DIFF.search(memoryview(record)):
        return []
    fields = decoded(record, _RECORD)
    if fields is None or fields.bash_edit_diff is None:
        return []
    diff = fields.bash_edit_diff
    return [*(file.file_path for file in diff.files), *diff.changed_files]


def _in_output(output: Raw) -> list[str]:
    """Any agent is told, after the output, when its command changed a file that it had read."""
    if not _HAS_HINT.search(memoryview(output)):
        return []
    hint = _HINT.search(text_in(output))
    return hint[1].split(", ") if hint else []
