"""Draws the lines above and below the board's rows: the totals, the limits and the selected session's details."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import PurePath

from msgspec.structs import replace

from agenttop.features.board.rows import age_of, cut_to, share_of, state_glyph, what_it_does
from agenttop.features.board.table import short_id
from agenttop.features.limits.wording import percent_style, reset_time
from agenttop.model.board import DeletedSpend, LimitWindow, SessionSummary
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, first_that_fits, fit, joined, line, spread
from agenttop.text.styled import Text

# These states are counted, the most urgent first, each in its style.
_COUNTED_STATES = {"asking": "asking", "failed": "failed", "paused": "paused", "working": "", "recent": "", "idle": ""}
_GAP_WIDTH = 2
_MOST_TYPES = 6


def totals_line(
    rows: Sequence[SessionSummary], is_partial: bool, width: int, deleted: Sequence[DeletedSpend] = ()
) -> Text:
    """Return the live sessions by state, and what all have spent. `is_partial` says that some are still unread."""
    counts = _counts_by_state(rows)
    left = joined(counts)
    if not counts and not is_partial:
        left = line(("none live", "muted"))

    spenders: list[SessionSummary | DeletedSpend] = [*rows, *deleted]
    money = [
        _total("today", [spender.today for spender in spenders], is_partial),
        _total("7 days", [spender.week for spender in spenders], is_partial),
    ]
    rate = sum([row.rate for row in rows])
    burn = (f"{words.dollars(rate)}/min", "muted") if rate else None

    # For lack of room the rate goes first, and then the less urgent counts.
    right = first_that_fits([joined([burn, *money]), joined(money)], width - left.cell_len - _GAP_WIDTH)
    left = first_that_fits([left, joined(counts[:2]), joined(counts[:1])], width - right.cell_len - _GAP_WIDTH)
    return spread(left, right, width)


def _counts_by_state(rows: Sequence[SessionSummary]) -> list[Part]:
    counts = Counter[str](row.state for row in rows if row.live)
    return [(f"{counts[state]} {state}", style) for state, style in _COUNTED_STATES.items() if counts[state]]


def _total(label: str, spends: list[Spend], is_partial: bool) -> Text:
    total = Spend.sum(spends)
    if is_partial:
        total = replace(total, lower_bound=True)
    return line((f"{label} ", "muted"), (words.cost(total), "strong"))


def window_line(window: LimitWindow, now: float, zone: tzinfo | None, width: int) -> Text:
    """Return how much of a limit is used, and by which agent types, in the fullest wording that fits."""
    used = (f"{window.percent:.0f}%", percent_style(window.percent))
    age = words.age(now - window.read_at)
    resets = reset_time(window.resets_at, now, zone)
    long = joined([line(f"{window.name} limit ", used, (f" as of {age} ago", "muted")), resets])
    short = joined([line(f"{window.name} ", used, (f" {age} ago", "muted")), resets])

    types = [f"{name} {share_of(share)}" for name, share in window.types[:_MOST_TYPES]]
    wordings = []
    for count in range(len(types), 0, -1):
        listed = ", ".join(types[:count])
        wordings.append(joined([long, line(("~ estimated share: ", "muted"), listed)]))
        wordings.append(joined([short, line(("~ estimate: ", "muted"), listed)]))
        wordings.append(joined([short, line(("est. ", "muted"), listed)]))
    return fit(first_that_fits([*wordings, long, short], width), width)


def detail_lines(
    row: SessionSummary, windows: Sequence[LimitWindow], now: float, home: PurePath, width: int
) -> tuple[Text, Text]:
    """Return two lines about the selected session, which say in words what its row had no room for."""
    facts = joined(_facts(row, windows, home))
    return _activity_line(row, now, width), fit(line("  ", facts), width)


def _activity_line(row: SessionSummary, now: float, width: int) -> Text:
    when = line()
    if age := age_of(row, now):
        when = line((f" for {age}" if row.live else f" {age} ago", "muted"))
    pane = line((f"  tmux {row.pane}", "muted") if row.pane else None)
    activity = line(state_glyph(row), " ", what_it_does(row))
    activity = cut_to(activity, width - when.cell_len - pane.cell_len)
    return spread(line(activity, when), pane, width)


def _facts(row: SessionSummary, windows: Sequence[LimitWindow], home: PurePath) -> list[Part]:
    facts: list[Part] = []
    if row.went_wrong:
        facts.append((f"✗ {words.plural(row.went_wrong, 'agent')} went wrong", "failed"))
    if row.warnings:
        facts.append((f"△ {', '.join(dict.fromkeys(row.warnings))}", "warning"))
    if row.running:
        facts.append(f"{row.running} of {words.plural(row.agents, 'agent')} at work")
    elif row.agents:
        facts.append(words.plural(row.agents, "agent"))
    if row.rate:
        facts.append(f"{words.dollars(row.rate)}/min")
    for window, share in zip(windows, row.shares, strict=True):
        if share:
            facts.append(f"est. {share_of(share)} of {window.name} spend")
    if row.branch_of:
        facts.append((f"branch of {short_id(row.branch_of)}", "note"))
    facts.append((short_id(row.id), "muted"))
    if row.cwd:
        facts.append((words.short_path(row.cwd, None, home), "muted"))
    return facts
