"""A type: its definition, where that comes from, and its instances' totals."""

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


def definition(frame: Frame, node: TypeNode, around: RenderContext, width: int) -> Iterator[Block]:
    graph, found = frame.graph, node.type
    faults = frame.lint_on(node) if found or node.skipped else []
    yield from finding_fields(each for each in faults if each.severity != "note")
    if node.skipped:
        yield Field("file", around.short(node.skipped.path))
        if not faults:
            yield Field("skipped", node.skipped.reason)
        return
    for mark in marks_of(node, graph):
        if mark not in "*↑":
            yield Field(mark, (MARKS[mark][1], MARKS[mark][0]))
    if found is None:
        if node.edge:
            yield Field("parent", f"{node.edge.parent} {'lists' if node.edge.declared else 'asked for'} it")
            yield Field("fix", f"Define {node.label} in .claude/agents, or have {node.edge.parent} use another type.")
        if node.children:
            yield Field("holds", joined((frame.types.nodes[child].label for child in node.children), ", "))
        return
    if node.shadowed:
        yield Field("unused", line(("shadowed by ", "warning"), _source(graph.types[found.name], around)))
    record = TrackRecord() if node.shadowed else graph.records.get(found.name, TrackRecord())
    if record.tally.agents:
        yield from tally_fields(record.tally)
    if record.median_tokens:
        cost = "$?" if record.median_cost is None else words.dollars(record.median_cost)
        typical = f"median {words.count(record.median_tokens)} tokens, {cost}"
        yield Field("runs", joined([str(record.runs), f"{record.failures} went wrong", typical]))
    yield Field("from", _source(found, around))
    ran_as = ", ".join(map(words.model, record.models))
    yield Field("model", joined([found.model or "inherited", ran_as and f"ran as {ran_as}"]))
    yield Field("spawns", ", ".join(found.declared or ["any type"]) if found.can_spawn else "nothing")
    if found.path or found.tools:
        every = "all" + (f" but {', '.join(found.disallowed)}" if found.disallowed else "")
        yield Field("tools", every if found.tools is None else ", ".join(found.tools) or "none")
    yield Field("for", found.description)
    yield from finding_fields(each for each in faults if each.severity == "note")
    if found.body:
        yield from (Text(), heading("Instructions", width), Body(found.body, markdown=True))


def _source(found: AgentType, around: RenderContext) -> Text:
    return joined([found.scope, found.path and line((around.short(found.path), "muted"))])
