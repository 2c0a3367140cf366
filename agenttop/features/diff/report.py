"""Two runs side by side, for the command and the screen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.features.diff.align import Pair
from agenttop.features.diff.comparison import ComparisonRow, RunComparison, RunFigures
from agenttop.features.diff.config_differences import ConfigDifference
from agenttop.features.diff.wording import cost, difference, verdict
from agenttop.model.agent import WENT_WRONG, Agent, Status
from agenttop.model.profile import CAUSES
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import Part, fit, glyph, joined, line, table
from agenttop.text.outline import flatten, guide_within
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, damage_notes, unpriced_note

_WIDTH_FOR_ALL = 72  # In less, a table has dollars only.
_CAUSES = {str(cause): wording for cause, wording in CAUSES.items()}
_SETTLED = (Status.DONE, Status.IDLE)
_UNFINISHED = WENT_WRONG | {Status.STOPPED}


def diff_report(diff: RunComparison, width: int, now: float, most_agents: int | None = None) -> Iterator[Text]:
    yield verdict(diff.total)
    yield from (line((doubt, "warning")) for doubt in _doubts(diff))
    yield fit(_run("A", diff.a, diff.total.a), width)
    yield fit(_run("B", diff.b, diff.total.b), width)
    yield line()
    yield from _changes(diff, width)
    yield line()
    if rows := [(_CAUSES[row.key], row) for row in diff.by_cause]:
        yield from (*_figures("cause", rows, width), line())
    yield from (*_figures("type", [(_type(row), row) for row in diff.by_type], width), line())
    yield from _agents(diff.pairs, width, now, most_agents)
    yield line()
    yield from (line((note, "warning")) for run in (diff.a, diff.b) for note in damage_notes(run))
    yield from (line((note, "muted")) for note in _notes(diff))


def _run(name: str, session: Session, total: RunFigures) -> Text:
    figures = [cost(total), words.duration(total.seconds), f"{_tokens(total)} tokens"]
    agents = words.plural(total.agents or 0, "subagent")
    return line((name, "heading"), " ", joined([(session.id[:8], "muted"), *figures, agents, (session.title, "muted")]))


def _doubts(diff: RunComparison) -> Iterator[str]:
    """A run that did less is cheaper for the wrong reason."""
    for name, run in (("A", diff.a), ("B", diff.b)):
        if run.liveness.live:
            yield f"{name} has not ended, so its figures may grow."
    old, new = (sum(agent.status in _UNFINISHED for agent in (run.main, *run.subagents)) for run in (diff.a, diff.b))
    if old != new:
        yield f"Agents that did not finish: {old} in A, {new} in B."


def _changes(diff: RunComparison, width: int) -> Iterator[Text]:
    if not diff.changes:
        yield line("No type that ran in both shows a change of set-up.")
    names = min(width // 3, max((line(change.type).cell_len for change in diff.changes), default=0))
    for change in diff.changes:
        yield line(fit(line((change.type, "strong")), names), "  ", (change.what.ljust(10), "muted"), _change(change))
    if diff.not_compared:
        yield line((f"Not comparable in these transcripts: {', '.join(diff.not_compared)}.", "muted"))


def _change(change: ConfigDifference) -> Text:
    if change.what == "tools":
        gained, lost = sorted({*change.b} - {*change.a}), sorted({*change.a} - {*change.b})
        if not gained and len(change.b) < len(lost):
            return line(f"{len(change.a)} tools → only {', '.join(change.b)}")
        return joined([*(f"+{name}" for name in gained), *(f"-{name}" for name in lost)], " ")
    old, new = (", ".join(map(words.model, side)) for side in (change.a, change.b))
    if change.what != "model" or old == new:
        old, new = ", ".join(change.a), ", ".join(change.b)
    return line(f"{old} → {new}")


def _type(row: ComparisonRow) -> str:
    old, new = row.a.agents, row.b.agents
    return f"{row.key} ×{old}→{new}" if old != new else row.key if old == 1 else f"{row.key} ×{old}"


def _figures(title: str, rows: Sequence[tuple[str, ComparisonRow]], width: int) -> list[Text]:
    cells: list[list[Part]] = [
        [name, cost(row.a), cost(row.b), difference(row.a, row.b), _times(row.a, row.b), _both_tokens(row)]
        for name, row in rows
    ]
    shown = 6 if width >= _WIDTH_FOR_ALL else 4
    return table((title, "A", "B", "change", "time", "tokens")[:shown], [row[:shown] for row in cells], width)


def _tokens(figures: RunFigures) -> str:
    return "≥" * figures.lower_bound + words.count(figures.tokens)


def _both_tokens(row: ComparisonRow) -> str:
    """A miss has none: its tokens count for the causes that sent them."""
    return _from_to(_tokens(row.a), _tokens(row.b)) if row.a.tokens or row.b.tokens else ""


def _times(a: RunFigures, b: RunFigures) -> str:
    return _from_to(words.duration(a.seconds), words.duration(b.seconds))


def _from_to(old: str, new: str) -> str:
    return old if old == new else f"{old or '-'} → {new or '-'}"


def _agents(pairs: Sequence[Pair], width: int, now: float, most: int | None) -> Iterator[Text]:
    shown = _telling(pairs, most)
    below = {str(place): [str(child) for child in pairs[place].children if child in shown] for place in shown}
    cells: list[list[Part]] = []
    for row in flatten(["0"], below.__getitem__):
        pair = pairs[int(row.id)]
        a, b = _own(pair.a, now), _own(pair.b, now)
        task = line((guide_within(row, width // 4), "faint"), _task(pair))
        cells.append([task, cost(a) if pair.a else "", cost(b) if pair.b else "", difference(a, b), _times(a, b)])
    columns = 5 if width >= _WIDTH_FOR_ALL else 4
    yield from table(("agent", "A", "B", "change", "time")[:columns], [row[:columns] for row in cells], width)
    came, went = sum(pair.a is None for pair in pairs), sum(pair.b is None for pair in pairs)
    if came or went:
        yield line((f"{len(pairs) - came - went:,} in both, {came:,} only in B (+), {went:,} only in A (-).", "muted"))
    if hidden := len(pairs) - len(shown):
        yield line((f"{hidden:,} more differ less: --every-agent lists them.", "muted"))


def _telling(pairs: Sequence[Pair], most: int | None) -> set[int]:
    """The places of those whose cost differs most, and of all above them."""
    if most is None or len(pairs) <= most:
        return set(range(len(pairs)))
    parents = {child: place for place, pair in enumerate(pairs) for child in pair.children}
    gaps = [abs((pair.b.own.priced if pair.b else 0) - (pair.a.own.priced if pair.a else 0)) for pair in pairs]
    shown = {0}
    for place in sorted(range(len(pairs)), key=gaps.__getitem__, reverse=True)[:most]:
        while place not in shown:
            shown.add(place)
            place = parents[place]
    return shown


def _own(agent: Agent | None, now: float) -> RunFigures:
    return RunFigures.of(agent.own, agent.seconds(now)) if agent else RunFigures()


def _task(pair: Pair) -> Text:
    a, b, agent = pair.a, pair.b, pair.agent
    sign = None if a and b else ("+", "note") if b else ("-", "note")
    states = [each.status for each in (a, b) if each]
    status = None if all(each in _SETTLED for each in states) else joined(map(glyph, dict.fromkeys(states)), "→")
    was = (f"(was {a.description})", "muted") if a and b and a.description != b.description else None
    return joined([sign, status, agent.description, was, ("(inherited)", "muted") if agent.inherited else None], " ")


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
