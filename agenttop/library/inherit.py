"""A branched session copies its origin's history with no marker. This credits each response to one session."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from agenttop.claude.transcripts.billing import merged
from agenttop.model.run import Run
from agenttop.model.summary import Summary
from agenttop.model.usage import Pricer, Request, Spend


def counted_once(summaries: Sequence[Summary], price: Pricer) -> list[Summary]:
    panes = {path for summary in summaries for path in summary.panes}
    summaries = [summary for summary in summaries if summary.path not in panes]
    held = [[request.id for run in summary.runs for request in run.requests] for summary in summaries]
    if len(set().union(*held)) == sum(map(len, held)):
        return list(summaries)
    shared = {key for key, copies in Counter(key for keys in held for key in keys).items() if copies > 1}
    family = [summary for summary, keys in zip(summaries, held, strict=True) if not shared.isdisjoint(keys)]
    owners: dict[str, Summary] = {}
    best: dict[str, Request] = {}
    for summary in sorted(family, key=lambda summary: _seniority(summary, shared)):
        for request in (request for run in summary.runs for request in run.requests if request.id in shared):
            owners.setdefault(request.id, summary)
            known = best.setdefault(request.id, request)
            if (whole := merged(known, request)).tokens != known.tokens:
                best[request.id] = whole._replace(
                    lower_bound=known.lower_bound and request.lower_bound, cost=price(whole)
                )
    changed = {summary.path: _own_part(summary, owners, best) for summary in family}
    return [changed.get(summary.path, summary) for summary in summaries]


def _seniority(summary: Summary, shared: set[str]) -> tuple[bool, float, int, float, str]:
    """The origin was opened first. Failing that it has the earlier agents' files, or went its own way first."""
    copied_until = max(request.at for run in summary.runs for request in run.requests if request.id in shared)
    missing = sum(not run.requests and (run.started or 0) <= copied_until for run in summary.runs)
    own = (request.at for run in summary.runs for request in run.requests if request.id not in shared)
    return summary.forked, summary.opened or 0, missing, min(own, default=0), summary.path


def _own_part(summary: Summary, owners: dict[str, Summary], best: dict[str, Request]) -> Summary:
    copies = [best[r.id] for run in summary.runs for r in run.requests if owners.get(r.id, summary) is not summary]
    last = max(copies, key=lambda request: request.at, default=None)
    runs: list[Run] = []
    for run in summary.runs:
        own = tuple(best.get(r.id, r) for r in run.requests if owners.get(r.id, summary) is summary)
        if own or not run.depth:
            runs.append(run._replace(requests=own, own=Spend.of(own)))
        elif last is None or (run.started or 0) > last.at:
            runs.append(run)
    return summary._replace(runs=tuple(runs), origin=last and owners[last.id].id, inherited=Spend.of(copies))
