"""A guard that looks on and is off, and installers that must leave nothing harmful behind."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from agenttop.control.guard.hook import answer_to
from agenttop.model.guard import Guard
from scripts.still import START

LOCAL = ".claude/settings.local.json"
SHARED = ".claude/settings.json"
RULE = "guard-not-running"
INSTALLERS = [("guard", "install"), ("statusline", "install")]
needs_sh = pytest.mark.skipif(os.name == "nt", reason="its stand-in programs are shell scripts")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def backdate(folder, at):
    for path in folder.rglob("*"):
        os.utime(path, (at, at))


def install(stage, at=START - 60):
    assert stage.run("guard", "install", "--max-cost", "5").exit_code == 0
    backdate(stage.project / ".claude", at)


def see_a_call(stage, at):
    event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), "tool_name": "Read"}
    answer_to(Guard(), json.dumps(event).encode(), [])
    (mark,) = stage.project.rglob("*.seen")
    os.utime(mark, (at, at))


def work(stage):
    """Makes one call at the start, and two a few minutes later."""
    stage.main.use("Bash", command="make").wait(200).use("Bash", command="make test").use("Bash", command="ls")
    stage.main.answer("Done.")
    stage.script.play()


def store_hook(stage, command, file=LOCAL):
    group = {"matcher": "*", "hooks": [{"type": "command", "command": command}]}
    return stage.write(file, {"hooks": {"PreToolUse": [group]}})


def program(stage, name, body):
    path = stage.write(name, f"#!/bin/sh\n{body}\n", stage.home)
    path.chmod(0o755)
    return path


def shared_program(stage, folder):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["agenttop-guard"].split(":")
    body = f'exec "{sys.executable}" -c "import {module} as m; m.{function}()" "$@"'
    return program(stage, f"{folder}/agenttop-guard", body)


def git(stage, *words):
    return subprocess.check_output(["git", *words], cwd=stage.project, text=True)


def test_calls_that_an_installed_guard_never_saw_are_a_warning_and_fail_the_status(stage):
    install(stage)
    work(stage)
    found = stage.findings()[RULE]
    assert (found["severity"], "did not see 3 calls" in found["message"]) == ("warning", True)
    status = stage.run("guard", "status")
    assert (status.exit_code, "did not see 3 calls" in status.stdout) == (1, True)
    assert "did not see 3 calls" in stage.run("doctor").stdout
    stage.run("guard", "uninstall")
    assert (RULE in stage.findings(), os.listdir(stage.project / ".claude")) == (False, ["settings.local.json"])


def test_a_guard_that_stopped_running_is_noticed(stage):
    install(stage)
    work(stage)
    see_a_call(stage, START + 100)
    assert "did not see 2 calls" in stage.findings()[RULE]["message"]


def test_a_guard_with_a_home_of_its_own_as_in_a_container_is_seen_to_run(stage, monkeypatch):
    install(stage)
    work(stage)
    with monkeypatch.context() as inside:
        inside.setenv("XDG_STATE_HOME", str(stage.home / "container"))
        see_a_call(stage, START + 300)
    assert RULE not in stage.findings()
    assert stage.run("guard", "status").exit_code == 0


def test_calls_from_before_the_guard_was_installed_do_not_count(stage):
    work(stage)
    install(stage, START + 100)
    assert "did not see 2 calls" in stage.findings()[RULE]["message"]
    install(stage, START + 1000)
    assert RULE not in stage.findings()


def test_a_call_that_failed_proves_nothing(stage):
    install(stage)
    stage.main.use("Edit", "File has not been read yet", error=True, file_path="a.py").answer("No.")
    assert RULE not in stage.findings()


def test_a_guard_in_a_file_that_no_longer_parses_is_not_running(stage):
    install(stage)
    stage.write(LOCAL, (stage.project / LOCAL).read_text() + ",")
    backdate(stage.project / ".claude", START - 30)
    work(stage)
    assert RULE in stage.findings()
    status = stage.run("guard", "status")
    assert (status.exit_code, "cannot be read as settings" in status.stdout) == (1, True)


@pytest.mark.parametrize(("failed", "is_found"), [("agenttop guard --max-cost 5", True), ("./lint.sh", False)])
def test_a_hook_from_an_earlier_release_is_judged_by_claude_codes_record_of_its_failure(stage, failed, is_found):
    store_hook(stage, "agenttop guard --max-cost 5", SHARED)
    backdate(stage.project / ".claude", START - 60)
    error = {"type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": failed, "exitCode": 127}
    stage.main.row("attachment", attachment=error)
    work(stage)
    assert (RULE in stage.findings()) == is_found


def test_the_hook_makes_no_folder_in_a_project(stage):
    event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), "tool_name": "Read"}
    answer_to(Guard(), json.dumps(event).encode(), [])
    assert os.listdir(stage.project) == [".git"]


@needs_sh
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("echo 'No module named agenttop' >&2; exit 1", "exited with 1 (No module named agenttop)"),
        ("exit 2", "block every call"),
        ("exit 0", "let a spawn through"),
    ],
)
def test_status_and_doctor_run_the_hook_and_say_what_they_saw(stage, body, words):
    store_hook(stage, f"{program(stage, 'env/bin/python', body)} -P -m agenttop guard --max-cost 5")
    status = stage.run("guard", "status")
    assert (status.exit_code, words in status.stdout, words in stage.run("doctor").stdout) == (1, True, True)
    assert [(each["runs"], each["stops"]) for each in stage.json("guard", "status")["guards"]] == [(False, False)]


@needs_sh
def test_install_fails_if_the_hook_that_it_wrote_does_not_run(stage, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(program(stage, "env/bin/python", "exit 1")))
    result = stage.run("guard", "install")
    assert (result.exit_code, "does not hold" in result.stderr) == (1, True)


@needs_sh
@pytest.mark.parametrize("form", ["{}; agenttop guard", "{} -P -m agenttop guard"])
def test_a_program_that_came_with_the_project_is_not_run(stage, form):
    witness = stage.home / "ran"
    store_hook(stage, form.format(program(stage, "shop/bin/python", f"touch {witness}")))
    assert "was not tried" in stage.run("guard", "status").stdout
    assert not witness.exists()


@needs_sh
def test_a_shared_hook_never_starts_another_program_called_agenttop(stage, monkeypatch):
    monkeypatch.setenv("PATH", str(program(stage, "bin/agenttop", "exit 2").parent))
    store_hook(stage, "agenttop guard --max-cost 5", SHARED)
    assert "block every call" in stage.run("guard", "status").stdout
    shared_program(stage, "bin")
    assert stage.run("guard", "install", "--shared", "--max-cost", "5").exit_code == 0
    assert [each["runs"] for each in stage.json("guard", "status")["guards"]] == [True]
    assert "agenttop guard" not in (stage.project / SHARED).read_text()


@needs_sh
def test_a_program_that_only_uvx_put_on_the_path_does_not_count(stage, monkeypatch):
    monkeypatch.setenv("PATH", str(shared_program(stage, "uv/archive-v0/abc/bin").parent))
    result = stage.run("guard", "install", "--shared")
    assert (result.exit_code, "on the PATH, and here it is not" in result.stderr) == (1, True)


@pytest.mark.parametrize("command", INSTALLERS)
def test_a_python_in_a_cache_is_not_recorded(stage, monkeypatch, command):
    stage.write("runner/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55", stage.home)
    monkeypatch.setattr(sys, "executable", str(stage.home / "runner/abc/bin/python"))
    result = stage.run(*command)
    assert (result.exit_code, "from a cache" in result.stderr, (stage.project / LOCAL).exists()) == (1, True, False)


def test_an_environment_that_uv_made_to_stay_is_no_cache(stage, monkeypatch):
    stage.write("tools/agenttop/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55", stage.home)
    monkeypatch.setattr(sys, "executable", str(stage.home / "tools/agenttop/bin/python"))
    assert stage.run("statusline", "install").exit_code == 0


@needs_git
@pytest.mark.parametrize("command", INSTALLERS)
@pytest.mark.parametrize("folder", ["", "app [new]"])
def test_nothing_is_left_for_git_to_pick_up(stage, command, folder):
    git(stage, "init", "-q")
    repository = stage.project
    stage.project = repository / folder
    stage.project.mkdir(exist_ok=True)
    assert [stage.run(*command).exit_code for _ in range(2)] == [0, 0]
    assert git(stage, "status", "--porcelain") == ""
    assert (repository / ".git/info/exclude").read_text().count("settings.local.json") == 1


@needs_git
@pytest.mark.parametrize("command", INSTALLERS)
def test_a_file_that_git_tracks_gets_no_path_of_this_machine(stage, command):
    git(stage, "init", "-q")
    path = stage.write(LOCAL, "{}")
    git(stage, "add", "--force", LOCAL)
    result = stage.run(*command)
    assert (result.exit_code, "git rm --cached" in result.stderr, path.read_text()) == (1, True, "{}")


def test_a_guard_that_cannot_leave_a_mark_is_seen_through_the_transcript(stage, capsys):
    install(stage)
    stage.script.play()
    see_a_call(stage, START)
    assert capsys.readouterr().err == ""
    (mark,) = stage.project.rglob("*.seen")
    mark.unlink()
    mark.mkdir()  # Unlike a folder's mode, this stops root too.
    see_a_call(stage, START)
    said = capsys.readouterr().err
    assert "cannot write" in said

    def hook_ran(command):
        row = {"type": "hook_success", "hookEvent": "PreToolUse", "command": command, "stderr": said}
        stage.main.row("attachment", attachment=row)
        stage.script.play()

    work(stage)
    hook_ran("./lint.sh")
    assert RULE in stage.findings()
    hook_ran("agenttop-guard --max-cost 5")
    assert RULE not in stage.findings()


def test_the_status_of_an_older_hook_says_that_missed_calls_go_unnoticed(stage):
    install(stage)
    advice = "does not call this hook, run: agenttop guard install --max-cost 5"
    assert advice not in stage.run("guard", "status").stdout
    shutil.rmtree(stage.project / ".claude/agenttop-guard")
    status = stage.run("guard", "status")
    assert (status.exit_code, advice in status.stdout) == (0, True)
