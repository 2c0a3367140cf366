"""Aliases such as `sonnet`, and the model ids that they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable

FAMILIES = ("haiku", "sonnet", "opus", "fable")  # The cheapest first.
OPEN_ALIASES = ("inherit", "default", "best", "opusplan")  # These name no one family.
ALIASES = (*FAMILIES, *OPEN_ALIASES)


def bare(model: str) -> str:
    return re.sub(r"\[\w+\]$", "", model.strip().lower())


def family(model: str | None) -> str | None:
    name = bare(model or "")
    return None if name in OPEN_ALIASES else next((each for each in FAMILIES if each in name), None)


def may_be_same(first: str, second: str) -> bool:
    """False only where the two names certainly mean different models."""
    families = family(first), family(second)
    if None in families:
        return True
    releases = [_release(name) for name in (first, second)]
    return families[0] == families[1] and all(a == b for a, b in zip(*releases, strict=False))


def is_available(model: str, available: Iterable[str] | None) -> bool:
    if available is None or family(model) is None:
        return True
    return any((family(each) or bare(each) in OPEN_ALIASES[2:]) and may_be_same(model, each) for each in available)


def _release(model: str) -> list[str]:
    return re.findall(r"(?<![\dv:])\d{1,2}(?!\d)", bare(model).rpartition("claude")[2])
