"""Context windows, gateways and prices away from the usual API."""

import pytest
from helpers import notify, respond

from agenttop.cost import price_list

MILLION = 1_000_000
NO_LONG = {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "true"}
SET = {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "300000"}


def set_variables(stage, variables):
    stage.write(".claude/settings.json", {"env": variables})


def main_after(stage, model, requested=None, **usage):
    respond(stage.main, model=model, row={"requestedModel": requested}, **usage)
    return stage.agents()["main"]


@pytest.mark.parametrize(
    ("variables", "model", "size", "window"),
    [
        (NO_LONG, "claude-sonnet-5-6", 1000, 200_000),
        (NO_LONG, "claude-sonnet-4-6[1m]", 1000, 200_000),
        (NO_LONG, "claude-sonnet-5-6", 250_000, MILLION),
        ({"CLAUDE_CODE_DISABLE_1M_CONTEXT": "0"}, "claude-sonnet-5-6", 1000, MILLION),
        (SET, "acme-large", 250_000, 300_000),
        (SET, "acme-large[1m]", 1000, MILLION),
        (SET, "claude-sonnet-4-6", 1000, 200_000),
        (SET | NO_LONG, "acme-large[1m]", 1000, 300_000),
        (SET | {"DISABLE_COMPACT": 1}, "claude-sonnet-5-6", 1000, 300_000),
        ({"CLAUDE_CODE_MAX_CONTEXT_TOKENS": "many"}, "acme-large", 1000, 200_000),
    ],
)
def test_the_settings_change_the_window(stage, variables, model, size, window):
    set_variables(stage, variables)
    main = main_after(stage, model.removesuffix("[1m]"), model, input_tokens=size)
    assert main["context_window"] == window


def test_a_small_window_is_warned_of_in_time(stage):
    set_variables(stage, {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": 128_000})
    respond(stage.main, model="acme-large", input_tokens=90_000)
    assert "context-full" in stage.findings()


def test_stored_figures_follow_the_settings(stage):
    assert main_after(stage, "claude-sonnet-5-6", input_tokens=1000)["context_window"] == MILLION
    set_variables(stage, NO_LONG)
    assert stage.agents()["main"]["context_window"] == 200_000


def test_a_response_with_no_usage_is_a_lower_bound(stage):
    main = main_after(stage, "claude-sonnet-5-6", input_tokens=0, output_tokens=0)
    assert main["context_fill"] is None
    assert stage.json("usage")["total"]["lower_bound"]


def test_a_gateways_opening_count_gives_way_to_the_cached_split(stage):
    respond(stage.main, id="msg_1", stop=None, input_tokens=5200)
    respond(stage.main, id="msg_1", input_tokens=7, cache_read_input_tokens=4993, output_tokens=80)
    assert stage.agents()["main"]["context_fill"] == 0.005
    assert stage.json("usage")["total"]["tokens"]["input"] == 7


@pytest.mark.parametrize(
    ("requested", "model", "dollars"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", 0.33),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", 0.3),
        ("us.anthropic.claude-sonnet-4-6[1m]", "claude-sonnet-4-6", 0.33),
        ("us.anthropic.claude-opus-5-6", "claude-sonnet-4-6", 0.33),
    ],
)
def test_bedrocks_region_is_in_the_model_that_was_asked_for(stage, requested, model, dollars):
    assert main_after(stage, model, requested, input_tokens=100_000)["cost_usd"] == pytest.approx(dollars)


def test_the_endpoint_says_whose_price_holds(stage):
    at_home = main_after(stage, "glm-5.1", input_tokens=1000)["cost_usd"]
    set_variables(stage, {"ANTHROPIC_BASE_URL": "https://me:secret@API.z.ai:443/api/anthropic"})
    rates = price_list.resolve("glm-5.1", "https://api.z.ai")[0].usual[-1][1]
    assert at_home != stage.agents()["main"]["cost_usd"] == pytest.approx(rates.input / 1000)


@pytest.mark.parametrize(
    ("model", "endpoint", "is_priced"),
    [
        ("deepseek-r1:8b", "", False),
        ("deepseek-chat", "http://localhost:11434", False),
        ("deepseek-chat", "http://192.168.1.20:1234/v1", False),
        ("deepseek-chat", "http://[::1]:8080", False),
        ("deepseek-chat", "https://gateway.example.com", True),
        ("gpt-5", "http://127.0.0.1:4000", True),
        ("claude-sonnet-5-6", "http://127.0.0.1:4000", True),
    ],
)
def test_a_local_model_has_no_cloud_price(stage, model, endpoint, is_priced):
    set_variables(stage, {"ANTHROPIC_BASE_URL": endpoint})
    assert (main_after(stage, model, input_tokens=1000)["cost_usd"] is not None) == is_priced


def test_a_user_can_price_a_local_model_at_nothing(stage):
    stage.configure('[prices."*:8b"]\ninput = 0\noutput = 0\n')
    assert main_after(stage, "deepseek-r1:8b", input_tokens=1000)["cost_usd"] == 0


def test_a_remote_agents_cost_is_a_lower_bound_however_it_stands(stage):
    call = stage.main.begin("Agent", description="child", prompt="Work.")
    stage.main.finish(call, "It runs elsewhere.", toolUseResult={"status": "remote_launched", "taskId": "r1"})
    assert stage.live().main.subtree.lower_bound
    notify(stage.main.wait(70), "r1", status="failed")
    stage.script.play()
    assert stage.json("usage")["total"]["lower_bound"]


@pytest.mark.parametrize(("reported", "unattributed"), [(0.3, 0), (0.5, 0.17)])
def test_on_bedrock_only_a_larger_total_of_claude_codes_is_news(stage, reported, unattributed):
    asked = {"requestedModel": "us.anthropic.claude-sonnet-4-6"}
    respond(stage.main, model="claude-sonnet-4-6", row=asked, input_tokens=100_000)
    stage.main.close(reported)
    session = stage.read()
    assert (session.unattributed, session.overcounted) == (pytest.approx(unattributed), 0)
