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
    sentences = []
    for top in sorted(set(ordered)):
        count = ordered.count(top)
        agents = "1 agent" if count == 1 else f"{count} agents"
        state = "paused" if top else "paused until 5h resets"
        sentences.append(f"{agents} {state}: agenttop pause {top or 'main'} {session[:8]} --lift")
    return " · ".join(sentences)
