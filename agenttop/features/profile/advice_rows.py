"""This module words advice, and draws it as rows that unfold to the edits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from agenttop.features.profile.advice import Advice
from agenttop.features.profile.changes import EVERY_SUBAGENT, Change
from agenttop.features.profile.savings import Saving
from agenttop.model.agent import MAIN
from agenttop.model.types import LIFETIME_SETTINGS
from agenttop.text import words
from agenttop.text.items import Item, plain_item
from agenttop.text.lines import line, spread
from agenttop.text.styled import Text

NOTHING_PAYS = "No usual change of lifetime, tools, model or CLAUDE.md would save 1% here."
_WIDEST = 100
_KIND_WIDTH = len("answers may differ")


def advice_items(advice: Advice, short: Callable[[str], str]) -> list[Item]:
    """Return an item for each saving, with those for the same work first. `short` shortens a path."""
    return [
        Item(
            id=" ".join(f"{change.type}.{change.key}" for change in saving.changes),
            draw=partial(_row, saving, advice.savings),
            children=partial(_details, saving, short),
            file=saving.paths[0] or None,
        )
        for saving in sorted(advice.savings, key=lambda saving: not saving.same_work)
    ]


def together_words(advice: Advice, cost: float) -> str:
    if not advice.together:
        return ""
    return f"−{words.dollars(advice.together)} ({advice.together / cost:.0%}) for the same work"


def kind_of(saving: Saving) -> str:
    return "same work" if saving.same_work else "answers may differ"


def places_of(saving: Saving, short: Callable[[str], str]) -> list[str]:
    """Return where each of the saving's changes is made."""
    places = []
    for change, path in zip(saving.changes, saving.paths, strict=True):
        if path:
            places.append(short(path))
        elif change.type == MAIN:
            places.append("Claude Code's /model")
        else:
            places.append("the call that spawns it")
    return places


def _headline(saving: Saving) -> str:
    first = saving.changes[0]
    names = ", ".join(change.type for change in saving.changes)
    match first.key:
        case "tools":
            return f"{names}: drop tools unused in {words.plural(saving.runs, 'run')}"
        case "cacheTtl":
            who = "all subagents" if first.type == EVERY_SUBAGENT else first.type
            lifetime = "an hour" if first.value == "1h" else "5 minutes"
            return f"{who}: cache for {lifetime}"
        case "model":
            return f"{names}: run on {words.model(saving.model or first.value)}"
        case "omitClaudeMd":
            return f"{names}: leave out CLAUDE.md"


def _as_written(change: Change) -> str:
    """Return the change as the user would type it into its file."""
    if change.key != "cacheTtl":
        value = ", ".join(entry.strip() for entry in change.value.split(","))
        return f"{change.key}: {value}"
    if change.is_to_a_definition:
        return f"experimental.cacheTtl: {change.value}"
    return f'"{LIFETIME_SETTINGS[change.type == MAIN]}": "{change.value}"'


def _row(saving: Saving, all_savings: Sequence[Saving], indent: str, width: int) -> Text:
    """All rows say as much as the longest has room for."""
    width = min(width, _WIDEST)
    right = _shortest_right
    for form in (_right_with_file, _right_without_file):
        if all(_left(other, indent).cell_len + form(other).cell_len <= width for other in all_savings):
            right = form
            break
    return spread(_left(saving, indent), right(saving), width)


def _style(saving: Saving) -> str:
    return "done" if saving.same_work else "warning"


def _left(saving: Saving, indent: str) -> Text:
    amount = f"−{words.on_the_point(words.dollars(saving.saves))}".rjust(7)
    return line((indent, "muted"), (amount, f"{_style(saving)} strong"), " ", _headline(saving))


def _right_with_file(saving: Saving) -> Text:
    file = places_of(saving, words.folder_name)[0]
    if len(saving.paths) > 1:
        file += " …"
    return line((f" {file}  ", "muted"), (kind_of(saving).ljust(_KIND_WIDTH), _style(saving)))


def _right_without_file(saving: Saving) -> Text:
    return line((f" {kind_of(saving).ljust(_KIND_WIDTH)}", _style(saving)))


def _shortest_right(saving: Saving) -> Text:
    return line((f" {kind_of(saving).removeprefix('answers ')}", _style(saving)))


def _details(saving: Saving, short: Callable[[str], str]) -> list[Item]:
    items = []
    for change, path, place in zip(saving.changes, saving.paths, places_of(saving, short), strict=True):
        text = line(" " * 6, _as_written(change), ("  in ", "muted"), (place, "accent"))
        items.append(plain_item(f"{change}/file", text, file=path or None))
    return items
