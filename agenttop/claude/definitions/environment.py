"""This module reads the variables that decide a session's context windows, and who serves its models."""

from __future__ import annotations

import re
from collections.abc import Iterable

from agenttop.claude.values import Json, as_dict, as_size, as_str
from agenttop.model.environment import Environment
from agenttop.model.types import is_on

_ADDRESS = re.compile(r"(?P<scheme>https?://)(?:[^/]*@)?(?:\[(?P<ipv6>[0-9a-f:]+)\]|(?P<host>[\w.-]+))")


def environment_of(settings: Iterable[Json]) -> Environment:
    """Of two files that set a variable, the later one holds."""
    variables: Json = {}
    for content in settings:
        variables |= as_dict(content.get("env"))
    return Environment(
        endpoint=_scheme_and_host(as_str(variables.get("ANTHROPIC_BASE_URL"))),
        no_long_window=is_on(variables.get("CLAUDE_CODE_DISABLE_1M_CONTEXT")),
        window=as_size(variables.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS")),
        never_compacts=is_on(variables.get("DISABLE_COMPACT")),
    )


def _scheme_and_host(address: str) -> str:
    if match := _ADDRESS.match(address.strip().lower()):
        return match["scheme"] + (match["ipv6"] or match["host"])
    return ""
