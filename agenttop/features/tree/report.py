"""A session as a printed table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.features.findings.rows import findings_report, row_marks
from agenttop.features.findings.rules.common import and_others, by_cause
from agenttop.features.tree.agent_rows import agent_row, columns_for, titles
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


def tree_report(
    session: Session,
    root: Agent,
    shape: SubtreeShape,
    findings: Sequence[Finding],
    limit: DepthLimit,
    width: int,
    now: float,
) -> Iterator[Text]:
    agents, total = session.agents, root.subtree
    yield fit(joined([(words.folder_name(session.cwd), "heading"), (session.title, "strong")]), width)
    figures = [words.plural(session.spawned_below(root), "subagent"), f"{words.tokens(total)} tokens"]
    yield joined([session.id[:8], liveness_label(session), *figures, f"{words.cost(total)} at list prices"])
    yield line()
    yield from agent_table(session, root, findings, width, now)
    yield line()
    levels = by_cause(session.subtree(root), lambda agent: agent.depth)
    yield depth_strip({depth: Tally.of_spawns(level) for depth, level in levels.items()}, limit, width)
    if shape.depth:
        yield from (line((name.ljust(8), "muted"), text) for name, text in shape_fields(shape).items())
    yield line()
    wrong = by_cause(session.subtree(root), lambda agent: agent.reason and (agent.status, agent.reason))
    for first, *rest in wrong.values():
        reason = f"{(first.reason or '').rstrip('.')}.{and_others([first, *rest])}"
        yield line(status_word(first.status), f"  {first.description}: ", (reason, "muted"))
    yield from [line()] * bool(wrong)
    yield from findings_report(findings, lambda finding: agents[finding.agent or root.id].description)
    yield from (line((note, "warning")) for note in damage_notes(session))
    yield from (line((note, "muted")) for note in caveats(session))


def agent_table(session: Session, root: Agent, findings: Sequence[Finding], width: int, now: float) -> Iterator[Text]:
    agents = session.agents
    rows = flatten([root.id], lambda key: agents[key].children)
    columns = columns_for(width, (len(row.guide) + 4 + len(agents[row.id].description) for row in rows))
    yield spread(line(("task", "muted")), titles(columns), width)
    marks = row_marks(findings)
    for row in rows:
        guide = guide_within(row, width // 3)
        # Reasons follow in full.
        yield agent_row(agents[row.id], guide, marks.get(row.id), columns, width, now, with_reason=False)
