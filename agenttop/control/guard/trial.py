"""Runs an installed hook once, on a made-up spawn that it has to refuse."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agenttop.claude.file_names import PROJECTS_FOLDER, TRANSCRIPT_SUFFIX
from agenttop.claude.tools import AGENT_TOOL
from agenttop.control.guard.deadline import PATIENCE_SECONDS
from agenttop.control.install.caches import is_in_a_cache
from agenttop.control.install.entries import limits_in
from agenttop.control.install.settings_file import plain_words
from agenttop.model.record import Record
from agenttop.model.types import Hook

_PYTHON = re.compile(r"(python|pypy)[\d.]*[tw]?(\.exe)?", re.IGNORECASE)
_MOST_ERROR_CHARS = 200


class Trial(Record, frozen=True):
    """A trial says whether a hook runs, and how that is known."""

    runs: bool | None  # None if the hook was not tried.
    account: str  # What was seen, as the rest of a sentence that starts with "The hook".


def try_hook(hook: Hook, project: Path) -> Trial:
    """Run the hook once, unless its command may be a stranger's."""
    words = plain_words(hook.command) if hook.args is None else [hook.command, *hook.args]
    if hook.lost_program:
        return Trial(False, f"cannot run, since {hook.lost_program} has gone")
    # A project's settings may come from a stranger, and to ask for a status must not run their code.
    if limits_in(words) is None:
        return Trial(None, "was not tried, since `guard install` did not write its command")
    if not hook.needs_path and not _is_trusted_python(Path(words[0]), project):
        return Trial(None, f"was not tried, since {words[0]} is not a Python from outside the project")
    program = shutil.which(words[0], path=_lasting_path()) if hook.needs_path else words[0]
    if program is None:
        return Trial(False, f"runs only where `{words[0]}` is on the PATH, and here it is not")
    if fault := _fault_of([program, *words[1:]]):
        return Trial(False, f"cannot run: {program} {fault}")
    if is_in_a_cache(Path(program).parent):
        return Trial(True, f"ran here and refused a trial spawn, but {program} lies in a cache that gets pruned")
    return Trial(True, "ran here and refused a trial spawn")


def _is_trusted_python(program: Path, project: Path) -> bool:
    if program == Path(sys.executable):
        return True
    return bool(_PYTHON.fullmatch(program.name)) and not program.parent.resolve().is_relative_to(project)


def _lasting_path() -> str:
    """Return the PATH without what `uvx` put on it for this one command, which Claude Code will not have."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    return os.pathsep.join(folder for folder in folders if not is_in_a_cache(Path(folder)))


def _fault_of(command: list[str]) -> str | None:
    """Return what went wrong when the command was offered a spawn, or None if it refused that."""
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            result = _offer_a_spawn(command, Path(scratch))
    except subprocess.TimeoutExpired:
        return f"gave no answer in {PATIENCE_SECONDS} seconds"
    except OSError as error:
        return f"did not start: {error.strerror}"
    if not result.returncode and '"deny"' in result.stdout and "agenttop guard" in result.stdout:
        return None
    if result.returncode == 2:
        fault = "exited with 2, which makes Claude Code block every call and prompt"
    elif result.returncode:
        fault = f"exited with {result.returncode}"
    else:
        fault = "let a spawn through that it had to refuse"
    errors = result.stderr.strip().splitlines()
    return f"{fault} ({errors[-1][:_MOST_ERROR_CHARS]})" if errors else fault


def _offer_a_spawn(command: list[str], scratch: Path) -> subprocess.CompletedProcess[str]:
    """Run the hook with no room for a subagent. All that it reads or writes lies in the scratch folder."""
    transcript = scratch / "claude" / PROJECTS_FOLDER / "trial" / f"trial{TRANSCRIPT_SUFFIX}"
    transcript.parent.mkdir(parents=True)
    prompt = {"type": "user", "uuid": "1", "timestamp": "2025-01-01T00:00:00Z", "message": {"content": "A trial."}}
    transcript.write_text(json.dumps(prompt) + "\n")
    event = {
        "hook_event_name": "PreToolUse",
        "transcript_path": str(transcript),
        "cwd": str(scratch),
        "tool_name": AGENT_TOOL,
        "tool_use_id": "trial",
        "tool_input": {"subagent_type": "general-purpose"},
    }
    places = ("CLAUDE_PROJECT_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    return subprocess.run(
        [*command, "--max-agents", "0"],
        input=json.dumps(event),
        cwd=scratch,
        env=os.environ | dict.fromkeys(places, str(scratch)),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=PATIENCE_SECONDS,
        check=False,
    )
