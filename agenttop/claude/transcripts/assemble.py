"""Logs to an immutable `Session`."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from agenttop.claude.layout import session_id
from agenttop.claude.transcripts.evidence import Circumstances, Verdict, told_of
from agenttop.claude.transcripts.link import Node, Sidecar, link
from agenttop.claude.transcripts.log import Log
from agenttop.claude.transcripts.rows import summary_of
from agenttop.claude.transcripts.status import askers, judge
from agenttop.model.agent import ACTIVE, MAIN, Agent, Ref, Status, Step, Work
from agenttop.model.pause import Pause
from agenttop.model.session import Inheritance, Liveness, Session
from agenttop.model.usage import Spend

_NO_WORK = Work()
_SIDE_LABELS = {"aside": "Side question", "acomp": "Compaction"}


def assemble(
    path: str,
    logs: Mapping[str, Log],
    sidecars: Mapping[str, Sidecar],
    liveness: Liveness,
    now: float,
    inheritance: Inheritance | None,
    unreadable: Collection[str],
    pause: Pause,
    sequels: Mapping[str, Verdict],
) -> Session:
    tree = link(logs, sidecars, pause)
    around = Circumstances(tree, liveness, now, sequels)
    verdicts: dict[str, Verdict] = {}
    for node in reversed(tree):
        pause()
        verdicts[node.id] = judge(node, around, verdicts)
    if liveness.waiting_for:
        verdicts |= askers(verdicts, liveness.waiting_for)
    agents: dict[str, Agent] = {}
    for node in reversed(tree):
        pause()
        children = [agents[child.id] for child in node.children]
        agents[node.id] = _agent(node, verdicts[node.id], children, inheritance, node.id in unreadable, around)
    agents = dict(reversed(agents.items()))
    main = logs[MAIN]
    first = main.typed
    title = (
        main.facts.get("title") or main.facts.get("ai-title") or ((first.summary, first.body) if first else ("", None))
    )
    reported = main.facts.get("cost")
    return Session(
        session_id(path),
        path,
        next((node.log.facts["cwd"] for node in tree if node.log and "cwd" in node.log.facts), None),
        summary_of(title[0]),
        main.facts.get("version"),
        liveness,
        agents,
        max(log.last_at for log in logs.values()) or None,
        reported,
        None if reported is None or inheritance else _unattributed(reported, main, agents),
        listed_types=main.facts.get("listed", ()),
        title_ref=title[1],
        inheritance=inheritance,
        on_api_key=main.facts.get("credential") == "key",
        forked="forked" in main.facts,
    )


def _unattributed(reported: float, main: Log, agents: Mapping[str, Agent]) -> float | None:
    """Claude Code's total covers the session up to its last exit."""
    spend = agents[MAIN].subtree
    if main.resumed_at > main.closed_at:
        spend = Spend.of([r for agent in agents.values() for r in agent.work.requests if r.at < main.resumed_at])
    return None if spend.unpriced else max(0.0, round(reported - spend.priced, 8))


def _agent(
    node: Node,
    verdict: Verdict,
    children: list[Agent],
    inheritance: Inheritance | None,
    unreadable: bool,
    around: Circumstances,
) -> Agent:
    log, spawn, sidecar, kind = node.log, node.spawn, node.sidecar, node.kind
    status = verdict.status
    work = log.work() if log else _NO_WORK
    inherited = inheritance is not None and kind != "main" and node.started <= inheritance.until
    if inheritance and (inherited or kind == "main"):
        requests = tuple(request for request in work.requests if request.id not in inheritance.responses)
        work = work._replace(requests=requests, spend=Spend.of(requests))
        inherited &= not requests
    if node.sidecar.model and not work.requested_model:
        work = work._replace(requested_model=node.sidecar.model)
    own = work.spend._replace(lower_bound=True) if unreadable else work.spend
    # It answered, so it was billed, but no transcript says for what.
    began = log is None and node.outcome is not None and bool(node.outcome.agent) and status not in ACTIVE
    answered = status is Status.DONE or began
    if answered and not (own.requests or inherited or kind == "main"):
        own = Spend(lower_bound=True)
    opening = _opening(node)
    started = node.started or None
    if kind == "main":
        agent_type, description = log.facts.get("type", MAIN) if log else MAIN, MAIN
    else:
        agent_type = sidecar.type or (spawn.type if spawn else None)
        description = (
            (spawn.description if spawn and spawn.tool != "Workflow" else "")
            or sidecar.description
            or _description(node, opening)
        )
    return Agent(
        node.id,
        None if kind == "main" else node.parent,
        node.depth,
        kind,
        agent_type,
        description,
        status,
        verdict.reason,
        started,
        None if status in ACTIVE or started is None else max(verdict.at, started),
        (spawn.prompt if spawn else None) or (opening.body if opening else None),
        _result(node, verdict, around),
        work,
        own,
        Spend.sum([own, *[child.subtree for child in children]]) if children else own,
        1 + sum([child.size for child in children]),
        tuple([child.id for child in children]),
        verdict.doing,
        verdict.may_be_asking,
        node.linked,
        sidecar.background or (node.outcome is not None and node.outcome.state == "launched"),
        spawn.id if spawn else None,
        spawn.model if spawn else None,
        _group(node),
        (spawn.prompt_digest if spawn else None) or (opening.digest if opening else None),
        not sidecar.run and bool((spawn and spawn.description) or (sidecar.call and sidecar.description)),
        inherited,
    )


def _opening(node: Node) -> Step | None:
    """The message that set the task."""
    if node.id == MAIN and node.log and node.log.typed:
        return node.log.typed
    if node.log is None or not node.log.opening:
        return None
    return node.log.opening[-1 if node.sidecar.run else 0]


def _description(node: Node, opening: Step | None) -> str:
    if node.warm_up:
        return "Warm-up"
    if node.kind == "side":
        return _SIDE_LABELS[node.id[:5]]
    return opening.summary if opening else f"Agent {node.id}"


def _result(node: Node, verdict: Verdict, around: Circumstances) -> tuple[Ref, ...]:
    """Its own words, else its parent's copy of them."""
    log, outcome, told = node.log, node.outcome, told_of(node, around)
    if node.id in around.sequels:
        return verdict.result
    if told and told.status is Status.WAITING:
        return ()
    if verdict.status not in (Status.DONE, Status.IDLE):
        return log.certain_answer if log else ()
    returned = (
        outcome.result if outcome and outcome.state in ("completed", "returned") and not node.sidecar.run else None
    )
    copy = (
        around.results.get(node.id)
        or around.results.get(outcome.task if outcome and not outcome.run else "")
        or returned
    )
    return (log.answer if log else ()) or ((copy,) if copy and copy.size else ())


def _group(node: Node) -> str | None:
    if node.sidecar.run:
        workflow = (node.outcome.workflow if node.outcome else "") or node.sidecar.run
        return " · ".join(filter(None, (workflow, node.sidecar.phase)))
    return node.teammate or None
