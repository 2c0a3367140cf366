"""This module reads an agent's `.meta.json`."""

from __future__ import annotations

from agenttop.claude.layout import workflow_run
from agenttop.claude.transcripts.records import NAME_CHARS, Sidecar, digest_of
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import SIDECAR
from agenttop.model.agent import MAIN
from agenttop.model.text import Part, Ref


def sidecar_of(path: str, data: bytes) -> Sidecar:
    """Return what a sidecar file says, or raise ValueError if it is no JSON object."""
    meta = decoded(data, SIDECAR)
    if meta is None:
        raise ValueError("not valid JSON")

    def ref(part: Part, text: str | None) -> Ref | None:
        if not text:
            return None
        # The file is rewritten in place, and only the digest then tells one text from the next.
        return Ref(path=path, offset=0, length=len(data), part=part, item=digest_of(text.encode()))

    in_team = bool(meta.team_name or meta.custom_agent_type) or "teammate" in meta.task_kind
    agent_type = meta.agent_type
    teammate = ""
    if in_team:
        agent_type = meta.custom_agent_type
        teammate = meta.name or meta.agent_type
    parent = meta.parent_agent_id or ""
    if not parent and meta.spawn_depth == 1:
        parent = MAIN
    return Sidecar(
        type=agent_type[:NAME_CHARS].strip(),
        label=ref("label" if meta.tool_use_id else "caption", meta.description),
        call=meta.tool_use_id,
        parent=parent,
        background=meta.request_shape == "background",
        model=meta.model or "",
        teammate=teammate[:NAME_CHARS],
        phase=ref("phase", meta.workflow_phase),
        run=workflow_run(path),
    )
