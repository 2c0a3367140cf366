"""This module reads OpenTelemetry's variables that shape a trace.

The SDK could read them, but then printing a trace would need the `otlp` extra.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

Warn = Callable[[str], None]

# The first of these that is valid decides.
_LIMIT_VARIABLES = ("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")


class OtelSettings(NamedTuple):
    """These settings label a trace, and limit the characters in each attribute."""

    resource: dict[str, str]
    value_length_limit: int | None


def settings_of(environment: Mapping[str, str], warn: Warn) -> OtelSettings:
    """Read the settings, and warn of each malformed one."""
    return OtelSettings(resource=_resource(environment, warn), value_length_limit=_limit(environment, warn))


def _resource(environment: Mapping[str, str], warn: Warn) -> dict[str, str]:
    resource = {}
    entries = _variable(environment, "OTEL_RESOURCE_ATTRIBUTES").split(",")
    for number, entry in enumerate(entries, 1):
        key, equals, value = entry.partition("=")
        if key.strip() and equals:
            resource[unquote(key.strip())] = unquote(value.strip())
        elif entry.strip():
            warn(f"entry {number} of OTEL_RESOURCE_ATTRIBUTES is ignored: it is not KEY=VALUE")
    if service := _variable(environment, "OTEL_SERVICE_NAME"):
        resource["service.name"] = service
    return resource


def _limit(environment: Mapping[str, str], warn: Warn) -> int | None:
    for name in _LIMIT_VARIABLES:
        text = _variable(environment, name)
        if text.isdecimal():
            return int(text)
        if text:
            warn(f"{name} is ignored: it is not a whole number of 0 or more")
    return None


def _variable(environment: Mapping[str, str], name: str) -> str:
    # Bytes that are not UTF-8 arrive as lone surrogates, which OTLP cannot carry.
    return environment.get(name, "").encode(errors="replace").decode().strip()
