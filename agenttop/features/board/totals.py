"""What stands above and below the board's rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import PurePath

from msgspec.structs import replace

from agenttop.features.board.rows import age_of, share_of, state_glyph, what_it_does
from agenttop.model.board import LimitWindow, SessionSummary
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, first_that_fits, fit, joined, line, spread
from agenttop.text.styled import Text

_MOST_TYPES = 6


def totals_line(rows: Sequence[SessionSummary], is_partial: bool, width: int) -> Text:
    def spent(label: str, parts: list[Spend]) -> Text:
        spend = Spend.sum(parts)
        spend = replace(spend, lower_bound=spend.lower_bound or is_partial)
        return line((f"{label} ", "muted"), (words.cost(spend), "strong"))

    money = [spent("today", [row.today for row in rows]), spent("7 days", [row.week for row in rows])]
    states = Counter[str](row.state for row in rows if row.live)
    counts: list[Part] = [
        (f"{states[state]} {state}", style)
        for state, style in (("asking", "asking"), ("failed", "failed"), ("working", ""), ("recent", ""), ("idle", ""))
        if states[state]
    ]
    rate = sum([row.rate for row in rows])
    burn = (f"{words.dollars(rate)}/min", "muted") if rate else None
    left = joined(counts) or line(("" if is_partial else "none live", "muted"))
    right = first_that_fits([joined([burn, *money]), joined(money)], width - left.cell_len - 2)
    return spread(
        first_that_fits([left, joined(counts[:2]), joined(counts[:1])], width - right.cell_len - 2), right, width
    )


def window_line(window: LimitWindow, now: float, zone: tzinfo | None, width: int) -> Text:
    style = "error" if window.percent >= 90 else "warning" if window.percent >= 75 else "strong"
    used, age = (f"{window.percent:.0f}%", style), words.age(now - window.read_at)
    pattern = "%H:%M" if (window.resets_at or 0) - now < 20 * 3600 else "%a %H:%M"
    resets = f"resets {words.clock(window.resets_at, zone, pattern)}" if window.resets_at else None
    long = joined([line(f"{window.name} limit ", used, (f" as of {age} ago", "muted")), resets])
    short = joined([line(f"{window.name} ", used, (f" {age} ago", "muted")), resets])
    types = [f"{name} {share_of(share)}" for name, share in window.types[:_MOST_TYPES]]
    choices = [
        joined([start, line((label, "muted"), ", ".join(types[:shown]))])
        for shown in range(len(types), 0, -1)
        for start, label in ((long, "~ estimated share: "), (short, "~ estimate: "), (short, "est. "))
    ]
    return fit(first_that_fits([*choices, long, short], width), width)


def detail_lines(
    row: SessionSummary, windows: Sequence[LimitWindow], now: float, home: PurePath, width: int
) -> tuple[Text, Text]:
    """In words, with what the row had no room for."""
    age = age_of(row, now)
    when = line((f" for {age}" if row.live else f" {age} ago", "muted") if age else None)
    pane = line((f"  tmux {row.pane}", "muted") if row.pane else None)
    what = line(state_glyph(row), " ", what_it_does(row))
    what = fit(what, min(what.cell_len, width - when.cell_len - pane.cell_len))
    agents = f"{row.running} of {words.plural(row.agents, 'agent')} at work" if row.running else None
    facts: list[Part] = [
        (f"✗ {words.plural(row.went_wrong, 'agent')} went wrong", "failed") if row.went_wrong else None,
        (f"△ {', '.join(dict.fromkeys(row.warnings))}", "warning") if row.warnings else None,
        agents or (words.plural(row.agents, "agent") if row.agents else None),
        f"{words.dollars(row.rate)}/min" if row.rate else None,
        *(f"est. {share_of(share)} of {w.name} spend" for w, share in zip(windows, row.shares, strict=True) if share),
        (f"branch of {row.branch_of[:8]}", "note") if row.branch_of else None,
        (row.id[:8], "muted"),
        (words.short_path(row.cwd, None, home) if row.cwd else "", "muted"),
    ]
    return spread(line(what, when), pane, width), fit(line("  ", joined(facts)), width)
