"""Lists the folders to watch while one session is on show."""

from __future__ import annotations

import os
from pathlib import Path

from agenttop.claude.layout import projects_folder, registry_folder, session_id, slug, subagents_folder
from agenttop.sessions.locator import SessionLocator
from agenttop.sessions.project import Project

# A repository can have hundreds of worktrees, and the system only so many watches. Scans find the rest.
_MOST_PROJECT_FOLDERS = 8


def agent_folders(locator: SessionLocator, transcript: str) -> tuple[str, ...]:
    """Return the folders in which the session's agents write, each ending in a separator."""
    stems = (os.path.join(folder, session_id(transcript)) for folder in locator.folders_of(transcript))
    return tuple(subagents_folder(stem) + os.sep for stem in stems)


def session_folders(project: Project, transcript: str | None) -> list[Path]:
    """Return the folders in which sessions begin, register and write their main transcripts."""
    claude_dir = project.world.claude_dir
    folders = [
        projects_folder(claude_dir),
        projects_folder(claude_dir) / slug(str(project.root)),
        registry_folder(claude_dir),
    ]
    folders += map(Path, project.session_folders()[:_MOST_PROJECT_FOLDERS])
    if transcript:
        folders.append(Path(transcript).parent)
    return folders
