"""Where a trace goes, and what may be said of that place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import unquote, unquote_plus, urlsplit

_TRACES = "/v1/traces"
_SHORT = 4


def traces_url(endpoint: str) -> str | None:
    """None if it is no HTTP URL."""
    try:
        parts = urlsplit(endpoint)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts._replace(path=parts.path.rstrip("/") or _TRACES, fragment="").geturl() if is_usable else None


def origin(url: str) -> str:
    """The scheme, host and port. Any other part can hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def without_secrets(text: str, url: str, header_values: Iterable[str]) -> str:
    """For a server's words, which may quote the request."""
    parts = urlsplit(url)
    secrets = {parts.username or "", parts.password or "", *parts.path.removesuffix(_TRACES).split("/")}
    secrets.update(pair.split("=", 1)[-1] for pair in parts.query.split("&"))
    for value in header_values:
        secrets.update((value, *re.split(r"[\s;=]+", value)))
    secrets |= {decode(secret) for secret in secrets for decode in (unquote, unquote_plus)}
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        # A short one also turns up inside other words.
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)" if len(secret) < _SHORT else re.escape(secret), "***", text)
    return text
