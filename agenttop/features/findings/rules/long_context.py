"""Tells the user when a live conversation mostly pays for carrying its past."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil

from agenttop.features.findings.large_context import NextRequestCost, outlook
from agenttop.features.findings.rules.common import RuleInput, as_note, finding
from agenttop.model.finding import Finding
from agenttop.model.session import seems_live
from agenttop.text import words

MOST_REQUESTS_TO_PAY = 15  # A compaction that takes longer to pay for itself is not worth the detail that it loses.
WARNING_SIZE = 200_000  # Tokens.


def long_context(evidence: RuleInput) -> Iterator[Finding]:
    """Speak only of the main conversation, since the user can compact no other."""
    session = evidence.session
    if not seems_live(session):
        return
    ahead = outlook(session.main, evidence.prices)
    if ahead is None or ahead.carried <= ahead.new or ahead.saving * MOST_REQUESTS_TO_PAY <= ahead.compaction:
        return
    requests = words.plural(ceil(ahead.compaction / ahead.saving), "request")
    # Whichever request comes next pays for a cold cache, so that is no cost of compacting.
    subject = "Apart from the cold cache, it" if evidence.now >= ahead.expiry.at else "It"
    fix = (
        f"Run /compact at the next break in the work. {subject} costs about {words.dollars(ahead.compaction)}, "
        f"loses some detail, and pays for itself in {requests}. For a new task, run /clear."
    )
    found = finding("long-context", [session.main], _describe(ahead, evidence.now), fix)
    yield found if ahead.size >= WARNING_SIZE else as_note(found)


def _describe(ahead: NextRequestCost, now: float) -> str:
    usual = ahead.carried + ahead.new
    after = words.dollars(ahead.carried_after + ahead.new)
    costs = f"The next request costs about {words.dollars(usual)}"
    if now >= ahead.expiry.at:
        cold = words.dollars(usual + ahead.expiry.cost)
        costs = f"Its cache is cold, so the next request costs about {cold}. Later ones cost {words.dollars(usual)}"
    share = ahead.carried / usual
    return (
        f"Carrying {words.count(ahead.size)} tokens of context is {share:.0%} of what a request costs. "
        f"{costs}, and would cost {after} after /compact."
    )


RULES = (long_context,)
