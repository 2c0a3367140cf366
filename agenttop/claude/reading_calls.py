"""This module says which calls only read, so that a subagent could have made them in their agent's place."""

from __future__ import annotations

import re
from functools import lru_cache

READING_TOOLS = frozenset({"Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch"})
READER_TYPE = "Explore"  # This built-in type is made for reading.
# These are what release 2.1.358 sends in that type's first request, before the prompt that it is given.
READER_HEAD_TOKENS = 4700  # The tool definitions and the system prompt.
READER_REMINDER_TOKENS = 2200

_READING_PROGRAM = re.compile(
    r"(cat|head|tail|grep|rg|ls|wc|cd|pwd|echo|tree|sort|uniq|cut|nl|jq|diff"
    r"|sed -n(?!.* -i)|find(?!.* -(delete|exec|ok))"
    r"|git( -C \S+| --no-pager)* (diff|log|show|status|grep|blame|ls-files)"
    r"|gh (pr|issue|run) (view|diff|list))(\s|$)"
)
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\$`]|\\.)*\"""")
_HARMLESS_REDIRECTION = re.compile(r"\d?>\s*(&\d|/dev/null)")
_WRITES_OR_SUBSTITUTES = re.compile(r"[>`]|[$<]\(")
_SEPARATOR = re.compile(r"[;&|\n]+")


@lru_cache(maxsize=1024)  # Agents run the same commands again and again.
def only_reads(command: str) -> bool:
    """Say whether a shell command is made of well-known programs that only print. In doubt, it is not."""
    bare = _HARMLESS_REDIRECTION.sub("", _QUOTED.sub("''", command))
    if _WRITES_OR_SUBSTITUTES.search(bare):
        return False
    programs = [part.strip() for part in _SEPARATOR.split(bare) if part.strip()]
    return bool(programs) and all(_READING_PROGRAM.match(program) for program in programs)
