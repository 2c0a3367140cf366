"""Builds the pieces of JSON that several commands print."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import asdict

from agenttop.model.finding import Finding
from agenttop.model.usage import Spend

_EPOCH = datetime(1970, 1, 1)


def iso(at: float | None) -> str | None:
    """Return a time in ISO 8601, in UTC."""
    if at is None:
        return None
    return (_EPOCH + timedelta(seconds=at)).isoformat("T", "milliseconds") + "Z"


def spend_json(spend: Spend) -> dict[str, Any]:
    priced = round(round(spend.priced, 11), 8)  # Or the order of adding would decide a tie.
    return {
        "requests": spend.requests,
        "tokens": asdict(spend.tokens),
        "cost_usd": None if spend.unpriced else priced,
        "priced_cost_usd": priced,
        "lower_bound": spend.lower_bound,
    }


def finding_json(finding: Finding, *place: str) -> dict[str, Any]:
    """Return the finding, with those of its fields that `place` names to say where it stands."""
    return {field: getattr(finding, field) for field in ("rule", "severity", "message", "fix", *place)}
