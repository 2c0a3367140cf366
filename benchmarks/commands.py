"""The printed commands beside ccusage, and beside bare Python."""

from __future__ import annotations

import json
import sys
from itertools import chain, cycle

from benchmarks.corpus import Corpus, Simulated
from benchmarks.inputs import Inputs
from benchmarks.load import work
from benchmarks.timing import AGENTTOP, BARE_PYTHON, Job, ccusage_job, compare, in_a_row, in_turns

LIMITS = {
    "allowed types": ["--allowlists"],
    "depth": ["--max-depth", "9"],
    "number of agents": ["--max-agents", "99999"],
    "cost": ["--max-cost", "99999"],
}


def _beside_ccusage(title: str, corpus: Corpus, *words: str) -> None:
    jobs = ccusage_job()
    for form, flags in (("as JSON", ["--json"]), ("as a table", [])):
        command = [AGENTTOP, *words, *flags]
        jobs |= {f"{form}, first time": Job(command, corpus.forget), f"{form}, again": Job(command)}
    compare(title, in_a_row(corpus, jobs), "ccusage")


def tree(inputs: Inputs) -> None:
    _beside_ccusage(f"tree on a session of {inputs.session.size}", inputs.session, "tree", inputs.session.session)


def _beside_tree(corpus: Corpus, *words: str) -> None:
    for when, before in (("first time", corpus.forget), ("again", lambda: None)):
        jobs = {"tree": Job([AGENTTOP, "tree", corpus.session], before)}
        for form, flags in (("as JSON", ["--json"]), ("as a table", [])):
            jobs[form] = Job([AGENTTOP, *words, corpus.session, *flags], before)
        compare(f"{words[0]} on a session of {corpus.size}, {when}", in_a_row(corpus, jobs), "tree")


def profile(inputs: Inputs) -> None:
    _beside_tree(inputs.session, "profile")


def long_profile(inputs: Inputs) -> None:
    _beside_tree(inputs.long_session, "profile")


def profile_all(inputs: Inputs) -> None:
    history = inputs.history
    command = [AGENTTOP, "profile", "--all"]
    first_usage = Job([AGENTTOP, "usage", "--all"], history.forget)
    jobs = ccusage_job() | {
        "a first usage": first_usage,
        "as JSON, first time": Job([*command, "--json"], history.forget),
        "as a table, first time": Job(command, history.forget),
        "as a table, again": Job(command),
        "as a table, first time after usage": Job(command, lambda: first_usage.run(history)),
    }
    compare(f"profile --all on a history of {history.size}", in_a_row(history, jobs), "a first usage")


def export(inputs: Inputs) -> None:
    corpus = inputs.session
    command = [AGENTTOP, "export", corpus.session, "--content"]
    jobs = ccusage_job() | {
        "as Markdown, first time": Job(command, corpus.forget),
        "as Markdown, again": Job(command),
        "as OTLP, again": Job([*command, "--format", "otlp"]),
    }
    compare(f"export --content on a session of {corpus.size}", in_a_row(corpus, jobs), "ccusage")


def follow(inputs: Inputs) -> None:
    _beside_tree(inputs.session, "files")
    _beside_tree(inputs.session, "trace", "the")


def small_tree(inputs: Inputs) -> None:
    command = [AGENTTOP, "tree", inputs.small.session]
    Job(command).run(inputs.small)
    jobs = {"bare Python": BARE_PYTHON, "as JSON, again": Job([*command, "--json"]), "as a table, again": Job(command)}
    compare(f"tree on a session of {inputs.small.size}", in_turns(inputs.small, jobs, rounds=11), "bare Python")


def spawn_event(corpus: Simulated) -> bytes:
    """A reviewer asks for a searcher, or else the main conversation does."""
    event = {
        "transcript_path": str(corpus.script.transcript),
        "cwd": str(corpus.project),
        "tool_input": {"subagent_type": "searcher"},
    }
    sidecars = corpus.script.transcript.with_suffix("").rglob("*.meta.json")
    if caller := next((path for path in sidecars if "reviewer" in path.read_text()), None):
        event |= {"agent_id": caller.name.removeprefix("agent-").removesuffix(".meta.json"), "agent_type": "reviewer"}
    return json.dumps(event).encode()


def guard(inputs: Inputs) -> None:
    corpus = inputs.simulated_session
    jobs, event = {"bare Python": BARE_PYTHON}, spawn_event(corpus)
    for limit, flags in LIMITS.items():
        for when, before in (("first call", corpus.forget), ("after one new response", corpus.grow)):
            jobs[f"{limit}, {when}"] = Job([AGENTTOP, "guard", *flags], before, event)
    compare(f"The guard on a spawn, in a session of {corpus.size}", in_turns(corpus, jobs, rounds=5), "bare Python")


def hooks(inputs: Inputs) -> None:
    corpus = Simulated(inputs.scratch / "hooks")
    corpus.add(agents=480, calls=4)
    corpus.go_live()
    workers = [corpus.main.spawn("reviewer", f"Part {number}", f"Check part {number}.") for number in range(20)]
    turns = cycle(workers)

    def write() -> None:
        work(next(turns), 1, 2000)
        corpus.script.play()

    write()
    event = {"transcript_path": str(corpus.script.transcript), "tool_name": "Read", "agent_id": workers[0].id}
    installed, stdin = [sys.executable, "-P", "-m", "agenttop"], json.dumps(event).encode()
    jobs = {
        "bare Python": BARE_PYTHON,
        "the guard, with no limit": Job([*installed, "guard"], write, stdin),
        "with every limit": Job(
            [*installed, "guard", *chain(*LIMITS.values()), "--max-branch-cost", "50"], write, stdin
        ),
        "the status line": Job([*installed, "statusline"], write, stdin),
    }
    compare("A call among 500 agents, 20 of them writing", in_turns(corpus, jobs, rounds=101), "bare Python")
