"""What differs on Windows. All that can be tried on another system is."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import tomllib
from base64 import b64decode
from pathlib import Path

import pytest
from helpers import IS_WINE, START

from agenttop.claude.layout import resume_command
from agenttop.control.state import folder as state
from agenttop.model.guard import Guard
from agenttop.model.paths import within
from agenttop.sessions.repository import SessionRepository
from agenttop.tui.external import editor_command
from agenttop.tui.windows_command import windows_command

CHECKOUT = Path(__file__).parents[2]
SETTINGS = ".claude/settings.local.json"
PYTHONS = ["C:/py/python.exe", "C:/Program Files/$é (x86)/python.exe", "c:/Users/O'Brien/python.exe", "//host/a b/py"]
POWERSHELL = shutil.which("powershell") or shutil.which("pwsh")
# Prints the words of each command, in a form that no code page can change.
PARSE = """
$tree = [Management.Automation.Language.Parser]::ParseInput($env:LINE, [ref]$null, [ref]$null)
$tree.EndBlock.Statements.PipelineElements.CommandElements | ForEach-Object {
    $word = if ($_.ParameterName) { $_.Extent.Text } elseif ($_.NestedExpressions) { 'expanded' } else { $_.Value }
    [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($word))
}
"""
windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def installed(stage, monkeypatch, python, *words):
    monkeypatch.setattr(sys, "executable", python)
    assert stage.run(*words).exit_code == 0
    return json.loads((stage.project / SETTINGS).read_bytes())


@pytest.mark.parametrize("python", PYTHONS)
def test_the_hook_needs_no_shell(stage, monkeypatch, python):
    for limit in "12":
        monkeypatch.setattr(sys, "executable", python)
        result = stage.run("guard", "install", "--max-depth", limit)
        assert "does not hold" in result.stderr  # The hook is written, but there is no such Python to try it with.
    settings = json.loads((stage.project / SETTINGS).read_bytes())
    ((hook,),) = (group["hooks"] for group in settings["hooks"]["PreToolUse"])
    assert (hook["command"], hook["args"]) == (python, ["-P", "-m", "agenttop", "guard", "--max-depth", "2"])
    assert stage.catalog().settings.guards == (Guard(max_depth=2),)
    assert installed(stage, monkeypatch, python, "guard", "uninstall") == {}


@pytest.mark.parametrize("python", PYTHONS)
def test_the_status_line_parses_in_bash_and_is_known_as_ours(stage, monkeypatch, python):
    command = installed(stage, monkeypatch, python, "statusline", "install")["statusLine"]["command"]
    assert (shlex.split(command), command[:3]) == ([python, "-P", "-m", "agenttop", "statusline"], python[:3])
    assert installed(stage, monkeypatch, python, "statusline", "uninstall") == {}


@pytest.mark.skipif(IS_WINE or not POWERSHELL, reason="needs PowerShell")
def test_the_status_line_and_the_resume_command_parse_in_powershell(stage, monkeypatch):
    lines, words = [], []
    for python in PYTHONS:
        lines.append(installed(stage, monkeypatch, python, "statusline", "install")["statusLine"]["command"])
        lines.append(resume_command("ab-12", python.replace("/", "\\")))
        words += [python, "-P", "-m", "agenttop", "statusline", "cd", python, "claude", "--resume", "ab-12"]
    command, env = [POWERSHELL, "-NoProfile", "-Command", PARSE], os.environ | {"LINE": "\n".join(lines)}
    assert [b64decode(word).decode() for word in subprocess.check_output(command, env=env).split()] == words


def test_a_status_line_that_no_quoting_suits_is_refused(stage, monkeypatch):
    monkeypatch.setattr(sys, "executable", "C:/O'Brien/$env/python.exe")
    result = stage.run("statusline", "install")
    assert (result.exit_code, "Git Bash and PowerShell" in result.stderr) == (1, True)
    assert not (stage.project / SETTINGS).exists()


@pytest.mark.parametrize(
    ("folder", "command"),
    [
        ("/my shop", "cd '/my shop' && claude --resume ab-12"),
        ("c:\\shop", "cd c:/shop; claude --resume ab-12"),
        ("C:\\my $shop", "cd 'C:/my $shop'; claude --resume ab-12"),
        ("C:\\Al’s shop", 'cd "C:/Al’s shop"; claude --resume ab-12'),
        ("C:\\Al's $(shop)", "claude --resume"),
    ],
)
def test_the_resume_command_suits_the_sessions_system(folder, command):
    assert resume_command("ab-12", folder) == command


@windows
@pytest.mark.parametrize("spell", [lambda path: path[0].lower() + path[1:], str.upper], ids=["drive", "all"])
def test_a_project_is_one_in_any_case(stage, spell):
    other, main = stage.session("From VS Code.", start=START + 60, seed=1, project=Path(spell(str(stage.project))))
    main.answer("Done.")
    stage.main.answer("Done.")
    other.play()  # The folder keeps the first spelling.
    stage.script.play()
    found = SessionRepository(stage.world()).project().transcripts()
    assert sorted(Path(path).stem for path in found) == sorted([other.session, stage.script.session])
    assert len(stage.json("usage", "--all", "--by", "project")["rows"]) == 1


def test_a_file_is_inside_its_folder_in_any_case_only_on_windows():
    assert (within("C:\\Shop", "c:\\shop\\a\\B"), within("/Shop", "/shop/A.py")) == ("a/B", "/shop/A.py")


@pytest.fixture
def code(stage, monkeypatch):
    """As VS Code installs it, beside a script for Git Bash. The project has one of that name too."""
    stage.write("VS Code/code", "#!/bin/sh\n", stage.home)
    stage.write("code.cmd", "@echo the project's\r\n")
    monkeypatch.chdir(stage.project)
    show = f'@"{sys.executable}" -c "import json, sys; print(json.dumps(sys.argv[1:]))" %*\r\n'
    path = stage.write("VS Code/code.cmd", show, stage.home)
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(path.parent), os.environ["PATH"]]))
    return path


@windows
@pytest.mark.parametrize("path", ["C:\\a b.md", "C:\\a&mkdir,made&.md", "C:\\(a)^b.md"])
def test_a_batch_file_gets_the_path_as_one_argument(stage, code, path):
    said = subprocess.check_output(windows_command(editor_command("code --wait", path, 4)), stdin=subprocess.DEVNULL)
    assert (json.loads(said), (stage.project / "made").exists()) == (["--wait", "--goto", f"{path}:4"], False)


@pytest.mark.parametrize("path", ["%PATH%.md", 'a"&b', "!a!.md", "a\nb"])
def test_a_path_that_a_batch_file_would_change_is_refused(stage, code, path):
    with pytest.raises(ValueError, match=r"code\.cmd is a batch file"):
        windows_command(editor_command("code", path, 4))
    program = stage.write("hx.exe", "", code.parent)
    assert windows_command(["hx", path]) == [str(program), path]


def test_a_state_file_is_replaced_while_another_reads_it(tmp_path):
    state.write(path := str(tmp_path / "state" / "file"), b"old")
    with open(path, "rb") as held:
        (timer := threading.Timer(0.1, held.close)).start()
        state.write(path, b"new")
        timer.join()
    assert state.read(path) == b"new"


@pytest.mark.skipif(IS_WINE, reason="Wine shows a symlink as the folder that it leads to")
def test_no_package_is_found_only_through_a_symlink():
    """Without symlinks, git writes each as a file that holds its target."""
    mapped = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["package-dir"]
    links = {
        f"agenttop.{path.name}": Path(path.readlink() if path.is_symlink() else path.read_text("utf-8")).name
        for path in (CHECKOUT / "agenttop").iterdir()
        if path.is_symlink() or (path.is_file() and "." not in path.name)
    }
    assert links and links.items() <= mapped.items()
