"""`agenttop install`, `uninstall` and `doctor`, with a script in Claude Code's place."""

import json
import os
import sys

import pytest
from click.testing import CliRunner

from agenttop.cli.group import agenttop
from agenttop.control.plugin import bundle
from agenttop.control.state import plugin_marks
from agenttop.folders import data_folder

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in for Claude Code is a script")

STAND_IN = """
import json, os, pathlib, sys
words = [word for word in sys.argv[1:] if word not in ("--scope", "user", "--json")]
file = pathlib.Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json")
settings = json.loads(file.read_text()) if file.exists() else {"enabledPlugins": {}, "markets": {}}
if os.environ.get("REFUSE") in words:
    sys.exit("blocked by policy")
match words:
    case ["--version"]:
        print(os.environ.get("RELEASE", "2.1.358"), "(Claude Code)")
    case ["plugin", "list"]:
        print(json.dumps([{"id": key} for key in settings["enabledPlugins"]]))
    case ["plugin", "marketplace", "list"]:
        print(json.dumps([{"name": key} for key in settings["markets"]]))
    case ["plugin", "marketplace", "add", folder]:
        settings["markets"][json.loads(pathlib.Path(folder, ".claude-plugin/marketplace.json").read_text())["name"]] = 1
    case ["plugin", "marketplace", "remove", name]:
        del settings["markets"][name]
    case ["plugin", "install", key]:
        settings["enabledPlugins"][key] = True
    case ["plugin", "uninstall", key]:
        del settings["enabledPlugins"][key]
file.parent.mkdir(exist_ok=True)
file.write_text(json.dumps(settings))
"""


@pytest.fixture(autouse=True)
def claude(stage, monkeypatch):
    program = stage.write("bin/claude", f"#!{sys.executable} -S\n{STAND_IN}", stage.home)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    return program


def run(*words):
    return CliRunner().invoke(agenttop, words, catch_exceptions=False)


def settings(config):
    return json.loads((config / "settings.json").read_text())


def faults(stage):
    return " ".join(stage.json("doctor")["faults"])


def test_install_names_this_python_and_uninstall_leaves_nothing(stage):
    assert run("install").exit_code == run("install").exit_code == 0
    assert settings(stage.config)["enabledPlugins"] == {"agenttop@agenttop": True}
    assert bundle.program_of(stage.config)[0] == sys.executable
    assert (bundle.folder_for(stage.config) / "skills/tune/SKILL.md").is_file()
    assert "Removed" in run("uninstall").stdout
    assert settings(stage.config) == {"enabledPlugins": {}, "markets": {}}
    assert not list(data_folder().rglob("*"))
    assert "not installed" in run("uninstall").stdout
    assert stage.json("doctor")["plugin"] is None


def test_each_config_folder_has_a_plugin_of_its_own(stage):
    other = stage.home / "work"
    run("install")
    run("install", "--config-dir", str(other))
    assert settings(other)["enabledPlugins"]
    run("uninstall", "--config-dir", str(other))
    assert settings(stage.config)["enabledPlugins"]
    assert bundle.program_of(stage.config)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("PATH", "", "not on the PATH"), ("RELEASE", "2.1.90", "2.1.287 or later"), ("REFUSE", "install", "by policy")],
)
def test_an_install_that_fails_says_why_and_leaves_nothing(stage, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    result = run("install")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert not bundle.folder_for(stage.config).exists()
    assert not any("agenttop" in path.read_text() for path in stage.config.glob("settings.json"))


def test_doctor_finds_a_python_that_has_gone_and_install_mends_it(stage):
    run("install")
    bundle.create(stage.config, [str(stage.home / "old/python")])
    assert "~/old/python, which has gone" in faults(stage)
    run("install")
    assert stage.json("doctor")["plugin"]["works"]


def test_doctor_finds_a_disabled_plugin(stage):
    run("install")
    stage.write("settings.json", {"enabledPlugins": {"agenttop@agenttop": False}}, stage.config)
    assert "disabled" in faults(stage)


def test_doctor_looks_at_the_newest_session_since_the_install(stage):
    stage.script.play()
    run("install")
    program = bundle.folder_for(stage.config) / "hooks/program.js"
    os.utime(program, (1e10, 1e10))
    assert faults(stage) == ""
    os.utime(program, (1, 1))
    assert "did not run in the newest session" in faults(stage)
    state = stage.world().state
    session = stage.script.transcript.stem
    stage.write(plugin_marks.mark_path(state, session), "")
    assert faults(stage) == ""
    stage.write(plugin_marks.fault_path(state, session), "change: no such call")
    assert "change: no such call" in faults(stage)
