"""The shape of a run's rows, as far as agenttop's schema reads them, and where the simulator's is another."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args, get_type_hints

from msgspec import Struct, structs

from agenttop.claude.transcripts import schema
from contract.ledger import Json

# What the schema leaves raw, and decodes when it is needed.
_LATER: dict[str, type[Struct]] = {"toolUseResult": schema.SpawnDetails, "input": schema.Arguments}
_SKIPPED = ("api-request", "api-request-blob", "prompt_snapshot")
_CONTENT = (".attachment", ".rendered", ".subtype", ".content", ".compactMetadata")
_JSON_TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}


class Field(NamedTuple):
    kind: str  # Of row.
    path: str
    type: str


# Whether Claude Code writes it goes by timing.
_BY_CHANCE = {Field("user", ".queueTranscriptOnly", "boolean")}
# It marks a row that the reader passes over.
_NOT_SIMULATED = {Field("attachment/queued_command", ".attachment.forwardedIntent", "object")}


def shapes_in(configs: Iterable[Path]) -> set[Field]:
    found: set[Field] = set()
    for path in (path for config in configs for path in (config / "projects").rglob("*")):
        if path.name.endswith(".meta.json"):
            found.update(_fields("sidecar", "", json.loads(path.read_bytes()), schema.SidecarFile))
        elif path.suffix in (".jsonl", ".record"):
            for row in map(json.loads, path.read_bytes().splitlines()):
                found.update(_row(row))
    return found


def drift(real: set[Field], simulated: set[Field]) -> Iterator[str]:
    real_kinds, simulated_kinds = ({field.kind for field in fields} for fields in (real, simulated))
    for kind in sorted(simulated_kinds - real_kinds):
        yield f"the simulator writes {kind} rows, and Claude Code wrote none"
    for kind, path, json_type in sorted(simulated - real - _BY_CHANCE):
        if kind in real_kinds:
            others = " or ".join(sorted(field.type for field in real if field[:2] == (kind, path))) or "never there"
            yield f"{kind} rows: the simulator writes {path} as {json_type}, and in Claude Code's it is {others}"
    for kind, path, json_type in sorted(real - simulated - _NOT_SIMULATED):
        if kind in simulated_kinds:
            yield f"{kind} rows: Claude Code writes {path} as {json_type}, which agenttop reads and the simulator lacks"


def _row(row: Json) -> Iterator[Field]:
    variety = row.get("attachment", {}).get("type") or row.get("subtype")
    if not {row["type"], variety}.isdisjoint(_SKIPPED):
        return
    for struct in (schema.Row, schema.RareFields, schema.ShapeRow):
        for field in _fields(row["type"], "", row, struct):
            # A row's envelope goes by where it stands, not by what it holds.
            is_content = variety and field.path.startswith(_CONTENT)
            yield field._replace(kind=f"{field.kind}/{variety}") if is_content else field


def _fields(kind: str, above: str, value: object, struct: type[Struct]) -> Iterator[Field]:
    if isinstance(value, list):
        for item in value:
            label = item.get("type", "") if isinstance(item, dict) else ""
            yield from _fields(kind, f"{above}[{label}]", item, struct)
    elif isinstance(value, dict):
        for name, inner in _declared(struct).items():
            if value.get(name) is not None:  # The reader takes null for absent.
                path = f"{above}.{name}"
                yield Field(kind, path, _JSON_TYPES[type(value[name])])
                yield from _fields(kind, path, value[name], inner) if inner else ()


@cache
def _declared(struct: type[Struct]) -> dict[str, type[Struct] | None]:
    """Each field's name on disk, and the record that it holds if it holds any."""
    hints = get_type_hints(struct)
    return {
        field.encode_name: _LATER.get(field.encode_name) or _struct_in(hints[field.name])
        for field in structs.fields(struct)
    }


def _struct_in(hint: object) -> type[Struct] | None:
    if isinstance(hint, type) and issubclass(hint, Struct):
        return hint
    return next(filter(None, map(_struct_in, get_args(hint))), None)
