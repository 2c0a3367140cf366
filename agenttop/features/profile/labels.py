"""What a sample, a miss or a group of samples is called."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.tools import AGENT_TOOLS
from agenttop.features.profile.groups import Placed, grouped
from agenttop.features.profile.misses import Expiry
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.paths import within
from agenttop.model.profile import CAUSES, Miss, Sample, Why
from agenttop.model.session import Session
from agenttop.model.text import ReadExcerpt
from agenttop.text import words

ESTIMATES = "Totals are exact, at list prices. Shares and savings are estimates."
PARTS = {"tools": "tool definitions", "instructions": "CLAUDE.md", "system": "system prompt, lists"}
_WHY: dict[Why, str] = {
    "expired": "expired",
    "model": "the model changed",
    "effort": "the effort changed",
    "rewritten": "the prompt was rewritten",
    "unknown": "reason not recorded",
}


def agent_name(agent: Agent) -> str:
    return f"{agent.description} ({agent.type})" if agent.parent and agent.type else agent.description


def part_name(sample: Sample) -> str:
    return PARTS[sample.part] if sample.cause == "setup" else sample.part or CAUSES[sample.cause]


def call_name(session: Session, agent: Agent, call: Entry, excerpt: ReadExcerpt) -> str:
    subject = within(session.cwd or "", call.path) if call.path else ""
    if not subject and call.kind == "call":
        subject = excerpt(call.ref(agent.work.trail.path, "input"))
    return f'"{subject}"' if call.name in AGENT_TOOLS else f"{call.name or 'A call'} {subject}".strip()


def label_of(session: Session, sample: Sample, excerpt: ReadExcerpt) -> str:
    agent, entry = session.agents[sample.agent], sample.entry
    if sample.miss:
        return reason_of(session, sample.miss, excerpt)
    if entry is None:
        return _BARE.get(sample.cause) or part_name(sample)
    if entry.call:
        return call_name(session, agent, entry, excerpt)
    if entry.path:
        return f"@{within(session.cwd or '', entry.path)}"
    if entry.kind == "summary" or entry.note == "media":
        return "an image or document" if entry.note == "media" else "the summary after a compaction"
    if agent.parent and agent.prompt and entry.digest == agent.prompt_digest:
        return "its prompt"
    return excerpt(entry.ref(agent.work.trail.path, "notices" if entry.kind == "notice" else "message")) or "a message"


_BARE = {"cache-miss": "sent before, and never cached", "prompt": "its parent's conversation", "other": "not explained"}


def reason_of(session: Session, miss: Miss, excerpt: ReadExcerpt) -> str:
    if miss.why != "expired":
        return _WHY[miss.why]
    agent, time = session.agents[miss.agent], words.duration(miss.at - miss.since)
    if miss.below:
        return f'{time} for "{session.agents[miss.below].description}"'
    if miss.waited_for:
        return f"{time} for {call_name(session, agent, miss.waited_for, excerpt)}"
    return f"{time} between messages"


def gist_of(samples: Sequence[Placed], excerpt: ReadExcerpt) -> str:
    """Of samples that have one cause."""
    session, top = max(samples, key=lambda placed: placed[1].cost)
    agents = len({(id(session), sample.agent) for session, sample in samples})
    if top.cause == "cache-miss":
        return _gist_of_misses([(session, sample.miss) for session, sample in samples if sample.miss])
    if top.cause == "setup":
        (part, _), *rest = grouped(samples, "part")
        most = f", mostly {'CLAUDE.md' if part == 'instructions' else part}" * bool(rest)
        return words.plural(agents, "agent") + most
    if top.call:
        return f"most: {label_of(session, top, excerpt)}"
    return f"most: {session.agents[top.agent].description}" if agents > 1 else ""


def _gist_of_misses(misses: list[tuple[Session, Miss]]) -> str:
    costs = {why: sum([miss.cost for _, miss in misses if miss.why == why]) for why in _WHY}
    if not misses or (why := max(costs, key=costs.__getitem__)) != "expired":
        return f"{'mostly: ' * (len(misses) > 1)}{_WHY[why]}" if misses else ""
    least = max(miss.cost for _, miss in misses if miss.why == why) / 20
    expired = [(session, miss) for session, miss in misses if miss.why == why and miss.cost >= least]
    waiters = {(id(session), miss.agent): session.agents[miss.agent] for session, miss in expired}
    noun = (
        "parent"
        if all(miss.waited_for and session.agents[miss.agent].children for session, miss in expired)
        else "agent"
    )
    shortest = min(miss.at - miss.since for _, miss in expired)
    return f"{words.plural(len(waiters), noun)} waited {words.duration(shortest)}{'+' * (len(expired) > 1)}"


def expiry_words(expiry: Expiry, now: float) -> str:
    if now >= expiry.at:
        return f"expired: its next request costs {words.dollars(expiry.cost)} more"
    return f"{words.duration(expiry.at - now)} left; to lose it costs {words.dollars(expiry.cost)}"
