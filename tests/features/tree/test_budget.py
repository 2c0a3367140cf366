"""A budget with no screen to show it on."""

import pytest
from helpers import respond


@pytest.fixture
def spent(stage):
    respond(stage.main, output_tokens=150_000)
    stage.script.play()
    return stage


@pytest.mark.parametrize("command", [(), ("watch",), ("tree",)])
@pytest.mark.parametrize(("budget", "shown"), [("3", "$1.50 of $3.00"), ("1", "$1.50 over $1.00")])
def test_the_printed_tree_shows_progress(spent, command, budget, shown):
    result = spent.run(*command, "--budget", budget)
    assert (result.exit_code, f"budget {shown}" in result.stdout) == (0, True)


def test_the_config_file_sets_it_and_the_option_wins(spent):
    assert "budget" not in spent.run().stdout
    assert spent.json()["budget"] is None
    spent.configure("budget = 6")
    assert "$1.50 of $6.00" in spent.run().stdout
    assert spent.json()["budget"] == {"limit_usd": 6, "share": 0.25}
    assert spent.json("--budget", "1")["budget"] == {"limit_usd": 1, "share": 1.5}


def test_the_printed_demo_takes_it_too(stage):
    assert " of $50.00" in stage.run("demo", "--budget", "50").stdout
