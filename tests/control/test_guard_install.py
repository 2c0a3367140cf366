"""`guard install` and `guard uninstall`."""

import json
import os
import subprocess

import pytest
from click.testing import CliRunner

from agenttop.cli.group import agenttop
from agenttop.model.guard import Guard

SETTINGS = ".claude/settings.local.json"
RELEASED = "'/opt/old env/bin/python' -P -m agenttop guard --allowlists --max-cost 2.5"


def hooks(*commands, matcher="Agent|Task"):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command} for command in commands]}
    return {"hooks": {"PreToolUse": [group]}}


def commands(path):
    groups = json.loads(path.read_text(encoding="utf-8-sig")).get("hooks", {}).get("PreToolUse", [])
    return [" ".join([hook["command"], *hook.get("args", [])]) for group in groups for hook in group["hooks"]]


def run_in(folder, monkeypatch, *words):
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(folder)
    return CliRunner().invoke(agenttop, ["guard", *words], catch_exceptions=False)


def lists_are_enforced(stage, folder):
    stage.project = folder
    stage.define("lead", tools="Agent(Explore)")
    return "allowlist-not-enforced" not in [finding["rule"] for finding in stage.json("lint")["findings"]]


def test_install_and_uninstall_keep_everything_else_and_can_be_repeated(stage):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "say café"}]}
    original = (
        json.dumps({"z": 1, "hooks": {"PreToolUse": [theirs]}, "a": [2**70]}, indent=4, ensure_ascii=False) + "\n"
    )
    path = stage.write(SETTINGS, original.replace("\n", "\r\n"))
    path.chmod(0o640)
    assert "+" in stage.run("guard", "install", "--max-agents", "9").stdout
    stage.run("guard", "install", "--allowlists", "--max-cost", "2.50")
    assert stage.catalog().settings.guards == (Guard(allowlists=True, max_cost=2.5),)
    assert "no change" in stage.run("guard", "install", "--allowlists", "--max-cost", "2.5").stdout
    for _ in range(2):
        assert stage.run("guard", "uninstall").exit_code == 0
    assert path.read_bytes().decode() == original.replace("\n", "\r\n")
    assert (os.name == "nt" or path.stat().st_mode & 0o777 == 0o640, os.listdir(path.parent)) == (True, [path.name])


def test_the_installed_command_runs(stage):
    stage.write("agenttop.py", "raise SystemExit(2)")
    stage.run("guard", "install", "--max-agents", "0")
    (group,) = json.loads((stage.project / SETTINGS).read_text())["hooks"]["PreToolUse"]
    stage.script.play()
    event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), "tool_name": "Agent"}
    (hook,) = group["hooks"]
    stdin = json.dumps(event)
    shell = os.name != "nt"
    command = hook["command"] if shell else [hook["command"], *hook["args"]]
    assert "deny" in subprocess.check_output(command, shell=shell, input=stdin, cwd=stage.project, text=True)


@pytest.mark.parametrize(
    "text", [b"{,}", b"[]", b'{"hooks": []}', b'{"a": 1, "a": 2}', b'{"a": "\xe9"}', b"// x\n{}", b'{"a": NaN}']
)
def test_install_refuses_a_file_that_it_cannot_parse(stage, text):
    path = stage.write(SETTINGS, text)
    result = stage.run("guard", "install", "--allowlists")
    assert (result.exit_code, path.read_bytes(), "left as it is" in result.stderr) == (1, text, True)


def test_nothing_is_written_unasked(stage):
    assert (stage.run("guard", "status").exit_code, stage.run("guard", "uninstall").exit_code) == (0, 0)
    assert not (stage.project / ".claude").exists()


def test_lint_points_here_until_the_lists_are_enforced(stage):
    stage.define("lead", tools="Agent(Explore)")
    stage.run("guard", "install", "--max-depth", "2")
    assert "guard install --allowlists" in stage.run("lint").stdout
    stage.run("guard", "install", "--allowlists")
    assert "allowlist-not-enforced" not in stage.run("lint").stdout
    stage.write(".claude/settings.json", {"disableAllHooks": True})
    assert "allowlist-not-enforced" in stage.run("lint").stdout


def test_outside_git_it_goes_in_the_starting_folder(stage, monkeypatch):
    stage.write("acme/CLAUDE.md", "# Acme", stage.home)
    package = stage.home / "acme/pkg"
    assert run_in(package, monkeypatch, "install", "--allowlists").exit_code == 0
    assert ((package / SETTINGS).exists(), (package.parent / SETTINGS).exists()) == (True, False)
    assert lists_are_enforced(stage, package)


def test_in_a_subfolder_with_settings_of_its_own_it_goes_in_the_root_and_is_in_force(stage, monkeypatch):
    root = stage.project
    package = stage.project / "pkg"
    stage.write(".claude/settings.json", {"model": "opus"}, package)
    narrower = stage.write(SETTINGS, hooks(RELEASED), package)
    run_in(package, monkeypatch, "install", "--allowlists")
    assert (len(commands(root / SETTINGS)), commands(narrower)) == (1, [])
    assert lists_are_enforced(stage, package)
    stage.run("guard", "uninstall")
    assert not lists_are_enforced(stage, package)


def test_in_a_worktree_it_goes_in_the_main_checkout(stage, monkeypatch):
    main = stage.project
    stage.write(".git/worktrees/fix/commondir", "../..\n")
    stage.write("fix/.git", f"gitdir: {main / '.git/worktrees/fix'}\n", stage.home)
    run_in(stage.home / "fix/pkg", monkeypatch, "install", "--allowlists")
    assert len(commands(main / SETTINGS)) == 1
    assert lists_are_enforced(stage, stage.home / "fix/pkg")


@pytest.mark.parametrize(
    ("file", "key"),
    [
        (".claude/settings.json", "disableAllHooks"),
        ("shop/.claude/settings.json", "disableAllHooks"),
        ("shop/.claude/settings.local.json", "disableAllHooks"),
        ("managed/managed-settings.d/hooks.json", "disableAllHooks"),
        ("managed/managed-settings.json", "allowManagedHooksOnly"),
    ],
)
def test_with_hooks_off_it_says_that_the_guard_does_not_hold(stage, file, key):
    path = stage.write(file, {key: True}, stage.home)
    for _ in range(2):
        result = stage.run("guard", "install", "--allowlists")
        assert (result.exit_code, "holds" in result.output) == (1, False)
        assert f"does not hold: {key} in {path}" in result.stderr


def test_a_project_can_turn_hooks_on_again_and_cannot_turn_managed_ones_off(stage):
    stage.write("settings.json", {"disableAllHooks": True}, stage.config)
    stage.write(".claude/settings.json", {"disableAllHooks": False})
    assert stage.run("guard", "install", "--max-depth", "2").exit_code == 0
    stage.write(".claude/settings.json", {"disableAllHooks": True})
    stage.write("managed/managed-settings.json", hooks(RELEASED), stage.home)
    assert lists_are_enforced(stage, stage.project)


@pytest.mark.parametrize(
    "theirs",
    [
        "./audit.sh; agenttop guard --max-depth 1",
        "agenttop guard --max-depth 1",
        f"./audit.sh && {RELEASED}",
        f"{RELEASED} | tee log",
        f"{RELEASED} --project /elsewhere",
        f"DEBUG=1 {RELEASED}",
        "$VENV/bin/python -P -m agenttop guard --allowlists",
        "echo it's agenttop guard",
    ],
)
def test_only_our_own_hook_is_replaced_or_removed(stage, theirs):
    path = stage.write(SETTINGS, hooks(RELEASED, theirs, RELEASED))
    stage.run("guard", "install", "--max-agents", "7")
    assert [each.endswith("guard --max-agents 7") or each for each in commands(path)] == [theirs, True]
    stage.run("guard", "uninstall")
    assert json.loads(path.read_text()) == hooks(theirs)


def test_uninstall_tells_of_a_guard_that_stays(stage):
    stage.write(SETTINGS, hooks("./audit.sh; agenttop guard --max-depth 1"))
    assert "left as it is: --max-depth 1" in stage.run("guard", "uninstall").stdout


def test_our_hook_under_another_matcher_is_moved(stage):
    path = stage.write(SETTINGS, hooks(RELEASED, matcher="Bash"))
    assert stage.run("guard", "install", "--allowlists").exit_code == 0
    assert len(commands(path)) == 1


@pytest.mark.parametrize(
    "text",
    [
        '{"env":{"KEY":"s3cret"},"n":1.50}',
        '{\n\t"allow": ["a",  "b"],\n\n\t"env" : {"KEY": "s3cret \\u00e9\\/ ]}"}\n}',
        '\ufeff{\r\n   "hooks": {\r\n      "Stop": []\r\n   },\r\n   "env": {"KEY": "s3cret"}\r\n}\r\n\r\n',
        '{\n  "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "log s3cret"}]}]}\n}\n',
        "{}\n",
    ],
)
def test_every_other_byte_is_kept_and_none_is_printed(stage, text):
    path = stage.write(SETTINGS, text)
    results = [stage.run("guard", "install", "--max-depth", depth) for depth in "12"]
    assert commands(path)[-1].endswith("--max-depth 2")
    results.append(stage.run("guard", "uninstall"))
    assert path.read_bytes().decode() == text
    assert [(result.exit_code, "s3cret" in result.output) for result in results] == [(0, False)] * 3


@pytest.mark.parametrize("indent", [2, 4, "\t"])
@pytest.mark.parametrize("settings", [{"a": 1}, {"hooks": {}}, {"hooks": {"PreToolUse": []}}, hooks("true")])
def test_the_hook_is_indented_like_the_file(stage, settings, indent):
    path = stage.write(SETTINGS, json.dumps(settings, indent=indent))
    stage.run("guard", "install", "--allowlists")
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=indent)


def test_the_released_hook_is_in_force_and_is_known_not_to_stop(stage):
    path = stage.write(SETTINGS, hooks(RELEASED))
    (found,) = stage.json("guard", "status")["guards"]
    assert (found["path"], found["max_cost"], found["stops"]) == (str(path), 2.5, False)
    assert "agenttop guard install --allowlists --max-cost 2.5" in stage.run("guard", "status").stdout
    stage.run("guard", "install", "--allowlists", "--max-cost", "2.5")
    assert [each["stops"] for each in stage.json("guard", "status")["guards"]] == [True]


def test_a_shared_hook_has_no_path_of_this_machine(stage):
    stage.run("guard", "install", "--shared", "--max-branch-cost", "2")
    path = stage.project / ".claude/settings.json"
    assert (commands(path), "/" in path.read_text()) == (["agenttop-guard --max-branch-cost 2"], False)
    assert "left as it is" in stage.run("guard", "uninstall").stdout
    stage.run("guard", "uninstall", "--shared")
    assert json.loads(path.read_text()) == {}


def test_status_says_that_a_shared_hook_is_not_on_the_path(stage, monkeypatch):
    monkeypatch.setenv("PATH", str(stage.home))
    stage.run("guard", "install")
    assert "PATH" not in stage.run("guard", "status").stdout
    stage.run("guard", "install", "--shared")
    assert "on the PATH, and here it is not" in stage.run("guard", "status").stdout
