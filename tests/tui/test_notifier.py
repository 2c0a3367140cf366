"""The screen and the board call the user back."""

import json
import sys
import threading

import pytest
from helpers import START, sees

from agenttop.config import Config, load_config
from agenttop.tui.app import AgentTop
from scripts.still import until

pytestmark = pytest.mark.anyio
on_both_screens = pytest.mark.parametrize("on_board", [False, True])


class Listener:
    """An app whose terminal is a list."""

    def __init__(self, stage, on_board=False, now=START, **options):
        self.stage = stage
        stage.script.play()
        world = stage.world(now, options=Config(**options))
        self.app = AgentTop(world, stage.home, None if on_board else str(stage.script.transcript), on_board)
        self.written = []
        self.app.write_to_terminal = self.written.append

    @property
    def told(self):
        return [text.partition(" · ")[2][:-2] for text in self.written if text.startswith("\x1b]9;")]

    async def hears(self, text):
        self.stage.script.play()
        await until(lambda: any(text in written for written in self.written))

    async def hears_a_prompt(self, at=START + 900):
        """Whatever else there was to tell has been told by then."""
        self.stage.script.register(at, "waiting", "permission prompt")
        await self.hears("needs permission")


@on_both_screens
async def test_each_event_is_told_once(stage, on_board):
    listener = Listener(stage, on_board)
    async with listener.app.run_test() as pilot:
        call = stage.main.begin("Bash", command="make")
        await listener.hears_a_prompt(START + 5)
        stage.main.wait(40).finish(call, "ok")
        stage.main.answer("Built.")
        stage.script.register(START + 50, "idle")
        await listener.hears("Finished")
        await pilot.press("enter" if on_board else "s")
        stage.main.wait(20).hear("Again.")
        stage.main.fail("API Error: 529")
        await listener.hears("Failed")
        stage.script.register(START + 99, "waiting", "input needed")
        await listener.hears("needs an answer")
    assert [text.split()[0] for text in listener.told] == ["Claude", "Finished", "Failed:", "Claude"]
    assert "529" in listener.told[2]
    assert listener.written.count("\x1b[22;2t") == listener.written.count("\x1b[23;2t") == 2


@on_both_screens
@pytest.mark.parametrize("past", ["finished", "failed", "asking"])
async def test_nothing_from_before_the_start_is_told(stage, on_board, past):
    stage.main.wait(60)
    if past == "failed":
        stage.main.fail("API Error: 529")
    else:
        stage.main.answer("Done.")
    stage.script.register(START + 70, "waiting" if past == "asking" else "idle", "input needed")
    listener = Listener(stage, on_board, now=START + 100, budget=0.0001)
    async with listener.app.run_test():
        await sees(listener.app, "Do the job.")
        await listener.hears_a_prompt()
    assert listener.told == ["Claude needs permission"]


@pytest.mark.parametrize("turn", ["short", "interrupted", "background"])
async def test_a_turn_counts_from_its_prompt_to_its_last_answer(stage, turn):
    if turn == "short":
        stage.main.answer("Done.").wait(300).hear("Thanks.")
        stage.main.answer("Welcome.")
    elif turn == "interrupted":
        stage.main.use("Bash", seconds=60, command="make").say("Next,").interrupt()
    else:
        child = stage.main.spawn("worker", "Build", "Go.", background=True)
        stage.main.answer("Started.")
        stage.main.collect(child.wait(120).answer("Built.")).answer("All built.")
    stage.script.register(START, "idle")
    listener = Listener(stage)
    async with listener.app.run_test():
        await sees(listener.app, "Do the job.")
        await listener.hears_a_prompt()
    assert [text[:17] for text in listener.told[:-1]] == (["Finished after 2m"] if turn == "background" else [])


async def test_a_transcripts_text_stays_text(stage, monkeypatch):
    monkeypatch.setenv("TMUX", "unused")
    log = stage.home / "arguments.json"
    code = "import json, sys; open(sys.argv[1], 'w').write(json.dumps(sys.argv[2:]))"
    listener = Listener(stage, notify=(sys.executable, "-c", code, str(log)))
    async with listener.app.run_test():
        stage.main.fail("API Error: $(id) \x07\x1b\\\x9c\x00 end")
        await listener.hears("Failed")
        await until(lambda: log.exists() and log.read_text())
    title, message = json.loads(log.read_text())
    assert (title, "$(id)" in message, message.isprintable()) == ("agenttop: shop", True, True)
    assert f"\x1bPtmux;\x1b\x1b]9;{title} · {message}\x1b\x1b\\\x1b\\" in listener.written


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("no-such-program",), "cannot be started"),
        ((sys.executable, "-c", "exit('[/no] bus')"), "exited with 1. [/no] bus"),
        ((sys.executable, "-c", "import time; time.sleep(60)"), "took over"),
    ],
)
async def test_a_broken_command_is_reported_once(stage, monkeypatch, command, cause):
    monkeypatch.setattr("agenttop.tui.notifier._COMMAND_SECONDS", 2)
    listener = Listener(stage, notify=command, bell=False)
    reports = []
    listener.app.notify = lambda text, **_: reports.append(text)
    async with listener.app.run_test():
        stage.main.fail("API Error: 529")
        await listener.hears("Failed")
        await listener.hears_a_prompt()
        await until(lambda: all(thread.name != "notify" for thread in threading.enumerate()))
    assert (len(reports), cause in reports[0], listener.told) == (1, True, [])


@pytest.mark.parametrize("value", ["true", "[1]", '[""]'])
def test_a_command_that_is_no_list_of_words_is_refused(stage, value):
    stage.configure(f"notify = {value}")
    assert "notify must be a list" in stage.run("sessions").stderr


@pytest.mark.parametrize(
    ("value", "command"),
    [('"say\xa0it"', ("say", "it")), ("""'"/My Tools/say" -v low'""", ("/My Tools/say", "-v", "low")), ('""', ())],
)
def test_a_command_may_be_one_text(stage, value, command):
    assert load_config(stage.configure(f"notify = {value}").parent).notify == command


@pytest.mark.parametrize(
    ("value", "cause"),
    [("'say $1 | tee log'", "no shell"), (r"'C:\bin\say'", "backslash"), ("""'say "hi'""", "not closed")],
)
def test_a_text_that_would_be_misread_is_refused(stage, value, cause):
    stage.configure(f"notify = {value}")
    assert cause in stage.run("sessions").stderr
