"""Which sessions there are, and which files each is made of."""

from __future__ import annotations

import os
from collections.abc import Collection, Container, Mapping
from pathlib import Path

from agenttop.claude.file_names import AGENT_FILE_PREFIX, TRANSCRIPT_SUFFIX
from agenttop.claude.layout import (
    agent_of,
    checkout_of,
    is_transcript,
    list_folder,
    project_folders,
    projects_folder,
    session_id,
    subagent_files,
    subagents_folder,
    transcript_path,
)
from agenttop.sessions.header_cache import HeaderCache

SessionPaths = dict[str, list[str]]  # Each main transcript, with all the files of its session.

_SPAWN_SLACK = 3600.0  # Seconds between a lead's receipt and its pane's first message, which a dialog can hold up.


class NoSuchSession(Exception):
    """The message names the cause and where we looked."""


class SessionLocator:
    def __init__(self, config: Path, header_cache: HeaderCache) -> None:
        self._config, self._header_cache = config, header_cache

    def sessions(self, ids: Container[str] | None = None, folders: Collection[str] | None = None) -> SessionPaths:
        """Those with these ids, or all. Agents whose main transcript is gone cost money too, so they make a session."""
        mains: dict[str, list[str]] = {}
        others: dict[str, list[str]] = {}
        homes: dict[str, str] = {}
        listed = {
            folder: list_folder(folder) for folder in (project_folders(self._config) if folders is None else folders)
        }
        self._header_cache.prepare(folder for folder, its in listed.items() if its.flat)
        for folder, its in listed.items():
            for path in its.mains:
                mains.setdefault(session_id(path), []).append(path)
            nested = (name for name in its.nested if ids is None or name in ids)
            found = [(name, subagent_files(subagents_folder(f"{folder}{os.sep}{name}"))) for name in nested]
            found += [(self._header_cache.of(path).session or "unknown", [path]) for path in its.flat]
            for session, files in found:
                if files:
                    homes.setdefault(session, folder)
                    others.setdefault(session, []).extend(files)
        sessions: SessionPaths = {}
        for session in filter(lambda each: ids is None or each in ids, mains | homes):
            name = transcript_path(os.path.basename(session)).replace("\0", "")
            path = _largest(mains[session]) if session in mains else os.path.join(homes[session], name)
            sessions[path] = mains.get(session, []) + others.get(session, [])
        return sessions

    def folders_of(self, transcript: str) -> list[str]:
        """With worktrees, a session can lie under several projects."""
        home, session = os.path.dirname(transcript), session_id(transcript)
        stems = (os.path.join(folder, session) for folder in project_folders(self._config))
        held = (
            os.path.dirname(stem) for stem in stems if os.path.exists(stem) or os.path.exists(transcript_path(stem))
        )
        is_inside = Path(home).parent == projects_folder(self._config)
        return [home, *(folder for folder in held if is_inside and not os.path.samefile(folder, home))]

    def files_of(self, transcript: str) -> list[str]:
        found = self.sessions({session_id(transcript)}, self.folders_of(transcript))
        return list(dict.fromkeys([transcript, *(path for files in found.values() for path in files)]))

    def folders_near(self, transcript: str) -> list[str]:
        """Where its branches, sequels and teammates can lie."""
        home = os.path.dirname(transcript)
        is_inside = Path(home).parent == projects_folder(self._config)
        kin = (folder for folder in project_folders(self._config) if checkout_of(folder) == checkout_of(home))
        return [home, *(folder for folder in kin if is_inside and not os.path.samefile(folder, home))]

    def mains_near(self, transcript: str) -> list[str]:
        """But for its own."""
        mains = (path for folder in self.folders_near(transcript) for path in list_folder(folder).mains)
        return [path for path in mains if session_id(path) != session_id(transcript)]

    def panes_of(self, transcript: str, teammates: Mapping[str, float]) -> dict[str, str]:
        """The files of its teammates in panes of their own, each with its agent. `teammates` has when each began."""
        if not teammates:
            return {}
        heads = ((self._header_cache.of(path), path) for path in self.mains_near(transcript))
        # A later session can use the same names.
        delays = [(abs(h.at - teammates[h.teammate]), h.teammate, path) for h, path in heads if h.teammate in teammates]
        nearest = {name: path for delay, name, path in sorted(delays, reverse=True) if delay <= _SPAWN_SLACK}
        inside = (each for path in nearest.values() for each in subagent_files(subagents_folder(path)))
        return {path: name for name, path in nearest.items()} | {path: agent_of(path) for path in inside}

    def find(self, name: str) -> str:
        """The main transcript for an id, a unique start of one, or a path. Raises NoSuchSession."""
        if is_transcript(name) or os.sep in name or "/" in name:
            return self._at(os.path.abspath(os.path.expanduser(name)))
        place, start = projects_folder(self._config), name.lower()
        mains = (path for folder in project_folders(self._config) for path in list_folder(folder).mains)
        found = [path for path in mains if session_id(path).lower().startswith(start)]
        found = found or [path for path in self.sessions() if session_id(path).lower().startswith(start)]
        found = [path for path in found if session_id(path) == name] or found
        ids = sorted({session_id(path) for path in found})
        if not ids:
            raise NoSuchSession(f"no session starts with {name!r} in {place}")
        if len(ids) > 1:
            shown = ", ".join(ids[:3]) + (", …" if len(ids) > 3 else "")
            raise NoSuchSession(f"{len(ids)} sessions start with {name!r} in {place}: {shown}")
        return _largest(found)

    def _at(self, path: str) -> str:
        if not os.path.isfile(path) and (os.path.exists(path) or path not in self.sessions({session_id(path)})):
            raise NoSuchSession(f"no transcript at {path}: {'not a file' if os.path.exists(path) else 'no such file'}")
        if not is_transcript(path):
            raise NoSuchSession(f"{path} is no transcript: those end in {TRANSCRIPT_SUFFIX}")
        if os.path.basename(path).startswith(AGENT_FILE_PREFIX):
            session = self._header_cache.of(path).session or "its session"
            raise NoSuchSession(f"{path} is one subagent's transcript: name {session} instead")
        return path


def _largest(pieces: list[str]) -> str:
    """Of a session's main transcripts under several projects, the one that names it."""
    if len(pieces) == 1:
        return pieces[0]
    return max(pieces, key=lambda path: os.path.isfile(path) and os.path.getsize(path))
