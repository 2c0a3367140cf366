"""A session's headline figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from agenttop.model.guard import Guard
from agenttop.model.session import Session, seems_live
from agenttop.model.tally import Tally
from agenttop.model.types import DepthLimit, Hook
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, counts, joined, line, spread
from agenttop.text.styled import Text

_LEAST_CELL_WIDTH = 12  # Of one depth in the strip.
_LEAST_SHOWN_DOLLARS = 0.00005
_HOW_TO_PRICE = 'Set input and output under [prices."MODEL"] in the config file that `agenttop --help` names.'
LOWER_BOUND_NOTE = "≥ marks a lower bound: some token counts never reached the disk."


def liveness_label(session: Session) -> Text:
    """Say whether the session is running. Only a process that we can see is called live."""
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
    """Return the counts and cost at each depth, with the depth limit at the right end."""
    for strip, label in _strip_choices(levels, limit, width):
        if strip.cell_len + label.cell_len <= width:
            break
    return spread(strip, label, width)


def _strip_choices(levels: Mapping[int, Tally], limit: DepthLimit, width: int) -> Iterator[tuple[Text, Text]]:
    """Yield ever shorter forms of the strip, each with a gap at its end, and the limit's label to follow it."""
    depths = sorted(depth for depth in levels if depth)
    long_label = line((limit_label(limit), "muted"))
    short_label = line((f"limit {limit.depth or '?'}", "muted"))
    most_cells = max(1, min(len(depths), width // _LEAST_CELL_WIDTH))

    groups = _depth_groups(levels, depths, most_cells)
    yield line(_strip(groups, "depth ", "  │  "), "  "), long_label
    yield line(_strip(groups, "depth ", " │ "), "  "), long_label
    yield line(_strip(groups, "depth ", " │ "), "  "), short_label
    for cells in range(most_cells, 0, -1):
        groups = _depth_groups(levels, depths, cells)
        yield line(_strip(groups, "d", " │ "), " "), short_label
        yield line(_strip(groups, "d", "│"), " "), short_label
        yield line(_strip(groups, "d", "│", by_status=False), " "), short_label


def _depth_groups(levels: Mapping[int, Tally], depths: Sequence[int], cells: int) -> dict[str, Tally]:
    """Return a tally for each cell, by its name. The last cell adds up all the depths that remain."""
    groups = {str(depth): levels[depth] for depth in depths[: cells - 1]}
    if rest := depths[cells - 1 :]:
        name = f"{rest[0]}–{rest[-1]}" if len(rest) > 1 else str(rest[0])
        groups[name] = Tally.sum([levels[depth] for depth in rest])
    return groups


def _strip(groups: Mapping[str, Tally], prefix: str, separator: str, by_status: bool = True) -> Text:
    if not groups:
        return line(("no subagents", "muted"))
    cells = []
    for name, tally in groups.items():
        agents = counts(tally) if by_status else f"({tally.agents - tally.refused})"
        cells.append(joined([(prefix + name, "muted"), agents, words.cost(tally.spend)], " "))
    return joined(cells, separator)


def guard_line(
    hooks: Sequence[Hook], session: Session | None, orders: int = 0, has_plugin: bool = False, knows_limit: bool = False
) -> Text:
    """Return the guard's limits, each beside what has been used of it."""
    parts: list[Part] = []
    if orders:
        parts.append((words.plural(orders, "stop order"), "stopped"))
    if not hooks and has_plugin:
        return line(("plugin ", "muted"), joined(parts))
    if not hooks:
        parts.append(("not installed", "warning"))
    elif not has_plugin and not any(hook.stops for hook in hooks):
        parts.append(("cannot stop agents: `guard install` again", "warning"))
    for guard in dict.fromkeys(hook.guard for hook in hooks):
        if guard.pause_at is not None and knows_limit:
            parts.append(f"pauses at {guard.pause_at:g}%")
        elif guard.pause_at is not None:
            parts.append((f"cannot pause at {guard.pause_at:g}%: no reading of the limit", "warning"))
        parts += _guard_limits(guard, session)
    return line(("guard ", "muted"), joined(parts) or "sets no limit; x stops a branch")


def _guard_limits(guard: Guard, session: Session | None) -> Iterator[Part]:
    if guard.max_branch_cost is not None:
        branches = session.children(session.main) if session else ()
        dearest = max((branch.subtree.priced for branch in branches), default=0)
        text = f"branch {words.dollars(dearest)} of {words.dollars(guard.max_branch_cost)}"
        yield _warn_if(dearest >= guard.max_branch_cost, text)
    if guard.max_agents is not None:
        agents = session.spawned if session else 0
        yield _warn_if(agents >= guard.max_agents, f"{agents} of {guard.max_agents} agents")
    if guard.max_cost is not None:
        spend = session.main.subtree if session else Spend()
        yield _warn_if(spend.priced >= guard.max_cost, f"{words.cost(spend)} of {words.dollars(guard.max_cost)}")
    if guard.max_depth is not None:
        yield f"depth {guard.max_depth}"
    if guard.allowlists:
        yield "allowlists"


def _warn_if(is_reached: bool, text: str) -> Part:
    return text, "warning" if is_reached else ""


def caveats(session: Session) -> Iterator[str]:
    """Yield a sentence for each thing that the session's total leaves out."""
    total = session.main.subtree
    if total.unpriced:
        yield unpriced_note(session.unpriced_models)
    if total.lower_bound:
        yield LOWER_BOUND_NOTE
    if session.inheritance:
        yield f"Branched from session {session.inheritance.origin[:8]}. The history that it inherits is counted there."
    if session.reported_cost is not None and (session.unattributed or 0) >= _LEAST_SHOWN_DOLLARS:
        yield (
            f"Claude Code's own total is {words.dollars(session.reported_cost)}: "
            f"{words.dollars(session.unattributed or 0)} is in no transcript (such as titles, or lost counts)."
        )


def unpriced_note(models: set[str]) -> str:
    return f"No price is known for {', '.join(sorted(models))}, so costs leave it out. {_HOW_TO_PRICE}"


def damage_notes(session: Session) -> Iterator[str]:
    for damage in session.damage:
        yield f"Skipped in {words.folder_name(damage.path)}: {damage.cause} ×{damage.times}"
