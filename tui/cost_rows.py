"""This module makes the rows of the cost pane, which are the profile's rows by cause."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.live.frame import Frame
from agenttop.sessions.bodies import PROFILE_LOOKUPS, read_excerpt
from agenttop.text.items import Item

_MOST_ROWS = 200


def cost_rows(frame: Frame) -> list[Item]:
    """Return a row for each cause. All start folded, so that a low pane shows as many causes as it can."""
    # These are kept off the first frame.
    from agenttop.features.profile.profiler import Profiler
    from agenttop.features.profile.rows import OVERHEAD_ROW, ProfileItems

    session = frame.session
    if session is None:
        return []
    profiler = Profiler(frame.prices, PROFILE_LOOKUPS)
    samples = [(session, sample) for sample in profiler.of(session, session.subtree(session.main))]
    items = ProfileItems(samples, read_excerpt, _MOST_ROWS).by("cause", _MOST_ROWS)
    # The overhead is counted within the causes, so with its row the column would not add up.
    return [replace(item, is_open=False) for item in items if item.id != OVERHEAD_ROW]
