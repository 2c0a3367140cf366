"""A transcript's text is a `Ref` or an `Excerpt`, so that the store and an export can leave it out by type."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from agenttop.model.record import Record

# "label" is a description that was written as one. A "caption" serves as one, and may be the start of a prompt.
_OfMessage = Literal["text", "message", "error", "halt", "title", "notices", "notice", "notice-summary"]
_OfCall = Literal["input", "json", "prompt", "sent", "label", "caption"]
# To be searched, not shown: the strings of a call or an attachment, the system prompt, and that with the tools.
_OfRow = Literal["arguments", "attached", "system", "preamble"]
# For a reader, without Claude Code's framing. But a "record" is the JSON that it keeps beside a result.
_Unframed = Literal["bare", "answer", "reports", "record"]
Part = Literal[_OfMessage, _OfCall, _Unframed, _OfRow, "output", "hand-back", "whole", "workflow", "phase"]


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


GONE = "(This text is no longer on disk.)"

ReadBody = Callable[[Ref], str]
ReadExcerpt = Callable[[Ref], Excerpt]
# Of the texts whose rows pass a test of their bytes, each with a way to decode it.
Sift = Callable[[Sequence[Ref], Callable[[bytes], bool]], Iterator[tuple[Ref, Callable[[], str]]]]


class Texts(Record, frozen=True, kw_only=True):
    """As much of the texts as a finding may know."""

    excerpt: ReadExcerpt
    length: Callable[[Ref], int]  # In characters.
    body: ReadBody  # To judge by. Words of it reach a message only through `quote`.
    quote: Callable[[str], Excerpt]  # Empty where nothing may be quoted.
