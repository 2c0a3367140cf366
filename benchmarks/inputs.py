"""The inputs that several benchmarks share, each written when it is first needed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agenttop.demo.actor import Actor
from agenttop.demo.script import Script
from benchmarks.corpus import Corpus, Simulated


@dataclass
class Inputs:
    scratch: Path
    given_session: Path | None
    given_history: Path | None

    @cached_property
    def small(self) -> Simulated:
        return Simulated(self.scratch / "small").define_team().add(agents=6, calls=2)

    @cached_property
    def simulated_session(self) -> Simulated:
        return Simulated(self.scratch / "simulated").define_team().add(agents=1700, calls=2)

    @cached_property
    def session(self) -> Corpus:
        return Corpus(self.scratch / "session", self.given_session) if self.given_session else self.simulated_session

    @cached_property
    def long_session(self) -> Simulated:
        """This session has one subagent with very many turns, so its reading cannot be shared among processes."""
        return Simulated(self.scratch / "long").add(agents=1, calls=10_000)

    @cached_property
    def history(self) -> Corpus:
        if self.given_history:
            return Corpus(self.scratch / "history", self.given_history)
        return Simulated(self.scratch / "history").add(agents=3, calls=8, sessions=500)

    @cached_property
    def crowd(self) -> tuple[Simulated, Actor]:
        """5,000 agents and the one still at work. Plain rows, since full ones would take 700 MB."""
        corpus = Simulated(self.scratch / "crowd").add(agents=4999, calls=8, result_bytes=2000, kind=Script)
        corpus.go_live()
        busy = corpus.main.spawn("worker", "Still at work", "Work.")
        corpus.script.play()
        return corpus, busy
