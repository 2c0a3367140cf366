"""How the screen is shared out, as a function of its size."""

from __future__ import annotations

from typing import NamedTuple

SIDE_BY_SIDE_FROM, FEED_FROM = 70, 140
_LOWEST_WITH_INSPECTOR = 9  # Below this the inspector shows only zoomed.


class ScreenLayout(NamedTuple):
    stacked: bool
    panes_height: int
    types_size: int  # Its width, or stacked its height.


def layout_for(width: int, height: int, types_focused: bool) -> ScreenLayout:
    body = max(0, height - 3)  # Less the header, the depth strip and the keys.
    if width >= SIDE_BY_SIDE_FROM:
        panes = max(body - max(8, body // 2 - 2), body * 6 // 10) if body > _LOWEST_WITH_INSPECTOR else body
        return ScreenLayout(False, panes, min(max(26, width // 4 + 2), 46))
    panes = body - max(4, body // 3) if body > _LOWEST_WITH_INSPECTOR else body
    if panes >= 16:
        return ScreenLayout(True, panes, panes // 3 + 1)
    # Too low for both: the pane without the focus shrinks to its title.
    return ScreenLayout(True, panes, max(panes - 1, 1) if types_focused else 1)
