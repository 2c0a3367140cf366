"""Forecasts count compactions, and know how long an hour's cache lasts."""

import pytest

from agenttop.demo.actor import HAIKU, OPUS


def run_a_worker(stage, model=OPUS, seconds=1, compacts=False):
    stage.define("worker", tools="Read")
    worker = stage.main.spawn("worker", "Count", "Count them.", model)
    worker.use("Read", "x" * 40_000, seconds, file_path="stock.txt")
    if compacts:
        worker.compact("The stock was read. " * 500)
    stage.main.collect(worker.answer("Twelve.")).answer("There are twelve.").close()
    stage.script.play()


def test_a_what_if_prices_a_compaction_on_the_new_model(stage):
    """The same run is made again on that model, in another project, to see what it would have cost."""
    run_a_worker(stage, OPUS, compacts=True)
    profile = stage.json("profile", "--what-if", f"worker.model={HAIKU}")
    assert sum(item["cost_usd"] for item in profile["items"] if item["cause"] == "compaction") > 0.01

    rerun = type(stage)(stage.home / "rerun")
    run_a_worker(rerun, HAIKU, compacts=True)
    real_cost = rerun.json("profile", "--config-dir", str(rerun.config))["cost_usd"]
    assert profile["what_if"]["cost_usd"] == pytest.approx(real_cost, abs=1e-5)


def test_a_plan_counts_what_past_runs_paid_to_compact(stage):
    run_a_worker(stage, compacts=True)
    items = [item for item in stage.json("profile")["items"] if item["type"] == "worker"]
    assert "compaction" in [item["cause"] for item in items]
    assert stage.json("plan", "worker")["root"]["cost_usd"] == pytest.approx(sum(item["cost_usd"] for item in items))


@pytest.mark.parametrize(("minutes", "is_cached"), [(59, True), (61, False)])
def test_a_plan_reads_the_main_conversations_cache_for_an_hour(stage, minutes, is_cached):
    run_a_worker(stage, seconds=minutes * 60)
    tokens = stage.json("plan", "worker")["main"]["tokens"]
    assert (tokens["cache_read"] > 0) is is_cached
