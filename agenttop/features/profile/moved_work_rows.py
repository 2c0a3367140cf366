"""This module words the advice to delegate reading, or to do a type's work inline."""

from __future__ import annotations

from textwrap import wrap

from agenttop.features.profile.changes import Change
from agenttop.features.profile.savings import ReadingStretch, Saving
from agenttop.model.agent import MAIN
from agenttop.text import words
from agenttop.text.items import Item, Place, plain_item
from agenttop.text.lines import fit, line

_INDENT = " " * 7
_MOST_FILES = 3
_SENTENCE_WIDTH = 65


def delegate_headline(saving: Saving) -> str:
    change = saving.changes[0]
    if saving.stretches > 1:
        return f"{change.type}: hand {saving.stretches} stretches of reading to {change.value}"
    return f"{change.type}: hand {words.plural(saving.readings[0].calls, 'read')} to {change.value}"


def sentence_for(change: Change) -> str:
    """Return what the user can put in a prompt or in CLAUDE.md to make a change that moves work."""
    if change.key == "inline":
        return f"Do not spawn {change.type} subagents: do that work yourself."
    return (
        "To read or search several files that you will not edit, "
        f"use the {change.value} subagent, and ask it for a short summary."
    )


def moved_work_details(saving: Saving, place: str) -> list[Item]:
    """Return the rows that name the costliest readings, and then give a sentence for the user to put in that place."""
    change = saving.changes[0]
    items = []
    for index, reading in enumerate(saving.readings):
        items += _reading_items(f"{change}/reading/{index}", reading)
    rows = [line(_INDENT, ("Put this in ", "muted"), (place, "accent"), (" or in a prompt:", "muted"))]
    quoted = wrap(
        f'"{sentence_for(change)}"',
        _SENTENCE_WIDTH,
        subsequent_indent=" ",
        break_on_hyphens=False,
        break_long_words=False,
    )
    rows += [line(_INDENT, part) for part in quoted]
    for index, row in enumerate(rows):
        items.append(plain_item(f"{change}/sentence/{index}", row, file=saving.paths[0] or None))
    return items


def _reading_items(key: str, reading: ReadingStretch) -> list[Item]:
    place = Place(agent=reading.agent, tab="activity", step=reading.first_call)
    when = f"turn {reading.turn}" if reading.agent == MAIN else f"agent {reading.agent[:8]}"
    costs = (
        f"cost {words.dollars(reading.carrying_cost)} to carry, or {words.dollars(reading.subagent_cost)} in a subagent"
    )
    items = [plain_item(key, line(_INDENT, f"{when}: {words.plural(reading.calls, 'read')} {costs}"), place)]
    files = ", ".join(map(words.folder_name, reading.files[:_MOST_FILES])) or "searches and commands"
    if len(reading.files) > _MOST_FILES:
        files += f" and {len(reading.files) - _MOST_FILES} more"
    if reading.session:
        files = f"session {reading.session[:8]}: {files}"
    what = (f"  {files}", "muted")
    items.append(
        Item(id=f"{key}/files", draw=lambda indent, width: fit(line(indent, _INDENT, what), width), place=place)
    )
    return items
