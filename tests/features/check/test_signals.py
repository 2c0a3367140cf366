"""On a signal, Claude Code writes its closing total first, and only then the end of the work that was cut off."""

import time

import pytest


@pytest.fixture
def main(stage):
    """The session is so young that only its closing total can show it to be over."""
    stage.script.pending.clear()
    stage.script, main = stage.session("Build it.", start=time.time() - 60, seed=1)
    return main


def interrupt(main):
    main.row("user", message={"content": [{"type": "text", "text": "[Request interrupted by user]"}]})


def verdict(stage):
    stage.script.play()
    return [breach["limit"] for breach in stage.json("check")["breaches"]]


@pytest.mark.parametrize(
    ("in_a_call", "is_interrupted", "limit"),
    [(True, True, "stopped"), (False, True, "stopped"), (True, False, "lost")],
    ids=["SIGINT in a call", "SIGINT in a request", "SIGTERM in a call"],
)
def test_a_run_that_a_signal_ended_fails_at_once(stage, main, in_a_call, is_interrupted, limit):
    main.use("Bash", command="ls")
    call = main.begin("Bash", command="make") if in_a_call else None
    main.close()
    if call:
        main.wait(1).finish(call, "Exit code 137", error=True)
    if is_interrupted:
        interrupt(main.wait(1))
    assert verdict(stage) == [limit]


def test_a_prompt_after_the_closing_total_opens_the_session_again(stage, main):
    main.answer("Done.").close()
    main.wait(5).hear("Go on.")
    main.use("Bash", command="make")
    assert verdict(stage) == ["unfinished"]
