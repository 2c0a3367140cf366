"""Warns of money that bought nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agenttop.features.findings.large_context import LARGE_CONTEXT
from agenttop.features.findings.rules.common import RuleInput, as_note, finding
from agenttop.features.profile.misses import LIFETIME_SECONDS, expiries, lifetime_of, outlasts_cache
from agenttop.features.profile.prompt_cost import prompt_size, turns_of
from agenttop.features.profile.waits import explain_waits
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.profile import Miss
from agenttop.text import words

# The finding needs a loss of at least this share of the run, and this many dollars.
REAL_SHARE = 0.1
REAL_DOLLARS = 0.05
REAL_DOLLARS_AWAY = 0.25  # Nobody changes when they take a break for less.
_NAMED_FRACTION = 20  # An agent is named if it lost at least a twentieth of the worst loss.
# An hour's cache makes every write 60% dearer, and spares only those writes that followed a shorter wait.
_HOUR_SURCHARGE = 0.6
_SPARED_SHARE = 0.8  # Of such a write: its new part is still written, and the rest is read.


class _Wait(NamedTuple):
    """A wait is what an agent was doing while its cache expired."""

    wording: str  # It follows "while".
    fix: str
    is_the_users: bool = False  # The main conversation stood still, and no child was at work.


def cache_expired(evidence: RuleInput) -> Iterator[Finding]:
    """Speak if prompt caches that expired during waits cost a real part of the run, and something would have helped."""
    session = evidence.session
    whole = session.main.subtree.priced
    if whole < REAL_DOLLARS:
        return
    misses = _dearest_first(evidence)
    lost = sum(miss.cost for miss in misses)
    if lost < max(REAL_DOLLARS, REAL_SHARE * whole):
        return
    worst = misses[0]
    agent = session.agents[worst.agent]
    (worst,) = explain_waits(session, agent, [worst])
    wait = _describe_wait(evidence, agent, worst)
    fix = wait.fix
    if _would_gain_by_an_hour(agent, misses):
        fix = f"An hour's cache should pay here: `agenttop profile` ($ on the screen) shows how to set it. {fix}"
    if not fix or (wait.is_the_users and lost < REAL_DOLLARS_AWAY):
        return

    message = f"Its cache expired while {wait.wording}. To send it all again cost ${worst.cost:,.2f}"
    if len(misses) > 1:
        message += f". {len(misses):,} expiries cost ${lost:,.2f} in all"
    message += f": {lost / whole:.0%} of the run."
    agents = {miss.agent: session.agents[miss.agent] for miss in misses if miss.cost >= worst.cost / _NAMED_FRACTION}
    found = finding("cache-expired", list(agents.values()), message, fix.strip())
    yield as_note(found) if wait.is_the_users else found


def _dearest_first(evidence: RuleInput) -> list[Miss]:
    misses: list[Miss] = []
    for agent in evidence.session.agents.values():
        if (agent.work.last_at or 0) - (agent.started or 0) >= LIFETIME_SECONDS["5m"]:
            misses += expiries(agent, evidence.prices)
    return sorted(misses, key=lambda miss: -miss.cost)


def _describe_wait(evidence: RuleInput, agent: Agent, miss: Miss) -> _Wait:
    length = _in_words(miss.at - miss.since)
    if miss.below:
        child = evidence.session.agents[miss.below]
        return _Wait(
            f'it waited {length} for "{child.description}"', "A shorter job for that child would keep it warm."
        )
    is_main = agent.kind == "main"
    tool = miss.waited_for.name if miss.waited_for else ""
    if miss.wait == "permission":
        wording = f"its {tool} call waited {length} for your permission"
        return _Wait(wording, "Allow such calls ahead of time, with /permissions.", is_main)
    if miss.wait == "call":
        wording = f"its {tool} call ran, or waited for your permission, for {length}"
        fix = "Allow such calls ahead of time with /permissions, and have slow ones run in the background."
        return _Wait(wording, fix, is_main)
    if not is_main:
        return _Wait(f"it stood idle for {length}", "A new agent can cost less than one that is resumed late.")
    fix = ""
    if any(turn.id == miss.request and prompt_size(turn) >= LARGE_CONTEXT for turn in agent.work.requests):
        fix = "Run /compact before a long break, or /clear if you come back with a new task."
    if miss.wait == "away":
        return _Wait(f"you were away for {length}", fix, is_the_users=True)
    return _Wait(f"it stood idle for {length}", fix, is_the_users=True)


def _would_gain_by_an_hour(agent: Agent, misses: Sequence[Miss]) -> bool:
    """Judge from the bill alone whether an hour's cache would pay. The profile's replay gives the amount."""
    turns = turns_of(agent)
    if lifetime_of(turns) != "5m":
        return False
    short = {miss.request for miss in misses if not outlasts_cache(miss.at - miss.since, "1h")}
    spared = sum(turn.tokens.cache_write_5m for turn in turns if turn.id in short)
    still_written = sum(turn.tokens.cache_write_5m for turn in turns) - spared
    return spared * _SPARED_SHARE > still_written * _HOUR_SURCHARGE


def _in_words(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes < 120:
        return words.plural(minutes, "minute")
    return words.plural(round(minutes / 60), "hour")


RULES = (cache_expired,)
