"""`/rewind` leaves the old rows in the file. This module tells which rows it dropped, and which edits it undid.

No row says that code was restored. That shows only in the snapshot of the files that is taken with the next prompt.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import UNSET, Struct, UnsetType
from msgspec.json import Decoder
from msgspec.structs import replace

from agenttop.claude.tools import SHELL_TOOLS, SPAWN_TOOLS
from agenttop.claude.transcripts.records import Stream
from agenttop.claude.transcripts.repair import Bytes, decoded
from agenttop.model.entry import Entry
from agenttop.model.paths import absolute


class _Prompt(Struct, rename="camel"):
    """These fields say where a prompt's row stands in the conversation."""

    uuid: str = ""
    parent_uuid: str | UnsetType | None = UNSET  # The first prompt's is null.


class _Backup(Struct, rename="camel"):
    """This is Claude Code's copy of one file."""

    backup_file_name: str | None = None  # It is null for a file that does not exist.
    version: int = 0


class _Snapshot(Struct, rename="camel"):
    """This has the backup of each tracked file, by name."""

    tracked_file_backups: dict[str, _Backup] = {}


class _SnapshotRow(Struct, rename="camel"):
    """This is a row of the type `file-history-snapshot`."""

    message_id: str = ""
    is_snapshot_update: bool = False
    snapshot: _Snapshot | None = None


_PROMPT = Decoder(_Prompt)
_SNAPSHOT_ROW = Decoder(_SnapshotRow)


class Checkpoint(Struct, array_like=True, gc=False, kw_only=True):
    """This holds what a snapshot says. Files have the names that Claude Code gives them."""

    prompt: str = ""  # The uuid of the prompt that it was taken for.
    offset: int = 0
    versions: dict[str, int] = {}  # A file keeps its version while it is unchanged. A missing file has 0.


class Rewinds(Struct, array_like=True, gc=False, kw_only=True):
    """This follows the prompts of a main conversation, and the snapshot that is taken with each."""

    prompts: dict[str, int] = {}  # The offset of the latest prompt that follows each row, by that row's uuid.
    prompt: str = ""  # The uuid of the latest prompt.
    back_to: int | None = None  # If a rewind came before that prompt, the offset of the first row that it dropped.
    previous: Checkpoint | None = None
    latest: Checkpoint | None = None

    def take_prompt(self, stream: Stream, line: Bytes, at: float, offset: int) -> None:
        """A prompt that follows the same row as an earlier prompt takes the place of all that came since."""
        row = decoded(line, _PROMPT)
        if row is None or row.parent_uuid is UNSET:
            return
        parent = row.parent_uuid or ""
        self.prompt = row.uuid
        self.back_to = self.prompts.get(parent)
        self.prompts[parent] = offset
        if self.back_to is not None:
            stream.entries.append(Entry(kind="rewind", at=at, offset=offset, length=len(line), back_to=self.back_to))
        self._note_undone(stream, at, offset)

    def take_snapshot(self, stream: Stream, line: Bytes, at: float, offset: int) -> None:
        row = decoded(line, _SNAPSHOT_ROW)
        if row is None or row.snapshot is None or row.is_snapshot_update:
            return
        backups = row.snapshot.tracked_file_backups
        versions = {}
        for name, backup in backups.items():
            if name:
                versions[name] = backup.version if backup.backup_file_name else 0
        self.previous = self.latest
        self.latest = Checkpoint(prompt=row.message_id, offset=offset, versions=versions)
        self._note_undone(stream, at, offset)

    def _note_undone(self, stream: Stream, at: float, offset: int) -> None:
        """The prompt and its snapshot are written in either order, and both are needed."""
        if self.latest is None or not self.latest.versions or self.latest.prompt != self.prompt:
            return
        turn = _LastTurn(stream, self.previous or Checkpoint(), self.latest)
        if self.back_to is None:
            undone = turn.undone_alone()
            in_doubt = []
        else:
            dropped = _since(stream.entries, self.back_to)
            undone = turn.undone_with(dropped)
            in_doubt = [edit for edit in turn.perhaps_undone_with(dropped) if edit not in undone]
        undo = Entry(kind="undo", at=at, offset=offset, length=0)
        stream.entries += [replace(undo, call=edit.call, path=edit.path) for edit in undone]
        stream.entries += [replace(undo, call=edit.call, path=edit.path, note="perhaps") for edit in in_doubt]


class _LastTurn:
    """This compares what the agent did between two snapshots with what became of the files."""

    def __init__(self, stream: Stream, before: Checkpoint, after: Checkpoint) -> None:
        self._entries = _since(stream.entries, before.offset)
        self._edits = _edits_in(self._entries)
        self._folder = stream.facts.cwd or ""
        self._before = before.versions
        self._after = after.versions

    def undone_with(self, dropped: Sequence[Entry]) -> list[Entry]:
        """Return the edits among the dropped entries that were undone too. A restore takes in every tracked file."""
        edited = {edit.path for edit in self._edits}
        tracked = {self._path(name) for name in self._after}
        missing = self._missing() & edited
        is_restored = bool(self._unchanged() & edited)
        if not _may_change_files(self._entries):
            changed_unseen = tracked - self._unchanged() - self._missing() - edited
            is_restored = is_restored or bool(missing) or bool(changed_unseen)
        restored = tracked if is_restored else self._missing()
        return [edit for edit in _edits_in(dropped) if edit.path in restored]

    def perhaps_undone_with(self, dropped: Sequence[Entry]) -> list[Entry]:
        """Return the dropped edits of tracked files, unless some file shows that the code was left as it was."""
        tracked = {self._path(name) for name in self._after}
        edits = [edit for edit in _edits_in(dropped) if edit.path in tracked]
        in_last_turn = {edit.path for edit in self._edits}
        earlier = {edit.path for edit in edits if edit not in self._edits}
        # A restore gives a file of the last turn alone its old version back, and one of earlier turns alone a new one.
        kept_last_turn = (in_last_turn & tracked) - earlier - self._unchanged() - self._missing()
        kept_earlier = (earlier - in_last_turn) & self._unchanged()
        return [] if kept_last_turn or kept_earlier else edits

    def undone_alone(self) -> list[Entry]:
        """Return the edits that were undone while the conversation went on, unless the agent may have done that."""
        if not self._edits:
            return []
        restored = self._missing()
        # Without this notice of a change from outside, the agent's own edits may have cancelled out.
        if any(entry.name == "edited_text_file" for entry in _since(self._entries, self._edits[-1].offset)):
            restored |= self._unchanged()
        return [edit for edit in self._edits if edit.path in restored and not self._is_followed(edit)]

    def _is_followed(self, edit: Entry) -> bool:
        """Say whether a command or a subagent ran after the last edit of that file."""
        last = max(other.offset for other in self._edits if other.path == edit.path)
        return edit.kind == "shell-edit" or _may_change_files(_since(self._entries, last))

    def _unchanged(self) -> set[str]:
        """A file's first version is the backup from before its first edit."""
        return {self._path(name) for name, version in self._after.items() if 0 < version == self._before.get(name, 1)}

    def _missing(self) -> set[str]:
        return {self._path(name) for name, version in self._after.items() if not version}

    def _path(self, name: str) -> str:
        return absolute(self._folder, name)


def _since(entries: Sequence[Entry], offset: int) -> Sequence[Entry]:
    return entries[bisect_left(entries, offset, key=lambda entry: entry.offset) :]


def _edits_in(entries: Sequence[Entry]) -> list[Entry]:
    worked = {entry.call for entry in entries if entry.kind == "result" and not entry.note}
    edits = []
    for entry in entries:
        if entry.kind == "shell-edit" or (entry.action == "change" and entry.call in worked):
            edits.append(entry)
    return edits


def _may_change_files(entries: Sequence[Entry]) -> bool:
    """Say whether a command or a subagent ran, which can change a file without a record."""
    return any(entry.name in SHELL_TOOLS or entry.name in SPAWN_TOOLS for entry in entries)
