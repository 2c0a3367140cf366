"""The changes that would pay."""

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


def advice_items(advice: Advice, short: Callable[[str], str]) -> list[Item]:
    """Those for the same work come first."""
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
    return (
        f"−{words.dollars(advice.together)} ({advice.together / cost:.0%}) for the same work" if advice.together else ""
    )


def headline(saving: Saving) -> str:
    first, names = saving.changes[0], ", ".join(change.type for change in saving.changes)
    if first.key == "tools":
        return f"{names}: drop tools unused in {words.plural(saving.runs, 'run')}"
    if first.key == "cacheTtl":
        who = {MAIN: "main", EVERY_SUBAGENT: "all subagents"}.get(first.type, first.type)
        return f"{who}: cache for {'an hour' if first.value == '1h' else '5 minutes'}"
    if saving.model:
        return f"{names}: run on {words.model(saving.model)}"
    return f"{names}: leave out CLAUDE.md"


def kind_of(saving: Saving) -> str:
    return "same work" if saving.same_work else "answers may differ"


def as_written(change: Change) -> str:
    if change.key == "cacheTtl" and change.type in (MAIN, EVERY_SUBAGENT):
        return f'"{LIFETIME_SETTINGS[change.type == MAIN]}": "{change.value}"'
    value = ", ".join(each.strip() for each in change.value.split(","))
    return f"{'experimental.' * (change.key == 'cacheTtl')}{change.key}: {value}"


def _row(saving: Saving, among: Sequence[Saving], indent: str, width: int) -> Text:
    """All rows say as much as the longest has room for."""
    width = min(width, _WIDEST)
    fitting = ([_start(each, indent).cell_len + end.cell_len <= width for end in _ends(each)] for each in among)
    form = next((form for form, fits in enumerate(zip(*fitting, strict=True)) if all(fits)), -1)
    return spread(_start(saving, indent), _ends(saving)[form], width)


def _style(saving: Saving) -> str:
    return "done" if saving.same_work else "warning"


def _start(saving: Saving, indent: str) -> Text:
    amount = f"−{words.on_the_point(words.dollars(saving.saves))}".rjust(7)
    return line((indent, "muted"), (amount, f"{_style(saving)} strong"), " ", headline(saving))


def _ends(saving: Saving) -> tuple[Text, ...]:
    file, kind = places_of(saving, words.folder_name)[0] + " …" * (len(saving.paths) > 1), kind_of(saving)
    return (
        line((f" {file}  ", "muted"), (kind.ljust(18), _style(saving))),
        line((f" {kind:<18}", _style(saving))),
        line((f" {kind.removeprefix('answers ')}", _style(saving))),
    )


def places_of(saving: Saving, short: Callable[[str], str]) -> list[str]:
    """Where each change is made."""
    return [
        short(path) if path else "Claude Code's /model" if change.type == MAIN else "the call that spawns it"
        for change, path in zip(saving.changes, saving.paths, strict=True)
    ]


def _details(saving: Saving, short: Callable[[str], str]) -> list[Item]:
    return [
        plain_item(
            f"{change}/file",
            line(" " * 6, as_written(change), ("  in ", "muted"), (place, "accent")),
            file=path or None,
        )
        for change, path, place in zip(saving.changes, saving.paths, places_of(saving, short), strict=True)
    ]
