"""The variables in Claude Code's settings that change what a transcript's figures mean."""

from collections.abc import Callable

from agenttop.model.record import Record


class Environment(Record, frozen=True, kw_only=True):
    endpoint: str = ""  # Only the scheme and the host, since the rest of an address may hold a secret.
    no_long_window: bool = False
    window: int | None = None  # For the models that Claude Code does not know.
    never_compacts: bool = False  # Then `window` holds for every model.


EnvironmentIn = Callable[[str | None], Environment]  # It is given the folder where a session began.
