"""This module says what a sample, a miss or a group of samples is called."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.tools import AGENT_TOOLS
from agenttop.features.profile.groups import SessionSample, agent_count, grouped
from agenttop.features.profile.misses import Expiry
from agenttop.features.profile.output_totals import OutputTotals
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.paths import within
from agenttop.model.profile import CAUSES, Miss, Sample, Wait, Why
from agenttop.model.session import Session
from agenttop.model.text import ReadExcerpt
from agenttop.text import words

ESTIMATES = "Totals are exact, at list prices. Shares and savings are estimates."
_SETUP_PARTS = {"tools": "tool definitions", "instructions": "CLAUDE.md", "system": "system prompt, lists"}
_WHY: dict[Why, str] = {
    "expired": "expired",
    "model": "the model changed",
    "effort": "the effort changed",
    "rewritten": "the prompt changed",
    "unknown": "reason not recorded",
}
_WITHOUT_AN_ENTRY = {
    "cache-miss": "sent before, and never cached",
    "prompt": "its parent's conversation",
    "other": "not explained",
}
_WAITS: dict[Wait, str] = {
    "child": "a child ran {length}",
    "permission": "{length} to allow {tool}",
    "call": "{tool} took {length}",
    "away": "you were away {length}",
    "idle": "idle for {length}",
}


def agent_name(agent: Agent) -> str:
    if agent.parent and agent.type:
        return f"{agent.description} ({agent.type})"
    return agent.description


def part_name(sample: Sample) -> str:
    """Return the name of the sample's tool or part of the set-up, or else of its cause."""
    if sample.cause == "setup":
        return _SETUP_PARTS[sample.part]
    if sample.cause == "output" and sample.part == "calls":
        return "other calls"
    return sample.part or CAUSES[sample.cause]


def label_of(session: Session, sample: Sample, excerpt: ReadExcerpt) -> str:
    """Return what one sample is called. This may read the start of a text from the transcript."""
    agent = session.agents[sample.agent]
    entry = sample.entry
    if sample.miss:
        return _miss_label(session, sample.miss, excerpt)
    if sample.writing and sample.writing.entry:
        return _writing_label(session, sample, sample.writing.entry, excerpt)
    if entry is None:
        return _WITHOUT_AN_ENTRY.get(sample.cause) or part_name(sample)
    if entry.call:
        return _call_label(session, agent, entry, excerpt)
    if entry.path:
        return f"@{within(session.cwd or '', entry.path)}"
    return _message_label(agent, entry, excerpt)


def _writing_label(session: Session, sample: Sample, entry: Entry, excerpt: ReadExcerpt) -> str:
    agent = session.agents[sample.agent]
    is_thinking = sample.part == "thinking"
    if entry.kind == "call":
        label = _call_label(session, agent, entry, excerpt)
        return f"before {label}" if is_thinking else label
    text = excerpt(entry.ref(agent.work.trail.path, "text"))
    if not is_thinking:
        return text or "its text"
    return f'before saying "{text}"' if text else "before its text"


def with_effort(name: str, totals: OutputTotals) -> str:
    if not totals.efforts:
        return name
    return f"{name} (effort {', '.join(totals.efforts)})"


def output_notes(totals: OutputTotals, is_estimate: bool) -> list[str]:
    """Return wordings of what was written and what was carried, the longest first."""
    mark = "≥" if totals.lower_bound else ""
    if is_estimate and not mark:
        mark = "~"
    wrote = f"wrote {mark}{words.count(round(totals.written_tokens))}"
    carried = words.count(round(totals.carried_tokens))
    if not totals.carried_tokens:
        return [f"{wrote} tokens"]
    writing = words.dollars(totals.writing_cost)
    carrying = words.dollars(totals.carrying_cost)
    return [
        f"{wrote} tokens ({writing}), carried for {carried} ({carrying})",
        f"{wrote} tokens, carried for {carried}",
        f"{wrote}, carried for {carried}",
        f"{wrote}, carried {carried}",
    ]


def _call_label(session: Session, agent: Agent, call: Entry, excerpt: ReadExcerpt) -> str:
    subject = within(session.cwd or "", call.path) if call.path else ""
    if not subject and call.kind == "call":
        subject = excerpt(call.ref(agent.work.trail.path, "input"))
    if call.name in AGENT_TOOLS:
        return f'"{subject}"'
    return f"{call.name or 'A call'} {subject}".strip()


def _message_label(agent: Agent, entry: Entry, excerpt: ReadExcerpt) -> str:
    if entry.note == "media":
        return "an image or document"
    if entry.kind == "summary":
        return "the summary after a compaction"
    if agent.parent and agent.prompt and entry.digest == agent.prompt_digest:
        return "its prompt"
    ref = entry.ref(agent.work.trail.path, "notices" if entry.kind == "notice" else "message")
    return excerpt(ref) or "a message"


def _miss_label(session: Session, miss: Miss, excerpt: ReadExcerpt) -> str:
    if miss.why != "expired":
        return _WHY[miss.why]
    wait = words.duration(miss.at - miss.since)
    if miss.below:
        return f'{wait} for "{session.agents[miss.below].description}"'
    if miss.waited_for is None or miss.wait == "away":
        return _wait_words(miss)
    call = _call_label(session, session.agents[miss.agent], miss.waited_for, excerpt)
    if miss.wait == "permission":
        return f"{wait} to allow {call}"
    return f"{wait} for {call}"


def _wait_words(miss: Miss) -> str:
    tool = miss.waited_for.name if miss.waited_for else ""
    return _WAITS[miss.wait or "idle"].format(length=words.duration(miss.at - miss.since), tool=tool)


def gist_of(samples: Sequence[SessionSample], excerpt: ReadExcerpt) -> str:
    """Return a few words that sum up samples of one cause."""
    session, costliest = max(samples, key=lambda placed: placed[1].cost)
    if costliest.cause == "cache-miss":
        return _gist_of_misses([sample.miss for _, sample in samples if sample.miss])
    if costliest.cause == "setup":
        return _gist_of_setup(samples)
    if costliest.call:
        return f"most: {label_of(session, costliest, excerpt)}"
    if agent_count(samples) > 1:
        by_agent = grouped(samples, "agent")
        session, costliest = by_agent[0].samples[0]
        return f"most: {session.agents[costliest.agent].description}"
    return ""


def _gist_of_setup(samples: Sequence[SessionSample]) -> str:
    agents = words.plural(agent_count(samples), "agent")
    parts = grouped(samples, "part")
    if len(parts) == 1:
        return agents
    costliest = "CLAUDE.md" if parts[0].key == "instructions" else parts[0].key
    return f"{agents}, mostly {costliest}"


def _gist_of_misses(misses: list[Miss]) -> str:
    """Where most went on expiries, the gist is the wait before the costliest, as in the `cache-expired` finding."""
    if not misses:
        return ""
    why = max(_WHY, key=lambda reason: sum([miss.cost for miss in misses if miss.why == reason]))
    gist = _WHY[why]
    if why == "expired":
        gist = _wait_words(max([miss for miss in misses if miss.why == why], key=lambda miss: miss.cost))
    if len(misses) == 1:
        return gist
    return f"most: {gist}"


def expiry_words(expiry: Expiry, now: float) -> str:
    if now >= expiry.at:
        return f"expired: its next request costs {words.dollars(expiry.cost)} more"
    return f"{words.duration(expiry.at - now)} left; to lose it costs {words.dollars(expiry.cost)}"
