"""These records hold what a transcript says of a change to a file, and the diff that follows from that."""

from agenttop.model.record import Record

NO_NEWLINE = "\\ No newline at end of file"
UNSEEN = "\0"  # This stands for a line of a file that the session did not see. No text file holds it.


class Hunk(Record, frozen=True, kw_only=True):
    """A hunk is one stretch of changed lines, with their context."""

    lines: list[str]  # As in a unified diff, without their ends.
    starts: tuple[int, int] | None = None  # Its first line's number before and after, where that is known.

    def count(self, mark: str) -> int:
        """Count the lines that start with a mark, such as `+`."""
        return sum([line.startswith(mark) for line in self.lines])


class Replacement(Record, frozen=True, kw_only=True):
    """A replacement swaps an old text for a new one, once or everywhere in a file."""

    old: str
    new: str
    everywhere: bool = False


class Edit(Record, frozen=True, kw_only=True):
    """An edit is what one call recorded of its change to a file. Each tool fills in different fields."""

    replacements: tuple[Replacement, ...] = ()  # The replacements that the call asked for, in order.
    content: str | None = None  # All that the file, or the cell, holds afterwards.
    before: str | None = None  # All that it held, where that is recorded.
    hunks: list[Hunk] | None = None  # Claude Code's own diff.
    is_verbatim: bool = False  # That diff has the true text, and was not made for display.
    creates: bool = False
    deletes: bool = False
    is_cell: bool = False  # The change is to one cell of a notebook.


class Diff(Record, frozen=True, kw_only=True):
    """A diff shows a change line by line. A count is None where the transcript does not tell."""

    hunks: list[Hunk] = []
    added: int | None = None
    removed: int | None = None
    creates: bool = False
    deletes: bool = False
    lacks: str = ""  # Why it is no whole diff, and cannot be applied.
    is_guessed: bool = False  # The indentation of some line is not recorded.
