"""The entries of a session that was opened from its stored figures, fetched when they are first asked for."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.layout import name_in_pane
from agenttop.model.entry import Entry
from agenttop.sessions.session_files import SessionFiles
from agenttop.sessions.store import Store

_SINGLY = 8  # Whoever asks for more files than this is likely to ask for all.


class CachedEntries:
    def __init__(self, store: Store, session: str) -> None:
        self._store, self._session = store, session
        self._asked = 0
        self._packed: dict[str, bytes] | None = None

    def __call__(self, path: str, agent: str) -> Sequence[Entry]:
        """The file itself supplies what the store lacks."""
        files = SessionFiles(self._session)
        files.owners = {path: agent} if name_in_pane(agent) else {}
        files.check([path])
        if data := self._fetch(path):
            files.adopt({path: data}, is_saved=True)
        files.read_due()
        transcript = files.read[path].transcript if path in files.read else None
        return transcript.stream(agent).entries if transcript else []

    def _fetch(self, path: str) -> bytes | None:
        self._asked += 1
        if self._asked <= _SINGLY:
            return self._store.get("files", self._session, path)
        if self._packed is None:
            self._packed = self._store.get_parts("files", self._session)
        return self._packed.get(path)
