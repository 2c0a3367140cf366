"""This module draws a profile as rows with bars, which unfold down to the single call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.features.limits.wording import points
from agenttop.features.profile.groups import (
    LEVELS,
    Group,
    Grouping,
    Level,
    SessionSample,
    agent_count,
    branch_of,
    cost_of,
    grouped,
)
from agenttop.features.profile.labels import agent_name, gist_of, label_of, output_notes, part_name, with_effort
from agenttop.features.profile.output_totals import output_totals, overhead_requests
from agenttop.model.entry import Entry
from agenttop.model.paths import within
from agenttop.model.profile import CAUSES, OUTPUT_PARTS, OVERHEADS, Overhead, Sample
from agenttop.model.session import Session
from agenttop.model.text import ReadExcerpt
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.items import Item, Place
from agenttop.text.lines import fit, fit_end, line, solid_bar
from agenttop.text.styled import Text

_NO_KEY: dict[Level, str] = {"tool": "all but tool results", "file": "all but files", "turn": "set-up, for every turn"}
OUTPUT_ROW = "cause/output"
OVERHEAD_ROW = "overhead"
_WIDTH_FOR_NOTES = 64
_MOST_AT_FIRST = 3  # Under the cause that starts unfolded, so that the other causes stay in view.
_FIGURES_WIDTH = 13  # The dollars and the share.
_POINTS_WIDTH = 10
_NARROWEST_BAR = 6
_WIDEST_BAR = 30
_WIDEST_NAME = 52


class _Caption(NamedTuple):
    """A caption is a row's name, and the note after its bar."""

    name: str
    note: str = ""
    longer_notes: Sequence[str] = ()  # The first of these that fits takes the note's place.


_LazyCaption = Callable[[], _Caption]  # A caption may read a transcript, so it waits until its row is drawn.


class ProfileItems:
    """This makes the rows for some samples. A row's children are made when it is unfolded."""

    def __init__(
        self, samples: Sequence[SessionSample], excerpt: ReadExcerpt, most: int, weight: float | None = None
    ) -> None:
        """Below the top level, a list has at most `most` rows. With a `weight`, rows have points of the limit too."""
        self._weight = weight
        self._samples = samples
        self._excerpt = cache(excerpt)
        self._most = most
        self._has_many_sessions = bool(samples) and samples[0][0] is not samples[-1][0]
        self._total = cost_of(samples) or 1.0
        self._full_bar_cost = 1.0

    def by(self, grouping: Grouping, most: int) -> list[Item]:
        """Return the top rows. The costliest cause starts unfolded."""
        levels = LEVELS[grouping]
        groups = grouped(self._samples, levels[0])
        costs = [cost_of(group.samples) for group in groups if group.key is not None]
        self._full_bar_cost = max(costs, default=0) or self._total
        items = self._group_items(grouping, groups, levels, most, opens_first=grouping == "cause")
        if grouping in ("cause", "type"):
            items += self._overhead_item()
        return items

    def _overhead_item(self) -> list[Item]:
        """Return the row for the requests that were only overhead. Their cost is in the rows above it too."""
        kinds = overhead_requests(self._samples)
        requests = [placed for found in kinds.values() for placed in found]
        if not requests:
            return []
        count = words.plural(len(requests), "request")
        caption = _Caption("overhead (counted above)", count, [f"{count} ({', '.join(kinds)})"])
        children = [self._overhead_kind_item(kind, found) for kind, found in kinds.items()]
        draw = partial(self._draw, lambda: caption, cost_of(requests), "muted")
        return [Item(id=OVERHEAD_ROW, draw=draw, children=lambda: children)]

    def _overhead_kind_item(self, kind: Overhead, requests: list[SessionSample]) -> Item:
        item_id = f"{OVERHEAD_ROW}/{kind}"
        caption = _Caption(OVERHEADS[kind], words.plural(len(requests), "request"))
        draw = partial(self._draw, lambda: caption, cost_of(requests), "muted")
        return Item(id=item_id, draw=draw, children=cache(partial(self._children, item_id, requests, (), self._most)))

    def _children(self, parent_id: str, samples: list[SessionSample], levels: Sequence[Level], most: int) -> list[Item]:
        if not levels:
            samples = sorted(_merged(samples), key=lambda placed: -placed[1].cost)
            shown = [self._sample_item(parent_id, session, sample) for session, sample in samples[:most]]
            return shown + self._rest_item(parent_id, [[placed] for placed in samples[most:]], levels)
        groups = grouped(samples, levels[0])
        if levels[0] == "part" and samples[0][1].cause == "output":
            most = len(OUTPUT_PARTS)
        elif levels[0] == "part" and len(groups) == 1:  # A lone part would only repeat its parent.
            return self._children(parent_id, samples, levels[1:], most)
        return self._group_items(parent_id, groups, levels, most)

    def _group_items(
        self, parent_id: str, groups: list[Group], levels: Sequence[Level], most: int, opens_first: bool = False
    ) -> list[Item]:
        items = [
            self._group_item(parent_id, group, levels, is_open=opens_first and index == 0)
            for index, group in enumerate(groups[:most])
        ]
        return items + self._rest_item(parent_id, [group.samples for group in groups[most:]], levels)

    def _group_item(self, parent_id: str, group: Group, levels: Sequence[Level], is_open: bool) -> Item:
        level = levels[0]
        session, first = group.samples[0]
        item_id = f"{parent_id}/{group.key}"
        place = None
        if isinstance(group.key, Entry):  # It is the user's message that began a turn.
            item_id = f"{parent_id}/{group.key.offset}"
            place = Place(agent=session.main.id, tab="activity", step=group.key.ref(session.path, "message"))
        elif level == "agent":
            place = Place(agent=first.agent, tab="tokens")
        draw = partial(
            self._draw,
            cache(partial(self._caption, level, group)),
            cost_of(group.samples),
            first.cause if level in ("cause", "part") else "accent",
            is_lower_bound=level in ("agent", "type") and any(map(_is_incomplete, group.samples)),
            is_path=level == "file" and group.key is not None,
        )
        lower_levels = levels[1:] if group.key else LEVELS["cause"]
        most_children = _MOST_AT_FIRST if is_open else self._most
        children = cache(partial(self._children, item_id, group.samples, lower_levels, most_children))
        return Item(id=item_id, draw=draw, children=children, is_open=is_open, place=place)

    def _caption(self, level: Level, group: Group) -> _Caption:
        if level == "session":
            session, _ = group.samples[0]
            return _Caption(session.title or session.id[:8], f"{session.id[:8]} in {words.folder_name(session.cwd)}")
        if level == "branch":
            return self._branch_caption(group.samples)
        return self._group_caption(level, group)

    def _group_caption(self, level: Level, group: Group) -> _Caption:
        key, samples = group
        session, first = samples[0]
        if first.cause == "output" and level in ("cause", "part"):
            return _output_caption(level, [sample for _, sample in samples])
        if level == "cause":
            return _Caption(CAUSES[first.cause], gist_of(samples, self._excerpt))
        if level == "part":
            return _Caption(part_name(first), gist_of(samples, self._excerpt))
        if key is None:
            return _Caption(_NO_KEY[level])
        if level in ("tool", "file"):
            note = f"{words.plural(len(samples), 'call')} by {words.plural(agent_count(samples), 'agent')}"
            return _Caption(within(session.cwd or "", str(key)), note)
        main_cause = _main_cause_words(samples)
        if isinstance(key, Entry):
            return _Caption(self._excerpt(key.ref(session.main.work.trail.path, "message")), main_cause)
        if level == "type":
            return _Caption(str(key), f"{words.plural(agent_count(samples), 'run')}, {main_cause}")
        return _Caption(agent_name(session.agents[first.agent]), main_cause)

    def _branch_caption(self, samples: list[SessionSample]) -> _Caption:
        session, first = samples[0]
        note = words.plural(agent_count(samples), "agent")
        if self._has_many_sessions:
            note += f" in {session.id[:8]}"
        return _Caption(agent_name(branch_of(session, first)), note)

    def _sample_item(self, parent_id: str, session: Session, sample: Sample) -> Item:
        agent = session.agents[sample.agent]
        entry = sample.miss.waited_for if sample.miss else sample.entry
        if sample.writing:
            entry = sample.writing.entry
        if entry and entry.kind != "setup":
            place = Place(agent=agent.id, tab="activity", step=entry.ref(agent.work.trail.path, "input"))
        else:
            place = Place(agent=agent.id, tab="tokens")
        key = sample.writing.request if sample.writing else sample.call or sample.at
        caption = partial(self._sample_caption, session, sample)
        if sample.writing and not parent_id.startswith(OVERHEAD_ROW):
            caption = partial(self._response_caption, session, sample)
        return Item(
            id=f"{parent_id}/{sample.agent}/{sample.cause}/{sample.part}/{key}",
            draw=partial(self._draw, cache(caption), sample.cost, sample.cause),
            place=place,
        )

    def _response_caption(self, session: Session, sample: Sample) -> _Caption:
        notes = output_notes(output_totals([sample]), is_estimate=True)
        agent = session.agents[sample.agent]
        if agent.parent:
            notes = [f"{note} · {agent.description}" for note in notes] + notes
        return _Caption(label_of(session, sample, self._excerpt), notes[-1], notes)

    def _sample_caption(self, session: Session, sample: Sample) -> _Caption:
        agent = session.agents[sample.agent]
        label = label_of(session, sample, self._excerpt)
        repeats_parent_row = label == part_name(sample)
        is_main = agent.parent is None
        if sample.writing:
            return _Caption(label, agent.description)
        if is_main and self._has_many_sessions and not sample.entry:
            return _Caption(f"main: {session.title}", "" if repeats_parent_row else label)
        if sample.call or (sample.entry and is_main):
            return _Caption(label, agent.description)
        if repeats_parent_row:
            return _Caption(agent_name(agent), f"{words.count(sample.tokens)} tokens billed")
        return _Caption(agent_name(agent), label)

    def _rest_item(self, parent_id: str, hidden: list[list[SessionSample]], levels: Sequence[Level]) -> list[Item]:
        """Return the row that stands for the groups that did not fit, if there are any."""
        if not hidden:
            return []
        item_id = f"{parent_id}/rest"
        samples = [placed for group in hidden for placed in group]
        draw = partial(self._draw, lambda: _Caption(f"{len(hidden):,} more"), sum(map(cost_of, hidden)), "muted")
        children = cache(partial(self._children, item_id, samples, levels, self._most))
        return [Item(id=item_id, draw=draw, children=children)]

    def _draw(
        self,
        lazy_caption: _LazyCaption,
        cost: float,
        bar_style: str,
        indent: str,
        width: int,
        is_lower_bound: bool = False,
        is_path: bool = False,
    ) -> Text:
        caption = lazy_caption()
        bar_width = min(_WIDEST_BAR, max(_NARROWEST_BAR, width // 8))
        in_points = f"{points(cost * self._weight)} ".rjust(_POINTS_WIDTH) if self._weight else ""
        figures_width = _FIGURES_WIDTH + len(in_points)
        name_width = width - bar_width - figures_width
        note = None
        if width >= _WIDTH_FOR_NOTES:
            name_width = min(_WIDEST_NAME, name_width * 9 // 17)  # The note gets a little less than half.
            room = width - name_width - bar_width - figures_width - 1
            wording = next((longer for longer in caption.longer_notes if len(longer) <= room), caption.note)
            note = (f" {wording}", "muted")

        is_top_level = len(indent) <= 2 and indent != "  "
        name = line((caption.name, "strong" if is_top_level else ""))
        if is_path:
            name = fit_end(name, name_width - len(indent))
        dollars = words.lined_up(Spend(priced=cost, lower_bound=is_lower_bound)).rjust(8)
        share = words.percent(cost / self._total)
        left = fit(line((indent, "muted"), name), name_width)
        bar = solid_bar(min(1, cost / self._full_bar_cost), bar_width, bar_style)
        return fit(line(left, dollars, in_points, (f"{share:>4} ", "muted"), bar, note), width)


def _output_caption(level: Level, samples: list[Sample]) -> _Caption:
    """The bill has the tokens of the whole output. Those of its parts are estimates."""
    totals = output_totals(samples)
    notes = output_notes(totals, is_estimate=level == "part")
    name = part_name(samples[0]) if level == "part" else with_effort(CAUSES["output"], totals)
    return _Caption(name, notes[-1], notes)


def _main_cause_words(samples: list[SessionSample]) -> str:
    costliest = grouped(samples, "cause")[0].samples
    _, sample = costliest[0]
    return f"{cost_of(costliest) / cost_of(samples):.0%} {CAUSES[sample.cause]}"


def _merged(samples: list[SessionSample]) -> list[SessionSample]:
    """Merge the samples that have no entry, such as compactions. Their rows would look alike."""
    merged: dict[object, SessionSample] = {}
    for session, sample in samples:
        key: object = (session.path, sample.agent, sample.cause, sample.part)
        if sample.entry or sample.miss or sample.writing:
            key = id(sample)
        if key in merged:
            _, so_far = merged[key]
            sample = replace(so_far, cost=so_far.cost + sample.cost, tokens=so_far.tokens + sample.tokens)
        merged[key] = session, sample
    return list(merged.values())


def _is_incomplete(placed: SessionSample) -> bool:
    """Say whether some of the cost of the sample's agent is not known."""
    session, sample = placed
    spend = session.agents[sample.agent].own
    return spend.lower_bound or spend.unpriced
