"""Shares large readings among processes."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

WORTH_WORKERS_BYTES = 12 << 20  # For each. Where processes are not forked, they take longer to start.
_MOST_WORKERS = 8


def shares_of(sizes: Mapping[str, int], head_start: float = 0) -> list[list[str]]:
    """One for each process that is worth having, of about the same size. The first is this one's.

    It gets `head_start` more of the whole, where the others have to pack what they have read.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    worth = sum(sizes.values()) // (WORTH_WORKERS_BYTES * (1 if sys.platform == "linux" else 8))
    count = min(cores, len(sizes), worth, _MOST_WORKERS)
    # Under the screen, which has threads and the terminal, no process is started.
    if count < 2 or threading.active_count() > 1:
        return [list(sizes)]
    shares: list[list[str]] = [[] for _ in range(count)]
    loads = [-head_start * sum(sizes.values())] + [0] * (count - 1)
    for key in sorted(sizes, key=sizes.__getitem__, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(key)
        loads[lightest] += sizes[key]
    return shares


@contextmanager
def helping(jobs: Iterable[Callable[[], bytes]]) -> Iterator[Iterator[bytes]]:
    """Starts the jobs, and gives their results. One that fails has none, and is left to the caller."""
    started = []
    try:
        with suppress(OSError):
            for job in jobs:
                started.append(_start(job))
        yield _results([pipe for _, pipe in started])
    finally:
        for process, pipe in started:
            process.kill()
            pipe.close()


def run_in_background(job: Callable[[], object], size: int) -> None:
    """Does the job, which concerns that many bytes of transcripts, before this process ends."""
    if sys.platform == "linux" and len(shares_of({"job": size, "the rest": 0})) > 1:
        import multiprocessing

        with suppress(OSError):
            multiprocessing.get_context("fork").Process(target=_quietly, args=(job,)).start()
            return
    job()


def _quietly(job: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception):  # The caller meets the same fault, and reports it once.
        job()


def _start(job: Callable[[], bytes]) -> tuple[Any, Any]:
    import multiprocessing

    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(job, ours, theirs), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _work(job: Callable[[], bytes], other_end: Any, pipe: Any) -> None:
    other_end.close()  # Or, with its parent gone, it would wait for ever to be heard.
    _quietly(lambda: pipe.send_bytes(job()))


def _results(pipes: list[Any]) -> Iterator[bytes]:
    for pipe in pipes:
        with suppress(EOFError, OSError):
            yield pipe.recv_bytes()
