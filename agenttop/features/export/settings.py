"""OpenTelemetry's variables that shape a trace. Read here, not by its SDK, so that printing needs no extra."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

Warn = Callable[[str], None]

_LIMITS = ("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")


class OtelSettings(NamedTuple):
    resource: dict[str, str]
    value_length_limit: int | None


def settings_of(environment: Mapping[str, str], warn: Warn) -> OtelSettings:
    return OtelSettings(resource=_resource(environment, warn), value_length_limit=_limit(environment, warn))


def _resource(environment: Mapping[str, str], warn: Warn) -> dict[str, str]:
    def text(name: str) -> str:
        # Bytes that are not UTF-8 arrive as lone surrogates, which OTLP cannot carry.
        return environment.get(name, "").encode(errors="replace").decode().strip()

    resource = {}
    for number, entry in enumerate(text("OTEL_RESOURCE_ATTRIBUTES").split(","), 1):
        key, equals, value = (unquote(part.strip()) for part in entry.partition("="))
        if key and equals:
            resource[key] = value
        elif entry.strip():
            warn(f"entry {number} of OTEL_RESOURCE_ATTRIBUTES is ignored: it is not KEY=VALUE")
    if service := text("OTEL_SERVICE_NAME"):
        resource["service.name"] = service
    return resource


def _limit(environment: Mapping[str, str], warn: Warn) -> int | None:
    for name in _LIMITS:
        text = environment.get(name, "").strip()
        if text.isdecimal():
            return int(text)
        if text:
            warn(f"{name} is ignored: it is not a whole number of 0 or more")
    return None
