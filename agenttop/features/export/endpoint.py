"""This module works out where a trace goes, and keeps that address's secrets out of messages."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import unquote, unquote_plus, urlsplit

_TRACES_PATH = "/v1/traces"
_SHORT_SECRET = 4  # A secret with fewer characters also turns up inside other words.


def traces_url(endpoint: str) -> str | None:
    """Return the URL that takes the spans, or None if the endpoint is no HTTP URL."""
    try:
        parts = urlsplit(endpoint)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    if not is_usable:
        return None
    path = parts.path.rstrip("/") or _TRACES_PATH
    return parts._replace(path=path, fragment="").geturl()


def origin(url: str) -> str:
    """Return only the scheme, host and port. Any other part can hold a key."""
    parts = urlsplit(url)
    host_and_port = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host_and_port}"


def without_secrets(text: str, url: str, header_values: Iterable[str]) -> str:
    """Mask the request's secrets in a server's words, which may quote the request."""
    for secret in sorted(_possible_secrets(url, header_values), key=len, reverse=True):
        pattern = re.escape(secret)
        if len(secret) < _SHORT_SECRET:
            pattern = rf"(?<!\w){pattern}(?!\w)"
        text = re.sub(pattern, "***", text)
    return text


def _possible_secrets(url: str, header_values: Iterable[str]) -> set[str]:
    """Return each part of a request that can be a key, both as it was sent and decoded."""
    parts = urlsplit(url)
    secrets = {parts.username or "", parts.password or ""}
    secrets.update(parts.path.removesuffix(_TRACES_PATH).split("/"))
    secrets.update(pair.split("=", 1)[-1] for pair in parts.query.split("&"))
    for value in header_values:
        secrets.add(value)
        secrets.update(re.split(r"[\s;=]+", value))
    secrets.discard("")
    return secrets | set(map(unquote, secrets)) | set(map(unquote_plus, secrets))
