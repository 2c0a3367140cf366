"""Models from Claude 4.7 on make more tokens of the same text than earlier ones do."""

from __future__ import annotations

from functools import cache

from agenttop.cost.model_names import canonical, release

NEWER_TOKENISER_GROWTH = 1.3  # This is Anthropic's figure for usual text. Some text does not grow at all.
_NEWER_TOKENISER_SINCE = (4, 7)


@cache
def token_growth(ran: str, instead: str) -> float:
    """Return about how many tokens `instead` makes for each one that `ran` made. It is 1 unless both are Claude."""
    before = canonical(ran)
    after = canonical(instead)
    if before is None or after is None or _has_newer_tokeniser(before) == _has_newer_tokeniser(after):
        return 1.0
    return NEWER_TOKENISER_GROWTH if _has_newer_tokeniser(after) else 1 / NEWER_TOKENISER_GROWTH


def _has_newer_tokeniser(model: str) -> bool:
    return release(model) >= _NEWER_TOKENISER_SINCE
