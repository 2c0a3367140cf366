"""What can happen to the files, the watches and the terminal while agenttop runs."""

import errno
import os
import shutil
import subprocess
import sys
import time

import pytest
from helpers import START, named, respond, screen_text, sees

from agenttop.model.session import Liveness
from agenttop.sessions import tail
from agenttop.sessions.bodies import GONE, read_body
from agenttop.sessions.reader import SessionReader
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from scripts.still import demo_at, press, until


class Following:
    """A child that has written 100 and then 200 output tokens, and a reader that has seen it."""

    def __init__(self, stage):
        self.child = stage.main.spawn("worker", "child", "Work.")
        respond(self.child, output_tokens=100)
        respond(self.child, output_tokens=200)
        stage.script.play()
        self.lines = self.child.path.read_bytes().splitlines(keepends=True)
        self.reader = SessionRepository(stage.world()).reader(str(stage.script.transcript))
        assert self.output() == 300

    def state(self):
        time.sleep(0.02)  # Past the grain of file times.
        self.reader.scan()
        self.reader.read_all()
        return TextResolver().of(self.reader.snapshot(Liveness(), START))

    def output(self):
        return named(self.state(), "child").own.tokens.output


@pytest.fixture
def following(stage):
    return Following(stage)


def test_a_truncated_file(following):
    following.child.path.write_bytes(b"".join(following.lines[:2]))
    assert following.output() == 100


@pytest.mark.parametrize("count", [b"700", b"7000"], ids=["same size", "longer"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_file_rewritten_or_replaced(following, count, in_place):
    path = following.child.path
    target = path if in_place else path.with_suffix(".new")
    time.sleep(0.02)
    target.write_bytes(b"".join(following.lines).replace(b'"output_tokens":100', b'"output_tokens":' + count))
    target.replace(path)
    assert following.output() == 200 + int(count)


def test_a_deleted_file(following):
    answer = named(following.state(), "child").result[0]
    following.child.path.unlink()
    assert (following.output(), read_body(answer)) == (0, GONE)


def test_an_unreadable_file_is_counted_and_read_once_it_can_be(following, stage, monkeypatch):
    def refuse(path):
        raise OSError(errno.EIO, "Input/output error")

    respond(following.child, output_tokens=4)
    stage.script.play()
    with monkeypatch.context() as patch:
        patch.setattr(tail, "open_regular", refuse)
        session = following.state()
    assert [damage.cause for damage in session.damage] == ["unreadable file (Input/output error)"]
    assert session.main.subtree.lower_bound
    assert (following.output(), following.state().damage) == (304, ())


def test_a_parent_cycle_keeps_everyone_visible(stage):
    first, second = (stage.main.spawn("worker", name, name) for name in ("first", "second"))
    for child, parent in ((first, second), (second, first)):
        respond(child, output_tokens=10)
        sidecar = {"description": child.description, "toolUseId": "unknown", "parentAgentId": parent.id}
        stage.script.replace(START + 9, child.path.with_suffix(".meta.json"), sidecar)
    stage.script.pending = [write for write in stage.script.pending if b'"tool_use"' not in write.data]
    session = stage.read()
    assert [(a.description, a.depth, a.linked) for a in session.agents.values()][1:] == [
        ("first", 1, False),
        ("second", 2, True),
    ]
    assert session.main.subtree.tokens.output == 20


@pytest.mark.anyio
async def test_a_chain_2000_deep(stage):
    actor = stage.main
    for number in range(2000):
        actor = actor.spawn("digger", f"level {number + 1}", "Dig.")
    app = stage.app(2100)
    agents = stage.json("tree")["agents"]
    assert (agents[-1]["depth"], agents[0]["subtree"]["requests"], agents[0]["shape"]["depth"]) == (2000, 2000, 2000)
    async with app.run_test() as pilot:
        # On Windows, 4,000 files can take longer to read than `press` waits.
        await until(lambda: app.main.frame and app.main.frame.progress is None, seconds=120)
        await press(pilot, "G", "w", "w", "d", "d")
        assert "● level 2000" in screen_text(app)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no FIFOs")
def test_fifos_and_symlink_loops_hang_nothing(stage):
    stage.main.spawn("worker", "child", "Work.").answer("Done.")
    stage.define("worker")
    stage.script.play()
    folder, agents = stage.script.transcript.with_suffix("") / "subagents", stage.project / ".claude" / "agents"
    (stage.config / "sessions").mkdir()
    fifos = (folder / "agent-a.jsonl", folder / "agent-a.meta.json", folder.parents[1] / "b.jsonl", agents / "c.md")
    for path in (*fifos, stage.config / "sessions" / "1.json", stage.config / "settings.json"):
        os.mkfifo(path)
    for parent in (folder, agents, stage.config / "projects"):
        (parent / "up").symlink_to(parent)
        for name in ("agent-loop.jsonl", "loop.md"):
            (parent / name).symlink_to(parent / name)
    document = stage.json("tree")
    assert (len(document["agents"]), len(document["session"]["damage"])) == (2, 3)
    assert stage.json("usage", "--all")["total"]["requests"] == 2
    assert len(stage.json("types")["skipped"]) == 3


def test_a_transcript_cannot_make_us_read_a_file_outside_our_folders(stage):
    outside = stage.write("agent-x.jsonl", "{}", stage.home / "private")
    way = os.path.relpath(outside.with_suffix(""), stage.script.transcript.parent)
    details = {"agentId": way, "outputFile": str(outside), "transcriptDir": str(outside.parent), "runId": way}
    call = stage.main.begin("Agent", description="child", prompt="Work.")
    stage.main.finish(call, f"<persisted-output>{outside}", toolUseResult=details)
    stage.script.play()
    audit = "import sys; sys.addaudithook(lambda e, a: e in ('open', 'os.scandir') and print(a[0], file=sys.stderr))"
    for command in (["tree"], ["sessions", "--all"]):
        program = [sys.executable, "-c", f"{audit}; from agenttop.__main__ import main; main()", *command, "--json"]
        opened = subprocess.run(program, cwd=stage.project, capture_output=True, text=True, check=True).stderr
        assert str(stage.script.transcript) in opened
        assert str(outside.parent) not in opened


def capped(stage, *words):
    """Run a command with 512 MB of address space for its data, and 30 seconds."""
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2)"
    program = [sys.executable, "-c", f"{cap}; from agenttop.__main__ import main; main()", *words]
    return subprocess.run(program, cwd=stage.project, capture_output=True, encoding="utf-8", timeout=30).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_a_20_mb_line_opens_and_one_past_the_limit_is_skipped_and_explained(stage):
    stage.main.use("Read", "word " * 4_000_000, file_path="big")
    stage.script.play()
    with stage.script.transcript.open("r+b") as file:
        file.seek(700 << 20, os.SEEK_END)
        file.write(b"\n")
    stage.main.answer("Still here.").close()
    stage.script.play()
    output = capped(stage, "tree")
    assert "✓ main" in output
    assert "line over 64 MB ×1" in output
    assert len(read_body(stage.read().main.work.steps[1].output)) == 20_000_000


def test_a_line_past_the_limit_that_arrives_in_pieces_counts_once(following, stage, monkeypatch):
    monkeypatch.setattr(tail, "MAX_LINE_BYTES", 2 << 20)
    for piece in (b"x" * (3 << 20), b"x" * 10, b"x\n"):
        with following.child.path.open("ab") as file:
            file.write(piece)
        following.state()
    respond(following.child, output_tokens=4)
    stage.script.play()
    assert (following.output(), [damage.times for damage in following.state().damage]) == (304, [1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("x: " + "y" * (2 << 20), "larger than 1 MB"),
        ("x: " + "[" * 500 + "]" * 500, "nested at most 50"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(40)), "200 YAML aliases"),
    ],
    ids=["size", "nesting", "aliases"],
)
def test_a_definition_past_a_limit_is_skipped_and_explained(stage, extra, cause):
    stage.write(".claude/agents/a.md", f"---\nname: a\ndescription: b\n{extra}\n---\n")
    assert cause in capped(stage, "lint")


@pytest.mark.anyio
async def test_the_whole_folder_removed_and_made_again(stage, events_only):
    stage.main.spawn("worker", "before", "Work.")
    app = stage.app()
    async with app.run_test():
        await sees(app, "● before")
        shutil.rmtree(stage.config)
        await until(lambda: "before" not in screen_text(app))
        script, main = stage.session("Afresh.")
        script.play()
        await sees(app, "Afresh.")
        main.spawn("worker", "after", "Work.")
        script.play()
        await sees(app, "● after")


@pytest.mark.anyio
@pytest.mark.parametrize("fault", ["watches exhausted", "no events"])
async def test_it_keeps_up_with_no_help_from_the_system(stage, monkeypatch, fault):
    def exhausted(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    if fault == "no events":
        monkeypatch.setattr("agenttop.sessions.watcher.Watcher.on_any_event", lambda *_: None)
    else:
        monkeypatch.setattr("watchdog.observers.api.BaseObserver.schedule", exhausted)
    app = stage.app()
    async with app.run_test():
        await sees(app, "● main")
        for name in ("first", "second"):
            stage.main.spawn("worker", name, "Work.")
            stage.script.play()
            await sees(app, f"● {name}", seconds=15)


@pytest.mark.anyio
async def test_a_failed_reader_is_announced_and_nothing_passes_for_live(stage, monkeypatch):
    stage.script.register(START, "busy")
    app = stage.app()
    async with app.run_test():
        await sees(app, "● live")
        monkeypatch.setattr(SessionReader, "snapshot", lambda *_: 1 / 0)
        stage.main.answer("Done.")
        stage.script.play()
        await sees(app, "the reader failed")
        assert ("✗ stale" in screen_text(app), "● live" in screen_text(app)) == (True, False)


@pytest.mark.anyio
@pytest.mark.parametrize("keys", ["j t", "w", "R", "a enter", "s", "question_mark", "slash a"])
async def test_a_resize_to_almost_nothing_and_back(scratch_home, keys):
    app = demo_at(scratch_home, 42)
    async with app.run_test() as pilot:
        await press(pilot, *keys.split())
        before = screen_text(app)
        for size in ((20, 6), (3, 3), (1, 1), (80, 24)):
            await pilot.resize_terminal(*size)
            await press(pilot)
        await until(lambda: screen_text(app) == before)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pty and no ctrl+z")
def test_suspend_and_resume(stage):
    import pty
    import select
    import signal

    stage.script.play()
    master, slave = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    # The process group of a CI runner may be one that ctrl+z cannot stop.
    child = subprocess.Popen([sys.executable, "-m", "agenttop"], cwd=stage.project, env=env, process_group=0, **streams)

    def shows(*texts):
        seen, deadline = b"", time.monotonic() + 20
        while not all(text in seen for text in texts) and time.monotonic() < deadline:
            seen += os.read(master, 1 << 16) if select.select([master], [], [], 0.1)[0] else b""
        return all(text in seen for text in texts)

    try:
        assert shows(b"Do the job.", b"built-in")
        os.write(master, b"\x1a")
        assert shows(b"\x1b[?1049l")
        os.waitpid(child.pid, os.WUNTRACED)
        stage.main.spawn("worker", "Meanwhile", "Work.")
        stage.script.play()
        child.send_signal(signal.SIGCONT)
        assert shows(b"Meanwhile", b"Types", b"quit")
    finally:
        child.kill()
        child.wait()
        os.close(master)
        os.close(slave)
