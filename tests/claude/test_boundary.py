"""Only agenttop/claude spells out Claude Code's paths and tool names. The import contracts cannot see a string."""

import ast
import subprocess
import sys
from pathlib import Path

from agenttop.claude import file_names, layout, tools

ROOT = Path(__file__).parents[2]
# "sessions" and "agents" are missing, since they are also our own words in headings and in JSON.
CLAUDE_CODES_NAMES = {
    file_names.SETTINGS_FOLDER,
    file_names.PROJECTS_FOLDER,
    file_names.TRANSCRIPT_SUFFIX,
    layout.SIDECAR,
    "CLAUDE_CONFIG_DIR",
    "settings.json",
    "settings.local.json",
    *tools.KNOWN_TOOLS,
    *tools.SUCCESSORS,
}
# The model lies below agenttop/claude, and has to know that Task is Agent's earlier name.
ALLOWED = {("agenttop/model/types.py", "Agent"), ("agenttop/model/types.py", "Task")}


def names_spelt_in(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return {node.value for node in nodes if isinstance(node, ast.Constant)} & CLAUDE_CODES_NAMES


def test_no_other_package_spells_out_claude_codes_names():
    found = set()
    for package in ("agenttop", "tui", "widgets"):
        for path in (ROOT / package).rglob("*.py"):
            relative = path.relative_to(ROOT).as_posix()
            if not relative.startswith(("agenttop/claude/", "agenttop/demo/")):
                found |= {(relative, name) for name in names_spelt_in(path)}
    assert found == ALLOWED


def test_hooks_start_without_the_heavy_libraries():
    code = "import sys, agenttop.control.guard.hook, agenttop.control.statusline.line; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "agenttop.claude.file_names" in loaded
    assert not {"msgspec", "click", "rich"} & set(loaded)
