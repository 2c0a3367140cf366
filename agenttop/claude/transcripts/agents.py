"""This module gathers all that is known of one agent into an `Agent`."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from agenttop.claude.transcripts.evidence import AgentEvidence, Verdict
from agenttop.claude.transcripts.link import Node
from agenttop.model.agent import ACTIVE, MAIN, Agent, Status, Work
from agenttop.model.entry import Entry
from agenttop.model.environment import Environment
from agenttop.model.text import Ref
from agenttop.model.usage import Pricer, Spend

_NO_WORK = Work()
_SIDE_LABELS = {"aside": "Side question", "acomp": "Compaction"}  # By the first five letters of the agent's id.


def build_agent(
    evidence: AgentEvidence,
    verdict: Verdict,
    children: list[Agent],
    price: Pricer,
    environment: Environment,
    unreadable: bool,
) -> Agent:
    """Build the record of an agent whose children are built already. `unreadable` says that its file is."""
    node = evidence.node
    spawn = node.spawn
    sidecar = node.sidecar
    work = node.log.work(price, environment, sidecar.model) if node.log else _NO_WORK
    own = Spend.of(work.requests)
    if unreadable or _has_unrecorded_spend(node, verdict.status, own):
        own = replace(own, lower_bound=True)
    subtree = own
    if children:
        subtree = Spend.sum([own, *[child.subtree for child in children]])
    opening = _opening(node)
    message = None
    if node.log and opening:
        message = opening.ref(node.log.stream.path, "message")
    description, label = _description(node, message)
    return Agent(
        id=node.id,
        parent=None if node.kind == "main" else node.parent,
        depth=node.depth,
        kind=node.kind,
        type=_agent_type(evidence),
        status=verdict.status,
        description=description,
        label=label,
        started=node.started or None,
        ended=_ended_at(node, verdict),
        prompt=spawn.prompt if spawn and spawn.prompt else message,
        result=_result(evidence, verdict),
        work=work,
        own=own,
        subtree=subtree,
        size=1 + sum([child.size for child in children]),
        children=tuple([child.id for child in children]),
        ran=_ran(node),
        call_id=_call_id(node),
        prompt_digest=_prompt_digest(node, opening),
        background=sidecar.background or (node.outcome is not None and node.outcome.state == "launched"),
        asked_model=spawn.model if spawn else None,
        reason=verdict.reason,
        why=verdict.why,
        group=sidecar.run or node.teammate or None,
        workflow=node.outcome.workflow if node.outcome and sidecar.run else None,
        phase=sidecar.phase if sidecar.run else None,
        doing=verdict.doing,
        linked=node.linked,
    )


def _has_unrecorded_spend(node: Node, status: Status, own: Spend) -> bool:
    """Say whether the agent ran in the cloud or answered, and so was billed, though no transcript says for what."""
    answered = status is Status.DONE
    if node.log is None and node.outcome:
        if node.outcome.remote:
            return True
        if node.outcome.agent and status not in ACTIVE:
            answered = True
    return answered and not own.requests and node.kind != "main"


def _agent_type(evidence: AgentEvidence) -> str | None:
    node = evidence.node
    if node.kind == "main":
        return evidence.log.stream.facts.type or MAIN
    if node.sidecar.type:
        return node.sidecar.type
    return node.spawn.type if node.spawn else None


def _ended_at(node: Node, verdict: Verdict) -> float | None:
    if verdict.status in ACTIVE or not node.started:
        return None
    return max(verdict.at, node.started)


def _ran(node: Node) -> bool:
    """Say whether an agent began a task, which a refused spawn, a warm-up and a side question did not."""
    if node.kind in ("warm-up", "side"):
        return False
    if node.log is not None:
        return True
    return node.outcome is not None and bool(node.outcome.agent or not node.outcome.refusal)


def _call_id(node: Node) -> str | None:
    if node.spawn:
        return node.spawn.id
    return node.sidecar.call or None


def _prompt_digest(node: Node, opening: Entry | None) -> int | None:
    if node.spawn and node.spawn.prompt:
        return node.spawn.prompt_digest
    return opening.digest if opening else None


def _opening(node: Node) -> Entry | None:
    """Return the message that set the agent's task."""
    if node.log is None:
        return None
    if node.id == MAIN and node.log.typed:
        return node.log.typed
    if not node.log.opening:
        return None
    if node.sidecar.run:
        return node.log.opening[-1]
    return node.log.opening[0]


def _description(node: Node, message: Ref | None) -> tuple[str, Ref | None]:
    """Return our own words for the agent, and the text to show instead where text may be shown."""
    if node.id == MAIN:
        return MAIN, None
    label = node.sidecar.label
    if node.spawn and node.spawn.label and not node.sidecar.run:
        label = node.spawn.label
    if node.kind == "warm-up":
        return "Warm-up", label
    if node.kind == "side":
        return _SIDE_LABELS[node.id[:5]], label
    if label and node.sidecar.run:
        label = replace(label, part="caption")  # With no label, a workflow takes the start of the prompt.
    return f"Agent {node.id}", label or message


def _result(evidence: AgentEvidence, verdict: Verdict) -> tuple[Ref, ...]:
    """Return the agent's answer in its own transcript, or else its parent's copy of it."""
    if evidence.node.id in evidence.context.continuations:
        return verdict.result
    if evidence.told and evidence.told.status is Status.WAITING:
        return ()
    settled = verdict.status in (Status.DONE, Status.IDLE)
    answer = evidence.log.answer(settled)
    if answer or not settled:
        return answer
    copy = _parents_copy(evidence.node, evidence.context.notifications.results)
    if copy and copy.size:
        return (copy,)
    return ()


def _parents_copy(node: Node, notified_results: Mapping[str, Ref]) -> Ref | None:
    if node.id in notified_results:
        return notified_results[node.id]
    outcome = node.outcome
    if outcome is None or node.sidecar.run:  # A workflow's result is not that of any one of its agents.
        return None
    if outcome.task in notified_results:
        return notified_results[outcome.task]
    if outcome.state in ("completed", "returned"):
        return outcome.result
    return None
