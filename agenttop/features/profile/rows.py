"""A profile as rows with bars, which unfold down to the single call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec.structs import replace

from agenttop.features.profile.groups import LEVELS, Grouping, Level, Placed, cost_of, grouped
from agenttop.features.profile.labels import agent_name, gist_of, label_of, part_name
from agenttop.model.entry import Entry
from agenttop.model.paths import within
from agenttop.model.profile import CAUSES
from agenttop.model.text import ReadExcerpt
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.items import Item, Place
from agenttop.text.lines import fit, fit_end, line, solid_bar
from agenttop.text.styled import Text

_NO_KEY: dict[Level, str] = {"tool": "all but tool results", "file": "all but files", "turn": "set-up, for every turn"}
_WIDTH_FOR_NOTES = 64
_MOST_AT_FIRST = 3  # Under the cause that starts unfolded, so that the other causes stay in view.

Labels = Callable[[], tuple[str, str]]  # A name and a note. They may read a transcript, so they wait until drawn.


class ProfileItems:
    def __init__(self, samples: Sequence[Placed], excerpt: ReadExcerpt, most: int) -> None:
        """Below the top level, a list has at most `most` rows."""
        self._samples, self._excerpt, self._most = samples, cache(excerpt), most
        self._is_many = bool(samples) and samples[0][0] is not samples[-1][0]
        self._total, self._scale = cost_of(samples) or 1.0, 1.0

    def by(self, grouping: Grouping, most: int) -> list[Item]:
        """The costliest cause starts unfolded."""
        levels = LEVELS[grouping]
        groups = grouped(self._samples, levels[0])
        self._scale = max((cost_of(its) for key, its in groups if key is not None), default=0) or self._total
        return self._groups(grouping, groups, levels, most, opens_first=grouping == "cause")

    def _below(self, above: str, samples: list[Placed], levels: Sequence[Level], most: int) -> list[Item]:
        if not levels:
            samples = sorted(_merged(samples), key=lambda placed: -placed[1].cost)
            shown = [self._leaf(above, placed) for placed in samples[:most]]
            return shown + self._rest(above, [[placed] for placed in samples[most:]], levels)
        if len(groups := grouped(samples, levels[0])) == 1 and levels[0] == "part":
            return self._below(above, samples, levels[1:], most)
        return self._groups(above, groups, levels, most)

    def _groups(
        self,
        above: str,
        groups: list[tuple[object, list[Placed]]],
        levels: Sequence[Level],
        most: int,
        opens_first: bool = False,
    ) -> list[Item]:
        items: list[Item] = []
        for key, samples in groups[:most]:
            name, below = (
                f"{above}/{key.offset if isinstance(key, Entry) else key}",
                levels[1:] if key else LEVELS["cause"],
            )
            (session, first), cost = samples[0], cost_of(samples)
            place = Place(agent=first.agent, tab="tokens") if levels[0] == "agent" else None
            if isinstance(key, Entry):
                place = Place(agent=session.main.id, tab="activity", step=key.ref(session.path, "message"))
            is_open = opens_first and not items
            items.append(
                Item(
                    id=name,
                    draw=partial(
                        self._row,
                        cache(partial(self._words, levels[0], key, samples)),
                        cost,
                        _style(levels[0], samples),
                        is_short=levels[0] in ("agent", "type") and any(map(_leaves_out, samples)),
                        is_path=levels[0] == "file" and key is not None,
                    ),
                    children=cache(
                        partial(self._below, name, samples, below, _MOST_AT_FIRST if is_open else self._most)
                    ),
                    is_open=is_open,
                    place=place,
                )
            )
        return items + self._rest(above, [samples for _, samples in groups[most:]], levels)

    def _words(self, level: Level, key: object, samples: list[Placed]) -> tuple[str, str]:
        session, first = samples[0]
        agent = session.agents[first.agent]
        if level in ("cause", "part"):
            return CAUSES[first.cause] if level == "cause" else part_name(first), gist_of(samples, self._excerpt)
        if key is None:
            return _NO_KEY[level], ""
        if level in ("tool", "file"):
            agents = words.plural(len({(id(session), sample.agent) for session, sample in samples}), "agent")
            name = within(session.cwd or "", str(key))
            return name, f"{words.plural(len(samples), 'call')} by {agents}"
        cause, its = grouped(samples, "cause")[0]
        most = f"{cost_of(its) / cost_of(samples):.0%} {CAUSES[its[0][1].cause]}" if cause else ""
        if isinstance(key, Entry):
            return self._excerpt(key.ref(session.main.work.trail.path, "message")), most
        if level == "type":
            return str(key), f"{words.plural(len({(id(s), each.agent) for s, each in samples}), 'run')}, {most}"
        return agent_name(agent), most

    def _leaf(self, above: str, placed: Placed) -> Item:
        session, sample = placed
        agent, entry = session.agents[sample.agent], sample.entry or (sample.miss and sample.miss.waited_for)

        def labels() -> tuple[str, str]:
            label = label_of(session, sample, self._excerpt)
            if agent.parent is None and self._is_many and not sample.entry:
                return f"main: {session.title}", "" if label == part_name(sample) else label
            if sample.call or (sample.entry and agent.parent is None):
                return label, agent.description
            return agent_name(agent), f"{words.count(sample.tokens)} tokens billed" if label == part_name(
                sample
            ) else label

        step = entry.ref(agent.work.trail.path, "input") if entry and entry.kind != "setup" else None
        return Item(
            id=f"{above}/{sample.agent}/{sample.cause}/{sample.part}/{sample.call or sample.at}",
            draw=partial(self._row, cache(labels), sample.cost, sample.cause),
            place=Place(agent=agent.id, tab="activity" if step else "tokens", step=step),
        )

    def _rest(self, above: str, groups: list[list[Placed]], levels: Sequence[Level]) -> list[Item]:
        draw = partial(self._row, lambda: (f"{len(groups):,} more", ""), sum(map(cost_of, groups)), "muted")
        samples, name = [placed for group in groups for placed in group], f"{above}/rest"
        unfolded = cache(partial(self._below, name, samples, levels, self._most))
        return [Item(id=name, draw=draw, children=unfolded)] if groups else []

    def _row(
        self,
        labels: Labels,
        cost: float,
        style: str,
        indent: str,
        width: int,
        is_short: bool = False,
        is_path: bool = False,
    ) -> Text:
        label, note = labels()
        has_notes = width >= _WIDTH_FOR_NOTES
        cells = min(30, max(6, width // 8))
        room = min(52, (width - cells - 13) * 9 // 17) if has_notes else width - cells - 13
        share = "<1%" if cost < 0.005 * self._total else words.percent(cost / self._total)
        is_top = len(indent) <= 2 and indent != "  "
        name = line((label, "strong" if is_top else ""))
        left = fit(line((indent, "muted"), fit_end(name, room - len(indent)) if is_path else name), room)
        figures = line(words.lined_up(Spend(priced=cost, lower_bound=is_short)).rjust(8), (f"{share:>4} ", "muted"))
        bar = solid_bar(min(1, cost / self._scale), cells, style)
        return fit(line(left, figures, bar, (f" {note}", "muted") if has_notes else None), width)


def _merged(samples: list[Placed]) -> list[Placed]:
    """What has no entry of its own, such as output, is kept by turn, and would make rows that look alike."""
    found: dict[object, Placed] = {}
    for session, sample in samples:
        key = id(sample) if sample.entry or sample.miss else (session.path, sample.agent, sample.cause, sample.part)
        if key in found:
            first = found[key][1]
            sample = replace(first, cost=first.cost + sample.cost, tokens=first.tokens + sample.tokens)
        found[key] = session, sample
    return list(found.values())


def _leaves_out(placed: Placed) -> bool:
    own = placed[0].agents[placed[1].agent].own
    return own.lower_bound or own.unpriced


def _style(level: Level, samples: list[Placed]) -> str:
    return samples[0][1].cause if level in ("cause", "part") else "accent"
