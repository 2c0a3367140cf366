"""Fetches the entries of a session that was opened from the store, when they are first asked for."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.layout import name_in_pane
from agenttop.model.entry import Entry
from agenttop.sessions.session_files import SessionFiles
from agenttop.sessions.store import Store

_MOST_SINGLE_FETCHES = 8  # Whoever asks for more files than this is likely to ask for all.


class CachedEntries:
    """Serves as one session's `FetchEntries`."""

    def __init__(self, store: Store, session_path: str) -> None:
        self._store = store
        self._session_path = session_path
        self._fetches = 0
        self._all_files: dict[str, bytes] | None = None

    def __call__(self, path: str, agent: str) -> Sequence[Entry]:
        """Return the agent's entries in that file. The file itself supplies whatever the store lacks."""
        files = SessionFiles(self._session_path)
        if name_in_pane(agent):
            files.owners = {path: agent}
        files.check([path])
        if packed := self._fetch(path):
            files.restore({path: packed}, is_saved=True)
        files.read_to_end(list(files.pending))
        file = files.loaded.get(path)
        if file is None or file.transcript is None:
            return []
        return file.transcript.stream(agent).entries

    def _fetch(self, path: str) -> bytes | None:
        self._fetches += 1
        if self._fetches <= _MOST_SINGLE_FETCHES:
            return self._store.get("files", self._session_path, path)
        if self._all_files is None:
            self._all_files = self._store.get_parts("files", self._session_path)
        return self._all_files.get(path)
