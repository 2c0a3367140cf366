"""This module words the advice to delegate reading, or to do a type's work inline."""

from __future__ import annotations

from agenttop.features.profile.savings import Reading, Saving
from agenttop.model.agent import MAIN
from agenttop.text import words
from agenttop.text.items import Item, Place, plain_item
from agenttop.text.lines import fit, line

_INDENT = " " * 6
_MOST_FILES = 3


def delegate_headline(saving: Saving) -> str:
    change = saving.changes[0]
    if saving.stretches > 1:
        return f"{change.type}: hand {saving.stretches} stretches of reading to {change.value}"
    return f"{change.type}: hand {words.plural(saving.readings[0].calls, 'read')} to {change.value}"


def moved_work_details(saving: Saving, place: str) -> list[Item]:
    """Return the rows that name the costliest readings, and then give a sentence for the user to put in that place."""
    change = saving.changes[0]
    if change.key == "inline":
        sentence = [f'"Do not spawn {change.type} subagents: do that work yourself."']
    else:
        sentence = [
            '"To read or search several files that you will not edit, use the',
            f' {change.value} subagent, and ask it for a short summary."',
        ]
    items = []
    for index, reading in enumerate(saving.readings):
        items += _reading_items(f"{change}/reading/{index}", reading)
    rows = [line(_INDENT, ("Put this in ", "muted"), (place, "accent"), (" or in a prompt:", "muted"))]
    rows += [line(_INDENT, part) for part in sentence]
    for index, row in enumerate(rows):
        items.append(plain_item(f"{change}/sentence/{index}", row, file=saving.paths[0] or None))
    return items


def _reading_items(key: str, reading: Reading) -> list[Item]:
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
