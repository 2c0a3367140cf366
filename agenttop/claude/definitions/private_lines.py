"""This module finds the lines of settings or a definition that may hold a secret.

A line is private unless we know that it is not.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

# A window, a key, a lifetime, a constant or punctuation. Any other value could be a token, a command or an address.
_HARMLESS_JSON = re.compile(
    r'(?:"autoCompactWindow"\s*:\s*"?\d+"?|"\w+"\s*:|"5m"|"1h"|true|false|null|[\s\ufeff{}\[\],])*'
)
_HARMLESS_KEYS = frozenset(
    {
        *("name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills"),
        *("memory", "background", "effort", "isolation", "color", "omitClaudeMd", "autoCompactWindow", "experimental"),
    }
)
_TOP_LEVEL_KEY = re.compile(r"""["']?([\w.-]+)["']?\s*:(.*)""")


def in_settings(lines: Sequence[str]) -> set[int]:
    """Return the indexes of the lines that have any value but a harmless one."""
    return {index for index, line in enumerate(lines) if not _HARMLESS_JSON.fullmatch(line)}


def in_definition(lines: Sequence[str]) -> set[int]:
    """Return the indexes of the prompt, of settings that are commented out, and of values such as `mcpServers`."""
    private: set[int] = set()
    is_harmless = False
    for index, line in enumerate(lines[1:], start=1):
        if line.lstrip().startswith("---"):
            return private.union(range(index + 1, len(lines)))
        if key := _TOP_LEVEL_KEY.match(line):
            is_harmless = key[1] in _HARMLESS_KEYS
            if not is_harmless and key[2].strip():
                private.add(index)
        elif line.strip() and (not is_harmless or _is_disabled_setting(line)):
            private.add(index)
    return private


def _is_disabled_setting(line: str) -> bool:
    return line.lstrip().startswith("#") and bool(re.search("[:=]", line))
