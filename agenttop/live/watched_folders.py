"""Which folders to watch."""

from __future__ import annotations

import os
from pathlib import Path

from agenttop.claude.layout import projects_folder, registry_folder, session_id, slug, subagents_folder
from agenttop.sessions.locator import SessionLocator
from agenttop.sessions.project import Project

# A repository can have hundreds of worktrees, and the system only so many watches. Scans find the rest.
_MOST_PROJECT_FOLDERS = 8


def agent_folders(locator: SessionLocator, transcript: str) -> tuple[str, ...]:
    """Where the session's agents write, each ending in a separator."""
    stems = (os.path.join(folder, session_id(transcript)) for folder in locator.folders_of(transcript))
    return tuple(subagents_folder(stem) + os.sep for stem in stems)


def session_folders(project: Project, transcript: str | None) -> list[Path]:
    """Where sessions begin, register and write their main transcripts."""
    config = project.world.claude_dir
    return [
        projects_folder(config),
        projects_folder(config) / slug(str(project.root)),
        registry_folder(config),
        *map(Path, project.session_folders()[:_MOST_PROJECT_FOLDERS]),
        *([Path(transcript).parent] if transcript else []),
    ]
