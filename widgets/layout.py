"""This module shares out the screen between the panes, as a function of its size and of what they hold."""

from __future__ import annotations

from typing import NamedTuple

# These are the widths from which the panes stand side by side, and from which the feed is always there.
SIDE_BY_SIDE_FROM = 70
FEED_FROM = 140

_BAR_LINES = 3  # The header, the depth strip and the keys take a line each.
_EDGE_LINES = 2  # These are a pane's top and bottom edges.
_FIRST_STEP_ROWS = 4
_FEW_TYPE_ROWS = 5
_NARROW_TYPES_WIDTH = 20
_MIN_TYPES_WIDTH = 26
_MAX_TYPES_WIDTH = 46
_WIDTH_BESIDE_TASK = 18  # The agents pane's edges and margins, the time and the cost take this many cells.
_LONGEST_TASK = 48
_MIN_INSPECTOR_HEIGHT = 8
_AMPLE_LOWER_HEIGHT = 28  # The panes below need no more lines than this, so the types may have the rest.
_MIN_STACKED_INSPECTOR_HEIGHT = 4
_MIN_HEIGHT_FOR_BOTH_PANES = 16
_TOO_LOW_FOR_INSPECTOR = 9  # With no more lines than this, the inspector shows only when zoomed.
_MIN_SUMMARY_HEIGHT = 6  # The feed and the cost pane are not worth showing in fewer lines.


class Needs(NamedTuple):
    """This record says how much the types pane and the agents pane have to show."""

    type_rows: int = 0
    agent_rows: int = 0
    task_width: int = 0
    has_subagents: bool = False
    is_live: bool = False  # More rows may arrive.


class ScreenLayout(NamedTuple):
    """This record places the types pane and the agents pane. The panes below get the lines that are left."""

    stacked: bool
    panes_height: int
    types_size: int  # Its width, or stacked its height.
    has_free_room: bool  # The feed and the cost pane would fit below the inspector.
    lent_width: int = 0  # The types pane is this much narrower than usual.


def layout_for(width: int, height: int, needs: Needs, types_focused: bool) -> ScreenLayout:
    """Return the layout for a window of this size."""
    body_height = max(0, height - _BAR_LINES)
    types_height = _types_height(needs, body_height, types_focused)
    if width >= SIDE_BY_SIDE_FROM:
        return _side_by_side(width, body_height, needs, types_height)
    return _stacked(body_height, needs, types_height, types_focused)


def _types_height(needs: Needs, body_height: int, types_focused: bool) -> int:
    """Return the height that the types ask for. A long list of them gets it all only while it has the focus."""
    if types_focused:
        return _height_for(needs.type_rows, needs)
    most_rows = body_height // 5 if needs.has_subagents else body_height // 6
    most_rows = max(most_rows, body_height - _AMPLE_LOWER_HEIGHT)
    return _height_for(min(needs.type_rows, most_rows), needs)


def _height_for(rows: int, needs: Needs) -> int:
    """Return the height of a pane with these rows. While agents arrive it doubles when full, so it seldom moves."""
    if not (needs.has_subagents and needs.is_live):
        return max(rows, 1) + _EDGE_LINES
    room = _FIRST_STEP_ROWS
    while room < rows:
        room *= 2
    return room + _EDGE_LINES


def _side_by_side(width: int, body_height: int, needs: Needs, types_height: int) -> ScreenLayout:
    panes_height = body_height
    if body_height > _TOO_LOW_FOR_INSPECTOR:
        inspector_height = max(_MIN_INSPECTOR_HEIGHT, body_height // 2 - 2)
        tallest = max(body_height - inspector_height, body_height * 6 // 10)  # Full panes keep 60% at least.
        wanted = max(types_height, _height_for(needs.agent_rows, needs))
        panes_height = min(wanted, tallest)
    usual_width = min(max(_MIN_TYPES_WIDTH, width // 4 + 2), _MAX_TYPES_WIDTH)
    types_width = _NARROW_TYPES_WIDTH if _types_give_way(needs, width - usual_width) else usual_width
    return ScreenLayout(
        stacked=False,
        panes_height=panes_height,
        types_size=types_width,
        lent_width=usual_width - types_width,
        has_free_room=body_height - panes_height >= _MIN_INSPECTOR_HEIGHT + _MIN_SUMMARY_HEIGHT,
    )


def _types_give_way(needs: Needs, agents_width: int) -> bool:
    """Return whether the types pane is nearly empty, while an agents pane of this width would cut a task."""
    cuts_tasks = min(needs.task_width, _LONGEST_TASK) > agents_width - _WIDTH_BESIDE_TASK
    return cuts_tasks and needs.has_subagents and needs.type_rows <= _FEW_TYPE_ROWS


def _stacked(body_height: int, needs: Needs, types_height: int, types_focused: bool) -> ScreenLayout:
    tallest = body_height
    if body_height > _TOO_LOW_FOR_INSPECTOR:
        tallest -= max(_MIN_STACKED_INSPECTOR_HEIGHT, body_height // 3)
    agents_height = _height_for(needs.agent_rows, needs)
    # Where both do not fit, the pane without the focus shrinks to its title.
    if tallest >= _MIN_HEIGHT_FOR_BOTH_PANES:
        types_height = min(types_height, max(tallest // 3 + 1, tallest - agents_height))
    elif types_focused:
        types_height = max(min(types_height, tallest - 1), 1)
        agents_height = 1
    else:
        types_height = 1
    panes_height = tallest
    if body_height > _TOO_LOW_FOR_INSPECTOR:
        panes_height = min(types_height + agents_height, tallest)
    return ScreenLayout(
        stacked=True,
        panes_height=panes_height,
        types_size=types_height,
        has_free_room=body_height - panes_height >= _MIN_INSPECTOR_HEIGHT + 2 * _MIN_SUMMARY_HEIGHT,
    )
