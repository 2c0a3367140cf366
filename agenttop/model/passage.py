"""A passage is a part of a call's input or output. Its class says how it is best shown."""

from typing import Literal

from agenttop.model.edit import Edit
from agenttop.model.record import Record


class Prose(Record, frozen=True):
    """This is text in Markdown."""

    text: str


class Printed(Record, frozen=True):
    """This is what a program printed."""

    text: str


class Remark(Record, frozen=True):
    """This is a note that Claude Code added to a result."""

    text: str


class Code(Record, frozen=True, kw_only=True):
    """This is a command, or the lines of a file."""

    text: str
    path: str  # Its ending tells the language.
    first: int | None = None  # The number of its first line.


class Task(Record, frozen=True, kw_only=True):
    """This is one item of an agent's to-do list."""

    text: str
    state: Literal["open", "doing", "done"]


class Tasks(Record, frozen=True):
    """This is an agent's to-do list."""

    tasks: list[Task]


class Question(Record, frozen=True, kw_only=True):
    """This is a question that an agent put to the user."""

    text: str
    options: list[tuple[str, str]]  # Each option's label, with what it means.
    answer: str  # It is empty until the user has answered.


Passage = Prose | Printed | Remark | Code | Edit | Tasks | Question
