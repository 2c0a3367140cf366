"""A prompt is made of pieces. The bill says how many tokens were new in a turn, and this module shares them out."""

from __future__ import annotations

import string

from msgspec import Struct

from agenttop.model.entry import Entry
from agenttop.model.profile import Cause
from agenttop.model.token_sizes import CHARACTERS_PER_TOKEN

_MOST_CHARACTERS_PER_TOKEN = 5  # An image's bytes would otherwise crowd out the text beside it.
# What is billed beyond these two allowances is unexplained.
_MOST_TOKENS_PER_CHARACTER = 0.75
_FRAMING_TOKENS_PER_PIECE = 60
_EXTRA_WEIGHT_OF_A_DIGIT = 2.5
_EXTRA_WEIGHT_OF_A_MARK = 2
_DIGITS = string.digits.encode()
_PROSE = f"{string.ascii_letters} ".encode()
_NEVER = 1 << 60


class Piece(Struct, gc=False):
    """A piece is a stretch of a prompt that has one cause, such as a tool's result."""

    cause: Cause
    part: str
    entry: Entry | None
    tokens: float  # This counts characters until a turn has sent the piece.
    start: float = 0.0  # So many tokens come before it in the prompt.
    first_turn: int = 0
    end_turn: int = _NEVER  # This is the first turn that no longer sent it.
    request: str = ""  # For output, this is the id of the turn that wrote it.


def token_density(text: bytes) -> float:
    """Return the text's tokens per character, relative to prose. Digits and marks take several times what words do."""
    digits_and_marks = text.translate(None, delete=_PROSE)
    marks = len(digits_and_marks.translate(None, delete=_DIGITS))
    digits = len(digits_and_marks) - marks
    return 1 + (_EXTRA_WEIGHT_OF_A_DIGIT * digits + _EXTRA_WEIGHT_OF_A_MARK * marks) / max(1, len(text))


def share_out(tokens: float, pieces: list[Piece], has_unseen_part: bool) -> float:
    """Turn the pieces' characters into shares of `tokens`, and return the tokens that they cannot account for.

    `has_unseen_part` says that the tokens also cover text that the transcript does not record.
    """
    most_characters = tokens * _MOST_CHARACTERS_PER_TOKEN
    characters = 0.0
    for piece in pieces:
        if piece.tokens > most_characters and piece.entry and piece.cause != "setup":
            piece.tokens = most_characters
        characters += piece.tokens
    if not characters:
        return tokens
    if has_unseen_part:
        explicable = characters / CHARACTERS_PER_TOKEN
    else:
        explicable = characters * _MOST_TOKENS_PER_CHARACTER + len(pieces) * _FRAMING_TOKENS_PER_PIECE
    tokens_per_character = min(tokens, explicable) / characters
    for piece in pieces:
        piece.tokens *= tokens_per_character
    return max(0.0, tokens - explicable)
