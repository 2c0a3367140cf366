"""The parts of a call's input or output, by how they are best read."""

from typing import Literal

from agenttop.model.edit import Edit
from agenttop.model.record import Record


class Prose(Record, frozen=True):
    """Markdown."""

    text: str


class Printed(Record, frozen=True):
    """What a program printed."""

    text: str


class Remark(Record, frozen=True):
    text: str


class Code(Record, frozen=True, kw_only=True):
    text: str
    path: str  # Its ending tells the language.
    first: int | None = None  # The number of its first line.


class Task(Record, frozen=True, kw_only=True):
    text: str
    state: Literal["open", "doing", "done"]


class Tasks(Record, frozen=True):
    tasks: list[Task]


class Question(Record, frozen=True, kw_only=True):
    text: str
    options: list[tuple[str, str]]  # Each with what it means.
    answer: str


Passage = Prose | Printed | Remark | Code | Edit | Tasks | Question
