import ctypes
import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from agenttop.cli.group import agenttop
from agenttop.control.state.folder import state_folder
from agenttop.demo.actor import Actor
from agenttop.demo.script import Script
from agenttop.folders import cache_folder, preferences_folder
from agenttop.sessions.bodies import read_excerpt
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.tui.app import AgentTop
from scripts.still import START, still_world, until

DAY = 86_400
IS_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


class Stage:
    """A scratch project with one simulated session, whose main conversation has had its prompt."""

    def __init__(self, home):
        self.home = home
        self.config = home / ".claude"
        self.project = home / "shop"
        (self.project / ".git").mkdir(parents=True)
        self.script, self.main = self.session("Do the job.")

    def session(self, prompt, start=START, seed=0, project=None):
        script = Script(self.config, project or self.project, start, seed)
        return script, Actor.main(script, prompt)

    def world(self, now=START + DAY, **changes):
        return replace(
            still_world(self.home, self.project, now), **{"state": state_folder(str(self.config)), **changes}
        )

    def read(self, now=START + DAY, **changes):
        """By default a day later, when the session is dead."""
        self.script.play(now)
        return self.open(self.script, now, **changes)

    def open(self, script, now=START + DAY, **changes):
        return TextResolver().of(SessionRepository(self.world(now, **changes)).open(str(script.transcript)))

    def live(self, seconds=60):
        return self.read(START + seconds)

    def app(self, seconds=60, named=False):
        self.script.play(START + seconds)
        transcript = str(self.script.transcript) if named else None
        return AgentTop(self.world(START + seconds), self.home / "preferences", transcript)

    def write(self, name, content, root=None):
        path = (root or self.project) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def define(self, name, root=None, file=None, **fields):
        head = "".join(f"{key}: {value}\n" for key, value in {"name": name, "description": "Works.", **fields}.items())
        return self.write(f".claude/agents/{file or name}.md", f"---\n{head}---\nDo the work.\n", root)

    def configure(self, text):
        return self.write("config.toml", text, preferences_folder())

    def catalog(self):
        return self.world().definitions().load()

    def run(self, *words, **options):
        return CliRunner().invoke(agenttop, [*words, "--project", str(self.project)], catch_exceptions=False, **options)

    def json(self, *words):
        result = self.run(*words, "--json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def agents(self, *words):
        """`tree --json`, long after the run, by description."""
        self.script.play()
        return {agent["description"]: agent for agent in self.json("tree", *words)["agents"]}

    def findings(self):
        self.script.play()
        return {finding["rule"]: finding for finding in self.json("tree")["findings"]}


def notify(actor, *tasks, status="completed", summary="Agent finished", result=None, **row):
    """A notification, as it is queued and then delivered."""
    ids = "".join(f"<task-id>{task}</task-id>\n" for task in tasks)
    text = f"<task-notification>\n{ids}<status>{status}</status>\n<summary>{summary}</summary>\n"
    text += f"<result>{result}</result>\n" * (result is not None) + "</task-notification>"
    actor.row("queue-operation", operation="enqueue", content=text)
    actor.row("user", message={"content": text}, **row)
    return actor


def troubled_run(stage, output):
    """A loop, a failure, a refusal and a stray agent, with a marker in each text."""
    stage.script.pending.clear()
    main = Actor.main(stage.script, "secret-title")
    lead = main.spawn("lead", "Lead", "secret-prompt")
    for _ in range(3):
        lead.use("Bash", output, 2, error=True, command="secret-command")
    lead.collect(lead.spawn("worker", "Crash", "secret-prompt").fail("API Error: 529"))
    lead.be_refused("worker", "Blocked", "secret-prompt", "A hook says: secret-hook")
    Actor(stage.script, parent=main).hear("secret-stray")
    main.collect(lead.answer("secret-result")).answer("secret-result").close()
    stage.script.play()
    return stage


def move_cache(monkeypatch, place):
    for name in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(place))
    assert cache_folder().is_relative_to(place)


def git_apply(folder, patch):
    if not shutil.which("git"):
        pytest.skip("needs git")
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=patch, cwd=folder, check=True)


def drop_files(stage):
    """No subagent's file reaches the disk."""
    rewrite(stage.script, lambda path, row: None if "subagents" in path.parts else (path, row))


def named(session, description):
    (agent,) = (agent for agent in session.agents.values() if agent.description == description)
    return agent


def steps(agent):
    return [step.with_excerpts(read_excerpt) for step in agent.work.steps]


def whole(session):
    """For comparing, since sessions alone are equal whatever their entries hold."""
    return session, {key: list(agent.work.trail.entries) for key, agent in session.agents.items()}


def statuses(session):
    return {agent.description: agent.status.value for agent in session.agents.values()}


def respond(actor, content="Done.", id=None, stop="end_turn", model="claude-sonnet-5-6", row=None, **usage):
    """One assistant row with exactly this usage."""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    message = {"id": id or actor.script.new_id("msg_"), "model": model, "content": blocks, "stop_reason": stop}
    actor.wait(1).row("assistant", message={**message, "usage": usage}, **(row or {}))


def rewrite(script, change):
    """Alter the writes that are still to be made. `change` takes a path and a row, and returns them or None."""
    altered = ((write, change(write.path, json.loads(write.data))) for write in script.pending)
    script.pending = [
        write._replace(path=new[0], data=json.dumps(new[1]).encode() + b"\n") for write, new in altered if new
    ]


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def sees(app, text, seconds=10):
    await until(lambda: text in screen_text(app), seconds)
