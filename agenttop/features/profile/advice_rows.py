"""This module words advice, and draws it as rows that unfold to the edits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from agenttop.claude.file_names import INSTRUCTIONS_FILE
from agenttop.features.limits.wording import points
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.changes import EVERY_SUBAGENT, Change
from agenttop.features.profile.moved_work_rows import delegate_headline, moved_work_details
from agenttop.features.profile.savings import Saving
from agenttop.model.agent import MAIN
from agenttop.text import words
from agenttop.text.items import Item, plain_item
from agenttop.text.lines import line, spread
from agenttop.text.styled import Text

NOTHING_PAYS = "No usual change of lifetime, window, tools, model or CLAUDE.md would save 1% here."
_WIDEST = 100
_AMOUNT_WIDTH = len("−$99.99 ")
_KIND_WIDTH = len("answers may differ")


def advice_items(advice: Advice, short: Callable[[str], str]) -> list[Item]:
    """Return an item for each saving, the largest first, and then one for all cheaper models.

    `short` shortens a path.
    """
    models = [saving for saving in advice.savings if saving.changes[0].key == "model"]
    others = [saving for saving in advice.savings if saving not in models]
    if len(models) < 2:
        return _items([*others, *models], short)
    folded = Item(id="models", draw=partial(_models_row, models, others), children=partial(_items, models, short))
    return [*_items(others, short), folded]


def _items(savings: list[Saving], short: Callable[[str], str]) -> list[Item]:
    return [
        Item(
            id=saving_id(saving),
            draw=partial(_row, saving, savings),
            children=partial(saving_details, saving, short),
            file=saving.paths[0] or None,
        )
        for saving in savings
    ]


def saving_id(saving: Saving) -> str:
    return " ".join(f"{change.type}.{change.key}" for change in saving.changes)


def together_words(advice: Advice, cost: float) -> str:
    if not advice.together:
        return ""
    share = f"{advice.together / cost:.0%}"
    if advice.together_points:
        share += f", {points(advice.together_points)}"
    return f"−{words.dollars(advice.together)} ({share}) for the same work"


def kind_of(saving: Saving) -> str:
    return "same work" if saving.same_work else "answers may differ"


def places_of(saving: Saving, short: Callable[[str], str]) -> list[str]:
    """Return where each of the saving's changes is made."""
    places = []
    for change, path in zip(saving.changes, saving.paths, strict=True):
        if path:
            places.append(short(path))
        elif change.moves_work:
            places.append(INSTRUCTIONS_FILE)
        elif change.type == MAIN:
            places.append("Claude Code's /model")
        else:
            places.append("the call that spawns it")
    return places


def headline(saving: Saving) -> str:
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
        case "autoCompactWindow":
            window = words.count(int(first.value))
            times = "once" if saving.compactions == 1 else words.plural(saving.compactions, "time")
            return f"{names}: compact in a {window} window ({times})"
        case "delegate":
            return delegate_headline(saving)
        case "inline":
            return f"{names}: have the parent do the work"
        case "omitClaudeMd":
            return f"{names}: leave out CLAUDE.md"


def _as_written(change: Change) -> str:
    """Return the change as the user would type it into its file."""
    if not change.is_to_a_definition and change.key in ("cacheTtl", "autoCompactWindow"):
        return change.as_setting
    if change.key != "cacheTtl":
        value = ", ".join(entry.strip() for entry in change.value.split(","))
        return f"{change.key}: {value}"
    return f"experimental.cacheTtl: {change.value}"


def _row(saving: Saving, all_savings: Sequence[Saving], indent: str, width: int) -> Text:
    width = min(width, _WIDEST)
    right = _right_that_fits(all_savings, indent, width)
    return spread(_left(saving, indent), right(saving), width)


def _models_row(models: Sequence[Saving], others: Sequence[Saving], indent: str, width: int) -> Text:
    """The row names the largest saving. They are not added up, since a child may follow its parent's model."""
    width = min(width, _WIDEST)
    largest = models[0]
    left = line(_left(largest, indent), (f", and {words.plural(len(models) - 1, 'more model')}", "muted"))
    right = _right_without_file(largest)
    if _right_that_fits(others, indent, width) is _shortest_right or left.cell_len + right.cell_len > width:
        right = _shortest_right(largest)
    return spread(left, right, width)


def _right_that_fits(savings: Sequence[Saving], indent: str, width: int) -> Callable[[Saving], Text]:
    """All rows say as much as the longest has room for."""
    for form in (_right_with_file, _right_without_file):
        if all(_left(saving, indent).cell_len + form(saving).cell_len <= width for saving in savings):
            return form
    return _shortest_right


def _style(saving: Saving) -> str:
    return "done" if saving.same_work else "warning"


def _left(saving: Saving, indent: str) -> Text:
    amount = f"−{words.on_the_point(words.dollars(saving.saves))}".rjust(_AMOUNT_WIDTH)
    if saving.points is not None:
        amount += f" {points(saving.points):>8}"
    return line((indent, "muted"), (amount, f"{_style(saving)} strong"), " ", headline(saving))


def _right_with_file(saving: Saving) -> Text:
    file = places_of(saving, words.folder_name)[0]
    if len(saving.paths) > 1:
        file += " …"
    return line((f" {file}  ", "muted"), (kind_of(saving).ljust(_KIND_WIDTH), _style(saving)))


def _right_without_file(saving: Saving) -> Text:
    return line((f" {kind_of(saving).ljust(_KIND_WIDTH)}", _style(saving)))


def _shortest_right(saving: Saving) -> Text:
    return line((f" {kind_of(saving).removeprefix('answers ')}", _style(saving)))


def saving_details(saving: Saving, short: Callable[[str], str]) -> list[Item]:
    if saving.changes[0].moves_work:
        return moved_work_details(saving, places_of(saving, short)[0])
    items = []
    for change, path, place in zip(saving.changes, saving.paths, places_of(saving, short), strict=True):
        text = line(" " * 7, _as_written(change), ("  in ", "muted"), (place, "accent"))
        items.append(plain_item(f"{change}/file", text, file=path or None))
    return items
