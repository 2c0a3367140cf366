"""This module lays a session out as a printed table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from agenttop.features.findings.rows import findings_report, row_marks
from agenttop.features.findings.rules.common import and_others, by_cause
from agenttop.features.tree.agent_rows import agent_row, columns_for, titles
from agenttop.features.tree.budget import budget_line
from agenttop.features.tree.shape_lines import shape_fields
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.shape import SubtreeShape
from agenttop.model.tally import Tally
from agenttop.model.types import DepthLimit
from agenttop.text import words
from agenttop.text.lines import fit, joined, line, spread, status_word
from agenttop.text.outline import flatten, guide_within
from agenttop.text.styled import Text
from agenttop.text.summary import caveats, damage_notes, depth_strip, liveness_label

_GLYPH_AND_MARK_WIDTH = 4  # A row needs this much beside its guide and its description.


def tree_report(
    session: Session,
    root: Agent,
    shape: SubtreeShape,
    nesting: Callable[[], Text],
    findings: Sequence[Finding],
    limit: DepthLimit,
    width: int,
    now: float,
    budget: float | None = None,
) -> Iterator[Text]:
    """Yield the lines that `agenttop tree` prints. `nesting` may have to wait, so it is called after the table."""
    yield from _heading(session, root, width)
    if budget:
        yield budget_line(session.main.subtree, budget)
    yield line()
    yield from agent_table(session, root, findings, width, now)
    yield line()
    yield _depth_line(session, root, limit, width)
    if shape.depth:
        for name, text in shape_fields(shape, nesting()).items():
            yield line((name.ljust(8), "muted"), text)
    yield line()
    yield from _failure_lines(session, root)
    yield from findings_report(findings, lambda finding: session.agents[finding.agent or root.id].description)
    for note in damage_notes(session):
        yield line((note, "warning"))
    for note in caveats(session):
        yield line((note, "muted"))


def agent_table(session: Session, root: Agent, findings: Sequence[Finding], width: int, now: float) -> Iterator[Text]:
    """Yield the columns' headings, and a row for each agent of the subtree."""
    agents = session.agents
    rows = flatten([root.id], lambda agent_id: agents[agent_id].children)
    task_widths = (len(row.guide) + _GLYPH_AND_MARK_WIDTH + len(agents[row.id].description) for row in rows)
    columns = columns_for(width, task_widths)
    yield spread(line(("task", "muted")), titles(columns), width)
    marks = row_marks(findings)
    for row in rows:
        guide = guide_within(row, width // 3)
        # Reasons follow the table in full.
        yield agent_row(agents[row.id], guide, marks.get(row.id), columns, width, now, with_reason=False)


def _heading(session: Session, root: Agent, width: int) -> Iterator[Text]:
    yield fit(joined([(words.folder_name(session.cwd), "heading"), (session.title, "strong")]), width)
    yield joined(
        [
            session.id[:8],
            liveness_label(session),
            words.plural(session.spawned_below(root), "subagent"),
            f"{words.tokens(root.subtree)} tokens",
            f"{words.cost(root.subtree)} at list prices",
        ]
    )


def _depth_line(session: Session, root: Agent, limit: DepthLimit, width: int) -> Text:
    levels = by_cause(session.subtree(root), lambda agent: agent.depth)
    tallies = {depth: Tally.of_spawns(level) for depth, level in levels.items()}
    return depth_strip(tallies, limit, width)


def _failure_lines(session: Session, root: Agent) -> Iterator[Text]:
    """Give each reason once, however many agents share it."""
    with_reason = [agent for agent in session.subtree(root) if agent.reason]
    groups = by_cause(with_reason, lambda agent: (agent.status, agent.reason))
    for agents in groups.values():
        first = agents[0]
        reason = (first.reason or "").rstrip(".")
        yield line(status_word(first.status), f"  {first.description}: ", (f"{reason}.{and_others(agents)}", "muted"))
    if groups:
        yield line()
