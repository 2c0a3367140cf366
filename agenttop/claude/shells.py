"""This module writes commands for Windows, where we cannot tell whether the shell is Git Bash or PowerShell."""

import re
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z0-9_./:-]+")
# PowerShell takes typographic quotes for plain ones.
_ENDS_SINGLE_QUOTES = re.compile("['‘’‚‛]")
_ACTS_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`\\!]')
_DRIVE = len("C:/")


def for_both_shells(words: Sequence[str]) -> str:
    """Join a command's words. Raise ValueError if the shells would read one differently however it is quoted."""
    program, *arguments = words
    return " ".join([_quoted_program(program), *map(_quoted, arguments)])


def _quoted_program(program: str) -> str:
    """To PowerShell, what starts with a quote is a string and no command. So the quote opens after the drive."""
    drive = program[:_DRIVE]
    rest = program[_DRIVE:]
    if not _PLAIN.fullmatch(drive):
        raise ValueError(f"PowerShell cannot start {program}")
    return drive + _quoted(rest) if rest else drive


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    if not _ENDS_SINGLE_QUOTES.search(word):
        return f"'{word}'"
    if not _ACTS_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    raise ValueError(f"no quoting of {word} suits both Git Bash and PowerShell")
