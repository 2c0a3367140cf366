"""Lets agents go a few at a time once a limit has been reset, so that they do not all fill the new window at once."""

import os

from agenttop.control.state.folder import sweep

AT_A_TIME = 3
EVERY_SECONDS = 5


def take_turn(state: str, now: float) -> bool:
    """Return whether this agent may go now. Each turn is a file that only one process of any session can make."""
    folder = os.path.join(state, "turns")
    os.makedirs(folder, 0o700, exist_ok=True)
    for place in range(AT_A_TIME):
        try:
            with open(os.path.join(folder, f"{now // EVERY_SECONDS:.0f}-{place}"), "xb"):
                pass
        except FileExistsError:
            continue
        sweep(folder)
        return True
    return False
