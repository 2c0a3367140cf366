"""The demo's project has these agent types, each with the set-up that it is given."""

from __future__ import annotations

import re
from pathlib import Path

from agenttop.claude.tools import HAND_BACK_TOOL
from agenttop.demo.setup import SimulatedSetup
from agenttop.demo.setup_text import filler

SETTINGS = "1\tdatabase:\n2\t  host: db.internal\n3\t  pool: 20\n4\tgateway:\n5\t  timeout: 5\n6\t  retries: 2\n"

_NEVER_USED = "Write, Glob, NotebookEdit, Skill, WebFetch, WebSearch"
_DEFINITIONS = {
    "incident-lead": (
        "opus",
        "Agent(investigator, load-tester), Read, Bash",
        "Splits an incident into suspects and names the cause.",
    ),
    "investigator": (
        "sonnet",
        f"Agent(log-searcher, code-reader), Read, Bash, Edit, {_NEVER_USED}",
        "Clears or confirms one suspect.",
    ),
    "load-tester": ("haiku", "Bash", "Replays recorded traffic on staging."),
    "log-searcher": ("haiku", "Grep, Read", "Finds the log lines that answer one question."),
    "code-reader": ("sonnet", "Read, Grep, Glob", "Explains what one piece of code does."),
    "release-notes": ("haiku", "Read, Write", "Drafts release notes from merged changes."),
}
_MAIN_TOOLS = f"Agent, Read, Bash, Edit, Grep, {_NEVER_USED}"
_CLAUDE_MD = f"# Shop\n\nAn order service in Python, on PostgreSQL.\n\n{filler(4000)}\n"


def furnish(project: Path) -> None:
    """Write the project's CLAUDE.md and agent definitions."""
    agents = project / ".claude" / "agents"
    agents.mkdir(parents=True)
    (project / "CLAUDE.md").write_text(_CLAUDE_MD, encoding="utf-8")
    for name, (model, tools, job) in _DEFINITIONS.items():
        head = f"name: {name}\ndescription: {job}\ntools: {tools}\nmodel: {model}"
        (agents / f"{name}.md").write_text(f"---\n{head}\n---\n\n{job} Report what you found, with its evidence.\n")


def setups() -> dict[str, SimulatedSetup]:
    """Return each type's set-up. In auto mode every subagent also has the tool that hands back."""
    return {"main": _setup(_MAIN_TOOLS, filler(6000))} | {
        name: _setup(f"{tools}, {HAND_BACK_TOOL}", f"{job}\n\n{filler(1700)}")
        for name, (_, tools, job) in _DEFINITIONS.items()
    }


def _setup(tools: str, system: str) -> SimulatedSetup:
    names = re.sub(r"\(.*?\)", "", tools).split(", ")
    return SimulatedSetup(tools=tuple(sorted(names)), system=system, instructions=_CLAUDE_MD)
