"""The price list, and the user's own prices."""

import pytest
from helpers import respond

from agenttop.cost import price_list


def test_the_extract_is_what_the_installed_price_list_says():
    """If not, run `make prices`."""
    listed = price_list.resolve_claude()
    assert len(listed) > 10
    assert {name: price_list.extracted(name) for name in listed} == listed


def test_with_another_release_of_the_list_the_extract_is_not_used(monkeypatch, tmp_path):
    monkeypatch.setattr(price_list, "package_file", lambda: str(tmp_path / "genai_prices" / "__init__.py"))
    assert price_list._extract.__wrapped__() == {}


def test_a_user_prices_a_new_or_negotiated_model(stage):
    respond(stage.main, model="acme-large-2", input_tokens=1_000_000, cache_read_input_tokens=1_000_000)
    respond(stage.main, model="claude-sonnet-5-6", output_tokens=1_000_000)
    stage.main.close()
    stage.script.play()
    assert stage.json("usage")["total"]["cost_usd"] is None
    assert all('[prices."MODEL"]' in stage.run(command).stdout for command in ("usage", "tree"))
    text = '[prices."acme-*"]\ninput = 2\noutput = 9\n[prices.claude-sonnet-5-6]\ninput = 1\noutput = 7.5\n'
    stage.configure("\ufeff" + text.replace("\n", "\r\n"))
    assert stage.json("usage")["total"]["cost_usd"] == stage.json("tree")["agents"][0]["cost_usd"] == 2 + 0.2 + 7.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bell = no", "line 1"),
        ('bell = "false"', "true or false"),
        ("bel = false", "unknown key bel"),
        ('ignore = ["cycel"]', "cycel"),
        ("[prices.glm-4.6]\ninput = 1\noutput = 2", '[prices."MODEL"]'),
        ('[prices.m]\ninput = "$3"\noutput = 2', "prices.m.input"),
        ("budget = -1", "budget"),
    ],
)
def test_a_faulty_config_file_names_the_cause(stage, text, cause):
    path = stage.configure(text)
    result = stage.run("usage")
    assert (result.exit_code, str(path) in result.stderr, cause in result.stderr) == (1, True, True)
