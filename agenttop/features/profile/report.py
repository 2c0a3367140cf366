"""This module prints a profile, as a report or as folded stacks for a flame graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from agenttop.claude.file_names import TRANSCRIPT_SUFFIX
from agenttop.control.state.limits import Use
from agenttop.features.limits.wording import points, points_of_limit, reset_time, weight_note
from agenttop.features.profile.advice_rows import NOTHING_PAYS, advice_items, together_words
from agenttop.features.profile.groups import cost_of
from agenttop.features.profile.labels import ESTIMATES, agent_name, label_of, part_name
from agenttop.features.profile.prompt_cost import MILLION
from agenttop.features.profile.result import ProfileResult
from agenttop.features.profile.rows import OUTPUT_ROW, OVERHEAD_ROW, ProfileItems
from agenttop.features.profile.what_if import WhatIfResult
from agenttop.model.profile import CAUSES
from agenttop.model.session import Session
from agenttop.model.usage import Spend
from agenttop.sessions.bodies import read_excerpt
from agenttop.text import words
from agenttop.text.items import Item, printed
from agenttop.text.lines import Part, fit, joined, line
from agenttop.text.safe import one_line
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, unpriced_note
from agenttop.world import World

_MOST_ROWS = 20
_MOST_ROWS_BELOW = 3
_MOST_BRANCHES = 5
_LEAST_UNEXPLAINED_POINTS = 3  # Less may be the error of the estimate.
_UNFOLDED_SAVINGS = (".tools", ".autoCompactWindow", ".delegate", ".inline")


def profile_report(result: ProfileResult, world: World, width: int) -> Iterator[Text]:
    spend = replace(result.spend, priced=cost_of(result.samples))
    yield fit(_heading(result, spend, world), width)
    if result.window:
        yield _window_line(result, result.window, world)
    most_below = _MOST_BRANCHES if result.by == "session" else _MOST_ROWS_BELOW
    items = ProfileItems(result.samples, read_excerpt, most_below, result.weight).by(result.by, _MOST_ROWS)
    yield from printed([_with_costliest_responses(item) for item in items], width, _unfolds)
    yield line() if items else line(("Nothing with a price was billed.", "muted"))
    if result.forecast:
        yield from _forecast_lines(result, result.forecast)
    elif items:
        yield from _advice_lines(result, world, width)
    yield line()
    for note in _footnotes(result):
        yield line((note, "muted"))


def _unfolds(item: Item) -> bool:
    if item.id.startswith("type/"):
        return item.id != "type/rest"
    if item.id.startswith("session/"):
        return item.id.endswith(TRANSCRIPT_SUFFIX)  # A session shows its branches, and no more.
    return item.is_open or item.id in (OUTPUT_ROW, OVERHEAD_ROW)


def _with_costliest_responses(item: Item) -> Item:
    """Where the output is the costliest cause, unfold its costliest part too, since a reader of print cannot."""
    if item.id != OUTPUT_ROW or not item.is_open or item.children is None:
        return item
    costliest, *others = item.children()
    return replace(item, children=lambda: [replace(costliest, is_open=True), *others])


def _heading(result: ProfileResult, spend: Spend, world: World) -> Text:
    question = f"Why {words.cost(spend)}"
    if result.since:
        question += f" since {words.clock(result.since, world.zone, '%Y-%m-%d %H:%M')}"
    if result.root:
        subject = agent_name(result.root)
    elif result.is_many:
        subject = words.plural(len(result.sessions), "session")
    else:
        subject = result.sessions[0].title or result.sessions[0].id[:8]
    in_points = points_of_limit(spend.priced, result.weight)
    return joined([(question, "heading"), in_points, f"by {result.by}", (subject, "strong")])


def _window_line(result: ProfileResult, window: Use, world: World) -> Text:
    """Say how full the window is, and how much of that the rows do not explain."""
    now = world.clock()
    parts: list[Part] = [
        f"5h limit {window.percent:.0f}% as of {words.age(now - window.read_at)} ago",
        reset_time(window.resets_at, now, world.zone),
    ]
    if result.weight:
        rest = window.percent - result.weight * cost_of(result.samples)
        if rest >= _LEAST_UNEXPLAINED_POINTS:
            parts.append(f"{points(rest)} used elsewhere")
    else:
        parts.append(("too few readings for points", "muted"))
    return joined(parts)


def _forecast_lines(result: ProfileResult, forecast: WhatIfResult) -> Iterator[Text]:
    whole = result.whole
    new_cost = whole.priced + forecast.added_dollars
    added = new_cost - whole.priced  # A difference too small to move the total is none, and has no sign.
    yield line(("What if ", "heading"), "  ".join(map(str, result.changes)))
    scope = "The whole run: " if result.root else ""
    parts: list[Part] = [f"{scope}{words.cost(whole)} → ", (words.cost(replace(whole, priced=new_cost)), "strong")]
    if added < 0:
        parts.append((f"  −{words.dollars(-added)}", "done"))
    else:
        parts.append((f"  +{words.dollars(added)}", "warning"))
    if whole.priced:
        parts.append(f" ({abs(added) / whole.priced:.0%})")
    if in_points := points_of_limit(abs(added), result.weight):
        parts.append(f", {in_points}")
    if any(change.key != "cacheTtl" for change in result.changes):
        parts.append((", if the answers stay the same", "muted"))
    yield line(*parts)
    for note in forecast.notes:
        yield line((note, "warning"))


def _advice_lines(result: ProfileResult, world: World, width: int) -> Iterator[Text]:
    heading: list[Part] = [("Try", "heading")]
    if result.is_many:
        heading.append("in this project" if result.is_for_project else "in all projects")
    elif result.root:
        heading.append("in the whole run")
    if result.advice.together:
        heading.append(together_words(result.advice, result.whole.priced))
        heading.append(("--patch prints the diff", "muted"))
    yield joined(heading)

    root = world.root
    savings = advice_items(result.advice, lambda path: words.short_path(path, root, world.home))
    if savings:
        yield from printed(savings, width, lambda item: item.id.endswith(_UNFOLDED_SAVINGS))
    else:
        yield line((NOTHING_PAYS, "muted"))
    if result.undefined_types:
        folder = words.short_path(str(root), world.home, world.home)
        lack = f"No definition of {', '.join(result.undefined_types)} was found from {folder}, so less was tried."
        yield line((f"{lack} --project names another folder.", "muted"))


def _footnotes(result: ProfileResult) -> Iterator[str]:
    yield ESTIMATES
    if result.weight:
        yield weight_note(result.weight)
    if result.spend.unpriced:
        yield unpriced_note({model for session in result.sessions for model in session.unpriced_models})
    if result.spend.lower_bound:
        yield LOWER_BOUND_NOTE


def folded_stacks(result: ProfileResult, content: bool) -> Iterator[str]:
    """Yield a line for each stack. Only with `content` does a stack end in a file, command or prompt."""
    costs: dict[str, float] = defaultdict(float)
    agent_stacks: dict[tuple[str, str], str] = {}
    frame = cache(_frame)
    for session, sample in result.samples:
        key = (session.path, sample.agent)
        if key not in agent_stacks:
            agent_stacks[key] = ";".join(map(frame, _lineage(session, sample.agent, by_type=result.is_many)))
        names = [CAUSES[sample.cause], part_name(sample)]
        if content and not result.is_many:
            names.append(label_of(session, sample, read_excerpt))
        frames = [frame(name) for name in dict.fromkeys(names)]
        costs[";".join([agent_stacks[key], *frames])] += sample.cost
    for stack, cost in costs.items():
        if microdollars := round(cost * MILLION):
            yield f"{stack} {microdollars}\n"


def _lineage(session: Session, agent_id: str, by_type: bool) -> list[str]:
    """Return the names, or the types, of the agents from the main conversation down to this one."""
    agents = session.path_to(session.agents[agent_id])
    if by_type:
        return [agent.type or "unknown" for agent in agents]
    return [agent_name(agent) for agent in agents]


def _frame(name: str) -> str:
    """A semicolon or a line's end in a name would start a new frame or stack."""
    return one_line(name).replace(";", ",").strip() or "?"
