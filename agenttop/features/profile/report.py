"""A profile, printed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from agenttop.features.profile.advice_rows import NOTHING_PAYS, advice_items, together_words
from agenttop.features.profile.groups import cost_of
from agenttop.features.profile.json_output import Profiled
from agenttop.features.profile.labels import ESTIMATES, agent_name, label_of, part_name
from agenttop.features.profile.rows import ProfileItems
from agenttop.model.profile import CAUSES
from agenttop.sessions.bodies import read_excerpt
from agenttop.text import words
from agenttop.text.items import printed
from agenttop.text.lines import fit, joined, line
from agenttop.text.safe import one_line
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, unpriced_note
from agenttop.world import World

_MOST_ROWS, _MOST_BELOW = 20, 3


def profile_report(result: Profiled, world: World, width: int) -> Iterator[Text]:
    sessions, whole, root = result.sessions, result.whole, world.root
    spend = replace(result.root.subtree if result.root else whole, priced=cost_of(result.samples))
    what = words.plural(len(sessions), "session") if result.is_many else sessions[0].title or sessions[0].id[:8]
    what = agent_name(result.root) if result.root else what
    since = f" since {words.clock(result.since, world.zone, '%Y-%m-%d %H:%M')}" if result.since else ""
    yield fit(joined([(f"Why {words.cost(spend)}{since}", "heading"), f"by {result.by}", (what, "strong")]), width)
    items = ProfileItems(result.samples, read_excerpt, _MOST_BELOW).by(result.by, _MOST_ROWS)
    yield from printed(items, width, lambda item: item.is_open or (result.by == "type" and item.id != "type/rest"))
    yield line() if items else line(("Nothing with a price was billed.", "muted"))
    if result.forecast is not None:
        change = result.forecast - whole.priced
        yield line(("What if ", "heading"), "  ".join(map(str, result.changes)))
        yield line(
            "The whole run: " * bool(result.root) + f"{words.cost(whole)} → ",
            (words.cost(replace(whole, priced=result.forecast)), "strong"),
            (f"  {'−+'[change >= 0]}{words.dollars(abs(change))}", "done" if change < 0 else "warning"),
            f" ({abs(change) / whole.priced:.0%})" if whole.priced else None,
            (", if the answers stay the same", "muted")
            if any(each.key != "cacheTtl" for each in result.changes)
            else None,
        )
        yield from (line((note, "warning")) for note in result.notes)
    elif items and not result.is_searched:
        yield line(
            ("None of these is a session of this project. Run it in a project to see what would pay there.", "muted")
        )
    elif items:
        patch = ("--patch prints the diff", "muted") if result.advice.together else None
        scope = "in this project" if result.is_many else "in the whole run" if result.root else None
        yield joined([("Try", "heading"), scope, together_words(result.advice, whole.priced), patch])
        savings = advice_items(result.advice, lambda path: words.short_path(path, root, world.home))
        yield from (
            printed(savings, width, lambda item: ".tools" in item.id) if savings else [line((NOTHING_PAYS, "muted"))]
        )
        if result.undefined:
            where = words.short_path(str(root), world.home, world.home)
            lack = f"No definition of {', '.join(result.undefined)} was found from {where}, so less was tried."
            yield line((f"{lack} --project names another folder.", "muted"))
    yield line()
    yield line((ESTIMATES, "muted"))
    if spend.unpriced:
        yield line((unpriced_note({model for session in sessions for model in session.unpriced_models}), "muted"))
    if spend.lower_bound:
        yield line((LOWER_BOUND_NOTE, "muted"))


def folded_stacks(result: Profiled, content: bool) -> Iterator[str]:
    """Over many sessions, a stack is of types. Only with `content` does it end in a file, command or prompt."""
    stacks: dict[str, float] = defaultdict(float)
    above: dict[tuple[str, str], str] = {}
    frame = cache(lambda name: one_line(name).replace(";", ",").strip() or "?")
    for session, sample in result.samples:
        if (key := (session.path, sample.agent)) not in above:
            path = session.path_to(session.agents[sample.agent])
            above[key] = ";".join(
                frame((each.type or "unknown") if result.is_many else agent_name(each)) for each in path
            )
        names = [CAUSES[sample.cause], part_name(sample)]
        if content and not result.is_many:
            names.append(label_of(session, sample, read_excerpt))
        stacks[";".join([above[key], *map(frame, dict.fromkeys(names))])] += sample.cost
    return (f"{stack} {count}\n" for stack, cost in stacks.items() if (count := round(cost * 1e6)))
