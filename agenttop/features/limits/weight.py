"""Learns how many points of a limit a dollar takes. No plan's weights are published, so the user's readings decide.

The readings are cut into stretches of a few points. Use elsewhere adds points with no dollars, so a stretch that is far
from the usual one is left out. A line is fitted to the rest, with a break at each smaller jump.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf
from statistics import fmean, linear_regression, median_low
from typing import NamedTuple

from agenttop.control.state.limits import FIVE_HOURS, LimitReading, history
from agenttop.model.session import Session
from agenttop.world import World

FULL_PERCENT = 100
_STRETCH_POINTS = 4  # A reading is a whole number, and its dollars lag by the requests in flight.
_LEAST_STRETCHES = 3
_MOST_STRETCHES = 25  # Only the latest count, so that a change of plan is followed.
_TOLERANCE = 1.5  # A stretch counts if its weight is within this factor of the median.
_JUMP_POINTS = 1.5  # Rounding explains up to a point between two readings, and requests in flight a little more.
_JITTER_POINTS = 2  # Parallel responses can arrive out of order. A larger fall is a new start.


class SpendAtReading(NamedTuple):
    """A mark is one reading, with the dollars that all the reporting sessions had spent by then."""

    at: float
    percent: float
    resets_at: float | None
    dollars: float


def is_on_plan(session: Session) -> bool:
    """Return whether the session may count towards a subscription's limits."""
    return not (session.on_api_key or session.main.work.is_routed)


def weight_for(world: World, sessions: Iterable[Session]) -> float | None:
    """Return the five-hour points a dollar, or None if that is not known or some session is billed otherwise."""
    if not world.state or not all(map(is_on_plan, sessions)):
        return None
    return learn_weight(marks_of(history(world.state, str(world.claude_dir)), FIVE_HOURS))


def marks_of(readings: Iterable[LimitReading], name: str) -> list[SpendAtReading]:
    """Return a mark for each reading of the window with this name."""
    last_costs: dict[str, float] = {}
    total = 0.0
    marks = []
    for reading in readings:
        if reading.dollars is None:
            continue
        # A session's total can start again, and its first says nothing of when it was spent.
        total += max(0.0, reading.dollars - last_costs.get(reading.session, reading.dollars))
        last_costs[reading.session] = reading.dollars
        if reading.name == name:
            marks.append(SpendAtReading(reading.read_at, reading.percent, reading.resets_at, total))
    return marks


def learn_weight(marks: Sequence[SpendAtReading]) -> float | None:
    """Return the points a dollar, or None until enough stretches agree."""
    stretches = [stretch for stretch in _stretches(marks) if _rise(stretch) > 0][-_MOST_STRETCHES:]
    whole = [_weight_of(stretch) for stretch in stretches if _rise(stretch) >= _STRETCH_POINTS]
    if not whole:
        return None
    usual = median_low(whole)
    if sum([_agrees(weight, usual) for weight in whole]) < _LEAST_STRETCHES:
        return None
    agreeing = [stretch for stretch in stretches if _agrees(_weight_of(stretch), usual)]
    return _fitted_weight(agreeing, usual)


def _fitted_weight(stretches: list[list[SpendAtReading]], usual: float) -> float:
    """Fit a line between the jumps. If nothing rises between them, the usual weight is all that is known."""
    runs = [part for run in _joined(stretches) for part in _cut_at_jumps(run, usual)]
    if not any(0 < _weight_of(run) < inf for run in runs):
        return usual
    return _common_slope(runs)


def _stretches(marks: Sequence[SpendAtReading]) -> Iterator[list[SpendAtReading]]:
    """Yield stretches that each begin with the last one's end, unless the count began again between them."""
    stretch: list[SpendAtReading] = []
    for mark in marks:
        if stretch and _begins_again(stretch[-1], mark):
            yield stretch
            stretch = []
        stretch.append(mark)
        if _rise(stretch) >= _STRETCH_POINTS:
            yield stretch
            stretch = [mark]
    if stretch:
        yield stretch


def _begins_again(before: SpendAtReading, mark: SpendAtReading) -> bool:
    is_full = mark.percent >= FULL_PERCENT  # A full limit no longer follows the spend.
    return is_full or mark.resets_at != before.resets_at or mark.percent < before.percent - _JITTER_POINTS


def _rise(stretch: list[SpendAtReading]) -> float:
    return stretch[-1].percent - stretch[0].percent


def _weight_of(stretch: list[SpendAtReading]) -> float:
    dollars = stretch[-1].dollars - stretch[0].dollars
    return _rise(stretch) / dollars if dollars else inf


def _agrees(weight: float, usual: float) -> bool:
    return weight < inf and usual / _TOLERANCE <= weight <= usual * _TOLERANCE


def _joined(stretches: list[list[SpendAtReading]]) -> list[list[SpendAtReading]]:
    """Join the stretches that follow one another into runs."""
    runs: list[list[SpendAtReading]] = []
    for stretch in stretches:
        if runs and runs[-1][-1] is stretch[0]:
            runs[-1] += stretch[1:]
        else:
            runs.append(list(stretch))
    return runs


def _cut_at_jumps(run: list[SpendAtReading], usual: float) -> list[list[SpendAtReading]]:
    """Cut the run wherever the limit moved by more or less than the dollars explain."""
    parts = [[run[0]]]
    for before, mark in pairwise(run):
        explained = usual * (mark.dollars - before.dollars)
        if abs(mark.percent - before.percent - explained) > _JUMP_POINTS:
            parts.append([])
        parts[-1].append(mark)
    return parts


def _common_slope(runs: list[list[SpendAtReading]]) -> float:
    """Fit one slope to all runs by least squares. Each is centred, so what happened between them does not count."""
    dollars = []
    percents = []
    for run in runs:
        mean_dollars = fmean([mark.dollars for mark in run])
        mean_percent = fmean([mark.percent for mark in run])
        dollars += [mark.dollars - mean_dollars for mark in run]
        percents += [mark.percent - mean_percent for mark in run]
    return linear_regression(dollars, percents).slope
