"""An event is something that happened in a session, and is worth calling the user back for."""

from agenttop.model.record import Record


class Event(Record, frozen=True, kw_only=True):
    """An event is worked out afresh from each reading. Its key says whether it has been told already."""

    key: tuple[str | float, ...]  # It is the same in every reading, on the screen and on the board.
    at: float  # When it happened.
    folder: str  # Where its session began.
    message: str  # It begins with our own words, so that no command takes it for an option.
