"""`usage` beside ccusage, and on three years of history beside one month."""

from __future__ import annotations

import math
import shutil

from msgspec.structs import replace

from agenttop.sessions.history.file import HistoryFile, Update
from agenttop.sessions.history.merging import merged
from agenttop.sessions.history.recall import everywhere
from agenttop.sessions.history.records import KeptSession
from benchmarks.corpus import Corpus, Simulated
from benchmarks.inputs import Inputs
from benchmarks.timing import AGENTTOP, Job, ccusage_job, compare, in_a_row

_USAGE = [AGENTTOP, "usage", "--all"]
_SESSIONS_A_DAY = 17  # This is a thirtieth of the simulated history.
_MONTH_SECONDS = 30 * 86_400
_MONTHS = 36


def usage(inputs: Inputs) -> None:
    corpus = inputs.history
    jobs = ccusage_job()
    jobs["--since 1d, first time"] = Job([*_USAGE, "--since", "1d"], corpus.forget)
    jobs["first time"] = Job(_USAGE, corpus.forget)
    jobs["again"] = Job(_USAGE)
    jobs["again, as JSON"] = Job([*_USAGE, "--json"])
    compare(f"usage --all on a history of {corpus.size}", in_a_row(corpus, jobs), "ccusage")
    _after_a_day(inputs)
    _after_three_years(corpus)


def _after_a_day(inputs: Inputs) -> None:
    """Time a copy of the history, to which a day's sessions are added before each run."""
    corpus = Simulated(inputs.scratch / "growing")
    if inputs.given_history:
        shutil.copytree(inputs.given_history / "projects", corpus.config / "projects", dirs_exist_ok=True)
    else:
        corpus.add(agents=3, calls=8, sessions=500)
    Job(_USAGE).run(corpus)
    jobs = ccusage_job()
    jobs["after a day's new sessions"] = Job(_USAGE, lambda: corpus.add(agents=3, calls=8, sessions=_SESSIONS_A_DAY))
    compare(f"usage --all on a history of {corpus.size} that grows", in_a_row(corpus, jobs), "ccusage")


def _after_three_years(corpus: Corpus) -> None:
    """Take the transcripts for one month's, and give the history 35 earlier months like it."""
    timings = in_a_row(corpus, {"one month": Job(_USAGE)})
    (folder,) = {path.parent for path in corpus.home.rglob("history.sqlite3")}
    file = HistoryFile(folder, corpus.config)
    numbers = [number for batch in file.batches() for number in file.in_batch(batch, 0, math.inf, everywhere)]
    month = [stored.session for stored in file.with_families(numbers)]
    for months_ago in range(1, _MONTHS):
        file.put([Update(_earlier(session, months_ago), stamp=0) for session in month], merged)
    timings["three years, first time"] = Job(_USAGE).run(corpus)
    timings |= in_a_row(corpus, {"three years": Job(_USAGE)})
    compare(f"usage --all with {file.path.stat().st_size / 1e6:.0f} MB of history", timings, "one month")
    corpus.forget()


def _earlier(session: KeptSession, months: int) -> KeptSession:
    shift = months * _MONTH_SECONDS
    agents = []
    for agent in session.agents:
        responses = [replace(each, id=f"{each.id}-{months}", at=each.at - shift) for each in agent.responses]
        agents.append(replace(agent, started=agent.started and agent.started - shift, responses=tuple(responses)))
    last_at = session.last_at and session.last_at - shift
    return replace(session, id=f"{session.id}-{months}", last_at=last_at, agents=tuple(agents))
