"""This page shows an agent type: its definition, where that comes from, and its instances' totals."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.features.planning.type_graph import TrackRecord
from agenttop.features.planning.type_rows import MARKS, marks_of
from agenttop.features.planning.type_tree import TypeNode
from agenttop.live.frame import Frame
from agenttop.model.types import AgentType
from agenttop.text import words
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text
from agenttop.widgets.pages.blocks import Block, Body, Field, heading
from agenttop.widgets.pages.findings import finding_fields
from agenttop.widgets.pages.overview import tally_fields
from agenttop.widgets.paint import RenderContext


def definition(frame: Frame, node: TypeNode, context: RenderContext, width: int) -> Iterator[Block]:
    """Yield the page for a row of the types pane, which may be a type, a skipped file or neither."""
    agent_type = node.type
    findings = frame.lint_on(node) if agent_type or node.skipped else []
    yield from finding_fields(finding for finding in findings if finding.severity != "note")
    if node.skipped:
        yield Field("file", context.short(node.skipped.path))
        if not findings:
            yield Field("skipped", node.skipped.reason)
        return
    yield from _mark_fields(frame, node)
    if agent_type is None:
        yield from _undefined_fields(frame, node)
        return
    if node.shadowed:
        winner = frame.graph.types[agent_type.name]
        yield Field("unused", line(("shadowed by ", "warning"), _source(winner, context)))
        record = TrackRecord()
    else:
        record = frame.graph.records.get(agent_type.name, TrackRecord())
    yield from _record_fields(record)
    yield from _type_fields(agent_type, record, context)
    yield from finding_fields(finding for finding in findings if finding.severity == "note")
    if agent_type.body:
        yield Text()
        yield heading("Instructions", width)
        yield Body(agent_type.body, markdown=True)


def _mark_fields(frame: Frame, node: TypeNode) -> Iterator[Block]:
    """Explain the marks that the row carries in the types pane."""
    for mark in marks_of(node, frame.graph):
        if mark not in "*↑":
            style, meaning = MARKS[mark]
            yield Field(mark, (meaning, style))


def _undefined_fields(frame: Frame, node: TypeNode) -> Iterator[Block]:
    """Describe a row without a definition: a type that is missing, or a heading over other rows."""
    if node.edge:
        verb = "lists" if node.edge.declared else "asked for"
        yield Field("parent", f"{node.edge.parent} {verb} it")
        yield Field("fix", f"Define {node.label} in .claude/agents, or have {node.edge.parent} use another type.")
    if node.children:
        labels = [frame.types.nodes[child].label for child in node.children]
        yield Field("holds", joined(labels, ", "))


def _record_fields(record: TrackRecord) -> Iterator[Block]:
    if record.tally.agents:
        yield from tally_fields(record.tally)
    if record.median_tokens:
        cost = "$?" if record.median_cost is None else words.dollars(record.median_cost)
        typical = f"median {words.count(record.median_tokens)} tokens, {cost}"
        yield Field("runs", joined([str(record.runs), f"{record.failures} went wrong", typical]))


def _type_fields(agent_type: AgentType, record: TrackRecord, context: RenderContext) -> Iterator[Block]:
    yield Field("from", _source(agent_type, context))
    models = [agent_type.model or "inherited"]
    ran_as = ", ".join(map(words.model, record.models))
    if ran_as:
        models.append(f"ran as {ran_as}")
    yield Field("model", joined(models))
    if agent_type.can_spawn:
        yield Field("spawns", ", ".join(agent_type.declared or ["any type"]))
    else:
        yield Field("spawns", "nothing")
    if agent_type.path or agent_type.tools:
        yield Field("tools", _tools(agent_type))
    yield Field("for", agent_type.description)


def _tools(agent_type: AgentType) -> str:
    if agent_type.tools is not None:
        return ", ".join(agent_type.tools) or "none"
    if agent_type.disallowed:
        return f"all but {', '.join(agent_type.disallowed)}"
    return "all"


def _source(agent_type: AgentType, context: RenderContext) -> Text:
    if not agent_type.path:
        return line(agent_type.scope)
    return joined([agent_type.scope, (context.short(agent_type.path), "muted")])
