"""What the API knows to have happened, and what agenttop made of the same run."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

Json = dict[str, Any]


class Bill(Struct, kw_only=True):
    role: str
    model: str
    tokens: dict[str, int]  # Named as in agenttop's JSON.
    compacts: bool = False


class Ledger(Struct, kw_only=True):
    bills: list[Bill] = []
    ids: dict[str, str] = {}  # Each role's agent id, as its parent was told.
    handed_back: set[str] = set()
    in_background: set[str] = set()
    resumes: dict[str, str] = {}  # What came of the message to each role.
    heard_by_main: str = ""
    kinds_written: set[str] = set()
    faults: list[str] = []


class Reports(Struct, kw_only=True):
    tree: Json
    profile: Json


class Outcome(Struct, kw_only=True):
    ledger: Ledger = field(default_factory=Ledger)
    reports: Reports | None = None
