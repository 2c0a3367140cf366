"""Aliases such as `sonnet`, and the model ids that they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

FAMILIES = ("haiku", "sonnet", "opus", "fable")  # The cheapest first.
OPEN_ALIASES = ("inherit", "default", "best", "opusplan")  # These name no one family.
ALIASES = (*FAMILIES, *OPEN_ALIASES)

_CLAUDE = re.compile(
    r"claude[-_.](?:(?P<before>[a-z]+)[-_.](?P<release>\d(?:[-_.]\d\d?)?)|(?P<early>\d(?:[-_.]\d)?)[-_.](?P<after>[a-z]+))"
    r"(?:[-_.@:](?:\d{8}|\d{4}-\d\d-\d\d|latest|default|thinking|beta|v\d|0))*$"
)


def bare(model: str) -> str:
    return re.sub(r"\[\w+\]$", "", model.strip().lower())


def is_on_bedrock(model: str) -> bool:
    return "anthropic.claude" in model.lower()


def is_claude(model: str) -> bool:
    return "claude" in model.lower()


def family(model: str | None) -> str | None:
    name = bare(model or "")
    return None if name in OPEN_ALIASES else next((each for each in FAMILIES if each in name), None)


@cache
def may_be_same(first: str, second: str) -> bool:
    """False only where the two names certainly mean different models."""
    families = family(first), family(second)
    if None in families:
        return True
    releases = [release(name) for name in (first, second)]
    return families[0] == families[1] and all(a == b for a, b in zip(*releases, strict=False))


def is_available(model: str, available: Iterable[str] | None) -> bool:
    if available is None or family(model) is None:
        return True
    return any((family(each) or bare(each) in OPEN_ALIASES[2:]) and may_be_same(model, each) for each in available)


def release(model: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"(?<![\dv:])\d{1,2}(?!\d)", bare(model).rpartition("claude")[2])))


def canonical(model: str) -> str | None:
    """The maker's own id, without a date, for any gateway's spelling of a Claude model."""
    if (match := _CLAUDE.search(bare(model))) is None:
        return None
    name, number = match["before"] or match["after"], re.sub(r"[._]", "-", match["release"] or match["early"])
    number = number.removesuffix("-0")
    return f"claude-{number}-{name}" if number[0] < "4" else f"claude-{name}-{number}"
