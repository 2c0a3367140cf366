"""Money that bought nothing."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.features.findings.rules.common import RuleInput, finding
from agenttop.features.profile.misses import SECONDS, expiries
from agenttop.features.profile.waits import awaited
from agenttop.model.finding import Finding

REAL_SHARE, REAL_DOLLARS = 0.1, 0.05


def cache_expired(evidence: RuleInput) -> Iterator[Finding]:
    session = evidence.session
    if (whole := session.main.subtree.priced) < REAL_DOLLARS:
        return
    slow = (
        agent for agent in session.agents.values() if (agent.work.last_at or 0) - (agent.started or 0) >= SECONDS["5m"]
    )
    misses = sorted((miss for agent in slow for miss in expiries(agent, evidence.prices)), key=lambda miss: -miss.cost)
    if (lost := sum([miss.cost for miss in misses])) < max(REAL_DOLLARS, REAL_SHARE * whole):
        return
    worst, below = misses[0], awaited(session, misses[0])
    message = f"Its cache expired while it waited {(worst.at - worst.since) // 60:,.0f} minutes"
    message += f' for "{below.description}"' if below else ""
    message += f". To send it all again cost ${worst.cost:,.2f}"
    message += (
        f". {len(misses):,} expiries cost ${lost:,.2f} in all" * (len(misses) > 1) + f": {lost / whole:.0%} of the run."
    )
    agents = {miss.agent: session.agents[miss.agent] for miss in misses if miss.cost >= worst.cost / 20}
    fix = "Shorten the wait, or see with `agenttop profile` ($ on the screen) whether an hour's cache would pay."
    yield finding("cache-expired", list(agents.values()), message, fix)


RULES = (cache_expired,)
