"""`diff`: the pairing of two trees, what changed, and what may be said of the difference."""

import random
import time

import pytest
from helpers import START, respond

from agenttop.demo.actor import HAIKU, SONNET
from agenttop.demo.setup import SimulatedSetup
from agenttop.features.diff.align import align
from agenttop.sessions.bodies import read_body

TOOLS = ("Agent", "Bash", "Read")


class Runs:
    """This plays several runs of one job in one project, to be compared."""

    def __init__(self, stage):
        self.stage = stage
        self.scripts = []

    def add(self, play, **setups):
        script, main = self.stage.session("Do the job.", START + 1000 * len(self.scripts), seed=len(self.scripts) + 1)
        script.setups = setups
        play(main)
        main.answer("Done.").close()
        script.play()
        self.scripts.append(script)
        return self

    def json(self):
        return self.stage.json("diff", *(script.session for script in self.scripts))

    def text(self, *options):
        return self.stage.run("diff", *(script.session for script in self.scripts), *options).stdout

    def pairs(self):
        """By description, without the main conversations."""
        a, b = (self.stage.open(script).agents for script in self.scripts)
        ids = self.json()["agents"]
        assert sorted(pair["a"] for pair in ids if pair["a"]) == sorted(a)
        assert sorted(pair["b"] for pair in ids if pair["b"]) == sorted(b)
        return {(p["a"] and a[p["a"]].description, p["b"] and b[p["b"]].description) for p in ids[1:]}


@pytest.fixture
def runs(stage):
    return Runs(stage)


def tasks(*them, type="worker", model=SONNET):
    """Each is a description, or one with its prompt."""

    def play(parent):
        pairs = [(task, task) if isinstance(task, str) else task for task in them]
        parent.collect(*[parent.spawn(type, *pair, model).answer("Done.") for pair in pairs])

    return play


def spending(output, model=SONNET, stop="end_turn", content="Done."):
    def play(main):
        worker = main.spawn("worker", "Work", "Work.")
        respond(worker, content, model=model, stop=stop, output_tokens=output)
        main.collect(worker)

    return play


def test_reworded_tasks_are_paired_out_of_order_and_strangers_are_not(runs):
    rules = " Follow the house style, run the linter, and report back in five lines."
    runs.add(
        tasks(
            ("Retry payments", "Add retries to payments.py." + rules),
            ("Retry refunds", "Add retries to refunds.py." + rules),
            ("Update the changelog", "Note the release in CHANGELOG." + rules),
        )
    )
    runs.add(
        tasks(
            ("Benchmark startup", "Time how long importing takes." + rules),
            ("Make refund calls resilient", "In refunds.py, try again on timeouts." + rules),
            ("Payment retry logic", "Wrap the calls in payments.py with a retry." + rules),
        )
    )
    assert runs.pairs() == {
        ("Retry payments", "Payment retry logic"),
        ("Retry refunds", "Make refund calls resilient"),
        ("Update the changelog", None),
        (None, "Benchmark startup"),
    }
    assert "3 in both, 1 only in B (+), 1 only in A (-)." in runs.text()


def test_the_only_one_of_a_type_is_paired_and_types_never_cross(runs):
    runs.add(lambda main: [tasks("Look around", type="scout")(main), tasks("Fix it", type="coder")(main)])
    runs.add(lambda main: [tasks("Map the code", type="scout")(main), tasks("Fix it", type="hacker")(main)])
    assert runs.pairs() == {("Look around", "Map the code"), ("Fix it", None), (None, "Fix it")}


def test_children_are_paired_only_under_paired_parents(runs):
    def leads(*names):
        def play(main):
            for name in names:
                lead = main.spawn("lead", name, name)
                tasks((f"Test for {name}", "Run the tests."))(lead)
                main.collect(lead.answer("Done."))

        return play

    runs.add(leads("billing", "search")).add(leads("search", "login"))
    assert runs.pairs() == {
        *(("search", "search"), ("Test for search", "Test for search")),
        *(("billing", None), ("Test for billing", None), (None, "login"), (None, "Test for login")),
    }


def test_a_refused_spawn_leaves_the_counterpart_to_its_repeat(runs):
    runs.add(lambda main: [main.be_refused("worker", "Fix", "Fix", "A hook says no."), tasks("Fix")(main)])
    runs.add(tasks("Fix"))
    a = runs.stage.open(runs.scripts[0]).agents
    assert {a[pair["a"]].status: bool(pair["b"]) for pair in runs.json()["agents"][1:]} == {
        "refused": False,
        "done": True,
    }
    assert "Agents that did not finish: 1 in A, 0 in B." in runs.text()


def test_1200_reworded_and_shuffled_siblings_are_paired_quickly(runs):
    numbers = list(range(1200))
    runs.add(tasks(*(f"Review module {number} for leaks" for number in numbers)))
    random.Random(0).shuffle(numbers)
    runs.add(tasks(*(f"Check for leaks in module {number}" for number in numbers)))
    a, b = map(runs.stage.open, runs.scripts)
    started = time.process_time()
    pairs = align(a, b, read_body)[1:]
    assert time.process_time() - started < 3
    assert [pair.a.description.split()[2] for pair in pairs] == [pair.b.description.split()[-1] for pair in pairs]
    assert len(runs.text().splitlines()) < 80 < 1200 < len(runs.text("--every-agent").splitlines())


def test_rows_add_up_to_each_runs_cost(runs):
    document = runs.add(spending(100_000)).add(tasks("Work", "More", type="other")).json()
    for side, script in zip("ab", runs.scripts, strict=True):
        whole = runs.stage.json("tree", script.session)["agents"][0]["subtree"]
        assert document[side]["cost_usd"] == whole["cost_usd"]
        for rows in (document["by_cause"], document["by_type"]):
            assert sum(row[side] for row in rows) == pytest.approx(whole["cost_usd"])
    assert next((row["key"], row["a"], row["b"]) for row in document["by_type"]) == ("worker", 1, 0)
    assert (document["a"]["agents"], document["b"]["agents"]) == (1, 2)


def test_time_is_the_runs_and_a_wait_for_a_child_is_no_tools(runs):
    def slow(seconds):
        return lambda main: main.collect(main.spawn("worker", "Test", "Go.").use("Bash", "ok", seconds).answer("Ok."))

    document = runs.add(slow(200)).add(slow(80)).json()
    assert document["a"]["seconds"] - document["b"]["seconds"] == pytest.approx(120)
    (tool,) = (row for row in document["by_cause"] if row["key"] == "tool")
    assert tool["seconds"] == pytest.approx({"a": 200, "b": 80})
    assert runs.text().splitlines()[0].endswith("and took 2m00 less.")


SHORT = {"stop": None, "content": "x" * 4000}


@pytest.mark.parametrize(
    ("a", "b", "answer"),
    [
        (spending(300_000), spending(100_000), "B cost $2.00 less than A (-6"),
        (spending(100_000), spending(300_000), "B cost $2.00 more than A (+1"),
        (spending(100_000), spending(900_000, model="mystery"), "Which cost more is not known"),
        (spending(100_000), spending(2, **SHORT), "Which cost more is not known"),
        (spending(2, **SHORT), spending(100_000), "Which cost more is not known"),
        (lambda main: [spending(150_500)(main), spending(2, **SHORT)(main)], spending(1), "B cost at least $1.5"),
    ],
)
def test_the_answer_is_no_surer_than_the_figures(runs, a, b, answer):
    assert runs.add(a).add(b).text().startswith(answer)


def test_an_unpriced_model_is_null_and_named(runs):
    document = runs.add(spending(10)).add(spending(10, model="mystery")).json()
    assert (document["b"]["cost_usd"], document["b"]["priced_cost_usd"] > 0) == (None, True)
    assert "No price is known for mystery" in runs.text()


def setup(tools=TOOLS, system="Work well."):
    return SimulatedSetup(tools=tools, system=system, instructions="Be brief.")


@pytest.mark.parametrize(
    ("model", "worker", "change"),
    [
        (SONNET, setup(), None),
        (HAIKU, setup(), ("model", SONNET, HAIKU)),
        (SONNET, setup(tools=("Read",)), ("tools", "Agent,Bash,Read", "Read")),
        (SONNET, setup(system="Work very well."), ("prompt", "10 characters", "15 characters")),
        (SONNET, setup(system="Work fast."), ("prompt", "10 characters", "reworded")),
    ],
)
def test_one_change_shows_as_that_one_alone(runs, model, worker, change):
    runs.add(tasks("Work"), worker=setup(), main=setup(system="Session 1"))
    runs.add(tasks("Work, in other words", model=model), worker=worker, main=setup(system="Session 2"))
    found = [tuple(each.values()) for each in runs.json()["changes"]]
    assert found == ([("worker", *change)] if change else [])


def test_lifetime_and_effort_are_read_from_the_rows(runs):
    def working(lifetime, effort):
        def play(main):
            worker = main.spawn("worker", "Work", "Work.")
            split = {f"ephemeral_{lifetime}_input_tokens": 9}
            respond(worker, row={"effort": effort}, cache_creation_input_tokens=9, cache_creation=split)
            main.collect(worker)

        return play

    changes = runs.add(working("5m", "high")).add(working("1h", "low")).json()["changes"]
    assert [(each["what"], each["a"], each["b"]) for each in changes] == [
        ("cacheTtl", "5m", "1h"),
        ("effort", "high", "low"),
    ]


def test_what_one_run_does_not_record_is_no_change(runs):
    document = runs.add(tasks("Work")).add(tasks("Work"), worker=setup()).json()
    assert (document["changes"], document["not_compared"]) == ([], ["tools", "effort", "prompt"])


def test_an_unknown_session_exits_1(runs):
    result = runs.stage.run("diff", runs.add(tasks("Work")).scripts[0].session, "nowhere")
    assert (result.exit_code, "nowhere" in result.stderr) == (1, True)
