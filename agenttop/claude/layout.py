"""Where Claude Code keeps a project's sessions, and a session's files."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agenttop.claude.tail import Tail
from agenttop.claude.values import Json, as_str, as_time
from agenttop.model.agent import MAIN

SIDE_QUESTIONS = ("aside_question-", "acompact-")  # Ids of agents whose files replay their parent.

_SLUG_CHARS = 200
_HEAD_BYTES = 1 << 20
_SUBAGENT_FOLDER_DEPTH = 4


class NoSuchSession(Exception):
    """The message names the cause and where we looked."""


class Head(NamedTuple):
    """What a transcript's first message says of it."""

    session: str = ""
    cwd: str = ""
    uuid: str = ""
    teammate: str = ""  # `NAME@TEAM`, for one in a pane of its own.
    at: float = 0.0


class Heads:
    """Remembers each file's head, which appends do not change."""

    def __init__(self) -> None:
        self._known: dict[str, Head] = {}

    def of(self, path: str) -> Head:
        if path not in self._known:
            with suppress(OSError):
                for _, row in Tail(path).read(_HEAD_BYTES):
                    if row.get("type") in ("user", "assistant"):
                        self._known[path] = _head(row)
                        break
        return self._known.get(path, Head())


def _head(row: Json) -> Head:
    session, cwd, uuid, name, team = (
        as_str(row.get(key)) for key in ("sessionId", "cwd", "uuid", "agentName", "teamName")
    )
    teammate = f"{name}@{team}" if name and team and name != "team-lead" else ""
    return Head(session, cwd, uuid, teammate, as_time(row.get("timestamp")) or 0.0)


def slug(folder: str) -> str:
    """The start of a project's folder name: a longer one is cut and given a hash."""
    text = unicodedata.normalize("NFC", folder)
    # JavaScript counts a character beyond the BMP as two.
    return re.sub(r"[^a-zA-Z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", text)[:_SLUG_CHARS]


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def project_folders(config: Path) -> list[str]:
    return sorted(entry.path for entry in entries(config / "projects") if os.path.isdir(entry))


def main_transcripts(folder: str) -> list[str]:
    return [
        entry.path
        for entry in entries(folder)
        if entry.name.endswith(".jsonl")
        and not entry.name.startswith("agent-")
        and ".orphaned-" not in entry.name
        and ".superseded-" not in entry.name
    ]


def flat_agents(folder: str) -> list[str]:
    """2.0.x keeps subagents beside the main transcripts; their rows say whose they are."""
    return [e.path for e in entries(folder) if e.name.startswith("agent-") and e.name.endswith(".jsonl")]


def session_id(transcript: str) -> str:
    return os.path.basename(transcript).removesuffix(".jsonl")


def agent_of(path: str) -> str:
    name = os.path.basename(path)
    return name.removeprefix("agent-").partition(".")[0] if name.startswith("agent-") else MAIN


def is_subagent_file(path: str) -> bool:
    name = path.rpartition(os.sep)[2]
    return name == "calls.jsonl.record" or (name.endswith((".jsonl", ".meta.json")) and name.startswith("agent-"))


def subagent_files(session_folder: str) -> Iterator[str]:
    """Transcripts and sidecars, those of workflows included."""
    folders = [(os.path.join(session_folder, "subagents"), 0)]
    while folders:
        folder, depth = folders.pop()
        for entry in entries(folder):
            if is_subagent_file(entry.name):
                yield entry.path
            elif depth < _SUBAGENT_FOLDER_DEPTH and entry.is_dir(follow_symlinks=False):
                folders.append((entry.path, depth + 1))


def session_folders(config: Path, transcript: str) -> list[str]:
    """With worktrees, a session's folder can lie under other projects too."""
    projects = {os.path.dirname(transcript), *project_folders(config)}
    candidates = (os.path.join(project, session_id(transcript)) for project in sorted(projects))
    return list({os.path.realpath(folder): folder for folder in candidates if os.path.isdir(folder)}.values())


def session_files(config: Path, transcript: str, heads: Heads) -> list[str]:
    session = session_id(transcript)
    flat = [path for path in flat_agents(os.path.dirname(transcript)) if heads.of(path).session == session]
    nested = [path for folder in session_folders(config, transcript) for path in subagent_files(folder)]
    projects = project_folders(config)
    pieces = (
        os.path.join(project, f"{session}.jsonl") for project in projects if os.path.dirname(transcript) in projects
    )
    return [transcript, *(path for path in pieces if path != transcript and os.path.isfile(path)), *flat, *nested]


def workflow_run(path: str) -> str:
    folder, run = os.path.split(os.path.dirname(path))
    return run if os.path.basename(folder) == "workflows" and run != "subagents" else ""


def find_session(config: Path, name: str) -> str:
    """The main transcript for an id, a unique start of one, or a path."""
    if name.endswith(".jsonl") or os.sep in name or "/" in name:
        path = os.path.abspath(os.path.expanduser(name))
        return path if not os.path.exists(path) and path in _headless(config) else _transcript_at(path)
    found = [path for folder in project_folders(config) for path in main_transcripts(folder)]
    found = [path for path in found if session_id(path).lower().startswith(name.lower())]
    found = found or [path for path in _headless(config) if session_id(path).lower().startswith(name.lower())]
    found = [path for path in found if session_id(path) == name] or found
    ids = sorted({session_id(path) for path in found})
    if not ids:
        raise NoSuchSession(f"no session starts with {name!r} in {config / 'projects'}")
    if len(ids) > 1:
        shown = ", ".join(ids[:3]) + (", …" if len(ids) > 3 else "")
        raise NoSuchSession(f"{len(ids)} sessions start with {name!r} in {config / 'projects'}: {shown}")
    return largest(found)


def _headless(config: Path) -> Iterator[str]:
    """Where the main transcripts of sessions that have agents' files would lie."""
    for folder in project_folders(config):
        yield from (f"{entry.path}.jsonl" for entry in entries(folder) if any(subagent_files(entry.path)))
        named = (os.path.basename(Heads().of(path).session or "unknown") for path in flat_agents(folder))
        yield from (os.path.join(folder, f"{session}.jsonl".replace("\0", "")) for session in named)


def largest(pieces: list[str]) -> str:
    """Of a session's main transcripts under several projects, the one that names it."""
    return (
        pieces[0] if len(pieces) == 1 else max(pieces, key=lambda path: os.path.isfile(path) and os.path.getsize(path))
    )


def _transcript_at(path: str) -> str:
    if not os.path.isfile(path):
        raise NoSuchSession(f"no transcript at {path}: {'not a file' if os.path.exists(path) else 'no such file'}")
    if not path.endswith(".jsonl"):
        raise NoSuchSession(f"{path} is no transcript: those end in .jsonl")
    if os.path.basename(path).startswith("agent-"):
        session = Heads().of(path).session or "its session"
        raise NoSuchSession(f"{path} is one subagent's transcript: name {session} instead")
    return path
