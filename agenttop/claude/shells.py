"""Commands for Windows, where the shell may be Git Bash or PowerShell, and we cannot tell which."""

import re
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z0-9_./:-]+")
# PowerShell takes typographic quotes for plain ones.
_ENDS_SINGLE_QUOTES, _ACTS_IN_DOUBLE_QUOTES = re.compile("['‘’‚‛]"), re.compile(r'["“”„$`\\!]')
_DRIVE = len("C:/")


def for_both_shells(words: Sequence[str]) -> str:
    """Raises ValueError if they would read a word differently however it is quoted."""
    # To PowerShell, what starts with a quote is a string and no command. So the quote opens after the drive.
    drive, rest = words[0][:_DRIVE], words[0][_DRIVE:]
    if not _PLAIN.fullmatch(drive):
        raise ValueError(f"PowerShell cannot start {words[0]}")
    return " ".join([drive + (rest and _quoted(rest)), *map(_quoted, words[1:])])


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    if not _ENDS_SINGLE_QUOTES.search(word):
        return f"'{word}'"
    if not _ACTS_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    raise ValueError(f"no quoting of {word} suits both Git Bash and PowerShell")
