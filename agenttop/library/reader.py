"""Reads one session's files, a little or all at a time, and says how it stands."""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from agenttop.claude.layout import (
    Heads,
    agent_of,
    main_transcripts,
    session_files,
    session_id,
    subagent_files,
    workflow_run,
)
from agenttop.claude.liveness import Probe, Registration, liveness
from agenttop.claude.tail import Rewritten, signature
from agenttop.claude.transcripts import replay
from agenttop.claude.transcripts.assemble import assemble
from agenttop.claude.transcripts.events import Outcome
from agenttop.claude.transcripts.evidence import Verdict
from agenttop.claude.transcripts.ledger import Ledger
from agenttop.claude.transcripts.link import Sidecar
from agenttop.claude.transcripts.log import Log
from agenttop.claude.transcripts.transcript import Transcript
from agenttop.claude.values import cause_of, read_json
from agenttop.model.agent import Status
from agenttop.model.pause import Pause, no_pause
from agenttop.model.session import Damage, Inheritance, Liveness, Session
from agenttop.model.usage import Pricer

_SLICE_BYTES = 512 << 10
_LASTING = (errno.EACCES, errno.EINVAL, errno.EFBIG)


class SessionReader:
    def __init__(self, config: Path, path: str, price: Pricer, pause: Pause = no_pause) -> None:
        self.config = config
        self.path = path
        self.id = session_id(path)
        self.inheritance: Inheritance | None = None
        self._price, self._pause = price, pause
        self._past: tuple[replay.Cutter, Ledger] | None = None
        self._heads = Heads()
        self._ledger = Ledger(price, pause)
        self._transcripts = {path: Transcript(path)}
        self._sidecars: dict[str, Sidecar] = {}
        self._signatures: dict[str, tuple[int, int, int]] = {}
        self._unread: dict[str, int] = {}  # Path to size.
        self._unreadable: dict[str, str] = {}
        self._removed = False
        self._panes: dict[str, str] = {}  # The files of teammates in panes of their own, each with its agent.
        self._processes: tuple[Mapping[str, list[Registration]], Probe] | None = None

    @property
    def progress(self) -> float | None:
        """The share of the session's bytes that has been read, or None when all have."""
        if not self._unread:
            return None
        done = sum(transcript.tail.offset for transcript in self._transcripts.values())
        return min(1.0, done / max(1, sum(size for _, size, _ in self._signatures.values())))

    @property
    def is_behind(self) -> bool:
        return bool(self._unread)

    def knows(self, path: str) -> bool:
        return path in self._signatures

    def scan(self, files: Iterable[str] | None = None) -> None:
        """Look for files that are new, changed or gone."""
        present = dict.fromkeys(session_files(self.config, self.path, self._heads) if files is None else files)
        present |= dict.fromkeys(self._panes)
        for path in (self._signatures.keys() | self._unreadable.keys()) - present.keys():
            self._forget(path)
        self.check(present)

    def check(self, paths: Iterable[str]) -> None:
        for path in paths:
            try:
                now = signature(os.stat(path))
            except OSError as error:
                if path in self._signatures:
                    self._forget(path)
                if path == self.path or not isinstance(error, FileNotFoundError):
                    self._unreadable[path] = cause_of(error)
                continue
            before = self._signatures.get(path)
            if now != before:
                # Another file under the same name, or a change that was no append.
                if before and path in self._transcripts and (now[0] != before[0] or now[1] <= before[1]):
                    self._transcripts[path] = Transcript(path, self._panes.get(path))
                self._signatures[path] = now
                self._unread[path] = now[1]

    def read(self, seconds: float = float("inf")) -> bool:
        """Read what changed, for about that long at most. True if there was anything."""
        changed, self._removed = bool(self._unread) or self._removed, False
        deadline = time.monotonic() + seconds
        while self._unread:
            self._read_slice(next(iter(self._unread)))
            if time.monotonic() > deadline:
                break
        return changed

    def liveness(self, registry: Mapping[str, list[Registration]], probe: Probe, now: float) -> Liveness:
        self._processes = registry, probe
        self._join_teammates()
        last_at = max(transcript.last_at for transcript in self._transcripts.values())
        return liveness(registry.get(self.id, []), probe, self._transcripts[self.path].closed, last_at, now)

    def snapshot(self, state: Liveness, now: float, with_sequels: bool = True) -> Session:
        self._past = None
        session = self._assembled(logs := self._ledger.logs(self._streams()), state, now)
        sequels = dict(self._sequels(session, now)) if with_sequels else {}
        return self._assembled(logs, state, now, sequels) if sequels else session

    @property
    def panes(self) -> list[str]:
        return list(self._panes)

    def _join_teammates(self) -> None:
        own = self._transcripts[self.path].own.events
        spawned = {
            e.agent: e.at for e in reversed(own) if type(e) is Outcome and e.state == "teammate" and "@" in e.agent
        }
        for path in main_transcripts(os.path.dirname(self.path)) if spawned else ():
            head = self._heads.of(path)
            if head.teammate in spawned and head.at >= spawned[head.teammate] - 60 and path != self.path:
                self._panes[path] = head.teammate
                self._panes |= {each: agent_of(each) for each in subagent_files(path.removesuffix(".jsonl"))}
        if spawned:
            self.check(self._panes)
            self.read()

    def _sequels(self, session: Session, now: float) -> Iterator[tuple[str, Verdict]]:
        """How the agents that seem lost here stand in the session in which they last wrote."""
        lost = {
            f"agent-{a.id}.jsonl": a
            for a in session.agents.values()
            if a.depth and (a.status is Status.LOST or (a.inherited and a.ended is None and not a.work.steps))
        }
        found = []
        for path in main_transcripts(os.path.dirname(self.path)) if lost and self._processes else ():
            names = {os.path.basename(each) for each in subagent_files(path.removesuffix(".jsonl"))}
            if path != self.path and self._processes and not names.isdisjoint(lost):
                other = SessionReader(self.config, path, self._price)
                other.scan()
                other.read()
                there = other.snapshot(other.liveness(*self._processes, now), now, with_sequels=False)
                found += [
                    (there.agents[lost[name].id], lost[name])
                    for name in names & lost.keys()
                    if lost[name].id in there.agents
                ]
        for later, ours in sorted(found, key=lambda pair: pair[0].work.last_at or 0):
            if (later.work.last_at or 0) >= (ours.work.last_at or 0):
                at = later.ended or later.work.last_at or 0.0
                yield later.id, Verdict(later.status, later.reason, at, later.doing, result=later.result)

    def snapshot_at(self, moment: float, state: Liveness, now: float) -> Session:
        """From the rows written up to that moment."""
        cutter, ledger = self._past = self._past or (replay.Cutter(), Ledger(self._price, self._pause))
        return self._assembled(ledger.logs(cutter.until(self._streams(), moment)), state, now)

    def moments(self) -> tuple[float, ...]:
        return replay.moments(self._streams())

    def _streams(self) -> replay.Streams:
        return (pair for transcript in self._transcripts.values() for pair in transcript.streams.items())

    def _assembled(
        self, logs: Mapping[str, Log], state: Liveness, now: float, sequels: Mapping[str, Verdict] = {}
    ) -> Session:
        sidecars = {agent_of(path): sidecar for path, sidecar in sorted(self._sidecars.items())}
        unreadable = {agent_of(path) for path in self._unreadable if path.endswith(".jsonl")}
        session = assemble(self.path, logs, sidecars, state, now, self.inheritance, unreadable, self._pause, sequels)
        return session._replace(damage=self._damage(), opened=self._transcripts[self.path].opened_at)

    def _damage(self) -> tuple[Damage, ...]:
        found = [Damage(path, f"unreadable file ({cause})", 1) for path, cause in self._unreadable.items()]
        for path, transcript in self._transcripts.items():
            if transcript.tail.skipped:
                found += [Damage(path, cause, times) for cause, times in transcript.tail.skipped.items()]
        return tuple(sorted(found))

    def _forget(self, path: str) -> None:
        for known in (self._signatures, self._unread, self._unreadable, self._sidecars, self._transcripts):
            known.pop(path, None)
        self._transcripts.setdefault(self.path, Transcript(self.path))
        self._removed = True

    def _read_slice(self, path: str) -> None:
        self._unreadable.pop(path, None)
        try:
            if path.endswith(".meta.json"):
                # An empty file is one that is being rewritten.
                if meta := read_json(path):
                    self._sidecars[path] = Sidecar.parse(meta, workflow_run(path))
            elif self._read_transcript(path):
                return
        except (OSError, ValueError) as error:
            self._unreadable[path] = cause_of(error) if isinstance(error, OSError) else "not valid JSON"
            if isinstance(error, OSError) and error.errno not in _LASTING:
                del self._signatures[path]  # So that the next scan tries again.
        del self._unread[path]

    def _read_transcript(self, path: str) -> bool:
        """True if there may be more."""
        if path not in self._transcripts:
            self._transcripts[path] = Transcript(path, self._panes.get(path))
            if run := workflow_run(path):
                self._sidecars.setdefault(path.removesuffix(".jsonl") + ".meta.json", Sidecar(run=run))
        transcript = self._transcripts[path]
        start = transcript.tail.offset
        try:
            transcript.read(_SLICE_BYTES)
        except Rewritten:
            self._transcripts[path] = Transcript(path, self._panes.get(path))
            return True
        return transcript.tail.offset - start >= _SLICE_BYTES
