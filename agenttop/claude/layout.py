"""Where Claude Code keeps a project's sessions, and a session's files. It looks at names, and opens nothing."""

from __future__ import annotations

import os
import re
import unicodedata
from pathlib import Path

from agenttop.claude.file_names import PROJECTS_FOLDER, REGISTRY_FOLDER, TRANSCRIPT_SUFFIX
from agenttop.claude.shells import for_both_shells
from agenttop.model.agent import MAIN
from agenttop.model.paths import is_windows
from agenttop.model.record import Record

SIDE_QUESTIONS = ("aside_question-", "acompact-")  # Ids of agents whose files replay their parent.
MODEL_CALLS = "calls.jsonl.record"
SIDECAR = ".meta.json"

_IN_WORKTREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")
_SLUG_CHARS = 200
_SUBAGENT_FOLDER_DEPTH = 4


class ProjectListing(Record, frozen=True, kw_only=True):
    """What lies directly in a project's folder."""

    mains: list[str]
    flat: list[str]  # 2.0.x keeps subagents beside the main transcripts; their rows say whose they are.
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
    """The start of a project's folder name: a longer one is cut and given a hash."""
    text = unicodedata.normalize("NFC", folder)
    # JavaScript counts a character beyond the BMP as two.
    return re.sub(r"[^a-zA-Z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", text)[:_SLUG_CHARS]


def folders_up(folder: Path, home: Path) -> list[Path]:
    """The folder and its parents: up to the repository root, or with none to just below the home folder."""
    chain = [folder]
    for parent in folder.parents:
        if os.path.exists(chain[-1] / ".git") or home in (parent, folder) or parent == parent.parent:
            break
        chain.append(parent)
    return chain


def project_root(config: Path, folder: Path, home: Path) -> Path:
    chain = folders_up(folder, home)
    if os.path.exists(chain[-1] / ".git"):
        return chain[-1]
    for each in chain:
        if any(map(os.path.exists, (each / ".claude", each / "CLAUDE.md", config / "projects" / slug(str(each))))):
            return each
    return folder


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def project_folders(config: Path) -> list[str]:
    """A folder with several names comes once."""
    found = sorted(entries(config / "projects"), key=lambda entry: (entry.is_symlink(), entry.name))
    real = os.path.realpath(config / "projects")
    by_target: dict[str, str] = {}
    for entry in found:
        if not entry.is_symlink() and entry.is_dir():
            by_target[os.path.join(real, entry.name)] = entry.path
        elif os.path.isdir(entry):
            by_target.setdefault(os.path.realpath(entry), entry.path)
    return sorted(by_target.values())


def checkout_of(folder: str) -> str:
    """Equal for a project's folder and those of the worktrees that Claude Code makes in it."""
    return os.path.normcase(_name(folder)).partition("--claude-worktrees-")[0]


def list_folder(path: str) -> ProjectListing:
    folder = ProjectListing(mains=[], flat=[], nested=[])
    for entry in entries(path):
        name = entry.name
        if not name.endswith(".jsonl"):
            folder.nested.append(name)
        elif name.startswith("agent-"):
            folder.flat.append(entry.path)
        elif ".orphaned-" not in name and ".superseded-" not in name:
            folder.mains.append(entry.path)
    return folder


def session_id(transcript: str) -> str:
    return _name(transcript).removesuffix(".jsonl")


def resume_command(session: str, folder: str | None) -> str:
    """Claude Code finds a session only from the folder where it began."""
    import shlex

    resume = ["claude", "--resume", session]
    if folder and is_windows(folder):
        try:  # The PowerShell that comes with Windows has no &&.
            return "; ".join(map(for_both_shells, (["cd", folder.replace("\\", "/")], resume)))
        except ValueError:
            return "claude --resume"
    return (f"cd {shlex.quote(folder)} && " if folder else "") + shlex.join(resume)


def agent_of(path: str) -> str:
    name = _name(path)
    return name.removeprefix("agent-").partition(".")[0] if name.startswith("agent-") else MAIN


def name_in_pane(agent: str) -> str:
    """The id of a teammate in a pane of its own is `NAME@TEAM`. Empty for any other agent."""
    return agent.partition("@")[0] if "@" in agent else ""


def is_subagent_file(path: str) -> bool:
    name = _name(path)
    return (name.startswith("agent-") and name.endswith((".jsonl", SIDECAR))) or name == MODEL_CALLS


def subagents_folder(transcript: str) -> str:
    return f"{transcript.removesuffix('.jsonl')}{os.sep}subagents"


def subagent_files(folder: str, depth: int = 0) -> list[str]:
    """Transcripts and sidecars, those of workflows included."""
    found = []
    for entry in entries(folder):
        if is_subagent_file(entry.name):
            found.append(entry.path)
        elif depth < _SUBAGENT_FOLDER_DEPTH and entry.is_dir(follow_symlinks=False):
            found += subagent_files(entry.path, depth + 1)
    return found


def workflow_run(path: str) -> str:
    parts = path.rsplit(os.sep, 3)
    return parts[2] if len(parts) == 4 and parts[1] == "workflows" and parts[2] != "subagents" else ""


def _name(path: str) -> str:
    return path.rpartition(os.sep)[2]
