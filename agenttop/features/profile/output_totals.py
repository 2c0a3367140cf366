"""This module sums up samples of output: what was written and carried, and which requests were only overhead."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.features.profile.groups import SessionSample
from agenttop.model.profile import OVERHEADS, Overhead, Sample


class OutputTotals(NamedTuple):
    """A token is written once, and then carried by each later request."""

    written_tokens: float
    carried_tokens: float
    writing_cost: float
    carrying_cost: float
    lower_bound: bool  # More may have been written.
    efforts: list[str]  # These were set for the responses. The one that wrote the most comes first.


def output_totals(samples: Iterable[Sample]) -> OutputTotals:
    tokens = cost = written_tokens = writing_cost = 0.0
    efforts: dict[str, int] = {}  # JSON calls this for each response, and a Counter is slow to make.
    lower_bound = False
    for sample in samples:
        tokens += sample.tokens
        cost += sample.cost
        if writing := sample.writing:
            written_tokens += writing.tokens
            writing_cost += writing.cost
            lower_bound |= writing.lower_bound
            if writing.effort:
                efforts[writing.effort] = efforts.get(writing.effort, 0) + round(writing.tokens)
    return OutputTotals(
        written_tokens=written_tokens,
        carried_tokens=max(0.0, tokens - written_tokens),
        writing_cost=writing_cost,
        carrying_cost=max(0.0, cost - writing_cost),
        lower_bound=lower_bound,
        efforts=sorted(efforts, key=efforts.__getitem__, reverse=True),
    )


def overhead_requests(samples: Iterable[SessionSample]) -> dict[Overhead, list[SessionSample]]:
    """Return a sample for each request that was only overhead, at the cost of the whole request.

    These cut across the causes: most of such a request's cost is the context that it sent once more.
    """
    requests: dict[Overhead, dict[tuple[str, str, str], SessionSample]] = {kind: {} for kind in OVERHEADS}
    for session, sample in samples:
        writing = sample.writing
        if writing and writing.overhead and writing.request_cost and sample.part in ("edits", "calls"):
            whole = replace(sample, cost=writing.request_cost)
            requests[writing.overhead][session.path, sample.agent, writing.request] = (session, whole)
    return {kind: list(found.values()) for kind, found in requests.items() if found}
