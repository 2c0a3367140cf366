"""What is said of a large context, a cache that went cold, and children that ran in turn."""

import json
import subprocess
import sys
import time

import pytest
from helpers import START, respond, screen_text, sees

from agenttop.features.findings.examine import examine
from agenttop.sessions.bodies import ALL_TEXTS
from agenttop.sessions.repository import SessionRepository

SONNET = "claude-sonnet-4-6"  # A million tokens cost $0.30 to read, $3.75 or $6 to write, and $15 to put out.
PROMPT = "Look through module number {}, and tell me in a few lines how it rounds prices and where it could go wrong."


def turn(actor, read=0, written=0, lifetime="1h", **more):
    usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": 100}
    respond(actor, model=SONNET, cache_creation={f"ephemeral_{lifetime}_input_tokens": written}, **usage, **more)


def grow(actor, size, lifetime="1h"):
    turn(actor, written=17_000, lifetime=lifetime)
    turn(actor, read=17_000, written=size - 17_000, lifetime=lifetime)
    for _ in range(5):
        turn(actor, read=size)


def findings_at(stage, seconds):
    session = stage.live(seconds)
    world = stage.world(START + seconds)
    return {each.rule: each for each in examine(SessionRepository(world), world, session, ALL_TEXTS).findings}


@pytest.mark.parametrize(("size", "severity"), [(90_000, None), (180_000, "note"), (400_000, "warning")])
def test_a_long_context_is_graver_as_it_grows(stage, size, severity):
    grow(stage.main, size)
    stage.main.hear("Go on.")
    assert getattr(findings_at(stage, 30).get("long-context"), "severity", None) == severity
    assert "long-context" not in stage.findings()  # The session has ended by then.


@pytest.mark.parametrize(
    ("seconds", "costs"),
    [(30, "The next request costs about $0.12,"), (400, "cold, so the next request costs about $1.50")],
)
def test_a_long_context_gives_the_next_cost_with_and_without_compacting(stage, seconds, costs):
    grow(stage.main, 400_000, "5m")
    stage.main.hear("Go on.")
    message = findings_at(stage, seconds)["long-context"].message
    assert costs in message
    assert "would cost $0.01 after /compact" in message


@pytest.mark.parametrize(
    ("lifetime", "minutes", "length", "suggests_an_hour"),
    [("5m", 20, "20 minutes", True), ("5m", 180, "3 hours", False), ("1h", 90, "90 minutes", False)],
)
def test_an_hours_cache_is_suggested_only_where_it_would_have_helped(
    stage, lifetime, minutes, length, suggests_an_hour
):
    grow(stage.main, 120_000, lifetime)
    stage.main.wait(minutes * 60).hear("I am back.")
    turn(stage.main, written=120_100, lifetime=lifetime)
    found = stage.findings()["cache-expired"]
    assert (found["severity"], "hour's cache" in found["fix"]) == ("note", suggests_an_hour)
    assert f"while you were away for {length}." in found["message"]


def test_an_expiry_that_nothing_would_have_spared_is_no_finding(stage):
    grow(stage.main, 60_000)
    stage.main.wait(7200).hear("I am back.")
    turn(stage.main, written=60_100)
    assert "cache-expired" not in stage.findings()


def test_an_edit_that_waits_is_waiting_for_permission(stage):
    stage.main.use("Read", "x" * 500_000, file_path="a.py").use("Edit", seconds=4000, file_path="a.py").answer("Done.")
    assert "its Edit call waited 66 minutes for your permission" in stage.findings()["cache-expired"]["message"]
    assert "1h06 to allow Edit" in stage.run("profile").stdout


def test_the_profile_names_a_slow_command_as_the_wait(stage):
    stage.main.use("Read", "x" * 500_000, file_path="a.py").use("Bash", seconds=4000, command="make").answer("Done.")
    assert "its Bash call ran" in stage.findings()["cache-expired"]["message"]
    assert "Bash took 1h06" in stage.run("profile").stdout


def test_an_expiry_counts_although_the_prompt_shrank(stage):
    grow(stage.main, 190_000)
    stage.main.wait(7200).hear("I am back.")
    turn(stage.main, written=160_000)
    assert "while you were away for 2 hours" in stage.findings()["cache-expired"]["message"]
    assert "you were away 2h00" in stage.run("profile").stdout


@pytest.mark.parametrize(("sizes", "severity"), [((150_000, 160_000), "note"), ((175_000, 180_000), None)])
def test_a_context_that_grew_past_the_limit_is_not_called_full(stage, sizes, severity):
    for size in sizes:
        turn(stage.main, read=size)
    assert stage.findings().get("context-full", {}).get("severity") == severity


def test_a_job_that_fitted_gets_only_a_note(stage):
    child = stage.main.spawn("worker", "Job", PROMPT)
    turn(child, read=160_000)
    assert stage.findings()["context-full"]["severity"] == "note"


@pytest.mark.parametrize("stages", ["edit", "types", "parent edits", None])
def test_the_stages_of_one_job_are_not_serial(stage, stages):
    for number in range(3):
        child = stage.main.spawn(f"stage-{number}" if stages == "types" else "worker", "Job", PROMPT.format(number))
        child.use("Edit" if stages == "edit" and number == 0 else "Read", file_path="a.py")
        stage.main.collect(child.answer("Done."))
        if stages == "parent edits":
            stage.main.use("Edit", file_path="a.py")
    assert ("serial" in stage.findings()) == (stages is None)


@pytest.mark.parametrize(
    ("lifetime", "notice"), [("1h", "cache cold in 50m: +$2.28"), ("5m", "cache cold: +$1.38 to go on")]
)
@pytest.mark.anyio
async def test_the_header_says_when_an_idle_cache_goes_cold(stage, lifetime, notice):
    grow(stage.main, 400_000, lifetime)
    app = stage.app(seconds=580)
    async with app.run_test(size=(80, 24)):
        await sees(app, notice)
        assert notice in screen_text(app).splitlines()[0]


@pytest.mark.parametrize(
    ("size", "is_idle", "notice"),
    [(400_000, True, "cache cold: +$1.38 to go on"), (400_000, False, None), (50_000, True, None)],
)
def test_the_status_line_says_it_of_a_large_idle_session_only(stage, size, is_idle, notice):
    script, main = stage.session("Work.", start=time.time() - 400, seed=1)
    grow(main, size, "5m")
    if not is_idle:
        main.hear("Go on.")
    script.play()
    event = json.dumps({"transcript_path": str(script.transcript), "cwd": str(stage.project)})
    command = [sys.executable, "-m", "agenttop", "statusline", "--json"]
    done = subprocess.run(command, input=event, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["parts"].get("cache") == notice


@pytest.mark.anyio
async def test_notes_stay_out_of_the_round_of_problems(stage):
    thin = stage.main.spawn("worker", "Thin", "Go.").answer("Done.")
    failed = stage.main.spawn("worker", "Crash", PROMPT).fail("API Error")
    stage.main.collect(thin, failed).answer("Done.")
    app = stage.app()
    async with app.run_test(size=(80, 24)) as pilot:
        await sees(app, "1 problem")
        for _ in range(2):
            await pilot.press("!")
            await sees(app, "problem 1")
            assert "note 1" not in screen_text(app)
