"""Finds and reads every session of a project, or of all projects."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agenttop.claude.layout import (
    Heads,
    entries,
    flat_agents,
    largest,
    main_transcripts,
    project_folders,
    session_id,
    subagent_files,
)
from agenttop.claude.liveness import Registration, read_registry
from agenttop.library.cache import Cache, code_stamp, signatures, stamp_of
from agenttop.library.codec import decode, encode
from agenttop.library.inherit import counted_once
from agenttop.library.reader import SessionReader
from agenttop.model.summary import Summary
from agenttop.model.usage import Pricer
from agenttop.world import World

_MOST_WORKERS = 8
_WORTH_WORKERS_BYTES = 50 << 20

Files = dict[str, list[str]]  # Each main transcript, with all the files of its session.


def find_sessions(world: World, everywhere: bool) -> Files:
    """Agents whose main transcript is gone cost money too, so with `everywhere` they make a session."""
    folders = project_folders(world.config)
    mains = (
        [path for folder in folders for path in main_transcripts(folder)]
        if everywhere
        else world.project().transcripts()
    )
    by_id: dict[str, list[str]] = {}
    for path in sorted(mains):
        by_id.setdefault(session_id(path), []).append(path)
    found: Files = {largest(files): files for files in by_id.values()}
    near, heads = {os.path.dirname(path) for path in mains}, Heads()

    def add(folder: str, session: str, files: list[str]) -> None:
        if files and session not in by_id and everywhere:
            path = os.path.join(folder, f"{os.path.basename(session)}.jsonl".replace("\0", ""))
            by_id[session] = found.setdefault(path, [])
        by_id.get(session, []).extend(files)

    for folder in folders:
        for entry in entries(folder):
            if (everywhere or entry.name in by_id) and not entry.name.endswith(".jsonl"):
                add(folder, entry.name, list(subagent_files(entry.path)))
        for path in flat_agents(folder) if everywhere or folder in near else ():
            add(folder, heads.of(path).session or "unknown", [path])
    return found


class _Job(NamedTuple):
    """All that a worker process needs to read one session."""

    config: Path
    path: str
    files: list[str]
    processes: dict[Registration, bool | None]
    price: Pricer
    now: float

    def run(self) -> bytes:
        reader = SessionReader(self.config, self.path, self.price)
        reader.scan(self.files)
        reader.read()
        registry: dict[str, list[Registration]] = {}
        for entry in self.processes:
            registry.setdefault(entry.session, []).append(entry)
        state = reader.liveness(registry, self.processes.get, self.now)
        return encode(Summary.of(reader.snapshot(state, self.now))._replace(panes=tuple(reader.panes)))


def summaries(world: World, sessions: Files) -> Iterator[Summary]:
    """Those in the cache first, then the rest as they are read. A branch still holds what it inherited."""
    registry, now, common = read_registry(world.config), world.clock(), stamp_of(code_stamp(), world.options.prices)
    jobs, stamps, sizes = {}, {}, {}
    every = {entry: world.probe(entry) for entries in registry.values() for entry in entries}
    for path, files in sessions.items():
        processes = {entry: every[entry] for entry in registry.get(session_id(path), ())}
        jobs[path], found = _Job(world.config, path, files, every, world.price, now), signatures(files)
        stamps[path], sizes[path] = stamp_of(common, found, processes), sum(size for _, (_, size, _) in found)
    cache = Cache(None if world.cache and world.is_in_config(world.cache) else world.cache)
    cached = cache.load(stamps)
    yield from map(decode, cached.values())
    stale = [job for path, job in jobs.items() if path not in cached]
    ended = []
    try:
        for data in _run_all(stale, sum(sizes[job.path] for job in stale)):
            summary = decode(data)
            # Only an ended session's statuses hold until its files change.
            if not (
                summary.liveness.live or summary.panes or any(r.status == "lost" and r.depth for r in summary.runs)
            ):
                ended.append((summary.path, stamps[summary.path], data))
            yield summary
    finally:
        if ended:
            cache.store(ended)


def _run_all(jobs: list[_Job], size: int) -> Iterator[bytes]:
    workers = min(os.cpu_count() or 1, len(jobs), _MOST_WORKERS)
    # Under the screen, which has threads and the terminal, no process is started.
    if workers < 2 or size < _WORTH_WORKERS_BYTES or threading.active_count() > 1:
        yield from map(_Job.run, jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield from pool.map(_Job.run, jobs, chunksize=max(1, len(jobs) // (workers * 16)))
    finally:
        pool.shutdown(cancel_futures=True)


def history(world: World, everywhere: bool, progress: Callable[[int, int], object] = lambda *_: None) -> list[Summary]:
    """Newest first, with each response counted once. Files that hold no message are no session."""
    sessions, read = find_sessions(world, everywhere), []
    for summary in summaries(world, sessions):
        read.append(summary)
        progress(len(read), len(sessions))
    return newest_first(counted_once(read, world.price))


def newest_first(read: list[Summary]) -> list[Summary]:
    return sorted((each for each in read if each.last_at or each.skipped), key=lambda s: (-(s.last_at or 0), s.path))
