"""Some variables in Claude Code's settings change what a transcript's figures mean."""

from collections.abc import Callable

from agenttop.model.record import Record


class Environment(Record, frozen=True, kw_only=True):
    """An environment says who serves a session's models, and how large their context windows are."""

    endpoint: str = ""  # Only the scheme and the host, since the rest of an address may hold a secret.
    no_long_window: bool = False  # The window of a million tokens is turned off.
    window: int | None = None  # The user's window in tokens, for the models that Claude Code does not know.
    never_compacts: bool = False  # Then `window` holds for every model.


EnvironmentIn = Callable[[str | None], Environment]  # It is given the folder where a session began.
