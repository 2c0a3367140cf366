"""This module writes the files report as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from agenttop.cli.json_parts import iso
from agenttop.features.files.history import FileAccess
from agenttop.features.files.survey import TouchedFile
from agenttop.model.edit import Diff


def files_json(files: Sequence[TouchedFile]) -> dict[str, Any]:
    """Return the document that `agenttop files --json` prints."""
    return {"files": [_file_json(file) for file in files]}


def _file_json(file: TouchedFile) -> dict[str, Any]:
    read_cost = None
    if file.read_cost and not file.read_cost.lower_bound:
        read_cost = round(file.read_cost.priced, 6)
    return {
        "path": file.path,
        "read_by": file.read_by,
        "reads": file.reads,
        "read_cost_usd": read_cost,
        "edits": [_edit_json(touch, diff) for touch, diff in file.edits],
        "collision": bool(file.colliding),
    }


def _edit_json(touch: FileAccess, diff: Diff) -> dict[str, Any]:
    return {
        "agent": touch.agent,
        "call": touch.call.call,
        "tool": touch.call.name,
        "at": iso(touch.call.at),
        "added": diff.added,
        "removed": diff.removed,
    }
