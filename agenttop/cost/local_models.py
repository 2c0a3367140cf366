"""This module recognises a model that runs on the user's own hardware, and so has no cloud price."""

import re

# Ollama names a model `name:tag`, and other runners by its file or its quantisation.
_LOCAL_NAME = re.compile(r":|gguf|mlx|[-_@.]i?q\d(?:_|$)")
# Nobody can download these, so a local endpoint that serves one is a proxy.
_CLOSED_WEIGHTS = re.compile(r"gpt-(?!oss)|o\d|gemini|grok")
_LOCAL_DOMAINS = (".local", ".localhost", ".lan", ".docker.internal")


def runs_locally(model: str, endpoint: str) -> bool:
    if _CLOSED_WEIGHTS.match(model):
        return False
    return bool(_LOCAL_NAME.search(model)) or _is_nearby(endpoint)


def _is_nearby(endpoint: str) -> bool:
    """Say whether the endpoint is on this machine or in a private network."""
    from ipaddress import ip_address  # Most sessions never need it.

    host = endpoint.partition("://")[2]
    if not host:
        return False
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)
