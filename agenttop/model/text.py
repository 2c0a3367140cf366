"""A transcript's text is a `Ref` or an `Excerpt`, so that the store and an export can leave it out by type."""

from collections.abc import Callable
from typing import Literal

from agenttop.model.record import Record

# "label" is a description that was written as one. A "caption" serves as one, and may be the start of a prompt.
_OfMessage = Literal["text", "message", "error", "halt", "title", "notices", "notice", "notice-summary"]
_OfCall = Literal["input", "json", "prompt", "sent", "label", "caption"]
Part = Literal[_OfMessage, _OfCall, "output", "hand-back", "whole", "workflow", "phase"]


class Ref(Record, frozen=True, kw_only=True):
    """Where a text lies on disk. Bodies are read when asked for, so memory does not follow bytes."""

    path: str
    offset: int  # Of its row.
    length: int
    part: Part
    size: int = 0  # In characters; for a call's input and output, in bytes of JSON.
    block: int = 0
    item: int = 0  # Which of the notices in the block.


class Excerpt(str):
    """The start of a text, as one line. The store's encoder refuses it."""

    __slots__ = ()


ReadBody = Callable[[Ref], str]
ReadExcerpt = Callable[[Ref], Excerpt]


class Texts(Record, frozen=True, kw_only=True):
    """As much of the texts as a finding may know."""

    excerpt: ReadExcerpt
    length: Callable[[Ref], int]  # In characters.
