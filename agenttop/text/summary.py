"""A session's headline figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from agenttop.model.session import Session, seems_live
from agenttop.model.tally import Tally
from agenttop.model.types import DepthLimit, Hook
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, counts, first_that_fits, joined, line, spread
from agenttop.text.styled import Text

_HOW_TO_PRICE = 'Set input and output under [prices."MODEL"] in the config file that `agenttop --help` names.'
LOWER_BOUND_NOTE = "≥ marks a lower bound: some token counts never reached the disk."


def liveness_label(session: Session) -> Text:
    """Only a process that we can see is called live."""
    liveness = session.liveness
    if liveness.waiting_for:
        return line(("? asking", "asking"))
    if seems_live(session):
        return line(("● live" if liveness.certain else "● recent", "done"))
    return line(("○ ended" if liveness.certain else "○ quiet", "muted"))


def limit_label(limit: DepthLimit) -> str:
    if limit.depth is None:
        return "no limit" if limit.source == "default" else f"limit {limit.source}"
    return f"limit {limit.depth} ({limit.source})"


def depth_strip(levels: Mapping[int, Tally], limit: DepthLimit, width: int) -> Text:
    """Counts and cost at each depth. With too little room, the deepest levels are added up."""

    def strip(word: str, separator: str, shown: int, with_counts: bool = True) -> Text:
        groups = [(f"{word}{depth}", levels[depth]) for depth in depths[: shown - 1]]
        if rest := depths[shown - 1 :]:
            name = f"{word}{rest[0]}" + (f"–{rest[-1]}" if len(rest) > 1 else "")
            groups.append((name, Tally.sum([levels[depth] for depth in rest])))
        cells = (
            joined(
                [
                    (name, "muted"),
                    counts(tally) if with_counts else f"({tally.agents - tally.refused})",
                    words.cost(tally.spend),
                ],
                " ",
            )
            for name, tally in groups
        )
        return joined(cells, separator) or line(("no subagents", "muted"))

    def choices() -> Iterator[Text]:
        most = max(1, min(len(depths), width // 12))
        yield line(strip("depth ", "  │  ", most), "  ", long)
        yield line(strip("depth ", " │ ", most), "  ", long)
        yield line(strip("depth ", " │ ", most), "  ", short)
        for shown in range(most, 0, -1):
            yield line(strip("d", " │ ", shown), " ", short)
            yield line(strip("d", "│", shown), " ", short)
            yield line(strip("d", "│", shown, with_counts=False), " ", short)

    depths = sorted(depth for depth in levels if depth)
    long = line((limit_label(limit), "muted"))
    short = line((f"limit {limit.depth or '?'}", "muted"))
    chosen = first_that_fits(choices(), width)
    end = long if chosen.plain.endswith(long.plain) else short
    return spread(chosen.reworded(chosen.plain[: -len(end)]), end, width)


def guard_line(hooks: Sequence[Hook], session: Session | None, orders: int = 0) -> Text:
    """The guard's limits, each beside what has been used of it."""

    def limit(used: float, most: float, text: str) -> Part:
        return text, "warning" if used >= most else ""

    agents = session.spawned if session else 0
    spend = session.main.subtree if session else Spend()
    parts: list[Part] = [(words.plural(orders, "stop order"), "stopped") if orders else None]
    if not any(hook.stops for hook in hooks):
        parts.append(("cannot stop agents: `guard install` again" if hooks else "not installed", "warning"))
    for guard in dict.fromkeys(hook.guard for hook in hooks):
        if guard.max_branch_cost is not None:
            top = max((each.subtree.priced for each in session.children(session.main)), default=0) if session else 0
            parts.append(
                limit(
                    top, guard.max_branch_cost, f"branch {words.dollars(top)} of {words.dollars(guard.max_branch_cost)}"
                )
            )
        if guard.max_agents is not None:
            parts.append(limit(agents, guard.max_agents, f"{agents} of {guard.max_agents} agents"))
        if guard.max_cost is not None:
            parts.append(limit(spend.priced, guard.max_cost, f"{words.cost(spend)} of {words.dollars(guard.max_cost)}"))
        parts += [None if guard.max_depth is None else f"depth {guard.max_depth}", "allowlists" * guard.allowlists]
    return line(("guard ", "muted"), joined(parts) or "sets no limit; x stops a branch")


def caveats(session: Session) -> Iterator[str]:
    """What the session's total leaves out."""
    total = session.main.subtree
    if total.unpriced:
        yield unpriced_note(session.unpriced_models)
    if total.lower_bound:
        yield LOWER_BOUND_NOTE
    if session.inheritance:
        yield f"Branched from session {session.inheritance.origin[:8]}. The history that it inherits is counted there."
    if session.reported_cost is not None and (session.unattributed or 0) >= 0.00005:
        yield (
            f"Claude Code's own total is {words.dollars(session.reported_cost)}: "
            f"{words.dollars(session.unattributed or 0)} is in no transcript (such as titles, or lost counts)."
        )


def unpriced_note(models: set[str]) -> str:
    return f"No price is known for {', '.join(sorted(models))}, so costs leave it out. {_HOW_TO_PRICE}"


def damage_notes(session: Session) -> Iterator[str]:
    for damage in session.damage:
        yield f"Skipped in {words.folder_name(damage.path)}: {damage.cause} ×{damage.times}"
