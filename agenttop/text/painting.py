"""Converts a line's pieces to and from rich's types."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Span, Text


def segments(pieces: Iterable[tuple[str, str]], console: Console) -> list[Segment]:
    """Return the pieces as rich's segments, at least one. Neighbours that have no style become one."""
    result = []
    unstyled = ""
    for text, names in pieces:
        if not names:
            unstyled += text
            continue
        if unstyled:
            result.append(Segment(unstyled))
            unstyled = ""
        result.append(Segment(text, _style(names, console)))
    if unstyled or not result:
        result.append(Segment(unstyled))
    return result


@lru_cache(maxsize=512)
def _style(names: str, console: Console) -> Style:
    return Style.combine(console.get_style(name, default=Style.null()) for name in names.split())


def rich_text(pieces: Iterable[tuple[str, str]]) -> Text:
    """Return the pieces as rich's `Text`, which can wrap."""
    plain = ""
    spans: list[Span] = []
    for text, names in pieces:
        spans += (Span(len(plain), len(plain) + len(text), name) for name in names.split())
        plain += text
    return Text(plain, spans=spans)


def pieces_of(text: Text) -> list[tuple[str, str]]:
    """Turn a text that `rich_text` made, or a wrapped line of it, back into pieces."""
    names: dict[int, list[str]] = {}  # By where they start: the spans of `rich_text` coincide or lie apart.
    for span in text.spans:
        names.setdefault(span.start, []).append(str(span.style))
    edges = sorted({0, len(text), *names, *(span.end for span in text.spans)})
    return [(text.plain[start:end], " ".join(names.get(start, ()))) for start, end in pairwise(edges)]
