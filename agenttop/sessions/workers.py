"""Shares large readings among processes. `multiprocessing` is slow to import, so that waits until it is needed."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from msgspec import msgpack

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

    from agenttop.model.agent import Agent

WORTH_WORKERS_BYTES = 12 << 20  # A forked process pays for its start if it gets this much to read.
_WORTH_A_FORK_REQUESTS = 3000
_SPAWN_FACTOR = 8  # Where processes are not forked, they take longer to start.
_MOST_PROCESSES = 8

Job = Callable[[], bytes]
Result = TypeVar("Result")


class _Worker(NamedTuple):
    """A process, and the pipe on which its result comes."""

    process: BaseProcess
    pipe: Connection


def split_work(sizes: Mapping[str, int], head_start: float = 0) -> list[list[str]]:
    """Split the keys into shares of about equal size, one for each process that is worth having.

    The first share is this process's. It gets `head_start` more of the whole than the others do.
    """
    total = sum(sizes.values())
    count = min(len(sizes), _processes_worth_having(total))
    if count < 2:
        return [list(sizes)]
    shares: list[list[str]] = [[] for _ in range(count)]
    loads = [0.0] * count
    loads[0] -= head_start * total
    for key in sorted(sizes, key=sizes.__getitem__, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(key)
        loads[lightest] += sizes[key]
    return shares


@contextmanager
def run_in_workers(jobs: Iterable[Job]) -> Iterator[Iterator[bytes]]:
    """Start each job in a process, and give their results. A job that fails has none, and is left to the caller."""
    workers = []
    try:
        with suppress(OSError):
            for job in jobs:
                workers.append(_start_worker(job))
        yield _results(workers)
    finally:
        for worker in workers:
            worker.process.kill()
            worker.pipe.close()


def decode_result(result: bytes) -> dict[str, bytes]:
    """Decode a worker's result, which has what it read, packed, by path."""
    return msgpack.decode(result, type=dict[str, bytes])


def run_in_background(job: Callable[[], object], size: int) -> bool:
    """Do the job in a fork if it concerns enough bytes of transcripts, and else now. Say whether there was a fork.

    This process waits for the fork before it ends.
    """
    if sys.platform == "linux" and _can_fork_for(size):
        import multiprocessing

        with suppress(OSError):
            multiprocessing.get_context("fork").Process(target=_run_quietly, args=(job,)).start()
            return True
    job()
    return False


@contextmanager
def run_aside(job: Callable[[], Result], form: type[Result], is_long: bool) -> Iterator[Callable[[], Result]]:
    """Start a long job in a fork, while the caller does other work. Give a function that waits for its result.

    That function does the job itself if it was short, if there is no fork to be had, or if the fork failed.
    """
    jobs: list[Job] = []
    if is_long and _can_fork_for(_MOST_PROCESSES * WORTH_WORKERS_BYTES):
        jobs.append(lambda: msgpack.encode(job()))
    with run_in_workers(jobs) as results:

        def wait() -> Result:
            result = next(results, None)
            return job() if result is None else msgpack.decode(result, type=form)

        yield wait


def is_long_work(agents: Iterable[Agent]) -> bool:
    """Say whether work on each of these agents' requests takes long enough to pay for a fork."""
    return sum([agent.own.requests for agent in agents]) >= _WORTH_A_FORK_REQUESTS


def _can_fork_for(size: int) -> bool:
    return sys.platform == "linux" and _processes_worth_having(size) > 1


def _processes_worth_having(size: int) -> int:
    # Under the screen, which has threads and the terminal, no process is started.
    if threading.active_count() > 1:
        return 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
        bytes_for_each = WORTH_WORKERS_BYTES
    else:
        cores = os.cpu_count() or 1
        bytes_for_each = WORTH_WORKERS_BYTES * _SPAWN_FACTOR
    return min(cores, size // bytes_for_each, _MOST_PROCESSES)


def _start_worker(job: Job) -> _Worker:
    import multiprocessing

    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run_and_send, args=(job, receiver, sender), daemon=True)
    process.start()
    sender.close()
    return _Worker(process, receiver)


def _run_and_send(job: Job, receiver: Connection, sender: Connection) -> None:
    receiver.close()  # Otherwise, with its parent gone, the worker would wait for ever to be heard.
    _run_quietly(lambda: sender.send_bytes(job()))


def _run_quietly(job: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception):  # The caller meets the same fault, and reports it once.
        job()


def _results(workers: list[_Worker]) -> Iterator[bytes]:
    for worker in workers:
        with suppress(EOFError, OSError):
            yield worker.pipe.recv_bytes()
