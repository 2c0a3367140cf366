"""This module compares models' names: aliases such as `sonnet`, and the ids that they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

FAMILIES = ("haiku", "sonnet", "opus", "fable")  # The cheapest first.
OPEN_ALIASES = ("inherit", "default", "best", "opusplan")  # These name no one family.
ALIASES = (*FAMILIES, *OPEN_ALIASES)
_ALIASES_THAT_ALLOW_ANY = ("best", "opusplan")  # In `availableModels`, we cannot tell what these leave out.

_CLAUDE_ID = re.compile(
    r"""
    claude[-_.]
    (?: (?P<family>[a-z]+) [-_.] (?P<release>\d(?:[-_.]\d\d?)?)              # As in claude-opus-4-1.
      | (?P<early_release>\d(?:[-_.]\d)?) [-_.] (?P<early_family>[a-z]+)     # As in claude-3-5-haiku.
    )
    (?: [-_.@:] (?:\d{8}|\d{4}-\d\d-\d\d|latest|default|thinking|beta|v\d|0) )* $  # These do not change the model.
    """,
    re.VERBOSE,
)
# A release's numbers have one or two digits. That leaves out a date, and Bedrock's ending of `v1:0`.
_RELEASE_NUMBER = re.compile(r"(?<![\dv:])\d{1,2}(?!\d)")


def bare_name(model: str) -> str:
    """Return the name in lower case, without a mark such as `[1m]`."""
    return re.sub(r"\[\w+\]$", "", model.strip().lower())


def is_on_bedrock(model: str) -> bool:
    return "anthropic.claude" in model.lower()


def is_claude(model: str) -> bool:
    return "claude" in model.lower()


def family(model: str | None) -> str | None:
    """Return the family, such as "opus", or None if the name does not tell."""
    name = bare_name(model or "")
    if name in OPEN_ALIASES:
        return None
    return next((known for known in FAMILIES if known in name), None)


@cache
def may_be_same(first: str, second: str) -> bool:
    """Return False only where the two names certainly mean different models."""
    if family(first) is None or family(second) is None:
        return True
    if family(first) != family(second):
        return False
    # An alias has no release, and so matches each release of its family.
    return all(one == other for one, other in zip(release(first), release(second), strict=False))


def is_available(model: str, available: Iterable[str] | None) -> bool:
    """Return False only where the `availableModels` setting certainly leaves the model out."""
    if available is None or family(model) is None:
        return True
    comparable = (name for name in available if family(name) or bare_name(name) in _ALIASES_THAT_ALLOW_ANY)
    return any(may_be_same(model, name) for name in comparable)


def release(model: str) -> tuple[int, ...]:
    """Return the numbers of a model's release, such as (4, 1). An alias has none."""
    after_maker = bare_name(model).rpartition("claude")[2]
    return tuple(map(int, _RELEASE_NUMBER.findall(after_maker)))


def canonical(model: str) -> str | None:
    """Return the maker's own id, without a date, for any gateway's spelling of a Claude model."""
    match = _CLAUDE_ID.search(bare_name(model))
    if match is None:
        return None
    name = match["family"] or match["early_family"]
    number = re.sub(r"[._]", "-", match["release"] or match["early_release"]).removesuffix("-0")
    if number[0] < "4":  # Until Claude 4, the number came first.
        return f"claude-{number}-{name}"
    return f"claude-{name}-{number}"
