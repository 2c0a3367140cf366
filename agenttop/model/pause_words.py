"""These are the words in which a user hears of held agents, and the time limits of a hold. Hooks import them."""

from collections.abc import Sequence

LONGEST_HOLD_SECONDS = 6 * 3600  # This outlasts a five-hour window.
PLUGINS_HOLD_SECONDS = 18 * 60  # Claude Code lets a plugin keep a call waiting for 20 minutes.
SHORTEST_HOLDING_TIMEOUT = 20  # Earlier releases installed the guard with a timeout of 15 seconds.

BY_THE_USER = "paused by the user"
FOR_THE_LIMIT = "paused until the five-hour limit resets"
TOO_LONG = "it was paused for as long as it could be held, and nobody let it go on."
# The plugin ends an agent with these words. The reader knows them in old transcripts too, so they must not change.
TOO_LONG_NOTICE = f"agenttop: {TOO_LONG} Its work is unfinished."

NO_READING = (
    "--pause-at cannot act: there is no reading of a five-hour limit. An API key has none. "
    "On a subscription, the plugin (`agenttop install`) or the status line brings one."
)


def held_notice(ordered: Sequence[str], session: str) -> str:
    """Say who is held, and how to release them. `ordered` has for each held agent whose pause holds it, if any."""
    if not ordered:
        return ""
    agents = "1 agent" if len(ordered) == 1 else f"{len(ordered)} agents"
    state = "paused" if any(ordered) else "paused until 5h resets"
    top = "main"  # One line has room for one command, and this one releases every branch.
    if len(set(ordered)) == 1:
        top = ordered[0] or top
    # A narrow terminal cuts the line's end. Without `--lift`, what is left would be an order to pause.
    return f"{agents} {state}: agenttop pause --lift {top} {session[:8]}"
