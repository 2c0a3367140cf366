"""A change to a file: what a transcript says of it, and the diff that follows from that."""

from agenttop.model.record import Record

NO_NEWLINE = "\\ No newline at end of file"
UNSEEN = "\0"  # This stands for a line of a file that the session did not see. No text file holds it.


class Hunk(Record, frozen=True, kw_only=True):
    lines: list[str]  # As in a unified diff, without their ends.
    starts: tuple[int, int] | None = None  # Its first line's number before and after, where that is known.

    def count(self, mark: str) -> int:
        return sum([line.startswith(mark) for line in self.lines])


class Replacement(Record, frozen=True, kw_only=True):
    old: str
    new: str
    everywhere: bool = False


class Edit(Record, frozen=True, kw_only=True):
    swaps: tuple[Replacement, ...] = ()
    content: str | None = None  # All that the file, or the cell, holds afterwards.
    before: str | None = None  # All that it held, where that is recorded.
    hunks: list[Hunk] | None = None  # Claude Code's own diff.
    is_verbatim: bool = False  # That diff has the true text, and was not made for display.
    creates: bool = False
    deletes: bool = False
    is_cell: bool = False  # Of a notebook.


class Diff(Record, frozen=True, kw_only=True):
    """A count is None where the transcript does not tell."""

    hunks: list[Hunk] = []
    added: int | None = None
    removed: int | None = None
    creates: bool = False
    deletes: bool = False
    lacks: str = ""  # Why it is no whole diff, and cannot be applied.
    is_guessed: bool = False  # The indentation of some line is not recorded.
