"""Finds signs that Claude Code has moved on since agenttop was last checked against it."""

from __future__ import annotations

from agenttop.claude.releases import CHECKED, release_of
from agenttop.model.session import Session
from agenttop.text.words import plural

# Titles, suggestions and the like are in no transcript.
_USUAL_GAP_DOLLARS = 0.25
_USUAL_GAP_SHARE = 0.25
_ROUNDING_DOLLARS = 0.01
_ROUNDING_SHARE = 0.02


def is_newer(version: str | None) -> bool:
    return release_of(version) > release_of(CHECKED)


def unexplained_gap(session: Session, has_own_prices: bool) -> float | None:
    """Return Claude Code's total less ours, if nothing that we know of accounts for it."""
    reported = session.reported_cost
    if reported is None or session.unattributed is None or has_own_prices or session.panes:
        return None
    if session.overcounted > max(_ROUNDING_DOLLARS, _ROUNDING_SHARE * reported):
        return -session.overcounted
    if session.main.subtree.lower_bound or session.damage:
        return None
    if session.unattributed > max(_USUAL_GAP_DOLLARS, _USUAL_GAP_SHARE * reported):
        return session.unattributed
    return None


def drift(session: Session, has_own_prices: bool) -> str | None:
    """Say what differs in a session from a release that is newer than the checked one."""
    if not is_newer(session.version):
        return None
    signs = []
    if session.unknown:
        signs.append(f"{plural(len(session.unknown), 'unknown kind')} of record")
    if gap := unexplained_gap(session, has_own_prices):
        direction = "higher" if gap > 0 else "lower"
        signs.append(f"its own total is ${abs(gap):,.2f} {direction}")
    return ", and ".join(signs) or None
