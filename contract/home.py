"""A scratch home with one project in it, and agenttop as its user runs it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from contract.ledger import Reports
from contract.script import Scene


class Stuck(Exception):
    """The run could not be brought to its end."""


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / ".claude"

    @property
    def project(self) -> Path:
        return self.path / "lighthouse"

    @property
    def environment(self) -> dict[str, str]:
        """All of it: nothing is inherited but what Windows' Python needs to start."""
        homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(self.path))
        system = {"SYSTEMROOT": os.environ["SYSTEMROOT"], **homes} if os.name == "nt" else {"HOME": str(self.path)}
        return {**system, "PATH": os.defpath, "LANG": "C.UTF-8", "CLAUDE_CONFIG_DIR": str(self.config)}

    def furnish(self, scene: Scene) -> None:
        self.config.mkdir(parents=True)
        for name, text in scene.files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text, "utf-8")

    def commit(self) -> None:
        """Makes the project a git repository that holds its files."""
        author = ("-c", "user.name=Keeper", "-c", "user.email=keeper@example.com")
        self.run("git", "init")
        self.run("git", "add", ".")
        self.run("git", *author, "commit", "--message", "Open the logbook")

    def kinds_written(self) -> set[str]:
        """Returns the kinds of row and attachment in the transcripts, without the help of agenttop's reader."""
        kinds = set()
        for transcript in self.config.glob("projects/**/*.jsonl"):
            for line in transcript.read_bytes().splitlines():
                row = json.loads(line)
                kinds.add(row.get("attachment", row)["type"])
        return kinds

    def run(self, *command: str, **variables: str) -> str:
        """Raises Stuck, or subprocess.TimeoutExpired."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=90,
        )
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())[-400:]
            raise Stuck(f"`{' '.join(command)}` exited with {done.returncode}: {said}")
        return done.stdout

    def agenttop(self, *arguments: str) -> str:
        return self.run(sys.executable, "-m", "agenttop", *arguments)

    def reports(self) -> Reports:
        tree, profile = (json.loads(self.agenttop(command, "--json")) for command in ("tree", "profile"))
        return Reports(tree=tree, profile=profile)
