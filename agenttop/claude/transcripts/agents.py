"""All that is known of one agent, as an `Agent`."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.claude.transcripts.evidence import AgentEvidence, Verdict
from agenttop.claude.transcripts.link import Node
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status, Work
from agenttop.model.entry import Entry
from agenttop.model.environment import Environment
from agenttop.model.text import Ref
from agenttop.model.usage import Pricer, Spend

_NO_WORK = Work()
_SIDE_LABELS = {"aside": "Side question", "acomp": "Compaction"}


def build_agent(
    case: AgentEvidence,
    verdict: Verdict,
    children: list[Agent],
    price: Pricer,
    environment: Environment,
    unreadable: bool,
) -> Agent:
    node, status = case.node, verdict.status
    log, spawn, sidecar, outcome, kind = node.log, node.spawn, node.sidecar, node.outcome, node.kind
    work = log.work(price, environment, sidecar.model) if log else _NO_WORK
    own = Spend.of(work.requests)
    # It answered, so it was billed, but no transcript says for what.
    answered = status is Status.DONE or (log is None and outcome and outcome.agent and status not in ACTIVE)
    is_remote = log is None and outcome is not None and outcome.remote
    if unreadable or is_remote or (answered and not own.requests and kind != "main"):
        own = replace(own, lower_bound=True)
    opening, started = _opening(node), node.started or None
    message = opening.ref(log.stream.path, "message") if log and opening else None
    description, label = _description(node, message)
    began = log is not None or (outcome is not None and bool(outcome.agent or not outcome.refusal))
    return Agent(
        id=node.id,
        parent=None if kind == "main" else node.parent,
        depth=node.depth,
        kind=kind,
        type=(case.log.stream.facts.type or MAIN)
        if kind == "main"
        else sidecar.type or (spawn.type if spawn else None),
        status=status,
        description=description,
        label=label,
        started=started,
        ended=None if status in ACTIVE or started is None else max(verdict.at, started),
        prompt=(spawn and spawn.prompt) or message,
        result=_result(case, verdict),
        work=work,
        own=own,
        subtree=Spend.sum([own, *[child.subtree for child in children]]) if children else own,
        size=1 + sum([child.size for child in children]) if children else 1,
        children=tuple([child.id for child in children]) if children else (),
        ran=began and kind not in ("warm-up", "side"),
        call_id=spawn.id if spawn else sidecar.call or None,
        prompt_digest=spawn.prompt_digest if spawn and spawn.prompt else opening.digest if opening else None,
        background=sidecar.background or (outcome is not None and outcome.state == "launched"),
        asked_model=spawn.model if spawn else None,
        reason=verdict.reason,
        why=verdict.why,
        group=sidecar.run or node.teammate or None,
        workflow=outcome.workflow if outcome and sidecar.run else None,
        phase=sidecar.phase if sidecar.run else None,
        doing=verdict.doing,
        linked=node.linked,
    )


def _opening(node: Node) -> Entry | None:
    """The message that set the task."""
    if node.log is None:
        return None
    if node.id == MAIN and node.log.typed:
        return node.log.typed
    return node.log.opening[-1 if node.sidecar.run else 0] if node.log.opening else None


def _description(node: Node, message: Ref | None) -> tuple[str, Ref | None]:
    """Our own words for it, and the text to show instead where text may be shown."""
    if node.id == MAIN:
        return MAIN, None
    label = (node.spawn.label if node.spawn and not node.sidecar.run else None) or node.sidecar.label
    if node.kind in ("warm-up", "side"):
        return "Warm-up" if node.warm_up else _SIDE_LABELS[node.id[:5]], label
    if label and node.sidecar.run:
        label = replace(label, part="caption")  # With no label, a workflow takes the start of the prompt.
    return f"Agent {node.id}", label or message


def _result(case: AgentEvidence, verdict: Verdict) -> tuple[Ref, ...]:
    """Its own words, else its parent's copy of them."""
    node, results = case.node, case.around.words.results
    if node.id in case.around.continuations:
        return verdict.result
    if case.told and case.told.status is Status.WAITING:
        return ()
    settled = verdict.status in (Status.DONE, Status.IDLE)
    if (own := case.log.answer(settled)) or not settled:
        return own
    outcome = None if node.sidecar.run else node.outcome
    returned = outcome.result if outcome and outcome.state in ("completed", "returned") else None
    copy = results.get(node.id) or (outcome and results.get(outcome.task)) or returned
    return (copy,) if copy and copy.size else ()
