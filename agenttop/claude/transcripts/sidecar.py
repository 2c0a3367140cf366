"""An agent's `.meta.json`."""

from __future__ import annotations

from agenttop.claude.layout import workflow_run
from agenttop.claude.transcripts.records import NAME_CHARS, Sidecar, digest_of
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import SIDECAR
from agenttop.model.agent import MAIN
from agenttop.model.text import Part, Ref


def sidecar_of(path: str, data: bytes) -> Sidecar:
    """Raises ValueError."""
    if (meta := decoded(data, SIDECAR)) is None:
        raise ValueError("not valid JSON")

    def ref(part: Part, text: str | None) -> Ref | None:
        # The file is rewritten in place, and only the digest then tells one text from the next.
        return Ref(path=path, offset=0, length=len(data), part=part, item=digest_of(text.encode())) if text else None

    in_team = bool(meta.team_name or meta.custom_agent_type) or "teammate" in meta.task_kind
    return Sidecar(
        type=(meta.custom_agent_type if in_team else meta.agent_type)[:NAME_CHARS].strip(),
        label=ref("label" if meta.tool_use_id else "caption", meta.description),
        call=meta.tool_use_id,
        parent=meta.parent_agent_id or (MAIN if meta.spawn_depth == 1 else ""),
        background=meta.request_shape == "background",
        model=meta.model or "",
        teammate=(meta.name or meta.agent_type)[:NAME_CHARS] if in_team else "",
        phase=ref("phase", meta.workflow_phase),
        run=workflow_run(path),
    )
