"""This module knows where Claude Code keeps a project's sessions and their files.

It looks at names, and opens nothing.
"""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path

from agenttop.claude.file_names import (
    AGENT_FILE_PREFIX,
    INSTRUCTIONS_FILE,
    PROJECTS_FOLDER,
    REGISTRY_FOLDER,
    SETTINGS_FOLDER,
    TRANSCRIPT_SUFFIX,
)
from agenttop.claude.shells import for_both_shells
from agenttop.model.agent import MAIN
from agenttop.model.paths import is_windows
from agenttop.model.record import Record

SIDE_QUESTIONS = ("aside_question-", "acompact-")  # Agents whose ids start so have files that replay their parent.
MODEL_CALLS = "calls.jsonl.record"
SIDECAR = ".meta.json"  # This file lies beside a subagent's transcript, and says how it was spawned.

_IN_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")
_SLUG_CHARS = 200
_SUBAGENT_FOLDER_DEPTH = 4


class ProjectListing(Record, frozen=True, kw_only=True):
    """This is what lies directly in a project's folder."""

    mains: list[str]  # The main transcripts.
    flat: list[str]  # Release 2.0 keeps subagents beside the main transcripts. Their rows say whose they are.
    nested: list[str]  # The names of the sessions that have a folder.


def projects_folder(config: Path) -> Path:
    """Return the folder that holds a folder of transcripts for each project."""
    return config / PROJECTS_FOLDER


def registry_folder(config: Path) -> Path:
    """Return the folder in which each running Claude Code registers."""
    return config / REGISTRY_FOLDER


def is_transcript(path: str) -> bool:
    return path.endswith(TRANSCRIPT_SUFFIX)


def transcript_path(stem: str) -> str:
    """Return the main transcript for a session's id, or for its folder."""
    return stem + TRANSCRIPT_SUFFIX


def session_folder(transcript: str) -> str:
    """Return the folder beside a main transcript that holds the session's other files."""
    return transcript.removesuffix(TRANSCRIPT_SUFFIX)


def outside_worktree(folder: str) -> str:
    """Return the checkout if the folder is in a worktree that Claude Code made, since it deletes those when done."""
    return _IN_WORKTREE.sub("", folder)


def slug(folder: str) -> str:
    """Return the start of the name that Claude Code gives a project's folder. A longer one is cut and given a hash."""
    text = unicodedata.normalize("NFC", folder)
    return re.sub(r"[^a-zA-Z0-9]", _dashes, text)[:_SLUG_CHARS]


def _dashes(character: re.Match[str]) -> str:
    """JavaScript counts a character beyond the Basic Multilingual Plane as two."""
    return "--" if ord(character[0]) > 0xFFFF else "-"


def folders_up(folder: Path, home: Path) -> list[Path]:
    """Return the folder and its parents, up to the repository's root, or with none to just below the home folder."""
    chain = [folder]
    for parent in folder.parents:
        if os.path.exists(chain[-1] / ".git") or home in (parent, folder) or parent == parent.parent:
            break
        chain.append(parent)
    return chain


def project_root(config: Path, folder: Path, home: Path) -> Path:
    """Return the repository's root, or else the nearest folder upwards that shows signs of Claude Code."""
    chain = folders_up(folder, home)
    if os.path.exists(chain[-1] / ".git"):
        return chain[-1]
    for place in chain:
        signs = (place / SETTINGS_FOLDER, place / INSTRUCTIONS_FILE, projects_folder(config) / slug(str(place)))
        if any(map(os.path.exists, signs)):
            return place
    return folder


def folder_entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """List a folder. One that cannot be read is empty."""
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def project_folders(config: Path) -> list[str]:
    """Return the folders of all projects. A folder that links give several names comes once."""
    found = sorted(folder_entries(projects_folder(config)), key=lambda entry: (entry.is_symlink(), entry.name))
    real = os.path.realpath(projects_folder(config))
    by_target: dict[str, str] = {}
    for entry in found:
        if not entry.is_symlink() and entry.is_dir():
            by_target[os.path.join(real, entry.name)] = entry.path
        elif os.path.isdir(entry):
            by_target.setdefault(os.path.realpath(entry), entry.path)
    return sorted(by_target.values())


def checkout_of(folder: str) -> str:
    """Return a key that is equal for a project's folder and those of the worktrees that Claude Code makes in it."""
    return os.path.normcase(_name(folder)).partition("--claude-worktrees-")[0]


def list_folder(path: str) -> ProjectListing:
    folder = ProjectListing(mains=[], flat=[], nested=[])
    for entry in folder_entries(path):
        name = entry.name
        if not name.endswith(TRANSCRIPT_SUFFIX):
            folder.nested.append(name)
        elif name.startswith(AGENT_FILE_PREFIX):
            folder.flat.append(entry.path)
        elif ".orphaned-" not in name and ".superseded-" not in name:
            folder.mains.append(entry.path)
    return folder


def session_id(transcript: str) -> str:
    return _name(transcript).removesuffix(TRANSCRIPT_SUFFIX)


def resume_command(session: str, folder: str | None) -> str:
    """Return a shell command that resumes a session. Claude Code finds it only from the folder where it began."""
    import shlex

    resume = ["claude", "--resume", session]
    if not folder:
        return shlex.join(resume)
    if is_windows(folder):
        try:  # The PowerShell that comes with Windows has no &&.
            return "; ".join(map(for_both_shells, (["cd", folder.replace("\\", "/")], resume)))
        except ValueError:
            return "claude --resume"
    return f"cd {shlex.quote(folder)} && {shlex.join(resume)}"


def agent_of(path: str) -> str:
    """Return the id of the agent that a transcript or a sidecar belongs to."""
    name = _name(path)
    if not name.startswith(AGENT_FILE_PREFIX):
        return MAIN
    return name.removeprefix(AGENT_FILE_PREFIX).partition(".")[0]


def name_in_pane(agent: str) -> str:
    """Return the name of a teammate in a pane of its own, whose id is `NAME@TEAM`. Any other agent has none."""
    return agent.partition("@")[0] if "@" in agent else ""


def is_subagent_file(path: str) -> bool:
    name = _name(path)
    if name == MODEL_CALLS:
        return True
    return name.startswith(AGENT_FILE_PREFIX) and name.endswith((TRANSCRIPT_SUFFIX, SIDECAR))


def subagents_folder(transcript: str) -> str:
    return f"{session_folder(transcript)}{os.sep}subagents"


def subagent_files(folder: str, depth: int = 0) -> list[str]:
    """Return the transcripts and sidecars in a folder of subagents, those of workflows included."""
    found = []
    for entry in folder_entries(folder):
        if is_subagent_file(entry.name):
            found.append(entry.path)
        elif depth < _SUBAGENT_FOLDER_DEPTH and entry.is_dir(follow_symlinks=False):
            found += subagent_files(entry.path, depth + 1)
    return found


def workflow_run(path: str) -> str:
    """Return the run's id for a file in `workflows/RUN/`, and else an empty text."""
    match path.rsplit(os.sep, 3):
        case [_, "workflows", run, _] if run != "subagents":
            return run
        case _:
            return ""


def _name(path: str) -> str:
    """Return a path's last part. This is faster than `os.path.basename`, and runs for every file."""
    return path.rpartition(os.sep)[2]
