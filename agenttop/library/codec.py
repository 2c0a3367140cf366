"""A `Summary` as bytes, for the cache and for the way back from a worker process."""

from __future__ import annotations

import json
from typing import Any

import orjson

from agenttop.claude.values import make
from agenttop.model.agent import Ref, Status
from agenttop.model.run import Run
from agenttop.model.session import Liveness
from agenttop.model.summary import Summary
from agenttop.model.usage import Request, Spend, Tokens


def encode(summary: Summary) -> bytes:
    # Paths may hold bytes that are no text, which only the standard library carries through.
    head = json.dumps(summary._replace(runs=()))
    return head.encode() + b"\n" + orjson.dumps(summary.runs, default=list)


def decode(data: bytes) -> Summary:
    head, _, runs = data.partition(b"\n")
    summary = Summary._make(json.loads(head))
    return summary._replace(
        title=summary.title and Ref._make(summary.title),
        liveness=Liveness._make(summary.liveness),
        runs=tuple(map(_run, orjson.loads(runs))),
        listed_types=tuple((name, built_in) for name, built_in in summary.listed_types),
        panes=tuple(summary.panes),
        inherited=_spend(list(summary.inherited)),
    )


def _run(fields: list[Any]) -> Run:
    agent_type, parent_type, depth, status, own, models, requests, *rest = fields
    for request in requests:
        request[3] = make(Tokens, request[3])
    made = tuple([make(Request, request) for request in requests])
    return Run(agent_type, parent_type, depth, Status(status), _spend(own), tuple(models), made, *rest)


def _spend(fields: list[Any]) -> Spend:
    return Spend(fields[0], Tokens._make(fields[1]), *fields[2:])
