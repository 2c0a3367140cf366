"""Signs that Claude Code has moved on since agenttop was last checked against it."""

from __future__ import annotations

from agenttop.claude.releases import CHECKED, release_of
from agenttop.model.session import Session

# Titles, suggestions and the like are in no transcript.
_USUAL_GAP_DOLLARS, _USUAL_GAP_SHARE = 0.25, 0.25
_ROUNDING_DOLLARS, _ROUNDING_SHARE = 0.01, 0.02


def is_newer(version: str | None) -> bool:
    return release_of(version) > release_of(CHECKED)


def unexplained_gap(session: Session, has_own_prices: bool) -> float | None:
    """Claude Code's total less ours, where nothing that we know of accounts for it."""
    spend, reported = session.main.subtree, session.reported_cost
    if reported is None or session.unattributed is None or has_own_prices or session.panes:
        return None
    if session.overcounted > max(_ROUNDING_DOLLARS, _ROUNDING_SHARE * reported):
        return -session.overcounted
    is_whole = not (spend.lower_bound or session.damage)
    return (
        session.unattributed
        if is_whole and session.unattributed > max(_USUAL_GAP_DOLLARS, _USUAL_GAP_SHARE * reported)
        else None
    )


def drift(session: Session, has_own_prices: bool) -> str | None:
    """What differs, in a session from a release newer than the checked one."""
    if not is_newer(session.version):
        return None
    gap, kinds = unexplained_gap(session, has_own_prices), len(session.unknown)
    signs = [f"{kinds} unknown kind{'s' * (kinds > 1)} of record"] * bool(kinds)
    signs += [f"its own total is ${abs(gap):,.2f} {'higher' if gap > 0 else 'lower'}"] if gap else []
    return ", and ".join(signs) or None
