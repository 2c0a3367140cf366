"""The printed commands against the floor, and against the peers that are on the PATH."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from benchmarks.corpus import AGENTTOP, Corpus, report

TREE = [AGENTTOP, "tree", "--json"]
USAGE = [AGENTTOP, "usage", "--all", "--json"]
CCUSAGE = ["ccusage", "daily", "--offline", "--json"]


@cache
def big_session(scratch: Path) -> Corpus:
    return Corpus(scratch / "big", sessions=1, agents=500, calls=30, result_bytes=5180)


@cache
def long_history(scratch: Path) -> Corpus:
    return Corpus(scratch / "history", sessions=600, agents=3, calls=20, result_bytes=5200)


def _compare(
    corpus: Corpus, floor: float, work: str, command: Sequence[str], target: str, **more: Callable[[], object]
) -> None:
    if shutil.which(command[0]):
        seconds, megabytes = corpus.time(command, **more)
        report(work, f"{seconds:.2f} s, {seconds / floor:.2f}× floor, {megabytes:.0f} MB", target)


def tree(scratch: Path) -> None:
    corpus = big_session(scratch)
    floor = corpus.floor()
    report(f"floor, 500 agents, {corpus.megabytes:.0f} MB", f"{floor:.2f} s")
    _compare(corpus, floor, "  tree --json", TREE, "3×, aim 2×")
    _compare(corpus, floor, "  ccusage", CCUSAGE, "")
    _compare(corpus, floor, "  agents-tree", ["agents-tree", corpus.script.session, "--json"], "")


def usage(scratch: Path) -> None:
    corpus = long_history(scratch)
    floor = corpus.floor()

    report(f"floor, 600 sessions, {corpus.megabytes:.0f} MB", f"{floor:.2f} s")
    _compare(corpus, floor, "  usage --all, first time", USAGE, "2×, aim 1×", before=corpus.forget)
    _compare(corpus, floor, "  usage --all, one session changed", USAGE, "0.5×", before=corpus.grow)
    _compare(corpus, floor, "  ccusage", CCUSAGE, "")


def scaling(scratch: Path) -> None:
    base = Corpus(scratch / "base", 1, 500, 8, 2000)
    seconds, megabytes = base.time(TREE)
    report(f"tree --json, 500 agents, {base.megabytes:.0f} MB", f"{seconds:.2f} s, {megabytes:.0f} MB")
    for name, agents, size in (("agents", 5000, 2000), ("bytes", 500, 35_000)):
        corpus = Corpus(scratch / name, 1, agents, 8, size)
        more = corpus.time(TREE, runs=3)
        measured = f"{more.seconds / seconds:.1f}× the time, {more.megabytes:.0f} MB"
        report(f"  ten times the {name} ({corpus.megabytes:.0f} MB)", measured, "12×")
        shutil.rmtree(corpus.home)


def guard(scratch: Path) -> None:
    corpus = big_session(scratch)
    definition = corpus.project / ".claude" / "agents" / "reviewer.md"
    definition.parent.mkdir(parents=True, exist_ok=True)
    definition.write_text("---\nname: reviewer\ndescription: Reviews.\ntools: Agent(searcher)\n---\n")
    caller = next(path for path in corpus.config.rglob("*.meta.json") if "reviewer" in path.read_text())
    event = {
        "transcript_path": str(corpus.script.transcript),
        "cwd": str(corpus.project),
        "agent_id": caller.name.removeprefix("agent-").removesuffix(".meta.json"),
        "agent_type": "reviewer",
        "tool_input": {"subagent_type": "searcher"},
    }

    def milliseconds(*command: str, before: Callable[[], object] = lambda: None) -> float:
        return corpus.time(command, before, runs=9, stdin=json.dumps(event).encode()).seconds * 1000

    bare = milliseconds(sys.executable, "-c", "pass")
    checks = milliseconds(AGENTTOP, "guard", "--allowlists", "--max-depth", "5", "--max-agents", "999")
    report(
        "guard: list, depth and count, 500 agents",
        f"{checks:.0f} ms (bare Python {bare:.0f})",
        f"{3 * bare + 100:.0f} ms",
    )
    for work, before in (("first call", corpus.forget), ("one new response", corpus.grow)):
        report(f"guard: cost, {work}", f"{milliseconds(AGENTTOP, 'guard', '--max-cost', '999', before=before):.0f} ms")
