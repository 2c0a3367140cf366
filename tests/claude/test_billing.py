import json

import pytest
from helpers import START, named, respond, rewrite, steps

from agenttop.claude.context_window import context_fill
from agenttop.cost.prices import Prices
from agenttop.demo.actor import Actor
from agenttop.model.tally import burn_rate
from agenttop.model.usage import Request, Spend, Tokens
from agenttop.text import words

MILLION = 1_000_000


def test_rows_of_one_response_count_once_at_their_highest(stage):
    respond(stage.main, id="msg_1", stop=None, input_tokens=10, output_tokens=2)
    stage.main.finish("toolu_1", "a result in between")
    respond(stage.main, id="msg_1", input_tokens=10, output_tokens=300)
    respond(stage.main, id="msg_1", input_tokens=0, output_tokens=0)
    assert stage.read().main.own == Spend(requests=1, tokens=Tokens(10, 300), priced=pytest.approx(0.00302))


def test_the_cache_split_is_capped_by_the_total(stage):
    split = {"ephemeral_1h_input_tokens": 900, "ephemeral_5m_input_tokens": 900}
    respond(stage.main, cache_creation_input_tokens=1000, cache_creation=split)
    respond(stage.main, cache_creation_input_tokens=50)
    assert stage.read().main.own.tokens == Tokens(cache_write_5m=150, cache_write_1h=900)


def test_a_gateway_that_gives_every_response_one_id(stage):
    for turn in range(3):
        respond(stage.main, "First block.", id="chatcmpl", stop=None, input_tokens=100 + turn, output_tokens=20)
        respond(stage.main, "Second block.", id="chatcmpl", input_tokens=100 + turn, output_tokens=40)
        stage.main.hear("Again.")
    own = stage.read().main.own
    assert (own.requests, own.tokens) == (3, Tokens(303, 120))


def test_a_gateways_response_around_a_result_or_with_changing_request_ids_counts_once(stage):
    for request in ("first", "second"):
        respond(stage.main, id="gen-1", stop=None, row={"requestId": request}, input_tokens=100)
    respond(stage.main, id="gen-2", stop=None, input_tokens=200)
    stage.main.finish("toolu_1", "a result in between")
    respond(stage.main, id="gen-2", input_tokens=200)
    assert stage.read().main.own.tokens == Tokens(300)


@pytest.mark.parametrize(
    ("stop", "output", "characters", "lower_bound"),
    [(None, 2, 5, True), (None, 40, 4000, True), (None, 40, 100, False), ("end_turn", 2, 4000, False)],
)
def test_a_lower_bound_needs_no_stop_reason_and_too_small_a_count(stage, stop, output, characters, lower_bound):
    respond(stage.main, "x" * characters, stop=stop, output_tokens=output)
    assert stage.read().main.subtree.lower_bound is lower_bound


@pytest.mark.parametrize(
    ("stop", "output", "lower_bound"), [(None, 25, True), (None, 70, False), ("tool_use", 25, False)]
)
def test_a_count_can_be_too_small_for_a_call(stage, stop, output, lower_bound):
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "ls"}}
    respond(stage.main, [call], stop=stop, output_tokens=output)
    assert stage.read().main.subtree.lower_bound is lower_bound


def test_an_advisor_is_extra_at_its_own_price(stage):
    iterations = [
        {"type": "message", "input_tokens": 100_000},
        {"type": "advisor_message", "model": "claude-opus-5-6", "input_tokens": MILLION},
        {"type": "compaction", "output_tokens": 1000},
    ]
    for _ in range(2):
        respond(stage.main, id="msg_1", input_tokens=100_000, iterations=iterations)
    main = stage.read().main
    assert (main.own.requests, main.own.cost) == (1, pytest.approx(0.2 + 4 + 0.01))
    assert context_fill(main) == pytest.approx(0.1)


def test_a_side_question_pays_only_for_itself(stage):
    stage.main.use("Read", file_path="a").answer("Done.")
    side = Actor(stage.script, parent=stage.main)
    side.path = side.path.with_name("agent-aside_question-1.jsonl")
    stage.script.pending += [write._replace(path=side.path) for write in stage.script.pending]
    side.wait(1).hear("And why?")
    respond(side, "Because.", output_tokens=77)
    session = stage.read()
    agent = named(session, "Side question")
    assert (agent.own.tokens, read_summaries(agent)) == (Tokens(output=77), ["And why?", "Because."])
    assert session.main.own.requests == 2


def read_summaries(agent):
    return [step.summary for step in steps(agent)]


@pytest.mark.parametrize("has_file", [True, False])
def test_progress_rows_stand_in_for_a_missing_file(stage, has_file):
    child = stage.main.spawn("worker", "child", "Work.")
    respond(child, output_tokens=500)
    for write in [write for write in stage.script.pending if write.path == child.path]:
        data = {"type": "agent_progress", "agentId": child.id, "message": json.loads(write.data)}
        stage.main.row("progress", data=data, parentToolUseID=child.call_id)
    rewrite(stage.script, lambda path, row: (path, row) if has_file or "subagents" not in path.parts else None)
    session = stage.read()
    assert named(session, "child").own.tokens == Tokens(output=500)
    assert session.main.subtree.requests == 2


def test_an_agent_in_overlapping_pieces_under_two_projects(stage):
    child = stage.main.spawn("worker", "child", "Work.").use("Read", file_path="a").answer("Done.")
    rows = [write for write in stage.script.pending if write.path == child.path]
    elsewhere = stage.config / "projects" / "-worktree" / child.path.relative_to(child.path.parents[2])
    stage.script.pending.remove(rows[-1])
    stage.script.pending += [write._replace(path=elsewhere) for write in rows[1:]]
    agent = named(stage.read(), "child")
    assert (agent.status, agent.own.requests, read_summaries(agent)) == ("done", 2, ["Work.", "a", "Done."])


def test_an_unknown_model_is_unpriced_and_the_total_shows_the_rest(stage):
    respond(stage.main.spawn("worker", "child", "Work."), model="claude-opus-5-99", output_tokens=100)
    session = stage.read()
    assert named(session, "child").own.cost is None
    assert words.cost(named(session, "child").own) == "$?"
    assert (session.main.subtree.cost, session.main.subtree.priced) == (None, session.main.own.cost)
    assert words.cost(session.main.subtree).startswith("≥$0.")


def test_claude_codes_own_total_is_compared_and_never_added(stage):
    respond(stage.main, output_tokens=100_000)
    stage.main.close(1.25)
    stage.main.wait(60).hear("Resumed.")
    respond(stage.main, output_tokens=100_000)
    session = stage.read()
    assert (session.main.subtree.cost, session.reported_cost, session.unattributed) == (2.0, 1.25, 0.25)


@pytest.mark.parametrize(
    ("model", "tokens", "traits", "dollars"),
    [
        ("claude-opus-5-6", Tokens(*[MILLION] * 5), {}, 4 + 20 + 0.2 + 5 + 8),
        ("claude-opus-5-6", Tokens(MILLION), {"fast": True}, 8),
        ("claude-opus-5-6", Tokens(MILLION), {"us_only": True}, 4.4),
        ("claude-opus-5-6", Tokens(), {"searches": 3}, 0.03),
        ("claude-opus-5-6[1m]", Tokens(MILLION), {}, 4),
        ("claude-haiku-5-5", Tokens(100_000), {}, 0.01),
        ("claude-haiku-5-5", Tokens(1, 0, 100_000), {}, 0.0050005),
        ("claude-haiku-4-5@20251001", Tokens(MILLION), {}, 1),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", Tokens(100_000), {}, 0.33),
    ],
)
def test_list_prices(model, tokens, traits, dollars):
    assert Prices({}).of(Request(id="id", model=model, at=START, tokens=tokens, **traits)) == pytest.approx(dollars)


def test_fast_mode_with_no_listed_price_is_unpriced():
    assert (
        Prices({}).of(Request(id="id", model="claude-haiku-4-5", at=START, tokens=Tokens(MILLION), fast=True)) is None
    )


def test_speed_and_residency_are_read_from_the_usage(stage):
    usage = {"speed": "fast", "inference_geo": "us", "server_tool_use": {"web_search_requests": 1}}
    respond(stage.main, model="claude-opus-5-6", input_tokens=MILLION, **usage)
    assert stage.read().main.own.cost == pytest.approx(8.81)


def test_the_burn_rate_covers_the_last_two_minutes(stage):
    respond(stage.main, output_tokens=MILLION)
    respond(stage.main.wait(200), output_tokens=100_000)
    assert burn_rate(stage.live(240), START + 240) == pytest.approx(0.5)


def test_a_lower_bound_is_never_rounded_up():
    assert words.cost(Spend(priced=0.826, lower_bound=True)) == "≥$0.82"
    assert words.cost(Spend(priced=0.826)) == "$0.83"
    assert words.cost(Spend(priced=0.001)) == "$0.001"
