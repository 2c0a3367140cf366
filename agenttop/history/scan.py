"""Finds and reads every session of a project, or of all projects."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from agenttop.claude.locate import (
    Heads,
    entries,
    flat_agents,
    main_transcripts,
    project_folders,
    session_id,
    subagent_files,
)
from agenttop.history.inherit import counted_once
from agenttop.model.summary import Summary
from agenttop.world import World

Files = dict[str, list[str]]  # Each main transcript, with all the files of its session.


def find_sessions(world: World, everywhere: bool) -> Files:
    """Agents whose main transcript is gone cost money too, so with `everywhere` they make a session."""
    folders = project_folders(world.config)
    mains = (
        [path for folder in folders for path in main_transcripts(folder)]
        if everywhere
        else world.project().transcripts()
    )
    found: Files = {path: [path] for path in sorted(mains)}
    by_id = {session_id(path): files for path, files in found.items()}
    near, heads = {os.path.dirname(path) for path in found}, Heads()

    def add(folder: str, session: str, files: list[str]) -> None:
        if files and session not in by_id and everywhere:
            path = os.path.join(folder, f"{os.path.basename(session)}.jsonl".replace("\0", ""))
            by_id[session] = found.setdefault(path, [])
        by_id.get(session, []).extend(files)

    for folder in folders:
        for entry in entries(folder):
            if (everywhere or entry.name in by_id) and not entry.name.endswith(".jsonl"):
                add(folder, entry.name, list(subagent_files(entry.path)))
        for path in flat_agents(folder) if everywhere or folder in near else ():
            add(folder, heads.of(path).session or "unknown", [path])
    return found


def summaries(world: World, sessions: Files) -> Iterator[Summary]:
    """As they come. A branch still holds what it inherited."""
    for path, files in sessions.items():
        yield Summary.of(world.read(path, files=files))


def history(world: World, everywhere: bool, progress: Callable[[int, int], object] = lambda *_: None) -> list[Summary]:
    """Newest first, with each response counted once. Files that hold no message are no session."""
    sessions, read = find_sessions(world, everywhere), []
    for summary in summaries(world, sessions):
        read.append(summary)
        progress(len(read), len(sessions))
    return newest_first(counted_once(read, world.price))


def newest_first(read: list[Summary]) -> list[Summary]:
    return sorted((each for each in read if each.last_at or each.skipped), key=lambda s: (-(s.last_at or 0), s.path))
