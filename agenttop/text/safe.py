"""The one boundary at which text from a file is made safe for a terminal."""

from __future__ import annotations

import re

# Compiled when first needed, which in most runs is never.
# C0 and C1 controls but tab and newline, bidi controls, and lone surrogates.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_COLOURS = r"\x1b\[[0-9;]*m"
_BREAKS = "\r\n|[\u2028\u2029]"


def safe(text: str) -> str:
    """Colour codes, which tool output is full of, are dropped. Any other control shows as a mark."""
    if text.replace("\n", " ").replace("\t", " ").isprintable():
        return text
    text = re.sub(_COLOURS, "", text)
    text = re.sub(_BREAKS, "\n", text)
    return re.sub(_UNSAFE, "\ufffd", text)


def one_line(text: str) -> str:
    """Return the text made safe, with a space for each newline and tab."""
    return safe(text).replace("\n", " ").replace("\t", " ")
