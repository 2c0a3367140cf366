"""Warns of money that bought nothing."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.features.findings.rules.common import RuleInput, finding
from agenttop.features.profile.misses import LIFETIME_SECONDS, expiries
from agenttop.features.profile.waits import awaited
from agenttop.model.finding import Finding

# The warning needs a loss of at least this share of the run, and this many dollars.
REAL_SHARE = 0.1
REAL_DOLLARS = 0.05
_NAMED_FRACTION = 20  # An agent is named if it lost at least a twentieth of the worst loss.


def cache_expired(evidence: RuleInput) -> Iterator[Finding]:
    """Warn if prompt caches that expired during waits cost a real part of the run."""
    session = evidence.session
    whole = session.main.subtree.priced
    if whole < REAL_DOLLARS:
        return
    long_lived = (
        agent
        for agent in session.agents.values()
        if (agent.work.last_at or 0) - (agent.started or 0) >= LIFETIME_SECONDS["5m"]
    )
    misses = sorted(
        (miss for agent in long_lived for miss in expiries(agent, evidence.prices)), key=lambda miss: -miss.cost
    )
    lost = sum(miss.cost for miss in misses)
    if lost < max(REAL_DOLLARS, REAL_SHARE * whole):
        return
    worst = misses[0]
    message = f"Its cache expired while it waited {(worst.at - worst.since) // 60:,.0f} minutes"
    if child := awaited(session, worst):
        message += f' for "{child.description}"'
    message += f". To send it all again cost ${worst.cost:,.2f}"
    if len(misses) > 1:
        message += f". {len(misses):,} expiries cost ${lost:,.2f} in all"
    message += f": {lost / whole:.0%} of the run."
    agents = {miss.agent: session.agents[miss.agent] for miss in misses if miss.cost >= worst.cost / _NAMED_FRACTION}
    fix = "Shorten the wait, or see with `agenttop profile` ($ on the screen) whether an hour's cache would pay."
    yield finding("cache-expired", list(agents.values()), message, fix)


RULES = (cache_expired,)
