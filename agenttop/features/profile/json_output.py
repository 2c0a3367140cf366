"""A profile as JSON."""

from __future__ import annotations

from typing import Any

from agenttop.cli.json_parts import iso
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.changes import Change
from agenttop.features.profile.groups import Grouping, Placed, cost_of
from agenttop.features.profile.labels import label_of, part_name
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Spend
from agenttop.sessions.bodies import read_excerpt


class Profiled(Record, frozen=True, kw_only=True):
    sessions: list[Session]
    is_many: bool
    root: Agent | None
    samples: list[Placed]
    whole: Spend  # Outside the root's subtree too.
    since: float
    by: Grouping
    advice: Advice
    is_searched: bool  # Advice is for this project's sessions, and there may be none.
    undefined: list[str]  # Types that ran in those, and whose definition was not found.
    changes: tuple[Change, ...]
    forecast: float | None
    notes: list[str]


def profile_json(result: Profiled) -> dict[str, Any]:
    cost, spend = round(cost_of(result.samples), 8), result.root.subtree if result.root else result.whole
    forecast = result.forecast
    return {
        "cost_usd": None if spend.unpriced else cost,
        "priced_cost_usd": cost,
        "lower_bound": spend.lower_bound,
        "sessions": len(result.sessions),
        "items": _by_type(result.samples) if result.is_many else _items(result.samples),
        "misses": [
            {
                "agent": miss.agent,
                "type": session.agents[miss.agent].type,
                "session": session.id,
                "at": iso(miss.at),
                "why": miss.why,
                "waited_for": miss.waited_for and miss.waited_for.call,
                "waited_seconds": round(miss.at - miss.since, 3),
                "cost_usd": round(miss.cost, 9),
            }
            for session, sample in result.samples
            if (miss := sample.miss)
        ],
        "savings": [
            {
                "changes": list(map(str, saving.changes)),
                "saves_usd": round(saving.saves, 6),
                "model": saving.model,
                "same_work": saving.same_work,
                "path": saving.paths[0] or None,
                "paths": [path or None for path in saving.paths],
                "runs": saving.runs or None,
            }
            for saving in result.advice.savings
        ],
        "same_work_saves_usd": round(result.advice.together, 6),
        "what_if": None if forecast is None else {"cost_usd": round(forecast, 6), "notes": result.notes},
    }


def _items(samples: list[Placed]) -> list[dict[str, Any]]:
    return [
        {
            "agent": sample.agent,
            "type": session.agents[sample.agent].type,
            "cause": sample.cause,
            "part": sample.part,
            "call": sample.call,
            "label": label_of(session, sample, read_excerpt),
            "path": sample.path or None,
            "cost_usd": round(sample.cost, 9),
        }
        for session, sample in samples
    ]


def _by_type(samples: list[Placed]) -> list[dict[str, Any]]:
    items: dict[tuple[str, str, str], dict[str, Any]] = {}
    for session, sample in samples:
        name, cause, part = key = session.agents[sample.agent].type or "unknown", sample.cause, sample.part
        if key not in items:
            item = {"agent": None, "type": name, "cause": cause, "part": part, "call": None, "label": part_name(sample)}
            items[key] = {**item, "path": None, "cost_usd": 0.0}
        items[key]["cost_usd"] += sample.cost
    return sorted(
        ({**item, "cost_usd": round(item["cost_usd"], 9)} for item in items.values()),
        key=lambda item: -item["cost_usd"],
    )
