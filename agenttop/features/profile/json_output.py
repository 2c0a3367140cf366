"""This module turns a profile into the JSON that `agenttop profile --json` prints."""

from __future__ import annotations

from typing import Any

from agenttop.cli.json_parts import iso
from agenttop.features.profile.groups import SessionSample, branch_of, cost_of, grouped, type_name
from agenttop.features.profile.labels import label_of, part_name
from agenttop.features.profile.moved_work_rows import sentence_for
from agenttop.features.profile.output_totals import output_totals, overhead_requests
from agenttop.features.profile.result import ProfileResult
from agenttop.features.profile.savings import ReadingStretch, Saving
from agenttop.model.profile import Miss, Sample
from agenttop.model.session import Session
from agenttop.sessions.bodies import read_excerpt


def profile_json(result: ProfileResult) -> dict[str, Any]:
    cost = round(cost_of(result.samples), 8)
    if result.is_many:
        items = _items_by_type(result.samples)
    else:
        items = [_item(session, sample) for session, sample in result.samples]
    return {
        "cost_usd": None if result.spend.unpriced else cost,
        "priced_cost_usd": cost,
        "lower_bound": result.spend.lower_bound,
        "sessions": len(result.sessions),
        "items": items,
        "overhead": [
            {"kind": kind, "requests": len(requests), "cost_usd": round(cost_of(requests), 9)}
            for kind, requests in overhead_requests(result.samples).items()
        ],
        "misses": [_miss(session, sample.miss) for session, sample in result.samples if sample.miss],
        "savings": [_saving(saving) for saving in result.advice.savings],
        "same_work_saves_usd": round(result.advice.together, 6),
        "what_if": _what_if(result),
        **_limit_fields(result),
    }


def _limit_fields(result: ProfileResult) -> dict[str, Any]:
    """Return what is known of the five-hour limit. Users with an API key get no field."""
    fields: dict[str, Any] = {}
    if result.weight:
        fields["points_per_usd"] = round(result.weight, 4)
    if window := result.window:
        fields["window"] = {
            "percent": window.percent,
            "resets_at": iso(window.resets_at),
            "read_at": iso(window.read_at),
            "branches": [_branch(group.samples) for group in grouped(result.samples, "branch")],
        }
    return fields


def _branch(samples: list[SessionSample]) -> dict[str, Any]:
    session, first = samples[0]
    top = branch_of(session, first)
    return {"session": session.id, "agent": top.id, "type": top.type, "cost_usd": round(cost_of(samples), 9)}


def _item(session: Session, sample: Sample) -> dict[str, Any]:
    item: dict[str, Any] = {
        "agent": sample.agent,
        "type": session.agents[sample.agent].type,
        "cause": sample.cause,
        "part": sample.part,
        "call": sample.call,
        "label": _label(session, sample),
        "path": sample.path or None,
        "cost_usd": round(sample.cost, 9),
    }
    if sample.cause == "output":
        writing = sample.writing
        item["request"] = writing and writing.request
        item["overhead"] = writing and writing.overhead
        item.update(_output_fields([sample]))
    return item


def _label(session: Session, sample: Sample) -> str:
    """Name output by its part. To quote each response would read every one of them from the disk again."""
    if sample.cause == "output":
        return part_name(sample)
    return label_of(session, sample, read_excerpt)


def _output_fields(samples: list[Sample]) -> dict[str, Any]:
    if samples[0].cause != "output":
        return {}
    totals = output_totals(samples)
    return {
        "effort": next(iter(totals.efforts), None),
        "wrote_tokens": round(totals.written_tokens),
        "carried_tokens": round(totals.carried_tokens),
        "writing_usd": round(totals.writing_cost, 9),
    }


def _items_by_type(samples: list[SessionSample]) -> list[dict[str, Any]]:
    """Return one item for each type, cause and part, the costliest first."""
    groups: dict[tuple[str, str, str], list[Sample]] = {}
    for session, sample in samples:
        groups.setdefault((type_name(session, sample), sample.cause, sample.part), []).append(sample)
    items: list[dict[str, Any]] = [
        {
            "agent": None,
            "type": name,
            "cause": cause,
            "part": part,
            "call": None,
            "label": part_name(group[0]),
            "path": None,
            "cost_usd": round(sum([sample.cost for sample in group]), 9),
            **_output_fields(group),
        }
        for (name, cause, part), group in groups.items()
    ]
    return sorted(items, key=lambda item: -item["cost_usd"])


def _miss(session: Session, miss: Miss) -> dict[str, Any]:
    return {
        "agent": miss.agent,
        "type": session.agents[miss.agent].type,
        "session": session.id,
        "at": iso(miss.at),
        "why": miss.why,
        "wait": miss.wait,
        "waited_for": miss.waited_for.call if miss.waited_for else None,
        "waited_seconds": round(miss.at - miss.since, 3),
        "cost_usd": round(miss.cost, 9),
    }


def _saving(saving: Saving) -> dict[str, Any]:
    first = saving.changes[0]
    return {
        "changes": [str(change) for change in saving.changes],
        "saves_usd": round(saving.saves, 6),
        "model": saving.model,
        "same_work": saving.same_work,
        "path": saving.paths[0] or None,
        "paths": [path or None for path in saving.paths],
        "runs": saving.runs or None,
        "compactions": saving.compactions or None,
        "sentence": sentence_for(first) if first.moves_work else None,
        "stretches": saving.stretches or None,
        "costliest_stretches": [_stretch(reading) for reading in saving.readings],
    }


def _stretch(reading: ReadingStretch) -> dict[str, Any]:
    return {
        "session": reading.session or None,
        "agent": reading.agent,
        "turn": reading.turn,
        "calls": reading.calls,
        "files": list(reading.files),
        "carrying_usd": round(reading.carrying_cost, 6),
        "subagent_usd": round(reading.subagent_cost, 6),
    }


def _what_if(result: ProfileResult) -> dict[str, Any] | None:
    if result.forecast is None:
        return None
    cost = result.whole.priced + result.forecast.added_dollars
    return {"cost_usd": round(cost, 6), "notes": result.forecast.notes}
