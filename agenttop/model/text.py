"""A transcript's text is a `Ref` or an `Excerpt`, so that the store and an export can leave it out by type."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from agenttop.model.record import Record

# "label" is a description that was written as one. A "caption" serves as one, and may be the start of a prompt.
_OfMessage = Literal["text", "message", "error", "halt", "title", "notices", "notice", "notice-summary"]
_OfCall = Literal["input", "json", "prompt", "sent", "label", "caption"]
# These are searched, not shown: the strings of a call or an attachment, the system prompt, and that with the tools.
_OfRow = Literal["arguments", "attached", "system", "preamble"]
# These are for a reader, without Claude Code's framing. But a "record" is the JSON that it keeps beside a result.
_Unframed = Literal["bare", "answer", "reports", "record"]
Part = Literal[_OfMessage, _OfCall, _Unframed, _OfRow, "output", "hand-back", "whole", "workflow", "phase"]


class Ref(Record, frozen=True, kw_only=True):
    """A reference says where a text lies on disk. Texts are read when asked for, so memory does not follow bytes."""

    path: str  # The transcript.
    offset: int  # Where the text's row starts, in bytes.
    length: int  # The length of that row, in bytes.
    part: Part  # Which text to take from the row.
    size: int = 0  # The text's size in characters. For a call's input and output, it is in bytes of JSON.
    block: int = 0  # Which of the row's content blocks holds it.
    item: int = 0  # Which of the notices in the block it is.


class Excerpt(str):
    """An excerpt is the start of a text, as one line. The store's encoder refuses it."""

    __slots__ = ()


GONE = "(This text is no longer on disk.)"

ReadBody = Callable[[Ref], str]
ReadExcerpt = Callable[[Ref], Excerpt]
# A sift yields the texts whose rows pass a test of their bytes, each with a function that decodes it.
Sift = Callable[[Sequence[Ref], Callable[[bytes], bool]], Iterator[tuple[Ref, Callable[[], str]]]]


class Texts(Record, frozen=True, kw_only=True):
    """These functions give a finding as much of the texts as it may know."""

    excerpt: ReadExcerpt
    length: Callable[[Ref], int]  # It returns a text's length in characters.
    body: ReadBody  # A rule may judge by this text, but its words reach a message only through `quote`.
    quote: Callable[[str], Excerpt]  # It returns an empty excerpt where nothing may be quoted.
