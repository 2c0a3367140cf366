"""This module shares out the screen between the panes, as a function of its size."""

from __future__ import annotations

from typing import NamedTuple

# These are the widths from which the panes stand side by side, and from which the feed appears.
SIDE_BY_SIDE_FROM = 70
FEED_FROM = 140

_BAR_LINES = 3  # The header, the depth strip and the keys take a line each.
_MIN_TYPES_WIDTH = 26
_MAX_TYPES_WIDTH = 46
_MIN_INSPECTOR_HEIGHT = 8
_MIN_STACKED_INSPECTOR_HEIGHT = 4
_MIN_HEIGHT_FOR_BOTH_PANES = 16
_TOO_LOW_FOR_INSPECTOR = 9  # With no more lines than this, the inspector shows only when zoomed.


class ScreenLayout(NamedTuple):
    """This record places the types pane and the agents pane. The inspector gets the lines that are left."""

    stacked: bool
    panes_height: int
    types_size: int  # Its width, or stacked its height.


def layout_for(width: int, height: int, types_focused: bool) -> ScreenLayout:
    """Return the layout for a window of this size."""
    body_height = max(0, height - _BAR_LINES)
    if width >= SIDE_BY_SIDE_FROM:
        return _side_by_side(width, body_height)
    return _stacked(body_height, types_focused)


def _side_by_side(width: int, body_height: int) -> ScreenLayout:
    panes_height = body_height
    if body_height > _TOO_LOW_FOR_INSPECTOR:
        inspector_height = max(_MIN_INSPECTOR_HEIGHT, body_height // 2 - 2)
        panes_height = max(body_height - inspector_height, body_height * 6 // 10)  # The panes keep 60% at least.
    types_width = min(max(_MIN_TYPES_WIDTH, width // 4 + 2), _MAX_TYPES_WIDTH)
    return ScreenLayout(stacked=False, panes_height=panes_height, types_size=types_width)


def _stacked(body_height: int, types_focused: bool) -> ScreenLayout:
    panes_height = body_height
    if body_height > _TOO_LOW_FOR_INSPECTOR:
        panes_height -= max(_MIN_STACKED_INSPECTOR_HEIGHT, body_height // 3)
    # Where both do not fit, the pane without the focus shrinks to its title.
    if panes_height >= _MIN_HEIGHT_FOR_BOTH_PANES:
        types_height = panes_height // 3 + 1
    elif types_focused:
        types_height = max(panes_height - 1, 1)
    else:
        types_height = 1
    return ScreenLayout(stacked=True, panes_height=panes_height, types_size=types_height)
