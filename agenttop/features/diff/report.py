"""This module lays out the comparison of two runs as lines, for the command and the screen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.features.diff.align import Pair
from agenttop.features.diff.comparison import ComparisonRow, RunComparison, RunFigures, own_agents
from agenttop.features.diff.config_differences import ConfigDifference
from agenttop.features.diff.wording import cost, difference, from_to, times, verdict
from agenttop.model.agent import WENT_WRONG, Agent, Status
from agenttop.model.profile import CAUSES
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import Part, fit, glyph, joined, line, table
from agenttop.text.outline import flatten, guide_within
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, damage_notes, unpriced_note

_WIDTH_FOR_ALL = 72  # In less, a table has dollars only.
_COLUMNS_WHEN_NARROW = 4
_CAUSES = {str(cause): wording for cause, wording in CAUSES.items()}
_SETTLED = (Status.DONE, Status.IDLE)
_UNFINISHED = WENT_WRONG | {Status.STOPPED}


def diff_report(diff: RunComparison, width: int, now: float, most_agents: int | None = None) -> Iterator[Text]:
    yield verdict(diff.total)
    yield from (line((doubt, "warning")) for doubt in _doubts(diff))
    yield fit(_run_line("A", diff.a, diff.total.a), width)
    yield fit(_run_line("B", diff.b, diff.total.b), width)
    yield line()
    yield from _changes(diff, width)
    yield line()
    if diff.by_cause:
        yield from _figures_table("cause", [(_CAUSES[row.key], row) for row in diff.by_cause], width)
        yield line()
    yield from _figures_table("type", [(_type_label(row), row) for row in diff.by_type], width)
    yield line()
    yield from _agents_table(diff.pairs, width, now, most_agents)
    yield line()
    for note in (*damage_notes(diff.a), *damage_notes(diff.b)):
        yield line((note, "warning"))
    yield from (line((note, "muted")) for note in _notes(diff))


def _run_line(name: str, session: Session, total: RunFigures) -> Text:
    figures = [cost(total), words.duration(total.seconds), f"{_tokens(total)} tokens"]
    agents = words.plural(total.agents or 0, "subagent")
    return line((name, "heading"), " ", joined([(session.id[:8], "muted"), *figures, agents, (session.title, "muted")]))


def _doubts(diff: RunComparison) -> Iterator[str]:
    """A run that did less is cheaper for the wrong reason."""
    for name, run in (("A", diff.a), ("B", diff.b)):
        if run.liveness.live:
            yield f"{name} has not ended, so its figures may grow."
    old = sum(agent.status in _UNFINISHED for agent in own_agents(diff.a))
    new = sum(agent.status in _UNFINISHED for agent in own_agents(diff.b))
    if old != new:
        yield f"Agents that did not finish: {old} in A, {new} in B."


def _changes(diff: RunComparison, width: int) -> Iterator[Text]:
    if not diff.changes:
        yield line("No type that ran in both shows a change of set-up.")
    name_width = min(width // 3, max((line(change.type).cell_len for change in diff.changes), default=0))
    for change in diff.changes:
        yield line(
            fit(line((change.type, "strong")), name_width), "  ", (change.what.ljust(10), "muted"), _change(change)
        )
    if diff.not_compared:
        yield line((f"Not comparable in these transcripts: {', '.join(diff.not_compared)}.", "muted"))


def _change(change: ConfigDifference) -> Text:
    if change.what == "tools":
        return _change_of_tools(change)
    if change.what == "model":
        old = ", ".join(map(words.model, change.a))
        new = ", ".join(map(words.model, change.b))
        if old != new:  # Otherwise only the full names tell the models apart.
            return line(f"{old} → {new}")
    return line(f"{', '.join(change.a)} → {', '.join(change.b)}")


def _change_of_tools(change: ConfigDifference) -> Text:
    gained = [f"+{name}" for name in change.b if name not in change.a]
    lost = [f"-{name}" for name in change.a if name not in change.b]
    if not gained and len(change.b) < len(lost):
        return line(f"{len(change.a)} tools → only {', '.join(change.b)}")
    return joined([*gained, *lost], " ")


def _type_label(row: ComparisonRow) -> str:
    if row.a.agents != row.b.agents:
        return f"{row.key} ×{row.a.agents}→{row.b.agents}"
    if row.a.agents == 1:
        return row.key
    return f"{row.key} ×{row.a.agents}"


def _table(titles: tuple[str, ...], rows: list[list[Part]], width: int) -> list[Text]:
    columns = len(titles) if width >= _WIDTH_FOR_ALL else _COLUMNS_WHEN_NARROW
    return table(titles[:columns], [row[:columns] for row in rows], width)


def _figures_table(title: str, rows: Sequence[tuple[str, ComparisonRow]], width: int) -> list[Text]:
    cells: list[list[Part]] = [
        [name, cost(row.a), cost(row.b), difference(row.a, row.b), times(row.a, row.b), _both_tokens(row)]
        for name, row in rows
    ]
    return _table((title, "A", "B", "change", "time", "tokens"), cells, width)


def _tokens(figures: RunFigures) -> str:
    count = words.count(figures.tokens)
    return f"≥{count}" if figures.lower_bound else count


def _both_tokens(row: ComparisonRow) -> str:
    if not row.a.tokens and not row.b.tokens:
        return ""  # A miss has none: its tokens count for the causes that sent them.
    return from_to(_tokens(row.a), _tokens(row.b))


def _agents_table(pairs: Sequence[Pair], width: int, now: float, most: int | None) -> Iterator[Text]:
    shown = _most_different(pairs, most)

    def shown_children(index: str) -> list[str]:
        return [str(child) for child in pairs[int(index)].children if child in shown]

    cells = [
        _agent_cells(pairs[int(row.id)], guide_within(row, width // 4), now) for row in flatten(["0"], shown_children)
    ]
    yield from _table(("agent", "A", "B", "change", "time"), cells, width)
    came = sum(pair.a is None for pair in pairs)
    went = sum(pair.b is None for pair in pairs)
    if came or went:
        yield line((f"{len(pairs) - came - went:,} in both, {came:,} only in B (+), {went:,} only in A (-).", "muted"))
    if hidden := len(pairs) - len(shown):
        yield line((f"{hidden:,} more differ less: --every-agent lists them.", "muted"))


def _agent_cells(pair: Pair, guide: str, now: float) -> list[Part]:
    a = _own_figures(pair.a, now)
    b = _own_figures(pair.b, now)
    return [
        line((guide, "faint"), _task(pair)),
        cost(a) if pair.a else "",
        cost(b) if pair.b else "",
        difference(a, b),
        times(a, b),
    ]


def _most_different(pairs: Sequence[Pair], most: int | None) -> set[int]:
    """Return the indexes of the pairs whose costs differ most, and of all their ancestors."""
    if most is None or len(pairs) <= most:
        return set(range(len(pairs)))
    parents = {child: index for index, pair in enumerate(pairs) for child in pair.children}
    largest_first = sorted(range(len(pairs)), key=lambda index: _cost_gap(pairs[index]), reverse=True)
    shown = {0}
    for index in largest_first[:most]:
        while index not in shown:
            shown.add(index)
            index = parents[index]
    return shown


def _cost_gap(pair: Pair) -> float:
    if pair.a and pair.b:
        return abs(pair.b.own.priced - pair.a.own.priced)
    return pair.agent.own.priced


def _own_figures(agent: Agent | None, now: float) -> RunFigures:
    if agent is None:
        return RunFigures()
    return RunFigures.from_spend(agent.own, agent.seconds(now))


def _task(pair: Pair) -> Text:
    parts: list[Part] = []
    if pair.a is None:
        parts.append(("+", "note"))
    elif pair.b is None:
        parts.append(("-", "note"))
    statuses = [agent.status for agent in (pair.a, pair.b) if agent]
    if any(status not in _SETTLED for status in statuses):
        parts.append(joined(map(glyph, dict.fromkeys(statuses)), "→"))
    parts.append(pair.agent.description)
    if pair.a and pair.b and pair.a.description != pair.b.description:
        parts.append((f"(was {pair.a.description})", "muted"))
    if pair.agent.inherited:
        parts.append(("(inherited)", "muted"))
    return joined(parts, " ")


def _notes(diff: RunComparison) -> Iterator[str]:
    totals = "as recorded" if diff.total.a.is_partial or diff.total.b.is_partial else "exact"
    yield f"List prices. Totals are {totals}; their split by cause is an estimate."
    if models := diff.a.unpriced_models | diff.b.unpriced_models:
        yield unpriced_note(models)
    if diff.total.a.lower_bound or diff.total.b.lower_bound:
        yield LOWER_BOUND_NOTE
    for name, run in (("A", diff.a), ("B", diff.b)):
        if run.inheritance:
            yield f"{name} leaves out the history that it inherits from {run.inheritance.origin[:8]}."
    if diff.a.version and diff.b.version and diff.a.version != diff.b.version:
        yield f"Claude Code itself changed: {diff.a.version} → {diff.b.version}."
