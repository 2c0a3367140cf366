"""Finds which sessions there are, and which files each is made of."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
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

SessionPaths = dict[str, list[str]]  # This maps each main transcript to all the files of its session.

# A dialog can hold up a pane's first message for this long after its lead recorded the spawn.
_LONGEST_PANE_DELAY_SECONDS = 3600.0
_MOST_IDS_SHOWN = 3


class NoSuchSession(Exception):
    """The message names the cause and where we looked."""


class SessionLocator:
    """Looks through Claude Code's project folders. It reads no more of a transcript than its header."""

    def __init__(self, claude_dir: Path, header_cache: HeaderCache) -> None:
        self._claude_dir = claude_dir
        self._header_cache = header_cache

    def sessions(self, ids: Container[str] | None = None, folders: Collection[str] | None = None) -> SessionPaths:
        """Return the sessions with these ids in these folders. None stands for all."""
        if folders is None:
            folders = project_folders(self._claude_dir)
        listings = {folder: list_folder(folder) for folder in folders}
        self._header_cache.preload(folder for folder, listing in listings.items() if listing.flat)

        mains: dict[str, list[str]] = defaultdict(list)
        agent_files: dict[str, list[str]] = defaultdict(list)
        first_folders: dict[str, str] = {}
        for folder, listing in listings.items():
            for path in listing.mains:
                mains[session_id(path)].append(path)
            nested = [session for session in listing.nested if ids is None or session in ids]
            for session, files in self._agent_files(folder, nested, listing.flat):
                first_folders.setdefault(session, folder)
                agent_files[session] += files

        sessions: SessionPaths = {}
        for session in dict.fromkeys([*mains, *agent_files]):
            if ids is not None and session not in ids:
                continue
            if session in mains:
                path = _largest(mains[session])
            else:
                # Agents whose main transcript is gone cost money too, so they make a session.
                path = _missing_transcript(first_folders[session], session)
            sessions[path] = mains[session] + agent_files[session]
        return sessions

    def ids(self) -> set[str]:
        """Return the id of every session that has a file."""
        return set(map(session_id, self.sessions()))

    def folders_of(self, transcript: str) -> list[str]:
        """Return the project folders that hold part of this session. With worktrees there can be several."""
        session = session_id(transcript)
        folders = (folder for folder in project_folders(self._claude_dir) if _holds_session(folder, session))
        return self._own_folder_and(folders, transcript)

    def files_of(self, transcript: str) -> list[str]:
        """Return all of the session's files, the given one first."""
        paths = [transcript]
        for files in self.sessions({session_id(transcript)}, self.folders_of(transcript)).values():
            paths += files
        return list(dict.fromkeys(paths))

    def related_folders(self, transcript: str) -> list[str]:
        """Return the project folders in which the session's branches, continuations and teammates can lie."""
        checkout = checkout_of(os.path.dirname(transcript))
        folders = (folder for folder in project_folders(self._claude_dir) if checkout_of(folder) == checkout)
        return self._own_folder_and(folders, transcript)

    def neighbours(self, transcript: str) -> list[str]:
        """Return the other sessions' main transcripts in this project and its worktrees."""
        own_id = session_id(transcript)
        return [path for path in _mains_in(self.related_folders(transcript)) if session_id(path) != own_id]

    def teammate_files(self, transcript: str, teammates: Mapping[str, float]) -> dict[str, str]:
        """Return the files of the session's teammates in panes of their own, each with its agent.

        `teammates` has the time at which the lead spawned each.
        """
        if not teammates:
            return {}
        panes = self._pane_transcripts(transcript, teammates)
        owners = {path: teammate for teammate, path in panes.items()}
        for pane in panes.values():
            for path in subagent_files(subagents_folder(pane)):
                owners[path] = agent_of(path)
        return owners

    def find(self, name: str) -> str:
        """Return the main transcript for an id, a unique start of one, or a path. Raises NoSuchSession."""
        if is_transcript(name) or os.sep in name or "/" in name:
            return self._find_by_path(os.path.abspath(os.path.expanduser(name)))
        return self._find_by_id(name)

    def _agent_files(self, folder: str, nested: Iterable[str], flat: Iterable[str]) -> list[tuple[str, list[str]]]:
        """Pair session ids with subagents' files. A `flat` file lies outside its session's folder, so it is asked."""
        found = []
        for session in nested:
            if files := subagent_files(subagents_folder(f"{folder}{os.sep}{session}")):
                found.append((session, files))
        for path in flat:
            found.append((self._header_cache.of(path).session or "unknown", [path]))
        return found

    def _own_folder_and(self, others: Iterable[str], transcript: str) -> list[str]:
        """Return the transcript's folder, then the others. A transcript that was copied elsewhere has no others."""
        own = os.path.dirname(transcript)
        if Path(own).parent != projects_folder(self._claude_dir):
            return [own]
        return [own, *(folder for folder in others if not os.path.samefile(folder, own))]

    def _pane_transcripts(self, transcript: str, teammates: Mapping[str, float]) -> dict[str, str]:
        """Return each teammate's transcript. A later session can use the same names, so the nearest in time wins."""
        candidates = []
        for path in self.neighbours(transcript):
            header = self._header_cache.of(path)
            if header.teammate in teammates:
                delay = abs(header.at - teammates[header.teammate])
                if delay <= _LONGEST_PANE_DELAY_SECONDS:
                    candidates.append((delay, header.teammate, path))
        farthest_first = sorted(candidates, reverse=True)
        return {teammate: path for _, teammate, path in farthest_first}

    def _find_by_id(self, name: str) -> str:
        matches = _starting_with(name, _mains_in(project_folders(self._claude_dir)))
        if not matches:
            # This slower search also finds the sessions of which only subagents are left.
            matches = _starting_with(name, self.sessions())
        if exact := [path for path in matches if session_id(path) == name]:
            matches = exact
        ids = sorted({session_id(path) for path in matches})
        place = projects_folder(self._claude_dir)
        if not ids:
            raise NoSuchSession(f"no session starts with {name!r} in {place}")
        if len(ids) > 1:
            shown = ", ".join(ids[:_MOST_IDS_SHOWN])
            if len(ids) > _MOST_IDS_SHOWN:
                shown += ", …"
            raise NoSuchSession(f"{len(ids)} sessions start with {name!r} in {place}: {shown}")
        return _largest(matches)

    def _find_by_path(self, path: str) -> str:
        if os.path.exists(path):
            if not os.path.isfile(path):
                raise NoSuchSession(f"no transcript at {path}: not a file")
        elif path not in self.sessions({session_id(path)}):
            raise NoSuchSession(f"no transcript at {path}: no such file")
        if not is_transcript(path):
            raise NoSuchSession(f"{path} is no transcript: those end in {TRANSCRIPT_SUFFIX}")
        if os.path.basename(path).startswith(AGENT_FILE_PREFIX):
            session = self._header_cache.of(path).session or "its session"
            raise NoSuchSession(f"{path} is one subagent's transcript: name {session} instead")
        return path


def _mains_in(folders: Iterable[str]) -> list[str]:
    return [path for folder in folders for path in list_folder(folder).mains]


def _starting_with(start: str, transcripts: Iterable[str]) -> list[str]:
    return [path for path in transcripts if session_id(path).lower().startswith(start.lower())]


def _holds_session(folder: str, session: str) -> bool:
    stem = os.path.join(folder, session)
    return os.path.exists(stem) or os.path.exists(transcript_path(stem))


def _missing_transcript(folder: str, session: str) -> str:
    """Return where the main transcript would lie. The id can come from a row, so it is made a safe name."""
    name = transcript_path(os.path.basename(session)).replace("\0", "")
    return os.path.join(folder, name)


def _largest(transcripts: list[str]) -> str:
    """Choose the path that names a session which has main transcripts under several projects."""
    if len(transcripts) == 1:
        return transcripts[0]
    return max(transcripts, key=lambda path: os.path.getsize(path) if os.path.isfile(path) else 0)
